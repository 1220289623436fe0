"""Our own table of turns, which holds what an RTTM cannot: sounds, syllables, words and music.

It has a row for each line of its RTTM, and further rows for electronic sound.
"""

import csv
import io
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from daylong.errors import InputError
from daylong.formats.annotations.annotation import milliseconds
from daylong.formats.annotations.speaker_names import TYPES
from daylong.formats.tables import csv_text, unguarded
from daylong.formats.text import read_text
from daylong.runner.files import write_text
from daylong.turns import Sound, Turn, in_order

COLUMNS = [
    *("recording", "start", "end", "speaker", "voice_type"),
    *("confidence", "sound", "syllables", "words"),
]
_SOUNDS = {"": None, **{sound.value: sound for sound in Sound}}
DETAILS = "details"  # the folder beside the RTTMs


def details_path(rttm: Path) -> Path:
    """Return where an output folder keeps the details of one of its RTTMs."""
    return rttm.parent / DETAILS / f"{rttm.stem}.csv"


def details_text(turns: Mapping[str, Iterable[Turn]]) -> str:
    rows = (_row(name, turn) for name in sorted(turns) for turn in in_order(turns[name]))
    return csv_text(COLUMNS, rows)


def write_details(path: Path, turns: Mapping[str, Iterable[Turn]]) -> None:
    write_text(path, details_text(turns))


def read_details(path: Path) -> dict[str, list[Turn]]:
    """Return each recording's turns, with those of electronic sound among them."""
    turns, rows = defaultdict(list), csv.reader(io.StringIO(read_text(path)))
    try:
        if next(rows, None) != COLUMNS:
            raise ValueError
        for name, start, end, speaker, kind, confidence, sound, syllables, words in rows:
            turn = Turn(
                float(start),
                float(end),
                unguarded(speaker),
                TYPES.get(kind),
                _number(confidence),
                _SOUNDS[sound],
                syllables=_number(syllables),
                words=_number(words),
            )
            turns[unguarded(name)].append(turn)
    except ValueError, KeyError, csv.Error:
        problem = "is not as daylong wrote it; delete it, and diarize again"
        raise InputError(problem, path, rows.line_num) from None
    return dict(turns)


def split_electronic(turns: Iterable[Turn]) -> tuple[list[Turn], list[Turn]]:
    """Return people's turns, and those of electronic sound."""
    people, electronic = list[Turn](), list[Turn]()
    for turn in turns:
        (electronic if turn.sound is Sound.ELECTRONIC else people).append(turn)
    return people, electronic


def with_details(turns: Iterable[Turn], details: Iterable[Turn]) -> list[Turn]:
    """Give an RTTM's turns their details. One whose times were edited since gets none."""
    by_time = defaultdict(list)
    for detail in details:
        by_time[detail.start, detail.end].append(detail)
    detailed = []
    for turn in turns:
        found = by_time.get(turn[:2], [turn])
        if len(found) > 1:
            found = [detail for detail in found if detail.speaker == turn.speaker] or [turn]
        detailed.append(Turn._make(turn[:5] + found[0][5:]))
    return detailed


def _row(recording: str, turn: Turn) -> tuple[object, ...]:
    start, end = milliseconds(turn.start) / 1000, milliseconds(turn.end) / 1000
    confidence, syllables, words = (
        None if value is None else round(float(value), 3)
        for value in (turn.confidence, turn.syllables, turn.words)
    )
    return recording, start, end, *turn[2:4], confidence, turn.sound, syllables, words


def _number(cell: str) -> float | None:
    return float(cell) if cell else None
