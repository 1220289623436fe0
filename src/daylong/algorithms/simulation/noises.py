"""The sounds of a home that are neither a voice nor electronic."""

import numpy as np

from daylong.algorithms.signal import RATE
from daylong.algorithms.simulation import acoustics
from daylong.algorithms.simulation.acoustics import add, at_level
from daylong.algorithms.simulation.bank import SoundBank

_SHARES = (0.54, 0.12, 0.07, 0.13, 0.03, 0.11)  # of the kinds of sound, and of none


def surroundings(rng: np.random.Generator, bank: SoundBank, seconds: float) -> np.ndarray:
    """Return steady noise under a succession of sounds, about unit level, that nobody speaks."""
    n_samples = round(seconds * RATE)
    audio = acoustics.background(rng, bank.steady_noises, n_samples)
    audio *= 10 ** (-rng.uniform(0, 22) / 20)
    start = int(rng.integers(RATE))
    while start < n_samples:
        kind = (_recorded, _handling, _clatter, _breaths, _notes, None)[rng.choice(6, p=_SHARES)]
        if kind is not None:
            sound = kind(rng, bank)
            placed = bank.in_rooms(rng, sound[None], round(len(sound) / rng.choice([0.8, 1, 1.25])))
            add(audio, at_level(placed[0], rng.normal(0, 4)), start)
        start += int(rng.integers(2 * RATE, 5 * RATE))
    return audio


def _recorded(rng: np.random.Generator, bank: SoundBank) -> np.ndarray:
    """Return a recorded sound. Long ones are likelier, as brief ones serve `_handling`."""
    lengths = np.array([len(noise) for noise in bank.noises])
    noise = bank.noises[rng.choice(len(lengths), p=lengths / lengths.sum())]
    return at_level(acoustics.excerpt(rng, noise, 4 * RATE), 0)


def _handling(rng: np.random.Generator, bank: SoundBank) -> np.ndarray:
    """Return the starts of several recorded sounds, one upon another."""
    sound = np.zeros(3 * RATE, np.float32)
    for index in rng.integers(len(bank.noises), size=rng.integers(2, 9)):
        brief = at_level(bank.noises[index][: RATE // 2], rng.normal(0, 5))
        add(sound, brief * np.linspace(1, 0, len(brief)), int(rng.integers(2 * RATE)))
    return sound


def _clatter(rng: np.random.Generator, bank: SoundBank) -> np.ndarray:
    """Return knocks and rustles, as of toys, pots and the child's own clothes."""
    envelope = np.zeros(2 * RATE, np.float32)
    for start in rng.integers(len(envelope), size=rng.integers(1, 8)):
        decay = np.exp(-np.arange(RATE // 2) / (RATE * 10 ** rng.uniform(-2.5, -0.8)))
        add(envelope, decay * rng.random(), start)
    return envelope * acoustics.background(rng, bank.steady_noises, len(envelope))


def _breaths(rng: np.random.Generator, bank: SoundBank) -> np.ndarray:
    """Return swells of hiss and rumble, as of breath or a sleeve on the microphone."""
    sound = np.zeros(4 * RATE, np.float32)
    for start in rng.integers(3 * RATE, size=rng.integers(1, 5)):
        n_samples = 1600 * int(rng.integers(1, 10))
        swell = acoustics.background(rng, bank.steady_noises, n_samples)
        gains = acoustics.equalisers(rng, 1, 7.0)[0]
        swell = acoustics.transmit(swell, np.ones(1, np.float32), gains, n_samples)
        add(sound, at_level(swell * np.hanning(n_samples) ** rng.uniform(0.3, 2), 0), start)
    return sound


def _notes(rng: np.random.Generator, _bank: SoundBank) -> np.ndarray:
    """Return a few harmonic tones, level or gliding, as of a hinge, a pan or a pet."""
    times = np.arange(RATE // 2, dtype=np.float32) / RATE
    harmonics = np.arange(1, 7)[:, None]
    timbre, decay = rng.random(len(harmonics)) ** 2, np.exp(-times * rng.uniform(0, 10))
    pitches = 110 * 2 ** rng.uniform(0, 3.5, 4)
    glide = rng.integers(2) * np.interp(times, [0, 0.1, 0.3, 0.5], rng.normal(0, 0.2, 4))
    phase = (2 * np.pi * np.cumsum(np.exp(glide)) / RATE).astype(np.float32)
    tones = [timbre @ np.sin((f * harmonics).astype(np.float32) * phase) for f in pitches]
    return (np.array(tones) * decay).ravel().astype(np.float32)
