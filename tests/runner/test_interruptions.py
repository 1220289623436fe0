"""After a kill or a full disk, the same commands finish with the same bytes."""

import os
import random
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from runner import miniature


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed") / "run"
    assert miniature.run_all(folder) == 0
    found = miniature.results(folder)
    assert found["turns/rttm"]
    assert sum(name.startswith("diarized") for name in found) == 2
    return found


def run_until_killed(folder, changes, journal):
    """Run in a child that gets kill -9 just before one of its changes to the disk."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    notes = journal.open("a", buffering=1)

    def watch(event, details):
        nonlocal changes
        writes = event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)
        if writes and str(details[0]).endswith((".lock", ".toml")):
            return  # Even a run with nothing to do writes these.
        if writes or event in ("os.rename", "os.rmdir", "shutil.rmtree"):
            if (changes := changes - 1) == 0:
                os.kill(os.getpid(), signal.SIGKILL)
            if event == "os.rename":
                print(details[1], file=notes)

    try:
        sys.addaudithook(watch)
        os._exit(miniature.run_all(folder))
    finally:
        os._exit(99)


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("seed", range(int(os.environ.get("DAYLONG_KILL_SEEDS", 1))))
def test_kills_at_random_points_lose_and_repeat_nothing(expected, tmp_path, seed):
    folder, journal, rng = tmp_path / "run", tmp_path / "journal", random.Random(seed)
    kills = 0
    while status := run_until_killed(folder, rng.randint(1, 120), journal):
        kills += 1
        assert status == -signal.SIGKILL
        assert kills < 200, "the reruns make no progress"
        left = miniature.results(folder)
        assert left == {name: expected[name] for name in left}, "a file is not whole"
    assert kills >= 15
    assert miniature.results(folder) == expected

    published = Counter(map(Path, journal.read_text().splitlines()))
    resumable = {
        path: count
        for path, count in published.items()
        if ".model" in path.name
        or (path.stem.isdigit() and path.suffix in (".json", ".npz") and path.parent.name[0] != ".")
    }
    assert len(resumable) > 30
    assert [path for path, count in resumable.items() if count > 1] == [], (
        "finished work was redone"
    )
    assert [*folder.rglob("*.partial"), *folder.glob("*/tmp"), *folder.rglob(".daylong-work")] == []


def test_a_full_disk_is_one_line_and_loses_nothing(expected, tmp_path, program):
    private = [program("unshare"), "--map-root-user", "--mount"]
    if subprocess.run([*private, "true"]).returncode:
        pytest.skip("needs a mount namespace, for a small disk of its own")
    command = [*private, sys.executable, "-P", miniature.__file__, tmp_path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    errors = [line for line in done.stderr.splitlines() if line.startswith("error:")]
    assert len(errors) >= 10
    assert [line for line in errors if "No space left" not in line] == []
    assert miniature.results(tmp_path / "kept") == expected
