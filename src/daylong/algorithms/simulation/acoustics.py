"""What happens to a voice on its way to a recorder: rooms, microphones, noise and speed."""

from collections.abc import Sequence

import numpy as np

from daylong.algorithms.signal import RATE

_RESPONSE_SAMPLES = 6400
_BAND_EDGES = np.array([0, 500, 1500, 4000, RATE])
_EQUALISER_KNOTS = np.linspace(0, np.log1p(RATE / 2 / 700), 9)


def room_tail(rng: np.random.Generator) -> np.ndarray:
    """Return the reflections of a random room, with unit energy and no direct sound.

    They are decaying noise, sparse at first, in which high frequencies die soonest.
    """
    times = np.arange(_RESPONSE_SAMPLES) / RATE
    decay_times = rng.uniform(0.15, 0.8) * np.cumprod(rng.uniform(0.7, 1.05, 4))
    density = np.clip((times / rng.uniform(0.005, 0.06)) ** 2, 0.02, 1)
    echoes = rng.standard_normal(len(times)) * (rng.random(len(times)) < density) / density**0.5
    echoes[times < rng.uniform(0.001, 0.008)] = 0
    band = np.searchsorted(_BAND_EDGES, np.fft.rfftfreq(len(times), 1 / RATE), "right") - 1
    bands = np.fft.irfft(np.fft.rfft(echoes) * (band == np.arange(4)[:, None]))
    tail = (bands * 10 ** (-3 * times / decay_times[:, None])).sum(0)
    return (tail / np.linalg.norm(tail)).astype(np.float32)


def measured_tail(response: np.ndarray) -> np.ndarray:
    """Return what follows the direct sound of a measured response, in the form of `room_tail`."""
    tail = np.zeros(_RESPONSE_SAMPLES, np.float32)
    reflections = response[np.abs(response).argmax() :][:_RESPONSE_SAMPLES]
    tail[1 : len(reflections)] = reflections[1:]
    return tail / (np.linalg.norm(tail) + 1e-9)


def room_response(tail: np.ndarray, direct_db: float | np.ndarray) -> np.ndarray:
    """Return unit-energy responses whose direct sound is `direct_db` above the reflections."""
    share = 1 / (1 + 10 ** (np.asarray(direct_db, np.float32) / 10))
    response = tail * np.sqrt(share)[..., None]
    response[..., 0] = np.sqrt(1 - share)
    return response


def equalisers(rng: np.random.Generator, count: int, spread_db: float) -> np.ndarray:
    """Return the gains, (count, 257) from 0 Hz to half the rate, of random microphones."""
    hertz = np.linspace(0, RATE / 2, 257)
    knots = rng.normal(0, spread_db, (count, len(_EQUALISER_KNOTS)))
    curves = [np.interp(np.log1p(hertz / 700), _EQUALISER_KNOTS, row) for row in knots]
    low_cut = rng.uniform(10, 60 + 40 * spread_db, (count, 1))
    high_cut = np.where(rng.random((count, 1)) < 0.12, rng.uniform(3400, 7500, (count, 1)), RATE)
    passband = 1 / np.sqrt((1 + (low_cut / (hertz + 1)) ** 4) * (1 + (hertz / high_cut) ** 40))
    return (10 ** (np.array(curves) / 20) * passband).astype(np.float32)


def muffler(rng: np.random.Generator) -> np.ndarray:
    """Return the gains, as from `equalisers`, of a closed mouth, a dummy or a blanket."""
    hertz = np.linspace(0, RATE / 2, 257, dtype=np.float32)
    return 0.02 + 1 / np.hypot(1, (hertz / rng.uniform(450, 1300)) ** 2)


def transmit(
    signals: np.ndarray, responses: np.ndarray, gains: np.ndarray, n_samples: int
) -> np.ndarray:
    """Resample signals (..., n) to `n_samples`, then pass them through rooms and microphones.

    One transform does all three, so the result is circular: the echo of the end comes back at
    the start, unless the caller appends silence. Speed changes by n / `n_samples`.
    """
    from scipy.fft import irfft, rfft

    channel = rfft(responses, n_samples)
    bins = channel.shape[-1]
    channel *= gains[..., np.linspace(0.5, gains.shape[-1] - 0.5, bins).astype(int)]
    spectra = rfft(signals)[..., :bins]
    return irfft(spectra * channel[..., : spectra.shape[-1]], n_samples)


def transmit_whole(
    signal: np.ndarray, response: np.ndarray, gains: np.ndarray, speed: float
) -> np.ndarray:
    """Like `transmit`, for one signal, whose echo is left to die away after its end."""
    from scipy.fft import next_fast_len

    n_samples = next_fast_len(round(len(signal) / speed) + len(response))
    padding = next_fast_len(round(n_samples * speed)) - len(signal)
    return transmit(np.pad(signal, (0, padding)), response, gains, n_samples)


def level(signals: np.ndarray) -> np.ndarray:
    """Return the root mean square, (..., 1), kept above zero so that it can divide."""
    return np.sqrt(np.vecdot(signals, signals) / max(signals.shape[-1], 1))[..., None] + 1e-9


def at_level(signals: np.ndarray, decibels: float | np.ndarray) -> np.ndarray:
    """Scale each signal to a level, in decibels above a root mean square of one."""
    return signals * (10 ** (np.asarray(decibels, np.float32) / 20)[..., None] / level(signals))


def excerpt(rng: np.random.Generator, sound: np.ndarray, n_samples: int) -> np.ndarray:
    """Return a random stretch of a sound, which repeats if it is too short."""
    if len(sound) < n_samples:
        sound = np.resize(sound, n_samples + len(sound))
    start = rng.integers(len(sound) - n_samples + 1)
    return sound[start : start + n_samples].astype(np.float32)


def add(audio: np.ndarray, sound: np.ndarray, start: int) -> None:
    """Mix a sound into `audio`, as far as that lasts."""
    audio[start : start + len(sound)] += sound[: max(len(audio) - start, 0)]


def steady_noises(rng: np.random.Generator, count: int) -> list[np.ndarray]:
    """Return hisses and rumbles of random colour, four seconds each."""
    hertz = np.fft.rfftfreq(4 * RATE, 1 / RATE) + 50
    white = np.fft.rfft(rng.standard_normal((count, 4 * RATE)))
    coloured = np.fft.irfft(white / hertz ** rng.uniform(0, 1.2, (count, 1)))
    return list(at_level(coloured.astype(np.float32), 0))


def background(
    rng: np.random.Generator, sounds: Sequence[np.ndarray], n_samples: int
) -> np.ndarray:
    """Return an excerpt of one of the sounds, at unit level."""
    return at_level(excerpt(rng, sounds[int(rng.integers(len(sounds)))], n_samples), 0)


def with_treble(rng: np.random.Generator, samples: np.ndarray) -> np.ndarray:
    """Give a telephone-band sound the harmonics that it lacks, by rectifying it."""
    from scipy.fft import irfft, next_fast_len, rfft

    size = next_fast_len(len(samples), real=True)
    hertz, spectrum = np.fft.rfftfreq(size, 1 / RATE), rfft(samples.astype(np.float32), size)
    upper = irfft(spectrum * (hertz > 1500), size)
    treble = irfft(rfft(np.abs(upper)) * np.clip((hertz - 3300) / 600, 0, 1), size)
    treble *= level(upper) / level(treble) * 10 ** (-rng.uniform(6, 22) / 20)
    return (samples + treble[: len(samples)]).astype(np.float32)
