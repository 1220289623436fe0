"""A day's counts for each hour and person, and what became of the time without speech."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from daylong.lab.counts import HOUR, count, split_at_hours
from daylong.lab.days import Day
from daylong.lab.pages.looks import Voice, colours
from daylong.turns import Span, Turn, VoiceType, subtract, union

_SHORTEST_SILENCE = 30  # seconds without any turn, for a stretch to be marked as silent
# Both speakers are credited with a conversational turn, so the key child's count is everybody's.
_SHARED = ("lena_ctc", "childproject_ctc")

Hourly = dict[int, float]


class Gap(NamedTuple):
    start: float
    end: float
    kind: str


class Hours:
    """All that the day's page and its row in the index tabulate."""

    def __init__(self, day: Day) -> None:
        self.turns, self.electronic, self.covered = day.turns, day.electronic, day.covered
        recorded = union((at + part.begin, at + part.duration) for at, part in day.parts)
        self.start = day.parts[0][0]
        self.end = max([self.start + 1, *(end for _, end in recorded)])
        self.numbers = range(int(self.start // HOUR), math.ceil(self.end / HOUR))
        self.gaps = self._gaps(recorded, day.excluded)
        self.time = {
            "analysed": _by_hour(self.covered),
            **{
                kind: _by_hour(gap[:2] for gap in self.gaps if gap.kind == kind)
                for kind in ("excluded", "not analysed", "not recorded")
            },
        }
        self.electronic_s = _by_hour(union(self.electronic))
        self._amounts: dict[tuple[str, Voice | None], Hourly] = defaultdict(_zeros)
        for (hour, voice_type, speaker, measure), amount in count(self.turns).items():
            self._amounts[measure, (voice_type, speaker)][hour] += amount
            if measure not in _SHARED or voice_type is VoiceType.KEY_CHILD:
                self._amounts[measure, None][hour] += amount
        voices = dict.fromkeys(voice for _, voice in self._amounts if voice)
        self.colours = colours({voice: self.total("speech_s", voice) for voice in voices})

    def hourly(self, measure: str, voice: Voice | None = None) -> Hourly:
        """Return one person's amounts, or everybody's."""
        return self._amounts[measure, voice]

    def total(self, measure: str, voice: Voice | None = None) -> float:
        return sum(self.hourly(measure, voice).values())

    def kinds(self, hour: int) -> dict[str, float]:
        """Return the seconds of an hour that were analysed, excluded and so on, largest first."""
        seconds = {kind: hourly.get(hour, 0) for kind, hourly in self.time.items()}
        return {kind: s for kind, s in sorted(seconds.items(), key=lambda pair: -pair[1]) if s}

    def speech_of(self, *types: VoiceType) -> float:
        return sum(self.total("speech_s", voice) for voice in self.colours if voice[0] in types)

    def _gaps(self, recorded: list[Span], excluded: list[Span]) -> list[Gap]:
        unanalysed = subtract(recorded, self.covered)
        unanalysed_only = subtract(unanalysed, excluded)
        sounds: list[Turn] = [*self.turns, *self.electronic]
        kinds = {
            "not recorded": subtract([(self.start, self.end)], recorded),
            "excluded": subtract(unanalysed, unanalysed_only),
            "not analysed": unanalysed_only,
            "silent": subtract(self.covered, union(sounds, _SHORTEST_SILENCE - 0.001)),
        }
        return sorted(
            Gap(start, end, kind)
            for kind, spans in kinds.items()
            for start, end in spans
            if kind != "silent" or end - start >= _SHORTEST_SILENCE
        )


def _by_hour(spans: Iterable[Span]) -> Hourly:
    seconds = _zeros()
    for span in spans:
        for start, end in split_at_hours(span):
            seconds[int(start // HOUR)] += end - start
    return seconds


def _zeros() -> Hourly:
    return defaultdict(float)
