"""Pick clips to annotate, as ELAN files that are blank or pre-filled with the turns.

Each recording gets one file, in which the tiers code_random, code_talk and so on mark its clips.
Clips never overlap, and a file that someone has corrected is never replaced.

  random        anywhere in the recording
  periodic      evenly spread, or one --every so many seconds
  talk          the most speech
  turn-taking   the most conversational turns between key child and adults
  uncertain     the most speech whose speaker the system is unsure of
"""

import argparse
from pathlib import Path

from daylong.api.sampling import DEFAULT_CLIPS, DEFAULT_LENGTH, sample
from daylong.cli.lab_options import add_lab_options, lab_inputs
from daylong.command import positive
from daylong.lab.sampling import METHODS

_OPTIONS = ("method", "clips", "length", "minutes", "every", "between", "blank", "avoid", "seed")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="DIR", help="the folder for the ELAN files")
    add("--method", nargs="+", choices=METHODS, default=["random"], help="(default: random)")
    each = "one value, or one for each method"
    add(
        "--clips",
        nargs="+",
        type=positive,
        metavar="N",
        help=f"a recording; {each} (default: {DEFAULT_CLIPS})",
    )
    add(
        "--length",
        nargs="+",
        type=float,
        default=DEFAULT_LENGTH,
        metavar="S",
        help=f"seconds; {each} (default: %(default)s)",
    )
    add(
        "--minutes",
        nargs="+",
        type=float,
        metavar="M",
        help="in place of --clips, a budget for the whole lab; in all, or for each method",
    )
    add("--every", type=float, metavar="S", help="seconds between periodic clips' starts")
    add("--between", nargs=2, metavar=("FROM", "TO"), help="only these hours, as in 9:00 17:00")
    add("--blank", action="store_true", help="leave the turns out, for a fair test of the system")
    add("--avoid", type=Path, metavar="PATH", help="earlier ELAN files, whose clips are not reused")
    add("--seed", type=int, default=0, help="(default: %(default)s)")
    add_lab_options(parser)


def run(args: argparse.Namespace) -> None:
    options = {option: getattr(args, option) for option in _OPTIONS}
    clips = sample(args.turns, args.out, **options, **lab_inputs(args))
    for path, own in clips.groupby("file", sort=False):
        has_audio = own.audio.notna().all()
        print(path if has_audio else f"{path} (its audio is not known; give --audio to link it)")
        for clip in own.itertuples():
            print(f"  {clip.start:9.1f} to {clip.end:9.1f} s  {clip.method}")
    print(f"{len(clips)} clips, {(clips.end - clips.start).sum() / 60:.1f} minutes in all")
