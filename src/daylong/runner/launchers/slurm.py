"""Running jobs as Slurm job arrays."""

import logging
import os
import re
import shlex
import subprocess
from collections.abc import Callable

from daylong.errors import InputError
from daylong.runner.launchers.array import KILLED, Array, explain_status, polls

# The final states in squeue(1); a job in any other is still waiting or running. Where the reason
# is None, the job's own exit status says more.
_ENDINGS = {
    "COMPLETED": "",
    "FAILED": None,
    "BOOT_FAIL": "could not start, as its node failed to boot",
    "CANCELLED": "was cancelled",
    "DEADLINE": "missed its deadline",
    "NODE_FAIL": "was lost with its node",
    "OUT_OF_MEMORY": "ran out of memory (raise --mem)",
    "PREEMPTED": "was preempted",
    "TIMEOUT": "ran out of time (raise --time or --nj)",
}
_LAST_LINE = "# Ended with status "

log = logging.getLogger(__name__)


def run_on_slurm(
    options: list[str], at_once: int | None, array: Array, tick: Callable[[], None]
) -> dict[int, str]:
    """Submit the jobs with these options of `sbatch`, in several arrays if the site limits them."""
    size = _largest_array()
    failed = {}
    for first in range(0, len(array.numbers), size):
        part = array._replace(numbers=array.numbers[first : first + size])
        # Found by name, jobs can be cancelled even if sbatch is interrupted before it answers.
        name = re.sub(r"[^\w.]", "_", array.name) + f".{os.urandom(4).hex()}"
        tasks = f"1-{len(part.numbers)}" + (f"%{at_once}" if at_once else "")
        for number in part.numbers:
            part.log(str(number)).unlink(missing_ok=True)
        try:
            fixed = [f"--job-name={name}", f"--array={tasks}", "--output=/dev/null", "--parsable"]
            submitted = _call("sbatch", *options, *fixed, script=_script(part))
            log.info("%s: Slurm job %s, tasks %s", array.name, submitted.strip(), tasks)
            states = _wait(name, tick)
        except BaseException:
            subprocess.run(["scancel", f"--name={name}"], check=False, start_new_session=True)
            raise
        for task, number in enumerate(part.numbers, 1):
            if reason := _reason(states.get(str(task), "FAILED"), part, number):
                failed[number] = reason
    return failed


def _largest_array() -> int:
    """Return how many tasks, numbered from 1, one array may hold (slurm.conf(5))."""
    config = _call("scontrol", "show", "config")
    sizes = [int(n) - 1 for n in re.findall(r"^MaxArraySize\s*=\s*(\d+)", config, re.MULTILINE)]
    sizes += [int(n) for n in re.findall(r"max_array_tasks=(\d+)", config)]
    if min(sizes) < 1:
        raise InputError("this Slurm allows no job arrays; use --cmd local within one allocation")
    return min(sizes)


def _script(array: Array) -> str:
    """Spell out each job, since Slurm would expand `%` and `\\` in the name of an output file."""
    lines = [
        "#!/bin/sh",
        "run() {",
        '  log=$1; shift; mkdir -p -- "$(dirname -- "$log")"; exec >"$log" 2>&1',
        '  echo "# Slurm job ${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID on $SLURMD_NODENAME"',
        f'  "$@"; status=$?; printf "\\n{_LAST_LINE}%s\\n" $status; exit $status',
        "}",
        "case $SLURM_ARRAY_TASK_ID in",
    ]
    for task, number in enumerate(array.numbers, 1):
        path = shlex.quote(str(array.log(str(number))))
        lines.append(f"{task}) run {path} {array.command_line(number)} ;;")
    return "\n".join([*lines, "esac\n"])


def _wait(name: str, tick: Callable[[], None]) -> dict[str, str]:
    """Return each task's final state. Tasks that Slurm forgot between two polls are left out."""
    query = ["--me", "--all", f"--name={name}", "--states=all", "--array", "--noheader"]
    ended: dict[str, str] = {}
    for _ in polls(0.5, 30.0):
        tick()
        try:
            listing = _call("squeue", *query, "--format=%K %T")
        except InputError as error:  # A busy controller times out while the jobs carry on.
            log.warning("%s; asking again", error)
            continue
        states = dict(line.split() for line in listing.splitlines())
        ended |= {task: state for task, state in states.items() if state in _ENDINGS}
        if all(state in _ENDINGS for state in states.values()):
            break
    return ended


def _reason(state: str, array: Array, number: int) -> str:
    """Return why the job failed, or nothing if it did not."""
    if (reason := _ENDINGS[state]) is not None:
        return reason
    last_line = "".join(array.read_log(number)[-1:])
    if not last_line:
        return "could not start, or not write its log"
    if not last_line.startswith(_LAST_LINE):  # Without cgroups, Slurm kills the whole script.
        return KILLED
    status = int(last_line.removeprefix(_LAST_LINE))
    return explain_status(status) if status else ""


def _call(*command: str, script: str = "") -> str:
    # A user's SQUEUE_PARTITION, say, would hide our jobs.
    environment = {k: v for k, v in os.environ.items() if not k.startswith("SQUEUE_")}
    done = subprocess.run(command, input=os.fsencode(script), capture_output=True, env=environment)
    if done.returncode:
        raise InputError(f"{command[0]} failed: {' '.join(os.fsdecode(done.stderr).split())}")
    return os.fsdecode(done.stdout)
