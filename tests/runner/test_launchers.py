"""What must hold whichever launcher runs the jobs."""

import re
import signal
import subprocess

import pytest
from runner.toy import HOSTILE, KALDI_STYLE, events, eventually, finish, start


@pytest.fixture(params=["local", "slurm", "kaldi"])
def launch(request):
    cmd = KALDI_STYLE if request.param == "kaldi" else request.param
    prefix = request.getfixturevalue("slurm") if request.param == "slurm" else ()

    def launch(out, nj, *blocks, options=""):
        return start(out, f"{cmd} {options}", nj, *blocks, prefix=prefix)

    return launch


def test_awkward_names_stay_names(launch, tmp_path):
    out = tmp_path / HOSTILE / HOSTILE
    out.parent.mkdir()
    status, err = finish(launch(out, 2, HOSTILE, "JOB", "c"))
    assert status == 0, err
    assert (out / "result").read_text() == f"{HOSTILE}\nJOB\nc\n"
    assert {path.name for path in (out / "log").iterdir()} == {"toy.1.log", "toy.2.log"}
    assert {path.name for path in out.parent.iterdir()} == {HOSTILE, "events"}
    assert events(out).count("set-up") == 2


def test_a_failed_job_is_named_and_can_be_rerun_alone(launch, tmp_path):
    out = tmp_path / "it's out"
    status, err = finish(launch(out, 2, "a", "crash", "c", "d"))
    assert status == 1
    assert "RuntimeError: the toy broke" in err
    assert "job 2 of toy failed" in err
    assert str(out / "log" / "toy.2.log") in err
    assert not (out / "result").exists()

    (tmp_path / "mended").touch()
    events(out)
    subprocess.run(re.search("rerun it alone: (.*)", err)[1], shell=True, check=True, cwd="/")
    assert events(out) == ["crash", "d", "set-up"]
    assert finish(launch(out, 2, "a", "crash", "c", "d"))[0] == 0
    assert events(out) == []
    assert (out / "result").read_text() == "a\ncrash\nc\nd\n"


def test_warnings_and_input_errors_reach_the_user_as_lines(launch, tmp_path):
    status, err = finish(launch(tmp_path / "out", 2, "warn", "refuse"))
    assert status == 1
    assert err.splitlines()[-2:] == [
        "day.wav is cut short",
        f"error: day.wav: not audio; convert it (job 2, {tmp_path}/out/log/toy.2.log)",
    ]
    assert "Traceback" not in err


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_interrupting_cancels_the_jobs(launch, tmp_path, number):
    out = tmp_path / "out"
    process = launch(out, 2, "hang1", "hang2")
    eventually(lambda: len(list(tmp_path.glob("*.pid"))) == 2)
    assert len(workers_in(out)) >= 2
    process.send_signal(number)
    assert finish(process)[0] == 130
    eventually(lambda: not workers_in(out), seconds=30)


def workers_in(out):
    listing = subprocess.run(["ps", "axww"], capture_output=True, text=True, check=True).stdout
    return [line for line in listing.splitlines() if f"runner.worker {out}" in line]


def test_files_that_appear_late_are_waited_for(tmp_path):
    assert finish(start(tmp_path / "out", f"{KALDI_STYLE} --late 1", 2, "a", "b"))[0] == 0
    assert (tmp_path / "out" / "result").read_text() == "a\nb\n"


def test_a_job_that_outlives_its_run_cannot_touch_the_next(tmp_path):
    out = tmp_path / "out"
    first = start(out, "local", 2, "hang1", "hang2")
    eventually(lambda: len(list(tmp_path.glob("*.pid"))) == 2)
    first.kill()
    finish(first)
    second = start(out, "local", 1, "new", "hang3")
    eventually((tmp_path / "hang3.pid").exists)
    (tmp_path / "released").touch()
    assert finish(second)[0] == 0
    eventually(lambda: not workers_in(out))
    assert (out / "result").read_text() == "new\nhang3\n"
    assert sorted(path.name for path in out.iterdir()) == [".lock", "log", "result", "stage.json"]


def test_two_runs_on_one_directory_take_turns(tmp_path):
    out = tmp_path / "out"
    first = start(out, "local", 1, "hang", "b")
    eventually((tmp_path / "hang.pid").exists)
    second = start(out, "local", 1, "hang", "b")
    assert "in use by another run" in second.stderr.readline()
    (tmp_path / "released").touch()
    assert finish(first)[0] == finish(second)[0] == 0
    assert events(out) == ["b", "hang", "set-up"]
