#!/usr/bin/env python3
"""Mend a data directory in place: sort its tables, drop unmatched rows and rebuild spk2utt.

The old tables are first copied to a new folder in .backup/. Recordings without segments stay.
"""

from pathlib import Path

from daylong.command import run, script_parser
from daylong.formats.kaldi.datadir_checks import fix, validate


def main() -> None:
    parser = script_parser(__doc__)
    parser.add_argument("data", type=Path, help="data directory to mend")
    data = parser.parse_args().data
    fix(data)
    validate(data)


if __name__ == "__main__":
    run(main)
