"""Writing and removing files so that a kill or a full disk never leaves half of one."""

import errno
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import IO, Any

from daylong.errors import InputError

PARTIAL_PATTERN = ".*.partial"

# Called with each file before it is written, so that even a killed stage has listed its outputs.
CLAIM: ContextVar[Callable[[Path], None] | None] = ContextVar("claim", default=None)
_THROWAWAY: ContextVar[Path | None] = ContextVar("throwaway", default=None)


@contextmanager
def throwaway(folder: Path) -> Iterator[None]:
    """Use a folder for work that is quicker to redo than to make safe, and remove it afterwards.

    Its files are not synced to the disk, and its stages keep no records.
    """
    remove(folder)
    token = _THROWAWAY.set(folder.resolve())
    try:
        yield
    finally:
        _THROWAWAY.reset(token)
        remove(folder)


def is_throwaway(path: Path) -> bool:
    folder = _THROWAWAY.get()
    return folder is not None and path.resolve().is_relative_to(folder)


@contextmanager
def atomic(path: Path, mode: str = "w") -> Iterator[IO[Any]]:
    """Open a stream ("w": UTF-8, newlines untouched; or "wb") that becomes `path` on success."""
    if claim := CLAIM.get():
        claim(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = _draft_beside(path)
    text: dict[str, Any] = {} if "b" in mode else {"encoding": "utf-8", "newline": ""}
    try:
        with writing(path):
            with draft.open(mode, **text) as stream:
                yield stream
            publish(draft, path)
    except OSError as error:
        if error.filename == str(draft):
            error.filename = str(path)
        raise
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Say where the disk was full. A failed write names no file."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        message = "No space left; free some, and the same command carries on"
        raise OSError(error.errno, message, str(path)) from None


def write_text(path: Path, text: str) -> None:
    """Write a whole text file atomically."""
    with atomic(path) as stream:
        stream.write(text)


def publish(draft: Path, path: Path) -> None:
    """Give a finished file its name, once its bytes are on the disk."""
    if not is_throwaway(path):
        with draft.open("rb+") as stream:
            os.fsync(stream.fileno())
    draft.replace(path)


def check_permit(permit: Path) -> None:
    """Stop a process that has outlived its run, before it publishes into the next."""
    if not permit.exists():
        raise InputError("stopped, as the run that started this job has ended")


def remove(path: Path) -> None:
    """Remove a file or a tree, if it is there. A tree is renamed first, to be gone at once."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path.rename(_draft_beside(path)), ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


def _draft_beside(path: Path) -> Path:
    return path.with_name(PARTIAL_PATTERN.replace("*", os.urandom(6).hex()))
