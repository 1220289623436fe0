"""Compare turns with a reference, for each clip, pooled and as the mean over clips.

Gives DER and its parts, JER, the error in the number of speakers, and the scores of calling all
speech one speaker; and voice-type F-scores if both sides have types. Overlap is scored.
"""

import argparse
from pathlib import Path

from daylong.api.scoring import compare
from daylong.cli.annotation_options import (
    add_format_option,
    add_matching_options,
    add_offset_option,
    add_tier_options,
    tier_map,
)
from daylong.formats.outputs import write_outputs
from daylong.recordings import register


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--ref", type=Path, required=True, help="the reference: an annotation file or a folder")
    add("--hyp", type=Path, required=True, help="the turns to score: a file or a folder")
    add("--uem", type=Path, help="what to score (default: the reference's coded stretches, or all)")
    add("--collar", type=float, default=0.0, help="seconds unscored on each side of a boundary")
    add("--by-name", action="store_true", help="match speakers by name, as for enrolled voices")
    add("--json", action="store_true", help="print one JSON object instead of the table")
    add("--csv", type=Path, metavar="FILE", help="also write a row for each clip")
    add_format_option(parser, "--ref-format", "ref_format", "the reference")
    add_format_option(parser, "--hyp-format", "hyp_format", "the turns to score")
    add_offset_option(parser, "the reference")
    add_matching_options(parser, "the audio, to check the times against")
    add_tier_options(parser)


def run(args: argparse.Namespace) -> None:
    # SciPy is slow to load, and --help does not need it.
    from daylong.formats.score_report import report_csv, report_json, report_table

    report = compare(
        args.ref,
        args.hyp,
        uem=args.uem,
        collar=args.collar,
        by_name=args.by_name,
        table=args.recordings,
        audio=args.audio,
        exclude=args.exclude,
        offset=args.offset,
        tiers=tier_map(args),
        ref_format=args.ref_format,
        hyp_format=args.hyp_format,
    )
    if args.csv:
        inputs = filter(
            None, [args.ref, args.hyp, args.uem, args.tiers, args.recordings, args.exclude]
        )
        write_outputs({args.csv: report_csv(report)}, inputs)
        register(args.hyp, {args.csv: (clip["recording"] for clip in report["clips"])})
    print(report_json(report).rstrip() if args.json else report_table(report))
