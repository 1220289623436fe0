#!/usr/bin/env python3
"""Stage 1 of a neural regime: find how many syllables each utterance of a corpus has.

Reads the corpus's `text`; without one, Whisper transcribes a sample. Needs the program espeak-ng.
Writes a data directory with `text`, `utt2lang` and `utt2syllables`. Settings: [syllable_network].
"""

from pathlib import Path

from daylong.command import run, step_parser
from daylong.config import load_config
from daylong.runner.jobs import make_jobs
from daylong.stages.neural.syllables import label_syllables


def main() -> None:
    parser = step_parser(__doc__)
    parser.add_argument("data", type=Path, help="data directory, from stage 0")
    parser.add_argument("out", type=Path, help="directory to write")
    args = parser.parse_args()
    settings = load_config(args.config).syllable_network
    labelling = settings.language, settings.transcriber, settings.transcribed
    label_syllables(args.data, args.out, *labelling, make_jobs(args.cmd, args.nj))


if __name__ == "__main__":
    run(main)
