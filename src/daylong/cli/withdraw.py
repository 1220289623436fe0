"""Remove withdrawn stretches from an output folder, and from all that was made from it.

No audio is needed. The stretches stay excluded in every later run. Files that people have edited
are listed for them to mend, and the exit status is then 1.
"""

import argparse
from pathlib import Path

from daylong.api.diarizing import withdraw
from daylong.cli.diarize import add_consent_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("turns", type=Path, help="the output folder of `daylong diarize`")
    add_consent_options(parser)
    parser.add_argument(
        "--voices", type=Path, metavar="FILE", help="a file of voices that the folder has not met"
    )


def run(args: argparse.Namespace) -> int:
    edited = withdraw(
        args.turns, args.exclude, lift=args.lift, recordings=args.recordings, voices=args.voices
    )
    return 1 if edited else 0
