"""The options of the commands that listen to audio, and of `withdraw`."""

import argparse
from pathlib import Path
from typing import Any

from daylong.api import Hints
from daylong.cli.annotation_options import add_recordings_option, tier_map


def add_audio_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        nargs="+",
        type=Path,
        metavar="AUDIO",
        help="audio files, folders of them, or ChildProject datasets",
    )
    add_recordings_option(parser)
    add_file_option(parser, "--exclude", "stretches never to be analysed or shown")
    parser.add_argument(
        "--channel", type=_channel, metavar="K", help="channel, from 0 (default: the mean of all)"
    )
    parser.add_argument(
        "--model", metavar="DIR", help="a trained model, or `large` (default: the packaged one)"
    )
    add_file_option(parser, "--config", "TOML settings to use in place of the model's own")


def audio_hints(args: argparse.Namespace, **more: Any) -> Hints:
    """Return what `add_audio_options` and the tier options say, with any `more` hints."""
    return Hints(
        exclude=args.exclude,
        recordings=args.recordings,
        tiers=tier_map(args),
        channel=args.channel,
        **more,
    )


def add_lift_option(parser: argparse.ArgumentParser) -> None:
    """Only for commands whose output remembers exclusions: the others have none to lift."""
    add_file_option(parser, "--lift", "stretches to take out of the remembered exclusions")


def add_file_option(parser: argparse.ArgumentParser, option: str, purpose: str) -> None:
    parser.add_argument(option, type=Path, metavar="FILE", help=purpose)


def _channel(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0")
    return int(text)
