#!/usr/bin/env python3
"""Stage 12: compare thresholds and regimes, fit the paper's regression, and write the report.

Reads each test set's scores (stage 8), turns (10) and score table (11), and those of the regimes
in report.compare. Writes report.html, and its tables and figures under report/.
"""

from dataclasses import replace
from pathlib import Path

from daylong.command import run, step_parser
from daylong.config import load_config
from daylong.stages.common.report import make_report


def main() -> None:
    parser = step_parser(__doc__, jobs=False)
    parser.add_argument("--data", type=Path, default=Path("data"), help="holds the test sets")
    parser.add_argument(
        "--compare", action="append", metavar="NAME", help="a regime to compare with; repeatable"
    )
    parser.add_argument("regime", type=Path, help="the regime's directory, exp/NAME")
    args = parser.parse_args()
    config = load_config(args.config)
    if args.compare:
        config = replace(config, report=replace(config.report, compare=tuple(args.compare)))
    print(make_report(args.data, args.regime, config), end="")


if __name__ == "__main__":
    run(main)
