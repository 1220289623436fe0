"""Kaldi's log mel filterbank and MFCC, in float32.

Samples are floats in [-1, 1]. They are measured on Kaldi's int16 scale, so values match its own.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import as_strided

_INT16_SCALE = 32768.0
_EPSILON = np.finfo(np.float32).eps
_BLOCK_FRAMES = 128  # A block's frames and spectra stay in the processor's cache.
_GROUP_SAMPLES = 400_000  # of short signals, laid end to end
_WINDOWS: dict[str, Callable[[int], np.ndarray]] = {
    "povey": lambda length: np.hanning(length) ** 0.85,
    "hamming": np.hamming,
    "hanning": np.hanning,
    "blackman": np.blackman,
    "rectangular": np.ones,
}


@dataclass(frozen=True)
class FbankSettings:
    """Kaldi's options under Kaldi's names.

    Dither is a fixed pseudo-random sequence, so the same audio always gives the same features.
    """

    sample_frequency: int = 16000  # Hz; audio is resampled to this
    frame_length: float = 25.0  # milliseconds
    frame_shift: float = 10.0  # milliseconds
    num_mel_bins: int = 80  # triangular filters
    low_freq: float = 20.0  # Hz
    high_freq: float = 0.0  # Hz; zero or less is an offset from half the rate
    window_type: str = "povey"  # or hamming, hanning, blackman, rectangular
    preemphasis_coefficient: float = 0.97  # share of the previous sample to subtract
    snip_edges: bool = False  # keep only frames that lie wholly inside the signal
    dither: float = 0.0  # noise, in steps of 16-bit audio

    def __post_init__(self) -> None:
        if self.window_type not in _WINDOWS:
            raise ValueError(f"window_type must be one of {', '.join(_WINDOWS)}")
        if not 0 < self.shift_samples <= self.length_samples:
            raise ValueError("frame_shift must be positive and at most frame_length")
        if not 0 <= self.low_freq < self.top_freq <= self.sample_frequency / 2:
            raise ValueError("low_freq must be below high_freq, and both within half the rate")
        if self.num_mel_bins < 3:
            raise ValueError("num_mel_bins must be at least 3")
        if self.dither < 0 or not 0 <= self.preemphasis_coefficient <= 1:
            raise ValueError("dither must not be negative, and preemphasis_coefficient is 0 to 1")

    @property
    def length_samples(self) -> int:
        return int(self.sample_frequency * self.frame_length / 1000)

    @property
    def shift_samples(self) -> int:
        return int(self.sample_frequency * self.frame_shift / 1000)

    @property
    def shift_seconds(self) -> float:
        return self.shift_samples / self.sample_frequency

    @property
    def top_freq(self) -> float:
        return self.high_freq + (self.sample_frequency / 2 if self.high_freq <= 0 else 0)


@dataclass(frozen=True)
class MfccSettings(FbankSettings):
    """The defaults are those of Kaldi's DIHARD 2018 i-vector recipe."""

    num_mel_bins: int = 30  # triangular filters
    high_freq: float = 7600.0  # Hz; zero or less is an offset from half the rate
    dither: float = 1.0  # noise, in steps of 16-bit audio
    num_ceps: int = 24  # cepstra a frame
    cepstral_lifter: float = 22.0  # scales up the higher cepstra; 0 does not
    use_energy: bool = True  # log energy replaces the first cepstrum

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 1 <= self.num_ceps <= self.num_mel_bins:
            raise ValueError("num_ceps must be between 1 and num_mel_bins")


def count_frames(n_samples: int, settings: FbankSettings) -> int:
    length, shift = settings.length_samples, settings.shift_samples
    if settings.snip_edges:
        return max(0, 1 + (n_samples - length) // shift)
    return (n_samples + shift // 2) // shift


def log_mel(samples: np.ndarray, settings: FbankSettings) -> np.ndarray:
    """Return log mel energies, (..., n_frames, num_mel_bins), of signals (..., n_samples)."""
    return _log_mel(_pad(samples, settings), settings)


def log_energy(samples: np.ndarray, settings: FbankSettings) -> np.ndarray:
    """Return the log energy, (..., n_frames), of each frame about its own mean."""
    return _log_energy(_pad(samples, settings), settings)


def mfcc(samples: np.ndarray, settings: MfccSettings) -> np.ndarray:
    """Return cepstra, (..., n_frames, num_ceps), of signals (..., n_samples)."""
    return _mfcc(_pad(samples, settings), settings)


def mfcc_of_each(signals: Iterable[np.ndarray], settings: MfccSettings) -> Iterator[np.ndarray]:
    """Yield each signal's cepstra. Short ones of any lengths are far quicker laid end to end."""
    group, n_samples = [], 0
    for signal in signals:
        group.append(signal)
        n_samples += len(signal)
        if n_samples >= _GROUP_SAMPLES:
            yield from _mfcc_end_to_end(group, settings)
            group, n_samples = [], 0
    if group:
        yield from _mfcc_end_to_end(group, settings)


def _mfcc_end_to_end(signals: Sequence[np.ndarray], settings: MfccSettings) -> list[np.ndarray]:
    counts = [count_frames(len(signal), settings) for signal in signals]
    shift = settings.shift_samples
    spare = settings.length_samples // shift  # frames that would straddle two signals
    firsts = np.cumsum([0, *(count + spare for count in counts)]).tolist()
    joined = np.zeros(firsts[-1] * shift, np.float32)
    for first, signal in zip(firsts[:-1], signals, strict=True):
        padded = _pad(signal, settings)
        joined[first * shift : first * shift + len(padded)] = padded
    cepstra = _mfcc(joined, settings)
    return [cepstra[first : first + count] for first, count in zip(firsts, counts, strict=False)]


def _mfcc(padded: np.ndarray, settings: MfccSettings) -> np.ndarray:
    cepstra = _log_mel(padded, settings) @ _cepstral_basis(settings)
    if settings.use_energy:
        cepstra[..., 0] = _log_energy(padded, settings)
    return cepstra


def _pad(samples: np.ndarray, settings: FbankSettings) -> np.ndarray:
    """Return the dithered signals, mirrored or cut so that they hold exactly their frames."""
    samples = np.asarray(samples, np.float32)
    length, shift = settings.length_samples, settings.shift_samples
    n_samples = samples.shape[-1]
    n_frames = count_frames(n_samples, settings)
    if n_frames == 0:
        return samples[..., :0]
    if settings.dither:
        noise = _noise(settings.dither)
        samples = (
            samples
            + (noise if n_samples <= len(noise) else np.resize(noise, n_samples))[:n_samples]
        )
    if not settings.snip_edges:
        before = length // 2 - shift // 2
        edges = np.concatenate([np.arange(-before, 0), n_samples + np.arange(length)])
        edges %= 2 * n_samples
        mirrored = samples[..., np.minimum(edges, 2 * n_samples - 1 - edges)]
        samples = np.concatenate([mirrored[..., :before], samples, mirrored[..., before:]], -1)
    return samples[..., : (n_frames - 1) * shift + length]


def _frames(padded: np.ndarray, settings: FbankSettings) -> np.ndarray:
    """Return overlapping views, (..., n_frames, frame length)."""
    length, shift, step = settings.length_samples, settings.shift_samples, padded.strides[-1]
    shape = (*padded.shape[:-1], max(0, 1 + (padded.shape[-1] - length) // shift), length)
    return as_strided(padded, shape, (*padded.strides[:-1], shift * step, step), writeable=False)


def _blocks(frames: np.ndarray) -> Iterator[tuple[int | slice, ...]]:
    for signal in np.ndindex(frames.shape[:-2]):
        for first in range(0, frames.shape[-2], _BLOCK_FRAMES):
            yield (*signal, slice(first, first + _BLOCK_FRAMES))


def _log_mel(padded: np.ndarray, settings: FbankSettings) -> np.ndarray:
    length, factor = settings.length_samples, np.float32(settings.preemphasis_coefficient)
    n_fft = 1 << (length - 1).bit_length()
    window, filters = _window(settings), _mel_filters(settings, n_fft)
    # Overlapping frames share one pre-emphasis; each then corrects its first sample and its mean.
    emphasised = np.zeros_like(padded)
    np.multiply(padded[..., :-1], -factor, out=emphasised[..., 1:])
    emphasised += padded
    raw, frames = _frames(padded, settings), _frames(emphasised, settings)
    means = np.einsum("...i->...", raw) / np.float32(length)
    offsets, firsts = (1 - factor) * means, (1 - factor) * (raw[..., 0] - means)
    energies = np.empty((*means.shape, settings.num_mel_bins), np.float32)
    buffer = np.zeros((min(_BLOCK_FRAMES, means.shape[-1]), n_fft), np.float32)
    for place in _blocks(frames):
        block = buffer[: len(offsets[place])]
        np.subtract(frames[place], offsets[place][:, None], out=block[:, :length])
        block[:, 0] = firsts[place]
        block[:, :length] *= window
        # Without a `norm`, NumPy would transform float32 input in float64.
        parts = np.fft.rfft(block, norm="forward").view(np.float32)
        np.square(parts, out=parts)
        np.matmul(parts[:, 0:n_fft:2] + parts[:, 1:n_fft:2], filters, out=energies[place])
    energies *= np.float32((n_fft * _INT16_SCALE) ** 2)
    return _floored_log(energies)


def _log_energy(padded: np.ndarray, settings: FbankSettings) -> np.ndarray:
    frames = _frames(padded, settings)
    means = np.einsum("...i->...", frames) / np.float32(settings.length_samples)
    energies = np.empty_like(means)
    for place in _blocks(frames):
        centred = frames[place] - means[place][:, None]
        energies[place] = np.vecdot(centred, centred)
    return _floored_log(energies * np.float32(_INT16_SCALE**2))


def _floored_log(energies: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(energies, _EPSILON, out=energies), out=energies)


@cache
def _noise(dither: float) -> np.ndarray:
    # A prime length, so that the sequence never lines up with the frames again.
    noise = np.random.default_rng(0).standard_normal(32749, np.float32)
    return noise * np.float32(dither / _INT16_SCALE)


@cache
def _window(settings: FbankSettings) -> np.ndarray:
    return _WINDOWS[settings.window_type](settings.length_samples).astype(np.float32)


@cache
def _mel_filters(settings: FbankSettings, n_fft: int) -> np.ndarray:
    """Return unit-height triangles, (n_fft / 2, num_mel_bins), evenly spaced in mel."""
    mels = np.log1p(np.arange(n_fft // 2) * settings.sample_frequency / n_fft / 700)
    low, high = np.log1p([settings.low_freq / 700, settings.top_freq / 700])
    corners, width = np.linspace(low, high, settings.num_mel_bins + 2, retstep=True)
    return np.maximum(0, 1 - np.abs(mels[:, None] - corners[1:-1]) / width).astype(np.float32)


@cache
def _cepstral_basis(settings: MfccSettings) -> np.ndarray:
    """Return the liftered orthonormal DCT-II, (num_mel_bins, num_ceps)."""
    bins, orders = settings.num_mel_bins, np.arange(settings.num_ceps)
    basis = np.cos(np.pi / bins * np.outer(np.arange(bins) + 0.5, orders))
    basis *= np.sqrt(np.where(orders == 0, 1, 2) / bins)
    if lifter := settings.cepstral_lifter:
        basis *= 1 + lifter / 2 * np.sin(np.pi * orders / lifter)
    return basis.astype(np.float32)
