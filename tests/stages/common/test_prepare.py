import os
import subprocess
import sys

import numpy as np
import pytest
import soundfile

from daylong.algorithms.signal.features import MfccSettings, mfcc
from daylong.config import Config, Corpus, Roles
from daylong.corpora import opening
from daylong.errors import InputError
from daylong.formats.annotations import read_rttm, read_uem, write_rttm
from daylong.formats.audio.reader import Pipe
from daylong.formats.kaldi.datadir import Recording
from daylong.formats.kaldi.datadir_checks import validate
from daylong.formats.kaldi.side_files import read_columns
from daylong.formats.kaldi.splitting import read_segments
from daylong.recordings import identify
from daylong.runner.jobs import make_jobs
from daylong.stages.common import prepare
from daylong.stages.common.rearrange import Selection, combine_data, subset_data
from daylong.turns import Turn


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Two stereo recordings of five seconds, in the working directory's `my audio`."""
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "my audio").mkdir()
    for name in ("a", "b"):
        soundfile.write(folder / f"{name}.wav", np.tile([0.25, -0.5], (40000, 1)), 8000)
    return folder


@pytest.fixture
def prepared(tmp_path):
    def run(out="out", **keys):
        prepare.prepare_data(Corpus(**keys), tmp_path / out, make_jobs())
        return validate(tmp_path / out)

    return run


@pytest.fixture
def file(tmp_path):
    def write(name, text):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


def rttm(path, **turns):
    write_rttm(path, {name: [Turn(*turn) for turn in own] for name, own in turns.items()})
    return path


def test_a_folder_with_an_rttm_trains_on_single_speaker_stretches(folder, prepared, tmp_path):
    turns = [(0, 3, "ann"), (1, 2, "bob"), (2.9, 5.3, "bob")]
    data = prepared(audio=folder, annotations=rttm(tmp_path / "ref.rttm", a=turns), channel=1)
    stretches = {name: [s[2:] for s in own] for name, own in data.by_recording().items()}
    assert stretches == {"a": [(0, 1, "ann"), (2, 2.9, "ann"), (3, 5, "bob")], "b": []}
    assert read_uem(tmp_path / "out/ref.uem") == {"a": [(0, 5)], "b": [(0, 5)]}
    assert next(read_segments(data))[1][8000] == pytest.approx(-0.5, abs=1e-3)


def test_labels_that_recur_are_not_taken_for_one_person(folder, prepared, tmp_path, file):
    turns = [(0, 1, "spk0"), (1, 2, "FA1"), (2, 3, "MOT"), (3, 4, "ann")]
    keys = {"audio": folder, "annotations": rttm(tmp_path / "ref.rttm", a=turns, b=turns)}
    speakers = {segment.speaker for segment in prepared(**keys).segments}
    assert speakers == {"ann", *(f"{r}_{s}" for r in "ab" for s in ("spk0", "FA1", "MOT_FA0"))}
    data = prepared(**keys, clips=file("clips.csv", "Recording;Family\na.wav;f\nb;f\n"))
    assert {s.speaker for s in data.segments} == {"ann", "a_spk0", "b_spk0", "f_FA1", "f_MOT_FA0"}
    with pytest.raises(InputError, match="has no row for b"):
        prepared(**keys, clips=file("clips.csv", "recording,family\na,f\n"))


def test_only_annotated_and_allowed_time_is_used(folder, prepared, tmp_path, file, caplog):
    annotations = rttm(tmp_path / "ref.rttm", a=[(0, 5, "ann")], b=[(0, 5, "bob")])
    uem, exclude = file("ref.uem", "a 1 1 4\n"), file("nap.uem", "a 1 2 3\n")
    data = prepared(audio=folder, annotations=annotations, uem=uem, exclude=exclude)
    assert [segment[1:4] for segment in data.segments] == [("a", 1, 2), ("a", 3, 4)]
    assert "not annotated: b" in caplog.text
    assert prepared("again", data=tmp_path / "out") == data
    assert read_uem(tmp_path / "again/exclude.uem") == {"a": [(2, 3)]}


@pytest.mark.parametrize(
    ("turns", "message"),
    [({"a": [(4, 6, "ann")]}, "lasts 5.00 s"), ({"c": [(0, 1, "ann")]}, "is for c, but")],
)
def test_annotations_that_do_not_fit_the_audio(folder, prepared, tmp_path, turns, message):
    with pytest.raises(InputError, match=message):
        prepared(audio=folder, annotations=rttm(tmp_path / "ref.rttm", **turns))


def test_a_data_directory_is_held_to_its_audio(prepared, file, tmp_path):
    file("in/wav.scp", "r my audio/a.wav\n")
    file("in/reco2dur", "r 99\n")
    file("in/segments", "u r 1 5.2\n")
    data = prepared(data=tmp_path / "in", exclude=file("nap.uem", "r 1 0 2\n"))
    assert data.recordings == {"r": Recording(str(tmp_path / "my audio/a.wav"), 5.0)}
    assert [segment[2:4] for segment in data.segments] == [(2, 5)]
    for span in ("1 6", "5.1 5.2"):
        file("in/segments", f"u r {span}\n")
        with pytest.raises(InputError, match=r"a\.wav: lasts 5.00 s"):
            prepared(data=tmp_path / "in")


def test_faulty_audio_stops_the_stage_until_it_is_mended(folder, prepared):
    for name in ("c.wav", "d.wav"):
        (folder / name).touch()
    with pytest.raises(InputError, match=r"c\.wav: empty; .* \(1 more"):
        prepared(audio=folder)
    for name in ("c.wav", "d.wav"):
        (folder / name).unlink()
    assert list(prepared(audio=folder).recordings) == ["a", "b"]


@pytest.mark.skipif(os.name == "nt", reason="needs a Unix shell")
def test_a_long_pipe_is_run_once_and_a_short_one_is_kept(tmp_path, monkeypatch, folder):
    monkeypatch.setattr(opening, "_LONGEST_UNCOPIED", 2.0)
    soundfile.write("short.wav", np.zeros(8000), 8000)
    recordings = {
        "long": Recording(Pipe("echo >> runs; cat 'my audio/a.wav'"), channel=1),
        "short": Recording(Pipe("cat short.wav")),
        "wav": Recording(str(folder / "a.wav")),
        "gone": Recording("gone.wav"),
    }
    measured, _, faults = opening.open_recordings(recordings, tmp_path / "out", make_jobs(), {})
    with measured["long"].open() as audio:
        assert audio.read(3, 4) == pytest.approx(-0.5, abs=1e-3)
    assert (tmp_path / "runs").read_text() == "\n"
    assert measured["short"] == recordings["short"]._replace(duration=1.0)
    assert (measured["wav"].audio, list(faults)) == (str(folder / "a.wav"), ["gone"])
    assert len(list(tmp_path.glob("out/**/*.wav"))) == 1


def test_a_copy_holds_nothing_that_is_excluded(prepared, folder, file, monkeypatch, tmp_path):
    monkeypatch.setattr(opening, "_LONGEST_UNCOPIED", 2.0)
    soundfile.write(folder / "c.mp3", np.sin(np.arange(320000) / 5) / 2, 16000)
    data = prepared(audio=folder, exclude=file("nap.uem", "c 1 15 18\n"))
    seconds = soundfile.read(data.recordings["c"].audio)[0].reshape(20, -1)
    assert np.flatnonzero(~seconds.any(axis=1)).tolist() == [15, 16, 17]
    assert (tmp_path / "out/reco2content").read_text().split() == ["c", identify(folder / "c.mp3")]


@pytest.mark.parametrize(
    ("row", "cause"), [("aa,0,1", "no known recording"), ("a,13:30:00,15:00:00", "clock times")]
)
def test_a_doubtful_exclusion_stops_the_stage(prepared, folder, file, row, cause):
    with pytest.raises(InputError, match=cause):
        prepared(audio=folder, exclude=file("naps.csv", f"recording,start,end\n{row}\n"))


def test_a_lab_wide_list_works_with_the_table_of_clips(prepared, folder, file, tmp_path):
    clips = file("clips.csv", "recording,family\na,x\nb,x\nc,y\n")
    naps = file("naps.csv", "recording,start,end\nc,0,9\nmy audio/a.wav,1,2\n")
    prepared(audio=folder, clips=clips, exclude=naps)
    assert (tmp_path / "out/exclude.uem").read_text() == "a 1 1.000 2.000\n"


def test_a_data_directory_with_decomposed_accents_meets_its_rttm(prepared, file, tmp_path):
    file("in/wav.scp", "di\u0301a my audio/a.wav\n")
    rttm(tmp_path / "in/ref.rttm", día=[(0, 1, "ann")])
    data = prepared(data=tmp_path / "in")
    assert list(data.recordings) == list(read_rttm(tmp_path / "out/ref.rttm")) == ["día"]


def test_two_jobs_measure_as_one_does(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(opening, "_BLOCK_BYTES", 1)
    recordings = {path.stem: Recording(str(path), channel=1) for path in folder.iterdir()}
    one, two = (
        opening.open_recordings(
            recordings, tmp_path / str(nj), make_jobs("local", nj), {"a": [(0, 1)]}
        )
        for nj in (1, 2)
    )
    assert one == two
    assert one.recordings == {n: r._replace(duration=5.0) for n, r in recordings.items()}


def test_a_speaker_on_both_sides_is_refused(file, tmp_path):
    corpora = {}
    for name, audio in [("train", "a"), ("test", "b")]:
        file(f"in_{name}/wav.scp", f"{audio} my audio/{audio}.wav\n")
        corpora[name] = Corpus(data=file(f"in_{name}/utt2spk", f"{audio} ann\n").parent)
    config = Config(corpora=corpora, roles=Roles(train=("train",), test=("test",)))
    prepare.prepare_corpus(config, "train", tmp_path / "train", make_jobs())
    with pytest.raises(InputError, match="shares the speaker ann"):
        prepare.prepare_corpus(config, "test", tmp_path / "test", make_jobs())


def test_the_demo_is_seeded_and_its_voices_differ(prepared):
    options = {"speakers": 12, "utterances": 2}
    data, again = (prepared(out, prepare="demo", options=options) for out in ("one", "two"))
    sounds = [samples for _, samples in read_segments(data)]
    np.testing.assert_array_equal(sounds, [samples for _, samples in read_segments(again)])
    means = np.array([mfcc(samples, MfccSettings())[:, 1:].mean(axis=0) for samples in sounds])
    nearest = np.linalg.norm(means[::2, None] - means[1::2], axis=2).argmin(axis=1)
    assert np.mean(nearest == np.arange(12)) > 0.5  # chance is 1 in 12


def test_the_demo_labels_match_its_sound(prepared, tmp_path):
    data = prepared(prepare="demo", options={"part": "test", "families": 1, "clips": 2})
    for name, turns in read_rttm(tmp_path / "out/ref.rttm").items():
        with data.recordings[name].open() as audio:
            is_loud = audio.read().reshape(-1, 160).std(axis=1) > 0.002
        times = (np.arange(len(is_loud)) + 0.5) / 100
        is_speech = np.any([(turn.start < times) & (times < turn.end) for turn in turns], axis=0)
        assert np.mean(is_loud == is_speech) > 0.98


def test_subsets_combine_into_the_whole(prepared, tmp_path, file):
    whole = prepared(
        prepare="demo", options={"part": "test", "families": 2, "clips": 2, "seconds": 4}
    )
    names, source = list(whole.recordings), tmp_path / "out"
    file("out/text", "".join(f"{segment.utterance} ba da\n" for segment in whole.segments))
    for part, own in [("x", names[:1]), ("y", names[1:])]:
        subset_data(source, tmp_path / part, Selection("recording", file("ids", "\n".join(own))))
        assert list(read_columns(tmp_path / part / "clips.csv", "recording")) == own
        (tmp_path / part / "stage.json").unlink()
    combine_data([tmp_path / "y", tmp_path / "x"], tmp_path / "both")
    for name in ("wav.scp", "segments", "spk2utt", "text", "ref.rttm", "ref.uem", "clips.csv"):
        assert (tmp_path / "both" / name).read_text() == (source / name).read_text()

    subset_data(source, tmp_path / "z", Selection("speaker", count=2))
    assert len({segment.speaker for segment in validate(tmp_path / "z").segments}) == 2
    with pytest.raises(InputError, match="another directory also has"):
        combine_data([source, tmp_path / "z"], tmp_path / "twice")
    with pytest.raises(InputError, match="names nobody; list only speakers"):
        subset_data(source, tmp_path / "none", Selection("speaker", file("ids", "nobody")))


def test_the_scripts(root, tmp_path):
    def run(script, *args):
        return subprocess.run(
            [sys.executable, root / script, *args], capture_output=True, text=True
        )

    run("local/prepare_demo.py", "demo", "--speakers", "2").check_returncode()
    run("utils/subset_data_dir.py", "demo", "few", "--count", "3").check_returncode()
    run("utils/fix_data_dir.py", "few").check_returncode()
    assert "3 utterances, valid" in run("utils/validate_data_dir.py", "few").stdout
    for path in tmp_path.glob("demo/audio/*"):
        soundfile.write(path, np.zeros(8000), 16000)
    refused = run("utils/validate_data_dir.py", "few")
    assert (refused.returncode, refused.stderr.count("\n")) == (1, 1)
    assert "lasts 0.50 s" in refused.stderr
