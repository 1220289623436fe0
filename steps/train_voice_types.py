#!/usr/bin/env python3
"""Stage 7 of a neural regime: fit the voice types to annotated recordings.

Writes voice_types.json, with F-scores on held-out families, and voice_types.npz if they rose.
"""

from pathlib import Path

from daylong.command import run, step_parser
from daylong.stages.neural.voice_types import train_voice_types


def main() -> None:
    parser = step_parser(__doc__, jobs=False)
    parser.add_argument("vectors", type=Path, help="data directory, from stage 6")
    parser.add_argument("data", type=Path, help="data directory with ref.rttm, from stage 0")
    parser.add_argument("out", type=Path, help="directory to write")
    args = parser.parse_args()
    train_voice_types(args.vectors, args.data, args.out)


if __name__ == "__main__":
    run(main)
