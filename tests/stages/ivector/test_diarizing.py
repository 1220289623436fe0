import json
import runpy
import sys
from dataclasses import replace

import numpy as np
import pytest
import soundfile

from daylong.algorithms.ivector.calibration import AhcSettings
from daylong.algorithms.ivector.windows import WindowSettings
from daylong.algorithms.scoring import one_speaker, pool, score_clips
from daylong.config import load_config
from daylong.errors import InputError
from daylong.formats.annotations import read_rttm
from daylong.formats.kaldi.datadir import DataDir, Recording, new_segment
from daylong.formats.kaldi.scores import sweep
from daylong.stages.ivector import features
from daylong.stages.ivector.tuning import tune_threshold
from daylong.turns import union


def errors(system, turns):
    return pool(score_clips(system.refs, turns).values())


def counts(turns):
    return [len({turn.speaker for turn in own}) for _, own in sorted(turns.items())]


def clip(folder, samples, spans, rate=16000):
    soundfile.write(folder / "a clip.wav", samples, rate, "FLOAT")
    segments = [new_segment("a", *span) for span in spans]
    DataDir({"a": Recording(str(folder / "a clip.wav"))}, segments).write(folder / "speech")
    return folder / "speech"


def test_it_beats_one_speaker_and_labels_exactly_the_speech(system):
    found = errors(system, system.turns)
    assert found.der < errors(system, one_speaker(system.refs)).der - 10
    for name, turns in system.refs.items():
        np.testing.assert_allclose(union(system.turns[name]), union(turns), atol=1e-3)


def test_the_papers_literal_windows(system, tmp_path):
    windows = WindowSettings(length=0.15, shift=0.075, train_length=0.3, train_shift=1)
    system.train(system.exp / "features", tmp_path, windows=windows)
    turns = system.diarize(system.exp / "speech", tmp_path, model=tmp_path, windows=windows)
    for name in ("examples", "vectors"):
        assert max(window.duration for window in DataDir.read(tmp_path / name).segments) < 0.301
    assert errors(system, turns).miss == pytest.approx(errors(system, system.turns).miss, abs=0.01)


def test_a_sweep_gives_what_the_stages_do(system, tmp_path):
    thresholds = ["calibrated", "per_recording", "pooled", -1e6, 1e6, 0.5, "paper:0.7"]
    swept = dict(sweep(system.exp / "scores", thresholds))
    for threshold, turns in swept.items():
        staged = system.cluster(system.exp / "scores", tmp_path, AhcSettings(threshold))
        assert counts(staged) == counts(turns)
        assert errors(system, staged).der == pytest.approx(errors(system, turns).der, abs=0.05)
    assert set(counts(swept[-1e6])) == {1}
    assert sum(counts(swept[1e6])) == len(DataDir.read(system.exp / "vectors").segments)


def test_each_calibrated_threshold_is_the_number_that_it_names(system):
    scores = system.exp / "scores"
    fitted = json.loads((scores / "calibration.json").read_bytes())
    assert fitted["calibrated"] == pytest.approx(np.mean([*fitted["per_recording"].values()]))
    means = json.loads((scores / "histogram.json").read_bytes())["means"]
    assert fitted["pooled"] == pytest.approx(np.mean(means))
    each = dict(sweep(scores, ["per_recording"]))["per_recording"]
    for name, threshold in fitted["per_recording"].items():
        assert each[name] == dict(sweep(scores, [threshold]))[threshold][name]


def test_a_tuned_threshold_is_the_best_tried(system, tmp_path):
    scores, settings = system.exp / "scores", AhcSettings("tuned")
    with pytest.raises(InputError, match="run steps/tune_threshold"):
        system.cluster(scores, tmp_path, settings)
    with pytest.raises(InputError, match="a corpus that has annotations"):
        tune_threshold(scores, system.exp / "speech", tmp_path / "tuned")
    tune_threshold(scores, system.exp / "test", tmp_path / "tuned")
    tried = json.loads((tmp_path / "tuned/tuning.json").read_bytes())["tried"]
    found = errors(system, system.cluster(scores, tmp_path, settings, tmp_path / "tuned")).der
    assert found == pytest.approx(min(der for _, der in tried), abs=0.05)
    assert found <= errors(system, system.turns).der + 0.05


def test_known_speaker_counts(system, tmp_path):
    with pytest.raises(InputError, match="add it to reco2num_spk"):
        system.cluster(system.exp / "scores", tmp_path, AhcSettings("known_count"))
    data = DataDir.read(system.exp / "speech")
    for count, name in enumerate(sorted(data.recordings), 1):
        data.recordings[name] = data.recordings[name]._replace(num_speakers=count)
    data.write(tmp_path / "speech")
    turns = system.diarize(tmp_path / "speech", tmp_path, ahc=AhcSettings("known_count"))
    assert counts(turns) == [1, 2, 3, 4]


@pytest.mark.parametrize(
    "spans", [[], [(0.5, 1)], [(0, 0.002)], [(0, 1), (2, 3)], [(0, 5), (1, 2)], [(0, 6.2)]]
)
@pytest.mark.parametrize("level", [0, 0.1])
def test_silence_and_few_windows_at_another_rate_in_stereo(system, tmp_path, spans, level):
    samples = np.random.default_rng(0).normal(0, level, (6 * 22050, 2))
    turns = system.diarize(clip(tmp_path, samples, spans, 22050), tmp_path)
    assert union(turns.get("a", [])) == union((start, min(end, 6)) for start, end in spans)
    assert "a" in DataDir.read(tmp_path / "labels").recordings


def test_a_long_segment_is_divided_and_loses_nothing(system, tmp_path, monkeypatch):
    monkeypatch.setattr(features, "_LONGEST_UTTERANCE", 4)
    speech = clip(tmp_path, np.zeros(160_000), [(0, 10)])
    turns = system.diarize(speech, tmp_path, ahc=AhcSettings(num_speakers=1))
    assert len(DataDir.read(tmp_path / "mfcc").segments) == 3
    assert [turn[:2] for turn in turns["a"]] == [(0, 10)]


@pytest.mark.parametrize(
    ("value", "span", "message"),
    [(0, (1, 9), "but a lasts 2 s"), (0, (2, 2.1), "but a lasts 2 s"), (np.nan, (0, 1), "NaN")],
)
def test_bad_audio(system, tmp_path, value, span, message):
    with pytest.raises(InputError, match=message):
        system.diarize(clip(tmp_path, np.full(32000, value, float), [span]), tmp_path)


def test_features_that_the_model_was_not_trained_on(system, tmp_path):
    with pytest.raises(InputError, match="other MFCC settings"):
        system.diarize(
            system.exp / "speech", tmp_path, mfcc=replace(system.config.mfcc, low_freq=99)
        )


def test_the_scripts_and_an_exported_model_give_the_same_turns(system, root, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("train", "test", "speech", "regime.toml"):
        (tmp_path / name).symlink_to(system.exp / name)
    for line in [
        "make_mfcc train features",
        "train_ubm features ubm",
        "train_ivector_extractor features ubm extractor",
        "extract_ivectors --training features extractor examples",
        "train_plda examples plda",
        "export_ivector_model extractor plda model",
        "make_mfcc speech mfcc",
        "extract_ivectors mfcc model vectors",
        "score_pairs vectors model scores",
        "tune_threshold scores test tuned",
        "cluster_ahc scores labels",
        "make_rttm labels turns",
    ]:
        script, *arguments = line.split()
        monkeypatch.setattr(sys, "argv", [script, "--config", "regime.toml", *arguments])
        runpy.run_path(str(root / f"steps/{script}.py"))["main"]()
    assert read_rttm(tmp_path / "turns/rttm") == system.turns
    assert load_config(None, "model").pair_scores == system.config.pair_scores
