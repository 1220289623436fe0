"""The tiers that say which stretches were annotated, how they were drawn, and which are drafts."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from daylong.formats.annotations.annotation import Annotation, milliseconds
from daylong.formats.text import checked_span, parse_number
from daylong.turns import Span, intersect

CODE_TIER = "code"
CODE = re.compile(r"code(?:_(?!num(?:_|$))(.+))?", re.I)
WEIGHT_TIER = "sampling_weight"
_ON_OFF = re.compile(r"(\d+)_(\d+)")
_DRAFT = "draft "  # and a checksum of what the clip held when it was written


class Interval(NamedTuple):
    start: float
    end: float
    text: str


Tiers = Mapping[str, list[Interval]]


def read_clips(marks: Tiers, contents: Tiers) -> Annotation:
    """Return what the tiers in `marks` say of the stretches in which `contents` were annotated."""
    by_name = {name.lower(): intervals for name, intervals in marks.items()}
    sampling = _coded_stretches(by_name)
    drafts = _untouched(
        [i for n, intervals in by_name.items() if CODE.fullmatch(n) for i in intervals], contents
    )
    done = sorted(sampling.keys() - drafts)
    weights = {span: _text_at(span, by_name.get(WEIGHT_TIER, ())) for span in done}
    return Annotation(
        stretches=done if sampling else None,
        sampling={span: sampling[span] for span in done if sampling[span]},
        weights={span: parse_number(text) for span, text in weights.items() if text},
        drafts=drafts,
    )


def clip_tiers(annotation: Annotation, contents: Tiers) -> dict[str, list[Interval]]:
    """Return the stretches as `code`, or `code_random` and the like, and their weights."""
    tiers = defaultdict[str, list[Interval]](list)
    for span in annotation.stretches or ():
        kind = annotation.sampling.get(span)
        start, end = (milliseconds(time) / 1000 for time in span)
        is_draft = span in annotation.drafts
        text = _draft_mark((start, end), contents) if is_draft else "annotated"
        tier = tiers[f"{CODE_TIER}_{kind}" if kind else CODE_TIER]
        if tier and start < tier[-1].end:  # A tier cannot overlap itself.
            tier[-1] = tier[-1]._replace(end=max(end, tier[-1].end))
        elif start < end:
            tier.append(Interval(start, end, text))
            if span in annotation.weights:
                tiers[WEIGHT_TIER].append(Interval(start, end, f"{annotation.weights[span]:.10g}"))
    return tiers


def _untouched(clips: list[Interval], contents: Tiers) -> list[Span]:
    """Return the drafts that still hold what they were written with.

    A silent clip gives an annotator nothing to change, so an empty draft counts as done once a
    later clip has been changed. Annotators work in order, so an earlier change proves nothing.
    """
    unchanged = [
        (start, end)
        for start, end, text in clips
        if text.startswith(_DRAFT) and text == _draft_mark((start, end), contents)
    ]
    reached = max((clip.start for clip in clips if clip[:2] not in unchanged), default=-1)
    return sorted(span for span in unchanged if span[0] > reached or _inside(span, contents))


def _draft_mark(clip: Span, contents: Tiers) -> str:
    held = (milliseconds(clip[0]), milliseconds(clip[1]), _inside(clip, contents))
    return f"{_DRAFT}{zlib.crc32(ascii(held).encode()):08x}"


def _inside(clip: Span, contents: Tiers) -> list[tuple[str, int, int, str]]:
    return sorted(
        (name, milliseconds(start), milliseconds(end), str(text))
        for name, intervals in contents.items()
        for start, end, text in intervals
        if start < clip[1] and clip[0] < end
    )


def _coded_stretches(tiers: Tiers) -> dict[Span, str]:
    """Return each stretch with its kind of sampling. The text of `on_off` outranks time slots."""
    written = [_on_off(interval) for interval in tiers.get("on_off", ())]
    stretches = dict.fromkeys(written, "")
    kinds = list(tiers.get("sampling_type", ()))
    for name, intervals in tiers.items():
        if code := CODE.fullmatch(name):
            for start, end, _ in intervals:
                if not intersect([(start, end)], written):
                    stretches[start, end] = code[1] or ""
                elif code[1]:
                    kinds.append(Interval(start, end, code[1]))
    return {span: kind or _text_at(span, kinds) for span, kind in stretches.items()}


def _text_at(span: Span, intervals: Iterable[Interval]) -> str:
    middle = (span[0] + span[1]) / 2
    overlapping = [own for own in intervals if own.start < span[1] and span[0] < own.end]
    nearest = min(overlapping, key=lambda own: abs(own.start + own.end - 2 * middle), default=None)
    return nearest.text if nearest else ""


def _on_off(interval: Interval) -> Span:
    if not interval.text:
        return interval.start, interval.end
    times = _ON_OFF.fullmatch(interval.text)
    if times is None or int(times[1]) >= int(times[2]):
        raise ValueError(
            f"on_off at {interval.start:g} s says {interval.text!r}; write ONSET_OFFSET in ms"
        )
    return checked_span(int(times[1]) / 1000, int(times[2]) / 1000)
