#!/usr/bin/env python3
"""Stage 1 of a neural regime: gather its networks and settings in one portable directory.

`daylong diarize --model DIR` runs it.
"""

from dataclasses import replace
from pathlib import Path

from daylong.command import run, step_parser
from daylong.config import Config, load_config
from daylong.formats.kaldi.pieces import TYPE_CORRECTION
from daylong.formats.models.syllable_network import SYLLABLES
from daylong.stages.neural.networks import export_networks

_TUNED = ("speech", "embedding", "speakers", "words")


def main() -> None:
    parser = step_parser(__doc__, jobs=False)
    parser.add_argument("activity", type=Path, help="directory with activity.onnx")
    parser.add_argument("xvector", type=Path, help="directory with xvector.onnx")
    parser.add_argument("out", type=Path, help="directory to write")
    parser.add_argument("--syllables", type=Path, help="directory with syllables.onnx")
    parser.add_argument("--types", type=Path, help="directory with voice_types.npz")
    args = parser.parse_args()
    config = load_config(args.config)
    config = replace(config, speech=replace(config.speech, reference=False))
    tables = {name: getattr(config, name) for name in _TUNED}
    changed = {name: table for name, table in tables.items() if table != getattr(Config(), name)}
    optional = {SYLLABLES: args.syllables, TYPE_CORRECTION: args.types}
    extras = {name: directory for name, directory in optional.items() if directory}
    export_networks(args.activity, args.xvector, extras, args.out, changed)


if __name__ == "__main__":
    run(main)
