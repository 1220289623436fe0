"""Who speaks when: turns, and arithmetic on stretches of time. All times are in seconds."""

import math
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from operator import itemgetter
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
    VEGETATIVE = "vegetative"  # breaths, burps and the like
    ELECTRONIC = "electronic"  # music, television, radio and toys, which are nobody


ADULTS = (VoiceType.WOMAN, VoiceType.MAN)
ELECTRONIC_SPEAKER = "EE1"  # ACLEW's name for the first electronic source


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
    canonical: bool | None = None  # whether a child's speech has a canonical syllable
    text: str | None = None
    # The start, end and kind of each sound, where a file marks several in a turn, as LENA's do.
    parts: tuple[tuple[float, float, Sound], ...] = ()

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
    """Return the parts of the turns that lie inside the spans.

    A turn that is cut gets its share of syllables and words, and loses its text, which might
    quote what was cut away.
    """
    regions = union(spans)
    return [
        turn if part == turn[:2] else _cut(turn, *part)
        for turn in turns
        for part in parts_inside((turn.start, turn.end), regions)
    ]


def shift(turns: Iterable[Turn], seconds: float) -> list[Turn]:
    def moved(time: float) -> float:
        return round(time + seconds, 6)

    return [
        turn._replace(
            start=moved(turn.start),
            end=moved(turn.end),
            parts=tuple((moved(start), moved(end), sound) for start, end, sound in turn.parts),
        )
        for turn in turns
    ]


def single_sounds(turns: Iterable[Turn]) -> list[Turn]:
    """Return the turns, with each that has `parts` replaced by a turn for each part."""
    sounds = []
    for turn in turns:
        sounds += [Turn(a, b, *turn[2:5], sound) for a, b, sound in turn.parts] or [turn]
    return sounds


def merge_voices(turns: Iterable[Turn], max_gap: float = 0.0) -> list[Turn]:
    """Join each speaker's turns that overlap, touch or lie within `max_gap`; sort by time.

    Only the speaker and the voice type are kept.
    """
    merged = (
        Turn(start, end, *voice)
        for voice, own in _by_voice(turns).items()
        for start, end in union(own, max_gap)
    )
    return in_order(merged)


def merge_turns(turns: Iterable[Turn], max_gap: float = 0.0) -> list[Turn]:
    """Join turns as `merge_voices` does, but keep what is known of them.

    Turns that differ in sound, addressee or maturity stay apart. Syllables and words add up.
    """
    runs: list[list[Turn]] = []
    for own in _by_voice(turn for turn in turns if turn.end > turn.start).values():
        latest, manner = -math.inf, None
        for turn in in_order(own):
            if turn.start - latest > max_gap + _TOLERANCE or _manner(turn) != manner:
                runs.append([])
                latest, manner = turn.end, _manner(turn)
            runs[-1].append(turn)
            latest = max(latest, turn.end)
    return in_order(map(join, runs))


def join(turns: Sequence[Turn]) -> Turn:
    """Return one turn from the first's start to the last end, of the first's voice and manner."""
    if len(turns) == 1:
        return turns[0]
    rated = [turn for turn in turns if turn.confidence is not None]
    certainty = sum(turn.duration * (turn.confidence or 0) for turn in rated)
    return turns[0]._replace(
        end=max(turn.end for turn in turns),
        confidence=certainty / sum(turn.duration for turn in rated) if rated else None,
        syllables=_known_sum([turn.syllables for turn in turns]),
        words=_known_sum([turn.words for turn in turns]),
        text=" ".join(turn.text for turn in turns if turn.text) or None,
        parts=tuple(part for turn in turns for part in turn.parts),
    )


def in_order(turns: Iterable[Turn]) -> list[Turn]:
    """Sort by time, then speaker. The other fields may be None, which does not compare."""
    return sorted(turns, key=itemgetter(0, 1, 2))


def solo_turns(turns: Iterable[Turn]) -> list[Turn]:
    """Return, in time order, the parts of each speaker's turns in which nobody else speaks."""
    merged = merge_voices(turns)
    return sorted(crop(merged, subtract(merged, overlaps(merged))), key=lambda turn: turn.start)


def overlaps(turns: Iterable[Turn]) -> list[Span]:
    """Return the stretches in which two or more people speak. They may overlap one another."""
    found, busy_until = [], -math.inf
    for turn in merge_voices(turns):
        if turn.start < busy_until:
            found.append((turn.start, min(turn.end, busy_until)))
        busy_until = max(busy_until, turn.end)
    return found


def by_speaker(turns: Iterable[Turn]) -> dict[str, list[Turn]]:
    """Group the turns, keeping their order. Speakers come in the order of their first turns."""
    groups = defaultdict(list)
    for turn in turns:
        groups[turn.speaker].append(turn)
    return dict(groups)


def parts_inside(span: Span, regions: Sequence[Span]) -> Iterator[Span]:
    """Yield the parts of `span` inside `regions`, which are sorted and disjoint."""
    index = bisect_right(regions, span[0], key=lambda region: region[1])
    while index < len(regions) and regions[index][0] < span[1]:
        start, end = max(span[0], regions[index][0]), min(span[1], regions[index][1])
        if end - start > _TOLERANCE:
            yield start, end
        index += 1


def _cut(turn: Turn, start: float, end: float) -> Turn:
    share = (end - start) / turn.duration
    parts = ((max(a, start), min(b, end), sound) for a, b, sound in turn.parts)
    return turn._replace(
        start=start,
        end=end,
        syllables=turn.syllables and share * turn.syllables,
        words=turn.words and share * turn.words,
        text=None,
        parts=tuple(part for part in parts if part[1] - part[0] > _TOLERANCE),
    )


def _by_voice(turns: Iterable[Turn]) -> dict[tuple[str, VoiceType | None], list[Turn]]:
    by_voice = defaultdict(list)
    for turn in turns:
        by_voice[turn.speaker, turn.voice_type].append(turn)
    return by_voice


def _manner(turn: Turn) -> tuple[object, ...]:
    return turn.sound, turn.addressee, turn.canonical


def _known_sum(counts: Sequence[float | None]) -> float | None:
    known = [count for count in counts if count is not None]
    return sum(known) if known else None
