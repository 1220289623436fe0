"""Count each person's speech, sounds, words and conversational turns in each hour.

Everything is counted once on the whole timeline and then assigned to the hour in which it
starts, so that hours add up to their day. Only lengths of time are divided at the hour.
"""

import math
from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from daylong.lab import exchanges
from daylong.lab.exchanges import Timeline, Voice
from daylong.turns import ADULTS, Sound, Span, Turn, VoiceType

HOUR = 3600
CHILDREN = (VoiceType.KEY_CHILD, VoiceType.OTHER_CHILD)

# ACLEW's codes; the rest are both, pets, others and unsure.
_ADDRESSEES = {"T": "to_key_child_s", "C": "to_child_s", "A": "to_adult_s"}
_OTHER_ADDRESSEE = "to_other_s"
# The measures that only some sources hold, each with the field of `Turn` that it needs.
DETAILS = {
    "cry_s": "sound",
    "syllables": "syllables",
    "words": "words",
    "speechlike": "sound",
    "canonical": "canonical",
    **dict.fromkeys([*_ADDRESSEES.values(), _OTHER_ADDRESSEE], "addressee"),
}
MEASURES = ("speech_s", "vocalizations", "childproject_ctc", "lena_cvc", "lena_ctc", *DETAILS)
_DEFINED_FOR = {
    "childproject_ctc": (*CHILDREN, *ADULTS),
    "lena_cvc": (VoiceType.KEY_CHILD,),
    "lena_ctc": (VoiceType.KEY_CHILD, *ADULTS),
    "speechlike": CHILDREN,
    "canonical": CHILDREN,
}


class Tally(NamedTuple):
    amounts: np.ndarray  # (n_hours, n_voices, n_measures), from hour 0
    voices: list[Voice]
    # Where a voice type speaks: whether any of its turns has the field of `Turn`.
    has_detail: dict[tuple[VoiceType | None, str], bool]


def tally(turns: Sequence[Turn], offset: float = 0.0, hour: float = HOUR) -> Tally:
    """Return every measure for each hour and person, on a clock that is `offset` s ahead.

    A conversational turn is credited to both of its speakers, at the time of the response.
    The key child takes part in all of them, so the key child's count is the total.
    """
    line = Timeline.of(turns)
    hours = int((line.end.max(initial=0) + offset) // hour) + 1
    amounts = np.zeros((hours, len(line.voices), len(MEASURES)))

    def add(measure: str, events: Timeline, amount: np.ndarray | float = 1.0) -> None:
        cells = ((events.start + offset) // hour).astype(int), events.voice
        np.add.at(amounts[..., MEASURES.index(measure)], cells, amount)

    def add_time(measure: str, events: Timeline) -> None:
        start, end, voice = events.start + offset, events.end + offset, events.voice
        while len(voice):
            number = start // hour
            stop = np.minimum(end, (number + 1) * hour)
            cells = number.astype(int), voice
            np.add.at(amounts[..., MEASURES.index(measure)], cells, stop - start)
            start, end, voice = (column[end > stop] for column in (stop, end, voice))

    add("vocalizations", line)
    add_time("speech_s", line)
    speech = exchanges.is_speech(turns, line.is_lenas)
    clear = exchanges.lena_vocalizations(line, speech)
    for measure, (calls, responses) in (
        ("lena_ctc", exchanges.lena_exchanges(clear)),
        ("childproject_ctc", exchanges.childproject_exchanges(line)),
    ):
        add(measure, responses)
        add(measure, responses._replace(voice=calls.voice))

    values, has_detail = _details(turns, line, speech)
    parted = np.fromiter(map(bool, map(attrgetter("parts"), turns)), bool)
    # LENA has already cut its segments into vocalizations.
    add("lena_cvc", _parts(turns, line, parted, Sound.SPEECH) if line.is_lenas else clear)
    if (sounds := values.get("sound")) is not None:
        add_time("cry_s", line.take((sounds == Sound.CRY.value) & ~parted))
        add_time("cry_s", _parts(turns, line, parted, Sound.CRY))
        add("speechlike", line.take(sounds == Sound.SPEECH.value))
    for measure in values.keys() & {"syllables", "words", "canonical"}:
        add(measure, line, np.nan_to_num(values[measure].astype(float)))
    for code in set(values.get("addressee", ())) - {None}:
        add_time(_ADDRESSEES.get(code, _OTHER_ADDRESSEE), line.take(values["addressee"] == code))
    return Tally(amounts, line.voices, has_detail)


def is_defined(measure: str, voice_type: str | None) -> bool:
    """Say whether people of this type can have the measure at all."""
    return measure not in _DEFINED_FOR or voice_type in _DEFINED_FOR[measure]


def split_at_hours(span: Span) -> Iterator[Span]:
    start, end = span
    for hour in range(int(start // HOUR), math.ceil(end / HOUR)):
        yield max(start, hour * HOUR), min(end, (hour + 1) * HOUR)


def _details(
    turns: Sequence[Turn], line: Timeline, speech: np.ndarray
) -> tuple[dict[str, np.ndarray], dict[tuple[VoiceType | None, str], bool]]:
    """Return the values of each field that any turn has, and the tally's `has_detail`."""

    def types(rows: np.ndarray) -> set[VoiceType | None]:
        return {line.voices[voice][1] for voice in np.unique(line.voice[rows])}

    fields, speaking = set(DETAILS.values()), types(speech)
    has_detail = {(kind, field): False for kind in speaking for field in fields}
    values = {}
    for field in fields:
        column = list(map(attrgetter(field), turns))
        if column.count(None) < len(column):
            values[field] = np.array(column, object)
            given = np.array([value is not None for value in column])
            # That a laugh has no words does not show that speech was transcribed.
            telling = given if field == "sound" else given & speech
            has_detail |= {(kind, field): True for kind in types(telling)}
    return values, has_detail


def _parts(turns: Sequence[Turn], line: Timeline, parted: np.ndarray, sound: Sound) -> Timeline:
    """Return the sounds of one kind that are marked inside turns."""
    rows = np.flatnonzero(parted).tolist()
    found = [(a, b, row) for row in rows for a, b, kind in turns[row].parts if kind is sound]
    start, end, row = np.reshape(found, (-1, 3)).T
    return line._replace(start=start, end=end, voice=line.voice[row.astype(int)])
