"""Run the two frame-level networks over a signal, window by window.

Both results are on one grid of 10 ms ticks.
"""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from daylong.algorithms.neural import activity
from daylong.algorithms.signal import RATE

Network = Callable[[np.ndarray], np.ndarray]

TICK = 0.01
WINDOW_SECONDS = 10.0  # what the segmentation model was trained on

_TICK_SAMPLES = round(TICK * RATE)
_WINDOW_TICKS = round(WINDOW_SECONDS / TICK)
_FRAMES, _FRAME_STEP, _FRAME_CENTRE = 589, 270, 495  # of that model; the last two in samples
# The model's classes: nobody, each of three local speakers, and each pair of them.
_POWERSET = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, 0, 1], [0, 1, 1]])
_ACTIVITY_WINDOW, _ACTIVITY_MARGIN = 175, 20  # frames


class Segmentation(NamedTuple):
    """Probabilities for each tick. Local speakers are comparable only within one window."""

    speech: np.ndarray  # (n,)
    overlap: np.ndarray  # (n,)
    local_speakers: np.ndarray  # (n, 3)
    window: np.ndarray  # (n,) numbers of the windows that `local_speakers` come from
    asked: np.ndarray  # (n,) false where the model was not run


def segment(
    model: Network,
    samples: np.ndarray,
    shift: float,
    worth: np.ndarray | None = None,
    least: float = 0.0,
) -> Segmentation:
    """Run pyannote's segmentation model on windows at most `shift` seconds apart.

    Each tick is taken from the window in which it has the most context. Given each tick's `worth`,
    a window is run only if the mean worth of its ticks is above `least`.
    """
    n_ticks = math.ceil(len(samples) / _TICK_SAMPLES)
    slack = max(n_ticks - _WINDOW_TICKS, 0)
    starts = np.linspace(0, slack, math.ceil(slack * TICK / shift) + 1).astype(int)
    padded = np.pad(samples, (0, (slack + _WINDOW_TICKS) * _TICK_SAMPLES - len(samples)))
    windows = np.lib.stride_tricks.sliding_window_view(padded, _WINDOW_TICKS * _TICK_SAMPLES)
    ticks = np.arange(n_ticks)
    window = np.searchsorted((starts[:-1] + starts[1:] + _WINDOW_TICKS) // 2, ticks, "right")
    classes = np.zeros((len(starts), _FRAMES, len(_POWERSET)), np.float32)
    classes[..., 0] = 1
    asked = np.ones(len(starts), bool)
    if worth is not None:
        asked = np.bincount(window[: len(worth)], worth - least, len(starts)) > 0
    # One at a time: the quantised model's scales depend on all of a batch, and it is no slower.
    for number in np.flatnonzero(asked):
        classes[number] = np.exp(model(windows[starts[number] * _TICK_SAMPLES][None, None]))[0]
    frames = ((ticks - starts[window] + 0.5) * _TICK_SAMPLES - _FRAME_CENTRE) / _FRAME_STEP
    chosen = classes[window, frames.round().astype(int).clip(0, _FRAMES - 1)]
    speech, overlap = 1 - chosen[:, 0], chosen[:, 4:].sum(1)
    return Segmentation(speech, overlap, chosen @ _POWERSET, window, asked[window])


def activity_frames(
    network: Network, rows: np.ndarray, a_frame: int = activity.TICKS
) -> np.ndarray:
    """Run a network window by window, and return its answer for each 40 ms.

    It reads `a_frame` of the one or more `rows` for each answer: by default, ticks' filterbanks.
    """
    n_frames, answers = len(rows) / a_frame, []
    edges = np.linspace(0, n_frames, math.ceil(n_frames / _ACTIVITY_WINDOW) + 1)
    for first, stop in pairwise(np.ceil(edges).astype(int)):
        margin = min(first, _ACTIVITY_MARGIN)
        window = rows[None, a_frame * (first - margin) : a_frame * (stop + _ACTIVITY_MARGIN)]
        answers.append(network(window)[0, margin : margin + stop - first])
    return np.concatenate(answers)


def activity_logits(network: Network, filterbanks: np.ndarray) -> np.ndarray:
    """Return the activity network's logits for each tick, (n, outputs)."""
    frames, n_ticks = activity_frames(network, filterbanks), len(filterbanks)
    centres = (np.arange(len(frames)) + 0.5) * activity.TICKS - 0.5
    return np.column_stack([np.interp(np.arange(n_ticks), centres, column) for column in frames.T])
