"""Simulated scenes that a network hears again while it is tuned, so that it does not forget.

A lab annotates few people. Tuned on them alone, a network loses the kinds of voice that they lack.
The scenes are stored as coarse filterbanks, without labels: the original's answers are the targets.
"""

import numpy as np

_STEP = 0.5  # of the stored log energies: about 2 dB
_FLOOR = 1e-5  # of the mean power; the networks ignore what is fainter


def pack(filterbanks: np.ndarray) -> np.ndarray:
    """Return scenes' filterbanks, (n, ticks, bins), as small integers, which compress well."""
    power = np.exp(filterbanks)
    relative = power / power.mean((1, 2), keepdims=True) / _FLOOR
    return (np.log(relative.clip(1)) / _STEP).round().astype(np.uint8)


def unpack(packed: np.ndarray) -> np.ndarray:
    return _STEP * packed.astype(np.float32)
