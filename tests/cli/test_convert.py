import os
import subprocess
import sys

import numpy as np
import pytest
import soundfile

from daylong.formats.annotations import read_annotations, write_rttm
from daylong.turns import Turn


@pytest.fixture(autouse=True)
def two_days(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_rttm(tmp_path / "all.rttm", {"mon": [Turn(1, 2, "KCHI")], "tue": [Turn(3, 4, "spk0")]})


def test_a_folder_of_elan_files_and_back(daylong, tmp_path):
    (tmp_path / "audio").mkdir()
    for name in ("mon.wav", "tue.flac"):
        soundfile.write(tmp_path / "audio" / name, np.zeros(72000), 8000)
    (tmp_path / "u.uem").write_text("mon 1 0 5\ntue 1 2 9\n")
    daylong("convert", "all.rttm", "elan", "--to", "eaf", "--audio", "audio", "--uem", "u.uem")
    tuesday = read_annotations(tmp_path / "elan")["tue"]
    assert (tuesday.audio.name, tuesday.stretches) == ("tue.flac", [(2, 9)])
    assert daylong("convert", "elan", "-").out == (tmp_path / "all.rttm").read_text()


def test_one_recording_with_a_tier_map(daylong, tmp_path):
    (tmp_path / "map.csv").write_text("Tier;Speaker\nspk0;MA1\n")
    options = ["--to", "vtc", "--recording", "tue", "--tiers", "map.csv"]
    printed = daylong("convert", "all.rttm", "-", *options).out
    assert printed == "SPEAKER tue 1 3.000 1.000 <NA> <NA> MAL <NA> <NA>\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["all.rttm", "all.rttm", "--tier", "spk0=MA1"], "is also an input"),
        (["all.rttm", "out.eaf"], "holds one recording, not 2"),
        (["all.rttm", "out.cha"], "can be read but not written"),
        (["all.rttm", "out.uem"], "marks no annotated stretches"),
        (["all.rttm", "out"], "give --to"),
        (["gone.rttm", "out.csv"], "no such file"),
    ],
)
def test_refusals_write_nothing(daylong, tmp_path, arguments, message):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    outcome = daylong("convert", *arguments)
    assert (outcome.status, outcome.err.count("\n")) == (1, 1)
    assert message in outcome.err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_names_are_printed_whatever_the_locale(tmp_path):
    (rttm := tmp_path / "a.rttm").write_text("SPEAKER 家 1 0 1 <NA> <NA> 媽 <NA> <NA>\n", "utf-8")
    printed = [
        subprocess.check_output(
            [sys.executable, "-m", "daylong", *words],
            env=os.environ | {"PYTHONIOENCODING": "ascii"},
        )
        for words in (["convert", rttm, "-"], ["score", "--ref", rttm, "--hyp", rttm])
    ]
    assert "媽".encode() in printed[0]
    assert rb"\u5bb6" in printed[1]
