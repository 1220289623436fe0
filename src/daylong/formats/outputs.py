"""Writing into users' folders without replacing an input or anybody's work.

A hidden list in each folder holds a checksum of everything written there. A file that is not on
the list was made or changed by someone else.
"""

import hashlib
from collections.abc import Iterable, Mapping
from pathlib import Path

from daylong.errors import InputError
from daylong.runner.files import write_text

CHECKSUMS = ".daylong-checksums"
# A cache of each folder's list. Lists only grow, so one is read again only after a miss.
_lists: dict[Path, set[str]] = {}


def write_outputs(texts: Mapping[Path, str], inputs: Iterable[Path] = ()) -> None:
    """Write all the files, or none if one would replace an input or an edited file."""
    changed = {path: text for path, text in texts.items() if not _holds(path, text)}
    _check_distinct(texts, inputs)
    check_outputs(changed)
    for path, text in texts.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        # Listed first, so that a kill between the two steps leaves no file unaccounted for.
        listing, checksum = path.absolute().parent / CHECKSUMS, _checksum(path, text.encode())
        with listing.open("a", encoding="ascii") as stream:
            stream.write(f"\n{checksum}")
        _lists.setdefault(listing, set()).add(checksum)
        if path in changed:
            write_text(path, text)


def check_outputs(paths: Iterable[Path], inputs: Iterable[Path] = ()) -> None:
    """Raise if a path holds an input or an edited file. Call this before slow work."""
    paths = list(paths)
    _check_distinct(paths, inputs)
    for path in filter(Path.exists, paths):
        if not path.is_file():
            raise InputError("is not a plain file; choose another output", path)
        if not is_ours(path):
            raise InputError(
                "was edited or not written by daylong, so it is kept; "
                "move it away or choose another output",
                path,
            )


def is_ours(path: Path) -> bool:
    """Say whether a file is missing, empty, or as daylong wrote it."""
    content = path.read_bytes() if path.exists() else b""
    return not content or _is_listed(path, content)


def _check_distinct(paths: Iterable[Path], inputs: Iterable[Path]) -> None:
    taken = {_identity(path) for path in inputs if path.exists()}
    spellings: dict[str, Path] = {}
    for path in paths:
        if path.exists() and _identity(path) in taken:
            raise InputError("is also an input; choose another output", path)
        other = spellings.setdefault(str(path).casefold(), path)
        if other != path:
            raise InputError(f"is the same file as {other} on macOS and Windows; rename one", path)


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def _holds(path: Path, text: str) -> bool:
    return path.is_file() and path.read_bytes() == text.encode()


def _checksum(path: Path, content: bytes) -> str:
    return hashlib.sha256(path.name.encode(errors="replace") + b"/" + content).hexdigest()


def _is_listed(path: Path, content: bytes) -> bool:
    listing, checksum = path.absolute().parent / CHECKSUMS, _checksum(path, content)
    if checksum not in _lists.get(listing, ()) and listing.exists():
        _lists[listing] = set(listing.read_text("ascii", "replace").split())
    return checksum in _lists.get(listing, ())
