"""Bringing a stage's directory up to date, without touching what the stage did not make."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import replace
from itertools import count
from pathlib import Path

from daylong import __version__
from daylong.errors import InputError
from daylong.runner.compatibility import is_newer_than_record
from daylong.runner.files import CLAIM, PARTIAL_PATTERN, remove
from daylong.runner.fingerprints import RECORD, WORK_FOLDERS, fingerprint
from daylong.runner.records import Record, change, check_current, read_record, write_record

BACKUP = ".backup"
_CLAIMED = "tmp/claimed"  # lists what an unfinished run has written, a name on each line

log = logging.getLogger(__name__)


def update(record: Record, compute: Callable[[], None]) -> None:
    """Call `compute`, unless the directory already holds what the record describes."""
    out = Path(record.directory)
    sources = [Path(name) for name in record.inputs]
    _refuse_to_overwrite(out, sources)
    check_current(sources)
    with locked(out):
        old = read_record(out)
        if old is not None and old == record and _is_whole(out, old):
            log.info("%s is up to date", out)
        else:
            if old is not None:
                _clear(out, old, record)
            if old != record:
                record.version = __version__
            write_record(out, record)
            copy_context().run(_compute, out, record, compute)
            _finish(out, record)
        for leftover in (out / "tmp", *out.glob(PARTIAL_PATTERN)):
            remove(leftover)


def _refuse_to_overwrite(out: Path, sources: list[Path]) -> None:
    if any(out in (source, source.parent) for source in sources):
        raise InputError("the output would replace an input; choose another directory", out)
    entries = [path for path in out.glob("*") if not path.name.startswith(".")]
    strangers = [path.name for path in entries if path.is_file() or path.name in WORK_FOLDERS]
    if strangers and not (out / RECORD).exists():
        message = f"holds {min(strangers)}, which no stage made; choose an empty directory"
        raise InputError(message, out)


@contextmanager
def locked(out: Path) -> Iterator[None]:
    """Hold the directory against other runs. The system frees the lock of a killed process."""
    from filelock import FileLock, Timeout

    out.mkdir(parents=True, exist_ok=True)
    lock = FileLock(out / ".lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        log.warning("%s is in use by another run; waiting for it", out)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _is_whole(out: Path, record: Record) -> bool:
    return (
        record.finished
        and all((out / name).exists() for name in record.outputs)
        and _block_bytes(out) == record.block_bytes
    )


def _block_bytes(out: Path) -> int:
    return sum(path.stat().st_size for path in out.glob("blocks/*/[0-9]*"))


def _clear(out: Path, old: Record, new: Record) -> None:
    """Remove the last run's results, and its blocks unless this run can carry on from them."""
    stale = [*old.outputs, *_claimed(out)]
    if old != new:
        log.info("%s is redone, as %s", out, change(old, new))
    for name in old.outputs:
        if old.finished and (out / name).exists() and _is_edited(out, name, old):
            _back_up(out, name)
    if old != new or old.finished:
        _disown(out, old)
        stale += WORK_FOLDERS
    for path in (*(out / name for name in stale), out / _CLAIMED, *out.glob(PARTIAL_PATTERN)):
        remove(path)


def _is_edited(out: Path, name: str, record: Record) -> bool:
    if name in record.fingerprints:
        return fingerprint(out / name) != record.fingerprints[name]
    return is_newer_than_record(out / name)


def _back_up(out: Path, name: str) -> None:
    (out / BACKUP).mkdir(exist_ok=True)
    places = (out / BACKUP / (f"{name}.{number}" if number else name) for number in count())
    kept = (out / name).rename(next(place for place in places if not place.exists()))
    log.warning("%s was edited, and is kept as %s", out / name, kept)


def _disown(out: Path, record: Record) -> None:
    """Leave a record that no run matches, so that nothing is carried on from."""
    write_record(out, replace(record, finished=False, function=""))


def _claimed(out: Path) -> list[str]:
    path = out / _CLAIMED
    return [os.fsdecode(name) for name in path.read_bytes().splitlines()] if path.exists() else []


def _compute(out: Path, record: Record, compute: Callable[[], None]) -> None:
    """Call `compute`, and list in the record what it writes with `atomic`."""

    def claim(path: Path) -> None:
        folder = path.parent.resolve()
        if not folder.is_relative_to(out):
            return
        name = (folder / path.name).relative_to(out).parts[0]
        if name in (RECORD, *WORK_FOLDERS, *record.outputs) or (folder != out and name in before):
            return
        if name in before:
            _back_up(out, name)
        record.outputs.append(name)
        (out / _CLAIMED).parent.mkdir(exist_ok=True)
        with (out / _CLAIMED).open("ab") as claimed:
            claimed.write(os.fsencode(name) + b"\n")

    before = {path.name for path in out.iterdir()}
    CLAIM.set(claim)
    compute()


def _finish(out: Path, record: Record) -> None:
    for name, digest in record.inputs.items():
        if fingerprint(Path(name)) != digest:
            _disown(out, record)
            raise InputError(f"changed while stage {record.stage} read it; rerun the stage", name)
    outputs = sorted(name for name in record.outputs if (out / name).exists())
    record.fingerprints = {name: fingerprint(out / name) for name in outputs}
    record.finished, record.outputs, record.block_bytes = True, outputs, _block_bytes(out)
    write_record(out, record)
