"""`./run.sh` as users run it: with several jobs, on Slurm, and after a change."""

import os
import shutil
import subprocess
import sys

import pytest

RTTM = "exp/demo/demo_test/turns/rttm"


def run_sh(root, folder, *options, setting="", prefix=()):
    """Run the demo regime as far as its turns."""
    regime = folder / "demo.toml"
    regime.write_text(f'extends = "{root}/conf/demo.toml"\n{setting}')
    places = ["--config", regime, "--data", folder / "data", "--exp", folder / "exp"]
    command = [*prefix, root / "run.sh", "--install", "false", "--stop-stage", "10", *places]
    environment = os.environ | {"DAYLONG_VENV": sys.prefix}
    return subprocess.run([*command, *options], capture_output=True, text=True, env=environment)


@pytest.fixture(scope="module")
def demo(root, tmp_path_factory):
    folder = tmp_path_factory.mktemp("one job")
    done = run_sh(root, folder, "--nj", "1")
    assert done.returncode == 0, done.stderr
    shutil.copytree(folder / "exp/demo/model", folder / "model")
    shutil.copy(folder / RTTM, folder / "rttm")
    assert len((folder / "rttm").read_text().splitlines()) > 100
    return folder


@pytest.mark.parametrize("cmd", ["local", "slurm"])
def test_three_jobs_give_the_rttm_of_one(root, demo, tmp_path, request, cmd):
    prefix = request.getfixturevalue("slurm") if cmd == "slurm" else ()
    done = run_sh(root, tmp_path, "--nj", "3", "--cmd", cmd, prefix=prefix)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / RTTM).read_bytes() == (demo / "rttm").read_bytes()
    third_logs = [log.read_text() for log in tmp_path.rglob("mfcc.3.log")]
    assert third_logs
    assert all(log.startswith("# Slurm job") == (cmd == "slurm") for log in third_logs)


def test_a_changed_setting_redoes_exactly_what_depends_on_it(root, demo):
    def records():
        return {path.parent: path.stat().st_mtime_ns for path in demo.rglob("stage.json")}

    before, setting = records(), "plda.iterations = 3"
    refused = run_sh(root, demo, "--stage", "9", setting=setting)
    assert refused.returncode == 1
    assert refused.stderr.splitlines()[-1].endswith("a setting has changed; rerun stage 7")
    assert records() == before

    assert run_sh(root, demo, "--nj", "1", setting=setting).returncode == 0
    redone = {folder.name for folder, date in records().items() if date != before[folder]}
    assert redone == {"plda", "model", "scores", "labels", "turns"}


def test_no_stage_leaves_a_file_for_each_utterance(demo):
    for record in (demo / "exp").rglob("stage.json"):
        assert len(list(record.parent.glob("[bl]*/**/*"))) < 60, record
