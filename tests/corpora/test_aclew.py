from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from daylong.config import Config, Corpus, Roles
from daylong.corpora.families import Day, read_children, training_families
from daylong.errors import InputError
from daylong.formats.annotations import Annotation, read_rttm, read_uem, write_annotations
from daylong.formats.kaldi.datadir import DataDir
from daylong.formats.kaldi.side_files import read_columns
from daylong.runner.jobs import make_jobs
from daylong.stages.common.prepare import prepare_corpus, prepare_data
from daylong.turns import Turn

TURNS = [Turn(0.5, 2, "KCHI"), Turn(1.8, 2.6, "FA1"), Turn(3.2, 3.8, "MA1"), Turn(7, 8, "FA1")]
SAMPLING = {(1.0, 3.0): "random", (4.0, 6.0): "random", (6.5, 9.0): "high-volubility"}
CLIP = "day0_00001000_00003000"


def annotate(source, name, sampling=SAMPLING):
    annotation = Annotation(TURNS, list(sampling) or None, sampling)
    write_annotations(source / "eaf" / f"{name}.eaf", {name: annotation}, "eaf")


@pytest.fixture
def source(tmp_path):
    """Four days. The second channel is a ramp, so that a sample tells its own time."""
    (source := tmp_path / "corpus").mkdir()
    ramp = np.arange(160000) / 160000
    for index in range(4):
        soundfile.write(source / f"day{index}.wav", np.stack([0 * ramp, ramp], axis=1), 16000)
        annotate(source, f"day{index}")
    rows = "".join(f"day{index}.wav,f{index},{age}\n" for index, age in enumerate([9, 2, 36, 20]))
    (source / "children.csv").write_text("recording,family,age_months\n" + rows)
    return source


def prepared(source, options=None, **keys):
    corpus = Corpus(prepare="aclew", source=source, options=options or {}, channel=1, **keys)
    prepare_data(corpus, source.parent / "out", make_jobs())
    return source.parent / "out"


def test_clips_are_cut_with_their_turns_and_facts(source):
    out = prepared(source)
    data, clips = DataDir.read(out), read_columns(out / "clips.csv", "recording")
    assert len(data.recordings) == len(clips) == 8
    assert list(clips[CLIP].values()) == ["f0", "9", "random", "day0", "1.000"]
    assert clips["day0_00006500_00009000"]["sampling"] == "high-volubility"
    assert len(read_columns(out / "set_aside.csv", "recording")) == 4
    assert [t[:3] for t in read_rttm(out / "ref.rttm")[CLIP]] == [(0, 1, "KCHI"), (0.8, 1.6, "FA1")]
    assert [s[2:] for s in data.by_recording()[CLIP]] == [(0, 0.8, "f0_CHI"), (1, 1.6, "f0_FA1")]
    with data.recordings[CLIP].open() as audio:
        np.testing.assert_allclose(audio.read(), np.arange(16000, 48000) / 160000, atol=1e-4)


def test_what_is_excluded_is_not_copied(source, tmp_path):
    (exclude := tmp_path / "exclude.uem").write_text("day0 1 2 8.5\n")
    out = prepared(source, exclude=exclude)
    assert read_uem(out / "ref.uem")[CLIP] == [(0, 1)]
    assert len(read_columns(out / "set_aside.csv", "recording")) == 5
    with DataDir.read(out).recordings[CLIP].open() as audio:
        assert audio.read(0, 1).all()
        assert not audio.read(1, 2).any()


def test_the_halves_are_apart_and_a_shared_family_is_refused(source, tmp_path):
    corpora = {
        part: Corpus(prepare="aclew", source=source, options={"part": part})
        for part in ("train", "test", "all")
    }
    config = Config(corpora=corpora, roles=Roles(train=("train",), test=("test", "all")))
    for part, families in [("train", {"f1", "f2"}), ("test", {"f0", "f3"})]:
        prepare_corpus(config, part, tmp_path / part, make_jobs())
        clips = read_columns(tmp_path / part / "clips.csv", "recording")
        assert {clip["family"] for clip in clips.values()} == families
    with pytest.raises(InputError, match="shares the family f1, f2 with"):
        prepare_corpus(config, "all", tmp_path / "all", make_jobs())


@given(st.lists(st.tuples(st.integers(0, 11), st.integers(1, 48)), min_size=3), st.integers(0, 99))
def test_the_training_half_spans_the_ages(rows, seed):
    rows += [(0, 5), (1, 6), (2, 7)]
    days = {str(i): Day(f"f{family}", age, None, "", "") for i, (family, age) in enumerate(rows)}
    training = training_families(days, seed, Path())
    assert training == training_families(dict(reversed(days.items())), seed, Path())
    assert len(training) == (len({family for family, _ in rows}) + 1) // 2
    ages = [day.age_months for day in days.values() if day.family in training]
    assert (min(ages), max(ages)) == (min(age for _, age in rows), max(age for _, age in rows))


def test_the_seed_changes_the_split():
    days = {str(age): Day(f"f{age}", age, None, "", "") for age in range(10)}
    assert len({frozenset(training_families(days, seed, Path())) for seed in range(5)}) > 1


def test_a_table_as_a_spreadsheet_saves_it(tmp_path):
    text = "Children\r\nRecording;Child ID;DOB;Date;Part;Sampling\r\n"
    text += "day 1.WAV;c1;2020-01-15;15 Jul 2021;Test;Random.\r\n"
    (table := tmp_path / "children.csv").write_bytes(text.encode("utf-8-sig"))
    assert read_children(table) == {"day_1": Day("c1", 18.0, None, "random", "test")}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("recording,family,age_months\nday0,a,3\n", "has no row for day1, day2, day3"),
        ("recording,family,age_months\nday0,a,\n", "csv:2: age_months is empty"),
        ("recording,family,age_months\nday0,a,3\nday1,A,3\n", "csv:3: the family A may be a"),
        ("recording,age_months\nday0,3\n", "csv:2: family is empty"),
        (
            "recording,family,age_months,part\nday0,a,3,train\nday1,a,4,test\n",
            "csv:3: .*both sides",
        ),
        ("recording,family,child,age_months\nday0,a,c,3\nday1,b,c,4\n", "csv:3: .*two families"),
    ],
)
def test_faults_in_the_table(source, table, message):
    (source / "children.csv").write_text(table)
    with pytest.raises(InputError, match=message):
        prepared(source)


@pytest.mark.parametrize(
    ("name", "sampling", "message"),
    [
        ("day1", {}, r"day1\.eaf: does not mark its annotated stretches"),
        ("day1", {(7.0, 12.0): "random"}, r"day1\.wav: lasts 10.00 s, but .* 12.00 s"),
        ("day9", SAMPLING, r"day9\.eaf: is for day9, which is not in"),
    ],
)
def test_faults_in_an_annotation(source, name, sampling, message):
    annotate(source, name, sampling)
    with pytest.raises(InputError, match=message):
        prepared(source)
