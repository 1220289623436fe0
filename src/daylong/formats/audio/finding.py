"""Find the recordings in a folder, and give each an id of its own."""

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from daylong.errors import InputError
from daylong.filenames import AUDIO_SUFFIXES
from daylong.formats.text import to_id


def find_audio(folder: Path) -> list[Path]:
    """Return the audio files at any depth, links followed, without hidden files and folders."""
    found, visited = list[Path](), set()
    for parent, folders, files in os.walk(folder, onerror=_raise, followlinks=True):
        visited.add(Path(parent).resolve())
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith(".") and Path(parent, name).resolve() not in visited
        )
        paths = (Path(parent, name) for name in files if not name.startswith("."))
        found += (path for path in paths if path.suffix.lower() in AUDIO_SUFFIXES)
    return sorted(found)


def name_recordings(paths: Iterable[Path]) -> dict[str, Path]:
    """Name each file by its stem, with its folders or its extension where stems clash.

    Names differ in more than case, since they become file names on any system.
    """
    pending = set(map(absolute, paths))
    twins = Counter(str(path.with_suffix("")).casefold() for path in pending)
    named: dict[str, Path] = {}
    for depth in range(1, max((len(path.parts) for path in pending), default=0)):
        names = {}
        for path in pending:
            has_twin = twins[str(path.with_suffix("")).casefold()] > 1
            last = [path.stem, path.suffix[1:]] if has_twin else [path.stem]
            names[path] = to_id("_".join([*path.parts[1:][-depth:-1], *last]))
        uses = Counter(name.casefold() for name in (*named, *names.values()))
        named |= {name: path for path, name in names.items() if uses[name.casefold()] == 1}
        pending -= set(named.values())
    if pending:
        raise InputError(
            "another file's name differs only in case or spaces; rename one", min(pending)
        )
    return dict(sorted(named.items()))


def absolute(path: str | Path) -> Path:
    """Return the full path. Unlike with `Path.resolve`, a link keeps its own name."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def _raise(error: OSError) -> None:
    raise error
