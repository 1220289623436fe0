"""The metadata of a ChildProject dataset, read as `ChildProject.projects` reads it."""

from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from daylong.errors import InputError
from daylong.formats.audio.finding import absolute, name_recordings
from daylong.formats.tables import Row, read_table

RECORDINGS = Path("metadata/recordings.csv")
_CHILDREN = Path("metadata/children.csv")


class Listed(NamedTuple):
    id: str
    filename: str
    audio: Path
    row: Row  # with the cells of its child's row
    discarded: bool

    @property
    def duration(self) -> float | None:
        return self.row.milliseconds("duration") if self.row.has("duration") else None


def is_dataset(path: Path) -> bool:
    return (path / RECORDINGS).is_file()


def read_recordings(dataset: Path) -> list[Listed]:
    """Return all the recordings. Discarded ones keep their ids, so that no other's changes."""
    rows = _merged(dataset / RECORDINGS, "recording_filename")
    children = _merged(dataset / _CHILDREN, "child_id") if (dataset / _CHILDREN).exists() else {}
    raw = absolute(dataset) / "recordings" / "raw"
    by_audio = {raw / inside(row, "recording_filename"): row for row in rows.values()}
    listed = []
    for name, audio in name_recordings(by_audio).items():
        row = by_audio[audio]
        child = children.get(row.text("child_id"), row)
        filled = {column: cell for column, cell in child.cells.items() if not row.has(column)}
        whole = replace(row, cells={**row.cells, **filled})
        discarded = is_discarded(row) or is_discarded(child)
        listed.append(Listed(name, audio.relative_to(raw).as_posix(), audio, whole, discarded))
    return listed


def is_discarded(row: Row) -> bool:
    return row.has("discard") and row.parse("discard", parse_yes)


def parse_yes(text: str) -> bool:
    """Return the answer in a cell such as `1`, `yes` or `FALSE`, or raise ValueError."""
    word = text.casefold().removesuffix(".0")
    if word not in ("1", "true", "yes", "y", "0", "false", "no", "n"):
        raise ValueError(f"{text!r} is neither yes nor no; write 1 or 0")
    return word in ("1", "true", "yes", "y")


def inside(row: Row, column: str) -> PurePosixPath:
    """Return a cell's relative path, which may not leave the dataset."""
    path = PurePosixPath(row.text(column).replace("\\", "/"))
    if path.is_absolute() or ".." in path.parts:
        raise row.error(f"{column} leads out of the dataset; give a path inside it")
    return path


def _merged(table: Path, key: str) -> dict[str, Row]:
    """Return a table's rows, with the cells of the tables in the folder of its name.

    Their filled cells replace the main table's, and the first of them by name has the last word.
    """
    rows, parts = _by_key(table, key), dict[str, Path]()
    for part in table.with_suffix("").rglob("[!.]*.csv"):
        if parts.setdefault(part.name, part) != part:
            raise InputError(f"has the same name as {parts[part.name]}; rename one", part)
    for name in sorted(parts, reverse=True):
        for value, more in _by_key(parts[name], key).items():
            if row := rows.get(value):
                filled = {c: cell for c, cell in more.cells.items() if more.has(c) or not row[c]}
                rows[value] = replace(row, cells={**row.cells, **filled})
    return rows


def _by_key(table: Path, key: str) -> dict[str, Row]:
    rows: dict[str, Row] = {}
    for row in read_table(table, [key]):
        if rows.setdefault(row.text(key), row) is not row:
            raise row.error(f"{row[key]} is listed twice; keep one row")
    return rows
