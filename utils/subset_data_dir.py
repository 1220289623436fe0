#!/usr/bin/env python3
"""Copy some of a data directory's utterances, speakers or recordings to a new one."""

from pathlib import Path

from daylong.command import positive, run, script_parser
from daylong.stages.common.rearrange import Selection, subset_data


def main() -> None:
    parser = script_parser(__doc__)
    parser.add_argument("data", type=Path, help="data directory to read")
    parser.add_argument("out", type=Path, help="data directory to write")
    parser.add_argument("--by", choices=["utterance", "speaker", "recording"], default="utterance")
    choice = parser.add_mutually_exclusive_group(required=True)
    choice.add_argument(
        "--list", type=Path, metavar="FILE", help="keep the ids that start its lines"
    )
    choice.add_argument("--count", type=positive, default=0, metavar="N", help="keep N at random")
    parser.add_argument("--seed", type=int, default=0, help="for --count (default: 0)")
    args = parser.parse_args()
    subset_data(args.data, args.out, Selection(args.by, args.list, args.count, args.seed))


if __name__ == "__main__":
    run(main)
