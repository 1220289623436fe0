#!/usr/bin/env python3
"""Stage 6 of a neural regime: extract an x-vector for each piece of speech.

Writes the data directory again, with vectors.scp.
"""

from pathlib import Path

from daylong.command import run, step_parser
from daylong.runner.jobs import make_jobs
from daylong.stages.neural.xvectors import extract_xvectors


def main() -> None:
    parser = step_parser(__doc__)
    parser.add_argument("speech", type=Path, help="data directory, from stage 2")
    parser.add_argument("model", type=Path, help="directory with xvector.onnx, from stage 1")
    parser.add_argument("out", type=Path, help="data directory to write")
    args = parser.parse_args()
    extract_xvectors(args.speech, args.model, args.out, make_jobs(args.cmd, args.nj))


if __name__ == "__main__":
    run(main)
