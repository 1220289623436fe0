"""Make a page for each day that shows who talks when, and plays the turn that you click.

With --recordings, a child's files of one day share a page, on the clock. A folder of pages gets
index.html, which flags the recordings that are worth a look. The pages work offline.

A page plays the audio where it lies. A recording with excluded stretches, or in a format such as
MP3, gets a listening copy beside the pages instead, of about 60 MB an hour.
"""

import argparse
from pathlib import Path

from daylong.api.pages import page
from daylong.cli.lab_options import add_lab_options, lab_inputs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", type=Path, required=True, help="a folder, or for a single day an .html file")
    add(
        "--no-copies",
        action="store_false",
        dest="copies",
        help="write no listening copies; a page that needs one asks for the WAV file instead",
    )
    add_lab_options(parser)


def run(args: argparse.Namespace) -> None:
    print(*page(args.turns, args.out, copies=args.copies, **lab_inputs(args)), sep="\n")
