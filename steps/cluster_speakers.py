#!/usr/bin/env python3
"""Stage 9 of a neural regime: sort each recording's pieces into fine clusters.

Writes the data directory again, with labels. Settings: [speakers], [embedding].
"""

from pathlib import Path

from daylong.command import run, step_parser
from daylong.config import load_config
from daylong.runner.jobs import make_jobs
from daylong.stages.neural.clusters import cluster_speakers


def main() -> None:
    parser = step_parser(__doc__)
    parser.add_argument("vectors", type=Path, help="data directory, from stage 6")
    parser.add_argument("out", type=Path, help="data directory to write")
    parser.add_argument("--model", type=Path, help="model directory, whose settings apply")
    args = parser.parse_args()
    config, jobs = load_config(args.config, args.model), make_jobs(args.cmd, args.nj)
    cluster_speakers(args.vectors, args.out, config.speakers, jobs, config.embedding)


if __name__ == "__main__":
    run(main)
