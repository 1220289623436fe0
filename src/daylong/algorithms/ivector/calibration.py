"""Where clustering stops: the kinds of threshold, and two Gaussians fitted to unlabelled scores."""

import math
import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from daylong.algorithms.ivector.plda import PairScores

# A log-likelihood ratio, one of THRESHOLD_NAMES, or the paper's scale, as in "paper:0.7".
Threshold = float | str
THRESHOLD_NAMES = ("calibrated", "per_recording", "pooled", "tuned", "known_count")

_BINS = 128
_SAMPLED_ROWS = 500
_SAMPLED_COLUMNS = 2000
_EM_PASSES = 100


@dataclass(frozen=True)
class AhcSettings:
    # An LLR; "paper:0.7"; "calibrated", "per_recording" or "pooled"; "tuned"; or "known_count".
    threshold: float | str = "calibrated"
    num_speakers: int | None = None  # in every recording; it overrides the threshold

    def __post_init__(self) -> None:
        check_threshold(self.threshold)
        if self.num_speakers is not None and self.num_speakers < 1:
            raise ValueError("num_speakers must be at least 1")


@dataclass(frozen=True)
class PairScoreSettings:
    target_energy: float = 0.1  # share of a recording's variance that its PCA keeps; 1 is no PCA

    def __post_init__(self) -> None:
        if not 0 < self.target_energy <= 1:
            raise ValueError("target_energy must be above 0 and at most 1")


class TwoGaussians(NamedTuple):
    """Different-speaker and then same-speaker scores. They share a variance."""

    weights: np.ndarray  # (..., 2)
    means: np.ndarray  # (..., 2)
    variance: np.ndarray  # (...)

    @property
    def threshold(self) -> np.ndarray:
        """The score that is as likely under one as under the other."""
        return self.means.mean(axis=-1)


def paper_distance(threshold: Threshold) -> float | None:
    """Return 0.7 for "paper:0.7", and None for any other kind of threshold."""
    match = re.fullmatch(r"paper:(0?\.\d+)", str(threshold))
    return float(match[1]) if match else None


def check_threshold(threshold: Threshold) -> None:
    if isinstance(threshold, str):
        valid = threshold in THRESHOLD_NAMES or paper_distance(threshold) is not None
    else:
        valid = math.isfinite(threshold)
    if not valid:
        raise ValueError(
            f"threshold is {threshold!r}; give a number, a distance below 1 as in 'paper:0.7',"
            f" or one of {', '.join(THRESHOLD_NAMES)}"
        )


def score_histogram(scores: PairScores) -> tuple[np.ndarray, np.ndarray]:
    """Return bin centres and how many pairs score near each, from a sample if there are many."""
    n_items = len(scores.left)
    rows = np.arange(0, n_items, 1 + n_items // _SAMPLED_ROWS)
    columns = np.arange(0, n_items, 1 + n_items // _SAMPLED_COLUMNS)
    sample = (scores.left[rows] @ scores.right[columns].T)[rows[:, None] != columns]
    if n_items < 3:  # One pair has no spread to fit.
        return np.zeros(_BINS), np.zeros(_BINS)
    counts, edges = histogram(sample)
    return (edges[:-1] + edges[1:]) / 2, counts * (math.comb(n_items, 2) / len(sample))


def histogram(
    values: np.ndarray, weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Return counts and edges. The range is padded, as values may differ by rounding alone."""
    low, high = (float(values.min()), float(values.max())) if len(values) else (0, 0)
    return np.histogram(values.astype(float), _BINS, (low - 1e-3, high + 1e-3), weights=weights)


def fit_two_gaussians(
    centres: np.ndarray, counts: np.ndarray, passes: int = _EM_PASSES
) -> TwoGaussians:
    """Fit histograms, (..., n_bins), all at once by EM. None may be empty."""
    shares = counts / counts.sum(axis=-1, keepdims=True)
    mean = np.vecdot(shares, centres)[..., None]
    offsets = centres - mean
    total_variance = np.maximum(np.vecdot(shares, offsets**2)[..., None], 1e-6)
    variance, weight = total_variance, np.full_like(mean, 0.5)
    low, high = -np.sqrt(variance), np.sqrt(variance)
    for _ in range(passes):
        odds = (high - low) / variance * (offsets - (low + high) / 2) + np.log(
            weight / (1 - weight)
        )
        upper = shares * (1 + np.tanh(odds / 2)) / 2
        weight = np.clip(upper.sum(axis=-1, keepdims=True), 1e-9, 1 - 1e-9)
        moment = np.vecdot(upper, offsets)[..., None]
        low, high = -moment / (1 - weight), moment / weight
        variance = np.maximum(total_variance + low * high, 1e-6)
    weights, means = np.concatenate([1 - weight, weight], -1), np.concatenate([low, high], -1)
    return TwoGaussians(weights, mean + means, variance[..., 0])
