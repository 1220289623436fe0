"""Kaldi archives of matrices and vectors, and the `file:offset` locations in their scp files.

Only kaldiio's plain decoder is used: its loaders would unpickle entries and run pipes.
"""

import re
import struct
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
from kaldiio.matio import read_matrix_or_vector, write_array

from daylong.errors import InputError
from daylong.filenames import decode_path, encode_path
from daylong.runner import atomic

_LOCATION = re.compile(r"(.+?)(?::(\d+))?(?:\[(\d+:\d+|:)(?:,(\d+:\d+|:))?\])?")


class _Location(NamedTuple):
    file: str
    offset: int
    ranges: tuple[slice, ...]


def write_archive(
    path: Path, arrays: Iterable[tuple[str, np.ndarray]], final_path: Path | None = None
) -> dict[str, str]:
    """Write float32 arrays one at a time, and return the rows of their scp file.

    The rows name `final_path` if the archive is a draft that will be moved there.
    """
    name = encode_path(str((final_path or path).absolute()))
    locations = {}
    with atomic(path, "wb") as stream:
        for key, array in arrays:
            stream.write(f"{key} ".encode())
            locations[key] = f"{name}:{stream.tell()}"
            # Kaldi's only empty matrix is 0 by 0.
            shape = array.shape if array.size else (0,) * array.ndim
            write_array(stream, array.astype("<f4", copy=False).reshape(shape))
    return locations


def load_arrays(locations: Iterable[str]) -> Iterator[np.ndarray]:
    """Yield the float32 array at each location, opening a file once for each run of its entries.

    Arrays may be read-only. A location may end in Kaldi's inclusive ranges, as in `[0:149]`.
    """
    for file, entries in groupby(map(_parse_location, locations), key=lambda entry: entry.file):
        with _open_archive(Path(file)) as stream:
            for entry in entries:
                stream.seek(entry.offset)
                yield _read_array(stream)[entry.ranges]


def _parse_location(text: str) -> _Location:
    match = _LOCATION.fullmatch(text)
    if match is None or text.endswith("|") or text.startswith("|"):
        raise InputError(f"'{text}' is a command, which is never run; write its output to a file")
    file, offset, *ranges = match.groups()
    bounds = (part.split(":") for part in ranges if part)
    slices = (slice(int(first), int(last) + 1) if last else slice(None) for first, last in bounds)
    return _Location(decode_path(file), int(offset or 0), tuple(slices))


@contextmanager
def _open_archive(path: Path) -> Iterator[IO[bytes]]:
    with path.open("rb") as stream:
        try:
            yield stream
        except ValueError, AssertionError, IndexError, MemoryError, struct.error:
            message = "cut short, or not an archive of Kaldi matrices or vectors; make it again"
            raise InputError(message, path) from None


def _read_array(stream: IO[bytes]) -> np.ndarray:
    start = stream.tell()
    is_binary = stream.read(2) == b"\0B"
    stream.seek(start)
    if not is_binary:
        return _read_text_array(stream)
    array, size = read_matrix_or_vector(stream, return_size=True)
    if array.ndim == 1 and stream.tell() - start < size:
        raise ValueError("kaldiio passes a truncated vector")
    return array.astype(np.float32, copy=False)


def _read_text_array(stream: IO[bytes]) -> np.ndarray:
    """Read `[ 1 2 ]`, a vector, or the same with a line for each row, a matrix."""
    lines = [stream.readline().strip()]
    if not lines[0].startswith(b"["):
        raise ValueError("no opening bracket")
    while not lines[-1].endswith(b"]"):
        lines.append(stream.readline().strip())
        if not lines[-1]:
            raise ValueError("no closing bracket")
    rows = [line.strip(b"[]").split() for line in lines]
    return np.array(rows[0] if len(rows) == 1 else [row for row in rows if row], np.float32)
