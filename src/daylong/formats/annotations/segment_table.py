"""Tables with a row for each turn: ChildProject's, VTC's, ELAN's, and those that people make."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path, PureWindowsPath

from daylong.errors import InputError
from daylong.formats.annotations.annotation import (
    Annotation,
    Annotations,
    milliseconds,
    recording_id,
    sole_recording,
)
from daylong.formats.annotations.labels import UNLABELLED
from daylong.formats.annotations.rttm import as_vtc
from daylong.formats.annotations.speakers import KEY_CHILD, TYPES, is_speaker_tier, tier_name
from daylong.formats.annotations.tiers import Interval, from_tiers
from daylong.formats.tables import Row, csv_text, find_table
from daylong.formats.text import checked_span, located, plain_name
from daylong.turns import Span, Turn

_TIME_NAMES = {
    "start": ("start", "start_time", "onset", "begin", "begin_time", "from"),
    "end": ("end", "end_time", "offset", "stop", "stop_time", "to"),
    "duration": ("duration", "dur", "length"),
}
_UNITS = {
    "": ("", "_s", "_sec", "_secs", "_seconds", "_ss_msec"),
    "_ms": ("_ms", "_msec"),
    "_clock": ("_h_mm_ss", "_hh_mm_ss", "_hh_mm_ss_ms"),
}
# Ends come first: beside them, `start_time` and `duration` may be the whole recording's.
_TIME_COLUMNS = [(f"start{unit}", limit + unit) for limit in ("end", "duration") for unit in _UNITS]
_ALIASES = {
    **{
        name + spelling: column + unit
        for column, names in _TIME_NAMES.items()
        for name in names
        for unit, spellings in _UNITS.items()
        for spelling in spellings
    },
    "segment_onset": "start_ms",
    "segment_offset": "end_ms",
}
RECORDING_COLUMNS = (
    *("recording", "recording_id", "recording_filename", "recording_name", "rec", "uid", "uri"),
    *("file", "filename", "file_name", "file_id", "audio", "audio_file", "wav"),
)
_SPEAKER_COLUMNS = ("speaker_id", "speaker", "label", "tier")
_TYPE_COLUMNS = ("speaker_type", "voice_type")
_TYPES = {"CHI": KEY_CHILD, **TYPES}


def find_rows(path: Path) -> list[Row] | None:
    """Return the rows, or None if no header names a start and an end or a duration."""
    return find_table(path, lambda columns: any(map(columns.issuperset, _TIME_COLUMNS)), _ALIASES)


def read(path: Path) -> Annotations:
    rows = find_rows(path)
    if rows is None:
        raise InputError(
            "has no header with start and end (seconds) or segment_onset and segment_offset (ms); "
            "name those columns",
            path,
        )
    if not rows:
        return sole_recording(path, Annotation())
    times = next(pair for pair in _TIME_COLUMNS if set(pair) <= rows[0].cells.keys())
    named_by = next((column for column in RECORDING_COLUMNS if column in rows[0].cells), None)
    with located(path):
        if named_by is None:
            return sole_recording(path, _annotation(rows, times))
        groups = _by_recording(rows, named_by)
        return {
            name: replace(_annotation(own, times), reference=own[0][named_by])
            for name, own in groups.items()
        }


def _by_recording(rows: list[Row], column: str) -> dict[str, list[Row]]:
    by_cell = defaultdict(list)
    for row in rows:
        by_cell[row.text(column)].append(row)
    by_id, folders = dict[str, list[Row]](), dict[str, PureWindowsPath]()
    for cell, own in by_cell.items():
        name, folder = recording_id(cell), PureWindowsPath(cell).parent
        if folder.parts and folders.setdefault(name, folder) != folder:
            raise own[0].error(f"{name} is in two folders; write ids such as {folder.name}_{name}")
        by_id.setdefault(name, []).extend(own)
    return by_id


def _annotation(rows: list[Row], times: tuple[str, str]) -> Annotation:
    columns = rows[0].cells
    if columns.keys().isdisjoint(_TYPE_COLUMNS) and (tiers := _elan_tiers(rows, times)):
        return from_tiers(tiers, {})
    annotation = Annotation([_turn(row, times) for row in rows])
    if "speaker_type" in columns:
        # In ChildProject's tables, a row with neither a speaker nor a type is nobody's.
        annotation.people = {"CHI", *(turn.speaker for turn in annotation.turns)} - {UNLABELLED}
    elif "uid" in columns:
        as_vtc(annotation)
    return annotation


def _elan_tiers(rows: list[Row], times: tuple[str, str]) -> dict[str, list[Interval]]:
    """Return the tiers of an ELAN export, which names them in a column or has a column for each."""
    tiers, header = defaultdict(list), rows[0].header
    is_elan = header.headings[0].startswith("Begin Time - ")
    is_by_column = is_elan and any(map(is_speaker_tier, header.headings))
    if any(map(is_speaker_tier, {row["tier"] for row in rows})):
        for row in rows:
            tiers[plain_name(row["tier"])].append(Interval(*_span(row, times), row["annotation"]))
    elif is_by_column:
        for column, heading in zip(header.columns, header.headings, strict=True):
            if column not in _ALIASES.values():
                filled = (row for row in rows if row[column])
                tiers[heading] = [Interval(*_span(row, times), row[column]) for row in filled]
    return tiers


def _turn(row: Row, times: tuple[str, str]) -> Turn:
    type_column = next(filter(row.has, _TYPE_COLUMNS), "")
    kind = _TYPES.get(row[type_column].upper()) if type_column else None
    if type_column and kind is None:
        raise row.error(f"{type_column} is {row[type_column]!r}; write CHI, OCH, FEM, MAL or NA")
    name = next((row[column] for column in _SPEAKER_COLUMNS if row.has(column)), kind or UNLABELLED)
    return Turn(*_span(row, times), plain_name(name), kind)


def _span(row: Row, times: tuple[str, str]) -> Span:
    start, limit = map(row.milliseconds if times[0].endswith("_ms") else row.seconds, times)
    with located(row.path, row.line):
        return checked_span(start, limit if times[1].startswith("end") else round(start + limit, 6))


def render(annotations: Annotations, path: Path) -> str:
    """Write ChildProject's columns, with the recording's only where there are several."""
    columns = ["segment_onset", "segment_offset", "speaker_id", "speaker_type", "recording"]
    width = 5 if len(annotations) > 1 else 4
    types = {KEY_CHILD: "CHI", None: "NA"}
    rows = [
        (
            *map(milliseconds, turn[:2]),
            tier_name(turn),
            types.get(turn.voice_type, turn.voice_type),
            name,
        )
        for name in sorted(annotations)
        for turn in sorted(annotations[name].turns, key=lambda turn: turn[:3])
    ]
    return csv_text(columns[:width], (row[:width] for row in rows))
