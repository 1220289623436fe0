#!/usr/bin/env python3
"""Stage 7: gather a regime's trained parts and settings in one portable directory.

`daylong diarize --model DIR` runs it.
"""

from dataclasses import replace
from pathlib import Path

from daylong.command import run, step_parser
from daylong.config import load_config
from daylong.formats.kaldi.scores import read_tuned
from daylong.stages.ivector.plda import export_model


def main() -> None:
    parser = step_parser(__doc__, jobs=False)
    parser.add_argument("extractor", type=Path, help="directory of stage 5")
    parser.add_argument("plda", type=Path, help="directory of stage 7")
    parser.add_argument("out", type=Path, help="directory to write")
    parser.add_argument(
        "--tuned", type=Path, metavar="DIR", help="output of steps/tune_threshold.py"
    )
    args = parser.parse_args()
    config = load_config(args.config)
    ahc = config.ahc
    if ahc.threshold == "tuned":
        ahc = replace(ahc, threshold=read_tuned(args.tuned))
    fixed = {"mfcc": config.mfcc, "frames": config.frames, "ivector": config.ivector}
    defaults = {"windows": config.windows, "pair_scores": config.pair_scores, "ahc": ahc}
    export_model(args.extractor, args.plda, args.out, fixed, defaults)


if __name__ == "__main__":
    run(main)
