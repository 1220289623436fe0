"""Annotated clips, divided into folds that are held out in turn."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from daylong.turns import Span, Turn, crop, total_duration

_FOLDS = 4
_LONGEST_CLIP = 300.0  # seconds
_FEWEST_CLIPS = 12  # so that even one stretch can be divided
_LARGEST_SHARE = 0.8  # of the speech in one fold; more would leave too little to learn from


class Clip(NamedTuple):
    recording: str
    start: float
    end: float

    @property
    def seconds(self) -> float:
        return self.end - self.start


def cut_clips(stretches: Mapping[str, Sequence[Span]]) -> Iterator[Clip]:
    """Yield the stretches in order, with long ones cut into equal parts."""
    longest = min(_LONGEST_CLIP, sum(map(total_duration, stretches.values())) / _FEWEST_CLIPS)
    for name in sorted(stretches):
        for start, end in stretches[name]:
            edges = np.linspace(start, end, math.ceil((end - start) / longest) + 1).round(3)
            yield from (Clip(name, *span) for span in pairwise(edges.tolist()))


def by_clip(turns: Sequence[Turn], clips: Sequence[Span]) -> list[list[Turn]]:
    """Return the parts of the turns within each of one recording's clips, which are in order."""
    touching, ends = [list[Turn]() for _ in clips], [end for _, end in clips]
    for turn in turns:
        first, last = (bisect_right(ends, time) for time in turn[:2])
        for own in touching[first : last + 1]:
            own.append(turn)
    return [crop(own, [clip]) for own, clip in zip(touching, clips, strict=True)]


def divide(
    clips: Sequence[Clip], speech: Sequence[float], families: Mapping[str, str]
) -> tuple[str, list[int]]:
    """Return what is held out, the widest unit that there are enough of, and each clip's fold.

    `speech` is each clip's seconds of it. A recording without a family is taken to have its own.
    """
    units = {"recordings": [clip.recording for clip in clips]}
    if any(clip.recording in families for clip in clips):
        units = {"families": [families.get(name, name) for name in units["recordings"]]} | units
    for unit, owners in units.items():
        amounts: dict[str, float] = defaultdict(float)
        for owner, seconds in zip(owners, speech, strict=True):
            amounts[owner] += seconds
        if max(amounts.values()) <= _LARGEST_SHARE * sum(speech):
            folds = _deal(amounts)
            return unit, [folds[owner] for owner in owners]
    middles = np.cumsum(speech) - np.divide(speech, 2)
    quarters = np.minimum(_FOLDS * middles // sum(speech), _FOLDS - 1)
    return "stretches of time", np.unique(quarters, return_inverse=True)[1].tolist()


def _deal(amounts: Mapping[str, float]) -> dict[str, int]:
    """Deal the owners out like cards, there and back, from the one with the most speech.

    Each fold so gets its share of the talkative ones and of the silent ones.
    """
    n_folds = min(_FOLDS, sum(seconds > 0 for seconds in amounts.values()))
    order = [*range(n_folds), *reversed(range(n_folds))]
    owners = sorted(amounts, key=lambda owner: -amounts[owner])
    return {owner: order[rank % len(order)] for rank, owner in enumerate(owners)}
