"""One job's process: `python -m daylong.runner.worker DRAFTS NUMBER`."""

import logging
import os
import sys
from pathlib import Path

from daylong.errors import InputError, describe
from daylong.runner.codec import decode
from daylong.runner.shards import BLOCK_LINE, make_blocks, read_task, task_file, wait_for
from daylong.runner.status import report

_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)

log = logging.getLogger("daylong")


def run_job(path: Path) -> None:
    if wait_for([path]):
        raise InputError("not found; jobs must share the file system, and the run be live", path)
    permit = path.resolve()
    header, blocks = read_task(permit)
    os.chdir(header["cwd"])
    sys.path[:] = header["sys.path"]
    # Libraries read these when first imported, which decoding the task sets off.
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, str(header["threads"])), HF_HUB_OFFLINE="1")
    wait_for(map(Path, header["needs"]))
    for name, seconds in make_blocks(decode(header["task"]), blocks, permit, header["threads"]):
        print(BLOCK_LINE.format(name, seconds), file=sys.stderr)


class _WarningReporter(logging.Handler):
    def __init__(self, task: Path) -> None:
        super().__init__(logging.WARNING)
        self._task = task

    def emit(self, record: logging.LogRecord) -> None:
        report(self._task, "warning", record.getMessage())


def main(drafts: str, number: str) -> None:
    task = task_file(Path(drafts).absolute(), number)
    logging.basicConfig(format="%(message)s")
    log.setLevel(logging.INFO)
    log.addHandler(_WarningReporter(task))
    try:
        run_job(task)
    except InputError as error:
        report(task, "fault", str(error))
        sys.exit(str(error))
    except (OSError, MemoryError) as error:
        sys.exit(describe(error))
    report(task, "finished")


if __name__ == "__main__":
    sys.stderr.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    main(*sys.argv[1:])
