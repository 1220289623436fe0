"""The options with which the lab's commands find turns and their recordings."""

import argparse
from pathlib import Path
from typing import Any

from daylong.cli.annotation_options import (
    add_format_option,
    add_recordings_option,
    add_tier_options,
    tier_map,
)


def add_lab_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("input")
    add = group.add_argument
    add("turns", type=Path, help="the output folder of `daylong diarize`, or any annotations")
    add_recordings_option(group)
    add("--audio", type=Path, metavar="PATH", help="the audio, if the turns do not say where it is")
    add(
        "--uem",
        type=Path,
        metavar="FILE",
        help="only these stretches were annotated, or are to be used",
    )
    add("--exclude", type=Path, metavar="FILE", help="leave these out too, this time only")
    add("--names", type=Path, metavar="PATH", help="the names saved on the pages of `daylong name`")
    add_format_option(parser, "--from", "source_format", "the turns")
    add_tier_options(parser)


def lab_inputs(args: argparse.Namespace) -> dict[str, Any]:
    """Return the options as the API's functions take them."""
    given = ("recordings", "audio", "uem", "exclude", "names")
    paths = {name: getattr(args, name) for name in given}
    return paths | {"format": args.source_format, "tiers": tier_map(args)}
