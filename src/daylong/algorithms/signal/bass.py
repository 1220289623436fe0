"""Give back the bass that a recorder filters out. Without it, women sound like children.

A room's background has at least as much energy at low frequencies as at middle ones. Where it has
far less, the recorder took the difference, from the voices too.
"""

from collections.abc import Sequence

import numpy as np

from daylong.algorithms.signal import RATE
from daylong.algorithms.signal.quality import whole_frames

_FRAME = 512
_HERTZ = np.fft.rfftfreq(_FRAME, 1 / RATE)
_BASS, _MIDDLE = (60, 160), (480, 850)  # hertz
_BACKGROUND = 20  # the percentile of frames that is taken to hold no voice
_FEWEST_FRAMES = 60
_CLEAR_LOSS, _ROOM_SURPLUS, _MOST_GAIN = 12.0, 3.0, 35.0  # decibels


def lost_bass(excerpts: Sequence[np.ndarray]) -> np.ndarray | None:
    """Return the decibels to add at each frequency, or None if no bass is clearly missing."""
    frames = whole_frames(excerpts, _FRAME)
    frames = frames[frames.any(axis=1)]
    if len(frames) < _FEWEST_FRAMES:
        return None
    hertz = _HERTZ[_MIDDLE[1] >= _HERTZ]
    spectra = np.abs(np.fft.rfft(frames * np.hanning(_FRAME))[:, : len(hertz)])
    background = 20 * np.log10(np.percentile(spectra, _BACKGROUND, axis=0) + 1e-9)
    loss = background[hertz >= _MIDDLE[0]].mean() - background
    if loss[(hertz >= _BASS[0]) & (hertz <= _BASS[1])].mean() < _CLEAR_LOSS:
        return None
    gains = (loss + _ROOM_SURPLUS * (1 - hertz / _MIDDLE[0])).clip(0, _MOST_GAIN)
    return np.where((hertz >= _BASS[0]) & (hertz < _MIDDLE[0]), gains, 0)


def with_bass(samples: np.ndarray, decibels: np.ndarray) -> np.ndarray:
    """Apply the gains of `lost_bass`, at half the level, which leaves room for them."""
    size = 1 << (len(samples) + _FRAME).bit_length()
    curve = np.interp(np.fft.rfftfreq(size, 1 / RATE), _HERTZ[: len(decibels)], decibels)
    gains = (10 ** (curve / 20) / 2).astype(np.float32)
    return np.fft.irfft(np.fft.rfft(samples, size) * gains)[: len(samples)].clip(-1, 1)
