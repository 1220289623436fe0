"""Cut speech into sliding windows, and turn labelled windows back into turns."""

import math
from dataclasses import dataclass

import numpy as np

from daylong.algorithms.signal.vad import runs
from daylong.turns import Span, Turn, merge_turns

_TOLERANCE = 9e-4  # Tables hold milliseconds, so a shorter remainder must not add a window.
_VOICED_SHARE = 0.8  # of a training region


@dataclass(frozen=True)
class WindowSettings:
    length: float = 1.5  # seconds in a window to diarize
    shift: float = 0.75  # seconds from one such window to the next
    train_length: float = 3.0  # seconds in a PLDA training example
    train_shift: float = 10.0  # seconds from one example to the next
    train_min_length: float = 1.5  # shorter regions give no example; at most train_length counts

    def __post_init__(self) -> None:
        if not 0.01 <= self.shift <= self.length:
            raise ValueError("shift must be between 0.01 and length, so that no speech is skipped")
        if min(self.train_length, self.train_shift) < 0.01 or self.train_min_length < 0:
            raise ValueError("train_length and train_shift must be at least 0.01 seconds")


def sliding_windows(start: float, end: float, length: float, shift: float) -> list[Span]:
    """Return full windows while more than one remains, and then the remainder, as Kaldi does."""
    n_full = max(0, math.ceil((end - start - length - _TOLERANCE) / shift))
    starts = (start + index * shift for index in range(n_full + 1))
    return [(first, min(first + length, end)) for first in starts if first < end]


def training_windows(
    voiced: np.ndarray, frame_shift: float, settings: WindowSettings
) -> list[Span]:
    """Return PLDA examples, in seconds from the start of an utterance's frames, (n_frames,)."""
    length = settings.train_length
    shortest = min(settings.train_min_length, length) - _TOLERANCE
    examples = []
    for start, end in (runs(_widen(voiced)) * frame_shift).tolist():
        if end - start >= shortest:
            examples += [
                (first, last) if last - first >= shortest else (max(start, last - length), last)
                for first, last in sliding_windows(start, end, length, settings.train_shift)
            ]
    return examples


def _widen(voiced: np.ndarray) -> np.ndarray:
    """Pad every voiced run equally, until a fifth of what the runs cover is silence."""
    if not voiced.any():
        return voiced
    frames = np.arange(len(voiced))
    previous = np.maximum.accumulate(np.where(voiced, frames, -np.inf))
    following = np.minimum.accumulate(np.where(voiced, frames, np.inf)[::-1])[::-1]
    distances = np.minimum(frames - previous, following - frames)
    wanted = min(len(voiced), math.ceil(voiced.sum() / _VOICED_SHARE))
    return distances <= np.partition(distances, wanted - 1)[wanted - 1]


def share_overlaps(spans: np.ndarray, segments: np.ndarray) -> np.ndarray:
    """Return each window's own time, (n, 2): neighbours in one segment meet halfway.

    `spans`, (n, 2), are in any order. `segments`, (n,), names the stretch of speech that each
    was cut from. Windows of different segments may overlap, and still do afterwards.
    """
    order = np.lexsort((spans[:, 1], spans[:, 0], segments))
    earlier, later = order[:-1], order[1:]
    meet = (segments[earlier] == segments[later]) & (spans[later, 0] < spans[earlier, 1])
    earlier, later = earlier[meet], later[meet]
    own = spans.astype(float)
    own[earlier, 1] = own[later, 0] = (spans[earlier, 1] + spans[later, 0]) / 2
    return own


def windows_to_turns(spans: np.ndarray, segments: np.ndarray, speakers: list[str]) -> list[Turn]:
    """Return one recording's turns, given each window's speaker. See `share_overlaps`."""
    own = share_overlaps(spans, segments).tolist()
    return merge_turns(
        Turn(start, end, who) for (start, end), who in zip(own, speakers, strict=True)
    )
