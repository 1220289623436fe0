#!/usr/bin/env python3
"""Stage 0: make a data directory from one of a regime's corpora.

Checks every audio file, and writes wav.scp, reco2dur, segments, utt2spk and spk2utt. With
annotations it also writes ref.rttm and ref.uem, and the segments are the stretches in which one
person speaks. See docs/corpora.md.
"""

from pathlib import Path

from daylong.command import run, step_parser
from daylong.config import load_config
from daylong.runner.jobs import make_jobs
from daylong.stages.common.prepare import prepare_corpus


def main() -> None:
    parser = step_parser(__doc__)
    parser.add_argument("name", help="the NAME of a [corpora.NAME] in the regime")
    parser.add_argument("out", type=Path, help="data directory to write")
    args = parser.parse_args()
    prepare_corpus(load_config(args.config), args.name, args.out, make_jobs(args.cmd, args.nj))


if __name__ == "__main__":
    run(main)
