#!/usr/bin/env python3
"""Stage 9: cluster each recording's windows by average linkage.

Writes the windows with their labels. Settings: [ahc].
"""

from pathlib import Path

from daylong.command import run, step_parser
from daylong.config import load_config
from daylong.runner.jobs import make_jobs
from daylong.stages.ivector.ahc import cluster_ahc


def main() -> None:
    parser = step_parser(__doc__)
    parser.add_argument("scores", type=Path, help="directory of stage 8")
    parser.add_argument("out", type=Path, help="directory to write")
    parser.add_argument(
        "--tuned", type=Path, metavar="DIR", help="output of steps/tune_threshold.py"
    )
    args = parser.parse_args()
    config = load_config(args.config)
    jobs = make_jobs(args.cmd, args.nj)
    cluster_ahc(args.scores, args.out, config.ahc, jobs, args.tuned)


if __name__ == "__main__":
    run(main)
