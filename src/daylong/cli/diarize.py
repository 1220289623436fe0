"""Find who speaks when in recordings of any length.

Writes DIR/RECORDING.rttm for each recording, summary.csv with a row for each, and daylong.json,
which says what made them. The same command carries on after an interruption, and skips what is
up to date. A recording that fails does not stop the others.
"""

import argparse
import logging
import os
from functools import partial
from pathlib import Path

from daylong.api import diarize_files
from daylong.cli.annotation_options import add_tier_options
from daylong.cli.audio_options import (
    add_audio_options,
    add_file_option,
    add_lift_option,
    audio_hints,
)
from daylong.command import add_job_options, positive
from daylong.formats.annotations.registry import WRITABLE

_MOST_JOBS_UNASKED = 4  # Each job takes memory.

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file = partial(add_file_option, parser)
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="folder to write")
    parser.add_argument(
        "--format",
        action="append",
        default=[],
        type=str.lower,
        choices=[name for name in WRITABLE if name != "uem"],
        help="also write this format, in a subfolder; may be repeated",
    )
    add_file("--speech", "where anybody speaks, in any annotation format; replaces detection")
    add_file("--types", "VTC or LENA output: keep its voice types, and find individuals in them")
    add_tier_options(parser)
    add_file("--voices", "people to recognise and name, from daylong enrol")
    add_file("--families", "the same as --recordings, for a table of recording and family")
    parser.add_argument("--one-family", action="store_true", help="all recordings share labels")
    parser.add_argument(
        "--num-speakers", type=positive, metavar="N", help="speakers in each recording, if known"
    )
    add_audio_options(parser)
    add_lift_option(parser)
    add_job_options(parser, nj=min(_usable_cores(), _MOST_JOBS_UNASKED))


def run(args: argparse.Namespace) -> int:
    hints = audio_hints(
        args,
        speech=args.speech,
        types=args.types,
        families=args.families,
        one_family=args.one_family,
        num_speakers=args.num_speakers,
        lift=args.lift,
    )
    outcomes = diarize_files(
        args.inputs,
        args.out,
        hints,
        model=args.model,
        config=args.config,
        voices=args.voices,
        formats=args.format,
        nj=args.nj,
        cmd=args.cmd,
    )
    errors = [outcome.error for outcome in outcomes.values() if outcome.error]
    done = len(outcomes) - len(errors)
    log.info(
        "%d of %d recordings are diarized; see %s", done, len(outcomes), args.out / "summary.csv"
    )
    for error in errors:
        log.error("error: %s", error)
    return 1 if errors else 0


def _usable_cores() -> int:
    # On a cluster's node, the cores that were allotted are fewer than those that there are.
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
