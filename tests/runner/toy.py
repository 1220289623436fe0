"""A small stage whose blocks do as they are told, and a command that runs it.

usage: toy.py OUT CMD NJ BLOCK...
"""

import logging
import os
import shlex
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

from daylong.command import run
from daylong.errors import InputError
from daylong.runner import job_threads, stage, write_text
from daylong.runner.jobs import make_jobs

HOSTILE = "-a b'c\"$(touch pwned) `touch pwned` | JOB %a \\ é;"
KALDI_STYLE = shlex.quote(str(Path(__file__).with_name("reparsing_launcher.sh")))


@stage(1)
def toy(out, blocks, jobs):
    parts = jobs.map(partial(worker, out), blocks, out, "toy", suffix=".txt")
    write_text(out / "result", "".join(part.read_text() for part in parts))


def worker(out):
    note(out, "set-up")

    def write(block, path):
        note(out, block)
        path.write_text("half")
        misbehaves = not (out.parent / "mended").exists()
        path.write_text(f"{obey(block, out) if misbehaves else block}\n")

    return write


def obey(block, out):
    if block == "crash":
        raise RuntimeError("the toy broke")
    if block == "refuse":
        raise InputError("not audio; convert it", "day.wav")
    if block == "warn":
        logging.getLogger("daylong.toy").warning("day.wav is cut short")
    if block == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    if block == "hog":
        held = b"x" * (200 << 20)
        time.sleep(len(held))
    if block.startswith("hang"):
        (out.parent / f"{block}.pid").write_text(str(os.getpid()))
        eventually((out.parent / "released").exists, seconds=200)
    if block.startswith("$SLURM"):
        return os.environ[block[1:]]
    if block == "threads":
        import numpy  # noqa: F401
        from threadpoolctl import threadpool_info

        return f"{job_threads()} {max(pool['num_threads'] for pool in threadpool_info())}"
    return block


def note(out, event):
    with (out.parent / "events").open("a") as stream:
        print(event, file=stream)


def events(out):
    """Return and forget what the jobs have begun."""
    path = out.parent / "events"
    seen = path.read_text().splitlines() if path.exists() else []
    path.unlink(missing_ok=True)
    return sorted(seen)


def eventually(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)


def start(out, cmd, nj, *blocks, prefix=()):
    """Start the command in the folder above `out`."""
    code = f"import sys; sys.path.append({str(Path(__file__).parents[1])!r}); "
    code += "from runner.toy import main; main()"
    command = [*prefix, sys.executable, "-c", code, out, cmd, str(nj), *blocks]
    return subprocess.Popen(command, cwd=out.parent, stderr=subprocess.PIPE, text=True)


def finish(process):
    """Return the status and standard error."""
    _, err = process.communicate(timeout=200)
    return process.returncode, err


def main():
    signal.signal(signal.SIGINT, signal.default_int_handler)  # even under a shell's `&`
    out, cmd, nj, *blocks = sys.argv[1:]
    run(lambda: toy(Path(out), blocks, make_jobs(cmd, int(nj))))
