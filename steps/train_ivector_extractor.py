#!/usr/bin/env python3
"""Stage 5: train the T-matrix, one utterance to an example.

Writes extractor.npz beside a copy of the UBM. Settings: [ivector].
"""

from pathlib import Path

from daylong.command import run, step_parser
from daylong.config import load_config
from daylong.runner.jobs import make_jobs
from daylong.stages.ivector.extractor import train_extractor


def main() -> None:
    parser = step_parser(__doc__)
    parser.add_argument("data", type=Path, help="data directory with features, from stage 3")
    parser.add_argument("ubm", type=Path, help="directory of stage 4")
    parser.add_argument("out", type=Path, help="directory to write")
    args = parser.parse_args()
    config = load_config(args.config)
    jobs = make_jobs(args.cmd, args.nj)
    train_extractor(args.data, args.ubm, args.out, config.ivector, jobs)


if __name__ == "__main__":
    run(main)
