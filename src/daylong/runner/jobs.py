"""Sharing a stage's unfinished blocks among jobs, and saying what became of them."""

import logging
import os
import shlex
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from daylong.errors import InputError
from daylong.runner import Jobs, progress, shards
from daylong.runner.files import remove
from daylong.runner.launchers.array import Array
from daylong.runner.launchers.choice import Choice, choose_launcher
from daylong.runner.status import read_status

log = logging.getLogger(__name__)


class JobError(InputError):
    """A job crashed or was stopped, through no known fault of its input."""


def make_jobs(cmd: str = "local", nj: int = 1) -> Jobs:
    """Return what runs a stage's blocks as at most `nj` jobs.

    `cmd` is `local` or `slurm`, with options, or the command of a Kaldi-style launcher.
    """
    if nj < 1:
        raise InputError(f"--nj is {nj}; give at least 1")
    try:
        words = shlex.split(cmd)
    except ValueError as error:
        raise InputError(f"--cmd: {error}") from None
    return Runner(choose_launcher(words), nj)


@dataclass(frozen=True)
class Runner:
    choice: Choice
    nj: int

    def map[Block](
        self,
        task: Callable[[], Callable[[Block, Path], None]],
        blocks: Sequence[Block],
        out: Path,
        name: str,
        *,
        weights: Sequence[float] | None = None,
        suffix: str = "",
        keep: bool = False,
    ) -> list[Path]:
        out = out.resolve()
        folder = out / ("blocks" if keep else "tmp") / name
        for earlier_drafts in list(folder.glob(".*")):
            remove(earlier_drafts)
        paths = [folder / f"{index + 1:07d}{suffix}" for index in range(len(blocks))]
        todo = {path.name: index for index, path in enumerate(paths) if not path.exists()}
        if not todo:
            return paths
        if len(todo) < len(paths):
            log.info("%s: %d of %d blocks are left", name, len(todo), len(paths))

        sizes = {file: 1.0 if weights is None else weights[i] for file, i in todo.items()}
        shares = [{f: blocks[todo[f]] for f in shard} for shard in shards.balance(sizes, self.nj)]
        drafts = folder / f".{os.urandom(6).hex()}"
        drafts.mkdir(parents=True)
        array = Array(
            name,
            range(1, len(shares) + 1),
            lambda job: [Path(sys.executable), "-P", "-m", "daylong.runner.worker", drafts, job],
            lambda job: out / "log" / f"{name}.{job}.log",
        )
        (out / "log").mkdir(exist_ok=True)
        with progress(name, sum(sizes.values())) as advance:
            if self.choice.is_local and len(shares) == 1:
                self._run_here(task, shares[0], array, drafts, lambda file: advance(sizes[file]))
            else:
                self._launch(task, shares, array, drafts, lambda file: advance(sizes[file]))
        remove(drafts)
        return paths

    def _run_here(
        self,
        task: shards.Task,
        share: dict[str, Any],
        array: Array,
        drafts: Path,
        on_block: Callable[[str], object],
    ) -> None:
        permit = shards.task_file(drafts, 1)
        permit.touch()
        with array.log("1").open("w", buffering=1, encoding="utf-8") as stream:
            for file, took in shards.make_blocks(task, share.items(), permit, self.choice.threads):
                print(shards.BLOCK_LINE.format(file, took), file=stream)
                on_block(file)

    def _launch(
        self,
        task: shards.Task,
        shares: list[dict[str, Any]],
        array: Array,
        drafts: Path,
        on_block: Callable[[str], object],
    ) -> None:
        for number, share in enumerate(shares, 1):
            shards.write_task(shards.task_file(drafts, number), task, share, self.choice.threads)
            remove(array.log(str(number)))
        owners = {file: number for number, share in enumerate(shares, 1) for file in share}

        def tick() -> None:
            for file in owners.keys() & {entry.name for entry in os.scandir(drafts.parent)}:
                on_block(file)
                del owners[file]

        try:
            reasons = self.choice.launch(array, tick)
        except BaseException:
            remove(drafts)  # This stops the jobs that a site's launcher leaves in its queue.
            raise
        tick()
        statuses = {n: read_status(shards.task_file(drafts, n)) for n in array.numbers}
        for status in statuses.values():
            for warning in status.warnings:
                log.warning("%s", warning)
        for number, status in statuses.items():
            if status.fault:
                raise InputError(f"{status.fault} (job {number}, {array.log(str(number))})")
        unfinished = {number for number in owners.values() if not statuses[number].finished}
        _report(array, {number: reasons[number] for number in unfinished & reasons.keys()})
        late = shards.wait_for(drafts.parent / file for file in owners)
        _report(array, {owners[path.name]: "ended, but its files never came" for path in late})


def _report(array: Array, failed: dict[int, str]) -> None:
    """Fail with the first failed job, if there is one."""
    if not failed:
        return
    first, *others = sorted(failed)
    last_lines, advice = array.failure(first, failed[first])
    log.error("%s", last_lines)
    if others:
        log.error("Jobs that failed too: %s", ", ".join(map(str, others)))
    raise JobError(advice)
