"""A table's rows as turns: who speaks in each, when, and what else its columns say."""

import re
from collections.abc import Callable

from daylong.errors import InputError
from daylong.formats.annotations.chat import ELECTRONIC_ROLES, NOBODY_ROLES
from daylong.formats.annotations.label_lines import UNLABELLED
from daylong.formats.annotations.speaker_names import (
    ACTION,
    KEY_CHILD,
    LENA_SPEAKERS,
    TYPES,
    is_electronic,
    is_nobody,
)
from daylong.formats.annotations.transcripts import annotated, is_action, with_parts
from daylong.formats.tables import (
    Row,
)
from daylong.formats.text import checked_span, plain_name
from daylong.turns import ELECTRONIC_SPEAKER, Sound, Span, Turn, VoiceType

_SPEAKER_COLUMNS = ("speaker_id", "speaker", "label", "participant", "tier", "lena_speaker", "spkr")
TYPE_COLUMNS = ("speaker_type", "voice_type")
_TYPES = {"CHI": KEY_CHILD, **TYPES, **LENA_SPEAKERS}
# ChildProject's columns for the sounds in a LENA segment, each a list in Python's notation.
_PART_COLUMNS = {"utterances": Sound.SPEECH, "cries": Sound.CRY, "vfxs": Sound.VEGETATIVE}
_PART = re.compile(r"'start': (\d+\.?\d*), 'end': (\d+\.?\d*)")
_DETAIL_COLUMNS = {"transcription", "vcm_type", "addressee", "words", "syllables", "sound"}
_SOUNDS = {sound.value: sound for sound in Sound}


def read_turns(
    rows: list[Row], times: tuple[str, str], faults: dict[str, InputError]
) -> list[Turn]:
    columns = rows[0].cells.keys()
    voice, turns = _voice_reader(rows[0]), []
    has_details = not columns.isdisjoint({*_DETAIL_COLUMNS, *_PART_COLUMNS})
    for row in rows:
        name, kind = voice(row)
        try:
            turn = Turn(*read_span(row, times), name, kind)
            turns.append(_with_details(turn, row) if has_details else turn)
        except InputError as error:
            faults.setdefault(name, error)
    return turns


def _voice_reader(first: Row) -> Callable[[Row], tuple[str, VoiceType | None]]:
    """Return a function that gives a row's speaker and type, and works each one out once."""
    columns = [c for c in (*_SPEAKER_COLUMNS, *TYPE_COLUMNS, "speaker_role") if c in first.cells]
    voices: dict[tuple[str, ...], tuple[str, VoiceType | None]] = {}

    def voice(row: Row) -> tuple[str, VoiceType | None]:
        if (key := tuple(map(row.cells.__getitem__, columns))) not in voices:
            voices[key] = _voice(row)
        return voices[key]

    return voice


def _voice(row: Row) -> tuple[str, VoiceType | None]:
    type_column = next(filter(row.has, TYPE_COLUMNS), None)
    typed, role = row[type_column] if type_column else "", row["speaker_role"].lower()
    if is_nobody(typed) or is_electronic(typed):
        return typed, None
    if role in ELECTRONIC_ROLES | NOBODY_ROLES:
        return ELECTRONIC_SPEAKER if role in ELECTRONIC_ROLES else "non-speech", None
    kind = _TYPES.get(typed.upper())
    if typed and kind is None:
        raise row.error(f"{type_column} is {typed!r}; write CHI, OCH, FEM, MAL or NA")
    name = next((row[column] for column in _SPEAKER_COLUMNS if row.has(column)), kind or UNLABELLED)
    return plain_name(name), kind


def _with_details(turn: Turn, row: Row) -> Turn:
    text, vcm, addressee = (
        plain_name(row[column]) if row.has(column) else ""
        for column in ("transcription", "vcm_type", "addressee")
    )
    if row.has("speaker_role") and turn.speaker not in LENA_SPEAKERS and is_action(text):
        return Turn(*turn[:2], ACTION)  # in a table that was made from CHAT
    if sound := _SOUNDS.get(row["sound"]):
        turn = turn._replace(sound=sound)
    turn = annotated(turn, text, vcm, "B" if addressee in ("A,C", "A,T", "A,C,T") else addressee)
    if row.has("words"):
        turn = turn._replace(words=row.number("words"))
    if row.has("syllables"):
        turn = turn._replace(syllables=row.number("syllables"))
    if turn.voice_type is KEY_CHILD and row["lena_speaker"] == "CHN" and "cries" in row.cells:
        parts = [
            (float(start), float(end), sound)
            for column, sound in _PART_COLUMNS.items()
            for start, end in _PART.findall(row[column])
        ]
        turn = with_parts(turn, parts)
    return turn


def read_span(row: Row, times: tuple[str, str]) -> Span:
    start, limit = map(row.milliseconds if times[0].endswith("_ms") else row.seconds, times)
    try:
        return checked_span(start, limit if times[1].startswith("end") else round(start + limit, 6))
    except ValueError as error:
        raise row.error(str(error)) from None
