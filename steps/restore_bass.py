#!/usr/bin/env python3
"""Stage 1 of a neural regime: give back the bass that a recorder cut.

Without it, women sound like children. Writes the data directory again. Only recordings that lack
bass are copied, and stretches in exclude.uem are silent in the copies.
"""

from pathlib import Path

from daylong.command import run, step_parser
from daylong.runner.jobs import make_jobs
from daylong.stages.neural.bass import restore_bass


def main() -> None:
    parser = step_parser(__doc__)
    parser.add_argument("data", type=Path, help="data directory, from stage 0")
    parser.add_argument("out", type=Path, help="data directory to write")
    args = parser.parse_args()
    restore_bass(args.data, args.out, make_jobs(args.cmd, args.nj))


if __name__ == "__main__":
    run(main)
