"""The tutorial, run as written, with an empty home and every connection attempt traced."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from huggingface_hub.constants import HF_HUB_CACHE

from daylong.api import diarize, score
from daylong.cli import SUBCOMMANDS
from daylong.formats.annotations import read_annotations
from daylong.turns import intersect

PAGE = (Path(__file__).resolve().parents[1] / "docs/tutorial.md").read_text("utf-8")
COMMANDS = "".join(re.findall(r"^```bash\n(.*?)^```", PAGE, re.M | re.S))
[CODE] = re.findall(r"^```python\n(.*?)^```", PAGE, re.M | re.S)
OTHER_COMMANDS = """
daylong convert turns/child1.rttm child1.eaf
daylong withdraw turns --exclude naps.csv
"""


def follow(script, folder, prefix=()):
    for name in ("home", "tmp", "work"):
        (folder / name).mkdir()
    environment = {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "HOME": str(folder / "home"),
        "TMPDIR": str(folder / "tmp"),
        "HF_HUB_CACHE": HF_HUB_CACHE,
        **{k: v for k, v in os.environ.items() if k.startswith(("PYTHON", "OPENBLAS", "LD_"))},
    }
    command = [*prefix, "bash", "-ec", script]
    done = subprocess.run(command, cwd=folder / "work", env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


@pytest.fixture(scope="module")
def tracer():
    """Return the words that run a command with no network, and trace it; or none, if we cannot."""
    words = ["unshare", "--net", "--map-root-user", "strace", "--seccomp-bpf", "-f", "-qq"]
    words += ["-e", "trace=connect,sendto,sendmsg,sendmmsg,execve", "-e", "signal=none"]
    works = subprocess.run(["sh", "-c", shlex.join([*words, "true"])], capture_output=True)
    return [] if works.returncode else words


@pytest.fixture(scope="module")
def followed(recipe, tracer, tmp_path_factory):
    diarize(recipe.test_set / "audio/synthetic_test0_clip0.wav")  # This fetches the detector.
    folder = tmp_path_factory.mktemp("tutorial")
    script = f"{COMMANDS}python -c {shlex.quote(CODE)}{OTHER_COMMANDS}"
    follow(script, folder, tracer and [*tracer, "-o", folder / "trace"])
    return folder


def test_the_people_get_their_names(followed):
    lab = followed / "work/lab"
    found = read_annotations(lab / "turns")
    assert {turn.speaker for turn in found["child1"].turns} >= {"KCHI", "MOT", "FAT", "SIS"}
    assert score(lab / "validation", lab / "turns", by_name=True).attrs["der"] < 20


def test_the_nap_stays_out(followed):
    lab = followed / "work/lab"
    [(_, start, end)] = pd.read_csv(lab / "naps.csv").itertuples(index=False)
    assert not intersect(read_annotations(lab / "turns")["child1"].turns, [(start, end)])


def test_the_estimates_find_the_siblings(followed):
    estimates = pd.read_csv(followed / "work/lab/results/estimates.csv")
    [row] = estimates.query(
        "voice_type == 'OCH' and measure == 'speech_s' and term == 'siblings'"
    ).itertuples()
    assert 0 < row.low < row.estimate < row.high


def test_no_command_reaches_out(followed, tracer):
    if not tracer:
        pytest.skip("needs strace, and unshare with a network namespace")
    calls = (followed / "trace").read_text().splitlines()
    assert {*re.findall(r'/daylong", \["daylong", "(\w+)"', "".join(calls))} == {*SUBCOMMANDS}
    assert [call for call in calls if "AF_INET" in call] == []


def test_no_command_leaves_a_stray_file(followed):
    assert [*(followed / "home").rglob("*"), *(followed / "tmp").rglob("*")] == []
