"""The page on which a day can be browsed and heard."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from daylong.formats.pages import render
from daylong.lab.counts import is_defined
from daylong.lab.days import Day
from daylong.lab.pages.flags import Flag
from daylong.lab.pages.hours import Hours
from daylong.lab.pages.looks import ELECTRONIC_COLOUR, TYPE_NAMES, length
from daylong.turns import Sound, Turn, single_sounds, total_duration

_MEASURES = {
    "speech_s": "Speech (min)",
    "vocalizations": "Vocalizations",
    "cry_s": "Crying (min)",
    "words": "Words",
    "lena_ctc": "Conversational turns (LENA-style)",
    "childproject_ctc": "Conversational turns (ChildProject)",
}
_NOT_ALWAYS_KNOWN = ("cry_s", "words")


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
    lanes = [{"name": voice[1], "colour": c, "person": True} for voice, c in hours.colours.items()]
    numbers = {voice: lane for lane, voice in enumerate(hours.colours)}

    def in_lanes(turns: Sequence[Turn]) -> list[tuple[float, float, int]]:
        return [(turn.start, turn.end, numbers[turn.voice_type, turn.speaker]) for turn in turns]

    electronic = [(turn.start, turn.end, len(lanes)) for turn in hours.electronic]
    if electronic:
        lanes.append({"name": "Electronic", "colour": ELECTRONIC_COLOUR, "person": False})
    may_cry = (turn for turn in hours.turns if turn.parts or turn.sound is Sound.CRY)
    cries = [turn for turn in single_sounds(may_cry) if turn.sound is Sound.CRY]
    data = {
        "start": hours.start,
        "end": hours.end,
        "clock": day.midnight is not None,
        "covered": hours.covered,
        "gaps": hours.gaps,
        "lanes": lanes,
        "turns": _packed(in_lanes(hours.turns) + electronic),
        "cries": _packed(in_lanes(cries)),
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
        measures={
            measure: heading
            for measure, heading in _MEASURES.items()
            if measure not in _NOT_ALWAYS_KNOWN or hours.total(measure)
        },
        type_names=TYPE_NAMES,
        is_defined=is_defined,
        length=length,
    )


def _packed(rows: list[tuple[float, float, int]]) -> list[int]:
    """Return each row's start and length in milliseconds, and its lane, flat and in time order."""
    table = np.rint(np.reshape(rows, (-1, 3)) * [1000, 1000, 1]).astype(int)
    table = table[np.lexsort(table.T[::-1])]
    table[:, 1] -= table[:, 0]
    return table.ravel().tolist()


def _summary(hours: Hours) -> str:
    seconds = {kind: sum(hourly.values()) for kind, hourly in hours.time.items()}
    seconds["of speech"] = total_duration(hours.turns)
    seconds["of electronic sound"] = sum(hours.electronic_s.values())
    amounts = [f"{length(amount)} {kind}" for kind, amount in seconds.items() if amount]
    return ", ".join([*amounts, f"{len(hours.turns):,} turns"])
