import json

import numpy as np
import pytest
import soundfile

from daylong.api.scoring import score
from daylong.formats.annotations import Annotation, write_annotations, write_rttm
from daylong.formats.tables import read_table
from daylong.turns import Turn

REF = [Turn(0, 6, "FA1"), Turn(6, 10, "KCHI")]
SWAPPED = [Turn(0, 6, "FA2"), Turn(6, 9, "KCHI"), Turn(20, 22, "KCHI")]


@pytest.fixture
def scores(daylong, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_rttm(tmp_path / "ref.rttm", {"día.1": REF})
    write_rttm(tmp_path / "hyp.rttm", {"di\u0301a.1": SWAPPED})

    def run(*options):
        outcome = daylong("score", "--ref", "ref.rttm", "--hyp", "hyp.rttm", "--json", *options)
        assert outcome.status == 0, outcome.err
        return json.loads(outcome.out), outcome.err

    return run


def test_figures(scores, tmp_path):
    report, _ = scores("--csv", "clips.csv")
    keys = ["der", "miss", "false_alarm", "confusion", "jer", "baseline_der", "baseline_jer"]
    assert [report[key] for key in keys] == [30, 10, 20, 0, 25, 40, 70]
    f_scores = {"KCHI": 66.67, "OCH": None, "FEM": 100, "MAL": None, "mean": 83.33}
    assert report["voice_type_f"] == pytest.approx(f_scores, abs=0.01)
    assert read_table(tmp_path / "clips.csv", ["recording"])[0].number("der") == 30
    assert scores("--by-name")[0]["confusion"] == 60


def test_an_elan_reference_brings_its_coded_stretches(scores, tmp_path):
    write_annotations(tmp_path / "clip.eaf", {"día.1": Annotation(REF, [(0, 15)])})
    assert scores("--ref", "clip.eaf")[0]["der"] == 10
    assert scores("--uem", "clip.eaf")[0]["der"] == 10


def test_recordings_on_one_side_only_are_named(scores, tmp_path):
    write_rttm(tmp_path / "ref.rttm", dict.fromkeys(["both", "lost", "unlisted"], REF))
    write_rttm(tmp_path / "hyp.rttm", dict.fromkeys(["both", "silent", "extra"], REF))
    (tmp_path / "u.uem").write_text("both 1 0 10\nlost 1 0 10\nsilent 1 0 5\n")
    report, log = scores("--uem", "u.uem")
    assert {c["recording"]: c["der"] for c in report["clips"]} == {
        "both": 0,
        "lost": 100,
        "silent": None,
    }
    assert (report["der"], report["mean_over_clips"]["der"], report["count_error"]) == (75, 50, 1)
    assert [line.split(": ")[1] for line in log.splitlines()] == [
        "lost",
        "silent",
        "unlisted",
        "extra",
    ]


def test_the_table_and_ids_that_never_match(scores, daylong, tmp_path):
    table = daylong("score", "--ref", "ref.rttm", "--hyp", "hyp.rttm").out.splitlines()
    assert table[2].split()[:3] == ["pooled", "30.00", "10.00"]
    write_rttm(tmp_path / "hyp.rttm", {"other": REF})
    outcome = daylong("score", "--ref", "ref.rttm", "--hyp", "hyp.rttm")
    assert outcome.status == 1
    assert "give them the same ids" in outcome.err


def test_a_uem_may_pick_a_clip_that_one_side_lacks(scores, tmp_path):
    write_rttm(tmp_path / "ref.rttm", dict.fromkeys(["día.1", "missed"], REF))
    (tmp_path / "u.uem").write_text("missed 1 0 10\n")
    assert scores("--uem", "u.uem")[0]["der"] == 100


def test_the_reference_names_the_recording_of_two_files_without_ids(scores, tmp_path):
    write_annotations(tmp_path / "day.eaf", {"day": Annotation(REF)})
    write_annotations(tmp_path / "out.txt", {"out": Annotation(SWAPPED)})
    (tmp_path / "u.uem").write_text("day 1 0 10\n")
    [clip] = scores("--ref", "day.eaf", "--hyp", "out.txt", "--uem", "u.uem")[0]["clips"]
    assert (clip["recording"], clip["der"]) == ("day", 10)


@pytest.mark.parametrize("other", ["OCH", "UC1"])
def test_chi_as_the_references_key_child(scores, tmp_path, other):
    turns = [Turn(0, 4, "KCHI"), Turn(4, 6, other)]
    write_rttm(tmp_path / "hyp.rttm", {"day": turns})
    (tmp_path / "ref.rttm").write_text((tmp_path / "hyp.rttm").read_text().replace("KCHI", "CHI"))
    report, log = scores("--by-name")
    assert (report["der"], report["voice_type_f"]["KCHI"], log) == (0, 100, "")


def test_excluded_speech_is_not_missed(scores, tmp_path):
    write_annotations(tmp_path / "cut.rttm", {"día.1": Annotation(REF, excluded=[(2, 8)])})
    report, _ = scores("--hyp", "cut.rttm")
    assert (report["der"], report["speech_s"]) == (0, 4)
    (tmp_path / "naps.csv").write_text("recording,start,end\ndía.1,9,30", "utf-8")
    assert scores("--exclude", "naps.csv")[0]["der"] == 0


def test_an_untouched_draft_is_no_reference(scores, daylong, tmp_path):
    draft = Annotation(SWAPPED, [(0, 30)], drafts=[(0, 30)])
    write_annotations(tmp_path / "draft.eaf", {"día.1": draft})
    outcome = daylong("score", "--ref", "draft.eaf", "--hyp", "hyp.rttm")
    assert (outcome.status, "only untouched drafts" in outcome.err) == (1, True)


def test_a_clip_is_placed_by_its_offset_and_its_pairing_is_announced(scores, tmp_path):
    write_annotations(
        tmp_path / "clip.TextGrid", {"clip": Annotation([Turn(1, 3, "MA1")], duration=5)}
    )
    report, log = scores("--ref", "clip.TextGrid", "--offset", "0:00:19")
    assert (report["der"], report["speech_s"]) == (0, 2)
    assert "taken to be for día.1" in log


@pytest.mark.parametrize(
    "command", [["score", "--hyp", "ref.rttm", "--ref"], ["convert", "--to=eaf"]]
)
def test_times_past_the_audio_are_refused(scores, daylong, tmp_path, command):
    soundfile.write(tmp_path / "a.wav", np.zeros(80000), 8000)
    write_annotations(tmp_path / "long.TextGrid", {"a": Annotation(SWAPPED)})
    outcome = daylong(
        *command, "long.TextGrid", *["out"] * ("convert" in command), "--audio", "a.wav"
    )
    assert "lasts 10 s but has a turn at 22 s" in outcome.err


def test_a_grid_that_ends_at_its_last_turn_is_not_the_recordings_length(scores, tmp_path):
    write_annotations(tmp_path / "out.TextGrid", {"out": Annotation(REF[:1])})
    assert scores("--hyp", "out.TextGrid")[0]["miss"] == 40


def test_the_table_of_recordings_says_which_file_a_reference_means(scores, tmp_path):
    (tmp_path / "lab.csv").write_text("file,child\nana/day.wav,Ana\nben/day.wav,Ben")
    (tmp_path / "ref.csv").write_text("file,start,end,speaker\nben/day.wav,0,6,FA1")
    write_rttm(tmp_path / "hyp.rttm", {"ana_day": SWAPPED, "ben_day": REF[:1]})
    [clip] = scores("--ref", "ref.csv", "--recordings", "lab.csv")[0]["clips"]
    assert (clip["recording"], clip["der"]) == ("ben_day", 0)


def test_the_function_gives_the_commands_figures(scores):
    report, frame = scores()[0], score("ref.rttm", "hyp.rttm")
    assert frame.to_dict("records") == report.pop("clips")
    assert frame.attrs == report
