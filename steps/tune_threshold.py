#!/usr/bin/env python3
"""Stage 8: find the threshold that gives a development set its lowest DER.

Writes tuning.json, which stage 9 reads with --tuned.
"""

from pathlib import Path

from daylong.command import run, step_parser
from daylong.stages.ivector.tuning import tune_threshold


def main() -> None:
    parser = step_parser(__doc__, jobs=False)
    parser.add_argument("scores", type=Path, help="the set's directory of stage 8")
    parser.add_argument("data", type=Path, help="its data directory, with ref.rttm and ref.uem")
    parser.add_argument("out", type=Path, help="directory to write")
    args = parser.parse_args()
    tune_threshold(args.scores, args.data, args.out)


if __name__ == "__main__":
    run(main)
