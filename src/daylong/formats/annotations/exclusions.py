"""Lists of withdrawn stretches. Any line that is unreadable or ambiguous refuses the whole list."""

import datetime
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from daylong.errors import InputError
from daylong.filenames import AUDIO_SUFFIXES
from daylong.formats.annotations import label_lines
from daylong.formats.annotations.registry import detect_format, read_file, visible_files
from daylong.formats.annotations.segment_table import RECORDING_COLUMNS
from daylong.formats.annotations.typed_times import Typed, check_notation, names_a_stretch
from daylong.formats.tables import Header, Row, Sheet, open_sheets
from daylong.formats.text import located, read_lines
from daylong.formats.workbooks import is_workbook
from daylong.turns import union

_EDGES = {
    **dict.fromkeys(["start", "begin", "onset", "from"], "start"),
    **dict.fromkeys(["end", "stop", "offset", "to", "until"], "end"),
    **dict.fromkeys(["duration", "dur", "length"], "duration"),
}
_UNITS = {
    **dict.fromkeys(["s", "sec", "secs", "seconds", "ss"], "s"),
    **dict.fromkeys(["ms", "msec", "milliseconds", "segment"], "ms"),
    "clock": "clock",
}
_CHILD_COLUMNS = ("child", "child_id")
_FILLERS = {"time", "h", "hh", "mm"}
_FOREIGN_UNITS = {"min", "mins", "minute", "minutes", "hour", "hours", "hr", "hrs", "frames"}
_NOT_LISTS = {*AUDIO_SUFFIXES, ".pfsx", ".ini", ".db"}  # with ELAN's and Windows's own files
_COMMENTED_ID = re.compile(r"[#;]([^\s#;]+)\s+[01A]\s+[\d.]+\s+[\d.]+")


class Exclusion(NamedTuple):
    reference: str  # the recording as the list spells it; if it names none, the file's stem
    named: bool
    start: float
    end: float
    source: Path
    line: int | None = None
    by_clock: bool = False  # times count from midnight, and the end may be on the next day
    maybe_clock: bool = False  # written as h:mm:ss, which counts from the start of the audio
    date: datetime.date | None = None
    child: str = ""  # in a table that names children in place of recordings
    audio: Path | None = None  # what a file that names no recording is linked to


def read_exclusions(path: Path) -> list[Exclusion]:
    """Return all that a file or a folder marks, whatever the tier or label."""
    if not path.exists():
        raise InputError("no such file or folder; check the path", path)
    if not path.is_dir():
        return list(_read_list(path))
    files = [
        file
        for file in visible_files(path)
        if file.suffix.lower() not in _NOT_LISTS and file.stem.lower() != "readme"
    ]
    if not files:
        raise InputError("holds no list of stretches; check the path", path)
    return [exclusion for file in files for exclusion in _read_list(file)]


def _read_list(path: Path) -> Iterator[Exclusion]:
    is_table = is_workbook(path) or path.suffix.lower() in (".csv", ".tsv")
    format = None if is_table else detect_format(path)
    if format not in (None, "csv", "audacity"):
        yield from _from_annotations(path, format)
        return
    if not path.stat().st_size:
        raise InputError("is empty, as after a failed export; save it again, or leave it out", path)
    for sheet in open_sheets(path):
        header = sheet.header(lambda columns: any(map(_is_complete, _pairs(columns).values())))
        whole = None if header else sheet.header(_names_recordings)
        if whole and not label_lines.SKIPPED.match(whole.headings[0]):
            raise InputError(
                "has no columns start and end; add them or, to leave whole recordings out, "
                "put 1 in a column discard of the lab's table",
                path,
                whole.line,
            )
        entries = list(_from_table(sheet, header) if header else _from_lines(sheet))
        check_notation([typed for _, typed in entries], path, header.separator if header else "")
        for exclusion, typed in entries:
            with located(path, typed.line):
                start, end = typed.span()
            yield exclusion._replace(
                start=start, end=end, by_clock=typed.by_clock, maybe_clock=typed.maybe_clock
            )


def _names_recordings(columns: set[str]) -> bool:
    """Say whether a row is a header that names recordings or children, and no times."""
    has_numbers = any(character.isdigit() for column in columns for character in column)
    return not has_numbers and not columns.isdisjoint((*RECORDING_COLUMNS, *_CHILD_COLUMNS))


def _from_annotations(path: Path, format: str | None) -> Iterator[Exclusion]:
    if format == "uem":
        _refuse_commented_rows(path)
    for name, raw in read_file(path, format).items():
        raw.raise_any_fault()
        reference = (raw.reference or name) if raw.named else path.stem
        for start, end in union(raw.turns) or raw.stretches or ():
            yield Exclusion(reference, raw.named, start, end, path, audio=raw.audio)


def _refuse_commented_rows(uem: Path) -> None:
    """A recording whose name starts with # or ; would make its row a comment, and so be missed."""
    for number, line in read_lines(uem):
        if commented := _COMMENTED_ID.fullmatch(line):
            remedy = f"delete it, or write the recording's id, _{commented[1]}"
            raise InputError(f"is a comment; {remedy}", uem, number)


def _from_lines(sheet: Sheet) -> Iterator[tuple[Exclusion, Typed]]:
    """Read a list without a header, in which each line is a stretch of one recording."""
    path = sheet.path
    rows = ((line, "\t".join(filter(None, cells))) for line, cells in sheet.rows(""))
    for number, line in rows if is_workbook(path) else read_lines(path):
        if not label_lines.SKIPPED.match(line):
            with located(path, number):
                start, end, label = label_lines.split_or_refuse(line)
                _refuse_second_stretch(label.split("\t"))
            yield Exclusion(path.stem, False, 0, 0, path, number), Typed(start, end, number)


def _from_table(sheet: Sheet, header: Header) -> Iterator[tuple[Exclusion, Typed]]:
    rows = sheet.below(header)
    with located(sheet.path, header.line):
        pairs = _time_columns(header, rows)
    named_by, whose, dated_by = (
        next((column for column in names if column in header.columns), "")
        for names in (RECORDING_COLUMNS, _CHILD_COLUMNS, ("date", "date_iso"))
    )
    used = {named_by, whose, *(column for pair in pairs for column in pair.values())} - {""}
    cells = dict(sheet.rows(header.separator))
    for line in takewhile(lambda line: line < header.line, cells):
        if sum(map(bool, cells[line])) > 1 and names_a_stretch(cells[line]):
            raise InputError("has times above the header; move them below it", sheet.path, line)
    for row in rows:
        child = row.text(whose) if whose and not (named_by and row[named_by]) else ""
        reference = child or (row.text(named_by) if named_by else sheet.path.stem)
        filled = [pair for pair in pairs if any(map(row.has, pair.values()))]
        stretches = [_typed(row, pair) for pair in filled or pairs[:1]]
        if "segment_onset" not in used:  # ChildProject's tables have many other numbers.
            remarks = [
                c
                for c, name in zip(cells[row.line], header.columns, strict=False)
                if name not in used
            ]
            end = stretches[0].end
            with located(row.path, row.line):
                _refuse_second_stretch(
                    remarks, int(end) if end.isdecimal() and all(header.columns) else 0
                )
        for typed in stretches:
            needs_date = typed.by_clock or typed.maybe_clock or child
            date = row.date(dated_by) if needs_date and dated_by and row.has(dated_by) else None
            place = reference, bool(named_by or child), 0, 0, row.path, row.line
            yield Exclusion(*place, date=date, child=child), typed


def _typed(row: Row, pair: dict[str, str]) -> Typed:
    limit = "end" if "end" in pair else "duration"
    start, end = row.text(pair["start"]), row.text(pair[limit])
    return Typed(start, end, row.line, _unit(pair["start"]), _unit(pair[limit]), limit != "end")


def _words(column: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", column)


def _unit(column: str) -> str:
    """Return the unit that a column's name states. ELAN writes seconds as `ss.msec`."""
    return next((_UNITS[word] for word in _words(column) if word in _UNITS), "")


def _pairs(columns: Sequence[str] | set[str]) -> dict[str, dict[str, str]]:
    """Return the columns of each stretch that a row can hold, such as start2 and end2."""
    pairs: dict[str, dict[str, str]] = defaultdict(dict)
    for column in columns:
        words = _words(column)
        edges = [word for word in words if word in _EDGES]
        if len(edges) == 1 and "date" not in words:
            key = "_".join(w for w in words if w not in {*_EDGES, *_UNITS, *_FILLERS})
            if _EDGES[edges[0]] in pairs[key]:  # the same time again, in another notation
                key += _unit(column) or "again"
            pairs[key][_EDGES[edges[0]]] = column
    return {key: pair for key, pair in pairs.items() if pair.keys() != {"duration"}}


def _is_complete(pair: dict[str, str]) -> bool:
    return "start" in pair and len(pair) > 1


def _time_columns(header: Header, rows: list[Row]) -> list[dict[str, str]]:
    if {"segment_onset", "segment_offset"} <= set(header.columns):  # The rest are the recording's.
        return [{"start": "segment_onset", "end": "segment_offset"}]
    pairs = _pairs(header.columns).values()
    for pair in pairs:
        names = " and ".join(pair.values())
        # A column such as assigned_to holds no times, whatever its name suggests.
        if not any(row[column][:1].isdigit() for row in rows for column in pair.values()):
            continue
        if not _is_complete(pair):
            raise ValueError(f"{names} is half a stretch; name its columns like start2 and end2")
        if _FOREIGN_UNITS.intersection(_words(names)):
            raise ValueError(f"{names} are in a unit that is not read; write seconds or h:mm:ss")
    return list(filter(_is_complete, pairs))


def _refuse_second_stretch(cells: list[str], after: float = 0.0) -> None:
    if names_a_stretch(cells, after):
        shown = " ".join(filter(None, cells))[:60]
        raise ValueError(f"{shown!r} may be another stretch; give each a row of its own")
