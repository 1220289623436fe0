"""The sets of annotations in a ChildProject dataset: reading one, and a table to import one."""

import logging
from collections.abc import Iterator
from pathlib import Path

from daylong.errors import InputError
from daylong.formats.annotations import segment_table
from daylong.formats.annotations.annotation import Annotation, Annotations, milliseconds
from daylong.formats.childproject import Listed, inside, is_dataset, read_recordings
from daylong.formats.tables import csv_text, read_table
from daylong.formats.text import checked_span, located, read_text
from daylong.turns import intersect, subtract

log = logging.getLogger(__name__)

INDEX = Path("metadata/annotations.csv")
# ChildProject's names for the formats of ours that it imports.
IMPORTABLE = {"csv": "csv", "vtc": "vtc_rttm", "eaf": "eaf", "textgrid": "TextGrid"}
_IMPORT_COLUMNS = [
    *("set", "recording_filename", "time_seek", "range_onset", "range_offset"),
    *("raw_filename", "format"),
]


def find_set(path: Path) -> tuple[Path, str] | None:
    """Return the dataset and set of a folder such as `DATASET/annotations/SET`, if it is one.

    The dataset's own folder gives an empty set name; a converted file gives its set.
    """
    if path.is_file():
        return find_set(path.parent) if path.absolute().parent.name == "converted" else None
    if is_dataset(path):
        return path, ""
    path = path.absolute()
    for dataset in path.parents:
        if is_dataset(dataset) and path.is_relative_to(dataset / "annotations"):
            parts = path.relative_to(dataset / "annotations").parts
            name = "/".join(part for part in parts if part != "converted")
            if not name or (dataset / "annotations" / name / "converted").is_dir():
                return dataset, name
    return None


def read_set(dataset: Path, name: str, only: Path | None = None) -> Iterator[Annotations]:
    """Yield each converted file of a set, or `only` one, with its range as its stretch."""
    columns = ["set", "recording_filename", "range_onset", "range_offset", "annotation_filename"]
    rows = read_table(dataset / INDEX, columns)
    sets = sorted({row["set"] for row in rows})
    name = sets[0] if not name and len(sets) == 1 else name
    if name not in sets:
        raise InputError(
            f"has the annotation sets: {', '.join(sets) or 'none'}; "
            f"name one as {dataset / 'annotations' / 'SET'}",
            dataset,
        )
    recordings = {rec.filename: rec for rec in read_recordings(dataset) if not rec.discarded}
    method = _sampling_method(dataset / "annotations" / name / "metannots.yml")
    for row in rows:
        if row["set"] != name or (only and row["annotation_filename"] != only.name):
            continue
        recording = recordings.get(inside(row, "recording_filename").as_posix())
        if recording is None or row.has("error") or not row.has("annotation_filename"):
            cause = "its import failed" if recording else "its recording is discarded or not listed"
            log.warning("%s:%d: left out, since %s", row.path, row.line, cause)
            continue
        folder = dataset / "annotations" / inside(row, "set") / "converted"
        path = folder / inside(row, "annotation_filename")
        for annotation in segment_table.read(path).values():
            with located(row.path, row.line):
                times = row.milliseconds("range_onset"), row.milliseconds("range_offset")
                annotation.stretches = [checked_span(*times)]
            annotation.sampling = dict.fromkeys(annotation.stretches, method) if method else {}
            annotation.audio, annotation.duration = recording.audio, recording.duration
            annotation.source, annotation.named, annotation.reference = path, True, ""
            yield {recording.id: annotation}


def _sampling_method(path: Path) -> str:
    """Return how a set's ranges were chosen, if its description says."""
    import yaml

    try:
        description = yaml.safe_load(read_text(path)) if path.is_file() else None
    except yaml.YAMLError:
        raise InputError("is not valid YAML; check it with child-project validate", path) from None
    method = description.get("sampling_method") if isinstance(description, dict) else None
    return "" if method in (None, "none") else str(method)


def raw_set(folder: Path) -> tuple[Path, str] | None:
    """Return the dataset and set of a folder `DATASET/annotations/SET/raw`, which may be new."""
    folder = folder.absolute()
    for dataset in filter(is_dataset, folder.parents[2:] if folder.name == "raw" else ()):
        if folder.parent.parent.is_relative_to(dataset / "annotations"):
            return dataset, folder.parent.relative_to(dataset / "annotations").as_posix()
    return None


def import_table(name: str, format: str, files: list[tuple[Listed, Annotation, Path]]) -> str:
    """Return the table for `child-project import-annotations`, with a row for each range.

    No range covers what is excluded, which ChildProject would otherwise count as silence.
    """
    rows = []
    for recording, annotation, path in files:
        length = recording.duration or annotation.duration
        whole = [(0.0, length)] if length else annotation.stretches
        if whole is None:
            remedy = "run child-project compute-durations, or give --audio"
            raise recording.row.error(f"the length of {recording.filename} is not known; {remedy}")
        stretches = whole if annotation.stretches is None else annotation.stretches
        rows += [
            (name, recording.filename, 0, *map(milliseconds, span), path.name, IMPORTABLE[format])
            for span in subtract(intersect(stretches, whole), annotation.excluded)
        ]
    return csv_text(_IMPORT_COLUMNS, rows)
