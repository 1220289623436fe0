"""Recordings with their turns, and the days that they make up."""

import datetime as dt
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from daylong.errors import InputError
from daylong.turns import Span, Turn, crop, intersect, join, shift, union

# Start times are often noted to the minute, so one file may seem to begin before the last ends.
_CLOCK_SLACK = 60
_TOUCHING = 0.02


class Labelled(NamedTuple):
    """One recording's turns, and whatever else is known of it."""

    name: str
    turns: list[Turn]
    covered: list[Span]  # the time that was analysed; up to the last turn, if not `measured`
    duration: float
    measured: bool = True
    audio: Path | None = None
    child: str = ""
    day: str = ""  # its session, or else its date
    start: dt.datetime | None = None
    family: str = ""
    labels: str = ""  # recordings with the same one were diarized together, and share speakers
    age_months: float | None = None
    columns: Mapping[str, str] = {}  # the lab's own columns of its table, as they were typed
    electronic: Sequence[Turn] = ()
    excluded: Sequence[Span] = ()
    pauses: Sequence[tuple[float, float]] = ()  # where the recorder stopped, and for how long
    learnt_from: Sequence[Span] = ()  # the stretches on which its model was adapted
    stretches: list[Span] | None = None  # those annotated or asked for; None is the whole
    sampling: Mapping[Span, str] = {}
    weights: Mapping[Span, float] = {}
    content: str = ""  # a digest of the audio, which outlasts a new name
    system: Mapping[str, Any] = {}  # the version, model and settings that made the turns
    signs: Mapping[str, float] = {}  # of the audio's quality
    begin: float = 0.0  # after a pause, a part of a `Day` runs from here to `duration`

    def inside(self, spans: Sequence[Span]) -> Labelled:
        """Return the recording with nothing but these stretches analysed."""
        return self._replace(
            turns=crop(self.turns, spans),
            electronic=crop(self.electronic, spans),
            covered=intersect(self.covered, spans),
        )

    def runs(self) -> Iterator[tuple[float, Span]]:
        """Yield each stretch between pauses, with the seconds by which the clock is then ahead."""
        begin = ahead = 0.0
        for stop, seconds in [*self.pauses, (self.duration, 0.0)]:
            yield ahead, (begin, stop)
            begin, ahead = stop, ahead + seconds


class Day(NamedTuple):
    """Recordings on one timeline, which counts from `midnight`, or without that from the start."""

    child: str
    name: str
    midnight: dt.datetime | None
    # Each with its offset on the timeline. A paused recording has a part for each of its runs.
    parts: list[tuple[float, Labelled]]

    @property
    def covered(self) -> list[Span]:
        return union((at + a, at + b) for at, part in self.parts for a, b in part.covered)

    @property
    def excluded(self) -> list[Span]:
        return union((at + a, at + b) for at, part in self.parts for a, b in part.excluded)

    @property
    def electronic(self) -> list[Turn]:
        return [turn for at, part in self.parts for turn in shift(part.electronic, at)]

    @property
    def turns(self) -> list[Turn]:
        """Return all turns in order. One that a change of file cut in two is whole again."""
        joined: list[Turn] = []
        open_ended: dict[str, int] = {}
        for offset, part in self.parts:
            cut, open_ended = open_ended, {}
            for turn in shift(part.turns, offset) if offset else part.turns:
                index = cut.pop(turn.speaker, None)
                if index is not None and _continues(joined[index], turn):
                    joined[index] = join([joined[index], turn])
                else:
                    index = len(joined)
                    joined.append(turn)
                if turn.end >= offset + part.duration - _TOUCHING:
                    open_ended[turn.speaker] = index
        return joined


def _continues(turn: Turn, later: Turn) -> bool:
    return later.start - turn.end <= 2 * _TOUCHING and later.sound is turn.sound


def alone(recording: Labelled) -> Day:
    """Return a recording on its own timeline."""
    return Day(recording.child, recording.day, None, [(0.0, recording)])


def join_days(recordings: Iterable[Labelled]) -> list[Day]:
    """Put each child's recordings of one day on the clock. Those with no start time stay alone."""
    days, timed = [], defaultdict(list)
    for recording in recordings:
        if recording.start is None:
            days.append(alone(recording))
        else:
            timed[recording.child, recording.day].append((recording.start, recording))
    days += [_join(sorted(own, key=lambda pair: pair[0])) for own in timed.values()]
    return sorted(days, key=lambda day: (day.child, day.name))


def _join(recordings: Sequence[tuple[dt.datetime, Labelled]]) -> Day:
    first_start, first = recordings[0]
    midnight = dt.datetime.combine(first_start, dt.time())
    parts: list[tuple[float, Labelled]] = []
    end = noted_end = 0.0
    slack = float(_CLOCK_SLACK)
    for start, recording in recordings:
        noted = (start - midnight).total_seconds()
        if noted <= noted_end - slack:
            raise InputError(
                f"{recording.name} starts at {start:%H:%M:%S}, before {parts[-1][1].name} of the "
                "same child ends; correct the start times, or give each its own session_id"
            )
        offset = max(noted, end)
        parts += [(offset + ahead, _run(recording, span)) for ahead, span in recording.runs()]
        end = parts[-1][0] + recording.duration
        noted_end, slack = noted + end - offset, min(_CLOCK_SLACK, recording.duration)
    return Day(first.child, first.day, midnight, parts)


def _run(recording: Labelled, span: Span) -> Labelled:
    if not recording.pauses:
        return recording
    excluded = intersect(recording.excluded, [span])
    return recording.inside([span])._replace(
        begin=span[0], duration=span[1], excluded=excluded, pauses=()
    )
