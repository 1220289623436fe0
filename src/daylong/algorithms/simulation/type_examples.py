"""Excerpts of single voices of each kind, on which to learn what an x-vector says of its type."""

from collections.abc import Iterator

import numpy as np

from daylong.algorithms.simulation import acoustics, scenes
from daylong.algorithms.simulation.bank import SoundBank
from daylong.turns import VoiceType

_TYPES = (VoiceType.KEY_CHILD, *[VoiceType.OTHER_CHILD] * 2, *[VoiceType.WOMAN] * 3, VoiceType.MAN)
_SAMPLES = (6400, 9600, 16000, 24000)


def single_voices(bank: SoundBank, count: int) -> Iterator[tuple[np.ndarray, VoiceType]]:
    """Yield excerpts as long as pieces are, each in its own room and noise."""
    for number in range(count):
        rng, voice_type = np.random.default_rng([number, 4]), _TYPES[number % len(_TYPES)]
        (person,) = scenes.cast(rng, bank, [voice_type])
        voice = person.voices[str(rng.choice(list(person.voices)))]
        if person.cries and rng.random() < 0.5:
            voice = person.cries
        n_samples = int(rng.choice(_SAMPLES))
        speed = 1 if voice.is_infant else person.speed
        # A round number of samples is quicker to transform.
        excerpt = acoustics.excerpt(rng, voice.samples, 160 * round(n_samples * speed / 160))
        yield 0.03 * bank.disturb(rng, bank.in_rooms(rng, excerpt[None], n_samples))[0], voice_type
