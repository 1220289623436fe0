"""Our launchers as commands with Kaldi's arguments: `[options] [JOB=1:N] LOG COMMAND...`."""

import logging
import re
import sys
from pathlib import Path

from daylong.errors import InputError
from daylong.runner.launchers.array import Array
from daylong.runner.launchers.choice import choose_launcher

log = logging.getLogger(__name__)


def launch(launcher: str, usage: str | None) -> int:
    """Run this process's arguments with `local` or `slurm`; return the exit status."""
    if sys.argv[1:] in (["-h"], ["--help"]):
        print(usage)
        return 0
    options, array = _parse(sys.argv[1:])
    failed = choose_launcher([launcher, *options]).launch(array, lambda: None)
    for number, reason in sorted(failed.items()):
        log.error("%s\nerror: %s", *array.failure(number, reason))
    return 1 if failed else 0


def _parse(words: list[str]) -> tuple[list[str], Array]:
    options: list[str] = []
    placeholder, numbers = None, range(1, 2)
    while words:
        if words[0].startswith("--"):
            length = 1 if "=" in words[0] else 2
            options, words = options + words[:length], words[length:]
        elif not placeholder and (found := re.fullmatch(r"(\w+)=(\d+)(?::(\d+))?", words[0])):
            placeholder, numbers = found[1], range(int(found[2]), int(found[3] or found[2]) + 1)
            words = words[1:]
        else:
            break
    if len(words) < 2:
        raise InputError("a log file and a command are needed; see --help")
    if not numbers or numbers[0] < 1:
        raise InputError(f"the range of {placeholder} must rise from at least 1")
    log_name, *command = words
    if len(numbers) > 1 and str(placeholder) not in log_name:
        raise InputError(f"the jobs would share one log; put {placeholder} in its name", log_name)

    def fill(word: str, job: str) -> str:
        return word.replace(placeholder, job) if placeholder else word

    return options, Array(
        Path(command[0]).name,
        numbers,
        lambda job: [fill(word, job) for word in command],
        lambda job: Path(fill(log_name, job)),
    )
