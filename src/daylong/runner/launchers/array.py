"""What every launcher is given, and how it waits."""

import shlex
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

KILLED = "was killed, perhaps for lack of memory"


class Array(NamedTuple):
    """Numbered jobs. The functions take a job's number as text, or Kaldi's placeholder for it."""

    name: str
    numbers: range
    command: Callable[[str], list[str | Path]]
    log: Callable[[str], Path]

    def command_line(self, number: int) -> str:
        return shlex.join(map(str, self.command(str(number))))

    def read_log(self, number: int) -> list[str]:
        log = self.log(str(number))
        return log.read_text("utf-8", "replace").splitlines() if log.exists() else []

    def failure(self, number: int, reason: str) -> tuple[str, str]:
        """Return the end of a failed job's log, and one line on what to do next."""
        last_lines = "".join(f"\n  {line}" for line in self.read_log(number)[-10:])
        return (
            f"Job {number}'s log ends:{last_lines}" if last_lines else f"Job {number} left no log.",
            f"job {number} of {self.name} {reason}; see {self.log(str(number))}, "
            f"or rerun it alone: {self.command_line(number)}",
        )


# Runs an array to its end, calling the function now and then. Returns why each failed job failed.
# An exception cancels the jobs.
Launcher = Callable[[Array, Callable[[], None]], dict[int, str]]


def polls(shortest: float, longest: float) -> Iterator[float]:
    """Yield the time waited so far, at once and then after pauses that grow with it."""
    began = time.monotonic()
    while True:
        waited = time.monotonic() - began
        yield waited
        time.sleep(min(shortest + waited / 50, longest))


def explain_status(status: int) -> str:
    """Describe an exit status, given as `subprocess` or as a shell gives it."""
    if status in (-9, 128 + 9):
        return KILLED
    return f"was stopped by signal {-status}" if status < 0 else f"failed with status {status}"
