#!/usr/bin/env python3
"""Stage 1 of a neural regime: train the activity network or the x-vector network.

Reads the corpora in roles.train, cries, noises and rooms. Writes activity.onnx or xvector.onnx.
Settings: [activity], [xvector].
"""

from pathlib import Path

from daylong.command import run, step_parser
from daylong.config import load_config
from daylong.formats.kaldi.sounds import Sources
from daylong.runner.jobs import make_jobs
from daylong.stages.neural.networks import train_activity_network, train_xvector_network


def main() -> None:
    parser = step_parser(__doc__)
    parser.add_argument("network", choices=["activity", "xvector"])
    parser.add_argument("data", type=Path, help="folder of the data directories, from stage 0")
    parser.add_argument("out", type=Path, help="directory to write")
    args = parser.parse_args()
    config = load_config(args.config)
    roles = config.roles
    names = (roles.train, roles.cries, roles.noises, roles.rooms)
    sources = Sources(*([args.data / name for name in group] for group in names))
    train = train_activity_network if args.network == "activity" else train_xvector_network
    train(sources, args.out, getattr(config, args.network), make_jobs(args.cmd, args.nj))


if __name__ == "__main__":
    run(main)
