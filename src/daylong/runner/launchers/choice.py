"""Choosing a launcher from the words of `--cmd`."""

import argparse
import os
import shutil
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from daylong.errors import InputError
from daylong.runner.launchers.array import Array, Launcher
from daylong.runner.launchers.kaldi import run_with
from daylong.runner.launchers.local import run_locally
from daylong.runner.launchers.slurm import run_on_slurm


class Choice(NamedTuple):
    launcher: Launcher
    threads: int
    is_local: bool

    def launch(self, array: Array, tick: Callable[[], None]) -> dict[int, str]:
        with _termination_as_interrupt():
            return self.launcher(array, tick)


def choose_launcher(words: list[str]) -> Choice:
    """Take `local` or `slurm` with options, or any other launcher's command."""
    name, *rest = words or ["local"]
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("--num-threads", type=int, default=1)
    parser.add_argument("--max-jobs-run", type=int)
    if name == "local":  # Like run.pl, it takes a cluster's options and has no use for them.
        parser.add_argument("--mem", "--time", "--partition", "--account")
    try:
        options, others = parser.parse_known_args(rest)
    except argparse.ArgumentError as error:
        raise InputError(f"--cmd: {error}") from None
    threads, at_once = options.num_threads, options.max_jobs_run
    if threads < 1 or (at_once is not None and at_once < 1):
        raise InputError("--cmd: --num-threads and --max-jobs-run must be at least 1")

    if name == "local":
        if others:
            raise InputError(f"--cmd: local has no option {others[0]}; is slurm meant?")
        return Choice(partial(run_locally, at_once or 2 * (os.cpu_count() or 1)), threads, True)
    if name == "slurm":
        if not shutil.which("sbatch"):
            raise InputError("--cmd: sbatch is not on PATH; run on a login node, or use local")
        sbatch_options = ["--ntasks=1", f"--cpus-per-task={threads}", *others]
        return Choice(partial(run_on_slurm, sbatch_options, at_once), threads, False)
    if not shutil.which(name):
        raise InputError(f"--cmd: {name} is not a program; give local, slurm or a launcher's path")
    return Choice(partial(run_with, words), threads, False)


@contextmanager
def _termination_as_interrupt() -> Iterator[None]:
    """Let `kill` and a closed terminal cancel the jobs, as Ctrl-C does. `nohup` still holds."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    fatal = [
        number
        for number in signal.Signals
        if in_main_thread
        and number.name in ("SIGTERM", "SIGHUP")
        and signal.getsignal(number) == signal.SIG_DFL
    ]
    for number in fatal:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)
