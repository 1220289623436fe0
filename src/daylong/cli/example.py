"""Make a small, made-up lab to try the commands on: recordings, a table and annotations.

Its voices are synthetic, so its results say nothing about real speech.
"""

import argparse
from pathlib import Path

from daylong.corpora.example import make_example


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="a new folder")


def run(args: argparse.Namespace) -> None:
    make_example(args.out)
    print(f"The made-up lab is in {args.out}")
