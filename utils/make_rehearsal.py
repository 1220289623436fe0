#!/usr/bin/env python3
"""Simulate the scenes that `daylong adapt` mixes with a lab's clips, from a regime's corpora.

The packaged ones, src/daylong/adapt/rehearsal.npz, come from conf/home.toml.
"""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from daylong.algorithms.adaptation.rehearsal import pack
from daylong.algorithms.simulation.examples import Examples
from daylong.command import run, script_parser
from daylong.config import load_config
from daylong.stages.neural.networks import activity_bank, activity_sources

SCENES, PERSONAS = 96, 300


def main() -> None:
    parser = script_parser(__doc__)
    parser.add_argument("config", type=Path, help="the regime's TOML file")
    parser.add_argument("data", type=Path, help="folder of the data directories, from stage 0")
    parser.add_argument("out", type=Path, help="the .npz file to write")
    args = parser.parse_args()
    config = load_config(args.config)
    sources = activity_sources(config.roles, args.data)
    with TemporaryDirectory() as work:
        bank = activity_bank(sources, Path(work), replace(config.activity, personas=PERSONAS))
    examples, rng = Examples(bank), np.random.default_rng(0)
    # Steps that lie far apart share no sounds.
    scenes = np.array([examples.draw(rng, 10_000 * number)[0] for number in range(SCENES)])
    np.savez_compressed(args.out, scenes=pack(scenes))


if __name__ == "__main__":
    run(main)
