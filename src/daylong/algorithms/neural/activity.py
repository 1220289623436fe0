"""The activity network's outputs: one row for each 40 ms, one column for each question.

A model names its own outputs. `by_name` puts them in the order of `OUTPUTS`, which the code uses.
"""

from collections.abc import Sequence

import numpy as np

from daylong.turns import Sound, Turn, VoiceType, to_frame

FRAME_SECONDS = 0.04

VOICE_TYPES = tuple(VoiceType)
_SOUNDS = (Sound.CRY, Sound.LAUGH, Sound.ELECTRONIC)
OUTPUTS = (*map(str, VOICE_TYPES), "speech", "overlap", "change", *map(str, _SOUNDS))
N_OUTPUTS = len(OUTPUTS)
TYPES = slice(0, len(VOICE_TYPES))  # Is a voice of this type heard?
SPEECH, OVERLAP, CHANGE, CRY, LAUGH, ELECTRONIC = range(len(VOICE_TYPES), N_OUTPUTS)
TRAINED_OUTPUTS = tuple(name for name in OUTPUTS if name != Sound.LAUGH)  # No corpus has laughter.

NEVER = -20.0  # the log odds given to an output that the model lacks
TICKS = 4  # of 10 ms in a frame
_CHANGE_TICKS = 8  # on either side of a change


def by_name(logits: np.ndarray, outputs: Sequence[str]) -> np.ndarray:
    """Return logits, (n, N_OUTPUTS), given those of a model's `outputs`. Missing ones say no."""
    ordered = np.full((len(logits), N_OUTPUTS), NEVER)
    for column, name in enumerate(outputs):
        if name in OUTPUTS:
            ordered[:, OUTPUTS.index(name)] = logits[:, column]
    return ordered


def frame_targets(
    turns: Sequence[Turn], n_frames: int, outputs: Sequence[str] = OUTPUTS
) -> np.ndarray:
    """Return the right answers, (n_frames, len(outputs)), as the share of each frame.

    A change is the start of a turn by someone other than the last to start one. Cries and laughs
    are speech too; electronic sound is not.
    """
    ticks = np.zeros((n_frames * TICKS, N_OUTPUTS), np.float32)
    last_speaker, last_end = None, -np.inf
    for turn in sorted(turns, key=lambda turn: turn.start):
        first, stop = (to_frame(time, FRAME_SECONDS / TICKS) for time in turn[:2])
        if turn.sound in _SOUNDS:
            ticks[first:stop, OUTPUTS.index(turn.sound)] = 1
        if turn.sound is Sound.ELECTRONIC:
            continue
        ticks[first:stop, OVERLAP] = np.maximum(*ticks[first:stop, [SPEECH, OVERLAP]].T)
        ticks[first:stop, SPEECH] = 1
        if turn.voice_type is not None:
            ticks[first:stop, VOICE_TYPES.index(turn.voice_type)] = 1
        if turn.speaker != last_speaker and turn.start < last_end + 0.5:
            ticks[max(first - _CHANGE_TICKS, 0) : first + _CHANGE_TICKS, CHANGE] = 1
        last_speaker, last_end = turn.speaker, max(last_end, turn.end)
    frames = ticks.reshape(n_frames, TICKS, N_OUTPUTS).mean(1)
    return frames[:, [OUTPUTS.index(name) for name in outputs]]
