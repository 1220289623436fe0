"""The options that say how to read annotation files."""

import argparse
from pathlib import Path

from daylong.formats.annotations import TierMap, read_tier_map
from daylong.formats.annotations.registry import FORMATS
from daylong.formats.text import checked_span, parse_seconds


def add_format_option(parser: argparse.ArgumentParser, flag: str, dest: str, what: str) -> None:
    parser.add_argument(
        flag, dest=dest, metavar="FORMAT", help=f"the format of {what}: {', '.join(FORMATS)}"
    )


def add_tier_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--tiers", type=Path, metavar="FILE", help="a tier map: a table with columns tier, speaker"
    )
    parser.add_argument(
        "--tier",
        type=_tier_pair,
        action="append",
        default=[],
        metavar="TIER=SPEAKER",
        help="one entry of a tier map, such as 'Mother=FA1'; may be repeated",
    )


def add_recordings_option(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--recordings",
        type=Path,
        metavar="TABLE",
        help="the lab's table of file, child, family, date and so on; or a ChildProject dataset",
    )


def add_matching_options(parser: argparse.ArgumentParser, audio_help: str) -> None:
    """Add the options that match annotations to their recordings, for `score` and `convert`."""
    add_recordings_option(parser)
    add = parser.add_argument
    add("--audio", type=Path, metavar="PATH", help=f"{audio_help}: a file or a folder")
    add("--exclude", type=Path, metavar="FILE", help="leave these out too, this time only")


def add_offset_option(parser: argparse.ArgumentParser, what: str = "the annotation") -> None:
    parser.add_argument(
        "--offset",
        type=_offset,
        metavar="TIME",
        help=f"if {what} is of a clip: where that starts in the recording, in seconds or h:mm:ss",
    )


def tier_map(args: argparse.Namespace) -> TierMap:
    return (read_tier_map(args.tiers) if args.tiers else {}) | dict(args.tier)


def _tier_pair(text: str) -> tuple[str, str]:
    tier, equals, speaker = text.rpartition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form TIER=SPEAKER")
    return tier, speaker


def _offset(text: str) -> float:
    try:
        return checked_span(parse_seconds(text), parse_seconds(text))[0]
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
