"""The page on which a day can be browsed and heard."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from daylong.formats.pages import render
from daylong.lab.counts import DETAILS, is_defined
from daylong.lab.days import Day
from daylong.lab.exchanges import Timeline, Voice
from daylong.lab.pages.flags import Flag
from daylong.lab.pages.hours import Hours
from daylong.lab.pages.looks import ELECTRONIC_COLOUR, TYPE_NAMES, length
from daylong.turns import Sound, single_sounds

_MEASURES = {
    "speech_s": "Speech (min)",
    "vocalizations": "Vocalizations",
    "cry_s": "Crying (min)",
    "words": "Words",
    "lena_ctc": "Conversational turns (LENA-style)",
    "childproject_ctc": "Conversational turns (ChildProject)",
}


class _Column(NamedTuple):
    name: str
    colour: str
    hourly: np.ndarray


class _Table(NamedTuple):
    measure: str
    heading: str
    everybody: np.ndarray
    people: dict[Voice, _Column]  # those who can have the measure
    columns: list[_Column]
    busiest: float


def day_title(day: Day) -> str:
    return f"{day.child} {day.name}" if day.midnight else day.parts[0][1].name


def day_page(
    day: Day,
    hours: Hours,
    sounds: Mapping[str, dict[str, Any]],
    flags: Sequence[Flag],
    index: str | None,
) -> str:
    """Return the HTML, which holds no audio. `sounds` says what to play for each recording."""
    lanes = [{"name": name, "colour": c, "person": True} for (name, _), c in hours.colours.items()]
    electronic = np.reshape([(*span, len(lanes)) for span in hours.electronic], (-1, 3))
    if hours.electronic:
        lanes.append({"name": "Electronic", "colour": ELECTRONIC_COLOUR, "person": False})
    cry = Sound.CRY
    may_cry = [turn for turn in hours.turns if turn.sound is cry or turn.parts]
    cries = Timeline.of([turn for turn in single_sounds(may_cry) if turn.sound is cry])
    data = {
        "start": hours.start,
        "end": hours.end,
        "clock": day.midnight is not None,
        "covered": hours.covered,
        "gaps": hours.gaps,
        "lanes": lanes,
        "turns": _packed(np.concatenate([_in_lanes(hours.line, hours), electronic])),
        "cries": _packed(_in_lanes(cries, hours)),
        "sounds": sounds,
        "parts": [
            {"name": part.name, "offset": at, "start": at + part.begin, "end": at + part.duration}
            for at, part in day.parts
        ],
    }
    return render(
        "lab/pages/day.html",
        title=day_title(day),
        summary=f"{_summary(hours)}. From {', '.join(sounds)}.",
        day=data,
        hours=hours,
        flags=flags,
        index=index,
        tables=list(_tables(hours)),
        is_quiet=(hours.of_all("speech_s") + hours.electronic_s) == 0,
        type_names=TYPE_NAMES,
        length=length,
    )


def _in_lanes(line: Timeline, hours: Hours) -> np.ndarray:
    """Return each turn's start and end on the day's timeline, and its lane."""
    lanes = np.array([[*hours.colours].index(voice) for voice in line.voices], int)
    return np.column_stack([line.start + hours.offset, line.end + hours.offset, lanes[line.voice]])


def _packed(rows: np.ndarray) -> list[int]:
    """Return each row's start and length in milliseconds, and its lane, flat and in time order."""
    table = np.rint(rows * [1000, 1000, 1]).astype(int)
    table = table[np.lexsort(table.T[::-1])]
    table[:, 1] -= table[:, 0]
    return table.ravel().tolist()


def _tables(hours: Hours) -> Iterator[_Table]:
    for measure, heading in _MEASURES.items():
        everybody = hours.of_all(measure)
        if measure in DETAILS and not everybody.any():
            continue
        people = {
            voice: _Column(voice[0], colour, hours.of(measure, voice))
            for voice, colour in hours.colours.items()
            if is_defined(measure, voice[1]) and not np.isnan(hours.of(measure, voice)).any()
        }
        columns = list(people.values())
        if measure == "speech_s" and hours.electronic:
            columns.append(_Column("Electronic", ELECTRONIC_COLOUR, hours.electronic_s))
        busiest = max([1, *(column.hourly.max() for column in columns)])
        yield _Table(measure, heading, everybody, people, columns, busiest)


def _summary(hours: Hours) -> str:
    seconds = {kind: hourly.sum() for kind, hourly in hours.time.items()}
    seconds["of speech"] = hours.of_all("speech_s").sum()
    seconds["of electronic sound"] = hours.electronic_s.sum()
    amounts = [f"{length(amount)} {kind}" for kind, amount in seconds.items() if amount]
    return ", ".join([*amounts, f"{len(hours.turns):,} turns"])
