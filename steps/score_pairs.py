#!/usr/bin/env python3
"""Stage 8: score every pair of each recording's windows, and fit thresholds to the scores.

Writes the windows with score_factors.scp, calibration.json and histogram.json. Any threshold
can then be tried without scoring again. Settings: [pair_scores].
"""

from pathlib import Path

from daylong.command import run, step_parser
from daylong.config import load_config
from daylong.runner.jobs import make_jobs
from daylong.stages.ivector.pair_scores import score_pairs


def main() -> None:
    parser = step_parser(__doc__)
    parser.add_argument("vectors", type=Path, help="windows and vectors, from stage 6")
    parser.add_argument("plda", type=Path, help="directory of stage 7, or a model")
    parser.add_argument("out", type=Path, help="directory to write")
    args = parser.parse_args()
    config = load_config(args.config)
    jobs = make_jobs(args.cmd, args.nj)
    score_pairs(args.vectors, args.plda, args.out, config.pair_scores, jobs)


if __name__ == "__main__":
    run(main)
