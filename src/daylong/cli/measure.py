"""Count speech time, vocalizations, words and conversational turns.

Prints a row for each recording and voice type. --out also gives CSV tables by hour, person and
role, with rates, and, with --recordings, by child, day, clock hour and age. --ref compares the
counts with people's, for each kind of clip.

  speech_s, vocalizations   the turns' total length and number (ChildProject's voc_dur and voc)
  childproject_ctc          every switch between key child and anyone, under 1 s apart
  lena_cvc                  key-child speech outside overlap, at least 0.3 s apart
  lena_ctc                  pairs of key child and adult, under 5 s apart
  cry_s, syllables, words   where the turns hold them

A conversational turn counts for both its speakers, so the total is in the KCHI row. For rates that
are corrected for the model's errors, see `daylong estimate`.
"""

import argparse
import math
from pathlib import Path
from typing import Any

from daylong.api.measuring import run_measure
from daylong.cli.annotation_options import add_offset_option
from daylong.cli.lab_options import add_lab_options, lab_inputs
from daylong.lab.measures import ALWAYS_SHOWN


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, metavar="DIR", help="write every table here as CSV")
    parser.add_argument(
        "--ref", type=Path, help="annotated clips to compare with; a tier map then applies to these"
    )
    add_options(parser)


def run(args: argparse.Namespace) -> None:
    tables = run_measure(args.turns, args.ref, **options(args))
    counts = tables["by_recording"]
    print(counts.only(["recording", "voice_type", "analysed_s", *ALWAYS_SHOWN]).aligned())
    if agreement := tables.get("agreement"):
        columns = ["sampling", *agreement.columns[: agreement.columns.index("sampling")]]
        print(f"\n{agreement.only(columns).aligned()}")
    if all(math.isnan(row["cry_s"]) for row in counts.records()):
        print("\nThese turns do not tell cries from speech, so the LENA-style counts include them.")
    if args.out:
        print(f"\n{len(tables)} tables are in {args.out}")


def add_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that `measure` and `estimate` share."""
    parser.add_argument(
        "--between", nargs=2, metavar=("FROM", "TO"), help="only these hours, such as 9:00 17:00"
    )
    add_offset_option(parser, "--ref")
    add_lab_options(parser)


def options(args: argparse.Namespace) -> dict[str, Any]:
    return {"out": args.out, "between": args.between, "offset": args.offset, **lab_inputs(args)}
