"""A job's share of the blocks: how it is chosen, handed over and worked through.

All jobs of one attempt write into a folder of drafts, beside their task files. A later attempt
first removes that folder, so a job that outlived its run can publish nothing.
"""

import heapq
import json
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from daylong.runner import atomic
from daylong.runner.blocks import THREADS
from daylong.runner.codec import decode, encode
from daylong.runner.files import check_permit, publish, writing
from daylong.runner.launchers.array import polls

# NFS clients believe for up to a minute that a file is missing (acdirmax in nfs(5)).
LATE_FILE_SECONDS = 70.0

BLOCK_LINE = "{} took {:.1f} s"

Task = Callable[[], Callable[[Any, Path], None]]


def balance(weights: Mapping[str, float], count: int) -> list[list[str]]:
    """Share the names among at most `count` shards: the heaviest first, to the lightest shard."""
    shards: list[list[str]] = [[] for _ in range(min(count, len(weights)))]
    loads = [(0.0, 0, index) for index in range(len(shards))]
    for name in sorted(weights, key=lambda name: -weights[name]):
        load, size, index = loads[0]
        shards[index].append(name)
        heapq.heapreplace(loads, (load + weights[name], size + 1, index))
    return [sorted(shard) for shard in shards]


def task_file(drafts: Path, job: int | str) -> Path:
    return drafts / f"job{job}.jsonl"


def write_task(path: Path, task: Task, blocks: Mapping[str, Any], threads: int) -> None:
    """Write a line on how to begin, then a line for each block."""
    arguments = [*getattr(task, "args", ()), *getattr(task, "keywords", {}).values()]
    header = {
        "cwd": str(Path.cwd()),
        "sys.path": sys.path,
        "threads": threads,
        "needs": [str(item) for item in arguments if isinstance(item, Path) and item.exists()],
        "task": encode(task),
    }
    with atomic(path) as stream:
        print(json.dumps(header), file=stream)
        for name, block in blocks.items():
            print(json.dumps([name, encode(block)]), file=stream)


def read_task(path: Path) -> tuple[dict[str, Any], Iterator[tuple[str, Any]]]:
    header, *lines = path.read_bytes().splitlines()
    return json.loads(header), ((name, decode(block)) for name, block in map(json.loads, lines))


def make_blocks(
    task: Task, blocks: Iterable[tuple[str, Any]], permit: Path, threads: int
) -> Iterator[tuple[str, float]]:
    """Write and publish each missing block while `permit` exists. Yield its name and seconds."""
    from threadpoolctl import threadpool_limits

    drafts = permit.parent
    THREADS.set(threads)
    # Allocate and free 30 MB, after which glibc keeps freed memory for reuse. Otherwise it returns
    # each temporary array to the system, and the next one pays for every page again.
    bytes(30 << 20)
    write = task()
    with threadpool_limits(threads):
        for name, block in blocks:
            if (drafts.parent / name).exists():
                continue
            began, draft = time.monotonic(), drafts / name
            with writing(drafts.parent):
                write(block, draft)
            check_permit(permit)
            siblings = set(drafts.glob(name.split(".")[0] + "*")) - {draft}
            for file in (*siblings, draft):  # The block counts as done once its own file is there.
                publish(file, drafts.parent / file.name)
            yield name, time.monotonic() - began


def wait_for(paths: Iterable[Path]) -> list[Path]:
    """Give files written on other machines time to appear. Return those that never did."""
    missing = list(paths)
    for waited in polls(0.1, 2.0):
        missing = [path for path in missing if not path.exists()]
        if not missing or waited > LATE_FILE_SECONDS:
            break
        for folder in {path.parent for path in missing if path.parent.is_dir()}:
            os.scandir(folder).close()  # Opening a directory makes NFS look at it afresh.
    return missing
