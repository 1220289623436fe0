"""Whatever a lab does, in whatever order, no output ever holds a moment that was excluded."""

import json
import random
import shutil
from itertools import count
from pathlib import Path

import pytest

from daylong.formats.annotations import write_rttm
from daylong.formats.annotations.details import read_details
from daylong.formats.annotations.registry import detect_format, read_file
from daylong.turns import intersect, subtract


class History:
    """Acts at random, and keeps its own account of each recording, which it knows by a number."""

    def __init__(self, project, seed):
        self.project, self.rng, self.serial = project, random.Random(seed), count()
        self.paths, self.truth, self.withdrawn = {}, {}, {}
        self.ids, self.last_seen = {}, {}  # by the output folder
        self.shown = {}  # for each page or table: the exclusions when it was last written
        self.options = ["--one-family"] * (seed % 2)

    def new_path(self):
        # Base names recur. A file in a deleted one's place would count as its new version.
        while True:
            path = Path("rec", self.rng.choice("abc"), self.rng.choice(["day", "x", "y"]) + ".wav")
            if not path.exists() and path not in self.last_seen.values():
                path.parent.mkdir(parents=True, exist_ok=True)
                return path

    def present(self):
        return sorted(number for number, path in self.paths.items() if path)

    def add(self):
        if len(self.present()) < 4:
            number = next(self.serial)
            self.paths[number], self.withdrawn[number] = self.new_path(), []
            self.truth[number] = self.project.record(self.paths[number], day=number)
            self.rerun(self.rng.choice(["rec", self.paths[number]]))

    def rename(self):
        number = self.rng.choice(self.present())
        self.paths[number] = self.paths[number].rename(self.new_path())

    def delete(self):
        if len(self.present()) > 1:
            number = self.rng.choice(self.present())
            self.paths[number] = self.paths[number].unlink()

    def rerun(self, inputs=None):
        chosen = self.paths[self.rng.choice(self.present())]
        inputs = inputs or self.rng.choice(["rec", chosen, chosen.parent])
        formats = "--format", self.rng.choice(["eaf", "textgrid", "csv", "vtc", "audacity"])
        speakers = self.rng.choice([(), (), ("--num-speakers", 2)])
        self.project.diarize(inputs, *self.options, *formats, *speakers)
        for name, audio in self.project.summary("audio").items():
            if name not in self.ids.values():
                [number] = (n for n, path in self.paths.items() if path and path.samefile(audio))
                self.ids[number] = name
            self.last_seen[name] = Path(audio).relative_to(Path.cwd())

    def exclude(self):
        number, start = self.rng.choice(sorted(self.ids)), self.rng.randrange(9)
        path = self.paths[number]
        reference = self.rng.choice([self.ids[number], path or self.ids[number]])
        naps = self.project.naps(f"{reference},{start},{start + 2}")
        if self.rng.random() < 0.5 and not path:
            outcome = self.project.run("withdraw", "o", *naps)
        else:
            outcome = self.project.attempt("rec", *self.options, *naps)
        if outcome.status:
            assert "could be any of" in outcome.err
        else:
            self.withdrawn[number].append((start, start + 2))

    def export(self):
        command, out = self.rng.choice(
            [("page", "pages"), ("measure", "counts"), ("sample", "clips"), ("convert", "copies")]
        )
        if command == "convert":
            self.project.succeed("convert", "o", out, "--to", "textgrid")
        elif command == "sample":
            shutil.rmtree(out, ignore_errors=True)
            self.project.run("sample", "o", "--clips", 2, "--length", 2, "--out", out)
        else:
            self.project.succeed(command, "o", "--out", out)
            for path in Path(out).glob("[!.]*.*"):
                self.shown[path] = {number: [*own] for number, own in self.withdrawn.items()}

    def enrol(self):
        number = self.rng.choice(self.present())
        turns = [turn._replace(speaker=f"p{number}") for turn in self.truth[number]]
        write_rttm(Path("notes.rttm"), {self.ids[number]: turns})
        self.rerun(self.paths[number])
        enrol = "enrol", "o", "--annotations", "notes.rttm", "--config", "quick.toml"
        outcome = self.project.run(*enrol, "--out", "voices.json")
        assert outcome.status == 0 or "nobody speaks alone" in outcome.err, outcome.err

    def check(self):
        for number, name in self.ids.items():
            for path, spans in self.times_written(number, name):
                assert not intersect(spans, self.withdrawn[number]), path
            for path, known in self.shown.items():
                if (
                    path.exists()
                    and (path.stem == name or path.suffix == ".csv")
                    and number in known
                ):
                    assert not subtract(self.withdrawn[number], known[number]), path

    def times_written(self, number, name):
        """Yield what each file holds itself, without the readers' own respect for exclusions."""
        for folder in ("o", "copies", "clips"):
            for path in Path(folder).rglob(f"{name}.*"):
                if path.parent.name == "details":
                    yield path, read_details(path).get(name, [])
                elif path.suffix == ".json":
                    yield path, [(own["start"], own["end"]) for own in samples_in(path)]
                elif path.suffix != ".uem":
                    for raw in read_file(path, detect_format(path)).values():
                        yield path, [turn for turn in raw.turns if turn.speaker != "excluded"]
                        yield path, raw.drafts
        if (path := Path("voices.json")).exists():
            own = [sample for sample in samples_in(path) if sample["name"] == f"p{number}"]
            yield path, [(sample["start"], sample["end"]) for sample in own]


def samples_in(path):
    return json.loads(path.read_text())["samples"]


@pytest.mark.parametrize("seed", range(4))
def test_no_history_brings_an_excluded_moment_back(project, seed):
    history = History(project, seed)
    steps = ["add", "rename", "delete", "exclude", "exclude", "rerun", "export", "enrol"] * 2
    history.rng.shuffle(steps)
    for step in ["add", "add", *steps]:
        getattr(history, step)()
        history.check()
    assert any(history.withdrawn.values())
    assert len(project.summary("status")) == len(history.paths)
