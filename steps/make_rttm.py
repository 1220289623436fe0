#!/usr/bin/env python3
"""Stage 10: turn labelled windows into an RTTM file.

Windows that overlap within one stretch of speech meet halfway.
"""

from pathlib import Path

from daylong.command import run, step_parser
from daylong.stages.ivector.rttm import make_rttm


def main() -> None:
    parser = step_parser(__doc__, jobs=False)
    parser.add_argument("labels", type=Path, help="directory of stage 9")
    parser.add_argument("out", type=Path, help="directory to write")
    args = parser.parse_args()
    make_rttm(args.labels, args.out)


if __name__ == "__main__":
    run(main)
