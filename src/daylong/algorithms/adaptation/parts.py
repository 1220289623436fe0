"""The parts of a model that annotations can teach, and what they say about each frame."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple, Self

import numpy as np
from scipy.special import logit

from daylong.algorithms.neural import activity
from daylong.algorithms.neural.speech import SpeechSettings
from daylong.turns import Sound, Turn

_LEAST_SECONDS = 10.0  # of a label, and of its absence, from which it is learnt
_HEAVIEST = 3.0  # weight of a rare voice type's frames


class Part(StrEnum):
    SPEECH = "speech"
    TYPES = "voice types"
    CRY = "crying"
    LAUGH = "laughter"
    ELECTRONIC = "electronic sound"
    INDIVIDUALS = "individuals"
    WORDS = "words"


# The activity network's outputs that belong to a part. The other parts are settings.
COLUMNS = {
    Part.SPEECH: [activity.SPEECH, activity.OVERLAP, activity.CHANGE],
    Part.TYPES: list(range(len(activity.VOICE_TYPES))),
    Part.CRY: [activity.CRY],
    Part.LAUGH: [activity.LAUGH],
    Part.ELECTRONIC: [activity.ELECTRONIC],
}
SOUNDS = {Part.CRY: Sound.CRY, Part.LAUGH: Sound.LAUGH, Part.ELECTRONIC: Sound.ELECTRONIC}


def known_targets(turns: Sequence[Turn], n_frames: int, has_individuals: bool) -> np.ndarray:
    """Return each frame's right answers, (n_frames, N_OUTPUTS), with NaN where none is known.

    Times count from the first frame. Types are asked only where somebody speaks.
    """

    def during(some: Sequence[Turn]) -> np.ndarray:
        return activity.frame_targets(some, n_frames)[:, activity.SPEECH] > 0

    targets = activity.frame_targets(turns, n_frames)
    untyped = during([turn for turn in turns if turn.voice_type is None])
    targets[untyped | (targets[:, activity.SPEECH] < 1), activity.TYPES] = np.nan
    uncoded = during([turn for turn in turns if turn.sound is None])
    for column in (activity.CRY, activity.LAUGH):
        targets[uncoded & (targets[:, column] == 0), column] = np.nan
    if not has_individuals:
        targets[:, activity.CHANGE] = np.nan
    return targets


class Amounts(NamedTuple):
    """For each output, the frames that are annotated with it, and as being without it."""

    present: np.ndarray  # (N_OUTPUTS,)
    absent: np.ndarray  # (N_OUTPUTS,)

    @classmethod
    def of(cls, targets: Iterable[np.ndarray]) -> Self:
        return cls(*np.sum([np.nansum([own, 1 - own], 1) for own in targets], 0))

    @property
    def teachable(self) -> np.ndarray:
        return np.minimum(*self) * activity.FRAME_SECONDS >= _LEAST_SECONDS

    def balance(self, types: np.ndarray) -> np.ndarray:
        """Weigh frames' types, (..., 4), so that one that is seldom annotated is not unlearnt.

        Full balance would go too far: a lab's two men would draw in its low-voiced women.
        """
        amounts = self.present[activity.TYPES]
        even = amounts.sum() / max(np.count_nonzero(amounts), 1)
        by_type = np.minimum(np.sqrt(even / amounts.clip(1)), _HEAVIEST)
        weights = (types * by_type).max(-1, keepdims=True)
        return np.where(weights > 0, weights, 1)


def offsets(settings: SpeechSettings) -> np.ndarray:
    """Return what the settings add to the logits of sounds before comparing them with zero."""
    added = np.zeros(activity.N_OUTPUTS, np.float32)
    added[activity.CRY] = settings.cry_bias
    added[activity.ELECTRONIC] = -logit(settings.electronic_threshold)
    return added
