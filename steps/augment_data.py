#!/usr/bin/env python3
"""Stage 1: copy a training corpus at other speeds, in rooms, with noise, babble and colour.

Writes a data directory of the copies alone. Settings: [augment].
"""

from pathlib import Path

from daylong.command import run, step_parser
from daylong.config import load_config
from daylong.runner.jobs import make_jobs
from daylong.stages.ivector.augment import augment_data


def main() -> None:
    parser = step_parser(__doc__)
    parser.add_argument("data", type=Path, help="data directory, from stage 0")
    parser.add_argument("out", type=Path, help="data directory to write")
    for name, kind in (("--noises", "noise"), ("--rooms", "impulse responses")):
        text = f"data directories of {kind} (default: simulated)"
        parser.add_argument(name, type=Path, nargs="*", default=[], metavar="DIR", help=text)
    args = parser.parse_args()
    settings, jobs = load_config(args.config).augment, make_jobs(args.cmd, args.nj)
    augment_data(args.data, args.noises, args.rooms, args.out, settings, jobs)


if __name__ == "__main__":
    run(main)
