"""Remove withdrawn stretches from an output folder, and from all that was made from it.

No audio is needed. The stretches stay excluded in every later run. Files that people have edited
are listed for them to mend, and the exit status is then 1.
"""

import argparse
from pathlib import Path

from daylong.api.diarizing import withdraw
from daylong.cli.annotation_options import add_recordings_option
from daylong.cli.audio_options import add_file_option, add_lift_option


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("turns", type=Path, help="the output folder of `daylong diarize`")
    add_recordings_option(parser)
    add_file_option(parser, "--exclude", "the stretches to withdraw")
    add_lift_option(parser)
    add_file_option(parser, "--voices", "a file of voices that was never used with the folder")


def run(args: argparse.Namespace) -> int:
    edited = withdraw(
        args.turns, args.exclude, lift=args.lift, recordings=args.recordings, voices=args.voices
    )
    if not edited:
        print(f"{args.turns} is up to date with its exclusions")
    return 1 if edited else 0
