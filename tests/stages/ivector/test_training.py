import logging
import re
import shutil
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from archives import read_scp

from daylong.algorithms.ivector.plda import PldaSettings, Whitening
from daylong.algorithms.ivector.tmatrix import TmatrixStatistics
from daylong.algorithms.ivector.ubm import UbmStatistics
from daylong.algorithms.scoring import pool, score_clips
from daylong.errors import InputError
from daylong.formats.kaldi import features
from daylong.formats.kaldi.datadir import DataDir, Recording, new_segment
from daylong.formats.models.directory import load_arrays
from daylong.formats.models.parts import load_part, sum_parts
from daylong.runner.jobs import make_jobs
from daylong.stages.ivector.extractor import train_extractor
from daylong.stages.ivector.features import make_mfcc
from daylong.stages.ivector.plda import train_plda
from daylong.stages.ivector.ubm import train_ubm


def assert_same_model(first, second):
    for part in ("ubm/ubm.npz", "extractor/extractor.npz", "plda/plda.npz"):
        np.testing.assert_equal(load_arrays(first / part), load_arrays(second / part))


@pytest.mark.parametrize("covariance", ["diagonal", "full"])
def test_every_em_raises_its_objective(system, tmp_path, caplog, covariance):
    caplog.set_level(logging.INFO, "daylong")
    settings = replace(system.config.ubm, covariance=covariance)
    system.train(system.exp / "features", tmp_path, ubm=settings)
    for name, count in {"UBM": 6 if covariance == "full" else 3, "T-matrix": 3, "PLDA": 10}.items():
        values = np.array(re.findall(rf"{name} pass \d+: log-likelihood (\S+)", caplog.text), float)
        assert len(values) == count
        assert (np.diff(values) >= 0).all()
        assert values[-1] > values[0]
    turns = system.diarize(system.exp / "speech", tmp_path, model=tmp_path)
    assert pool(score_clips(system.refs, turns).values()).der < 35


def test_shards_add_up_and_the_number_of_jobs_changes_nothing(system, tmp_path, monkeypatch):
    monkeypatch.setattr(features, "_SHARD_SECONDS", 100)
    short = {
        name: replace(getattr(system.config, name), iterations=1) for name in ("ubm", "ivector")
    }
    system.train(system.exp / "features", tmp_path / "one", **short)
    with monkeypatch.context() as patch:
        patch.setattr(system, "jobs", make_jobs("local", 2))
        system.train(system.exp / "features", tmp_path / "two", **short)
    assert_same_model(tmp_path / "one", tmp_path / "two")

    system.train(system.exp / "features", tmp_path / "sharded")
    whole = load_arrays(system.exp / "extractor/extractor.npz")
    for name, array in load_arrays(tmp_path / "sharded/extractor/extractor.npz").items():
        assert np.linalg.norm(array - whole[name]) < 0.01 * np.linalg.norm(array)


@pytest.mark.parametrize("statistics", [UbmStatistics, TmatrixStatistics])
def test_an_interrupted_training_repeats_no_finished_pass(
    system, tmp_path, monkeypatch, statistics
):
    sums = []

    def interrupt_the_third(paths, kind):
        sums.append(kind)
        if kind is statistics and sums.count(kind) == 3:
            raise KeyboardInterrupt
        return sum_parts(paths, kind)

    for module in ("ubm", "extractor"):
        monkeypatch.setattr(f"daylong.stages.ivector.{module}.sum_parts", interrupt_the_third)
    with pytest.raises(KeyboardInterrupt):
        system.train(system.exp / "features", tmp_path)
    system.train(system.exp / "features", tmp_path)
    assert sums.count(statistics) == 4
    assert_same_model(system.exp, tmp_path)


def test_memory_does_not_grow_with_the_frames(system, tmp_path, monkeypatch):
    monkeypatch.setattr(features, "_BATCH_SECONDS", 100)
    data, peaks = DataDir.read(system.exp / "features", "feats.scp", "vad.scp"), []
    for copies in (1, 5):
        out, rows = tmp_path / str(copies), [(n, s) for n in range(copies) for s in data.segments]
        segments = [s._replace(utterance=f"{s.utterance}-{n}") for n, s in rows]
        tables = {
            name: {f"{s.utterance}-{n}": table[s.utterance] for n, s in rows}
            for name, table in data.tables.items()
        }
        DataDir(data.recordings, segments, tables).write(out / "data")
        short = {
            name: replace(getattr(system.config, name), iterations=1) for name in ("ubm", "ivector")
        }
        tracemalloc.start()
        train_ubm(out / "data", out / "ubm", system.config.frames, short["ubm"], system.jobs)
        train_extractor(out / "data", out / "ubm", out / "t", short["ivector"], system.jobs)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.3 * peaks[0]


def test_whitening_on_the_development_set(system, tmp_path):
    examples, dev, settings = system.exp / "examples", system.exp / "vectors", PldaSettings("dev")
    with pytest.raises(InputError, match="name a development set"):
        train_plda(examples, tmp_path, settings)
    train_plda(examples, tmp_path, settings, dev)
    mean = np.mean([vector for _, vector in read_scp(dev / "vectors.scp")], axis=0)
    np.testing.assert_allclose(load_part(tmp_path / "plda.npz", Whitening).centre, mean, atol=1e-5)


@pytest.mark.parametrize(
    ("table", "change", "message"),
    [
        ("ubm", {"components": 4000, "sample_frames": 40_000}, "too few for 4000 components"),
        ("ivector", {"rank": 91}, "90 voiced utterances are too few"),
        ("ivector", {"rank": 800}, "lower ivector.rank to that"),
        ("ivector", {"rank": 50, "iterations": 1}, "too few to whiten on"),
        ("windows", {"train_length": 9.0, "train_min_length": 9.0}, "0 windows are too few"),
    ],
)
def test_too_little_data_for_the_model(system, tmp_path, table, change, message):
    settings = replace(getattr(system.config, table), **change)
    with pytest.raises(InputError, match=message):
        system.train(system.exp / "features", tmp_path, **{table: settings})


@pytest.mark.parametrize(
    ("speaker", "message"), [("everyone", "two speakers or more"), (None, "too few for a PLDA")]
)
def test_speakers_that_teach_a_plda_nothing(system, tmp_path, speaker, message):
    data = DataDir.read(system.exp / "examples", "vectors.scp")
    data.segments = [
        window._replace(speaker=speaker or window.utterance) for window in data.segments
    ]
    data.write(tmp_path / "examples")
    with pytest.raises(InputError, match=message):
        train_plda(tmp_path / "examples", tmp_path / "plda", PldaSettings())


@pytest.mark.parametrize("covariance", ["diagonal", "full"])
def test_steady_tones_in_place_of_speech_break_nothing(system, tmp_path, covariance):
    pitches = np.repeat(100 * np.arange(1, 31), 32000)
    soundfile.write(tmp_path / "a.wav", np.sin(np.cumsum(pitches) * np.pi / 8000) / 2, 16000)
    segments = [new_segment("a", start, start + 2) for start in range(0, 60, 2)]
    DataDir({"a": Recording(str(tmp_path / "a.wav"))}, segments).write(tmp_path / "data")
    config, jobs, mfcc = system.config, system.jobs, tmp_path / "mfcc"
    make_mfcc(tmp_path / "data", mfcc, replace(config.mfcc, dither=0), config.vad, jobs)
    settings = replace(config.ubm, components=4, covariance=covariance)
    train_ubm(mfcc, tmp_path / "ubm", config.frames, settings, jobs)
    train_extractor(
        mfcc, tmp_path / "ubm", tmp_path / "t", replace(config.ivector, iterations=9), jobs
    )
    assert np.isfinite(load_arrays(tmp_path / "t/extractor.npz")["grams"]).all()


def test_a_stage_before_its_inputs(system, tmp_path):
    with pytest.raises(InputError, match="not found; run stage 3 first"):
        system.train(tmp_path / "absent", tmp_path)
    with pytest.raises(InputError, match=r"no feats\.scp is there; run stage 3 first"):
        system.train(system.exp / "train", tmp_path)


def test_tables_that_disagree(system, tmp_path):
    data = shutil.copytree(system.exp / "mfcc", tmp_path / "data")
    rows = [line.split(maxsplit=1) for line in (data / "vad.scp").read_text().splitlines()]
    (data / "vad.scp").write_text("".join(f"{key} {rows[0][1]}\n" for key, _ in rows))
    with pytest.raises(InputError, match=r"vad\.scp does not fit feats\.scp"):
        system.train(data, tmp_path)
