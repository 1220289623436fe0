#!/usr/bin/env python3
"""Stage 1 of a neural regime: learn what the x-vectors say of a voice's type.

Reads the corpora in roles.train, cries, noises and rooms. Writes voice_types.npz.
Settings: [activity].
"""

from dataclasses import replace
from pathlib import Path

from daylong.command import run, step_parser
from daylong.config import load_config
from daylong.runner.jobs import make_jobs
from daylong.stages.neural.networks import train_voice_types, voice_sources


def main() -> None:
    parser = step_parser(__doc__)
    parser.add_argument("data", type=Path, help="folder of the data directories, from stage 0")
    parser.add_argument("xvector", type=Path, help="directory with xvector.onnx")
    parser.add_argument("out", type=Path, help="directory to write")
    args = parser.parse_args()
    config = load_config(args.config)
    sources, settings = voice_sources(config.roles, args.data), replace(config.activity, start="")
    train_voice_types(sources, args.xvector, args.out, settings, make_jobs(args.cmd, args.nj))


if __name__ == "__main__":
    run(main)
