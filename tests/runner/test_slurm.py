"""What is particular to Slurm, on a real one."""

import subprocess
import sys

from runner.toy import eventually, finish, start


def ask(slurm, *command):
    return subprocess.run([*slurm, *command], capture_output=True, text=True, check=True).stdout


def running_job(slurm, tmp_path):
    eventually((tmp_path / "hang.pid").exists)
    return ask(slurm, "squeue", "--noheader", "--states=running", "--format=%i").split()[0]


def test_options_reach_slurm(slurm, tmp_path):
    cmd = "slurm --mem 300M --num-threads 2 --time 7 --partition other --account lab"
    process = start(tmp_path / "out", f"{cmd} --max-jobs-run 1", 2, "hang", "b", prefix=slurm)
    fields = set(ask(slurm, "scontrol", "show", "job", running_job(slurm, tmp_path)).split())
    waiting = ask(slurm, "squeue", "--noheader", "--states=pending", "--format=%K")
    (tmp_path / "released").touch()
    assert finish(process)[0] == 0
    assert waiting.split() == ["2"]
    assert fields >= {"MinMemoryNode=300M", "CPUs/Task=2", "TimeLimit=00:07:00"}
    assert fields >= {"Partition=other", "Account=lab", "ArrayTaskThrottle=1"}


def test_more_jobs_than_an_array_may_hold(slurm, tmp_path):
    assert "MaxArraySize=5" in ask(slurm, "scontrol", "show", "config").replace(" ", "")
    out = tmp_path / "out"
    assert finish(start(out, "slurm", 6, *["$SLURM_ARRAY_TASK_ID"] * 6, prefix=slurm))[0] == 0
    assert (out / "result").read_text().split() == ["1", "2", "3", "4", "1", "2"]
    assert len(list((out / "log").iterdir())) == 6


def test_jobs_cancelled_while_running_or_waiting(slurm, tmp_path):
    cmd = "slurm --max-jobs-run 1"
    process = start(tmp_path / "out", cmd, 3, "hang", "b", "c", prefix=slurm)
    ask(slurm, "scancel", running_job(slurm, tmp_path).split("_")[0])
    status, err = finish(process)
    assert status == 1
    assert "job 1 of toy was cancelled" in err
    assert "failed too: 2, 3" in err


def test_a_job_out_of_time(slurm, tmp_path):
    process = start(tmp_path / "out", "slurm --time 1", 1, "hang", prefix=slurm)
    job = running_job(slurm, tmp_path)
    ask(slurm, "scontrol", "update", f"JobId={job}", "EndTime=now")  # Limits are whole minutes.
    status, err = finish(process)
    assert status == 1
    assert "job 1 of toy ran out of time" in err


def test_a_job_out_of_memory(slurm, tmp_path):
    status, err = finish(start(tmp_path / "out", "slurm --mem 100M", 2, "a", "hog", prefix=slurm))
    assert status == 1
    assert "job 2 of toy" in err
    assert "memory" in err.splitlines()[-1].split("; see ")[0], err


def test_a_refused_submission_is_one_line(slurm, tmp_path):
    status, err = finish(start(tmp_path / "out", "slurm --partition nowhere", 1, "a", prefix=slurm))
    assert status == 1
    assert err.startswith("error: sbatch failed:")
    assert "nowhere" in err
    assert err.count("\n") == 1


def test_the_standalone_launcher(slurm, root, tmp_path):
    launcher = [sys.executable, root / "utils" / "slurm.py", "--mem", "100M", "JOB=8:9"]
    command = [
        *slurm,
        *launcher,
        "log/x.JOB.log",
        "sh",
        "-c",
        "printf 'job JOB'; exit $((JOB - 8))",
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1
    assert (tmp_path / "log" / "x.8.log").read_text().endswith("\njob 8")
    assert "job 9 of sh failed with status 1" in done.stderr
    assert "job 8 of" not in done.stderr
