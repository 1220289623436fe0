"""Copies of an utterance as it would sound from another speaker, room or recorder."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from daylong.algorithms.simulation import acoustics
from daylong.algorithms.simulation.bank import SoundBank


@dataclass(frozen=True)
class AugmentSettings:
    speeds: tuple[float, ...] = (0.9, 1.0, 1.1)  # a copy for each; not 1 makes a new speaker
    reverberation: float = 0.6  # share of copies heard in a room
    noise: float = 0.5  # share of copies with noise
    babble: float = 0.2  # share of copies with three to seven other talkers
    noise_snr: tuple[float, float] = (3.0, 20.0)  # range, in decibels
    babble_snr: tuple[float, float] = (10.0, 20.0)  # range, in decibels
    equalisation: float = 3.5  # spread of a random microphone's gains, in decibels; 0 for none

    def __post_init__(self) -> None:
        if not self.speeds or not all(0.5 <= speed <= 2 for speed in self.speeds):
            raise ValueError("speeds must list one or more factors between 0.5 and 2")
        if not all(0 <= share <= 1 for share in (self.reverberation, self.noise, self.babble)):
            raise ValueError("reverberation, noise and babble are shares between 0 and 1")
        if self.equalisation < 0:
            raise ValueError("equalisation must not be negative")


def augment(
    rng: np.random.Generator,
    samples: np.ndarray,
    speed: float,
    bank: SoundBank,
    settings: AugmentSettings,
) -> np.ndarray:
    """Return a copy at the same level, `speed` times as fast. The bank's voices are the babble."""
    direct_db = rng.uniform(-5, 12) if rng.random() < settings.reverberation else np.inf
    response = acoustics.room_response(rng.choice(bank.room_tails), direct_db)
    gains = acoustics.equalisers(rng, 1, settings.equalisation)[0]
    if not settings.equalisation:
        gains[:] = 1
    placed = acoustics.transmit_whole(samples, response, gains, speed)[
        : round(len(samples) / speed)
    ]
    placed = acoustics.at_level(placed, 0)

    def add(sounds: Sequence[np.ndarray], count: int, snr: tuple[float, float]) -> np.ndarray:
        mixture = np.sum([acoustics.background(rng, sounds, len(placed)) for _ in range(count)], 0)
        return placed + acoustics.at_level(mixture, -rng.uniform(min(snr), max(snr)))

    if rng.random() < settings.noise:
        placed = add(bank.noises, 1, settings.noise_snr)
    if rng.random() < settings.babble:
        talkers = [voice.samples for voice in bank.voices]
        placed = add(talkers, int(rng.integers(3, 8)), settings.babble_snr)
    placed *= acoustics.level(samples)
    return placed / max(1, np.abs(placed).max(initial=0))
