"""WAV headers: tell one that was never finished from a file cut short, and write true ones."""

import io
import re
import struct
from collections.abc import Iterable
from typing import IO

import numpy as np

# What recorders and pipes write until they know the length: nothing, or about 2 or 4 GiB.
_PLACEHOLDERS = (range(1), range(0x7FFF0000, 0x80010000), range(0xFFFF0000, 1 << 32))
_TAG = re.compile(rb"\0?(ID3|TAG|APETAGEX|LIST|id3 |cue |bext|iXML|JUNK)")
_CHUNK_NAME = re.compile(rb"\0?[\w ]{4}")
_MISCOUNT = 64  # bytes: some writers count the header among the data


def mend_header(stream: IO[bytes], is_complete: bool = False) -> tuple[bytes, int] | None:
    """Return a header with the true length, and where the samples start; or None if all is well.

    Raises EOFError if the file holds less than it declares, unless it is known to be complete.
    """
    file_size = stream.seek(0, io.SEEK_END)
    stream.seek(0)
    head = stream.read(12)
    if head[:4] not in (b"RIFF", b"RF64", b"BW64") or head[8:] != b"WAVE":
        return None
    chunks, declared = _read_until_data(stream)
    start, whole = stream.tell(), int.from_bytes(head[4:8], "little")
    if len(chunks.get(b"ds64", b"")) >= 16:
        whole, declared = struct.unpack_from("<QQ", chunks[b"ds64"])
    present = file_size - start
    if declared == present:
        return None
    is_placeholder = declared >= 1 << 62 or any(declared in sizes for sizes in _PLACEHOLDERS)
    if declared > present + _MISCOUNT and not (is_placeholder or is_complete):
        raise EOFError
    if declared < present:
        stream.seek(start + declared)
        rest = stream.read(9)
        # The outer size alone proves nothing: it may be true while that of the data is stale.
        is_chunk = whole + 8 == file_size and _CHUNK_NAME.match(rest)
        if is_chunk or _TAG.match(rest) or rest == b"\0":
            return None
    return _header(chunks.get(b"fmt ", b""), present), start


def write_wav(stream: IO[bytes], chunks: Iterable[np.ndarray], rate: int) -> None:
    """Write one channel of floats as 16-bit samples, a chunk at a time."""
    layout = struct.pack("<HHIIHH", 1, 1, rate, 2 * rate, 2, 16)
    start = stream.write(_header(layout, 0))
    for chunk in chunks:
        stream.write(np.rint(chunk * 32768).clip(-32768, 32767).astype("<i2").tobytes())
    header = _header(layout, stream.tell() - start)
    if len(header) == start:  # past 4 GiB the header stays unfinished, and is mended on reading
        stream.seek(0)
        stream.write(header)


def _read_until_data(stream: IO[bytes]) -> tuple[dict[bytes, bytes], int]:
    """Return the chunks that describe the samples, and the size that the data chunk declares."""
    chunks: dict[bytes, bytes] = {}
    while len(head := stream.read(8)) == 8:
        name, size = struct.unpack("<4sI", head)
        if name == b"data":
            return chunks, size
        end = stream.tell() + size + size % 2
        if name in (b"fmt ", b"ds64"):
            chunks[name] = stream.read(min(size + size % 2, 1024))
        stream.seek(end)
    raise EOFError


def _header(layout: bytes, size: int) -> bytes:
    body = struct.pack("<4sI", b"fmt ", len(layout)) + layout + b"data"
    whole = len(body) + 8 + size
    if whole < 1 << 32:
        return struct.pack("<4sI4s", b"RIFF", whole, b"WAVE") + body + struct.pack("<I", size)
    sizes = struct.pack("<4sIQQQI", b"ds64", 28, whole + 36, size, 0, 0)
    return b"RF64\xff\xff\xff\xffWAVE" + sizes + body + b"\xff\xff\xff\xff"
