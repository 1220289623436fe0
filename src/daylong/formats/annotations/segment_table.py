"""Tables with a row for each turn: ChildProject's, VTC's, ELAN's, and those that people make."""

from collections import defaultdict
from dataclasses import replace
from itertools import count
from pathlib import Path, PureWindowsPath

from daylong.errors import InputError
from daylong.formats.annotations.annotation import (
    Annotation,
    Annotations,
    milliseconds,
    recording_id,
    sole_recording,
)
from daylong.formats.annotations.clips import Interval
from daylong.formats.annotations.label_lines import UNLABELLED, all_rows
from daylong.formats.annotations.segment_rows import TYPE_COLUMNS, read_span, read_turns
from daylong.formats.annotations.speaker_names import (
    KEY_CHILD,
    is_speaker_tier,
    tier_name,
)
from daylong.formats.annotations.tiers import from_tiers
from daylong.formats.annotations.transcripts import vcm_code
from daylong.formats.annotations.vtc import as_vtc
from daylong.formats.tables import (
    Row,
    column_name,
    csv_text,
    find_table,
    open_sheets,
    require_one_spelling,
)
from daylong.formats.text import located, plain_name, to_id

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
_ALIASES |= {"vcm": "vcm_type", "xds": "addressee"}
_ALIASES |= dict.fromkeys(["transcript", "annotation", "val"], "transcription")


def is_table(path: Path) -> bool:
    return any(sheet.header(_has_times, _ALIASES) for sheet in open_sheets(path))


def _has_times(columns: set[str]) -> bool:
    return any(map(columns.issuperset, _TIME_COLUMNS))


def read(path: Path) -> Annotations:
    rows = find_table(path, _has_times, _ALIASES)
    if rows is None:
        raise InputError(
            "has no header with start and end (seconds) or segment_onset and segment_offset (ms); "
            "name those columns",
            path,
        )
    if not rows:
        return sole_recording(path, Annotation())
    if rows[0].header.columns != rows[-1].header.columns:
        raise InputError("has turns on sheets with different columns; keep one sheet", path)
    times = next(pair for pair in _TIME_COLUMNS if set(pair) <= rows[0].cells.keys())
    named_by = next((column for column in RECORDING_COLUMNS if column in rows[0].cells), None)
    with located(path):
        if named_by is None:
            return sole_recording(path, _annotation(rows, times))
        groups = _by_recording(rows, named_by)
        return {
            name: replace(_annotation(rows, times), reference=rows[0][named_by])
            for name, rows in groups.items()
        }


def _by_recording(rows: list[Row], column: str) -> dict[str, list[Row]]:
    by_cell = defaultdict(list)
    for row in rows:
        by_cell[row.text(column)].append(row)
    require_one_spelling((rows[0] for rows in by_cell.values()), column)
    folders = defaultdict(set)
    for cell in by_cell:
        folders[recording_id(cell)].add(PureWindowsPath(cell).parent.parts)
    by_id = defaultdict[str, list[Row]](list)
    for cell, own in by_cell.items():
        name, folder = recording_id(cell), PureWindowsPath(cell).parent.parts
        if namesakes := folders[name] - {folder, ()} if folder else None:
            # As many folders go in front as it takes to tell anna/day.wav from ben/day.wav.
            depths = (n for n in count(1) if all(folder[-n:] != other[-n:] for other in namesakes))
            name = to_id("_".join([*folder[-next(depths) :], name]))
        by_id[name] += own
    return by_id


def _annotation(rows: list[Row], times: tuple[str, str]) -> Annotation:
    columns, faults = rows[0].cells.keys(), dict[str, InputError]()
    if columns.isdisjoint(TYPE_COLUMNS) and (tiers := _elan_tiers(rows, times, faults)):
        annotation = from_tiers(tiers, {}, faults)
    else:
        annotation = Annotation(read_turns(rows, times, faults), faults=faults)
    if "speaker_type" in columns:
        # In ChildProject's tables, a row with neither a speaker nor a type is nobody's.
        labels = {"CHI", *faults, *(turn.speaker for turn in annotation.turns)}
        annotation.people = labels - {UNLABELLED}
    elif "uid" in columns:
        as_vtc(annotation)
    is_bare = column_name(rows[0].heading(times[0])) in _TIME_NAMES["start"]
    annotation.unit_is_assumed = is_bare and ":" not in rows[0][times[0]]
    return annotation


def _elan_tiers(
    rows: list[Row], times: tuple[str, str], faults: dict[str, InputError]
) -> dict[str, list[Interval]]:
    """Return the tiers of an ELAN export, which names them in a column or has a column for each."""
    header = rows[0].header
    is_elan = header.headings[0].startswith("Begin Time - ")
    if any(map(is_speaker_tier, {row["tier"] for row in rows})):
        cells = [(plain_name(row["tier"]), row, row["transcription"]) for row in rows]
    elif is_elan and any(map(is_speaker_tier, header.headings)):
        named = dict(zip(header.columns, header.headings, strict=True))
        columns = named.keys() - _ALIASES.values()
        cells = [(named[c], row, row[c]) for row in rows for c in sorted(columns) if row[c]]
    else:
        return {}
    tiers = defaultdict[str, list[Interval]](list)
    for tier, row, text in cells:
        intervals = tiers[tier]
        try:
            intervals.append(Interval(*read_span(row, times), text))
        except InputError as error:
            faults.setdefault(tier, error)
    return tiers


def render(annotations: Annotations, path: Path) -> str:
    """Write ChildProject's columns: those that are filled, and the recording's among several."""
    rows = [(name, turn) for name in sorted(annotations) for turn in all_rows(annotations[name])]
    turns = [turn for _, turn in rows]
    types = {KEY_CHILD: "CHI", None: "NA"}
    columns: dict[str, list[object]] = {
        "segment_onset": [milliseconds(turn.start) for turn in turns],
        "segment_offset": [milliseconds(turn.end) for turn in turns],
        "speaker_id": list(map(tier_name, turns)),
        "speaker_type": [types.get(turn.voice_type, turn.voice_type) for turn in turns],
    }
    if len(annotations) > 1:
        columns["recording"] = [name for name, _ in rows]
    details: dict[str, list[object]] = {
        "vcm_type": [vcm_code(turn) or None for turn in turns],
        "addressee": ["A,C" if turn.addressee == "B" else turn.addressee for turn in turns],
        "transcription": [turn.text for turn in turns],
        "syllables": [turn.syllables and round(turn.syllables, 3) for turn in turns],
        "words": [turn.words and round(turn.words, 3) for turn in turns],
    }
    for name, cells in details.items():
        if any(cell is not None for cell in cells):
            columns[name] = ["NA" if cell is None else cell for cell in cells]
    return csv_text(list(columns), zip(*columns.values(), strict=True))
