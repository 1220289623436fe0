#!/usr/bin/env python3
"""Stage 11: score turns against the reference, beside the one-speaker baseline.

Reads ref.rttm and ref.uem. Writes scores.csv, with a row for each clip, and summary.json.
"""

import json
from pathlib import Path

from daylong.command import run, step_parser
from daylong.config import load_config
from daylong.formats.score_report import report_table
from daylong.formats.text import read_text
from daylong.stages.common.der import score_turns
from daylong.study.layout import SUMMARY


def main() -> None:
    parser = step_parser(__doc__, jobs=False)
    parser.add_argument("data", type=Path, help="the test set's data directory")
    parser.add_argument("turns", type=Path, help="stage 10's directory, or an RTTM file")
    parser.add_argument("out", type=Path, help="directory to write")
    args = parser.parse_args()
    score_turns(args.data, args.turns, args.out, load_config(args.config).score)
    if (args.out / SUMMARY).exists():  # It may not be, when the stage is only being checked.
        print(report_table(json.loads(read_text(args.out / SUMMARY)), clips=False))


if __name__ == "__main__":
    run(main)
