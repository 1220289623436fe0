"""Convert annotations. Formats go by extension, unless --from or --to names them.

If OUT is a folder, it gets a file for each recording. If it is -, the result is printed.
"""

import argparse
import logging
import sys
from pathlib import Path

from daylong.cli.annotation_options import add_format_option, add_tier_options, tier_map
from daylong.errors import InputError
from daylong.formats.annotations import (
    Annotations,
    annotations_text,
    read_annotations,
    read_coverage,
    write_annotations,
)
from daylong.formats.annotations.annotation import recording_id
from daylong.formats.annotations.registry import WRITABLE
from daylong.formats.annotations.writing import output_format
from daylong.formats.text import some

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("input", type=Path, metavar="IN", help="a file, a folder or a ChildProject set")
    add("output", type=Path, metavar="OUT", help="a file or a folder")
    add_format_option(parser, "--from", "from_format", "IN")
    add("--to", metavar="FORMAT", help=f"the format of OUT: {', '.join(WRITABLE)}")
    add_tier_options(parser)
    add("--recording", metavar="ID", help="take only this recording, or give a file's one this id")
    add("--audio", type=Path, help="the audio to link ELAN files to: a file or a folder")
    add("--uem", type=Path, metavar="FILE", help="stretches to mark as annotated")


def run(args: argparse.Namespace) -> None:
    wanted = [recording_id(args.recording)] if args.recording else []
    annotations = read_annotations(args.input, args.from_format, tier_map(args), wanted)
    if wanted:
        if wanted[0] not in annotations:
            raise InputError(f"has no {wanted[0]}; choose from {some([*annotations])}", args.input)
        annotations = {wanted[0]: annotations[wanted[0]]}
    if args.audio:
        _link_audio(annotations, args.audio)
    if args.uem:
        _mark_stretches(annotations, args.uem)
    if str(args.output) == "-":
        text = annotations_text(args.output, annotations, args.to or "rttm")
        sys.stdout.buffer.write(text.encode())  # UTF-8, as in a file, whatever the locale
    else:
        inputs = filter(None, [args.input, args.tiers, args.audio, args.uem])
        write_annotations(args.output, annotations, args.to, inputs)
        holds_stretches = output_format(args.output, args.to) in ("eaf", "textgrid", "uem")
        if not holds_stretches and any(own.stretches for own in annotations.values()):
            log.info("%s cannot hold the annotated stretches; convert to .uem too", args.output)


def _link_audio(annotations: Annotations, audio: Path) -> None:
    from daylong.formats.audio.finding import find_audio, name_recordings

    if not audio.exists():
        raise InputError("no such file or folder; check --audio", audio)
    files = name_recordings(find_audio(audio) if audio.is_dir() else [audio])
    if audio.is_file() and len(annotations) == 1:
        files = dict.fromkeys(annotations, audio)
    if missing := [name for name in annotations if name not in files]:
        raise InputError(f"has no audio named {some(missing)}; check --audio", audio)
    for name, annotation in annotations.items():
        annotation.audio = files[name]


def _mark_stretches(annotations: Annotations, uem: Path) -> None:
    stretches = read_coverage(uem, annotations)
    if missing := [name for name in annotations if name not in stretches]:
        raise InputError(f"has no stretch of {some(missing)}; add them", uem)
    for name, annotation in annotations.items():
        annotation.stretches = stretches[name]
