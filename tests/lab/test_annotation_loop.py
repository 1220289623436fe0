import json
import re
from pathlib import Path

import pympi
import pytest

from daylong import api
from daylong.config import Corpus
from daylong.formats.annotations import read_annotations, read_coverage, read_rttm, read_uem
from daylong.formats.tables import read_table
from daylong.runner.jobs import make_jobs
from daylong.stages.common.prepare import prepare_data
from daylong.turns import intersect, subtract, total_duration

SAMPLE = ("sample", "turns", "--audio", "audio", "--clips", 1, "--length", 20)


def stretches(folder):
    return read_coverage(Path(folder))


def mark_done(path):
    Path(path).write_text(re.sub(r"draft \w+", "done", Path(path).read_text()))


@pytest.fixture
def corrected(daylong, lab):
    """The busiest clip of each file, in which an annotator has found one more woman."""
    assert daylong(*SAMPLE, "--method", "talk", "--out", "round1").status == 0
    eaf = pympi.Eaf("round1/morning.eaf")
    assert eaf.media_descriptors[0]["RELATIVE_MEDIA_URL"] == "../audio/morning.wav"
    eaf.add_tier("FA2", ling="transcription")
    eaf.add_annotation("FA2", 6000, 7500, "hola")
    Path("round1/morning.eaf").unlink()
    eaf.to_file("round1/morning.eaf")
    mark_done("round1/noon.eaf")


def test_corrected_files_score_as_they_are(daylong, corrected):
    scores = json.loads(daylong("score", "--ref", "round1", "--hyp", "turns", "--json").out)
    assert (scores["miss_s"], scores["false_alarm_s"], scores["confusion_s"]) == (1.5, 0, 0)


def test_corrected_files_are_a_corpus(lab, corrected):
    prepare_data(Corpus(audio=lab / "audio", annotations=lab / "round1"), lab / "data", make_jobs())
    speakers = {turn.speaker for turn in read_rttm(lab / "data/ref.rttm")["morning"]}
    assert len(speakers) == 4
    assert read_uem(lab / "data/ref.uem") == stretches("round1")


def test_corrected_files_are_a_target_corpus_that_knows_the_sampling(lab, corrected):
    (lab / "audio/children.csv").write_text("recording,family,age_months\nmorning,a,9\nnoon,a,9\n")
    corpus = Corpus(prepare="aclew", source=lab / "audio", annotations=lab / "round1")
    prepare_data(corpus, lab / "data", make_jobs())
    assert [row["sampling"] for row in read_table(lab / "data/clips.csv", ["family"])] == [
        "talk"
    ] * 2


def test_a_corrected_file_is_never_replaced(daylong, corrected):
    before = {path: path.read_bytes() for path in Path("round1").glob("*.eaf")}
    assert "morning.eaf: was edited" in daylong(*SAMPLE, "--out", "round1").err
    assert {path: path.read_bytes() for path in before} == before


@pytest.mark.parametrize("source", ["turns/noon.rttm", "round1/noon.eaf"])
def test_converted_annotations_are_never_replaced(daylong, corrected, source):
    assert daylong("convert", source, "gold/noon.eaf").status == 0
    before = Path("gold/noon.eaf").read_bytes()
    assert "noon.eaf: holds annotations" in daylong(*SAMPLE, "--out", "gold").err
    assert [path.read_bytes() for path in Path("gold").glob("*.eaf")] == [before]


def test_drafts_that_get_other_clips_are_named(daylong, lab):
    runs = [daylong(*SAMPLE, "--length", length, "--out", "clips") for length in (5, 5, 7)]
    assert [run.status for run in runs] == [0, 0, 0]
    assert ["other clips" in run.err for run in runs] == [False, False, True]


def test_a_second_round_avoids_the_first_and_excluded_time(daylong, lab, corrected):
    (lab / "nap.uem").write_text("noon 1 45 60\n")
    options = "--clips", 99, "--length", 2, "--avoid", "round1", "--exclude", "nap.uem"
    assert "has room for only" in daylong(*SAMPLE, *options, "--out", "round2").err
    first, second = stretches("round1"), stretches("round2")
    assert not any(intersect(first[name], second[name]) for name in first)
    assert total_duration(second["noon"]) == 24


def test_clips_depend_on_the_seed_but_not_on_other_recordings(daylong, lab):
    options = "--clips", 3, "--length", 2
    daylong(*SAMPLE, *options, "--out", "a")
    daylong(*SAMPLE, *options, "--out", "b", "--seed", 1)
    (lab / "turns/morning.rttm").unlink()
    daylong(*SAMPLE, *options, "--out", "c")
    assert stretches("c")["noon"] == stretches("a")["noon"] != stretches("b")["noon"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--length 61", "no clip fits"),
        ("--length 10 20", "one for each method"),
        ("--method talk talk", "named twice"),
        ("--length 1e9", "--length takes numbers from 1"),
        ("--length nan", "--length takes numbers from 1"),
        ("--minutes 5", "--minutes decides the number of clips"),
        ("--between 9:00 10:00", "needs the start"),
        ("--every 30", "--every needs --method periodic"),
        ("--method periodic --every 10", "no longer than it"),
    ],
)
def test_impossible_requests_are_refused(daylong, lab, options, message):
    assert message in daylong(*SAMPLE, "--out", "clips", *options.split()).err
    assert not (lab / "clips").exists()


def test_drafts_that_nobody_opened_are_not_annotations(daylong, lab):
    daylong(*SAMPLE, "--method", "talk", "--out", "drafts")
    assert not any(own.turns or own.stretches for own in read_annotations(lab / "drafts").values())
    assert "untouched drafts" in daylong("score", "--ref", "drafts", "--hyp", "turns").err


def test_a_blank_draft_has_clips_weights_and_exclusions_but_no_turns(lab):
    (lab / "nap.uem").write_text("noon 1 40 60\n")
    options = {"method": ["random", "talk"], "clips": [2, 1], "length": 5, "exclude": "nap.uem"}
    clips = api.sample("turns", "blank", audio="audio", blank=True, **options)
    assert clips.groupby("recording").weight.max().to_dict() == {"morning": 6, "noon": 4}
    assert clips.weight.isna().tolist() == (clips.method == "talk").tolist()
    mark_done("blank/noon.eaf")
    noon, random = read_annotations(lab / "blank")["noon"], clips.dropna(subset="weight").tail(2)
    assert noon.weights == dict.fromkeys(zip(random.start, random.end, strict=True), 4)
    assert noon.excluded == [(40, 60)]
    eaf = pympi.Eaf("blank/morning.eaf")
    assert [eaf.get_annotation_data_for_tier(tier) for tier in ("CHI", "FA1")] == [[], []]


def test_a_budget_and_a_window_by_the_clock(daylong, lab):
    options = "--minutes", 0.5, "--length", 5, "--between", "9:59:30", "10:00:30"
    printed = daylong(
        "sample", "turns", "--recordings", "recordings.csv", *options, "--out", "c"
    ).out
    assert printed.endswith("6 clips, 0.5 minutes in all\n")
    assert subtract(stretches("c")["morning"], [(30, 60)]) == []
    assert subtract(stretches("c")["noon"], [(0, 30)]) == []


@pytest.mark.parametrize("option", ["--uem", "--recordings"])
def test_no_clip_lies_past_the_audio_whatever_is_claimed(daylong, lab, option):
    (lab / "long.uem").write_text("morning 1 0 600\nnoon 1 0 600\n")
    (lab / "long.csv").write_text("recording,child,duration_s\nmorning,a,600\nnoon,a,600\n")
    given = "long.uem" if option == "--uem" else "long.csv"
    if daylong(*SAMPLE, "--clips", 9, option, given, "--out", "c").status == 0:
        assert max(end for own in stretches("c").values() for _, end in own) <= 60


def test_an_absurd_length_is_refused(daylong, lab):
    (lab / "e9.uem").write_text("morning 1 0 1000000000\n")
    outcome = daylong("sample", "turns", "--uem", "e9.uem", "--method", "talk", "--out", "c")
    assert "e9.uem:1" in outcome.err
