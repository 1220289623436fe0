#!/usr/bin/env python3
"""Stage 3: compute MFCCs and energy-based voice activity for each segment.

Writes a copy of the data directory with feats.scp, vad.scp and utt2num_frames.
Settings: [mfcc], [vad].
"""

from pathlib import Path

from daylong.command import run, step_parser
from daylong.config import load_config
from daylong.runner.jobs import make_jobs
from daylong.stages.ivector.features import make_mfcc


def main() -> None:
    parser = step_parser(__doc__)
    parser.add_argument("data", type=Path, help="data directory whose segments are speech")
    parser.add_argument("out", type=Path, help="directory to write")
    args = parser.parse_args()
    config = load_config(args.config)
    jobs = make_jobs(args.cmd, args.nj)
    make_mfcc(args.data, args.out, config.mfcc, config.vad, jobs)


if __name__ == "__main__":
    run(main)
