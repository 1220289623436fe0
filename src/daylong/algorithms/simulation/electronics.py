"""Electronic sound: music, songs, television and talking toys, as they reach a recorder."""

import numpy as np

from daylong.algorithms.signal import RATE
from daylong.algorithms.simulation import acoustics
from daylong.algorithms.simulation.acoustics import add, at_level
from daylong.algorithms.simulation.bank import SoundBank, Voice

_HERTZ = np.linspace(0, RATE / 2, 257)
_LOUDSPEAKER_SAMPLES = 1024
_ENVELOPE_HOP = 160


def programme(rng: np.random.Generator, bank: SoundBank, seconds: float) -> np.ndarray:
    """Return something that plays throughout, at unit level."""
    n_samples, draw = round(seconds * RATE), rng.random()
    if draw < 0.1 or not bank.music:
        return _played(rng, bank, _broadcast(rng, bank, n_samples), small=True)
    sound = _music(rng, bank, n_samples)
    if draw < 0.65:
        sound += _vocals(rng, bank, n_samples)
    sound = _compressed(sound, rng.uniform(0, 0.6))
    # A good loudspeaker near the recorder changes little.
    return at_level(sound, 0) if rng.random() < 0.45 else _played(rng, bank, sound, small=False)


def _music(rng: np.random.Generator, bank: SoundBank, n_samples: int) -> np.ndarray:
    """Return one tune or, to make a denser mix, two; in any key, with any balance."""
    tunes = [_in_studio(rng, _tune(rng, bank, n_samples)) for _ in range(1 + (rng.random() < 0.2))]
    return at_level(np.sum(tunes, 0), 0)


def _tune(rng: np.random.Generator, bank: SoundBank, n_samples: int) -> np.ndarray:
    # The root keeps synthetic tunes, which are many, from crowding out real recordings.
    weights = np.sqrt([len(corpus) for corpus in bank.music])
    corpus = bank.music[rng.choice(len(weights), p=weights / weights.sum())]
    return acoustics.background(rng, corpus, n_samples)


def _vocals(rng: np.random.Generator, bank: SoundBank, n_samples: int) -> np.ndarray:
    """Return sung or rapped lines, at their level in a mix whose backing has unit level."""
    singers = [own["sing"] for part in bank.personas.values() for own in part if "sing" in own]
    raps = not singers or rng.random() < 0.12
    track = np.zeros(n_samples, np.float32)
    for gain in (1, 0.6)[: 1 + (rng.random() < 0.25 and not raps)]:
        singer = _talker(rng, bank) if raps else singers[rng.integers(len(singers))]
        track += gain * _lines(rng, [singer], n_samples, pause=rng.uniform(0.1, 0.8))
    for delay in rng.choice([0.025, 0.04, 0.12, 0.3], rng.integers(3)):  # doubling and echo
        track += rng.uniform(0.15, 0.6) * np.roll(track, round(delay * RATE))
    level_db = rng.uniform(-6, 1) if raps else rng.uniform(-6, 5)
    return at_level(_in_studio(rng, _compressed(track, rng.uniform(0.2, 0.7))), level_db)


def _broadcast(rng: np.random.Generator, bank: SoundBank, n_samples: int) -> np.ndarray:
    """Return even, unbroken talk, mostly over music or effects."""
    talkers = [_talker(rng, bank) for _ in range(rng.integers(1, 3))]
    sound = at_level(_compressed(_lines(rng, talkers, n_samples, 0.25), rng.uniform(0.4, 0.8)), 0)
    if bank.music and rng.random() < 0.8:
        sound += at_level(_tune(rng, bank, n_samples), -rng.uniform(0, 10))
    if rng.random() < 0.3:
        sound += at_level(acoustics.background(rng, bank.noises, n_samples), -rng.uniform(5, 20))
    return sound


def _talker(rng: np.random.Generator, bank: SoundBank) -> Voice:
    voice = bank.voices[bank.pick(rng, 1)[0]]
    return _talker(rng, bank) if voice.is_infant else voice


def _lines(
    rng: np.random.Generator, voices: list[Voice], n_samples: int, pause: float
) -> np.ndarray:
    track, start = np.zeros(n_samples, np.float32), 0
    while start < n_samples:
        samples = voices[rng.integers(len(voices))].samples
        line = acoustics.excerpt(rng, samples, round(rng.uniform(1.5, 4) * RATE))
        add(track, at_level(line, 0), start)
        start += len(line) + round(rng.exponential(pause) * RATE)
    return track


def _compressed(sound: np.ndarray, strength: float) -> np.ndarray:
    """Even out the level: not at all at a strength of 0, and wholly at 1."""
    from scipy.ndimage import uniform_filter1d

    padded = np.pad(sound, (0, -len(sound) % _ENVELOPE_HOP)).reshape(-1, _ENVELOPE_HOP)
    power = uniform_filter1d(np.vecdot(padded, padded), 9).clip(0)
    gains = uniform_filter1d((power / (power.mean() + 1e-9) + 0.03) ** (-strength / 2), 5)
    return (padded * gains[:, None]).ravel()[: len(sound)]


def _in_studio(rng: np.random.Generator, sound: np.ndarray) -> np.ndarray:
    """Transpose a sound, equalise it, and give it the long, smooth reverberation of a record."""
    times = np.arange(min(RATE, len(sound)), dtype=np.float32) / RATE
    tail = rng.standard_normal(len(times), np.float32) * 10 ** (-3 * times / rng.uniform(0.5, 2.5))
    response = acoustics.room_response(tail / np.linalg.norm(tail), rng.uniform(2, 25))
    brightness = (1 + _HERTZ / 1000) ** rng.uniform(-0.2, 0.7)
    gains = acoustics.equalisers(rng, 1, 3.0)[0] * brightness.astype(np.float32)
    source = np.resize(sound, round(len(sound) * rng.choice([0.9, 0.96, 1, 1.08, 1.125])))
    return acoustics.transmit(source, response, gains, len(sound))


def _played(
    rng: np.random.Generator, bank: SoundBank, sound: np.ndarray, small: bool
) -> np.ndarray:
    """Play a sound through a loudspeaker across a room. A small one lacks bass, and distorts."""
    from scipy.signal import fftconvolve

    response = acoustics.room_response(rng.choice(bank.room_tails), rng.uniform(-8, 3))
    if bank.loudspeakers and (small or rng.random() < 0.6):
        own = bank.loudspeakers[rng.integers(len(bank.loudspeakers))]
        own = own[max(np.abs(own).argmax() - 32, 0) :][:_LOUDSPEAKER_SAMPLES]
        response = fftconvolve(response, own)
    gains = acoustics.equalisers(rng, 1, 3.0)[0]
    if small:
        gains /= np.hypot(1, (rng.uniform(200, 700) / (_HERTZ + 1)) ** 2)
        sound = np.tanh(at_level(sound, rng.uniform(-20, -3)))
    return at_level(acoustics.transmit(sound, response, gains, len(sound)), 0)
