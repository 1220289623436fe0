"""Synthetic voices for the demo and the tests: pulses and noise through formant filters.

They babble syllables, and differ in pitch, vocal tract and accent. They are far easier to tell
apart than people are.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from daylong.algorithms.signal import RATE
from daylong.turns import Turn, VoiceType

_HOP = 256
_HERTZ = np.fft.rfftfreq(2 * _HOP, 1 / RATE)
_WINDOW = np.hanning(2 * _HOP + 1)[:-1].astype(np.float32)
# A man's first three formants in five vowels and two voiced consonants. Two hisses follow them.
_FORMANTS = np.array(
    [
        *([280, 2250, 2950], [480, 1900, 2550], [730, 1200, 2500], [520, 880, 2450]),
        *([310, 800, 2300], [250, 1100, 2300], [360, 1350, 2750]),
    ]
)
_VOWELS, _HISSES = 5, np.array([[5500], [3000]])
_PITCH_AND_TRACT = {
    VoiceType.MAN: (115, 1.0),
    VoiceType.WOMAN: (205, 1.16),
    VoiceType.OTHER_CHILD: (270, 1.3),
    VoiceType.KEY_CHILD: (350, 1.45),
}


class SyntheticVoice(NamedTuple):
    voice_type: VoiceType
    pitch: float
    breath: float
    spectra: np.ndarray  # (phones, frequencies), as log amplitudes


def random_voice(rng: np.random.Generator, voice_type: VoiceType) -> SyntheticVoice:
    pitch, tract = _PITCH_AND_TRACT[voice_type] * np.exp(rng.normal(0, [0.12, 0.04]))
    upper = np.tile([3500, 4500], (len(_FORMANTS), 1))
    formants = np.hstack([_FORMANTS, upper]) * tract * np.exp(rng.normal(0, 0.05, 5))
    formants *= np.exp(rng.normal(0, 0.04, formants.shape))
    widths = (50 + 0.04 * formants) * rng.uniform(0.7, 1.4)
    heights = rng.uniform(0.45, 0.7) ** np.arange(5)
    peaks = heights[:, None] / np.hypot(1, (_HERTZ - formants[..., None]) / widths[..., None])
    voiced = peaks.sum(axis=1) / np.hypot(1, _HERTZ / 2500)
    voiced[_VOWELS:] *= 0.4
    hisses = 0.1 / np.hypot(1, (_HERTZ - _HISSES * tract**0.5) / 600)
    spectra = np.log(np.vstack([voiced, hisses]), dtype=np.float32)
    return SyntheticVoice(voice_type, pitch, rng.uniform(0.03, 0.25), spectra)


def speak(rng: np.random.Generator, voice: SyntheticVoice, seconds: float) -> np.ndarray:
    """Return float32 samples of consonant-vowel syllables, about 26 dB below full scale."""
    n_samples = round(seconds * RATE)
    n_frames = n_samples // _HOP + 2
    syllables = (n_frames // 8 + 1, 2)
    phones = rng.integers([_VOWELS, 0], [len(voice.spectra), _VOWELS], syllables).ravel()
    phones = np.repeat(phones, rng.integers([3, 6], [6, 12], syllables).ravel())[: n_frames + 2]
    shares = sliding_window_view(np.eye(len(voice.spectra), dtype=np.float32)[phones], 3, 0).mean(2)
    voicing = shares[:, : len(_FORMANTS)].sum(axis=1, keepdims=True)

    times = np.arange((n_frames + 1) * _HOP) / RATE
    knots = np.arange(0, times[-1] + 0.25, 0.25)
    pitch = np.interp(times, knots, voice.pitch * np.exp(rng.normal(0, 0.07, len(knots))))
    pulses = np.diff(np.cumsum(pitch / RATE) % 1, prepend=0) * (RATE / voice.pitch) ** 0.5
    noise = rng.standard_normal(len(times), np.float32)
    source = voicing * _frames(pulses) + (1 - voicing + voice.breath) * _frames(noise)

    frames = np.fft.irfft(np.fft.rfft(source * _WINDOW) * np.exp(shares @ voice.spectra))
    samples = (frames[:-1, _HOP:] + frames[1:, :_HOP]).ravel()[:n_samples]
    fade = np.minimum(np.minimum(times[:n_samples], seconds - times[:n_samples]) / 0.02, 1)
    return (samples * fade * 0.05 / samples.std()).astype(np.float32)


def room_noise(rng: np.random.Generator, seconds: float) -> np.ndarray:
    """Return white noise 30 to 36 dB below the voices."""
    return rng.uniform(0.0008, 0.0016) * rng.standard_normal(round(seconds * RATE), np.float32)


def converse(
    rng: np.random.Generator,
    voices: Mapping[str, SyntheticVoice],
    seconds: float,
    turn_seconds: float = 2.0,
    pause_seconds: float = 0.5,
) -> tuple[np.ndarray, list[Turn]]:
    """Return a scene in which the voices take turns, now and then overlapping, and its turns."""
    samples, turns = room_noise(rng, seconds), list[Turn]()
    names, start = [str(name) for name in rng.permutation(list(voices))], 0.2
    while start < seconds - 0.7:
        previous = turns[-1].speaker if turns else None
        others = [name for name in names if name != previous] or names
        name = names[len(turns)] if len(turns) < len(names) else str(rng.choice(others))
        end = round(min(start + 0.5 + rng.gamma(4, (turn_seconds - 0.5) / 4), seconds - 0.1), 2)
        speech = speak(rng, voices[name], end - start) * rng.uniform(0.7, 1.4)
        samples[round(start * RATE) :][: len(speech)] += speech
        turns.append(Turn(start, end, name, voices[name].voice_type))
        overlaps = len(names) > 1 and rng.random() < 0.15
        gap = -rng.uniform(0.05, 0.25) if overlaps else 0.1 + rng.exponential(pause_seconds)
        start = round(end + gap, 2)
    return samples, turns


def _frames(signal: np.ndarray) -> np.ndarray:
    return sliding_window_view(signal.astype(np.float32), 2 * _HOP)[::_HOP]
