"""The interface through which a stage fans its work out."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from pathlib import Path
from typing import Protocol

THREADS = ContextVar("threads", default=1)


class Jobs(Protocol):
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
        """Make a file from each block that has none yet; return all the files in block order.

        Parameters
        ----------
        task
            A `functools.partial` of a module-level function. Each job calls it once, and gets a
            function that writes a block's result to a path. That path is a draft, so the write
            need not be atomic; `path.with_suffix(...)` files are published along with it.
        blocks
            Fixed by the data, never by the number of jobs. Blocks and the task's arguments are
            numbers, strings, paths, containers, enums and dataclasses.
        out, name
            The stage's directory, and a word for this piece of its work.
        weights
            Each block's duration, by which jobs are balanced.
        keep
            Keep the files in `out/blocks/` when the stage ends, as archives need.
        """
        ...


def final_path(draft: Path) -> Path:
    """Return the absolute path that a block's file gets once published, for use in an scp."""
    return draft.parent.parent / draft.name


def job_threads() -> int:
    """Return how many threads this job may use. BLAS is already held to that."""
    return THREADS.get()


def group_blocks[Item](
    items: Iterable[Item],
    duration: Callable[[Item], float],
    seconds: float = 300.0,
    at_most: float = math.inf,
) -> tuple[list[list[Item]], list[float]]:
    """Group neighbouring items into blocks of about `seconds`; return them and their durations.

    With `at_most`, which bounds the disk that accumulators take, the blocks are equal and a power
    of two in number, so that even a few keep two or four jobs equally busy.
    """
    timed = [(item, duration(item)) for item in items]
    total = sum(length for _, length in timed)
    if at_most < math.inf and total > seconds:
        seconds = total / min(at_most, 2 ** math.ceil(math.log2(total / seconds)))
    blocks: list[list[Item]] = []
    totals: list[float] = []
    for item, length in timed:
        if not blocks or (totals[-1] >= seconds and len(blocks) < at_most):
            blocks.append([])
            totals.append(0.0)
        blocks[-1].append(item)
        totals[-1] += length
    return blocks, totals
