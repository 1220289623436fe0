"""Audio that another program decodes: ffmpeg, or a pipe that the user wrote in a wav.scp."""

import shutil
import struct
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from daylong.errors import InputError
from daylong.formats.audio.sndfile import CHUNK_FRAMES

RESCUE = "copy it again, or convert what is left to WAV with ffmpeg"


class Pipe(NamedTuple):
    """A shell command that prints audio. Only the reader of wav.scp makes one."""

    command: str

    def __str__(self) -> str:
        return f"{self.command} |"


def run_pipe(pipe: Pipe, path: Path) -> None:
    """Save what the command prints. With bash, a failure anywhere in a pipeline counts."""
    bash = shutil.which("bash", path="/bin:/usr/bin")
    with path.open("wb") as output:
        result = subprocess.run(
            [bash, "-o", "pipefail", "-c", pipe.command] if bash else pipe.command,
            shell=bash is None,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.PIPE,
        )
    if result.returncode:
        cause = _last_line(result.stderr) or f"status {result.returncode}"
        raise InputError(f"the command failed ({cause}); correct it in wav.scp", str(pipe))


@contextmanager
def ffmpeg_chunks(
    path: Path, name: str, is_unfinished_wav: bool
) -> Iterator[tuple[int, Iterator[np.ndarray]]]:
    """Yield the rate of the file's first audio stream, and its arrays of (frames, channels)."""
    ffmpeg = shutil.which("ffmpeg")
    if ffmpeg is None:
        message = "not audio that can be read without ffmpeg; if it is audio, install ffmpeg"
        raise InputError(message, name)
    # `file:` stops a name from being read as a URL, and the whitelist keeps playlists offline.
    source = ["-protocol_whitelist", "file", "-i", f"file:{path.absolute()}", "-map", "0:a:0"]
    if is_unfinished_wav:
        source = ["-ignore_length", "1", *source]
    command = [ffmpeg, "-nostdin", "-v", "error", *source, "-c:a", "pcm_f32be", "-f", "au", "-"]
    with (
        tempfile.TemporaryFile() as messages,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=messages) as process,
    ):
        assert process.stdout is not None
        read = process.stdout.read
        if len(header := read(24)) < 24:
            raise InputError("not audio, or too damaged for ffmpeg to read; check the file", name)
        _, offset, _, _, rate, channels = struct.unpack(">6I", header)
        read(offset - 24)
        chunks = iter(lambda: read(4 * channels * CHUNK_FRAMES), b"")
        yield rate, (np.frombuffer(c, ">f4").reshape(-1, channels).astype("f4") for c in chunks)
        status = process.wait()
        messages.seek(0)
        # ffmpeg skips what it cannot decode, which would shift every later time.
        if (cause := _last_line(messages.read())) or status:
            raise InputError(f"damaged or cut short ({cause}); {RESCUE}", name)


def _last_line(messages: bytes) -> str:
    return messages.decode(errors="replace").strip().rpartition("\n")[2]
