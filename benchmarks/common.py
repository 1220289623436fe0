"""What the benchmarks share: a meter for commands, WAV copies of the test sets, the last line."""

import json
import os
import resource
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import psutil
import soundfile

DATA = Path(os.environ.get("DAYLONG_DATA", "../shared/data"))
WORK = Path("exp/benchmarks")
DAYLONG = (sys.executable, "-m", "daylong")


class Cost(NamedTuple):
    cpu_s: float  # user and system time of the command and all its children
    wall_s: float
    peak_mb: float  # the most resident memory that they held at one time


def measure(command: Sequence[object], **popen: Any) -> Cost:
    """Run a command, which must succeed. Its output goes to standard error unless redirected."""
    started = time.perf_counter()
    process = subprocess.Popen([str(word) for word in command], **{"stdout": sys.stderr, **popen})
    totals = [0]
    finished = threading.Event()
    watcher = threading.Thread(target=_watch_memory, args=(process.pid, totals, finished))
    watcher.start()
    try:
        _, status, usage = os.wait4(process.pid, 0)
    finally:
        finished.set()
    wall = time.perf_counter() - started
    watcher.join()
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    # Sampling can miss a brief peak; the kernel's figure for the largest process cannot, but it
    # starts from this process's own.
    is_own = usage.ru_maxrss <= resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    largest = 0 if is_own else usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(usage.ru_utime + usage.ru_stime, wall, max(largest, *totals) / 1e6)


def _watch_memory(pid: int, totals: list[int], finished: threading.Event) -> None:
    family: list[psutil.Process] = []
    for tick in count():
        if finished.wait(0.05):
            return
        if tick % 10 == 0:  # Finding children reads every process on the machine.
            with suppress(psutil.NoSuchProcess):
                family = [parent := psutil.Process(pid), *parent.children(recursive=True)]
        totals.append(sum(map(_resident_bytes, family)))


def _resident_bytes(process: psutil.Process) -> int:
    try:
        return process.memory_info().rss
    except psutil.NoSuchProcess:
        return 0


def conda_forge(prefix: Path, *packages: str) -> None:
    create = ["micromamba", "create", "--quiet", "--yes", "--channel", "conda-forge"]
    measure([*create, "--prefix", prefix, *packages])


def wav_copies(name: str) -> Path:
    """Return a folder of 16-bit WAV copies of DATA/name/audio, so that no one times a codec."""
    originals = sorted((DATA / name / "audio").glob("*"))
    if not originals:
        sys.exit(f"error: no audio in {DATA / name}; set DAYLONG_DATA to the folder of data sets")
    folder = WORK / "wav" / name
    folder.mkdir(parents=True, exist_ok=True)
    for original in originals:
        copy = folder / f"{original.stem}.wav"
        if not copy.exists():
            partial = folder.with_name(f"{folder.name}.partial")
            soundfile.write(partial, *soundfile.read(original), subtype="PCM_16", format="WAV")
            partial.replace(copy)
    return folder


def score(name: str, hypothesis: Path) -> dict[str, Any]:
    """Return what `daylong score --json` says of an RTTM file or folder for a test set."""
    reference = ["--ref", str(DATA / name / "ref.rttm"), "--uem", str(DATA / name / "ref.uem")]
    command = [*DAYLONG, "score", *reference, "--hyp", str(hypothesis), "--json"]
    return json.loads(subprocess.check_output(command))


def report(**figures: Any) -> None:
    """Print the figures as the benchmark's last line."""
    rounded = json.loads(
        json.dumps(figures),
        parse_float=lambda number: round(float(number), 3),
        parse_constant=lambda _: None,  # NaN is not JSON.
    )
    print(json.dumps(rounded))
