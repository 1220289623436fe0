#!/usr/bin/env python3
"""Stage 6: extract an i-vector for each sliding window of speech.

Writes a data directory whose segments are the windows, with vectors.scp and utt2parent.
Settings: [windows].
"""

from pathlib import Path

from daylong.command import run, step_parser
from daylong.config import load_config
from daylong.runner.jobs import make_jobs
from daylong.stages.ivector.ivectors import extract_ivectors


def main() -> None:
    parser = step_parser(__doc__)
    parser.add_argument("data", type=Path, help="data directory with features, from stage 3")
    parser.add_argument("extractor", type=Path, help="directory of stage 5, or a model")
    parser.add_argument("out", type=Path, help="directory to write")
    parser.add_argument("--training", action="store_true", help="take PLDA examples instead")
    args = parser.parse_args()
    config = load_config(args.config)
    jobs = make_jobs(args.cmd, args.nj)
    windows, shift = config.windows, config.mfcc.shift_seconds
    extract_ivectors(args.data, args.extractor, args.out, windows, shift, jobs, args.training)


if __name__ == "__main__":
    run(main)
