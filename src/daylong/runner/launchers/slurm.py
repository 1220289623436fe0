"""Running jobs as Slurm job arrays."""

import argparse
import logging
import os
import re
import shlex
import subprocess
from collections.abc import Callable
from pathlib import Path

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

log = logging.getLogger(__name__)


def run_on_slurm(
    options: list[str], at_once: int | None, array: Array, tick: Callable[[], None]
) -> dict[int, str]:
    """Submit the jobs with these options of `sbatch`, in several arrays if the site limits them."""
    clusters = _clusters(options)
    size = min(_largest_array(_on(cluster)) for cluster in clusters.split(","))
    failed = {}
    for first in range(0, len(array.numbers), size):
        part = array._replace(numbers=array.numbers[first : first + size])
        # Found by name, jobs can be cancelled even if sbatch is interrupted before it answers.
        name = re.sub(r"[^\w.]", "_", array.name) + f".{os.urandom(4).hex()}"
        tasks = f"1-{len(part.numbers)}" + (f"%{at_once}" if at_once else "")
        for number in part.numbers:
            part.log(str(number)).unlink(missing_ok=True)
            _exit_file(part, number).unlink(missing_ok=True)
        selection = [f"--name={name}", *_on(clusters)]
        try:
            fixed = [f"--job-name={name}", f"--array={tasks}", "--output=/dev/null", "--parsable"]
            submitted = _call("sbatch", *options, *fixed, script=_script(part))
            log.info("%s: Slurm job %s, tasks %s", array.name, submitted.strip(), tasks)
            if chosen := submitted.strip().partition(";")[2]:  # One of several may take it.
                selection[1:] = _on(chosen)
            states = _wait(selection, tick)
        except BaseException:
            subprocess.run(["scancel", *selection], check=False, start_new_session=True)
            raise
        for task, number in enumerate(part.numbers, 1):
            if reason := _reason(states.get(str(task), "FAILED"), part, number):
                failed[number] = reason
            _exit_file(part, number).unlink(missing_ok=True)
    return failed


def _clusters(options: list[str]) -> str:
    """Return the clusters that `sbatch` will choose from, or nothing for the local one."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    preset = os.environ.get("SBATCH_CLUSTERS") or os.environ.get("SLURM_CLUSTERS", "")
    parser.add_argument("-M", "--clusters", "--cluster", nargs="?", const="", default=preset)
    return parser.parse_known_args(options)[0].clusters


def _on(clusters: str) -> list[str]:
    return [f"--clusters={clusters}"] if clusters else []


def _exit_file(array: Array, number: int) -> Path:
    """Return where a job leaves its exit status. Slurm itself soon forgets it."""
    log_file = array.log(str(number))
    return log_file.with_name(f".{log_file.name}.status")


def _largest_array(cluster: list[str]) -> int:
    """Return how many tasks, numbered from 1, one array may hold (slurm.conf(5))."""
    if cluster == _on("all"):  # scontrol asks one cluster at a time.
        cluster = []
    config = _call("scontrol", *cluster, "show", "config")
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
        '  log=$1 exit_file=$2; shift 2; mkdir -p -- "$(dirname -- "$log")"; exec >"$log" 2>&1',
        '  echo "# Slurm job ${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID on $SLURMD_NODENAME"',
        '  "$@"; status=$?; echo $status >"$exit_file"; exit $status',
        "}",
        "case $SLURM_ARRAY_TASK_ID in",
    ]
    for task, number in enumerate(array.numbers, 1):
        files = shlex.join([str(array.log(str(number))), str(_exit_file(array, number))])
        lines.append(f"{task}) run {files} {array.command_line(number)} ;;")
    return "\n".join([*lines, "esac\n"])


def _wait(selection: list[str], tick: Callable[[], None]) -> dict[str, str]:
    """Return each task's final state. Tasks that Slurm forgot between two polls are left out."""
    query = ["--me", "--all", *selection, "--states=all", "--array", "--noheader"]
    ended: dict[str, str] = {}
    for _ in polls(0.5, 30.0):
        tick()
        try:
            listing = _call("squeue", *query, "--format=%K %T")
        except InputError as error:  # A busy controller times out while the jobs carry on.
            log.warning("%s; asking again", error)
            continue
        states = dict(re.findall(r"^(\d+) (\w+)", listing, re.MULTILINE))  # not "CLUSTER: name"
        ended |= {task: state for task, state in states.items() if state in _ENDINGS}
        if all(state in _ENDINGS for state in states.values()):
            break
    return ended


def _reason(state: str, array: Array, number: int) -> str:
    """Return why the job failed, or nothing if it did not."""
    if (reason := _ENDINGS[state]) is not None:
        return reason
    if not array.log(str(number)).exists():
        return "could not start, or not write its log"
    if not _exit_file(array, number).exists():  # Without cgroups, Slurm kills the whole script.
        return KILLED
    status = int(_exit_file(array, number).read_text() or 1)
    return explain_status(status) if status else ""


def _call(*command: str, script: str = "") -> str:
    # A user's SQUEUE_PARTITION, say, would hide our jobs.
    environment = {k: v for k, v in os.environ.items() if not k.startswith("SQUEUE_")}
    done = subprocess.run(command, input=os.fsencode(script), capture_output=True, env=environment)
    if done.returncode:
        raise InputError(f"{command[0]} failed: {' '.join(os.fsdecode(done.stderr).split())}")
    return os.fsdecode(done.stdout)
