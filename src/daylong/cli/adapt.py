"""Teach a model from a lab's own annotations, for `diarize --model MODEL`.

It learns speech against noise, voice types, crying, laughter, electronic sound, how finely to tell
people apart, and words for each syllable, as far as the annotations show them. Each is kept only if
it helps on held-out families. The same command carries on after an interruption.
"""

import argparse
from pathlib import Path

from daylong.adapt.report import report_text
from daylong.api import adapt
from daylong.cli.annotation_options import add_tier_options
from daylong.cli.audio_options import add_audio_options, audio_hints
from daylong.command import add_job_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--annotations",
        required=True,
        type=Path,
        metavar="PATH",
        help="a file or folder in any annotation format, or VTC's or LENA's output",
    )
    parser.add_argument("--out", required=True, type=Path, metavar="MODEL", help="folder to write")
    parser.add_argument(
        "--uem", type=Path, metavar="FILE", help="the stretches that were annotated"
    )
    add_tier_options(parser)
    add_audio_options(parser)
    add_job_options(parser, nj=1)


def run(args: argparse.Namespace) -> None:
    hints = audio_hints(args)
    adapt(
        args.inputs,
        args.annotations,
        args.out,
        hints,
        uem=args.uem,
        model=args.model,
        config=args.config,
        nj=args.nj,
        cmd=args.cmd,
    )
    print(report_text(args.out))
