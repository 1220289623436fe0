#!/usr/bin/env python3
"""Stage 10 of a neural regime: link a family's speakers, type and name them, and add overlap.

Writes rttm. Settings: [speakers].
"""

from pathlib import Path

from daylong.command import run, step_parser
from daylong.config import load_config
from daylong.runner.jobs import make_jobs
from daylong.stages.neural.refine import refine_turns


def main() -> None:
    parser = step_parser(__doc__)
    parser.add_argument("labels", type=Path, help="data directory, from stage 9")
    parser.add_argument("data", type=Path, help="data directory, from stage 0")
    parser.add_argument("model", type=Path, help="model directory, from stage 7")
    parser.add_argument("out", type=Path, help="directory to write")
    parser.add_argument("--voices", type=Path, help="people to name, from daylong enrol")
    args = parser.parse_args()
    settings, jobs = load_config(args.config).speakers, make_jobs(args.cmd, args.nj)
    refine_turns(args.labels, args.data, args.model, args.out, settings, jobs, args.voices)


if __name__ == "__main__":
    run(main)
