"""Learn people's voices from a few annotated turns, so that `diarize --voices` can name them.

Twenty seconds of each person speaking alone is a good start. An existing file is added to.
With --recordings, one file serves a whole lab, family by family.
"""

import argparse
from pathlib import Path

from daylong.api import enrol
from daylong.cli.annotation_options import add_tier_options
from daylong.cli.audio_options import add_audio_options, add_lift_option, audio_hints


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--annotations",
        "--names",
        required=True,
        type=Path,
        metavar="FILE",
        help="named turns in any annotation format, or names saved by `daylong name`",
    )
    parser.add_argument("--out", required=True, type=Path, metavar="FILE", help="file of voices")
    add_tier_options(parser)
    add_audio_options(parser)
    add_lift_option(parser)


def run(args: argparse.Namespace) -> None:
    hints = audio_hints(args, lift=args.lift)
    people = enrol(
        args.inputs, args.annotations, args.out, hints, model=args.model, config=args.config
    )
    for name, seconds in people.items():
        print(f"{name}\t{seconds:.1f} s")
