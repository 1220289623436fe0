"""Running jobs as processes on this machine."""

import subprocess
from collections import deque
from collections.abc import Callable

from daylong.runner.launchers.array import Array, explain_status, polls


def run_locally(at_once: int, array: Array, tick: Callable[[], None]) -> dict[int, str]:
    waiting = deque(array.numbers)
    running: dict[int, subprocess.Popen[bytes]] = {}
    failed = {}
    try:
        for _ in polls(0.01, 1.0):
            for number in [n for n, process in running.items() if process.poll() is not None]:
                if status := running.pop(number).returncode:
                    failed[number] = explain_status(status)
            while waiting and len(running) < at_once:
                number = waiting.popleft()
                running[number] = _start(array, number)
            if not running:
                break
            tick()
    finally:
        for process in running.values():
            process.kill()
            process.wait()
    return failed


def _start(array: Array, number: int) -> subprocess.Popen[bytes]:
    path = array.log(str(number))
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", errors="replace") as log:
        print("#", array.command_line(number), file=log, flush=True)
        command = array.command(str(number))
        return subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
