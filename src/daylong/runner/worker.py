"""One job's process: `python -m daylong.runner.worker DRAFTS NUMBER`."""

import logging
import os
import sys
from pathlib import Path

from daylong.errors import InputError
from daylong.runner.codec import decode
from daylong.runner.shards import (
    BLOCK_LINE,
    FINISHED,
    LOG_FORMAT,
    make_blocks,
    read_task,
    task_file,
    wait_for,
)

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


if __name__ == "__main__":
    sys.stderr.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    logging.basicConfig(format=LOG_FORMAT)
    log.setLevel(logging.INFO)
    try:
        run_job(task_file(Path(sys.argv[1]), sys.argv[2]))
    except InputError as error:
        log.error("%s", " ".join(str(error).splitlines()))
        sys.exit(1)
    except OSError as error:
        sys.exit(str(error))
    print(FINISHED, file=sys.stderr)
