"""The activity network's outputs: one row for each 40 ms, one column for each question."""

from collections.abc import Sequence

import numpy as np

from daylong.turns import Turn, VoiceType, to_frame

FRAME_SECONDS = 0.04

VOICE_TYPES = tuple(VoiceType)
TYPES = slice(0, len(VOICE_TYPES))  # Is a voice of this type heard?
SPEECH, OVERLAP, CHANGE = range(len(VOICE_TYPES), len(VOICE_TYPES) + 3)
OUTPUTS = (*VOICE_TYPES, "speech", "overlap", "change")
N_OUTPUTS = len(OUTPUTS)

_TICKS = 4  # in a frame
_CHANGE_TICKS = 8  # on either side of a change


def frame_targets(turns: Sequence[Turn], n_frames: int) -> np.ndarray:
    """Return the right answers, (n_frames, N_OUTPUTS), as the share of each frame.

    A change is the start of a turn by someone other than the last to start one.
    """
    ticks = np.zeros((n_frames * _TICKS, N_OUTPUTS), np.float32)
    last_speaker, last_end = None, -np.inf
    for turn in sorted(turns, key=lambda turn: turn.start):
        first, stop = (to_frame(time, FRAME_SECONDS / _TICKS) for time in turn[:2])
        ticks[first:stop, OVERLAP] = np.maximum(*ticks[first:stop, [SPEECH, OVERLAP]].T)
        ticks[first:stop, SPEECH] = 1
        if turn.voice_type is not None:
            ticks[first:stop, VOICE_TYPES.index(turn.voice_type)] = 1
        if turn.speaker != last_speaker and turn.start < last_end + 0.5:
            ticks[max(first - _CHANGE_TICKS, 0) : first + _CHANGE_TICKS, CHANGE] = 1
        last_speaker, last_end = turn.speaker, max(last_end, turn.end)
    return ticks.reshape(n_frames, _TICKS, N_OUTPUTS).mean(1)
