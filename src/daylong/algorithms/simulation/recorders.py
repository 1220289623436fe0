"""A recorder's faults. They befall a whole scene, so that they say nothing of who is in it.

All but clipping work on mel energies, (n_ticks, n_bins), which is far quicker than on samples.
"""

import numpy as np

from daylong.algorithms.signal.features import FbankSettings

_MELS = FbankSettings()
_LOW, _HIGH = np.log1p(np.array([_MELS.low_freq, _MELS.top_freq]) / 700)
_HERTZ = 700 * np.expm1(np.linspace(_LOW, _HIGH, _MELS.num_mel_bins + 2)[1:-1])
_LEAKAGE = 1e-7  # of a filter's stop band


def record(rng: np.random.Generator, energies: np.ndarray) -> np.ndarray:
    """Return the energies through a random microphone, which now and then has a fault or two."""
    gains = colour(rng, 0.5)
    if rng.random() < 0.16:  # a low sample rate
        top = rng.uniform(3400, 4000) if rng.random() < 0.75 else rng.uniform(4000, 7000)
        gains /= 1 + (_HERTZ / top) ** rng.uniform(30, 120)
    if rng.random() < 0.16:  # no bass
        gains /= 1 + (rng.uniform(150, 550) / _HERTZ) ** rng.uniform(4, 14)
    if rng.random() < 0.12:  # cloth over the microphone
        gains *= 10 ** -rng.uniform(1, 3) + 1 / (1 + (_HERTZ / rng.uniform(500, 2500)) ** 3)
    energies = energies * (gains + _LEAKAGE)
    return _automatic_gain(rng, energies) if rng.random() < 0.15 else energies


def colour(rng: np.random.Generator, spread: float) -> np.ndarray:
    """Return a smooth random gain for each mel bin."""
    logs = np.interp(np.linspace(0, 5, len(_HERTZ)), range(6), rng.normal(0, spread, 6))
    return np.exp(logs, dtype=np.float32)


def clip(rng: np.random.Generator, samples: np.ndarray) -> np.ndarray:
    """Cut off the peaks of 1 to 35% of the samples, and restore the level."""
    limit = np.quantile(np.abs(samples[::16]), rng.uniform(0.65, 0.99))
    clipped = samples.clip(-limit, limit)
    return clipped * (samples.std() / (clipped.std() + 1e-9))


def _automatic_gain(rng: np.random.Generator, energies: np.ndarray) -> np.ndarray:
    """Turn the gain down at once for a loud sound, and slowly up again."""
    levels = np.log(energies.sum(1) + 1e-3 * energies.sum(1).mean())
    release = np.arange(len(levels)) * rng.uniform(0.01, 0.1)
    peaks = np.maximum.accumulate(levels + release) - release
    return energies * np.exp(-rng.uniform(0.4, 0.9) * (peaks - peaks.max()), dtype="f")[:, None]
