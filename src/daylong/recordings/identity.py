"""Recognise a recording after its file has been renamed, moved or copied."""

import hashlib
import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from pathlib import Path

from daylong.recordings.recording import Recording
from daylong.runner.fingerprints import stamp

log = logging.getLogger(__name__)

# Reading whole days to tell them apart would take a good part of the time to diarize them.
_SAMPLES, _SAMPLE_BYTES = 8, 16384


def identify(audio: Path) -> str:
    """Return a digest of a file's size and of bytes from all over it, or "" if there are none."""
    try:
        with audio.open("rb", buffering=0) as stream:
            size = stream.seek(0, 2)
            digest = hashlib.sha256(str(size).encode())
            for index in range(_SAMPLES):
                stream.seek(max(size - _SAMPLE_BYTES, 0) * index // (_SAMPLES - 1))
                digest.update(stream.read(_SAMPLE_BYTES))
    except OSError, ValueError:
        return ""
    return digest.hexdigest()[:20] if size else ""


def inspect_files(paths: Iterable[Path], known: Iterable[Recording]) -> list[Recording]:
    """Return a nameless recording for each file. Known files that are unchanged are not read."""
    contents = {(rec.audio, rec.stamp): rec.content for rec in known}
    stamps = {path: stamp(path) for path in paths}
    return [
        Recording("", path, seen, contents.get((path, seen)) or identify(path))
        for path, seen in stamps.items()
    ]


def recognise(files: Sequence[Recording], known: Iterable[Recording]) -> dict[Recording, Recording]:
    """Map each file that is a known recording to that recording, by the surest evidence first."""
    pairs: dict[Recording, Recording] = {}
    left = [rec for rec in known if rec.audio]

    def pair(key: Callable[[Recording, Path], Hashable], among: Iterable[Recording]) -> None:
        """Pair each unpaired file with one of `among` that has the same, non-empty key."""
        waiting = defaultdict(list)
        for recording in among:
            waiting[recording.audio and key(recording, recording.audio)].append(recording)
        for file in files:
            value = file.audio and file not in pairs and key(file, file.audio)
            if value and waiting[value]:
                pairs[file] = waiting[value].pop(0)
        taken = set(pairs.values())
        left[:] = (rec for rec in left if rec not in taken)

    pair(lambda rec, path: (path, rec.content), left)
    if len(pairs) < len(files):
        # A copy under the same name, as on a cluster's scratch disk; then a file that has moved.
        pair(lambda rec, path: rec.content and (path.parts[-2:], rec.content), left)
        pair(lambda rec, path: rec.content and (path.name, rec.content), left)
        pair(lambda rec, _: rec.content, filter(file_is_gone, left))
        # Records of format 1 have no contents, but a move keeps a file's size and date.
        pair(
            lambda rec, _: rec.stamp, (rec for rec in left if not rec.content and file_is_gone(rec))
        )
        # A file that was exported again, in its place or in another format.
        pair(lambda _, path: path, left)
        pair(lambda _, path: path.with_suffix(""), (rec for rec in left if not rec.has_audio))
        # Of a file that was never read, as in voices of format 1, only the name is known.
        names = Counter(rec.audio.name for rec in (*files, *left) if rec.audio)
        unread = [rec for rec in left if not rec.stamp and not rec.has_audio]
        pair(lambda _, path: names[path.name] == 2 and path.name, unread)
        pair(lambda _, path: path.parts[-2:], (rec for rec in unread if rec in left))
    return pairs


def update_from_file(recording: Recording, file: Recording) -> bool:
    """Note that a recording is now this file, and say whether its sound may have changed."""
    if not file.stamp:  # It is missing, which tells nothing new.
        return False
    moved = file.audio != recording.audio
    replaced = bool(recording.content) and file.content != recording.content
    # An edit in place can miss every byte that `identify` reads.
    changed = replaced or (not moved and file.stamp != recording.stamp)
    if moved and recording.audio and recording.audio not in recording.earlier_paths:
        recording.earlier_paths.append(recording.audio)
    if replaced and recording.content not in recording.earlier_contents:
        recording.earlier_contents.append(recording.content)
    if replaced and recording.excluded:
        log.warning("%s: has been replaced, and keeps the times of its exclusions", file.audio)
    if changed:
        recording.duration = None
    recording.audio, recording.stamp, recording.content = file.audio, file.stamp, file.content
    return changed


def file_is_gone(recording: Recording) -> bool:
    """Say whether the recording's path now holds no file, or another one."""
    if recording.audio is None or not recording.has_audio:
        return True
    is_changed = bool(recording.content) and stamp(recording.audio) != recording.stamp
    return is_changed and identify(recording.audio) != recording.content
