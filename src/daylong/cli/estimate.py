"""Correct a study's automatic counts with randomly annotated clips, and give 95% intervals.

The estimates are right however wrong the model is, and tighter the better it is. They are rates
for each analysed hour: the children's mean, and a slope for each predictor. Families are the
independent units. Only random and periodic clips count. Here --uem gives the stretches that --ref
annotates, which count as random, and a tier map applies to --ref.

Writes estimates.csv, each child's rates, and estimates.html: a page for a paper's reviewer.
"""

import argparse
from pathlib import Path

from daylong.api.measuring import PAGE, run_estimate
from daylong.cli.measure import add_options, options
from daylong.lab.result_tables import Table, brief


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--ref", type=Path, required=True, help="the annotated clips")
    add("--out", type=Path, required=True, metavar="DIR", help="the folder for tables and page")
    add(
        "--predictors",
        nargs="+",
        default=[],
        metavar="COLUMN",
        help="age_months, or columns of the table; they are fitted together",
    )
    add_options(parser)


def run(args: argparse.Namespace) -> None:
    table = run_estimate(args.turns, args.ref, args.predictors, **options(args))["estimates"]
    rows = [(*row[:3], *map(brief, row[3:7])) for row in table.rows]
    print(Table(table.columns[:7], rows).aligned())
    print(f"\nRates are for each analysed hour. See {args.out / PAGE}")
