#!/usr/bin/env python3
"""Join data directories into a new one.

Speakers of one id become one speaker; two utterances of one id are an error. A table such as
feats.scp is kept if every directory has it.
"""

from pathlib import Path

from daylong.command import add_check_option, run, script_parser
from daylong.stages.common.rearrange import combine_data


def main() -> None:
    parser = script_parser(__doc__)
    parser.add_argument("out", type=Path, help="data directory to write")
    parser.add_argument("data", type=Path, nargs="+", help="data directories to join")
    add_check_option(parser)
    args = parser.parse_args()
    combine_data(args.data, args.out)


if __name__ == "__main__":
    run(main)
