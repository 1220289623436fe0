"""The page on which a day can be browsed and heard."""

import math
import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

from daylong.formats.pages import render
from daylong.lab.counts import HOUR, count, is_defined
from daylong.lab.days import Day
from daylong.lab.measures import CAVEAT
from daylong.turns import Turn, VoiceType, total_duration

# In the order of the lanes: each type's name, and a hue in which its people get different shades.
_VOICES = {
    VoiceType.KEY_CHILD: ("key child", 32),
    VoiceType.WOMAN: ("woman", 325),
    VoiceType.MAN: ("man", 210),
    VoiceType.OTHER_CHILD: ("other child", 150),
    None: ("not known", 260),
}
_LIGHTNESS = (44, 70, 26, 57, 80)


@dataclass
class _Person:
    name: str = ""
    voice: str = ""
    voice_type: VoiceType | None = None
    colour: str = ""
    total: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    hourly: dict[int, float] = field(default_factory=lambda: defaultdict(float))


def day_title(day: Day) -> str:
    return f"{day.child} {day.name}" if day.midnight else day.parts[0][1].name


def day_page(day: Day, folder: Path) -> str:
    """Return the HTML of a page for `folder`. It links to the audio, and holds none."""
    turns = day.turns
    people = _people(turns)
    lanes = {voice: lane for lane, voice in enumerate(people)}
    start = day.parts[0][0]
    end = max(start + 1, *(offset + part.duration for offset, part in day.parts))
    data = {
        "start": start,
        "end": end,
        "clock": day.midnight is not None,
        "covered": day.covered,
        "files": [
            {"name": part.name, "offset": offset, "url": _link(part.audio, folder)}
            for offset, part in day.parts
        ],
        "people": [{"name": person.name, "colour": person.colour} for person in people.values()],
        "turns": sorted(
            (round(t.start, 3), round(t.end, 3), lanes[t.voice_type, t.speaker]) for t in turns
        ),
    }
    summary = (
        f"{_length(total_duration(day.covered))} analysed, {_length(total_duration(turns))} of "
        f"speech, {len(turns):,} turns. From {', '.join(part.name for _, part in day.parts)}."
    )
    return render(
        "lab/pages/day.html",
        title=day_title(day),
        summary=summary,
        caveat=CAVEAT,
        is_defined=is_defined,
        day=data,
        people=list(people.values()),
        hours=range(int(start // HOUR), math.ceil(end / HOUR)),
        busiest=max([1, *(s for person in people.values() for s in person.hourly.values())]),
    )


def _people(turns: Sequence[Turn]) -> dict[tuple[VoiceType | None, str], _Person]:
    """Return everyone by voice type, and within a type by amount of speech."""
    people: dict[tuple[VoiceType | None, str], _Person] = defaultdict(_Person)
    for (hour, voice_type, speaker, measure), amount in count(turns).items():
        people[voice_type, speaker].total[measure] += amount
        if measure == "speech_s":
            people[voice_type, speaker].hourly[hour] += amount
    order = sorted(people, key=lambda v: ([*_VOICES].index(v[0]), -people[v].total["speech_s"]))
    seen: Counter[VoiceType | None] = Counter()
    for voice_type, speaker in order:
        person, number = people[voice_type, speaker], seen[voice_type]
        person.name, person.voice_type = speaker, voice_type
        person.voice, hue = _VOICES[voice_type]
        if voice_type is None:
            person.colour = f"hsl({(hue + 137 * number) % 360} 50% 50%)"
        else:
            person.colour = f"hsl({hue} 72% {_LIGHTNESS[number % len(_LIGHTNESS)]}%)"
        seen[voice_type] += 1
    return {voice: people[voice] for voice in order}


def _link(audio: Path | None, folder: Path) -> str | None:
    """A relative link survives a move of the whole project, as from a cluster to a laptop."""
    if audio is None:
        return None
    audio, folder = audio.resolve(), folder.resolve()
    if audio.anchor != folder.anchor:
        return audio.as_uri()
    return quote(os.fsencode(Path(os.path.relpath(audio, folder)).as_posix()))


def _length(seconds: float) -> str:
    minutes = round(seconds / 60)
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{minutes // 60} h {minutes % 60} min" if minutes >= 60 else f"{minutes} min"
