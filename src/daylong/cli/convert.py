"""Convert annotations. Formats go by extension, unless --from or --to names them.

If OUT is a folder, it gets a file for each recording. If it is -, the result is printed.
If it is DATASET/annotations/SET/raw, ChildProject's table for importing the set is written too.
"""

import argparse
import logging
import shlex
import sys
from pathlib import Path

from daylong.api.annotations import completed
from daylong.cli.annotation_options import (
    add_format_option,
    add_matching_options,
    add_offset_option,
    add_tier_options,
    tier_map,
)
from daylong.errors import InputError
from daylong.formats.annotations import (
    Annotations,
    annotations_text,
    read_annotations,
    read_coverage,
    write_annotations,
)
from daylong.formats.annotations.annotation import recording_id
from daylong.formats.annotations.childproject import IMPORTABLE, import_table, raw_set
from daylong.formats.annotations.registry import WRITABLE
from daylong.formats.annotations.writing import file_name, output_format
from daylong.formats.childproject import read_recordings
from daylong.formats.outputs import check_outputs, write_outputs
from daylong.formats.text import some
from daylong.recordings import Recording, describe, register, resolver

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("input", type=Path, metavar="IN", help="a file, a folder or a ChildProject set")
    add("output", type=Path, metavar="OUT", help="a file or a folder")
    add_format_option(parser, "--from", "from_format", "IN")
    add("--to", metavar="FORMAT", help=f"the format of OUT: {', '.join(WRITABLE)}")
    add_tier_options(parser)
    add("--recording", metavar="ID", help="take only this recording, or give a file's one this id")
    add("--uem", type=Path, metavar="FILE", help="stretches to mark as annotated")
    add_offset_option(parser, "IN")
    add_matching_options(parser, "the audio to link ELAN files to")


def run(args: argparse.Namespace) -> None:
    target = raw_set(args.output)
    annotations = _read(args, args.recordings or (target[0] if target else None))
    is_printed = str(args.output) == "-"
    format = output_format(args.output, args.to or ("rttm" if is_printed else target and "csv"))
    if is_printed:
        text = annotations_text(args.output, annotations, format)
        sys.stdout.buffer.write(text.encode())  # UTF-8, as in a file, whatever the locale
    else:
        given = args.input, args.tiers, args.audio, args.uem, args.recordings, args.exclude
        table = _import_table(*target, annotations, format) if target else {}
        check_outputs(table)
        paths = write_annotations(args.output, annotations, format, filter(None, given))
        names = [[name] for name in annotations] if len(paths) > 1 else [list(annotations)]
        register(args.input, dict(zip(paths, names, strict=True)), format)
        write_outputs(table)
        for path in table:
            words = ["child-project", "import-annotations", path.parents[1], "--annotations", path]
            log.info("To import them: %s", shlex.join(map(str, words)))
    if lost := _not_held(annotations, format, is_printed):
        log.info("Written without what %s cannot hold: %s", format, "; ".join(lost))


def _read(args: argparse.Namespace, table: Path | None) -> Annotations:
    wanted = [recording_id(args.recording)] if args.recording else []
    annotations = read_annotations(
        args.input, args.from_format, tier_map(args), wanted, offset=args.offset
    )
    if wanted:
        if wanted[0] not in annotations:
            raise InputError(f"has no {wanted[0]}; choose from {some([*annotations])}", args.input)
        annotations = {wanted[0]: annotations[wanted[0]]}
    if args.audio and not args.audio.exists():
        raise InputError("no such file or folder; check --audio", args.audio)
    found = describe(annotations, args.input, table, args.audio, args.exclude)
    if args.audio and (missing := [rec.name for rec in found.values() if not rec.has_audio]):
        raise InputError(f"has no audio named {some(missing)}; check --audio", args.audio)
    # Written out, a draft's empty clips would pass for annotated silence.
    found = {name: rec for name, rec in found.items() if annotations[name].stretches != []}
    if not found:
        raise InputError(
            "has only untouched drafts or discarded recordings; check the path", args.input
        )
    if args.uem:
        stretches = read_coverage(args.uem, found, resolver(found))
        if missing := [name for name in found if name not in stretches]:
            raise InputError(f"has no stretch of {some(missing)}; add them", args.uem)
        for name in found:
            annotations[name].stretches = stretches[name]
    return completed(annotations, found)


def _import_table(
    dataset: Path, name: str, annotations: Annotations, format: str
) -> dict[Path, str]:
    if format not in IMPORTABLE:
        log.warning("ChildProject imports only %s, so it gets no table", ", ".join(IMPORTABLE))
        return {}
    listed = {rec.id: rec for rec in read_recordings(dataset)}
    resolve = resolver({key: Recording(key, rec.audio) for key, rec in listed.items()})
    files = []
    for key, annotation in annotations.items():
        if (recording := listed.get(resolve(key, annotation))) is None:
            raise InputError(f"lists no recording {key}; add it, or convert without it", dataset)
        files.append((recording, annotation, Path(file_name(key, format))))
    path = dataset / "extra" / f"import_{name.replace('/', '_')}.csv"
    return {path: import_table(name, format, files)}


def _not_held(annotations: Annotations, format: str, is_printed: bool) -> list[str]:
    """Return what the annotations have that the output lacks, with a remedy where there is one."""
    lost, is_rttm = [], format in ("rttm", "vtc")
    if format in ("rttm", "vtc", "csv", "audacity") and any(
        annotation.stretches for annotation in annotations.values()
    ):
        lost.append("the annotated stretches (convert to .uem too)")
    if is_rttm and any(annotation.electronic for annotation in annotations.values()):
        lost.append("electronic sound")
    if is_rttm and is_printed and any(annotation.excluded for annotation in annotations.values()):
        lost.append("the excluded stretches (write a file, which gets a list of them beside it)")
    return lost
