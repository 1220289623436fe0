"""What ELAN and Praat files share: a tier for each person, with tiers of codes that go with it."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from daylong.errors import InputError
from daylong.formats.annotations.annotation import Annotation, milliseconds
from daylong.formats.annotations.clips import CODE, Interval, Tiers, read_clips
from daylong.formats.annotations.speaker_names import (
    EXCLUDED,
    is_speaker_tier,
    is_speechless,
    tier_name,
    undeclared_type,
)
from daylong.formats.annotations.transcripts import annotated, vcm_code
from daylong.turns import Turn, VoiceType, in_order, join, union

_MARKS = re.compile(rf"{CODE.pattern}|on_off|sampling_(type|weight)", re.I)
_NOTES = re.compile(r"(code_num|context)(_.*)?|\w+@.+", re.I)
# A tier with no more different texts than this, each used over and over, holds labels, not words.
_MAX_LABELS = 5


class SpeakerTier(NamedTuple):
    """A tier to write, whose turns are disjoint and in whole milliseconds."""

    name: str
    turns: list[Turn]
    voice_type: VoiceType | None = None  # if the name does not tell it

    def codes(self) -> dict[str, list[Interval]]:
        """Return ACLEW's tiers of vocal maturity and addressee, as far as they are known."""
        return {
            f"vcm@{self.name}": [Interval(*t[:2], c) for t in self.turns if (c := vcm_code(t))],
            f"xds@{self.name}": [Interval(*t[:2], t.addressee) for t in self.turns if t.addressee],
        }


def from_tiers(
    tiers: Tiers,
    declared: Mapping[str, VoiceType | None],
    faults: Mapping[str, InputError] | None = None,
) -> Annotation:
    """Make an annotation of tiers. `declared` holds the speakers that the file itself names."""
    faults = dict(faults or {})
    marks = {n: own for n, own in tiers.items() if n not in declared and _MARKS.fullmatch(n)}
    for name in marks.keys() & faults.keys():
        raise faults[name]
    contents = {name: intervals for name, intervals in tiers.items() if name not in marks}
    voices = [name for name in contents if name in declared or not _NOTES.fullmatch(name)]
    return replace(
        read_clips(marks, {name: own for name, own in contents.items() if name != EXCLUDED}),
        turns=[turn for name in voices for turn in _turns(name, declared.get(name), tiers)],
        people={name for name in voices if name in declared or is_speaker_tier(name)},
        faults={name: fault for name, fault in faults.items() if name in voices},
    )


def speaker_tiers(annotation: Annotation) -> list[SpeakerTier]:
    """Return a tier for each voice, key child first, and for each electronic source."""
    voices: dict[str, dict[VoiceType | None, list[Turn]]] = defaultdict(lambda: defaultdict(list))
    for turn in (*annotation.turns, *annotation.electronic):
        voices[tier_name(turn)][undeclared_type(turn)].append(turn)
    return [
        SpeakerTier(
            f"{name} ({kind})" if kind and len(voices[name]) > 1 else name, _disjoint(turns), kind
        )
        for name in sorted(voices, key=lambda name: (name != "CHI", name))
        for kind, turns in voices[name].items()
    ]


def excluded_tier(annotation: Annotation) -> dict[str, list[Interval]]:
    intervals = [Interval(*span, EXCLUDED) for span in union(annotation.excluded)]
    return {EXCLUDED: intervals} if intervals else {}


def _turns(name: str, kind: VoiceType | None, tiers: Tiers) -> Iterator[Turn]:
    vcm, xds = (sorted(tiers.get(f"{code}@{name}", ())) for code in ("vcm", "xds"))
    texts = [own.text for own in tiers[name] if own.text.strip(" .0") and "&=" not in own.text]
    has_labels = len(set(texts)) <= min(_MAX_LABELS, len(texts) / 3)
    for start, end, text in tiers[name]:
        if name != EXCLUDED and is_speechless(text):
            yield Turn(start, end, "non-speech")
            continue
        is_label = text in ("speech", kind) or (has_labels and "&=" not in text)
        codes = _code_at(start, end, vcm), _code_at(start, end, xds)
        yield annotated(Turn(start, end, name, kind), "" if is_label else text, *codes)


def _code_at(start: float, end: float, codes: Sequence[Interval]) -> str:
    """Return the code that is over the middle of a turn."""
    middle = (start + end) / 2
    index = bisect_right(codes, (middle,)) if codes else 0
    return codes[index - 1].text if index and middle < codes[index - 1].end else ""


def _disjoint(turns: Iterable[Turn]) -> list[Turn]:
    """Join turns that overlap, which a tier cannot hold; those that only touch stay apart."""
    joined: list[Turn] = []
    for turn in in_order(turns):
        span = milliseconds(turn.start) / 1000, milliseconds(turn.end) / 1000
        if span != turn[:2]:
            turn = turn._replace(start=span[0], end=span[1])
        if joined and turn.start < joined[-1].end:
            joined[-1] = join([joined[-1], turn])
        elif turn.start < turn.end:
            joined.append(turn)
    return joined
