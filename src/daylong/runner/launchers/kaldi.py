"""Running jobs through a Kaldi-style launcher, such as a site's own queue.pl."""

import os
import re
import signal
import subprocess
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from daylong.runner.files import remove
from daylong.runner.launchers.array import Array, polls


def run_with(launcher: list[str], array: Array, tick: Callable[[], None]) -> dict[int, str]:
    """Call `launcher JOB=1:N log command`. It does not say which jobs failed, so all may have."""
    log = array.log("JOB")
    log.parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as cleanup:
        words = [_plain(w, cleanup) if isinstance(w, Path) else w for w in array.command("JOB")]
        numbers = f"JOB={array.numbers[0]}:{array.numbers[-1]}"
        command = [*launcher, numbers, f"{_plain(log.parent, cleanup)}/{log.name}", *words]
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True)
        cleanup.callback(_stop, process)
        for _ in polls(0.05, 5.0):
            if process.poll() is not None:
                break
            tick()
    reason = f"failed under {Path(launcher[0]).name}"
    return dict.fromkeys(array.numbers, reason) if process.returncode else {}


def _plain(path: Path, cleanup: ExitStack) -> str:
    """Return a name for the path that means nothing to a shell and does not contain JOB.

    These launchers replace JOB everywhere and hand their arguments to bash, but also open the log
    themselves, so no quoting suits both. An awkward path gets a link in the current directory.
    """
    awkward = [i for i, part in enumerate(path.parts) if re.search(r"JOB|[^\w./+-]", part)]
    if not awkward:
        return str(path)
    link = Path(f".daylong-{os.urandom(6).hex()}")
    link.symlink_to(Path(*path.parts[: awkward[-1] + 1]))
    cleanup.callback(remove, link)
    return str(link.joinpath(*path.parts[awkward[-1] + 1 :]))


def _stop(process: subprocess.Popen[bytes]) -> None:
    """End the launcher and, as run.pl passes no signal on, the processes that it started."""
    if process.poll() is None:
        os.killpg(process.pid, signal.SIGTERM)
        process.wait()
