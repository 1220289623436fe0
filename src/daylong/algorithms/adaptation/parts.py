"""The parts of a model that annotations can teach, and what they say about each frame."""

from collections.abc import Sequence
from enum import StrEnum

import numpy as np

from daylong.algorithms.neural import activity
from daylong.turns import Sound, Turn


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
