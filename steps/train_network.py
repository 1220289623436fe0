#!/usr/bin/env python3
"""Stage 1 of a neural regime: train the activity network or the x-vector network.

Reads the corpora in roles.train, cries, noises, rooms, music and loudspeakers. Writes
activity.onnx or xvector.onnx. Settings: [activity], [xvector].
"""

from dataclasses import replace
from pathlib import Path

from daylong.command import run, step_parser
from daylong.config import load_config
from daylong.formats.models.directory import find_model
from daylong.formats.models.networks import ACTIVITY
from daylong.runner.jobs import make_jobs
from daylong.stages.neural.networks import (
    activity_sources,
    train_activity_network,
    train_xvector_network,
    voice_sources,
)


def main() -> None:
    parser = step_parser(__doc__)
    parser.add_argument("network", choices=["activity", "xvector"])
    parser.add_argument("data", type=Path, help="folder of the data directories, from stage 0")
    parser.add_argument("out", type=Path, help="directory to write")
    args = parser.parse_args()
    config = load_config(args.config)
    roles, jobs = config.roles, make_jobs(args.cmd, args.nj)
    if args.network == "xvector":
        train_xvector_network(voice_sources(roles, args.data), args.out, config.xvector, jobs)
    else:
        sources = activity_sources(roles, args.data)
        start = find_model(config.activity.start) / ACTIVITY if config.activity.start else None
        # The model's record holds no paths.
        train_activity_network(sources, start, args.out, replace(config.activity, start=""), jobs)


if __name__ == "__main__":
    run(main)
