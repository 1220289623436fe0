"""What files hold beyond who speaks when, and what our own files carry."""

import datetime
import re

import pympi
import pytest

from daylong.formats.annotations import (
    Annotation,
    read_annotations,
    read_coverage,
    write_annotations,
    write_rttm,
)
from daylong.formats.annotations.details import details_path, write_details
from daylong.formats.outputs import write_outputs
from daylong.turns import Sound, Turn, VoiceType, single_sounds

KEY_CHILD, OTHER_CHILD, WOMAN, MAN = VoiceType
SPEECH, CRY, LAUGH, VEGETATIVE, ELECTRONIC = Sound
TURNS = [
    Turn(0, 1, "KCHI", KEY_CHILD, sound=CRY),
    Turn(1, 2, "KCHI", KEY_CHILD, sound=SPEECH, canonical=True),
    Turn(2, 3, "FA1", WOMAN, sound=SPEECH, addressee="B", words=3, text='say "bye" <now>'),
    Turn(4, 5, "MA1", MAN, sound=LAUGH),
]
MUSIC = [Turn(3, 8, "EE1", sound=ELECTRONIC)]


def only(path, **options):
    [annotation] = read_annotations(path, **options).values()
    return annotation


def chat(save, people, *lines):
    timed = (re.sub(r"(\d+_\d+)\b(?<!w4_25)", "\x15\\1\x15", line) for line in lines)
    return only(save("a.cha", "\n".join([f"@Participants:\t{people}", *timed])))


@pytest.mark.parametrize("format", ["eaf", "textgrid", "csv"])
def test_sounds_addressees_transcripts_and_music_survive(tmp_path, format):
    [path] = write_annotations(tmp_path, {"day": Annotation(TURNS, electronic=MUSIC)}, format)
    assert (only(path).turns, only(path).electronic) == (TURNS, MUSIC)


@pytest.mark.parametrize("format", ["rttm", "vtc", "eaf", "textgrid", "audacity", "csv"])
def test_every_format_carries_its_exclusions_and_nothing_inside_them(tmp_path, format):
    annotation = Annotation(TURNS, electronic=MUSIC, excluded=[(2.5, 6)])
    [path] = write_annotations(tmp_path, {"day": annotation}, format)
    assert "bye" not in path.read_text()
    for back in (only(path), only(tmp_path)):
        assert (back.excluded, back.turns[-1][:2]) == ([(2.5, 6)], (2, 2.5))
        assert all(turn.start == 6 for turn in back.electronic)


def test_codes_follow_a_renamed_tier_in_elan(tmp_path):
    [path] = write_annotations(tmp_path, {"day": Annotation(TURNS)}, "eaf")
    file = pympi.Eaf(str(path))
    assert [code[2] for code in file.get_annotation_data_for_tier("vcm@CHI")] == ["Y", "C"]
    file.rename_tier("FA1", "MOT")
    file.tiers["xds@FA1"][2]["PARENT_REF"] = "MOT"
    file.to_file(tmp_path / "renamed.eaf")
    assert only(tmp_path / "renamed.eaf").turns[2] == TURNS[2]._replace(speaker="MOT")


def test_an_output_folder_gives_details_unless_the_line_was_edited(tmp_path, save):
    turns = [
        Turn(n, n + 1, "FA1", WOMAN, 0.5, SPEECH, syllables=4.0, words=2.0) for n in (0, 2, 10)
    ]
    write_details(details_path(tmp_path / "day.rttm"), {"day": [*turns, *MUSIC]})
    renamed, moved = turns[0]._replace(speaker="MOT"), Turn(2, 2.5, "FA1", WOMAN)
    write_rttm(tmp_path / "day.rttm", {"day": [renamed, moved, turns[2]]})
    save("daylong.json", "{}")
    save("exclude.uem", "day 1 10.5 20")
    halved = turns[2]._replace(end=10.5, syllables=2, words=1)
    assert (only(tmp_path).turns, only(tmp_path).electronic) == ([renamed, moved, halved], MUSIC)
    [export] = write_annotations(tmp_path / "eaf", {"day": Annotation(turns)}, "eaf")
    assert only(export).excluded == [(10.5, 20)]


@pytest.mark.parametrize(
    ("said", "sound", "words"),
    [
        ("<go on> [/] go on , xxx &-um 0is it [: them] ? [+ id]", SPEECH, 5),
        ("&=cries .", CRY, 0),
        ("0 [=! laughs] .", LAUGH, 0),
        ("&=laughs oh !", SPEECH, 1),
        ("xxx .", SPEECH, None),
        ("&=coughs .", VEGETATIVE, 0),
    ],
)
def test_chat_words_and_sounds(save, said, sound, words):
    [turn] = chat(save, "CHI Target_Child, MOT Mother", f"*MOT:\t{said} 0_900", "%add:\tCHI").turns
    assert (turn.sound, turn.words, turn.addressee) == (sound, words, "T")


@pytest.mark.parametrize("act", ["0 .", "0 [=! points] .", "&=nods .", "&=head:yes 0 ."])
def test_an_action_is_not_speech(save, act):
    assert chat(save, "CHI Target_Child", f"*CHI:\t{act} 0_900").turns == []


@pytest.mark.parametrize(
    ("role", "age", "sex", "kind"),
    [
        ("Nurse", "", "female", WOMAN),
        ("Visitor", "35;", "male", MAN),
        ("Relative", "4;06.", "male", OTHER_CHILD),
        ("Relative", "", "male", None),
        ("Friend", "30;", "female", WOMAN),
        ("Brother", "", "", OTHER_CHILD),
    ],
)
def test_chat_types_go_by_age_and_sex(save, role, age, sex, kind):
    lines = f"@ID:\teng|x|ABC|{age}|{sex}|||{role}|||", "*ABC:\thi . 0_900"
    assert chat(save, f"ABC {role}", *lines).turns[0].voice_type == kind


def test_chat_made_from_lena(save):
    annotation = chat(
        save,
        "SIL Silence LENA, TVN Electronic Media, CHN Target_Child, FAN Female",
        "*CHN:\t0 0_200\n\t&=crying 200_500\n\t&=vocalization . 500_900",
        "*SIL:\t0 . 1000_900",
        "*FAN:\t&=w4_25 . 1000_2000",
        "*TVN:\t0 . 2000_3000",
    )
    child, woman = annotation.turns
    assert (child[:2], child.parts) == ((0, 0.9), ((0.2, 0.5, CRY), (0.5, 0.9, SPEECH)))
    assert (woman.words, annotation.electronic[0][:2]) == (4.25, (2, 3))


def test_maturity_classes_are_the_key_childs(save):
    labels = ["CNS", "NCS", "CRY", "CHI", "OTH"]
    lines = (f"SPEAKER day 1 {n} 1 <NA> <NA> {label} <NA> <NA>" for n, label in enumerate(labels))
    turns = only(save("a.rttm", "\n".join(lines))).turns
    assert [(turn.voice_type, turn.sound, turn.canonical) for turn in turns] == [
        (KEY_CHILD, SPEECH, True),
        (KEY_CHILD, SPEECH, False),
        (KEY_CHILD, CRY, None),
        (OTHER_CHILD, None, None),
    ]


ITS = """<ITS><ProcessingUnit>
<TransferTime LocalTime="2024-05-07T12:00:00" UTCTime="2024-05-07T17:00:00"/>
<Recording startClockTime="2024-05-06T13:00:00Z" startTime="PT0S" endTime="PT60.40S">
<Segment spkr="CHN" startTime="PT1S" endTime="PT4S" childUttCnt="1"
 startCry1="PT1S" endCry1="PT2S" startUtt1="PT3S" endUtt1="PT4S"/>
<Segment spkr="MAN" startTime="PT4S" endTime="PT6S" maleAdultWordCnt="5.5"/>
<Segment spkr="TVN" startTime="PT6S" endTime="PT9S"/></Recording>
<Recording startClockTime="2024-05-06T13:01:01Z" startTime="PT60.40S" endTime="PT90S"/>
<Recording startClockTime="2024-05-06T15:00:00Z" startTime="PT90S" endTime="PT99S"/>
</ProcessingUnit></ITS>"""


def test_lenas_sounds_words_television_and_clock(save):
    day = only(save("a.its", ITS))
    assert [(*turn[:2], turn.sound, turn.words) for turn in single_sounds(day.turns)] == [
        (1, 2, CRY, None),
        (3, 4, SPEECH, None),
        (4, 6, None, 5.5),
    ]
    assert (len(day.turns), day.electronic[0][:2]) == (2, (6, 9))
    assert (day.start, day.pauses) == (datetime.datetime(2024, 5, 6, 8), [(90, 7109.4)])


def test_childprojects_columns_for_lena(save):
    text = (
        "segment_onset,segment_offset,speaker_type,lena_speaker,words,utterances,cries,vfxs\n"
        "1000,4000,CHI,CHN,0.0,[],\"[{'start': 1.5, 'end': 2.0}]\",[]\n"
        "4000,6000,MAL,MAN,5.5,[],[],[]\n6000,9000,NA,TVN,0.0,[],[],[]\n9000,9500,NA,SIL,0,[],[],[]"
    )
    child, man = (day := only(save("a.csv", text))).turns
    assert (child.sound, child.parts, man.words) == (CRY, ((1.5, 2, CRY),), 5.5)
    assert day.electronic[0][:2] == (6, 9)


CLIPS = [(0, 3.5), (3.5, 10), (10, 20)]  # the last has no turn


@pytest.fixture
def draft(tmp_path):
    sampling, weights = dict.fromkeys(CLIPS, "random"), dict.fromkeys(CLIPS, 12.5)
    clips = Annotation(TURNS, CLIPS, sampling, weights=weights, drafts=CLIPS)
    return write_annotations(tmp_path, {"day": clips}, "eaf")[0]


def test_a_draft_that_was_only_saved_again_is_not_annotated(draft, tmp_path):
    pympi.Eaf(str(draft)).to_file(tmp_path / "saved.eaf")
    for path in (draft, tmp_path / "saved.eaf"):
        assert (only(path).turns, only(path).stretches, only(path).drafts) == ([], [], CLIPS)
    assert read_coverage(draft) == {"day": CLIPS}


@pytest.mark.parametrize(
    "edit", [(">Y<", ">N<"), ('VALUE="1000"', 'VALUE="900"'), (r">draft \w+<", ">done<")]
)
def test_corrected_clips_count_with_their_kind_and_weight(draft, edit):
    draft.write_text(re.sub(*edit, draft.read_text(), count=1))
    day, done = only(draft), CLIPS[:1]
    assert (len(day.turns), day.stretches, day.drafts) == (3, done, CLIPS[1:])
    assert (day.sampling, day.weights) == (dict.fromkeys(done, "random"), dict.fromkeys(done, 12.5))


def test_an_empty_clip_is_silence_only_once_a_later_one_is_done(tmp_path):
    blank = Annotation(stretches=CLIPS, drafts=CLIPS)
    [path] = write_annotations(tmp_path / "day.eaf", {"day": blank})
    path.write_text(path.read_text().replace(re.findall(r"draft \w+", path.read_text())[1], "done"))
    assert (only(path).stretches, only(path).drafts) == (CLIPS[:2], CLIPS[2:])


def test_an_unmarked_draft_is_known_by_its_checksum(draft):
    write_outputs({draft: re.sub(r">draft \w+<", "><", draft.read_text())})
    assert only(draft).drafts == CLIPS
    draft.write_text(draft.read_text() + "\n")
    assert only(draft).stretches == CLIPS
