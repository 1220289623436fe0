import json
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from daylong.api import measuring
from daylong.formats.annotations import Annotation, write_annotations
from daylong.formats.annotations.rttm import rttm_text, uem_text
from daylong.formats.annotations.speaker_names import declared_type
from daylong.lab.days import Labelled
from daylong.lab.estimates.predictors import read_predictors
from daylong.turns import Turn, aclew_voice_type, crop

SIBLINGS = [0, 1, 2, 0, 1, 2]
CLIPS = [(60.0, 120.0), (300.0, 360.0)]
INPUTS = {"recordings": "lab.csv", "uem": "ref.uem"}


def minutes(counts):
    """Ten minutes, each with so many one-second turns of each speaker."""
    speakers = [name for name, count in counts.items() for _ in range(count)]
    return [
        Turn(60 * minute + 2 * slot, 60 * minute + 2 * slot + 1, name, aclew_voice_type(name))
        for minute in range(10)
        for slot, name in enumerate(speakers)
    ]


def truth(family):
    """Each sibling costs a woman's turn a minute. The families' own parts add up to nothing."""
    siblings = SIBLINGS[family]
    return minutes({"FA1": 8 - siblings + (1 if family < 3 else -1), "UC1": 2 * siblings})


def as_heard(turns):
    return [turn._replace(speaker="FA1", voice_type=aclew_voice_type("FA1")) for turn in turns]


def row(tables, term="mean", group="FEM", measure="speech_s"):
    table = tables["estimates"].set_index(["voice_type", "measure", "term"])
    return table.loc[group, measure, term]


def write_elan(annotations):
    Path("annotated").mkdir(exist_ok=True)
    write_annotations(Path("annotated"), annotations, "eaf")


@pytest.fixture
def study(tmp_path, monkeypatch):
    """Six families of two days, and a model that takes the siblings for women."""
    monkeypatch.chdir(tmp_path)
    days = {f"f{family}_{day}": family for family in range(6) for day in (1, 2)}
    Path("turns").mkdir()
    table = ["recording,child,date,start_time,duration_s,age_months,siblings,sex"]
    for name, family in days.items():
        Path("turns", f"{name}.rttm").write_text(rttm_text({name: as_heard(truth(family))}))
        facts = f"{10 + family**2},{SIBLINGS[family]},{'FM'[family % 2]}"
        table.append(f"{name},c{family},2025-01-0{name[-1]},9:00,600,{facts}")
    Path("lab.csv").write_text("\n".join(table))
    human = {name: crop(truth(family), CLIPS) for name, family in days.items()}
    Path("ref.rttm").write_text(rttm_text(human))
    Path("ref.uem").write_text(uem_text(dict.fromkeys(days, CLIPS)))
    return human


def edit(name, pattern, new):
    Path(name).write_text(re.sub(pattern, new, Path(name).read_text()))


def test_the_command_corrects_a_slope_of_the_wrong_sign(daylong, study):
    options = "--ref ref.rttm --uem ref.uem --recordings lab.csv --predictors siblings --out o"
    assert daylong("estimate", "turns", *options.split()).status == 0
    tables = {name: pd.read_csv(f"o/{name}.csv") for name in ("estimates", "child_rates")}
    columns = ["voice_type", "measure", "term", "automatic", "estimate", "low", "high"]
    assert list(tables["estimates"].columns[:7]) == columns
    mean, slope = row(tables), row(tables, "siblings")
    assert (mean.automatic, mean.estimate) == (540, 420)
    assert (slope.automatic, slope.estimate) == (60, -60)
    assert slope.low < -60 < slope.high
    rates = tables["child_rates"].query("voice_type == 'FEM' and measure == 'speech_s'")
    assert rates.estimate.tolist() == [540, 480, 420, 420, 360, 300]


def test_agreement_confusion_and_reliability(study):
    tables = measuring.estimate("turns", "ref.rttm", **INPUTS)
    confusion = tables["confusion"].query("seconds > 0")
    assert confusion.iloc[:, 1:].to_numpy().tolist() == [
        ["OCH", "FEM", 48],
        ["FEM", "FEM", 168],
        ["nobody", "nobody", 24 * 60 - 216],
    ]
    people = tables["agreement_by_person"].set_index("speaker")[["human", "automatic"]]
    assert people.T.to_dict("list") == {"FA1": [168, 216], "UC1": [48, 0]}
    assert set(tables["reliability"].query("voice_type == 'FEM'").icc) == {1}


def test_elan_files_give_the_same_and_their_other_clips_correct_nothing(study):
    kinds = {CLIPS[0]: "random", CLIPS[1]: "periodic", (500, 530): "talk"}
    talk = [Turn(500, 530, "FA1", aclew_voice_type("FA1"))]
    write_elan({name: Annotation(own + talk, sorted(kinds), kinds) for name, own in study.items()})
    elan = measuring.estimate("turns", "annotated", "siblings", recordings="lab.csv")
    rttm = measuring.estimate("turns", "ref.rttm", "siblings", **INPUTS)
    pd.testing.assert_frame_equal(elan["estimates"], rttm["estimates"])
    assert elan["agreement"].sampling.unique().tolist() == ["periodic", "random", "talk"]


def test_clips_count_by_their_weights_and_children_alike(study):
    kinds, weights = dict.fromkeys(CLIPS, "random"), {CLIPS[0]: 9.0, CLIPS[1]: 1.0}
    speech = [Turn(60, 70, "MA1", aclew_voice_type("MA1"))]
    write_elan(
        {
            "f0_1": Annotation(speech, CLIPS, kinds, weights=weights),
            "f1_1": Annotation([], CLIPS[:1], {CLIPS[0]: "random"}),
        }
    )
    tables = measuring.estimate("turns", "annotated", recordings="lab.csv")
    assert row(tables, group="MAL").estimate == pytest.approx((0.9 * 600 + 0) / 2)


def test_two_children_of_one_family_are_one_unit(study):
    apart = row(measuring.estimate("turns", "ref.rttm", **INPUTS))
    edit("lab.csv", "sex\n", "sex,family\n")
    edit("lab.csv", r"(?m)^(f(\d).*)", lambda line: f"{line[1]},home{int(line[2]) // 3}")
    together = row(measuring.estimate("turns", "ref.rttm", **INPUTS))
    assert together.estimate == apart.estimate
    assert together.high - together.low > 3 * (apart.high - apart.low)


def test_words_are_estimated_from_speech_time_if_only_people_counted_them(study):
    said = {
        name: [turn._replace(text=f"say w{turn.start}") for turn in own if turn.speaker == "FA1"]
        for name, own in study.items()
    }
    kinds = dict.fromkeys(CLIPS, "random")
    write_elan({name: Annotation(own, CLIPS, kinds) for name, own in said.items()})
    words = row(measuring.estimate("turns", "annotated", recordings="lab.csv"), measure="words")
    assert (np.isnan(words.automatic), words.estimate) == (True, 840)


def test_a_listed_recording_with_no_turn_is_silent_unless_the_model_heard_plenty(study, caplog):
    edit("ref.rttm", "SPEAKER f[01]_.*\n", "")
    for day in (1, 2):
        Path(f"turns/f0_{day}.rttm").write_text("")
    rates = measuring.estimate("turns", "ref.rttm", **INPUTS)["child_rates"]
    women = rates.query("voice_type == 'FEM' and measure == 'speech_s'").estimate
    assert women.tolist()[:2] == pytest.approx([0, np.nan], nan_ok=True)
    assert "not annotated, so left out: f1_1, f1_2" in caplog.text


def test_clips_that_the_model_learnt_from_do_not_narrow_the_intervals(study):
    rng = np.random.default_rng(0)
    days = {name: [t for t in truth(0) if rng.random() < 0.5] for name in study}
    for name, turns in days.items():
        Path("turns", f"{name}.rttm").write_text(rttm_text({name: turns}))
    Path("ref.rttm").write_text(rttm_text(days))
    outcomes = {
        name: {"audio": f"/{name}.wav", "stamp": "", "status": "ok", "excluded": []}
        | {"duration_s": 600, "content": name, "system": "s"}
        for name in days
    }
    widths = []
    for learnt_from in ({}, dict.fromkeys(days, CLIPS)):
        systems = {"s": {"daylong": "0.2.0", "model": {"learnt_from": learnt_from}}}
        record = {"format_version": 1, "systems": systems, "recordings": outcomes}
        Path("turns/daylong.json").write_text(json.dumps(record))
        widths.append(row(measuring.estimate("turns", "ref.rttm", **INPUTS)).relative_width)
    assert widths[0] < 0.7
    assert widths[1] == 1


@pytest.mark.parametrize(
    ("pattern", "new", "predictors", "terms", "message"),
    [
        ("sex", "Sex", ["SEX"], ["SEX=m"], ""),
        (",0,F", ",,F", ["siblings"], ["siblings"], "lack of a predictor: f0_1, f0_2"),
        (r",\d,([FM])", r",1,\1", ["siblings", "sex"], ["sex=m"], "no slope for siblings"),
    ],
)
def test_predictors_as_labs_type_them(study, caplog, pattern, new, predictors, terms, message):
    edit("lab.csv", pattern, new)
    table = measuring.estimate("turns", "ref.rttm", predictors, **INPUTS)["estimates"]
    assert table.dropna(subset="low").term.unique().tolist() == ["mean", *terms]
    assert message in caplog.text


@pytest.mark.parametrize(
    ("pattern", "new", "message"),
    [
        ("siblings", "sibs", "predictor siblings; choose from age_months, sex, sibs"),
        (",2,M", ",2+,M", "siblings is '2+' for f5_1"),
        (",2,M", ',"1,200",M', "'1,200' could be thousands"),
        (",600,", ",,", "rates need the length of f0_1"),
    ],
)
def test_faulty_input_is_explained(daylong, study, pattern, new, message):
    edit("lab.csv", pattern, new)
    options = "--ref ref.rttm --uem ref.uem --recordings lab.csv --predictors siblings --out o"
    outcome = daylong("estimate", "turns", *options.split())
    assert (outcome.status, message in outcome.err, Path("o").exists()) == (1, True, False)


def test_clips_of_unknown_kind_are_not_taken_for_random(daylong, study):
    write_elan({name: Annotation(own, CLIPS) for name, own in study.items()})
    command = ["estimate", "turns", "--ref", "annotated", "--recordings", "lab.csv", "--out", "o"]
    assert "list them in --uem" in daylong(*command).err
    assert daylong(*command, "--uem", "annotated").status == 0


def test_one_annotated_family_gives_no_interval(study):
    edit("ref.uem", "f[1-5]_.*\n", "")
    mean = row(measuring.estimate("turns", "ref.rttm", "siblings", **INPUTS, out="o"))
    assert np.isnan([mean.low, mean.high]).all()
    assert "There are no intervals" in Path("o/estimates.html").read_text("utf-8")


def test_the_page_states_the_study_and_names_nobody(study):
    edit("ref.rttm", "UC1", "Maribel")
    edit("lab.csv", ",M", ",x<i>")
    measuring.estimate("turns", "ref.rttm", "sex", **INPUTS, out="o")
    page = " ".join(Path("o/estimates.html").read_text("utf-8").split())
    assert "We analysed 2 hours from 12 days of 6 children in 6 families." in page
    assert "24 random clips (24 minutes)" in page
    assert "sex=x&lt;i&gt;" in page
    assert not any(text in page for text in ("<i>", "nan", "Maribel"))


def test_the_examples_in_the_docs_run(daylong, study, root):
    kinds = dict.fromkeys(CLIPS, "random")
    write_elan({name: Annotation(own, CLIPS, kinds) for name, own in study.items()})
    pages = "".join((root / "docs" / f"{n}.md").read_text("utf-8") for n in ("counts", "estimates"))
    for command in re.findall(r"^daylong ((?:measure|estimate) .*)", pages, re.M):
        outcome = daylong(*shlex.split(command))
        assert outcome.status == 0, outcome.err
    for example in re.findall(r"```python\n(.*?)```", pages, re.S):
        exec(example, {})
    assert all(Path(made).exists() for made in ("counts/agreement.csv", "results/estimates.html"))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(12))
def test_any_small_study_gives_ordered_bounds_and_a_page(tmp_path, monkeypatch, seed):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(seed)

    def turns():
        names = rng.choice(["KCHI", "FA1", "MOT", "UC1", "UA1", "guest"], rng.integers(0, 9))
        starts = rng.uniform(0, 50, len(names)).round(2)
        return [
            Turn(a, a + 3, str(n), declared_type(n)) for a, n in zip(starts, names, strict=True)
        ]

    names = [f"r{number}" for number in range(rng.integers(1, 9))]
    rows = [f"{n},c{rng.integers(5)},60,{rng.choice(['', '1', '2', '3'])}" for n in names[1:]]
    Path("lab.csv").write_text("\n".join(["recording,child,duration_s,x", "r0,c0,60,1", *rows]))
    Path("turns").mkdir()
    for name in names:
        Path("turns", f"{name}.rttm").write_text(rttm_text({name: turns()}))
    kinds = {(0, 30): "random", (30, 55): rng.choice(["random", "talk"])}
    write_elan(
        {name: Annotation(turns(), [*kinds], kinds) for name in names[:: rng.integers(1, 3)]}
    )
    table = measuring.estimate("turns", "annotated", "x", recordings="lab.csv", out="o")[
        "estimates"
    ]
    bounded = table.dropna(subset="low")
    assert ((bounded.low <= bounded.estimate) & (bounded.estimate <= bounded.high)).all()
    assert (table.query("term == 'mean'").estimate >= 0).all()
    assert not re.search(r"\b(nan|inf)\b", Path("o/estimates.html").read_text("utf-8"))


def test_a_category_that_may_be_another_spelt_out_is_named(caplog):
    cells = enumerate(["F", "M", "male"])
    recordings = [Labelled(str(n), [], [], 1, columns={"sex": sex}) for n, sex in cells]
    assert list(read_predictors(recordings, ["sex"])) == ["sex=m", "sex=male"]
    assert "'m' and 'male' count as two categories" in caplog.text
