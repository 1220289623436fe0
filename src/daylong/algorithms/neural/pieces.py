"""Cut speech into pieces in which nobody starts or stops, and note what is heard in each."""

from itertools import pairwise

import numpy as np

from daylong.algorithms.neural import activity
from daylong.algorithms.neural.segmentation import Segmentation
from daylong.algorithms.neural.speech import tidy
from daylong.algorithms.signal.vad import runs

# The columns of the cues. The first nine are probabilities, averaged over a piece.
TYPES, SPEECH, OVERLAP = activity.TYPES, activity.SPEECH, activity.OVERLAP
LOCAL_SPEAKERS = slice(6, 9)
LEVEL = 9  # energy for a tick; decibels for a piece
CHANGE = 10  # how strongly a new voice seems to start here, from 0 to about 1
WINDOW = 11  # the segmentation window in which LOCAL_SPEAKERS hold
N_CUES = 12

# The segmentation model knows real rooms and real conversation; the activity network knows
# children, cries and where a short turn ends. These are the former's shares of the log odds.
_SPEECH_SHARE, _OVERLAP_SHARE = 0.5, 0.7
_SPEECH_BIAS, _OVERLAP_BIAS = -0.2, 0.8
_SUREST = 1e-3
_REACH = 15  # ticks on either side that are compared to find a change
_TURNOVER_WEIGHT = 0.7
_CUT = 0.35  # the least sign of a change or a pause at which speech is cut
_SHORTEST, _LONGEST = 20, 160  # ticks in a piece that is cut from a longer one


def tick_cues(
    filterbanks: np.ndarray, logits: np.ndarray, segmentation: Segmentation | None
) -> np.ndarray:
    """Combine the two networks' opinions into cues for each tick, (n, N_CUES)."""
    cues, logits = np.zeros((len(logits), N_CUES)), logits.copy()
    if segmentation is not None:
        speech, overlap, local, window = (part[: len(logits)] for part in segmentation)
        logits[:, SPEECH] += _SPEECH_SHARE * (_logit(speech) - logits[:, SPEECH])
        logits[:, OVERLAP] += _OVERLAP_SHARE * (_logit(overlap) - logits[:, OVERLAP])
        cues[:, LOCAL_SPEAKERS], cues[:, WINDOW] = local, window
    logits[:, [SPEECH, OVERLAP]] += _SPEECH_BIAS, _OVERLAP_BIAS
    probabilities = (1 + np.tanh(logits / 2)) / 2
    cues[:, : OVERLAP + 1] = probabilities[:, : OVERLAP + 1]
    cues[:, LEVEL] = np.exp(filterbanks).sum(1)
    cues[cues[:, LEVEL] < 1, SPEECH] = 0  # digital silence
    windows = np.pad(cues[:, WINDOW], _REACH, "edge")
    one_window = windows[: len(cues)] == windows[2 * _REACH :]
    turnover = _turnover(cues[:, TYPES]) + _turnover(cues[:, LOCAL_SPEAKERS]) * one_window
    cues[:, CHANGE] = probabilities[:, activity.CHANGE] + _TURNOVER_WEIGHT * turnover
    return cues


def _logit(probability: np.ndarray) -> np.ndarray:
    probability = probability.clip(_SUREST, 1 - _SUREST)
    return np.log(probability / (1 - probability))


def _turnover(activities: np.ndarray) -> np.ndarray:
    """Return how much of the voices' shares passes from one to another at each tick."""
    totals = np.cumsum(np.pad(activities, ((_REACH + 1, _REACH), (0, 0)), "edge"), 0)
    sums = totals[_REACH:] - totals[:-_REACH]
    shares = sums / (sums.sum(1, keepdims=True) + 0.2 * _REACH)
    gains = shares[_REACH:][: len(activities)] - shares[: len(activities)]
    return np.minimum(gains.clip(0).sum(1), (-gains).clip(0).sum(1))


def cut(cues: np.ndarray) -> list[int]:
    """Return the ticks, from 0 to the end, that divide one stretch of speech into pieces."""
    edges = [0]
    for edge in runs(tidy(cues[:, OVERLAP] > 0.5)).ravel().tolist():
        if min(edge - edges[-1], len(cues) - edge) >= _SHORTEST / 2:
            edges.append(edge)
    edges.append(len(cues))
    doubt = cues[:, CHANGE] + 1 - cues[:, SPEECH]
    todo = list(pairwise(edges))
    while todo:
        first, stop = todo.pop()
        inner = doubt[first + _SHORTEST : max(stop - _SHORTEST, 0)]
        if inner.max(initial=0) < _CUT:
            if stop - first <= _LONGEST:
                continue
            inner = inner + _CUT * np.hanning(len(inner))  # With no reason to cut, near the middle.
        edges.append(middle := first + _SHORTEST + int(inner.argmax()))
        todo += [(first, middle), (middle, stop)]
    return sorted(edges)


def summarise(cues: np.ndarray) -> np.ndarray:
    """Return the cues, (N_CUES,), of a piece, given those of its ticks."""
    summary = cues.mean(0)
    summary[LEVEL] = 10 * np.log10(summary[LEVEL] + 1)
    summary[CHANGE], summary[WINDOW] = cues[0, CHANGE], cues[len(cues) // 2, WINDOW]
    summary[LOCAL_SPEAKERS] = cues[cues[:, WINDOW] == summary[WINDOW], LOCAL_SPEAKERS].mean(0)
    return summary
