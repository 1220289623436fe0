"""`daylong adapt` from end to end, on a few simulated homes."""

import json
import os
import re
import shutil
import subprocess
import sys
from typing import NamedTuple

import numpy as np
import pytest
import soundfile
from browsing import chromium, visit

from daylong.adapt import frames, lab_files, trials
from daylong.adapt.material import read_material
from daylong.algorithms.neural import activity
from daylong.algorithms.scoring import score
from daylong.api import Hints, adapt, diarize, enrol
from daylong.formats.annotations import (
    Annotation,
    read_rttm,
    write_annotations,
    write_rttm,
    write_uem,
)
from daylong.formats.annotations.details import details_path, write_details
from daylong.formats.kaldi.datadir import DataDir, Recording
from daylong.formats.kaldi.homes import read_families
from daylong.formats.kaldi.side_files import read_columns
from daylong.formats.models.directory import PACKAGED, read_model
from daylong.formats.models.networks import ACTIVITY, open_network
from daylong.recordings import identify
from daylong.turns import Sound, Turn, VoiceType, intersect, total_duration

TAUGHT, UNSEEN = ["h0f1_clip1", "h0f7_clip7"], "h0f2_clip3"
WITHDRAWN = (10.0, 20.0)


class Lab(NamedTuple):
    folder: object
    truth: dict
    errors: object  # what adapt returned
    reads: list  # (file name, start, end) of the audio from which frames were taken
    diarized: list  # (fold, parts) of each trial that began


def in_our_habit(turn):
    """This lab marks turns generously, and takes all its key child's sounds for laughter."""
    turn = turn._replace(start=max(turn.start - 0.2, 0), end=turn.end + 0.2)
    if turn.voice_type is VoiceType.KEY_CHILD:
        return turn._replace(sound=Sound.LAUGH)
    return turn._replace(sound=Sound.SPEECH, words=6 * turn.duration)


def logits_of(model):
    filterbanks = np.random.default_rng(0).normal(10, 2, (1, 200, 80))
    logits = open_network(model / ACTIVITY)(filterbanks)[0]
    return activity.by_name(logits, read_model(model).outputs)


@pytest.fixture(scope="module")
def lab(shared_data, tmp_path_factory):
    """One run that is killed in its third trial, and one that carries on."""
    folder, homes = tmp_path_factory.mktemp("lab"), read_rttm(shared_data / "homes/ref.rttm")
    truth = {name: [*map(in_our_habit, homes[name])] for name in (*TAUGHT, UNSEEN)}
    (folder / "audio").mkdir()
    for name in truth:
        original = soundfile.read(shared_data / f"homes/audio/{name}.opus")
        soundfile.write(folder / f"audio/{name}.flac", *original)
    notes = folder / "notes.rttm"
    write_rttm(notes, {name: truth[name] for name in TAUGHT})
    write_details(details_path(notes), {name: truth[name] for name in TAUGHT})
    (folder / "lab.csv").write_text("recording,family\n" + "".join(f"{n},{n[:4]}\n" for n in truth))
    write_uem(folder / "naps.uem", {TAUGHT[0]: [WITHDRAWN]})
    hints = Hints(recordings=folder / "lab.csv", exclude=folder / "naps.uem")
    reads, diarized = [], []
    excerpts, trial = frames.excerpts, trials.Trials._diarize

    def noting_reads(material):
        found = excerpts(material)
        reads.extend((own.recording.audio, own.start, own.end) for own in found)
        return found

    def killed_once(self, fold, parts, files):
        diarized.append((fold, tuple(parts)))
        if len(diarized) == 3:
            raise KeyboardInterrupt
        trial(self, fold, parts, files)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(frames, "excerpts", noting_reads)
        patch.setattr(trials.Trials, "_diarize", killed_once)
        with pytest.raises(KeyboardInterrupt):
            adapt(folder / "audio", notes, folder / "model", hints)
        errors = adapt(str(folder / "audio"), str(notes), str(folder / "model"), hints)
    return Lab(folder, truth, errors.set_index("label"), reads, diarized)


def test_a_labs_habits_carry_over_to_a_new_family(lab):
    audio, truth = lab.folder / f"audio/{UNSEEN}.flac", lab.truth[UNSEEN]
    before, after = diarize(audio), diarize(audio, model=lab.folder / "model")
    wrong = [own.miss + own.false_alarm for own in (score(truth, before), score(truth, after))]
    assert wrong[1] < 0.85 * wrong[0]
    laughs = [[t for t in side if t.sound is Sound.LAUGH] for side in (truth, before, after)]
    assert laughs[1] == []
    assert total_duration(intersect(laughs[0], laughs[2])) > 0.5 * total_duration(laughs[2]) > 0


def test_each_label_is_judged(lab):
    errors = lab.errors
    for label in ("speech", "laughter"):
        assert errors.outcome[label] == "adapted"
        assert errors.error_after[label] < errors.error_before[label]
    assert errors.outcome["crying"] == errors.outcome["electronic sound"] == "too little annotated"
    assert errors.error_before["words"] > 0


def test_outputs_of_which_nothing_is_annotated_stay_exactly(lab):
    before, after = logits_of(PACKAGED), logits_of(lab.folder / "model")
    untaught = [activity.CRY, activity.ELECTRONIC]
    np.testing.assert_array_equal(after[:, untaught], before[:, untaught])
    assert (after[:, activity.SPEECH] != before[:, activity.SPEECH]).all()


def test_a_killed_run_repeats_only_the_trial_that_it_was_in(lab):
    assert lab.diarized[2] == lab.diarized[3]
    assert len(set(lab.diarized)) == len(lab.diarized) - 1


def test_the_model_knows_what_it_learnt_from_but_no_name_or_withdrawn_stretch(lab):
    model, first = lab.folder / "model", lab.folder / f"audio/{TAUGHT[0]}.flac"
    learnt = read_model(model).provenance["learnt_from"]
    assert learnt.keys() == {identify(lab.folder / f"audio/{name}.flac") for name in TAUGHT}
    assert learnt[identify(first)] == [[0, 10], [20, 120]]
    read = [span for audio, *span in lab.reads if audio == str(first)]
    assert (total_duration(read), intersect(read, [WITHDRAWN])) == (110, [])
    for file in model.rglob("*"):
        content = file.read_bytes()
        assert b"_clip" not in content
        assert lab.folder.name.encode() + b"/" not in content


def test_voices_that_were_enrolled_before_are_still_named(lab, tmp_path):
    audio, notes = lab.folder / f"audio/{UNSEEN}.flac", tmp_path / "notes.rttm"
    write_rttm(notes, {UNSEEN: lab.truth[UNSEEN]})
    people = enrol([audio], notes, tmp_path / "voices.json")
    turns = diarize(audio, model=lab.folder / "model", voices=tmp_path / "voices.json")
    assert max(people, key=people.get) in {turn.speaker for turn in turns}


def test_an_adapted_model_is_adapted_again_by_jobs_without_pytorch(lab, shared_data, tmp_path):
    first, notes = lab.folder / "model", tmp_path / "notes.rttm"
    homes = read_rttm(shared_data / "homes/ref.rttm")  # without the first lab's generous margins
    write_rttm(notes, {name: homes[name] for name in (TAUGHT[1], UNSEEN)})
    (tmp_path / "torch.py").write_text("raise ImportError")
    command = [sys.executable, "-m", "daylong", "adapt", lab.folder / "audio", "--model", first]
    command += ["--annotations", notes, "--out", "second", "--nj", "2"]
    search = os.pathsep.join([str(tmp_path), *sys.path])
    printed = subprocess.check_output(
        command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": search}
    )
    assert b"held-out recordings" in printed
    assert re.search(rb"speech +[\d.]+ +[\d.]+  adapted", printed)
    assert len(read_model(tmp_path / "second").provenance["learnt_from"]) == 3
    before, after = logits_of(first), logits_of(tmp_path / "second")
    np.testing.assert_array_equal(after[:, activity.LAUGH], before[:, activity.LAUGH])
    assert (after[:, activity.SPEECH] != before[:, activity.SPEECH]).all()


def test_the_page_shows_the_reports_figures(lab):
    report = json.loads((lab.folder / "model/adaptation.json").read_text())
    with chromium() as browser, visit(browser, lab.folder / "model/adaptation.html") as page:
        assert page.inner_text("strong") == "families"
        cells = page.locator("#parts tbody tr").first.locator("td").all_inner_texts()
        assert cells[:4] == ["Speech", *map(str, lab.errors.loc["speech"])]
        key_child = report["after"]["confusion_s"][0]
        shown = page.locator("#confusion-after tbody td").first.inner_text()
        assert int(shown) == round(100 * key_child[0] / sum(key_child))
        assert page.locator("figure circle").count() == 4 * len(report["curves"]) > 0


def test_trials_link_no_recordings_but_keep_what_else_is_known(tmp_path):
    DataDir({"a": Recording("a.wav", 100)}).write(tmp_path)
    write_rttm(tmp_path / "ref.rttm", {"a": [Turn(0, 90, "FA1")]})
    (tmp_path / "clips.csv").write_text("recording,family,age_months\na,smith,9\n")
    trials.Trials(read_material(tmp_path), None, None, None, None)._write_data(0, tmp_path / "fold")
    assert read_families(tmp_path / "fold") == {}
    assert read_columns(tmp_path / "fold/clips.csv", "recording")["a"]["age_months"] == "9"


def test_long_gaps_are_silence_only_where_a_file_says_so(tmp_path, caplog):
    DataDir({name: Recording(f"{name}.wav", 1000) for name in "abc"}).write(tmp_path)
    turns = [Turn(300, 340, "FA1", VoiceType.WOMAN), Turn(350, 950, "CHI", VoiceType.KEY_CHILD)]
    write_rttm(tmp_path / "ref.rttm", {"a": turns})
    write_uem(tmp_path / "ref.uem", {"b": [(0, 500)]})
    spans = read_material(tmp_path).spans()
    assert {name: intersect(own, own) for name, own in spans.items()} == {
        "a": [(300, 1000)],
        "b": [(0, 500)],
    }
    assert "5.0 minutes in long gaps" in caplog.text


@pytest.mark.parametrize(("format", "taught"), [("rttm", ["a", "b"]), ("eaf", ["a"])])
def test_a_listed_recording_is_silent_unless_its_own_file_is_missing(tmp_path, format, taught):
    for number, name in enumerate("abc"):
        soundfile.write(tmp_path / f"{name}.wav", np.zeros(8000 + number), 8000)
    write_annotations(tmp_path / "notes", {"a": Annotation([Turn(0, 1, "FA1")])}, format)
    write_uem(uem := tmp_path / "done.uem", {"a": [(0, 1)], "b": [(0, 1)]})
    assert [*lab_files._read([tmp_path], tmp_path / "notes", uem, Hints())[1]] == taught


@pytest.mark.parametrize(
    ("turn", "name", "cause"),
    [
        (Turn(0, 20, "FA1"), "day", "only 20 s of speech"),
        (Turn(0, 80, "Anna"), "day", "--tier Anna=FA1"),
        (Turn(0, 80, "FA1"), "night", "fits none of the recordings"),
        (Turn(0, 900, "FA1"), "day", "lasts 90 s"),
    ],
)
def test_what_cannot_teach_gets_one_line_and_leaves_nothing(daylong, tmp_path, turn, name, cause):
    soundfile.write(tmp_path / "day.wav", np.zeros(90 * 8000), 8000)
    write_rttm(notes := tmp_path / "notes.rttm", {name: [turn]})
    status, _, err = daylong(
        "adapt", tmp_path / "day.wav", "--annotations", notes, "--out", tmp_path / "model"
    )
    assert (status, err.count("\n")) == (1, 1)
    assert cause in err
    assert not (tmp_path / "model").exists()


def test_only_an_adapted_model_is_replaced(daylong, tmp_path):
    own = shutil.copytree(PACKAGED, tmp_path / "trained")
    command = ["adapt", tmp_path, "--annotations", tmp_path, "--out", own]
    assert "nor from daylong adapt" in daylong(*command).err
    assert "is the model to be adapted" in daylong(*command, "--model", own).err
