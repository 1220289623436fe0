#!/usr/bin/env python3
"""Stage 2: find the speech in each recording, or take it from speech.rttm or the reference.

Stretches in exclude.uem, or outside ref.uem, are never read. Writes a data directory whose
segments are speech. Settings: [speech].
"""

from pathlib import Path

from daylong.command import run, step_parser
from daylong.config import load_config
from daylong.runner.jobs import make_jobs
from daylong.stages.common.speech import find_speech


def main() -> None:
    parser = step_parser(__doc__)
    parser.add_argument("data", type=Path, help="data directory, from stage 0 or restore_bass.py")
    parser.add_argument("out", type=Path, help="data directory to write")
    parser.add_argument("--model", type=Path, help="a neural model, from stage 1")
    args = parser.parse_args()
    settings = load_config(args.config, args.model).speech
    find_speech(args.data, args.out, settings, make_jobs(args.cmd, args.nj), args.model)


if __name__ == "__main__":
    run(main)
