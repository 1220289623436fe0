"""Make a page for each family that plays samples of its voices, to be named from the keyboard.

Each page saves a small file. Gather those in a folder, and give it as --names to `measure`,
`estimate`, `page`, `sample` or `enrol`; or to this command, to carry on from them.
"""

import argparse
from pathlib import Path

from daylong.api.pages import name
from daylong.cli.lab_options import add_lab_options, lab_inputs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="the folder for the pages"
    )
    add_lab_options(parser)


def run(args: argparse.Namespace) -> None:
    print(*name(args.turns, args.out, **lab_inputs(args)), sep="\n")
