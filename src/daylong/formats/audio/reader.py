"""Read any stretch of a recording, on one channel at one rate, without loading the rest."""

import math
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Self

import numpy as np
import soundfile
import soxr

from daylong.algorithms.signal import RATE
from daylong.errors import InputError
from daylong.formats.audio.mixing import mean_of_channels
from daylong.formats.audio.programs import RESCUE, Pipe, ffmpeg_chunks, run_pipe
from daylong.formats.audio.sndfile import CHUNK_FRAMES, DamagedError, Sound, decode, open_sound
from daylong.formats.audio.wav import mend_header, write_wav
from daylong.formats.text import DAY, MAX_SECONDS
from daylong.turns import Span, parts_inside, union

_FILTER_MARGIN = 512  # samples at the lower rate: more than half of the resampler's filter
_VORBIS_BLOCK = 8192  # libsndfile may garble the first block after a seek


class AudioReader:
    """An open recording. Channels count from 0. None takes their mean, without cancelling.

    A source without exact random access (MP3, a pipe, anything that needs ffmpeg) is decoded on
    opening, to a 16-bit file: `copy` if that is given, or else a temporary one. That file has
    silence in place of the `excluded` stretches.
    """

    def __init__(
        self,
        source: str | Path | Pipe,
        rate: int = RATE,
        channel: int | None = None,
        copy: Path | None = None,
        excluded: Sequence[Span] = (),
    ) -> None:
        self.rate, self._channel, self._name = rate, channel, str(source)
        self._position, self._excluded = 0, excluded
        with ExitStack() as self._opened, self._explained():
            self._sound = self._open(source, copy)
            self._check_channel(self._sound.channels)
            self.num_samples = self._sound.frames * rate // self._sound.samplerate
            if not self.num_samples:
                raise InputError("holds no samples; leave it out", self._name)
            if self._sound.frames > MAX_SECONDS * self._sound.samplerate:
                problem = f"lasts more than {MAX_SECONDS // DAY} days by its header"
                raise InputError(f"{problem}; check its sample rate, or cut it", self._name)
            self._opened = self._opened.pop_all()
        self.duration = self.num_samples / rate

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._opened.close()

    def read(self, start: float = 0.0, end: float = math.inf) -> np.ndarray:
        """Return the float32 samples between two times, as far as the recording has them."""
        stop = round(min(end, self.duration) * self.rate)
        return self.read_samples(round(start * self.rate), stop)

    def read_samples(self, first: int, stop: int) -> np.ndarray:
        """Return `read()[first:stop]`, counting a negative `first` as 0."""
        first, stop = max(first, 0), min(stop, self.num_samples)
        if stop <= first:
            return np.zeros(0, np.float32)
        native = self._sound.samplerate
        if native == self.rate:
            return self._read_frames(first, stop)
        # Start where a sample of each rate falls on the same instant.
        period = self.rate // math.gcd(native, self.rate)
        margin = _FILTER_MARGIN * math.ceil(self.rate / native)
        origin = max(first - margin, 0) // period * period
        last = min((stop + margin) * native // self.rate, self._sound.frames)
        frames = self._read_frames(origin * native // self.rate, last)
        return soxr.resample(frames, native, self.rate)[first - origin : stop - origin]

    def chunks(self, allowed: Iterable[Span]) -> Iterator[np.ndarray]:
        """Yield the whole recording a minute at a time, with zeros outside `allowed`.

        The stretches are sorted and disjoint. Nothing between them is read.
        """
        regions = [(round(start * self.rate), round(end * self.rate)) for start, end in allowed]
        for origin in range(0, self.num_samples, size := 60 * self.rate):
            chunk = np.zeros(min(size, self.num_samples - origin), np.float32)
            for start, end in parts_inside((origin, origin + len(chunk)), regions):
                first, stop = int(start), int(end)
                chunk[first - origin : stop - origin] = self.read_samples(first, stop)
            yield chunk

    def _read_frames(self, first: int, stop: int) -> np.ndarray:
        origin = first
        if first != self._position and self._sound.subtype == "VORBIS":
            origin = max(first - _VORBIS_BLOCK, 0)
        samples = np.empty(stop - origin, np.float32)
        with self._explained():
            if origin != self._position:
                self._sound.seek(origin)
            self._position = -1
            for start in range(0, len(samples), CHUNK_FRAMES):
                part = samples[start : start + CHUNK_FRAMES]
                frames = np.empty((len(part), self._sound.channels), np.float32)
                if self._sound.read_into(frames) < len(part):
                    raise EOFError
                part[:] = self._one_channel(frames)
        self._position = stop
        return samples[first - origin :]

    def _open(self, source: str | Path | Pipe, copy: Path | None) -> Sound:
        is_pipe = isinstance(source, Pipe)
        path = self._temporary(copy) if isinstance(source, Pipe) else Path(source).absolute()
        if isinstance(source, Pipe):
            run_pipe(source, path)
        if not path.is_file():
            raise InputError("there is no such audio file; check the path", self._name)
        if not path.stat().st_size:
            raise InputError("empty; copy it again, or leave it out", self._name)
        stream = self._opened.enter_context(path.open("rb", buffering=0))
        try:
            sound = self._opened.enter_context(open_sound(path, stream, is_complete=is_pipe))
        except soundfile.LibsndfileError:
            is_unfinished = mend_header(stream, is_pipe) is not None
            with ffmpeg_chunks(path, self._name, is_unfinished) as (native, chunks):
                return self._decode(chunks, native, copy)
        if sound.has_random_access and not is_pipe:
            return sound
        return self._decode(decode(sound, stream), sound.samplerate, copy)

    def _decode(self, chunks: Iterable[np.ndarray], native: int, copy: Path | None) -> Sound:
        copy = copy or self._temporary()
        with copy.open("wb") as draft:
            samples = _resample(map(self._one_channel, filter(len, chunks)), native, self.rate)
            write_wav(draft, silenced(samples, self._excluded, self.rate), self.rate)
        self._channel = None
        stream = self._opened.enter_context(copy.open("rb", buffering=0))
        return self._opened.enter_context(open_sound(copy, stream))

    def _temporary(self, beside: Path | None = None) -> Path:
        folder = tempfile.TemporaryDirectory(dir=beside.parent if beside else None)
        return Path(self._opened.enter_context(folder), "audio")

    def _one_channel(self, frames: np.ndarray) -> np.ndarray:
        self._check_channel(frames.shape[1])
        chosen = frames if self._channel is None else frames[:, self._channel, None]
        if not np.isfinite(chosen).all():
            raise InputError("holds NaN or infinite samples; export it again", self._name)
        return chosen[:, 0] if chosen.shape[1] == 1 else mean_of_channels(chosen)

    def _check_channel(self, channels: int) -> None:
        if self._channel is not None and not 0 <= self._channel < channels:
            choice = "0" if channels == 1 else f"one from 0 to {channels - 1}"
            raise InputError(f"has no channel {self._channel}; choose {choice}", self._name)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except EOFError:
            raise InputError(f"shorter than its header says; {RESCUE}", self._name) from None
        except (DamagedError, soundfile.LibsndfileError) as error:
            raise InputError(f"damaged ({error}); {RESCUE}", self._name) from None
        except PermissionError:
            raise InputError("may not be read; change its permissions", self._name) from None


def silenced(
    chunks: Iterable[np.ndarray], spans: Iterable[Span], rate: int
) -> Iterator[np.ndarray]:
    """Yield the chunks with zeros in the spans, which count from the first chunk's start."""
    holes, position = union((start * rate, end * rate) for start, end in spans), 0
    for chunk in chunks:
        for first, stop in parts_inside((position, position + len(chunk)), holes):
            chunk[round(first) - position : round(stop) - position] = 0
        position += len(chunk)
        yield chunk


def _resample(chunks: Iterable[np.ndarray], native: int, rate: int) -> Iterator[np.ndarray]:
    if native == rate:
        yield from chunks
        return
    resampler = soxr.ResampleStream(native, rate, 1)
    for chunk in chunks:
        yield resampler.resample_chunk(np.ascontiguousarray(chunk))
    yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)
