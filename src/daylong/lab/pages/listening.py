"""What a day's page plays: a file that holds no excluded sound, and in which a browser can seek.

A page cannot promise to stop in time: timers sleep in a hidden tab, and media keys pass them by.
So the recording itself is linked only if nothing of it is excluded and its format seeks exactly.
Otherwise the page gets a listening copy, with silence in place of the excluded stretches.
"""

import errno
import glob
import hashlib
import logging
import math
import shutil
import wave
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import soundfile

from daylong.formats.audio.reader import AudioReader
from daylong.formats.audio.wav import mend_header
from daylong.lab.days import Labelled
from daylong.recordings import identify
from daylong.runner.files import atomic
from daylong.turns import Span, parts_inside, subtract

# Browsers guess the place in an MP3 or AAC file from its bit rate, and cannot decode ADPCM.
_EXACT_SUBTYPES = {
    "WAV": ("PCM_16", "PCM_24", "FLOAT"),
    "WAVEX": ("PCM_16", "PCM_24", "FLOAT"),
    "FLAC": ("PCM_16", "PCM_24"),
    "OGG": ("VORBIS", "OPUS"),
}
_EXACT_SUFFIXES = (".wav", ".flac", ".ogg", ".opus")
_GUARD = 0.02  # seconds silenced beside an excluded stretch, into which resampling smears it
_UNKNOWN_LENGTH = 1 << 62
_NOT_AT_HAND = "was not at hand when this page was made; make it again with --audio."
_NOT_FOUND = "was not found, or this browser cannot play its format."
_NEEDS_COPY = "needs a listening copy; make this page again without --no-copies."

log = logging.getLogger(__name__)


class Choice(NamedTuple):
    """A file that someone may choose on the page."""

    name: str
    content: str  # from `identify`
    holes: Sequence[tuple[int, int]] = ()  # ranges of bytes that the page replaces with zeros


class Listening(NamedTuple):
    played: Path | None = None
    choices: Sequence[Choice] = ()
    length: float | None = None
    seekable: Path | None = None  # the recording, or failing that its copy, for excerpts
    problem: str = _NOT_AT_HAND  # what the page says of the audio if it cannot play


def prepare_listening(recording: Labelled, copy_stem: Path, may_copy: bool) -> Listening:
    """Settle what is played. A copy, if one is needed, gets a name that starts with `copy_stem`."""
    # An exclusion that runs to the end covers any audio past a length that was rounded.
    excluded = [(a, math.inf if b == recording.duration else b) for a, b in recording.excluded]
    ending = f"{_digest(excluded)}.flac"
    if (audio := recording.audio) is None or not audio.is_file():
        _remove_copies(copy_stem, unless=ending)
        return _without_audio(recording)
    length, original = _exact_length(audio), Choice(audio.name, identify(audio))
    # The name changes with the audio and its exclusions, so a copy that predates them never plays.
    copy = Path(f"{copy_stem}.{_digest(original.content, audio.stat().st_mtime_ns)}{ending}")
    _remove_copies(copy_stem, unless=copy.name)
    if length and not excluded:
        return Listening(audio, [original], length, audio, _NOT_FOUND)
    holes = _excluded_bytes(audio, excluded) if length else None
    choices = [] if holes is None else [original._replace(holes=holes)]
    if not (may_copy or copy.exists()):
        problem = "has no listening copy." if choices else _NEEDS_COPY
        return Listening(None, choices, length, audio if length else None, problem)
    if not copy.exists():
        log.info("%s: writing a listening copy into %s", audio, copy.parent)
        with AudioReader(audio, excluded=recording.excluded) as reader:
            _write_copy(reader, excluded, copy)
    choices.append(Choice(copy.name, identify(copy)))
    return Listening(copy, choices, _exact_length(copy), audio if length else copy, _NOT_FOUND)


def _without_audio(recording: Labelled) -> Listening:
    """Link a missing file all the same if it could be played as it is: its disk may come back."""
    audio = recording.audio
    if not audio or audio.suffix.lower() not in _EXACT_SUFFIXES:
        return Listening()
    if recording.excluded or not recording.content:
        return Listening()
    choice = Choice(audio.name, recording.content)
    return Listening(audio, [choice], recording.duration, problem=_NOT_FOUND)


def _remove_copies(stem: Path, unless: str) -> None:
    for path in stem.parent.glob(f"{glob.escape(stem.name)}.{'[0-9a-f]' * 16}.flac"):
        if not path.name.endswith(unless):
            path.unlink()


def _digest(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:8]


def _exact_length(audio: Path) -> float | None:
    """Return the file's seconds if browsers play it at the same times as we read it."""
    try:
        with audio.open("rb") as stream:
            if mend_header(stream):
                return None
            stream.seek(0)
            info = soundfile.info(stream)
    except soundfile.LibsndfileError, EOFError:
        return None
    is_exact = info.subtype in _EXACT_SUBTYPES.get(info.format, ()) and info.channels <= 2
    return info.duration if is_exact and info.frames < _UNKNOWN_LENGTH else None


def _excluded_bytes(audio: Path, excluded: Sequence[Span]) -> list[tuple[int, int]] | None:
    """Return where the stretches lie in a plain WAV file, or None for any other format."""
    try:
        with audio.open("rb") as stream, wave.open(stream) as sound:
            first, rate, frames = stream.tell(), sound.getframerate(), sound.getnframes()
            width = sound.getnchannels() * sound.getsampwidth()
    except wave.Error, EOFError:
        return None
    spans = [(math.floor(start * rate), end * rate) for start, end in excluded]
    return [
        (first + width * int(start), first + width * math.ceil(end))
        for start, end in parts_inside((0, frames), spans)
    ]


def _write_copy(reader: AudioReader, excluded: Sequence[Span], path: Path) -> None:
    """Write the recording as 16 kHz FLAC, without reading what is excluded."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if shutil.disk_usage(path.parent).free < 2 * reader.num_samples:
        raise OSError(errno.ENOSPC, "No space left; free some, or give --no-copies", str(path))
    guarded = [(start - _GUARD, end + _GUARD) for start, end in excluded]
    with (
        atomic(path, "wb") as stream,
        soundfile.SoundFile(
            stream.fileno(), "w", reader.rate, 1, "PCM_16", format="FLAC", closefd=False
        ) as copy,
    ):
        for chunk in reader.chunks(subtract([(0, reader.duration)], guarded)):
            copy.write(chunk.clip(-1, 1))
