import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from daylong.errors import InputError
from daylong.lab.days import Labelled
from daylong.lab.names import apply_names, is_names, names_as_annotations
from daylong.turns import Turn, VoiceType, aclew_voice_type

LABELS = ["KCHI", "FA1", "FA2", "FA3", "MA1", "UC1"]
NAMES = {"FA1": "MOT", "FA2": "MOT", "MA1": "EE1", "UC1": "Zoë"}


def recording(labels=LABELS, name="day", family="ana", delay=0):
    """Each label speaks for 2 s in turn, four times over."""
    turns = [
        Turn(delay + 4 * n, delay + 4 * n + 2, label, aclew_voice_type(label))
        for n, label in enumerate(labels * 4)
    ]
    return Labelled(name, turns, [(0, 100)], 100, labels=family)


def save(path, names=NAMES, saved="2024-01-01"):
    voices = [
        {
            "name": names.get(label),
            "voice_type": aclew_voice_type(label),
            "speech_s": 8,
            "marks": [["day", *t[:2]] for t in recording().turns if t.speaker == label][:2],
        }
        for label in LABELS
    ]
    path.write_text(json.dumps({"format_version": 1, "saved": saved, "voices": voices}))
    return path


@pytest.fixture(scope="module")
def names(tmp_path_factory):
    return save(tmp_path_factory.mktemp("names") / "ana.names.json")


def speakers(own):
    return [turn.speaker for turn in own.turns if turn.start < 24]


def test_voices_are_named_merged_and_made_electronic(names):
    [own] = apply_names([recording()], names)
    assert speakers(own) == ["KCHI", "MOT", "MOT", "FA3", "Zoë"]
    assert own.turns[4].voice_type is VoiceType.OTHER_CHILD
    assert [turn.start for turn in own.electronic] == [16, 40, 64, 88]


@given(st.permutations(LABELS))
def test_names_follow_the_voices_when_labels_are_renumbered(names, labels):
    [own] = apply_names([recording(labels)], names)
    assert speakers(own) == [labels[0], "MOT", "MOT", labels[3], "Zoë"]
    assert own.turns[1].voice_type is VoiceType.WOMAN


def test_a_later_day_gets_the_names_only_if_it_shares_the_labels(names, caplog):
    days = [recording(), recording(name="later"), recording(name="apart", family="")]
    _, later, apart = apply_names(days, names)
    assert "MOT" in speakers(later)
    assert apart == days[2]
    assert "names nobody in apart" in caplog.text


@pytest.mark.parametrize(
    "changed", [recording(delay=2), recording(["KCHI", "FA1", "FA1", "FA1", "FA1", "FA1"])]
)
def test_turns_that_are_not_those_named_are_refused(names, changed):
    with pytest.raises(InputError, match="no longer those that were named"):
        apply_names([changed], names)


def test_marks_that_were_withdrawn_since_do_not_count_against_the_names(names):
    [own] = apply_names([recording().inside([(24, 100)])], names)
    assert {turn.speaker for turn in own.turns} == {"KCHI", "MOT", "FA3", "Zoë"}


def test_a_stranger_who_now_has_a_given_label_is_not_merged_into_it(tmp_path):
    path = save(tmp_path / "a.json", {"FA1": "FA1", "FA2": "FA1"})
    [own] = apply_names([recording(["KCHI", "FA2", "FA3", "FA1", "MA1", "UC1"])], path)
    assert speakers(own)[1:4] == ["FA1", "FA1", "FA2"]


def test_merged_voices_that_touch_become_one_turn(names):
    own = recording()
    own.turns.insert(2, Turn(6, 8, "FA2", VoiceType.WOMAN))
    assert apply_names([own], names)[0].turns[1][:3] == (4, 10, "MOT")


def test_a_mother_who_was_taken_for_a_child_gets_words(tmp_path):
    own = recording()
    own.turns[:] = (t._replace(words=6) if t.speaker == "FA1" else t for t in own.turns)
    [named] = apply_names([own], save(tmp_path / "a.json", {"UC1": "MOT"}))
    assert {turn.words for turn in named.turns if turn.speaker == "MOT"} == {6}


def test_the_last_saved_file_of_a_folder_counts(tmp_path):
    save(tmp_path / "ana.names (1).json", {"FA1": "GRM"}, saved="2024-02-01")
    save(tmp_path / "ana.names.json")
    assert is_names(tmp_path)
    assert {turn.speaker for turn in names_as_annotations(tmp_path)["day"].turns} == {"GRM"}


def test_enrolment_gets_the_named_marks_only(names):
    day = names_as_annotations(names)["day"]
    assert [turn[:3] for turn in day.turns[:3]] == [(4, 6, "MOT"), (8, 10, "MOT"), (20, 22, "Zoë")]
    assert [turn[:2] for turn in day.electronic] == [(16, 18), (40, 42)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "not a file of names"),
        ("[]", "not a file of names"),
        ('{"format_version": 1, "samples": []}', "not a file of names"),
        ('{"format_version": 2}', "later daylong"),
        ('{"format_version": 1, "saved": "", "voices": []}', "names no voice of these"),
    ],
)
def test_other_files_are_refused(tmp_path, text, message):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(InputError, match=message):
        apply_names([recording()], tmp_path / "a.json")
