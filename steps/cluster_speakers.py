#!/usr/bin/env python3
"""Stage 9 of a neural regime: find each recording's speakers by Bayesian clustering.

Writes the data directory again, with labels. Settings: [speakers].
"""

from pathlib import Path

from daylong.command import run, step_parser
from daylong.config import load_config
from daylong.runner.jobs import make_jobs
from daylong.stages.neural.speakers import cluster_speakers


def main() -> None:
    parser = step_parser(__doc__)
    parser.add_argument("vectors", type=Path, help="data directory, from stage 6")
    parser.add_argument("out", type=Path, help="data directory to write")
    args = parser.parse_args()
    settings = load_config(args.config).speakers
    cluster_speakers(args.vectors, args.out, settings, make_jobs(args.cmd, args.nj))


if __name__ == "__main__":
    run(main)
