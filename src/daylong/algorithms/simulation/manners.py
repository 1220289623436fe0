"""Ways of using a voice, each as a new delivery of some read speech.

A manner takes the analysis of that speech and the speaker's usual pitch, in hertz.
"""

from collections.abc import Callable

import numpy as np

from daylong.algorithms.simulation.vocoder import FRAME_RATE, Analysis, Delivery

Manner = Callable[[np.random.Generator, Analysis, float], Delivery]

_MOST_FRAMES = 450
_SILENT = -70.0  # decibels
_SCALE = np.array([-7, -5, -3, -1, 0, 2, 4, 5, 7, 9])  # semitones


def talk(rng: np.random.Generator, speech: Analysis, pitch: float) -> Delivery:
    """Ordinary talk, from flat and quick to lively and slow, in a low voice or a high one."""
    places = _paced(rng, np.full(len(speech.voiced), rng.uniform(0.75, 1.3)))
    octaves = rng.uniform(0.7, 1.7) * _at(speech.octaves, places) + _wander(rng, places, 30, 0.08)
    octaves += rng.uniform(-0.5, 0.45)
    return Delivery(places, pitch * 2**octaves, 0, rng.normal(0, 1.5), rng.uniform(0, 0.5))


def coo(rng: np.random.Generator, speech: Analysis, pitch: float) -> Delivery:
    """As to a baby: high, soft and slow, with wide sweeps and some long vowels."""
    lengthening = 1 + 3 * _wander(rng, speech.voiced, 20, 0.5).clip(0) * _vowels(speech)
    places = _paced(rng, rng.uniform(0.85, 1.25) * lengthening)
    octaves = rng.uniform(0.8, 1.8) * _at(speech.octaves, places) + rng.uniform(0.1, 0.8)
    octaves += _wander(rng, places, rng.uniform(15, 40), rng.uniform(0.12, 0.38))
    hertz = pitch * 2 ** octaves.clip(-0.5, 1.7)
    return Delivery(places, hertz, 0, rng.normal(-1, 1.8), rng.uniform(0, 0.65))


def shout(rng: np.random.Generator, speech: Analysis, pitch: float) -> Delivery:
    places = _paced(rng, 1 + rng.uniform(0, 0.8) * _vowels(speech))
    octaves = _at(speech.octaves, places) + _wander(rng, places, 30, 0.12) + rng.uniform(0.3, 0.85)
    return Delivery(places, pitch * 2**octaves, 0, rng.uniform(1.5, 5), rng.uniform(0, 0.3))


def sing(rng: np.random.Generator, speech: Analysis, pitch: float) -> Delivery:
    """Vowels are held at an even level, on the notes of a tune, with vibrato."""
    from scipy.ndimage import gaussian_filter1d

    vowels = _vowels(speech)
    holding = rng.uniform(0.5, 4) * 2 ** _wander(rng, vowels, 15, 0.7)
    places = _paced(rng, 1 + holding * vowels)
    onsets = np.diff(_at(vowels, places) > 0.5, prepend=False) | (rng.random(len(places)) < 0.035)
    notes = (np.cumsum(onsets) + 1) // 2
    steps = rng.integers(3, 7) + np.cumsum(rng.integers(-2, 3, notes[-1] + 1))
    semitones = _SCALE[np.abs((steps + 9) % 18 - 9)][notes] + rng.uniform(-1, 10)
    semitones = gaussian_filter1d(semitones, rng.uniform(1, 5)) + _wander(rng, places, 10, 0.15)
    cycles = np.arange(len(places)) * rng.uniform(4.5, 6.8) / FRAME_RATE
    semitones += _wander(rng, places, 60, rng.uniform(0, 0.6)) * np.sin(2 * np.pi * cycles)
    evenness = -rng.uniform(0.3, 0.9) * _at(speech.loudness.clip(-12) * speech.voiced, places)
    hertz = pitch * 2 ** (semitones / 12)
    return Delivery(places, hertz, evenness, rng.normal(0.7, 2), rng.uniform(0, 0.4))


def laugh(rng: np.random.Generator, speech: Analysis, pitch: float) -> Delivery:
    """Bouts of four to six breathy bursts a second on one vowel, high and falling."""
    bouts = []
    for vowel in _nuclei(rng, speech, 3):
        n_frames, period = rng.integers(50, 140), rng.uniform(15, 25)
        progress = np.linspace(0, 1, n_frames)
        phase = np.cumsum(2 ** _wander(rng, progress, period, 0.15)) / period % 1
        burst = np.exp(-(((phase - 0.4) / rng.uniform(0.15, 0.3)) ** 2))
        octaves = rng.uniform(0.3, 1.2) - rng.uniform(0, 0.6) * progress - 0.4 * (phase - 0.4)
        octaves += _wander(rng, progress, period, 0.12)
        gains = rng.uniform(14, 28) * (burst - 1) - rng.uniform(0, 10) * progress
        breath = 1 - rng.uniform(0.3, 0.9) * burst
        bouts += [(np.full(n_frames, vowel), octaves, gains, breath), _pause(rng, vowel)]
    places, octaves, gains, breath = map(np.concatenate, zip(*bouts, strict=True))
    return Delivery(places.astype(float), pitch * 2**octaves, gains, rng.normal(0, 2), breath)


def babble(rng: np.random.Generator, speech: Analysis, pitch: float) -> Delivery:
    """Single vowels and syllables, some repeated; now and then a squeal or a growl."""
    sounds = []
    for vowel in _nuclei(rng, speech, 6):
        n_frames = round(np.clip(32 * rng.lognormal(0, 0.45), 14, 110))
        syllable = np.linspace(vowel - rng.integers(2, 14), vowel + rng.integers(2, 9), n_frames)
        places = np.tile(syllable, rng.choice([1, 1, 1, 1, 2, 3]) if n_frames < 35 else 1)
        height, roughness = [(0, 0), (0.9, 0), (-0.4, 0.12)][rng.choice(3, p=[0.78, 0.12, 0.1])]
        octaves = rng.normal(height, 0.14) + _wander(rng, places, rng.uniform(12, 40), 0.14)
        octaves += rng.normal(0, roughness, len(places))
        edge = np.minimum(np.arange(len(places)), np.arange(len(places))[::-1])
        gains = rng.normal(0, 3) - 22 * np.exp(-edge / rng.uniform(1, 4))
        breath = np.full(len(places), rng.uniform(0, 0.7))
        sounds += [(places, octaves, gains, breath), _pause(rng, vowel)]
    places, octaves, gains, breath = map(np.concatenate, zip(*sounds, strict=True))
    places = places.clip(0, len(speech.voiced) - 1)
    return Delivery(places, pitch * 2**octaves, gains, rng.normal(-2, 3), breath)


def _vowels(speech: Analysis) -> np.ndarray:
    return speech.voiced & (speech.loudness > -11)


def _nuclei(rng: np.random.Generator, speech: Analysis, count: int) -> np.ndarray:
    """Draw frames in the middle of vowels."""
    weights = 10 ** (speech.loudness.clip(max=0) / 6) * (speech.voiced + 1e-6)
    return rng.choice(len(weights), count, p=weights / weights.sum())


def _pause(rng: np.random.Generator, place: int) -> tuple[np.ndarray, ...]:
    """Return the places, octaves, gains and breath of a silence."""
    return tuple(np.outer([place, -2, _SILENT, 0], np.ones(rng.integers(15, 50))))


def _paced(rng: np.random.Generator, lengths: np.ndarray) -> np.ndarray:
    """Return places at which each frame lasts `lengths` frames, for a few seconds at most."""
    ends = np.cumsum(lengths)
    first = rng.uniform(0, max(ends[-1] - _MOST_FRAMES, 0))
    times = np.arange(first, min(first + _MOST_FRAMES, ends[-1]))
    return np.interp(times, ends, np.arange(len(ends)))


def _at(values: np.ndarray, places: np.ndarray) -> np.ndarray:
    return np.interp(places, np.arange(len(values)), values)


def _wander(rng: np.random.Generator, like: np.ndarray, frames: float, spread: float) -> np.ndarray:
    """Return a smooth random curve as long as `like`, which turns about once in `frames`."""
    times = np.arange(len(like)) / frames + rng.random()
    knots, before = rng.normal(0, spread, int(times[-1]) + 2), times.astype(int)
    return knots[before] + np.diff(knots)[before] * (1 - np.cos(np.pi * (times % 1))) / 2
