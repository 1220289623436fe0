"""The lab's table of recordings: a spreadsheet, or a ChildProject dataset."""

import datetime as dt
import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from daylong.errors import InputError
from daylong.filenames import is_network_share
from daylong.formats import childproject
from daylong.formats.audio.finding import absolute, name_recordings
from daylong.formats.tables import Row, find_table, require_one_spelling
from daylong.formats.text import months_between, parse_clock, parse_date, plain_name, some, to_id
from daylong.recordings.recording import Facts
from daylong.recordings.references import split_reference

_OTHER_NAMES = {
    "recording": ("recording_id", "recording_name", "clip"),
    "file": ("recording_filename", "filename", "file_name", "audio", "audio_file", "path"),
    "child": ("child_id",),
    "family": ("family_id",),
    "date": ("date_iso", "recording_date"),
    "start_time": ("start",),
    "birth_date": ("child_dob", "dob", "date_of_birth", "birthdate", "birthday"),
    "age_months": ("age_in_months",),
    "session": ("session_id",),
}
_ALIASES = {name: column for column, names in _OTHER_NAMES.items() for name in names}
_NOT_THE_LABS_OWN = {*_OTHER_NAMES, *_ALIASES, "duration", "duration_s", "discard", ""}
# Columns that may be meant as one of ours, but could as well hold something else.
_NEAR_MISSES = {"time": "start_time", "age": "age_months"}
_LIKE_DISCARD = ("withdrawn", "withdrew", "withdraw", "exclude", "excluded", "drop", "dropped")
_SIBLINGS = ("siblings", "n_of_siblings", "n_siblings", "number_of_siblings")
_LONGEST_SESSION_DAYS, _OLDEST_YEARS = 10, 30

# A large table has few different dates and times, and each is slow to parse.
_date, _clock = cache(parse_date), cache(parse_clock)

log = logging.getLogger(__name__)


class Entry(NamedTuple):
    """A row of the table."""

    id: str  # what tells it from the table's other recordings
    audio: Path  # where the row says that its file is; it need not exist
    facts: Facts
    row: Row


def read_entries(path: Path) -> list[Entry]:
    path = dataset_of_table(path)
    if childproject.is_dataset(path):
        entries = [
            Entry(
                rec.id, rec.audio, _facts(_aliased(rec.row), rec.filename, rec.discarded), rec.row
            )
            for rec in childproject.read_recordings(path)
        ]
    elif path.is_dir():
        raise InputError(f"has no {childproject.RECORDINGS}; name a table or a dataset", path)
    else:
        entries = _read_spreadsheet(path)
    _check_sessions(entries)
    entries = _completed(entries)
    _warn_of_unused_columns([entry.facts for entry in entries], path)
    return entries


def dataset_of_table(path: Path) -> Path:
    """Return the whole dataset if the path is a ChildProject recordings.csv, or else the path."""
    full = absolute(path)
    return full.parents[1] if full.parts[-2:] == childproject.RECORDINGS.parts else path


def _read_spreadsheet(path: Path) -> list[Entry]:
    rows = _read_rows(path)
    for column in ("child", "family"):
        require_one_spelling(rows, column)
    folder, by_name, spellings = absolute(path).parent, dict[Path, Row](), set[str]()
    for row in rows:
        parts, suffix = split_reference(typed := _cell(row, "recording", "file"))
        key = folder.joinpath(*parts[:-1], f"{parts[-1]}.{suffix or 'wav'}")
        if (spelling := to_id(str(key)).casefold()) in spellings:
            raise row.error(f"{typed} has a row already; keep one")
        spellings.add(spelling)
        by_name[key] = row
    entries = []
    for name, key in name_recordings(by_name).items():
        row = by_name[key]
        file = _cell(row, "file", "recording")
        audio = key if is_network_share(file) else absolute(folder / file.replace("\\", "/"))
        entries.append(Entry(name, audio, _facts(row, file, childproject.is_discarded(row)), row))
    return entries


def _read_rows(path: Path) -> list[Row]:
    """Return the rows of a table that names its recordings by id, by file, or by both."""
    rows = find_table(path, lambda columns: bool(columns & {"recording", "file"}), _ALIASES)
    if rows is None:
        raise InputError("has no header with recording or file; name that column", path)
    return rows


def _cell(row: Row, column: str, otherwise: str) -> str:
    return row[column] or row.text(otherwise if otherwise in row.cells else column)


def _aliased(row: Row) -> Row:
    renamed = {_ALIASES[column]: row[column] for column in row.cells if column in _ALIASES}
    return replace(row, cells={**row.cells, **renamed})


def _facts(row: Row, reference: str, discarded: bool) -> Facts:
    if discarded:  # Its other cells are not read: they are often what is wrong with it.
        return Facts(reference, discarded=True)
    if {"child", "family"} & row.cells.keys() and not (row.has("child") or row.has("family")):
        raise row.error("names neither a child nor a family; fill one in")
    siblings = next((row[column] for column in _SIBLINGS if row.has(column)), "").removesuffix(".0")
    return Facts(
        reference=reference,
        child=plain_name(row["child"]) if row.has("child") else "",
        family=plain_name(row["family"]) if row.has("family") else "",
        date=row.parse("date", _date).isoformat() if row.has("date") else "",
        start_time=row.parse("start_time", _clock).isoformat() if row.has("start_time") else "",
        session=row["session"] if row.has("session") else "",
        duration=_duration(row),
        age_months=row.number("age_months") if row.has("age_months") else None,
        mother=_yes_or_no(row["mother"]),
        father=_yes_or_no(row["father"]),
        siblings=int(siblings) if siblings.isdecimal() and len(siblings) < 3 else None,
        columns={c: row[c] if row.has(c) else "" for c in row.cells if c not in _NOT_THE_LABS_OWN},
    )


def _duration(row: Row) -> float | None:
    if not (row.has("duration_s") or row.has("duration")):
        return None
    seconds = row.seconds("duration_s") if row.has("duration_s") else row.milliseconds("duration")
    if seconds < 0:
        raise row.error("the length is below zero; correct it")
    return seconds


def _yes_or_no(cell: str) -> bool | None:
    """Return None for anything but yes or no: a column `mother` may as well hold her name."""
    try:
        return childproject.parse_yes(cell)
    except ValueError:
        return None


def _warn_of_unused_columns(table: Sequence[Facts], path: Path) -> None:
    """Say where one of the lab's own columns looks as if it should have an effect."""
    for column in _LIKE_DISCARD:
        cells = {facts.reference: facts.columns.get(column, "") for facts in table}
        if marked := [
            name for name, cell in cells.items() if _yes_or_no(cell) or cell in ("x", "X")
        ]:
            message = "%s: the column %s has no effect; to leave out %s, write 1 under discard"
            log.warning(message, path, column, some(marked))
    for column, meant in _NEAR_MISSES.items():
        is_filled = any(facts.columns.get(column) for facts in table)
        if is_filled and all(getattr(facts, meant) in ("", None) for facts in table):
            log.warning("%s: the column %s is only passed on; is %s meant?", path, column, meant)


def _check_sessions(entries: Sequence[Entry]) -> None:
    """Refuse a mistyped date, which would stretch a day's timeline over years."""
    firsts: dict[tuple[str, str], dt.date] = {}
    for _, _, facts, row in entries:
        if facts.session and facts.date:
            date = dt.date.fromisoformat(facts.date)
            first = firsts.setdefault((facts.child or facts.family, facts.session), date)
            if abs(date - first).days > _LONGEST_SESSION_DAYS:
                raise row.error(
                    f"the session {facts.session} is on {first} and on {date}, more than "
                    f"{_LONGEST_SESSION_DAYS} days apart; correct the date, or the session"
                )


def _completed(entries: Sequence[Entry]) -> list[Entry]:
    """Add the ages. A child's family and birth date need to be in only one of its rows."""
    families, births = dict[str, str](), dict[str, dt.date]()
    rows = [_aliased(entry.row) for entry in entries]
    for (_, _, facts, _), row in zip(entries, rows, strict=True):
        child, family = facts.child, facts.family
        if child and family and families.setdefault(child, family) != family:
            raise row.error(f"the child {child} is in two families; give each child its own name")
        if child and row.has("birth_date"):
            born = row.parse("birth_date", _date)
            if births.setdefault(child, born) != born:
                raise row.error(f"the child {child} has two birth dates; correct one")
    completed = []
    for entry, row in zip(entries, rows, strict=True):
        facts, age = entry.facts, entry.facts.age_months
        if age is None and facts.date and (row.has("birth_date") or facts.child in births):
            born = births.get(facts.child) or row.parse("birth_date", _date)
            age = round(months_between(born, dt.date.fromisoformat(facts.date)), 2)
        if age is not None and not 0 <= age <= 12 * _OLDEST_YEARS:
            raise row.error(f"the child would be {age:g} months old; correct the date or the age")
        family = facts.family or families.get(facts.child, facts.child)
        facts = replace(facts, child=facts.child or family, family=family, age_months=age)
        completed.append(entry._replace(facts=facts))
    return completed
