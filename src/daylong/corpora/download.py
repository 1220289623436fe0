"""Fetch the open corpora. An interrupted download carries on, and nothing unchecked is unpacked."""

import errno
import hashlib
import logging
import random
import tarfile
import zipfile
from email.utils import mktime_tz, parsedate_tz
from http import HTTPStatus
from http.client import HTTPException
from pathlib import Path
from time import sleep, time
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from filelock import FileLock

from daylong.corpora import Download, preparer
from daylong.errors import InputError
from daylong.runner import progress

log = logging.getLogger(__name__)

_IDLE_ATTEMPTS = 6  # with a minute of pauses between them
_LONGEST_PAUSE_SECONDS = 900
_BUSY = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
_DISK_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EACCES, errno.EROFS)
_TIMEOUT_SECONDS = 60
_BY_HAND = "run this again, or fetch and unpack the corpus yourself and name it as `source`"


def download_corpus(name: str, options: Any, folder: Path) -> None:
    module = preparer(name)
    if not hasattr(module, "downloads"):
        raise InputError(f"{name} is not open to download; name its folder as `source`")
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):
        for item in module.downloads(folder, options):
            fetch(item, folder)


def fetch(item: Download, folder: Path) -> None:
    """Put a file, or an archive's contents, under the folder, unless that has been done."""
    name, target = item.url.rpartition("/")[2], folder / item.subfolder
    part, receipt = target / f".{name}.part", target / f".{name}.done"
    if receipt.exists():
        return
    target.mkdir(parents=True, exist_ok=True)
    part.touch()
    log.info("Downloading %s", item.url)
    _download(item.url, part)
    try:
        _verify(part, item.checksum)
        _unpack(part, target / name)
    except (ValueError, EOFError, tarfile.TarError, zipfile.BadZipFile) as error:
        part.unlink()
        raise InputError(f"arrived damaged ({error}); {_BY_HAND}", item.url) from None
    receipt.touch()
    part.unlink(missing_ok=True)


def _download(url: str, part: Path) -> None:
    """Keep trying for as long as attempts get further, with longer pauses while they do not."""
    idle, furthest = 0, part.stat().st_size
    while True:
        try:
            return _append_rest(url, part)
        except (OSError, HTTPException) as error:
            if getattr(error, "code", None) == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                return None
            size = part.stat().st_size
            idle, furthest = (0, size) if size > furthest else (idle + 1, furthest)
            if idle == _IDLE_ATTEMPTS or not _may_pass(error):
                raise InputError(f"cannot be downloaded ({error}); {_BY_HAND}", url) from None
            # The jitter keeps a cluster's jobs from all returning at once.
            pause = max(2**idle * random.uniform(0.75, 1), _retry_after(error))
            if pause > _LONGEST_PAUSE_SECONDS:
                wait = f"the server asks for a pause of {pause / 60:.0f} minutes"
                raise InputError(f"cannot be downloaded now, as {wait}; {_BY_HAND}", url) from None
            log.warning("%s: %s; trying again in %.0f s", url, error, pause)
            sleep(pause)


def _may_pass(error: Exception) -> bool:
    if isinstance(error, HTTPError):
        return error.code >= HTTPStatus.INTERNAL_SERVER_ERROR or error.code in _BUSY
    return getattr(error, "errno", None) not in _DISK_FAULTS


def _retry_after(error: Exception) -> float:
    """Return the seconds that the server asks for, as a number or a date (RFC 9110, 10.2.3)."""
    if not isinstance(error, HTTPError):
        return 0
    asked = error.headers.get("Retry-After", "").strip()
    if asked.isdecimal():
        return float(asked)
    # A date is by the server's clock, which ours may not match.
    until, now = parsedate_tz(asked), parsedate_tz(error.headers.get("Date"))
    return mktime_tz(until) - (mktime_tz(now) if now else time()) if until else 0


def _append_rest(url: str, part: Path) -> None:
    done = part.stat().st_size
    request = Request(url, headers={"Range": f"bytes={done}-"} if done else {})
    with urlopen(request, timeout=_TIMEOUT_SECONDS) as response:
        if response.status != HTTPStatus.PARTIAL_CONTENT:
            done = 0
        total = done + response.length if response.length else float("inf")
        with part.open("ab" if done else "wb") as stream, progress(url, total, done) as advance:
            while chunk := response.read1(1 << 20):
                advance(stream.write(chunk))
        if response.length:
            raise ConnectionError("the connection closed early")


def _verify(path: Path, checksum: str | None) -> None:
    if checksum:
        algorithm, expected = checksum.split(":")
        with path.open("rb") as stream:
            digest = hashlib.file_digest(
                stream, lambda: hashlib.new(algorithm, usedforsecurity=False)
            )
        if digest.hexdigest() != expected:
            raise ValueError(f"its {algorithm} is not {expected}")


def _unpack(part: Path, path: Path) -> None:
    """No member of an archive can land outside the folder."""
    if path.suffix == ".zip":
        with zipfile.ZipFile(part) as zipped:
            zipped.extractall(path.parent)
    elif path.name.endswith(".tar.gz"):
        with tarfile.open(part, "r|gz") as tarred:
            tarred.extractall(path.parent, filter="data")
    else:
        part.replace(path)
