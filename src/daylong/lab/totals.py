"""Add up people's counts by voice type, role or other group. What is not known is NaN, not zero."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np

from daylong.lab.counts import (
    CHILDREN,
    DETAILS,
    HOUR,
    MEASURES,
    Tally,
    is_defined,
    split_at_hours,
    tally,
)
from daylong.lab.days import Day, Labelled
from daylong.lab.exchanges import Voice
from daylong.turns import ADULTS, ELECTRONIC_SPEAKER, Turn, VoiceType, union

UNTYPED, ALL_ADULTS, ELECTRONIC = "unknown", "adults", "electronic"
ROLES = ("key_child", "mother", "father", "sibling", "other")

# The voice type whose measures each role has.
_LIKE = dict(zip((*ROLES, ALL_ADULTS), ("KCHI", "FEM", "MAL", "OCH", "FEM", "FEM"), strict=True))
_ROLE_NAMES = {
    "mother": re.compile(r"(?:.*[_-])?(?:MOT|MOTHER|MUM|MOM)\*?", re.I),
    "father": re.compile(r"(?:.*[_-])?(?:FAT|FATHER|DAD)\*?", re.I),
    "sibling": re.compile(r"(?:.*[_-])?(?:SIS|BRO|SIB|SISTER|BROTHER|SIBLING)_?\d*\*?", re.I),
}
_UNSEXED_ADULT = re.compile(r"(?:.*[_-])?UA\d+")


class Detail(NamedTuple):
    """A field of `Turn` that a source fills for children, or for the rest."""

    of_children: bool
    name: str


@dataclass
class Totals:
    """What was counted in some stretch of time, such as a clip, an hour or a child's days."""

    seconds: float = 0.0  # NaN if a recording's length is unknown
    # Arrays follow MEASURES. NaN is for one whose voice type speaks without the detail it needs.
    people: dict[Voice, np.ndarray] = field(default_factory=dict)
    electronic: np.ndarray = field(default_factory=lambda: np.zeros(len(MEASURES)))
    details: frozenset[Detail] = frozenset()
    recordings: dict[str, Labelled] = field(default_factory=dict)

    def add(self, other: Totals) -> None:
        self.seconds += other.seconds
        self.electronic = self.electronic + other.electronic
        self.details |= other.details
        self.recordings |= other.recordings
        for voice, amounts in other.people.items():
            self.people[voice] = self.people.get(voice, 0) + amounts

    def of(self, group: str) -> np.ndarray:
        """Return the amounts of a voice type, a role, all adults or electronic sound."""
        if group == ELECTRONIC:
            return self.electronic
        members = (amounts for voice, amounts in self.people.items() if group in _groups(voice))
        return sum(members, np.zeros(len(MEASURES)))


def totals_by_period(
    turns: Sequence[Turn], electronic: Sequence[Turn], offset: float = 0.0, period: float = HOUR
) -> dict[int, Totals]:
    """Count turns in periods from 0, on a clock that is `offset` s ahead. `seconds` stays 0."""
    counted = tally(turns, offset, period)
    details = frozenset(
        Detail(kind in CHILDREN, name) for (kind, name), has in counted.has_detail.items() if has
    )
    periods: dict[int, Totals] = defaultdict(lambda: Totals(details=details))
    amounts = counted.amounts + _lacking(counted)
    for number, voice in np.argwhere(counted.amounts.any(axis=2)).tolist():
        periods[number].people[counted.voices[voice]] = amounts[number, voice]
    if electronic:
        # Two sources at once are not twice the time.
        sounds = [Turn(*span, ELECTRONIC_SPEAKER) for span in union(electronic)]
        amounts = tally(sounds, offset, period).amounts.sum(axis=1)
        for number in np.flatnonzero(amounts.any(axis=1)).tolist():
            periods[number].electronic = amounts[number]
    return periods


def hourly_totals(day: Day) -> dict[int, Totals]:
    """Count a day, for each hour of its timeline that was analysed."""
    offset, first = day.parts[0]
    if len(day.parts) == 1:  # which spares moving each turn
        hours = totals_by_period(first.turns, first.electronic, offset)
    else:
        hours = totals_by_period(day.turns, day.electronic)
    analysed = [
        (part, piece)
        for at, part in day.parts
        for start, end in part.covered
        for piece in split_at_hours((at + start, at + end))
    ]
    # A day of which nothing is left still gets a row, of no time.
    for part, (start, end) in analysed or [(first, (offset, offset))]:
        totals = hours[int(start // HOUR)]
        totals.seconds += end - start if part.measured else math.nan
        totals.recordings[part.name] = part
    return hours


def summed(parts: Iterable[Totals]) -> Totals:
    whole = Totals()
    for part in parts:
        whole.add(part)
    return whole


@cache
def unknown(group: str, details: frozenset[Detail]) -> np.ndarray:
    """Return NaN for each measure that a group cannot have, and otherwise zero.

    A silent adult has zero words only if the source counts the words of other adults.
    """
    kind = _LIKE.get(group, group)
    known = [
        measure in ("speech_s", "vocalizations")
        if group == ELECTRONIC
        else is_defined(measure, kind)
        and (measure not in DETAILS or (kind in CHILDREN, DETAILS[measure]) in details)
        for measure in MEASURES
    ]
    return np.where(known, 0, np.nan)


def are_named(voices: Iterable[Voice]) -> bool:
    return any(_role(*voice) in _ROLE_NAMES for voice in voices)


@cache
def _groups(voice: Voice) -> set[str]:
    speaker, kind = voice
    is_adult = kind in ADULTS if kind else _UNSEXED_ADULT.fullmatch(speaker)
    return {str(kind or UNTYPED), _role(speaker, kind), *([ALL_ADULTS] if is_adult else [])}


def _role(speaker: str, kind: VoiceType | None) -> str:
    """Return the role that a name such as `MOT` or `SIS` declares."""
    if kind is VoiceType.KEY_CHILD:
        return "key_child"
    return next((name for name, form in _ROLE_NAMES.items() if form.fullmatch(speaker)), "other")


def _lacking(counted: Tally) -> np.ndarray:
    """Return (n_voices, n_measures): NaN where the detail is not known, else zero."""
    known = [
        [counted.has_detail.get((kind, DETAILS.get(measure, "")), True) for measure in MEASURES]
        for _, kind in counted.voices
    ]
    return np.where(np.reshape(known, (-1, len(MEASURES))), 0, np.nan)
