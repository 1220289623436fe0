"""Simulated scenes that a network hears again while it is tuned, so that it does not forget.

A lab annotates few people. Tuned on them alone, a network loses the kinds of voice that they lack.
The scenes are stored as coarse filterbanks, without labels: the original's answers are the targets.
"""

from collections.abc import Sequence

import numpy as np

from daylong.algorithms.adaptation.parts import FRAME, by_tick
from daylong.algorithms.neural.activity import TICKS, by_name
from daylong.algorithms.neural.segmentation import Network

_STEP = 0.5  # of the stored log energies: about 2 dB
_FLOOR = 1e-5  # of the mean power; the networks ignore what is fainter


def pack(filterbanks: np.ndarray) -> np.ndarray:
    """Return scenes' filterbanks, (n, ticks, bins), as small integers, which compress well."""
    power = np.exp(filterbanks)
    relative = power / power.mean((1, 2), keepdims=True) / _FLOOR
    return (np.log(relative.clip(1)) / _STEP).round().astype(np.uint8)


def unpack(packed: np.ndarray, original: Network, outputs: Sequence[str]) -> np.ndarray:
    """Return the scenes as an array of `FRAME`, (n, frames), with the `original`'s logits."""
    scenes = np.zeros((len(packed), packed.shape[1] // TICKS), FRAME)
    scenes["filterbanks"] = _STEP * packed.reshape(scenes["filterbanks"].shape)
    scenes["logits"] = [by_name(original(scene[None])[0], outputs) for scene in by_tick(scenes)]
    scenes["targets"] = np.nan
    return scenes
