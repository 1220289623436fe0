"""`daylong diarize` with the packaged model: on a cluster, and killed."""

import os
import random
import signal
import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import pytest
import soundfile
from runner.toy import HOSTILE, KALDI_STYLE, eventually

from daylong.algorithms.simulation.synthesis import converse, random_voice
from daylong.turns import VoiceType


@pytest.fixture(scope="module")
def diarize(tmp_path_factory):
    """Return the command for recordings with awkward names, and its undisturbed result."""
    folder = tmp_path_factory.mktemp("diarize") / HOSTILE
    folder.mkdir()
    rng = np.random.default_rng(0)
    voices = {kind.value: random_voice(rng, kind) for kind in (VoiceType.WOMAN, VoiceType.MAN)}
    talk, _ = converse(rng, voices, 20)
    for seconds in (5, 20, 600):  # The longest is shared between jobs.
        samples = np.resize(talk, seconds * 16000)
        soundfile.write(folder / f"{HOSTILE}{seconds} |.wav", samples, 16000)
    regime = folder.with_name("energy.toml")
    regime.write_text('speech = { detector = "energy" }')
    command = [sys.executable, "-m", "daylong", "diarize", folder, "--config", regime]
    subprocess.run([*command, "--nj", "1", "--out", folder.with_name("out")], check=True)
    expected = rttms(folder.with_name("out"))
    assert len(expected) == 3
    assert all(expected.values())
    return command, expected


def rttms(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*.rttm")}


@pytest.mark.parametrize("cmd", ["slurm", KALDI_STYLE], ids=["slurm", "kaldi"])
def test_diarize_on_a_cluster(diarize, tmp_path, request, cmd):
    command, expected = diarize
    prefix = request.getfixturevalue("slurm") if cmd == "slurm" else ()
    options = ["--nj", "2", "--cmd", cmd, f"--out={HOSTILE}"]
    subprocess.run([*prefix, *command, *options], check=True, cwd=tmp_path)
    assert rttms(tmp_path / HOSTILE) == expected
    assert [path.name for path in tmp_path.iterdir()] == [HOSTILE]


def test_diarize_survives_kills_with_and_without_its_jobs(diarize, tmp_path):
    command, expected = diarize
    command = [*command, "--nj", "2", "--out", tmp_path]
    rng = random.Random(0)
    for kill in (os.kill, os.killpg, os.kill, os.killpg):
        began = time.time()
        process = subprocess.Popen(command, start_new_session=True)
        eventually(lambda: has_a_new_log(tmp_path, began) or process.poll() is not None)  # noqa: B023
        time.sleep(rng.uniform(0, 0.5))
        with suppress(ProcessLookupError):
            kill(process.pid, signal.SIGKILL)
        assert process.wait() in (0, -signal.SIGKILL)
    subprocess.run(command, check=True)
    assert rttms(tmp_path) == expected
    assert not (tmp_path / ".daylong-work").exists()


def has_a_new_log(out, since):
    with suppress(FileNotFoundError):
        return any(log.stat().st_mtime > since for log in out.rglob("*.log"))
