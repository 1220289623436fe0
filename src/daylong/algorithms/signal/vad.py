"""Kaldi's energy-based voice activity detector."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class VadSettings:
    energy_threshold: float = 5.5  # log energy above which a frame is loud
    energy_mean_scale: float = 0.5  # share of the utterance's mean added to that threshold
    frames_context: int = 0  # neighbours on each side that take part in the decision
    proportion_threshold: float = 0.6  # share of them that must be loud

    def __post_init__(self) -> None:
        if self.energy_mean_scale < 0 or self.frames_context < 0:
            raise ValueError("energy_mean_scale and frames_context must not be negative")
        if not 0 < self.proportion_threshold < 1:
            raise ValueError("proportion_threshold must be between 0 and 1")


def energy_vad(log_energies: np.ndarray, settings: VadSettings) -> np.ndarray:
    """Return which frames, (n_frames,), are voiced: enough of their neighbours are loud."""
    if len(log_energies) == 0:
        return np.zeros(0, bool)
    mean = log_energies.mean(dtype=np.float64)
    loud = log_energies > settings.energy_threshold + settings.energy_mean_scale * mean
    if settings.frames_context == 0:
        return loud
    frames, totals = np.arange(len(loud)), np.r_[0, np.cumsum(loud)]
    first = np.maximum(frames - settings.frames_context, 0)
    stop = np.minimum(frames + settings.frames_context + 1, len(loud))
    return totals[stop] - totals[first] >= (stop - first) * settings.proportion_threshold


def runs(flags: np.ndarray) -> np.ndarray:
    """Return the first index and the index past the last, (n_runs, 2), of each run of True."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)
