"""Make a page for each recording that shows who talks when, and plays the turn that you click.

With --recordings, a child's files of one day share a page, on the clock. The page works offline
and links to the audio where it lies.
"""

import argparse
from pathlib import Path

from daylong.cli.annotation_options import tier_map
from daylong.cli.lab_options import add_lab_options, input_files, read_recordings
from daylong.errors import InputError
from daylong.formats.annotations.writing import file_name
from daylong.formats.outputs import write_outputs
from daylong.formats.text import one_word
from daylong.lab.days import join_days
from daylong.lab.pages.day import day_page, day_title


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", type=Path, required=True, help="a folder, or for a single day an .html file"
    )
    add_lab_options(parser)


def run(args: argparse.Namespace) -> None:
    days = join_days(read_recordings(args, tier_map(args)))
    if args.out.suffix.lower() == ".html":
        paths = [args.out] * len(days)
    else:
        names = (file_name(one_word(day_title(day)), "rttm") for day in days)
        paths = [(args.out / name).with_suffix(".html") for name in names]
    if len(set(paths)) < len(days):
        raise InputError("would hold several days; name a folder, and each day apart", args.out)
    inputs = input_files(args)
    for path, day in zip(paths, days, strict=True):
        write_outputs({path: day_page(day, path.parent)}, inputs)
        print(path)
