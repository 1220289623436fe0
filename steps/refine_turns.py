#!/usr/bin/env python3
"""Stage 10 of a neural regime: link clusters into people, type and name them, and add overlap.

Writes rttm, details.csv and people.json. Settings: [speakers], [words].
"""

from pathlib import Path

from daylong.command import run, step_parser
from daylong.config import load_config
from daylong.runner.jobs import make_jobs
from daylong.stages.neural.refine import refine_turns


def main() -> None:
    parser = step_parser(__doc__)
    parser.add_argument("labels", type=Path, help="data directory, from stage 9")
    parser.add_argument("data", type=Path, help="data directory, from stage 0")
    parser.add_argument("model", type=Path, help="model directory, from stage 1")
    parser.add_argument("out", type=Path, help="directory to write")
    parser.add_argument("--voices", type=Path, help="people to name, from daylong enrol")
    args = parser.parse_args()
    config, jobs = load_config(args.config, args.model), make_jobs(args.cmd, args.nj)
    folders = args.labels, args.data, args.model, args.out
    rate = config.words.per_syllable
    refine_turns(*folders, config.speakers, jobs, args.voices, words_per_syllable=rate)


if __name__ == "__main__":
    run(main)
