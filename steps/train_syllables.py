#!/usr/bin/env python3
"""Stage 1 of a neural regime: train the network that counts syllables.

Reads the labelled corpora in roles.syllables, and those in roles.noises, music and rooms.
Writes syllables.onnx. Settings: [syllable_network].
"""

from pathlib import Path

from daylong.command import run, step_parser
from daylong.config import load_config
from daylong.runner.jobs import make_jobs
from daylong.stages.neural.syllables import train_syllable_network


def main() -> None:
    parser = step_parser(__doc__)
    parser.add_argument("data", type=Path, help="folder of the data directories, from stage 0")
    parser.add_argument("labelled", type=Path, help="folder of steps/label_syllables.py's outputs")
    parser.add_argument("out", type=Path, help="directory to write")
    args = parser.parse_args()
    config = load_config(args.config)
    train_syllable_network(
        [args.labelled / name for name in config.roles.syllables],
        [args.data / name for name in (*config.roles.noises, *config.roles.music)],
        [args.data / name for name in config.roles.rooms],
        args.out,
        config.syllable_network,
        make_jobs(args.cmd, args.nj),
    )


if __name__ == "__main__":
    run(main)
