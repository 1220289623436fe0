"""Slurm's other clusters, with stand-ins for its commands: real ones need a database."""

import os

import pytest

from daylong.runner.launchers.array import Array
from daylong.runner.launchers.choice import choose_launcher

STAND_IN = """#!/bin/sh
echo "${0##*/} $*" >>"${0%/*}/calls"
case "${0##*/} $*" in
  scontrol*) echo "MaxArraySize = 1001" ;;
  sbatch*) cat >/dev/null; echo "7;far" ;;
  squeue*--clusters=far\\ *) printf 'CLUSTER: far\\n1 COMPLETED\\n2 TIMEOUT\\n' ;;
esac
"""


@pytest.fixture
def array(tmp_path, monkeypatch):
    for name in ("sbatch", "squeue", "scancel", "scontrol"):
        (tmp_path / name).write_text(STAND_IN)
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    return Array("toy", range(1, 3), lambda job: ["true"], lambda job: tmp_path / f"{job}.log")


@pytest.mark.parametrize("option", ["--clusters far", "--clusters=near,far", "-M far", "-Mall", ""])
def test_jobs_are_followed_on_the_cluster_that_took_them(array, option):
    failed = choose_launcher(["slurm", *option.split()]).launch(array, lambda: None)
    assert failed == {2: "ran out of time (raise --time or --nj)"}


def test_jobs_are_cancelled_on_their_cluster(array, tmp_path):
    def interrupt():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        choose_launcher(["slurm", "--clusters", "far"]).launch(array, interrupt)
    calls = dict(line.split(maxsplit=1) for line in (tmp_path / "calls").read_text().splitlines())
    assert "--clusters=far" in calls["scancel"]
    assert "--clusters=far" in calls["scontrol"]
