"""Short digests that change when an input does."""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

from daylong.filenames import AUDIO_SUFFIXES, decode_path

RECORD = "stage.json"
WORK_FOLDERS = ("blocks", "log", "tmp", "q")  # Kaldi's cluster launchers make q

# Reading a corpus to learn whether it changed would take as long as processing it.
_LARGEST_READ = 64 << 20


def fingerprint(path: Path) -> str:
    """Digest a file or a tree: small files by content, audio and large ones by size and date.

    The files that a `wav.scp` names count too. A stage's record stands for its blocks.
    """
    digest = hashlib.sha256()
    for name, file in _walk(path) if path.is_dir() else [("", str(path))]:
        digest.update(os.fsencode(f"{name} {_identify(file)}\n"))
        if file.endswith("wav.scp"):
            for audio in _named_in(Path(file)):
                digest.update(stamp(audio).encode())
    return digest.hexdigest()[:20]


def stamp(file: str | Path) -> str:
    """Return a file's size and date, or nothing if there is no such file."""
    try:
        status = os.stat(file)  # noqa: PTH116 (a Path for each of a million files is slow)
    except OSError, ValueError:
        return ""
    return f"{status.st_size} {status.st_mtime_ns}"


def size_in(size_and_date: str) -> int | None:
    """Return the size in a `stamp`, or None if it is that of a missing file."""
    return int(size_and_date.split()[0]) if size_and_date else None


def _identify(file: str) -> str:
    size_and_date = stamp(file)
    size = size_in(size_and_date)
    if size is None or size > _LARGEST_READ or file.lower().endswith(tuple(AUDIO_SUFFIXES)):
        return size_and_date
    with Path(file).open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _walk(folder: Path, prefix: str = "") -> Iterator[tuple[str, str]]:
    """Yield each file's relative name and path, without hidden ones and other stages' work."""
    skipped = WORK_FOLDERS if (folder / RECORD).exists() else ()
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.name.startswith(".") or entry.name in skipped:
            continue
        if entry.is_file():
            yield prefix + entry.name, entry.path
        elif entry.is_dir() and not Path(entry, RECORD).exists():
            yield from _walk(Path(entry), f"{prefix}{entry.name}/")


def _named_in(table: Path) -> Iterator[str]:
    """Yield whatever may be a file in a `wav.scp`: each path, and each word of each pipe."""
    for line in os.fsdecode(table.read_bytes()).splitlines():
        for source in line.strip().split(maxsplit=1)[1:]:
            if source.endswith("|"):
                yield from (word.strip("'\"") for word in source.rstrip("|").split())
            else:
                yield decode_path(source)
