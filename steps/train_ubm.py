#!/usr/bin/env python3
"""Stage 4: train the universal background model on voiced frames.

Writes ubm.npz. Settings: [frames], [ubm].
"""

from pathlib import Path

from daylong.command import run, step_parser
from daylong.config import load_config
from daylong.runner.jobs import make_jobs
from daylong.stages.ivector.ubm import train_ubm


def main() -> None:
    parser = step_parser(__doc__)
    parser.add_argument("data", type=Path, help="data directory with features, from stage 3")
    parser.add_argument("out", type=Path, help="directory to write")
    args = parser.parse_args()
    config = load_config(args.config)
    jobs = make_jobs(args.cmd, args.nj)
    train_ubm(args.data, args.out, config.frames, config.ubm, jobs)


if __name__ == "__main__":
    run(main)
