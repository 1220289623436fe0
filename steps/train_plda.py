#!/usr/bin/env python3
"""Stage 7: fit the whitening, and train a PLDA on whitened, length-normalised vectors.

Writes plda.npz. Settings: [plda].
"""

from pathlib import Path

from daylong.command import run, step_parser
from daylong.config import load_config
from daylong.stages.ivector.plda import train_plda


def main() -> None:
    parser = step_parser(__doc__, jobs=False)
    parser.add_argument("vectors", type=Path, help="training examples, from stage 6")
    parser.add_argument("out", type=Path, help="directory to write")
    parser.add_argument("--dev", type=Path, metavar="DIR", help="in-domain vectors to whiten on")
    args = parser.parse_args()
    config = load_config(args.config)
    train_plda(args.vectors, args.out, config.plda, args.dev)


if __name__ == "__main__":
    run(main)
