#!/usr/bin/env python3
"""Stage 1 of a neural regime: adapt its model to annotated recordings, as `daylong adapt` does.

Writes a model, and adaptation.html with its errors on held-out families.
"""

from pathlib import Path

from daylong.adapt.report import FIGURES, report_text
from daylong.adapt.stage import adapt_model
from daylong.command import run, step_parser
from daylong.diarize.route import load_system
from daylong.runner.jobs import make_jobs


def main() -> None:
    parser = step_parser(__doc__)
    parser.add_argument("data", type=Path, help="data directory with ref.rttm, from stage 0")
    parser.add_argument("model", type=Path, help="the model to start from")
    parser.add_argument("out", type=Path, help="directory to write")
    args = parser.parse_args()
    system = load_system(args.model, args.config)
    adapt_model(args.data, system, args.out, make_jobs(args.cmd, args.nj))
    if (args.out / FIGURES).exists():  # It may not, if the stage was only checked.
        print(report_text(args.out))


if __name__ == "__main__":
    run(main)
