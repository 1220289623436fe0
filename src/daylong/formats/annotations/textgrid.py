"""Praat's TextGrid, long or short. Both are one series of values, the long one with captions."""

import logging
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from daylong.errors import InputError
from daylong.formats.annotations.annotation import Annotations, milliseconds, sole_recording
from daylong.formats.annotations.clips import Interval, clip_tiers
from daylong.formats.annotations.speaker_names import TYPES, is_electronic, is_speaker_tier
from daylong.formats.annotations.tiers import SpeakerTier, excluded_tier, from_tiers, speaker_tiers
from daylong.formats.text import checked_span, located, parse_number, plain_name, read_text
from daylong.turns import Span, Turn, VoiceType

log = logging.getLogger(__name__)

_VALUE = re.compile(r'"((?:[^"]|"")*)"|(?<![^\s=])([-+.]?\d\S*)|![^\n]*')


class _Values:
    """The file's texts and numbers, in order."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._matches = (found for found in _VALUE.finditer(text) if found.lastindex)
        self._position = 0

    @property
    def line(self) -> int:
        return self._text.count("\n", 0, self._position) + 1

    def text(self) -> str:
        return self._next(1, "a text in quotes").replace('""', '"')

    def number(self) -> float:
        return parse_number(self._next(2, "a number"))

    def finish(self) -> None:
        if extra := next(self._matches, None):
            self._position = extra.start()
            raise ValueError("holds more than its sizes say; save it again from Praat")

    def _next(self, group: int, expected: str) -> str:
        found = next(self._matches, None)
        self._position = found.start() if found else len(self._text.rstrip())
        if found is None or found[group] is None:
            raise ValueError(f"{expected} is missing here; save the file again from Praat")
        return found[group]


def read(path: Path) -> Annotations:
    values = _Values(read_text(path))
    try:
        (start, end), tiers, faults = _parse(values, path)
    except ValueError as error:
        raise InputError(str(error), path, values.line) from None
    with located(path):
        annotation = from_tiers(tiers, dict(_declared_speakers(tiers)), faults)
    annotation.duration = end
    if start and annotation.stretches is None:  # A part that Praat extracted with its times kept.
        annotation.stretches, annotation.duration = [(start, end)], None
    return sole_recording(path, annotation)


def _parse(
    values: _Values, path: Path
) -> tuple[Span, dict[str, list[Interval]], dict[str, InputError]]:
    if not values.text().startswith("ooTextFile") or values.text() != "TextGrid":
        raise ValueError('is not a TextGrid; in Praat, use "Save as text file"')
    extent = checked_span(max(values.number(), 0), values.number())
    tiers, faults = dict[str, list[Interval]](), dict[str, InputError]()
    for _ in range(int(values.number())):
        kind, name = values.text(), plain_name(values.text())
        _, _, size = values.number(), values.number(), int(values.number())
        if kind != "IntervalTier":
            for _ in range(size):
                _, _ = values.number(), values.text()
            log.warning("%s: left out tier %s, which has points, not intervals", path, name)
            continue
        intervals = tiers.setdefault(name, [])
        for _ in range(size):
            start, end, text = values.number(), values.number(), values.text().strip()
            try:
                if text:
                    intervals.append(Interval(*checked_span(start, end), plain_name(text)))
            except ValueError as error:
                if name not in faults:
                    faults[name] = InputError(str(error), path, values.line)
    values.finish()
    return extent, tiers, faults


def _declared_speakers(tiers: dict[str, list[Interval]]) -> Iterator[tuple[str, VoiceType | None]]:
    """Yield the tiers in which most intervals say `speech` or one voice type, as ours do."""
    for name, intervals in tiers.items():
        for text, count in Counter(interval.text for interval in intervals).most_common(1):
            if 2 * count > len(intervals) and (text == "speech" or text in TYPES):
                yield name, TYPES.get(text)


def render(annotations: Annotations, path: Path) -> str:
    [annotation] = annotations.values()
    contents = {}
    for tier in speaker_tiers(annotation):
        contents[tier.name] = [Interval(*turn[:2], _text(turn, tier)) for turn in tier.turns]
        contents |= {name: codes for name, codes in tier.codes().items() if codes}
    marks = clip_tiers(annotation, contents) | excluded_tier(annotation)
    tiers = [*contents.items(), *marks.items()] or [("CHI", [])]  # Praat needs a tier
    ends = [intervals[-1].end for _, intervals in tiers if intervals]
    end = max([milliseconds(annotation.duration or 0) / 1000, *ends]) or 1.0
    return (
        'File type = "ooTextFile"\nObject class = "TextGrid"\n\n'
        f"xmin = 0\nxmax = {end}\ntiers? <exists>\nsize = {len(tiers)}\nitem []:\n"
    ) + "".join(_tier_text(number, *tier, end) for number, tier in enumerate(tiers, start=1))


def _text(turn: Turn, tier: SpeakerTier) -> str:
    """Give the transcript, unless the text is needed to declare the speaker."""
    if is_electronic(tier.name) and not tier.voice_type:
        return "electronic"
    return tier.voice_type or (is_speaker_tier(tier.name) and turn.text) or "speech"


def _tier_text(number: int, name: str, filled: list[Interval], end: float) -> str:
    """Write the intervals with the empty ones between them, which Praat requires."""
    intervals, position = list[tuple[float, float, str]](), 0.0
    for interval in (*filled, Interval(end, end, "")):
        intervals += [(position, interval.start, ""), interval]
        position = interval.end
    intervals = [interval for interval in intervals if interval[0] < interval[1]]
    return (
        f'    item [{number}]:\n        class = "IntervalTier"\n'
        f"        name = {_quoted(plain_name(name))}\n        xmin = 0\n        xmax = {end}\n"
        f"        intervals: size = {len(intervals)}\n"
    ) + "".join(
        f"        intervals [{index}]:\n            xmin = {start}\n            xmax = {stop}\n"
        f"            text = {_quoted(text)}\n"
        for index, (start, stop, text) in enumerate(intervals, start=1)
    )


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
