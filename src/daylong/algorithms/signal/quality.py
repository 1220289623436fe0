"""Faults of a recorder that show in a few seconds of its sound."""

from collections.abc import Sequence

import numpy as np

_BELOW_4_KHZ, _ABOVE_4_KHZ = (2400, 3400), (4500, 5500)
_FRAME = 512
_MOST_SPECTRA = 256  # An even sample of the frames shows the band as well as all of them.
_DEEPEST_DROP = 99.0


def sound_signs(excerpts: Sequence[np.ndarray], rate: int) -> dict[str, float]:
    """Return `clipped_share` and `drop_at_4khz_db`, or nothing if the excerpts hold no sound."""
    stacked = whole_frames(excerpts, _FRAME)
    if not stacked.any():
        return {}
    return {
        "clipped_share": round(_clipped_share(stacked), 5),
        "drop_at_4khz_db": round(_drop_at_4khz(stacked, rate), 1),
    }


def whole_frames(excerpts: Sequence[np.ndarray], size: int) -> np.ndarray:
    """Cut the excerpts into frames, (n, size), none of which spans two of them."""
    parts = [own[: len(own) // size * size].reshape(-1, size) for own in excerpts]
    return np.concatenate([np.empty((0, size), np.float32), *parts])


def _clipped_share(samples: np.ndarray) -> float:
    """Return the share of samples piled up at the ceiling, which may lie below full scale."""
    levels = np.abs(samples)
    ceiling = min(levels.max(), 1)
    at_ceiling = np.count_nonzero(levels >= 0.99 * ceiling)
    just_below = np.count_nonzero(levels >= 0.95 * ceiling) - at_ceiling
    return int(at_ceiling) / samples.size if at_ceiling > just_below else 0.0


def _drop_at_4khz(frames: np.ndarray, rate: int) -> float:
    """Return by how many decibels the band above 4 kHz is weaker than the band below."""
    sounding = np.flatnonzero(frames.any(axis=1))
    sample = frames[sounding[:: 1 + len(sounding) // _MOST_SPECTRA]]
    power = np.square(np.abs(np.fft.rfft(sample * np.hanning(_FRAME)))).sum(axis=0)
    hertz = np.fft.rfftfreq(_FRAME, 1 / rate)
    below, above = (
        power[(hertz >= low) & (hertz <= high)].sum() for low, high in (_BELOW_4_KHZ, _ABOVE_4_KHZ)
    )
    return min(float(10 * np.log10(below / above)), _DEEPEST_DROP) if above else _DEEPEST_DROP
