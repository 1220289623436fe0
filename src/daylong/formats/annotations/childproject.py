"""ChildProject datasets: their recordings, and their sets of converted annotations."""

import datetime
import logging
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from daylong.errors import InputError
from daylong.formats.annotations import segment_table
from daylong.formats.annotations.annotation import Annotations
from daylong.formats.tables import Row, read_table
from daylong.formats.text import checked_span, located

log = logging.getLogger(__name__)

RECORDINGS = Path("metadata/recordings.csv")
INDEX = Path("metadata/annotations.csv")


class Recording(NamedTuple):
    id: str
    audio: Path
    child: str
    date: datetime.date | None
    start_time: datetime.time | None
    duration: float | None
    session: str | None


def is_dataset(path: Path) -> bool:
    return (path / RECORDINGS).is_file()


def read_recordings(dataset: Path) -> list[Recording]:
    """Return the recordings that are not marked as discarded."""
    from daylong.formats.audio.finding import name_recordings  # loads the audio libraries

    rows: dict[Path, Row] = {}
    for row in read_table(dataset / RECORDINGS, ["recording_filename", "child_id"]):
        if row["discard"].lower() in ("1", "1.0", "true"):
            log.info("%s: %s is marked as discarded", row.path, row["recording_filename"])
        elif rows.setdefault(_audio(dataset, row), row) is not row:
            raise row.error(f"{row['recording_filename']} is listed twice; keep one row")
    return [_recording(name, audio, rows[audio]) for name, audio in name_recordings(rows).items()]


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
    recordings = {recording.audio: recording for recording in read_recordings(dataset)}
    for row in rows:
        if row["set"] != name or (only and row["annotation_filename"] != only.name):
            continue
        recording = recordings.get(_audio(dataset, row))
        if recording is None or row.has("error") or not row.has("annotation_filename"):
            cause = "its import failed" if recording else "its recording is discarded or not listed"
            log.warning("%s:%d: left out, since %s", row.path, row.line, cause)
            continue
        folder = dataset / "annotations" / _inside(row, "set") / "converted"
        path = folder / _inside(row, "annotation_filename")
        for annotation in segment_table.read(path).values():
            with located(row.path, row.line):
                times = row.milliseconds("range_onset"), row.milliseconds("range_offset")
                annotation.stretches = [checked_span(*times)]
            annotation.audio, annotation.duration = recording.audio, recording.duration
            annotation.source, annotation.named = path, True
            yield {recording.id: annotation}


def _recording(name: str, audio: Path, row: Row) -> Recording:
    return Recording(
        id=name,
        audio=audio,
        child=row.text("child_id"),
        date=row.date("date_iso") if row.has("date_iso") else None,
        start_time=row.clock("start_time") if row.has("start_time") else None,
        duration=row.milliseconds("duration") if row.has("duration") else None,
        session=row["session_id"] if row.has("session_id") else None,
    )


def _audio(dataset: Path, row: Row) -> Path:
    return dataset.resolve() / "recordings" / "raw" / _inside(row, "recording_filename")


def _inside(row: Row, column: str) -> PurePosixPath:
    path = PurePosixPath(row.text(column).replace("\\", "/"))
    if path.is_absolute() or ".." in path.parts:
        raise row.error(f"{column} leads out of the dataset; give a path inside it")
    return path
