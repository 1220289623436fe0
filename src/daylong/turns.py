"""Who speaks when: turns, and arithmetic on stretches of time. All times are in seconds."""

import math
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

Span = tuple[float, float]

# Shorter gaps are rounding error: 0.1 + 0.2 must touch 0.3.
_TOLERANCE = 1e-6
_ACLEW_CODE = re.compile(r"(?:.*[_-])?(?:(K?CHI)|([FMU])([AC])\d+)")


class VoiceType(StrEnum):
    KEY_CHILD = "KCHI"
    OTHER_CHILD = "OCH"
    WOMAN = "FEM"
    MAN = "MAL"


class Sound(StrEnum):
    SPEECH = "speech"
    CRY = "cry"
    LAUGH = "laugh"
    ELECTRONIC = "electronic"  # music, television, radio and toys, which are nobody


class Turn(NamedTuple):
    """One stretch of one person's speech. Turns may overlap, and sort by time."""

    start: float
    end: float
    speaker: str
    voice_type: VoiceType | None = None
    confidence: float | None = None
    # The rest is None where it is not known.
    sound: Sound | None = None
    addressee: str | None = None  # as ACLEW's `xds` codes it
    syllables: float | None = None
    words: float | None = None

    @property
    def duration(self) -> float:
        return self.end - self.start


def aclew_voice_type(speaker: str) -> VoiceType | None:
    """Return the type that a name such as `FA1`, `CHI` or `family3_UC2` declares, if any."""
    code = _ACLEW_CODE.fullmatch(speaker.upper())
    if code is None:
        return None
    key_child, sex, age = code.groups()
    if key_child:
        return VoiceType.KEY_CHILD
    if age == "C":
        return VoiceType.OTHER_CHILD
    return {"F": VoiceType.WOMAN, "M": VoiceType.MAN}.get(sex)


def aclew_name(voice_type: VoiceType, number: int) -> str:
    """Return the name of a type's speaker, counting from 1. There is one key child."""
    if voice_type is VoiceType.KEY_CHILD:
        return voice_type.value
    return {VoiceType.WOMAN: "FA", VoiceType.MAN: "MA"}.get(voice_type, "UC") + str(number)


def to_frame(seconds: float, frame_shift: float = 0.01) -> int:
    """Return the nearest frame boundary, with halves rounded up as Kaldi does."""
    return math.floor(seconds / frame_shift + 0.5)


def union(spans: Iterable[Span | Turn], max_gap: float = 0.0) -> list[Span]:
    """Return sorted, disjoint spans that cover the input and any gap of up to `max_gap`."""
    merged: list[Span] = []
    for start, end in sorted((span[0], span[1]) for span in spans if span[1] > span[0]):
        if merged and start - merged[-1][1] <= max_gap + _TOLERANCE:
            merged[-1] = (merged[-1][0], max(merged[-1][1], end))
        else:
            merged.append((start, end))
    return merged


def intersect(spans: Iterable[Span | Turn], others: Iterable[Span | Turn]) -> list[Span]:
    """Return the time that both cover."""
    regions = union(others)
    return [part for span in union(spans) for part in parts_inside(span, regions)]


def subtract(spans: Iterable[Span | Turn], holes: Iterable[Span | Turn]) -> list[Span]:
    """Return the time that `spans` cover and `holes` do not."""
    edges = [-math.inf, *(edge for hole in union(holes) for edge in hole), math.inf]
    return intersect(spans, zip(edges[::2], edges[1::2], strict=True))


def total_duration(spans: Iterable[Span | Turn]) -> float:
    """Return the time covered, counting overlaps once."""
    return sum(end - start for start, end in union(spans))


def crop(turns: Iterable[Turn], spans: Iterable[Span | Turn]) -> list[Turn]:
    """Return the parts of the turns that lie inside the spans."""
    regions = union(spans)
    return [
        turn._replace(start=start, end=end)
        for turn in turns
        for start, end in parts_inside((turn.start, turn.end), regions)
    ]


def merge_turns(turns: Iterable[Turn], max_gap: float = 0.0) -> list[Turn]:
    """Join each speaker's turns that overlap, touch or lie within `max_gap`; sort by time.

    Confidences are not kept.
    """
    by_voice: dict[tuple[str, VoiceType | None], list[Turn]] = defaultdict(list)
    for turn in turns:
        by_voice[turn.speaker, turn.voice_type].append(turn)
    merged = (
        Turn(start, end, *voice)
        for voice, own in by_voice.items()
        for start, end in union(own, max_gap)
    )
    return sorted(merged, key=lambda turn: turn[:3])


def solo_turns(turns: Iterable[Turn]) -> list[Turn]:
    """Return, in time order, the parts of each speaker's turns in which nobody else speaks."""
    merged, overlaps, latest = merge_turns(turns), [], -math.inf
    for turn in merged:
        overlaps.append((turn.start, min(turn.end, latest)))
        latest = max(latest, turn.end)
    return sorted(crop(merged, subtract(merged, overlaps)), key=lambda turn: turn.start)


def parts_inside(span: Span, regions: Sequence[Span]) -> Iterator[Span]:
    """Yield the parts of `span` inside `regions`, which are sorted and disjoint."""
    index = bisect_right(regions, span[0], key=lambda region: region[1])
    while index < len(regions) and regions[index][0] < span[1]:
        start, end = max(span[0], regions[index][0]), min(span[1], regions[index][1])
        if end - start > _TOLERANCE:
            yield start, end
        index += 1
