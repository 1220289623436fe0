"""From stored cepstra to the frames that the models see: deltas, then mean normalisation."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


@dataclass(frozen=True)
class FrameSettings:
    delta_order: int = 2  # 0 adds no deltas
    delta_window: int = 3  # frames on each side
    cmn_window: int = 300  # frames whose mean is removed; 0 removes none

    def __post_init__(self) -> None:
        if not 0 <= self.delta_order <= 3 or self.delta_window < 1:
            raise ValueError("delta_order must be 0 to 3, and delta_window at least 1")
        if self.cmn_window < 0 or self.cmn_window == 1:
            raise ValueError("cmn_window must be 0, or at least 2")


def model_frames(cepstra: np.ndarray, settings: FrameSettings) -> np.ndarray:
    """Return (n_frames, (delta_order + 1) * n_ceps) for one utterance of at least one frame."""
    frames = add_deltas(cepstra, settings.delta_order, settings.delta_window)
    return sliding_cmn(frames, settings.cmn_window) if settings.cmn_window else frames


def add_deltas(features: np.ndarray, order: int, window: int) -> np.ndarray:
    """Append derivatives. As in Kaldi, every order filters the static features, edges repeated."""
    (n_frames, dim), reach = features.shape, order * window
    padded = features.take(np.arange(-reach, n_frames + reach), axis=0, mode="clip")
    shifted = np.ascontiguousarray(sliding_window_view(padded.ravel(), features.size)[::dim])
    filtered = (_delta_kernels(order, window) @ shifted).reshape(-1, n_frames, dim)
    return np.concatenate(filtered, axis=1)


def sliding_cmn(features: np.ndarray, window: int) -> np.ndarray:
    """Remove from each frame the mean of a centred window, which slides inward at the edges."""
    n_frames = len(features)
    if n_frames <= window:
        return features - features.mean(axis=0)
    first = features[:window].sum(axis=0, dtype=float, keepdims=True)
    sums = np.concatenate([first, features[window:] - features[:-window]]).cumsum(axis=0)
    means = (sums / window).astype(features.dtype)
    return features - means.take(np.arange(n_frames) - window // 2, axis=0, mode="clip")


@cache
def _delta_kernels(order: int, window: int) -> np.ndarray:
    """Return one filter an order, (order + 1, 2 * order * window + 1)."""
    steps = np.arange(-window, window + 1)
    kernels = [np.ones(1)]
    for _ in range(order):
        kernels.append(np.convolve(kernels[-1], steps / (steps @ steps)))
    padded = [np.pad(kernel, (order - index) * window) for index, kernel in enumerate(kernels)]
    return np.array(padded, np.float32)
