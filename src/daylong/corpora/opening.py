"""Open each recording of a corpus once, to learn its length and to find what is wrong with it."""

import json
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import soundfile

from daylong.algorithms.signal import RATE
from daylong.algorithms.signal.bass import lost_bass, with_bass
from daylong.algorithms.signal.quality import sound_signs
from daylong.errors import InputError
from daylong.formats.audio.finding import absolute
from daylong.formats.audio.reader import AudioReader, Pipe
from daylong.formats.audio.wav import write_wav
from daylong.formats.kaldi.datadir import Recording
from daylong.formats.kaldi.scp import write_pairs
from daylong.formats.kaldi.side_files import CONTENTS
from daylong.recordings import identify
from daylong.runner import Jobs, final_path, group_blocks
from daylong.turns import Span, parts_inside, subtract

# Decoding a longer source afresh for each of its blocks would take quadratic time.
_LONGEST_UNCOPIED = 900.0
_BLOCK_BYTES, _LEAST_BYTES, _PIPE_BYTES = 200e6, 0.2e6, 4e6
_EXCERPTS, _EXCERPT_SECONDS = 128, 0.5
_RESTORED = ".bass"  # The restored audio needs a name of its own while the decoded copy is read.

_Item = tuple[str, Recording, list[Span]]  # an id, its recording and what is excluded


class Opened(NamedTuple):
    recordings: dict[str, Recording]  # those that can be read, with their durations
    signs: dict[str, dict[str, float]]  # of their quality, if `thorough`
    faults: dict[str, InputError]  # for the others


def open_recordings(
    recordings: Mapping[str, Recording],
    out: Path,
    jobs: Jobs,
    excluded: Mapping[str, list[Span]],
    thorough: bool = False,
    restore_bass: bool = False,
) -> Opened:
    """Measure the recordings, and replace some by a copy in `out` that is silent where excluded.

    A long one that has no random access is copied. If `thorough`, so is every compressed one:
    that finds damage anywhere in it, and saves the later stages from decoding it again. With
    `restore_bass`, a recording that lacks bass is copied with its bass restored.
    """
    located = ((n, _absolute(recordings[n]), excluded.get(n, [])) for n in sorted(recordings))
    blocks, weights = group_blocks(located, lambda item: _cost(item[1]), _BLOCK_BYTES)
    task = partial(_opener, thorough, restore_bass)
    paths = jobs.map(task, blocks, out, "audio", weights=weights, suffix=".json", keep=True)
    opened = Opened({}, {}, {})
    for block, path in zip(blocks, paths, strict=True):
        for (name, recording, _), found in zip(block, json.loads(path.read_bytes()), strict=True):
            if "fault" in found:
                opened.faults[name] = InputError(found["fault"])
                # Try the block again next time, since installing ffmpeg, say, changes no input.
                path.unlink(missing_ok=True)
            else:
                opened.signs[name] = found.pop("signs", {})
                opened.recordings[name] = recording._replace(**found)
    return opened


def raise_first(faults: Mapping[str, InputError]) -> None:
    if faults:
        more = f" ({len(faults) - 1} more recordings are faulty)" if len(faults) > 1 else ""
        raise InputError(f"{next(iter(faults.values()))}{more}")


def write_contents(
    out: Path,
    originals: Mapping[str, Recording],
    opened: Mapping[str, Recording],
    earlier: Mapping[str, str] = {},
) -> None:
    """Note the digest of each file that a copy has replaced, so that the recording is still known.

    `earlier` holds the digests of those `originals` that are copies themselves.
    """
    files = {n: absolute(rec.audio) for n, rec in originals.items() if isinstance(rec.audio, str)}
    copied = (name for name in files if files[name] != absolute(str(opened[name].audio)))
    if contents := {**{name: identify(files[name]) for name in copied}, **earlier}:
        write_pairs(out / CONTENTS, contents)


def _opener(thorough: bool, restore_bass: bool) -> Callable[[list[_Item], Path], None]:
    def write(block: list[_Item], path: Path) -> None:
        findings = []
        for index, (_, recording, excluded) in enumerate(block):
            copy = path.with_suffix(f".{index}.wav")
            try:
                findings.append(_open(recording, excluded, copy, thorough, restore_bass))
            except InputError as error:
                findings.append({"fault": str(error)})
            if "audio" not in findings[-1]:
                copy.unlink(missing_ok=True)
                copy.with_suffix(_RESTORED).unlink(missing_ok=True)
        path.write_text(json.dumps(findings))

    return write


def _open(
    recording: Recording, excluded: list[Span], copy: Path, thorough: bool, restore_bass: bool
) -> dict[str, Any]:
    """Return the recording's new fields."""
    restored = copy.with_suffix(_RESTORED)
    with AudioReader(recording.audio, RATE, recording.channel, copy, excluded) as audio:
        found: dict[str, Any] = {"duration": audio.duration}
        allowed = subtract([(0, audio.duration)], excluded)
        excerpts = _excerpts(audio, allowed) if thorough or restore_bass else []
        gains = lost_bass(excerpts) if restore_bass else None
        if gains is not None:
            with restored.open("wb") as stream:
                write_wav(
                    stream, (with_bass(chunk, gains) for chunk in audio.chunks(allowed)), RATE
                )
        elif thorough and not copy.exists():
            _decode(str(recording.audio), audio.chunks(allowed), copy)
        if thorough:
            found["signs"] = sound_signs(excerpts, RATE)
    if gains is not None:
        restored.replace(copy)
    if copy.exists() and (thorough or gains is not None or audio.duration > _LONGEST_UNCOPIED):
        found |= {"audio": str(final_path(copy)), "channel": None}
    return found


def _decode(audio: str, chunks: Iterator[np.ndarray], copy: Path) -> None:
    """Read a compressed or floating-point file to its end, which raises if it is damaged.

    Plain integer samples need no such check, since any bytes are valid there.
    """
    try:
        info = soundfile.info(audio)
    except soundfile.LibsndfileError, UnicodeError:  # a WAV whose header had to be mended
        return
    if info.format in ("FLAC", "OGG"):
        with copy.open("wb") as stream:
            write_wav(stream, chunks, RATE)
    elif info.subtype in ("FLOAT", "DOUBLE"):  # not copied, since 16 bits might clip them
        deque(chunks, maxlen=0)


def _excerpts(audio: AudioReader, allowed: list[Span]) -> list[np.ndarray]:
    starts = np.arange(0, audio.duration, max(4.0, audio.duration / _EXCERPTS)).tolist()
    spans = [(start, start + _EXCERPT_SECONDS) for start in starts]
    return [audio.read(*span) for span in spans if [*parts_inside(span, allowed)] == [span]]


def _absolute(recording: Recording) -> Recording:
    if isinstance(recording.audio, Pipe):
        return recording
    return recording._replace(audio=str(Path(recording.audio).absolute()))


def _cost(recording: Recording) -> float:
    if isinstance(recording.audio, Pipe):
        return _PIPE_BYTES
    try:
        return max(_LEAST_BYTES, Path(recording.audio).stat().st_size)
    except OSError, ValueError:
        return _LEAST_BYTES
