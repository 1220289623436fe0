import csv
import json
import shutil
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import soundfile

from daylong.algorithms.simulation.synthesis import converse, random_voice
from daylong.formats.annotations import read_rttm
from daylong.formats.models.directory import PACKAGED
from daylong.recordings import identify
from daylong.turns import VoiceType

SECONDS = 12


@cache
def conversation(home, day):
    """Return a woman and a man talking, with their turns. Each home has its own two voices."""
    kinds = {"MOT": VoiceType.WOMAN, "FAT": VoiceType.MAN}
    people = np.random.default_rng(home)
    voices = {name: random_voice(people, kind) for name, kind in kinds.items()}
    return converse(np.random.default_rng([home, day]), voices, SECONDS)


class Project:
    """A working folder with audio in rec/, whose output folder is o/."""

    def __init__(self, daylong):
        self.run = daylong
        self.write("quick.toml", 'speech.detector = "energy"')

    def write(self, path, text):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(text, encoding="utf-8")
        return path

    def record(self, path, home=0, day=0):
        samples, turns = conversation(home, day)
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, samples[: SECONDS * 16000], 16000)
        return turns

    def naps(self, *rows, header="recording,start,end"):
        return "--exclude", self.write("naps.csv", "\n".join([header, *rows]))

    def attempt(self, *arguments):
        return self.run("diarize", *arguments, "--out", "o", "--config", "quick.toml", "--nj", 1)

    def diarize(self, *arguments):
        outcome = self.attempt(*arguments)
        assert outcome.status == 0, outcome.err
        return outcome

    def succeed(self, *arguments):
        outcome = self.run(*arguments)
        assert outcome.status == 0, outcome.err
        return outcome

    def enrol(self, *arguments):
        return self.succeed("enrol", *arguments, "--out", "voices.json", "--config", "quick.toml")

    def turns(self, name):
        """Return what the RTTM itself holds, before any reader has cut exclusions out."""
        return read_rttm(Path("o", f"{name}.rttm")).get(name, [])

    def summary(self, column):
        with Path("o/summary.csv").open(encoding="utf-8") as stream:
            return {row["recording"]: row[column] for row in csv.DictReader(stream)}


@pytest.fixture
def project(daylong, tmp_path, monkeypatch):
    (tmp_path / "lab").mkdir()
    monkeypatch.chdir(tmp_path / "lab")
    return Project(daylong)


@pytest.fixture
def pair(project):
    project.record("rec/ana.wav", 0)
    project.record("rec/ben.wav", 1)
    return project


@pytest.fixture
def adapted_model(pair):
    """The packaged model, with the note of having learnt from ana's first four seconds."""
    path = shutil.copytree(PACKAGED, Path("adapted")) / "model.json"
    description = json.loads(path.read_text())
    description["provenance"]["learnt_from"] = {identify(Path("rec/ana.wav")): [[0, 4]]}
    path.write_text(json.dumps(description))
    return path.parent
