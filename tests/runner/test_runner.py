import os
import subprocess
import sys
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st
from runner.toy import events, finish, start, toy

from daylong.errors import InputError
from daylong.runner import shards
from daylong.runner.jobs import make_jobs


@given(st.lists(st.floats(0, 1e4), min_size=1, max_size=40), st.integers(1, 9))
def test_shards_differ_by_at_most_one_block(durations, count):
    weights = {f"{index:02d}": duration for index, duration in enumerate(durations)}
    parts = shards.balance(weights, count)
    loads = [sum(weights[name] for name in part) for part in parts]
    assert sorted(name for part in parts for name in part) == list(weights)
    assert len(parts) == min(count, len(durations))
    assert all(parts)
    assert max(loads) - min(loads) <= max(durations) + 1e-6


def test_a_long_recording_gets_a_job_to_itself():
    weights = {"a": 1, "b": 1, "c": 16, "d": 1}
    assert shards.balance(weights, 2) == [["c"], ["a", "b", "d"]]


@pytest.mark.parametrize("nj", [1, 3])
def test_each_job_sets_up_once_and_results_keep_their_order(tmp_path, nj):
    toy(tmp_path / "out", list("gfedcba"), make_jobs("local", nj))
    assert (tmp_path / "out" / "result").read_text().split() == list("gfedcba")
    assert events(tmp_path / "out") == [*"abcdefg", *["set-up"] * nj]
    assert len(list((tmp_path / "out" / "log").iterdir())) == nj


def test_a_killed_run_redoes_only_its_unfinished_blocks(tmp_path):
    out = tmp_path / "out"
    assert finish(start(out, "local", 1, "a", "die", "c", "d"))[0] == -9
    assert events(out) == ["a", "die", "set-up"]
    (tmp_path / "mended").touch()
    toy(out, ["a", "die", "c", "d"], make_jobs("local", 2))
    assert events(out) == ["c", "d", "die", "set-up", "set-up"]
    assert (out / "result").read_text() == "a\ndie\nc\nd\n"


def test_a_killed_job_fails_the_stage(tmp_path):
    with pytest.raises(InputError, match="job 2 of toy was killed, perhaps for lack of memory"):
        toy(tmp_path / "out", ["a", "die"], make_jobs("local", 2))


@pytest.mark.parametrize("nj", [1, 2])
def test_jobs_get_one_thread_unless_given_more(tmp_path, monkeypatch, nj):
    import numpy  # noqa: F401

    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    toy(tmp_path / "one", ["threads", "b"], make_jobs("local", nj))
    toy(tmp_path / "two", ["threads", "b"], make_jobs("local --num-threads 2", nj))
    assert (tmp_path / "one" / "result").read_text() == "1 1\nb\n"
    assert (tmp_path / "two" / "result").read_text() == f"2 {min(2, os.cpu_count())}\nb\n"


def test_a_job_waits_for_a_late_file(tmp_path):
    threading.Timer(0.2, (tmp_path / "late").touch).start()
    assert shards.wait_for([tmp_path / "late"]) == []


def test_a_launcher_that_runs_nothing_is_found_out(tmp_path, monkeypatch):
    monkeypatch.setattr(shards, "LATE_FILE_SECONDS", 0.1)
    with pytest.raises(InputError, match="job 1 of toy ended, but its files never came"):
        toy(tmp_path / "out", ["a"], make_jobs("true", 1))


@pytest.mark.parametrize(
    ("cmd", "message"),
    [
        ("no-such.pl --mem 2G", "no-such.pl is not a program"),
        ("local --qos long", "local has no option --qos"),
        ("local --num-threads many", "invalid int"),
        ("local --max-jobs-run 0", "at least 1"),
        ("local 'x", "No closing quotation"),
    ],
)
def test_a_bad_cmd_is_explained(cmd, message):
    with pytest.raises(InputError, match=message):
        make_jobs(cmd)


def run_py(root, folder, *words):
    command = [sys.executable, root / "utils" / "run.py", *words]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_the_standalone_launcher_follows_kaldi(root, tmp_path):
    options = ["--mem", "2G", "JOB=2:3", "--max-jobs-run", "1"]
    done = run_py(root, tmp_path, *options, "log/a.JOB.log", "echo", "JOB-JOB", "$HOME | x")
    assert done.returncode == 0
    assert (tmp_path / "log" / "a.3.log").read_text().endswith("\n3-3 $HOME | x\n")
    assert sorted(path.name for path in (tmp_path / "log").iterdir()) == ["a.2.log", "a.3.log"]


def test_it_serves_as_a_kaldi_style_launcher(root, tmp_path):
    jobs = make_jobs(f"'{sys.executable}' '{root}/utils/run.py' --mem 1G", 2)
    toy(tmp_path / "out", ["a", "b"], jobs)
    assert (tmp_path / "out" / "result").read_text() == "a\nb\n"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("JOB=0:2 a.JOB.log true", "at least 1"),
        ("JOB=1:2 a.log true", "share one log"),
        ("a.log", "a command"),
        ("JOB=1:2 a.JOB.log test JOB = 1", "job 2 of test failed with status 1; see a.2.log"),
    ],
)
def test_the_standalone_launcher_fails_clearly(root, tmp_path, words, message):
    done = run_py(root, tmp_path, *words.split())
    assert done.returncode == 1
    assert message in done.stderr
