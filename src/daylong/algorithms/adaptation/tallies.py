"""Errors of a diarization against annotations, in a form that adds up over folds."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from daylong.algorithms.adaptation.folds import by_clip
from daylong.algorithms.adaptation.parts import SOUNDS, Part
from daylong.algorithms.scoring import Score, pool, score
from daylong.turns import (
    Sound,
    Span,
    Turn,
    VoiceType,
    crop,
    intersect,
    solo_turns,
    subtract,
    total_duration,
    union,
)

_ADULTS = (VoiceType.WOMAN, VoiceType.MAN)


class Tally(NamedTuple):
    score: Score
    # (4, 5) seconds of each annotated type, speaking alone, given to each type or to nobody
    confusion: np.ndarray
    types: np.ndarray  # (4, 3) seconds annotated, found, and both
    sounds: np.ndarray  # (3, 3) likewise, in the order of SOUNDS
    words: np.ndarray  # (n_clips, 2) adults' transcribed words, and the syllables or words counted

    def error(self, part: Part) -> float:
        """Return a percentage, or NaN if nothing of the part is annotated."""
        if part is Part.SPEECH:
            return self.score.percent(self.score.miss + self.score.false_alarm)
        if part is Part.INDIVIDUALS:
            # DER alone would be content to lose everybody who says little.
            return (2 * self.score.der + self.score.jer) / 3
        if part is Part.TYPES:
            found = self.confusion[:, :-1]
            return 100 - mean_f(np.column_stack([found.sum(1), found.sum(0), found.diagonal()]))
        if part is Part.WORDS:
            words, counted = self.words.T
            wrong = np.abs(words - counted).sum()
            return float(100 * wrong / words.sum()) if words.any() else math.nan
        return 100 - mean_f(self.sounds[[list(SOUNDS).index(part)]])


def mean_f(seconds: np.ndarray) -> float:
    """Return the mean F-score of the annotated labels, given seconds annotated, found and both."""
    annotated, found, both = seconds[seconds[:, 0] > 0].T
    return float(np.mean(200 * both / (annotated + found))) if len(both) else math.nan


def total(tallies: Iterable[Tally]) -> Tally:
    scores, *seconds, words = zip(*tallies, strict=True)
    confusion, types, sounds = (np.sum(own, 0) for own in seconds)
    return Tally(pool(scores), confusion, types, sounds, np.concatenate(words))


def tally(ref: Sequence[Turn], hyp: Sequence[Turn], clips: Sequence[Span]) -> Tally:
    """Compare one recording's turns, electronic sound among them, within its clips."""
    ref, hyp = crop(ref, clips), crop(hyp, clips)
    said, found = ([t for t in side if t.sound is not Sound.ELECTRONIC] for side in (ref, hyp))
    uncoded = [turn for turn in said if turn.sound is None]
    sounds = [
        _seconds(ref, hyp, lambda turn, sound=sound: turn.sound is sound, unknown)  # type: ignore[misc]
        for sound, unknown in zip(SOUNDS.values(), (uncoded, uncoded, []), strict=True)
    ]
    untyped = [turn for turn in said if turn.voice_type is None]
    types = [
        _seconds(said, found, lambda turn, kind=kind: turn.voice_type is kind, untyped)  # type: ignore[misc]
        for kind in VoiceType
    ]
    words = np.array(
        [*map(_words, by_clip(said, clips), by_clip(found, clips), clips, strict=True)]
    )
    seconds = _confusion(said, found), np.array(types), np.array(sounds)
    return Tally(score(said, found), *seconds, words[words[:, 0] > 0])


def _seconds(
    ref: Sequence[Turn], hyp: Sequence[Turn], has: Callable[[Turn], bool], unknown: Sequence[Turn]
) -> tuple[float, float, float]:
    annotated = union(turn for turn in ref if has(turn))
    found = subtract((turn for turn in hyp if has(turn)), subtract(unknown, annotated))
    both = intersect(annotated, found)
    return total_duration(annotated), total_duration(found), total_duration(both)


def _confusion(ref: Sequence[Turn], hyp: Sequence[Turn]) -> np.ndarray:
    solo, rows = solo_turns(ref), []
    given = [union(turn for turn in hyp if turn.voice_type is kind) for kind in VoiceType]
    for kind in VoiceType:
        own = union(turn for turn in solo if turn.voice_type is kind)
        shares = [*(intersect(own, spans) for spans in given), subtract(own, hyp)]
        rows.append(list(map(total_duration, shares)))
    return np.array(rows)


def _words(ref: Sequence[Turn], hyp: Sequence[Turn], clip: Span) -> tuple[float, float]:
    """Return the clip's adult words, and the syllables counted outside untranscribed turns."""
    adults = [turn for turn in ref if turn.voice_type in _ADULTS]
    transcribed = subtract([clip], [turn for turn in adults if turn.words is None])
    counted = crop((turn for turn in hyp if turn.voice_type in _ADULTS), transcribed)
    return sum(turn.words or 0 for turn in adults), sum(turn.syllables or 0 for turn in counted)


def helps(before: Sequence[Tally], after: Sequence[Tally], error: Callable[[Tally], float]) -> bool:
    """Say whether the error falls whichever fold is left out, so that one lucky fold is too few."""

    def without(fold: int, tallies: Sequence[Tally]) -> float:
        return error(total([*tallies[:fold], *tallies[fold + 1 :]]))

    return all(without(fold, after) < without(fold, before) for fold in range(len(before)))
