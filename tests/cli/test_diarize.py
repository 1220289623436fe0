import csv
import json
import shutil

import numpy as np
import pytest
import soundfile

from daylong import api
from daylong.diarize import batch, folder
from daylong.formats.annotations import read_annotations, read_rttm, read_uem, write_rttm
from daylong.turns import intersect, total_duration, union

CLIP, OTHER = "synthetic_test0_clip0", "synthetic_test1_clip0"


@pytest.fixture
def workplace(recipe, tmp_path, monkeypatch):
    """Work in a folder in which `add` puts copies of clips, and `speech.rttm` covers them."""
    monkeypatch.chdir(tmp_path)
    reference, speech = read_rttm(recipe.test_set / "ref.rttm"), {}

    def add(path, clip=CLIP, name=None):
        path = tmp_path / path
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(recipe.test_set / "audio" / f"{clip}.wav", path)
        speech[name or path.stem] = reference[clip]
        write_rttm(tmp_path / "speech.rttm", speech)
        return path

    return add


@pytest.fixture
def diarize(daylong, recipe, workplace):
    def run(*args):
        given = ["--model", recipe.model, "--speech", "speech.rttm"]
        return daylong("diarize", "--out", "out", "--nj", 1, *given, *args)

    return run


@pytest.fixture
def expected(recipe):
    """What the scripts in steps/ made of the clips."""
    return read_rttm(recipe.folder / "exp/tiny/demo_test/turns/rttm")


@pytest.fixture
def batches(monkeypatch):
    """The recordings of each batch that is run."""
    seen = []

    def spy(sources, *rest):
        seen.append(list(sources))
        return batch.diarize_batch(sources, *rest)

    monkeypatch.setattr(folder, "diarize_batch", spy)
    return seen


def summary(tmp_path):
    with (tmp_path / "out/summary.csv").open(encoding="utf-8") as file:
        return {row["recording"]: row for row in csv.DictReader(file)}


def found(tmp_path):
    return {name: own.turns for name, own in read_annotations(tmp_path / "out").items()}


@pytest.mark.parametrize("nj", [1, 2])
def test_the_command_and_the_steps_give_the_same_rttm(diarize, recipe, tmp_path, nj):
    outcome = diarize(
        recipe.test_set / "audio", "--speech", recipe.test_set / "ref.rttm", "--nj", nj
    )
    assert outcome.status == 0, outcome.err
    text = "".join(path.read_text() for path in sorted(tmp_path.glob("out/*.rttm")))
    assert text == (recipe.folder / "exp/tiny/demo_test/turns/rttm").read_text() != ""
    assert [path for path in (tmp_path / "out").iterdir() if path.is_dir()] == []
    [system] = json.loads((tmp_path / "out/daylong.json").read_text())["systems"].values()
    assert system["settings"]["ivector"]["rank"] == 8
    assert system["model"]["checksum"]


def test_the_api_gives_the_same_turns(workplace, recipe, expected, tmp_path):
    audio, hints = workplace("a.wav"), api.Hints(speech=tmp_path / "speech.rttm")
    turns = api.diarize(str(audio), hints, model=recipe.model)
    assert turns == expected[CLIP]
    annotation = api.to_pyannote([*turns, turns[0]._replace(speaker="at once")], "a")
    assert len(list(annotation.itertracks())) == len(turns) + 1
    assert annotation.get_timeline().duration() == pytest.approx(total_duration(turns))
    with pytest.raises(api.InputError, match=r"missing\.wav"):
        api.diarize("missing.wav", hints, model=recipe.model)


@pytest.mark.parametrize("nj", [1, 2])
def test_bad_files_are_reported_and_the_others_finish(diarize, workplace, expected, tmp_path, nj):
    workplace("in/good.wav")
    workplace("in/empty.wav").write_bytes(b"")
    workplace("in/text.wav").write_text("not audio")
    samples, rate = soundfile.read(workplace("in/holed.flac"))
    soundfile.write("in/holed.flac", np.tile(samples, 30), rate)
    with (tmp_path / "in/holed.flac").open("rb+") as file:
        file.seek(20_000)
        file.write(bytes(60_000))
    (tmp_path / "nothing").mkdir()
    outcome = diarize("in", "missing.wav", "nothing", "--nj", nj)
    assert outcome.status == 1
    rows = summary(tmp_path)
    assert rows.pop("good")["status"] == "ok"
    assert sorted(rows) == ["empty", "holed", "missing", "nothing", "text"]
    for name, row in rows.items():
        assert row["status"] == "failed"
        assert name in row["error"]
        assert row["error"] in outcome.err
    assert found(tmp_path) == {"good": expected[CLIP]}


def test_names_with_spaces_and_equal_base_names(diarize, workplace, expected, tmp_path):
    workplace("in/a/day.wav", CLIP, "a_day")
    workplace("in/b/Day.wav", OTHER, "b_Day")
    workplace("in/-it's $JOB 1.wav", CLIP, "-it's_$JOB_1")
    assert diarize("in", "in/a/day.wav").status == 0
    ours, theirs = expected[CLIP], expected[OTHER]
    assert found(tmp_path) == {"a_day": ours, "b_Day": theirs, "-it's_$JOB_1": ours}


def test_a_later_run_does_not_take_an_earlier_name(diarize, workplace, expected, tmp_path):
    first = workplace("a/day.wav")
    assert diarize(first).status == 0
    first.unlink()
    second = workplace("b/day.wav", OTHER, "b_day")
    write_rttm(tmp_path / "speech.rttm", {"day": expected[OTHER]})
    assert "is for day, which fits none of the recordings (b_day)" in diarize(second).err
    write_rttm(tmp_path / "speech.rttm", {"b_day": expected[OTHER]})
    assert diarize(second).status == 0
    assert found(tmp_path) == {"day": expected[CLIP], "b_day": expected[OTHER]}
    assert len(summary(tmp_path)) == 2


def test_a_moved_recording_keeps_its_name(diarize, workplace, tmp_path):
    diarize(workplace("a/day.wav"))
    (tmp_path / "a").rename("b")
    assert diarize("b").status == 0
    assert [row["audio"] for row in summary(tmp_path).values()] == [str(tmp_path / "b/day.wav")]


def test_excluded_stretches_are_not_reported(diarize, workplace, expected, tmp_path):
    workplace("a.wav")
    (tmp_path / "naps.csv").write_text("recording,start,end\na,2,7\n")
    assert diarize("a.wav", "--exclude", "naps.csv").status == 0
    assert union(found(tmp_path)["a"]) == intersect(expected[CLIP], [(0, 2), (7, 99)])
    assert read_uem(tmp_path / "out/exclude.uem") == {"a": [(2, 7)]}
    assert summary(tmp_path)["a"]["excluded_s"] == "5.0"


def test_channel_and_speaker_count(diarize, workplace, expected, tmp_path):
    samples, rate = soundfile.read(workplace("a.wav"))
    soundfile.write("a.wav", np.stack([samples[::-1], samples], axis=1), rate)
    assert diarize("a.wav", "--channel", 1).status == 0
    assert found(tmp_path)["a"] == expected[CLIP]
    assert diarize("a.wav", "--num-speakers", 5).status == 0
    assert summary(tmp_path)["a"]["speakers"] == "5"
    assert "channel" in diarize("a.wav", "--channel", 2).err


def test_a_rerun_does_only_what_has_changed(diarize, workplace, batches, tmp_path):
    workplace("in/a.wav")
    workplace("in/b.wav")
    diarize("in")
    diarize("in")
    workplace("in/b.wav", OTHER)
    diarize("in")
    (tmp_path / "out/a.rttm").unlink()
    diarize("in")
    (tmp_path / "mine.toml").write_text("ahc.threshold = 3.0")
    diarize("in", "--config", "mine.toml")
    assert batches == [["a", "b"], ["b"], ["a"], ["a", "b"]]


def test_batches_bound_the_work_and_outlive_an_interruption(
    diarize, workplace, batches, expected, monkeypatch, tmp_path
):
    monkeypatch.setattr(folder, "_BATCH_SECONDS_A_JOB", 1)
    monkeypatch.setattr(folder, "_SECONDS_NOT_WORTH_RESUMING", 0)
    for name in "abc":
        workplace(f"in/{name}.wav")
    find_turns = batch.find_turns

    def interrupted(data, *rest):
        rttm = find_turns(data, *rest)
        assert len(list((tmp_path / "out" / folder.WORK).iterdir())) == 1
        if len(batches) == 2:
            raise KeyboardInterrupt
        return rttm

    monkeypatch.setattr(batch, "find_turns", interrupted)
    assert diarize("in").status == 130
    assert [row["status"] for row in summary(tmp_path).values()] == ["ok", "pending", "pending"]
    assert "vectors is up to date" in diarize("in").err
    assert batches == [["a"], ["b"], ["b"], ["c"]]
    assert found(tmp_path) == dict.fromkeys("abc", expected[CLIP])


def test_recordings_that_share_a_threshold_or_a_family_stay_together(
    diarize, workplace, batches, monkeypatch, tmp_path
):
    monkeypatch.setattr(folder, "_BATCH_SECONDS_A_JOB", 1)
    for name in "abc":
        workplace(f"in/{name}.wav")
    (tmp_path / "families.csv").write_text("Recording;Family\na.wav;x\nb.wav;y\nc.wav;x\n")
    (tmp_path / "pooled.toml").write_text('ahc.threshold = "pooled"')
    diarize("in", "--families", "families.csv", "--model", "packaged")
    diarize("in", "--config", "pooled.toml")
    assert batches == [["a", "c"], ["b"], ["a", "b", "c"]]


def test_edited_files_and_inputs_are_never_replaced(diarize, workplace, tmp_path):
    workplace("in/a.wav")
    workplace("in/b.wav")
    diarize("in")
    edited = (tmp_path / "out/a.rttm").read_text().replace("speaker1", "MOT")
    (tmp_path / "out/a.rttm").write_text(edited)
    assert diarize("in").status == 0
    outcome = diarize("in", "--num-speakers", 1)
    assert (outcome.status, "was edited" in outcome.err) == (1, True)
    assert (tmp_path / "out/a.rttm").read_text() == edited
    assert summary(tmp_path)["b"]["speakers"] == "1"
    assert "is also an input" in diarize("in/b.wav", "--speech", "out/b.rttm").err


def test_other_formats_are_added_without_diarizing_again(diarize, workplace, batches, tmp_path):
    audio = workplace("a.wav")
    diarize(audio, "--format", "TextGrid")
    assert diarize(audio, "--format", "eaf").status == 0
    assert len(batches) == 1
    for kind in ("textgrid", "eaf"):
        copy = read_annotations(tmp_path / "out" / kind)["a"]
        assert [turn[:3] for turn in copy.turns] == [turn[:3] for turn in found(tmp_path)["a"]]
    assert copy.audio.samefile(audio)


def test_a_childproject_dataset(diarize, workplace, expected, tmp_path):
    workplace("set/recordings/raw/x/a.wav")
    workplace("set/recordings/raw/discarded.wav")
    (tmp_path / "set/metadata").mkdir()
    (tmp_path / "set/metadata/recordings.csv").write_text(
        "child_id,recording_filename,discard\n7,x/a.wav,0\n7,discarded.wav,1\n"
    )
    assert diarize("set").status == 0
    assert found(tmp_path) == {"a": expected[CLIP]}
    assert summary(tmp_path)["a"]["family"] == "7"


def test_a_recording_without_speech_gets_an_empty_rttm(diarize, workplace, tmp_path):
    workplace("a.wav")
    soundfile.write("silent.wav", np.zeros(16000), 16000)
    assert "fits none of the recordings" in diarize("silent.wav").err
    outcome = diarize("silent.wav", "a.wav")
    assert (outcome.status, "taken to be silent" in outcome.err) == (0, True)
    assert (tmp_path / "out/silent.rttm").read_text() == ""


def test_a_regime_given_as_settings(daylong, workplace, recipe):
    command = [
        "diarize",
        workplace("a.wav"),
        "--out",
        "out",
        "--config",
        recipe.folder / "tiny.toml",
    ]
    assert "add --model exp/tiny/model" in daylong(*command).err
    assert "give them with --speech" in daylong(*command, "--model", recipe.model).err
