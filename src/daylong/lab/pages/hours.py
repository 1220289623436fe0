"""A day's counts for each hour and person, and what became of the time without speech."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from daylong.lab.counts import HOUR, MEASURES, split_at_hours
from daylong.lab.days import Day
from daylong.lab.exchanges import Timeline, Voice
from daylong.lab.pages.looks import colours
from daylong.lab.totals import hourly_totals
from daylong.turns import Span, VoiceType, intersect, subtract, union

_SHORTEST_SILENCE = 30  # seconds without any turn, for a stretch to be marked as silent
# Both speakers are credited with a conversational turn, so the key child's count is everybody's.
_SHARED = ("lena_ctc", "childproject_ctc")


class Gap(NamedTuple):
    start: float
    end: float
    kind: str


class Hours:
    """All that the day's page and its row in the index show. Arrays follow `numbers`."""

    def __init__(self, day: Day) -> None:
        self.start, first = day.parts[0]
        # Moving each turn onto the clock is slow, and a day in one file needs only an offset.
        self.turns, self.offset = (
            (first.turns, self.start) if len(day.parts) == 1 else (day.turns, 0.0)
        )
        self.line, self.electronic = Timeline.of(self.turns), union(day.electronic)
        self.covered = day.covered
        recorded = union((at + part.begin, at + part.duration) for at, part in day.parts)
        self.end = max([self.start + 1, *(end for _, end in recorded)])
        self.numbers = range(int(self.start // HOUR), math.ceil(self.end / HOUR))
        unanalysed = subtract(recorded, self.covered)
        gaps = {
            "excluded": intersect(unanalysed, day.excluded),
            "not analysed": subtract(unanalysed, day.excluded),
            "not recorded": subtract([(self.start, self.end)], recorded),
        }
        self.time = {
            kind: self._by_hour(spans) for kind, spans in {"analysed": self.covered, **gaps}.items()
        }
        gaps["silent"] = self._silences()
        self.gaps = sorted(Gap(*span, kind) for kind, spans in gaps.items() for span in spans)
        self.electronic_s = self._by_hour(self.electronic)
        self._amounts = {
            voice: np.zeros((len(self.numbers), len(MEASURES))) for voice in self.line.voices
        }
        for hour, totals in hourly_totals(day).items():
            if hour in self.numbers:
                for voice, amounts in totals.people.items():
                    self._amounts[voice][hour - self.numbers.start] = amounts
        self.colours = colours({voice: self.of("speech_s", voice).sum() for voice in self._amounts})

    def of(self, measure: str, voice: Voice) -> np.ndarray:
        """Return one person's amounts, which are NaN if the turns do not tell them."""
        return self._amounts[voice][:, MEASURES.index(measure)]

    def of_all(self, measure: str, *types: VoiceType) -> np.ndarray:
        """Return the known amounts of everybody, or of some types."""
        types = (VoiceType.KEY_CHILD,) if measure in _SHARED else types
        rows = [
            self.of(measure, voice) for voice in self._amounts if not types or voice[1] in types
        ]
        return np.nansum([np.zeros(len(self.numbers)), *rows], axis=0)

    def kinds(self, row: int) -> dict[str, float]:
        """Return the seconds of an hour that were analysed, excluded and so on, largest first."""
        seconds = {kind: hourly[row] for kind, hourly in self.time.items() if hourly[row]}
        return dict(sorted(seconds.items(), key=lambda pair: -pair[1]))

    def _silences(self) -> list[Span]:
        people = np.column_stack([self.line.start, self.line.end]) + self.offset
        sounds = np.concatenate([people, np.reshape(self.electronic, (-1, 2))])
        # Whatever the overlaps, nothing sounds between the nth end and the (n + 1)th start.
        starts, ends = (
            np.r_[self.start, np.sort(sounds[:, 1])],
            np.r_[np.sort(sounds[:, 0]), self.end],
        )
        is_long = ends - starts >= _SHORTEST_SILENCE
        return intersect(
            zip(starts[is_long].tolist(), ends[is_long].tolist(), strict=True), self.covered
        )

    def _by_hour(self, spans: Iterable[Span]) -> np.ndarray:
        seconds: dict[int, float] = defaultdict(float)
        for span in spans:
            for start, end in split_at_hours(span):
                seconds[int(start // HOUR)] += end - start
        return np.array([seconds[hour] for hour in self.numbers])
