"""What users stored with release 0.1.0 opens, whole. `make_0.1.0.sh` made the examples with it."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from filelock import FileLock

from daylong.formats.annotations import read_rttm
from daylong.turns import intersect, total_duration

KEPT = Path("/tmp/daylong-0.1.0")  # Stages and output folders record absolute paths.
AUDIO, REFERENCE = "data/test/audio", "data/test/ref.rttm"
CLIPS = ["synthetic_test0_clip0", "synthetic_test0_clip1"]
NAP = [(2, 4)]  # of the first clip


@pytest.fixture(autouse=True)
def stored(monkeypatch):
    with FileLock(f"{KEPT}.lock"):
        shutil.rmtree(KEPT, ignore_errors=True)
        KEPT.mkdir()
        archive = Path(__file__).with_name("0.1.0.tar.xz")
        # Unlike tarfile, tar keeps the nanoseconds of the dates by which audio is recognised.
        subprocess.run(["tar", "-xf", archive, "--no-same-owner", "-C", KEPT], check=True)
        monkeypatch.chdir(KEPT)
        yield
        shutil.rmtree(KEPT)


def turns_in(folder):
    return {clip: read_rttm(Path(folder, f"{clip}.rttm"))[clip] for clip in CLIPS}


def succeed(daylong, *arguments):
    outcome = daylong(*arguments)
    assert outcome.status == 0, outcome.err
    return outcome


def test_a_half_done_recipe_carries_on(root):
    records = {path: path.read_bytes() for path in KEPT.rglob("stage.json")}
    places = ["--config", KEPT / "paper_tiny.toml", "--data", KEPT / "data", "--exp", KEPT / "exp"]
    done = subprocess.run(
        [root / "run.sh", *places, "--install", "false", "--nj", "1", "--stop-stage", "10"],
        env=os.environ | {"DAYLONG_VENV": sys.prefix},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert {path: path.read_bytes() for path in records} == records
    assert len(list(KEPT.glob("exp/shared/test/*"))) == 1
    assert Path("exp/paper_tiny/test/turns/rttm").read_text() == Path("recipe.rttm").read_text()


def test_an_ivector_model_gives_the_same_turns(daylong):
    options = ["--speech", REFERENCE, "--model", "ivector_model", "--out", "new", "--nj", 1]
    succeed(daylong, "diarize", AUDIO, *options)
    assert turns_in("new") == turns_in("by_ivector")


def test_a_neural_model_runs_with_its_own_settings(daylong):
    options = ["--speech", REFERENCE, "--model", "neural_model", "--out", "new", "--nj", 1]
    succeed(daylong, "diarize", AUDIO, *options)
    for clip, turns in turns_in("new").items():
        before = turns_in("by_neural")[clip]
        assert total_duration(intersect(turns, before)) == pytest.approx(total_duration(before))
    [system] = json.loads(Path("new/daylong.json").read_text())["systems"].values()
    assert system["settings"]["speech"]["threshold"] == 0.3
    assert system["settings"]["speech"]["detector"] == "activity"


def test_a_file_of_voices_names_its_people(daylong):
    names = {sample["name"] for sample in json.loads(Path("voices.json").read_text())["samples"]}
    options = ["--speech", REFERENCE, "--voices", "voices.json", "--out", "new", "--nj", 1]
    succeed(daylong, "diarize", AUDIO, "--one-family", *options)
    assert len(names) > 1
    assert {turn.speaker for turns in turns_in("new").values() for turn in turns} >= names


def test_an_output_folder_gives_the_same_counts(daylong):
    succeed(daylong, "measure", "turns", "--out", "new")
    for path in Path("counts").glob("*.csv"):
        before, now = pd.read_csv(path), pd.read_csv(Path("new", path.name))
        assert len(before.merge(now)) == len(before) > 0


def test_an_output_folder_makes_pages_and_clips(daylong):
    succeed(daylong, "page", "turns", "--out", "pages")
    succeed(daylong, "sample", "turns", "--clips", 1, "--length", 3, "--out", "clips")
    assert {path.stem for path in Path("pages").glob("*.html")} >= {*CLIPS}
    assert {path.stem for path in Path("clips").glob("*.eaf")} == {*CLIPS}


def test_an_output_folder_keeps_its_recordings_and_exclusions_through_a_rerun(daylong):
    options = ["--speech", REFERENCE, "--one-family", "--out", "turns", "--nj", 1]
    succeed(daylong, "diarize", AUDIO, *options)
    summary = pd.read_csv("turns/summary.csv")
    assert summary["recording"].tolist() == CLIPS
    assert summary["excluded_s"].tolist() == [2, 0]
    assert intersect(read_rttm(Path(REFERENCE))[CLIPS[0]], NAP)
    assert not intersect(turns_in("turns")[CLIPS[0]], NAP)
