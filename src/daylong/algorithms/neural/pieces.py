"""Cut speech into pieces in which nobody starts or stops, and note what is heard in each."""

from itertools import pairwise

import numpy as np

from daylong.algorithms.neural import activity
from daylong.algorithms.neural.segmentation import TICK, Segmentation
from daylong.algorithms.neural.speech import SpeechSettings, steady_runs

# The columns of the cues. Unless more is said, they are probabilities, averaged over a piece.
TYPES, SPEECH, OVERLAP = activity.TYPES, activity.SPEECH, activity.OVERLAP
LOCAL_SPEAKERS = slice(6, 9)
LEVEL = 9  # energy for a tick; decibels for a piece
CHANGE = 10  # how strongly a new voice seems to start here, from 0 to about 1
WINDOW = 11  # the segmentation window in which LOCAL_SPEAKERS hold
CRY, LAUGH, ELECTRONIC = 12, 13, 14  # zero if the model has no such output
SYLLABLES = 15  # their number; NaN if the model cannot count them
N_CUES = 16

_SUREST = 1e-3
_REACH = 15  # ticks on either side that are compared to find a change


def tick_cues(
    filterbanks: np.ndarray,
    logits: np.ndarray,
    segmentation: Segmentation | None,
    settings: SpeechSettings,
) -> np.ndarray:
    """Combine the two networks' opinions into cues for each tick, (n, N_CUES).

    `logits` are in the order of `activity.OUTPUTS`. The segmentation model knows real rooms and
    real conversation; the activity network knows children, cries and where a short turn ends.
    """
    cues, logits = np.zeros((len(logits), N_CUES)), logits.copy()
    if segmentation is not None:
        differences = votes(logits, segmentation) - logits[:, [SPEECH, OVERLAP]]
        logits[:, [SPEECH, OVERLAP]] += differences * (
            settings.speech_share,
            settings.overlap_share,
        )
        cues[:, LOCAL_SPEAKERS] = segmentation.local_speakers[: len(cues)]
        cues[:, WINDOW] = segmentation.window[: len(cues)]
    biases = settings.speech_bias, settings.overlap_bias, settings.cry_bias
    logits[:, [SPEECH, OVERLAP, activity.CRY]] += biases
    probabilities = probability(logits)
    cues[:, : OVERLAP + 1] = probabilities[:, : OVERLAP + 1]
    cues[:, CRY : ELECTRONIC + 1] = probabilities[:, activity.CRY : activity.ELECTRONIC + 1]
    cues[:, LEVEL], cues[:, SYLLABLES] = np.exp(filterbanks).sum(1), np.nan
    cues[cues[:, LEVEL] < 1, SPEECH] = 0  # digital silence
    windows = np.pad(cues[:, WINDOW], _REACH, "edge")
    one_window = windows[: len(cues)] == windows[2 * _REACH :]
    turnover = _turnover(cues[:, TYPES]) + _turnover(cues[:, LOCAL_SPEAKERS]) * one_window
    cues[:, CHANGE] = probabilities[:, activity.CHANGE] + settings.turnover_weight * turnover
    return cues


def votes(logits: np.ndarray, segmentation: Segmentation) -> np.ndarray:
    """Return the segmentation model's log odds of speech and overlap, (n, 2).

    Where it was not asked, they are the activity network's own.
    """
    theirs = log_odds(np.column_stack([segmentation.speech, segmentation.overlap]))[: len(logits)]
    return np.where(segmentation.asked[: len(logits), None], theirs, logits[:, [SPEECH, OVERLAP]])


def log_odds(probabilities: np.ndarray) -> np.ndarray:
    probabilities = probabilities.clip(_SUREST, 1 - _SUREST)
    return np.log(probabilities / (1 - probabilities))


def probability(logits: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(logits / 2)) / 2


def _turnover(activities: np.ndarray) -> np.ndarray:
    """Return how much of the voices' shares passes from one to another at each tick."""
    totals = np.cumsum(np.pad(activities, ((_REACH + 1, _REACH), (0, 0)), "edge"), 0)
    sums = totals[_REACH:] - totals[:-_REACH]
    shares = sums / (sums.sum(1, keepdims=True) + 0.2 * _REACH)
    gains = shares[_REACH:][: len(activities)] - shares[: len(activities)]
    return np.minimum(gains.clip(0).sum(1), (-gains).clip(0).sum(1))


def cut(cues: np.ndarray, settings: SpeechSettings) -> list[int]:
    """Return the ticks, from 0 to the end, that divide one stretch of speech into pieces."""
    shortest, longest = round(settings.shortest_piece / TICK), round(settings.longest_piece / TICK)
    overlaps = steady_runs(
        cues[:, OVERLAP] > 0.5, settings.shortest_pause, settings.shortest_speech
    )
    edges = [0]
    for edge in overlaps.ravel().tolist():
        if min(edge - edges[-1], len(cues) - edge) >= shortest / 2:
            edges.append(edge)
    edges.append(len(cues))
    doubt = cues[:, CHANGE] + 1 - cues[:, SPEECH]
    # Only a peak is a reason to cut. On a slope the first tick allowed would always win, and
    # lengths would pile up at the shortest.
    slopes = np.diff(doubt, prepend=np.inf, append=np.inf)
    reasons = doubt * ((slopes[:-1] >= 0) & (slopes[1:] <= 0))
    todo = list(pairwise(edges))
    while todo:
        first, stop = todo.pop()
        allowed = slice(first + shortest, max(stop - shortest, 0))
        inner = reasons[allowed]
        if inner.max(initial=0) < settings.cut:
            if stop - first <= longest:
                continue
            inner = inner + settings.cut * np.hanning(len(inner))  # Prefer the middle.
        edges.append(middle := first + shortest + int(inner.argmax()))
        todo += [(first, middle), (middle, stop)]
    return sorted(edges)


def summarise(cues: np.ndarray) -> np.ndarray:
    """Return the cues, (N_CUES,), of a piece, given those of its ticks."""
    summary = cues.mean(0)
    summary[LEVEL] = 10 * np.log10(summary[LEVEL] + 1)
    summary[SYLLABLES] *= len(cues)
    summary[CHANGE], summary[WINDOW] = cues[0, CHANGE], cues[len(cues) // 2, WINDOW]
    summary[LOCAL_SPEAKERS] = cues[cues[:, WINDOW] == summary[WINDOW], LOCAL_SPEAKERS].mean(0)
    return summary
