#!/usr/bin/env python3
"""Check that a data directory's tables are sorted and agree, and that segments fit the audio."""

from pathlib import Path

from daylong.command import run, script_parser
from daylong.corpora.utterances import check_inside
from daylong.formats.kaldi.datadir_checks import validate


def main() -> None:
    parser = script_parser(__doc__)
    parser.add_argument("data", type=Path, help="data directory to check")
    parser.add_argument("--no-audio", action="store_true", help="trust reco2dur; open no audio")
    args = parser.parse_args()
    data = validate(args.data)
    for name, segments in data.by_recording().items():
        recording = data.recordings[name] if args.no_audio else data.recordings[name].measured()
        for segment in segments:
            check_inside(name, recording, segment.start, segment.end)
    print(f"{args.data}: {len(data.recordings)} recordings, {len(data.segments)} utterances, valid")


if __name__ == "__main__":
    run(main)
