"""Vocalizations and conversational turns, by LENA's and ChildProject's definitions."""

from collections.abc import Sequence
from operator import attrgetter, itemgetter
from typing import NamedTuple

import numpy as np

from daylong.turns import ADULTS, Sound, Span, Turn, VoiceType

# ChildProject orders simultaneous segments by its names for the types: CHI, FEM, MAL, OCH.
_TYPES = (VoiceType.KEY_CHILD, *ADULTS, VoiceType.OTHER_CHILD, None)
_KEY_CHILD, _WOMAN, _MAN, _OTHER_CHILD, _UNTYPED = range(5)
_LENA_PAUSE_MS = 300
_LENA_RESPONSE_MS = 5000
_CHILDPROJECT_RESPONSE_MS = 1000

Voice = tuple[str, VoiceType | None]


class Timeline(NamedTuple):
    """Turns as arrays, since a lab has millions."""

    start: np.ndarray
    end: np.ndarray
    voice: np.ndarray  # indexes `voices`
    voices: list[Voice]
    is_lenas: bool  # LENA's own segments, which alone have `parts`

    @classmethod
    def of(cls, turns: Sequence[Turn]) -> Timeline:
        own = list(map(attrgetter("speaker", "voice_type"), turns))
        voices = sorted(set(own), key=str)
        numbers = {voice: number for number, voice in enumerate(voices)}
        start, end = (np.fromiter(map(itemgetter(side), turns), float) for side in (0, 1))
        voice = np.fromiter(map(numbers.__getitem__, own), int)
        return cls(start, end, voice, voices, any(map(attrgetter("parts"), turns)))

    def take(self, rows: np.ndarray) -> Timeline:
        return self._replace(start=self.start[rows], end=self.end[rows], voice=self.voice[rows])

    @property
    def types(self) -> np.ndarray:
        return np.array([_TYPES.index(kind) for _, kind in self.voices], int)[self.voice]

    @property
    def gaps_ms(self) -> np.ndarray:
        """Gaps are compared in milliseconds, where 2.3 - 1.3 is exactly one second."""
        return np.rint(1000 * self.start[1:]) - np.rint(1000 * self.end[:-1])


class Exchanges(NamedTuple):
    calls: Timeline
    responses: Timeline


def is_speech(turns: Sequence[Turn], is_lenas: bool) -> np.ndarray:
    """Say of each turn whether it is speech, or may be. LENA gives an adult's laugh no words."""
    sounds, wordless = (None, Sound.SPEECH), 0 if is_lenas else -1
    return np.array([turn.sound in sounds and turn.words != wordless for turn in turns], bool)


def lena_vocalizations(turns: Timeline, speech: np.ndarray) -> Timeline:
    """Return each person's speech outside overlaps, joined across pauses under 0.3 s."""
    # A cry is no vocalization, but it does overlap: treat it as a second voice of its maker's.
    sounds = _merged(turns._replace(voice=2 * turns.voice + ~speech), max_gap=0)
    edges = np.concatenate([sounds.start, sounds.end])
    order = edges.argsort()
    steps = np.repeat([1, -1], len(sounds.voice))[order]
    # While one voice sounds alone, the running sum of voices is its number.
    edges, voice = edges[order], np.cumsum(steps * np.tile(sounds.voice, 2)[order])[:-1]
    clear = (steps.cumsum()[:-1] == 1) & (voice % 2 == 0) & (np.diff(edges) > 1e-6)
    alone = turns._replace(start=edges[:-1], end=edges[1:], voice=voice // 2).take(clear)
    return _merged(alone, (_LENA_PAUSE_MS - 1) / 1000)


def lena_exchanges(vocalizations: Timeline) -> Exchanges:
    """Return pairs of key child and adult, under 5 s apart with nobody between.

    A response does not also open the next pair: child, adult, child is one turn. In LENA's own
    segments a response lasts as long as its side keeps the floor, which is how LENA marks them.
    """
    sides = np.where(vocalizations.types == _MAN, _WOMAN, vocalizations.types)
    near = vocalizations.gaps_ms < _LENA_RESPONSE_MS
    keeps_floor = near & (sides[1:] == sides[:-1]) & vocalizations.is_lenas
    floor = np.concatenate([[0], np.cumsum(~keeps_floor)]).tolist()
    calls, answered = [], None
    for call in np.flatnonzero(near & _switches(sides, partners=[_WOMAN])).tolist():
        if floor[call] != answered:
            answered = floor[call + 1]
            calls.append(call)
    return _exchanges(vocalizations, np.array(calls, int))


def childproject_exchanges(turns: Timeline) -> Exchanges:
    """Return every switch between the key child and anyone else within 1 s (`simple_CTC`)."""
    typed = turns.take(turns.types != _UNTYPED)
    typed = typed.take(np.lexsort([typed.types, *np.rint([1000 * typed.end, 1000 * typed.start])]))
    switches = _switches(typed.types, partners=[_WOMAN, _MAN, _OTHER_CHILD])
    return _exchanges(typed, np.flatnonzero(switches & (typed.gaps_ms < _CHILDPROJECT_RESPONSE_MS)))


def exchange_spans(turns: Sequence[Turn]) -> list[Span]:
    """Return each LENA-style conversational turn, from the call's start to the response's end."""
    line = Timeline.of(turns)
    calls, responses = lena_exchanges(lena_vocalizations(line, is_speech(turns, line.is_lenas)))
    return list(zip(calls.start.tolist(), responses.end.tolist(), strict=True))


def _switches(types: np.ndarray, partners: list[int]) -> np.ndarray:
    child, partner = types == _KEY_CHILD, np.isin(types, partners)
    return (child[:-1] & partner[1:]) | (partner[:-1] & child[1:])


def _exchanges(turns: Timeline, calls: np.ndarray) -> Exchanges:
    return Exchanges(turns.take(calls), turns.take(calls + 1))


def _merged(turns: Timeline, max_gap: float) -> Timeline:
    """Join each voice's turns that overlap or lie within `max_gap`; sort by time."""
    turns = turns.take(np.lexsort([turns.start, turns.voice]))
    if not len(turns.voice):
        return turns
    each_voice = np.split(turns.end, np.flatnonzero(np.diff(turns.voice)) + 1)
    latest = np.concatenate([np.maximum.accumulate(ends) for ends in each_voice])
    breaks = (turns.start[1:] - latest[:-1] > max_gap + 1e-6) | (np.diff(turns.voice) != 0)
    merged = turns.take(np.append(True, breaks))._replace(end=latest[np.append(breaks, True)])
    return merged.take(merged.start.argsort(kind="stable"))
