"""Take speech apart and put it together again with the WORLD vocoder (Morise et al., 2016).

Pitch, tempo, effort and the length of the vocal tract can then be changed one at a time.
"""

import warnings
from types import ModuleType
from typing import NamedTuple

import numpy as np

from daylong.algorithms.signal import RATE

FRAME_RATE = 100  # frames a second
_HIGHEST = 650.0  # hertz: the highest pitch that is looked for

_HERTZ = np.linspace(0, RATE / 2, 257)


class Analysis(NamedTuple):
    """One row for each frame."""

    octaves: np.ndarray  # pitch above the speaker's median, bridged where there is none
    voiced: np.ndarray
    loudness: np.ndarray  # decibels, zero at the level of the louder vowels
    envelopes: np.ndarray  # (n, 257) log power, from 0 Hz to half the rate
    pitch: float  # the median, in hertz


class Delivery(NamedTuple):
    """How to say something again. The arrays have one value for each frame of the result."""

    places: np.ndarray  # frames of the analysis, with fractions
    hertz: np.ndarray  # pitch
    gains: np.ndarray | float = 0.0  # decibels
    effort: float = 0.0  # decibels an octave that are added above 500 Hz
    breath: np.ndarray | float = 0.0  # from 0, a clear voice, to 1, a whisper


def analyse(samples: np.ndarray) -> Analysis:
    world, signal = _world(), samples / (np.abs(samples).max() + 1e-9)
    signal = signal.astype(float)
    rough, times = world.dio(
        signal, RATE, f0_ceil=_HIGHEST, frame_period=1000 / FRAME_RATE, speed=4, allowed_range=0.2
    )
    pitch = world.stonemask(signal, rough, times, RATE)
    found = np.flatnonzero(pitch)
    median = float(np.median(pitch[found])) if len(found) else 200.0
    # What lies far from the median is mostly an error of an octave.
    found = found[np.abs(np.log2(pitch[found] / median)) < 0.8]
    octaves = np.zeros(len(pitch))
    if len(found):
        octaves = np.interp(np.arange(len(pitch)), found, np.log2(pitch[found] / median))
    power = world.cheaptrick(signal, median * 2**octaves, times, RATE)[:, ::2] + 1e-12
    loudness = 10 * np.log10(power.sum(1))
    loudness -= np.percentile(loudness, 90)
    # The quick tracker drops parts of vowels, which would come out whispered.
    is_vowel = (power[:, _HERTZ < 2000].sum(1) > 0.8 * power.sum(1)) & (loudness > -18)
    return Analysis(octaves, (pitch > 0) | is_vowel, loudness, np.log(power), median)


def synthesise(
    rng: np.random.Generator, analysis: Analysis, delivery: Delivery, formants: float
) -> np.ndarray:
    """Return float32 samples, with the formants raised by the factor `formants`."""
    envelopes = _between(analysis.envelopes, delivery.places)
    envelopes = _between(envelopes.T, np.arange(len(_HERTZ)) / formants).T
    voiced = analysis.voiced[delivery.places.round().astype(int)][:, None]
    hertz = delivery.hertz * 2 ** rng.normal(0, rng.uniform(0, 0.012), len(voiced))
    decibels = delivery.effort * np.log2(np.clip(_HERTZ, 500, 4000) / 500)
    # The fundamental is strong in a soft voice and weak in a pressed one, whatever the pitch.
    fundamental = rng.normal(1 - 1.2 * delivery.effort, 3) / (
        1 + (_HERTZ / hertz[:, None] / 1.5) ** 8
    )
    decibels = voiced * (decibels + fundamental) + np.reshape(delivery.gains, (-1, 1))
    power = np.exp(envelopes + decibels * np.log(10) / 10, order="C")
    # The share of noise rises with frequency, and starts lower in a breathy voice.
    clarity = (1 - np.reshape(delivery.breath, (-1, 1))) * np.interp(
        _HERTZ, [0, 3000, RATE / 2], [rng.uniform(35, 60), rng.uniform(6, 22), 0]
    )
    noise = np.where(voiced, 10 ** (-clarity / 20), 1)
    pitch = np.where(voiced[:, 0], hertz.clip(55, 1400), 0)
    samples = _world().synthesize(pitch, power, noise, RATE, 1000 / FRAME_RATE)
    return samples.astype(np.float32)


def _between(rows: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Interpolate rows linearly. Places beyond the last row get that row."""
    before = np.minimum(places.astype(int), len(rows) - 1)
    after = np.minimum(before + 1, len(rows) - 1)
    return rows[before] + (places % 1)[:, None] * (rows[after] - rows[before])


def _world() -> ModuleType:
    with warnings.catch_warnings(action="ignore"):  # It imports the deprecated pkg_resources.
        import pyworld
    return pyworld
