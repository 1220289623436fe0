"""Open files with libsndfile, and catch the cases in which it silently loses a file's end."""

import io
import os
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

import numpy as np
import soundfile

from daylong.formats.audio.wav import mend_header

CHUNK_FRAMES = 1 << 18

_UNKNOWN_LENGTH = (1 << 63) - 1
_MP3_FRAME_COUNT = re.compile(rb"\0{8}(Xing|Info)\0\0\0[\x01\x03\x05\x07\x09\x0b\x0d\x0f]")
_SPHERE_FRAMES = re.compile(rb"sample_count -i (\d+)")
_LOGGED_SIZES = re.compile(r"(?:SSND|riff) : (\d+) \(should be (\d+)\)")
_UNSUPPORTED = 4  # SF_ERR_UNSUPPORTED_ENCODING
_ID3V1_BYTES = 128
_TRAILING_TAG_BYTES = 8192
_LARGEST_OGG_PAGE = 65307
_JOINED = "more follows the end of the audio, as when files have been joined"


class DamagedError(Exception):
    """The samples cannot all be decoded. The message says how that shows."""


class Sound(soundfile.SoundFile):
    """A file open for reading, which may be one that can only be read from start to end."""

    def seekable(self) -> bool:
        return False  # or soundfile seeks after each read, which resets an MP3 decoder

    @property
    def has_random_access(self) -> bool:
        return super().seekable() and self.format != "MP3" and self.frames != _UNKNOWN_LENGTH

    def read_into(self, out: np.ndarray) -> int:
        if not isinstance(self.name, _Spliced):
            return len(self.read(out=out))
        # Ctrl-C would be swallowed by the callbacks from C, were they on the main thread.
        with ThreadPoolExecutor(1) as thread:
            return len(thread.submit(self.read, out=out).result())


def open_sound(path: Path, stream: IO[bytes], is_complete: bool = False) -> Sound:
    """Open the file, of which `stream` is an unbuffered reader.

    Raises EOFError if it is cut short, and LibsndfileError if libsndfile cannot read it.
    """
    size = stream.seek(0, io.SEEK_END)
    mended = mend_header(stream, is_complete)
    stream.seek(0)
    head = stream.read(1024)
    if head.startswith(b"OggS") and _last_ogg_serial(stream) not in (head[14:18], None):
        raise DamagedError(_JOINED)
    stream.seek(0)
    with ExitStack() as unless_returned:
        sound = unless_returned.enter_context(Sound(_source(path, stream, mended)))
        if not is_complete and _is_cut_short(sound, head):
            raise EOFError
        if "ADPCM" in sound.subtype and size >= min(sound.channels, 2) << 30:
            raise soundfile.LibsndfileError(_UNSUPPORTED)  # Its 32-bit counts would overflow.
        unless_returned.pop_all()
    return sound


def decode(sound: Sound, stream: IO[bytes]) -> Iterator[np.ndarray]:
    """Yield all of a file just opened, as arrays of (frames, channels)."""
    if sound.has_random_access:
        yield from _chunks(sound)
        return
    source, has_length = _Spliced(stream), sound.frames != _UNKNOWN_LENGTH
    if sound.format == "MP3" and not _counts_its_frames(source):
        source, has_length = _Stretched(stream), False
    if isinstance(sound.name, _Spliced):
        source = sound.name
    source.seek(0)
    decoded = 0
    with Sound(source) as reopened:
        for chunk in _chunks(reopened, source):
            decoded += len(chunk)
            yield chunk
    if has_length and decoded < sound.frames:
        raise EOFError
    if source.holds_more_than(_TRAILING_TAG_BYTES):
        raise DamagedError(_JOINED)


def _source(path: Path, stream: IO[bytes], mended: tuple[bytes, int] | None) -> Any:
    if mended:
        return _Spliced(stream, *mended)
    # Given a name, libsndfile would take any `.mp3` for audio; but Windows shares no descriptors.
    return str(path) if os.name == "nt" else os.dup(stream.fileno())


def _chunks(sound: Sound, source: _Spliced | None = None) -> Iterator[np.ndarray]:
    while True:
        chunk = np.full((CHUNK_FRAMES, sound.channels), np.nan, np.float32)
        try:
            count = sound.read_into(chunk)
        except soundfile.LibsndfileError:
            if source is None or source.holds_more_than(_ID3V1_BYTES):
                raise
            yield chunk[~np.isnan(chunk[:, -1])]  # the recorder stopped within its last frame
            return
        if not count:
            return
        yield chunk[:count]


def _is_cut_short(sound: Sound, head: bytes) -> bool:
    if sound.format == "NIST" and (declared := _SPHERE_FRAMES.search(head)):
        return sound.frames < int(declared[1])
    if sound.format == "FLAC" and sound.has_random_access:
        try:
            sound.seek(sound.frames - 1)
            sound.seek(0)
        except soundfile.LibsndfileError:
            return True
    return any(int(said) > int(held) for said, held in _LOGGED_SIZES.findall(sound.extra_info))


def _last_ogg_serial(stream: IO[bytes]) -> bytes | None:
    stream.seek(max(0, stream.seek(0, io.SEEK_END) - _LARGEST_OGG_PAGE))
    serials = re.findall(rb"OggS\0.{9}(.{4})", stream.read(), re.DOTALL)
    return serials[-1] if serials else None


def _counts_its_frames(source: _Spliced) -> bool:
    """Say whether an MP3 file's first frame, which follows any tags, gives its length."""
    start = 0
    while (head := source.read(4096) or b"").startswith(b"ID3") and len(head) > 10:
        start += 10 + sum(
            byte << shift for byte, shift in zip(head[6:10], (21, 14, 7, 0), strict=True)
        )
        source.seek(start)
    return _MP3_FRAME_COUNT.search(head) is not None


class _Spliced(io.RawIOBase):
    """A file that reads as `head` followed by `stream` from `offset` on."""

    def __init__(self, stream: IO[bytes], head: bytes = b"", offset: int = 0) -> None:
        self._head, self._stream, self._shift = head, stream, offset - len(head)
        self._size = stream.seek(0, io.SEEK_END) - self._shift
        self._position = 0

    def holds_more_than(self, count: int) -> bool:
        """Read on, not counting the bytes with which recorders fill unused space."""
        while count >= 0 and (data := self.read(1 << 16)):
            count -= len(data.translate(None, b"\x00\xff"))
        return count < 0

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._size)[whence])
        return self._position

    def readinto(self, buffer: Any) -> int:
        data = self._head[self._position : self._position + len(buffer)]
        if len(data) < len(buffer):
            self._stream.seek(self._position + len(data) + self._shift)
            data += self._stream.read(len(buffer) - len(data))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


class _Stretched(_Spliced):
    """An MP3 file that claims to be far longer than it is.

    libsndfile stops at a length guessed from the first frame's bit rate, which may be hours short.
    """

    _FACTOR = 64  # more than the ratio of any two bit rates

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if whence == io.SEEK_END:
            return super().seek(self._FACTOR * self._size + offset)
        return super().seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        if self._position != self._FACTOR * self._size - _ID3V1_BYTES:
            return super().readinto(buffer)
        buffer[:] = bytes(len(buffer))  # the decoder must be able to look for a tag at the end
        return len(buffer)
