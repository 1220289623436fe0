import csv
import json
import shutil
from pathlib import Path

import pytest

from daylong.api import measuring
from daylong.formats.annotations import Annotation, write_annotations
from daylong.turns import Sound, Turn, VoiceType


def rows(name, **wanted):
    with Path("counts", f"{name}.csv").open(newline="") as stream:
        return [row for row in csv.DictReader(stream) if wanted.items() <= row.items()]


def cells(name, *columns, **wanted):
    return [" ".join(row[column] for column in columns) for row in rows(name, **wanted)]


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


@pytest.fixture
def measure(daylong, lab):
    def run(*options):
        return daylong("measure", "turns", "--out", "counts", *options)

    return run


def test_counts_by_recording_and_person(measure):
    assert "do not tell cries" in measure("--audio", "audio").out
    columns = "speaker", "analysed_s", "speech_s", "vocalizations", "lena_cvc", "lena_ctc"
    assert cells("by_recording_and_person", *columns, recording="morning") == [
        "FA1 60 2.5 2  2",
        "KCHI 60 2.5 2 2 2",
        "MA1 60 2 1  0",
    ]
    assert cells("by_hour", "speech_s", voice_type="MAL") == ["2", "0"]


def test_an_unknown_length_is_left_empty(measure):
    measure()
    assert set(cells("by_recording", "analysed_s")) == {""}


def test_a_split_day_counts_as_if_it_were_one_file(measure):
    measure("--recordings", "recordings.csv")
    columns = "analysed_s", "speech_s", "vocalizations", "lena_ctc", "childproject_ctc"
    assert cells("by_day", *columns, voice_type="KCHI") == ["120 3.5 2 2 3"]
    assert cells("by_child", *columns, voice_type="KCHI") == ["120 3.5 2 2 3"]
    assert cells("by_clock_hour", "hour", *columns, voice_type="KCHI") == [
        "9 60 2.5 2 2 2",
        "10 60 1 0 0 1",
    ]


def test_files_with_a_pause_between_them_are_not_joined(measure, lab):
    edit(lab / "recordings.csv", "10:00", "10:30")
    measure("--recordings", "recordings.csv")
    assert cells("by_day", "vocalizations", voice_type="KCHI") == ["3"]


def test_a_session_runs_past_midnight(measure, lab):
    (lab / "recordings.csv").write_text(
        "recording_filename,child_id,date_iso,start_time,duration,session_id\n"
        "morning.wav,7,2024-03-04,23:59:30,60000,s1\nnoon.wav,7,2024-03-05,0:00,60000,s1\n"
    )
    measure("--recordings", "recordings.csv")
    assert cells("by_day", "day", "vocalizations", voice_type="KCHI") == ["s1 2"]
    assert cells("by_clock_hour", "date", "hour", "analysed_s", voice_type="KCHI") == [
        "2024-03-04 23 30",
        "2024-03-05 0 90",
    ]


def test_a_recording_without_a_start_time_still_counts_for_its_child(measure, lab):
    edit(lab / "recordings.csv", "10:00", "NA")
    assert "not on the clock: noon" in measure("--recordings", "recordings.csv").err
    assert cells("by_child", "analysed_s", voice_type="KCHI") == ["120"]
    assert set(cells("by_clock_hour", "hour")) == {"9"}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("10:00", "9:59", "before morning of the same child ends"),
        ("noon,", "other,", "has no row for noon"),
        ("noon,", "morning,", "recordings.csv:3: morning has a row already"),
        ("noon,Ana", "noon,ANA.", "the child ANA. may be Ana"),
        ("duration_s", "duration", "duration in milliseconds"),
        ("2024-03-04", "03/04/2024", "could be day first or month first"),
        ("start_time", "begun", "not on the clock"),
    ],
)
def test_a_faulty_table_is_explained(measure, lab, old, new, message):
    edit(lab / "recordings.csv", old, new)
    assert message in measure("--recordings", "recordings.csv").err


def test_the_output_folder_of_diarize_gives_lengths_exclusions_and_failures(measure, lab):
    recordings = {
        "morning": {"status": "ok", "excluded": [[20, 50]], "duration_s": 4000},
        "noon": {"status": "failed", "excluded": []},
    }
    recordings = {k: {"audio": f"/{k}.wav", "stamp": "", **v} for k, v in recordings.items()}
    record = {"format_version": 1, "systems": {}, "recordings": recordings}
    (lab / "turns/daylong.json").write_text(json.dumps(record))
    (lab / "turns/exclude.uem").write_text("morning 1 20 50\n")
    assert "not diarized, so left out: noon" in measure().err
    assert cells("by_hour", "analysed_s", "vocalizations", voice_type="KCHI") == ["3570 2", "400 0"]


def test_a_silent_recording_gets_zeros(measure, lab):
    (lab / "turns/noon.rttm").write_text("")
    measure()
    assert cells("by_recording", "vocalizations", recording="noon") == ["0"] * 4


def test_agreement_with_annotated_clips(measure, lab):
    shutil.copytree("turns", "human")
    edit(lab / "human/morning.rttm", "MA1", "KCHI")
    assert "give --uem" in measure("--ref", "human").err
    (lab / "clips.uem").write_text("morning 1 0 20\nmorning 1 30 60\nnoon 1 30 60\n")
    measure("--ref", "human", "--uem", "clips.uem")
    wanted = {"voice_type": "KCHI", "measure": "vocalizations"}
    assert cells("agreement_clips", "human", "automatic", **wanted) == ["2 1", "1 1", "0 0"]
    assert cells("agreement", "error_percent", "mean_abs_error", "r", **wanted) == [
        "-33.3 0.33 0.866"
    ]


def test_names_stay_text_and_edited_tables_are_kept(measure, lab):
    edit(lab / "turns/noon.rttm", "UC1", "=1+1")
    measure()
    assert cells("by_recording_and_person", "speaker", voice_type="unknown") == ["'=1+1"]
    edit(lab / "counts/by_hour.csv", "noon", "my note")
    assert measure().status == 1
    assert rows("by_hour", recording="my note")


def test_a_silent_person_gets_zeros_and_rows_carry_rates_and_the_labs_columns(measure, lab):
    (lab / "recordings.csv").write_text(
        "recording,child,date,birth_date,duration_s,Site,words\n"
        "morning,Ana,2024-03-04,2023-03-04,60,=north,7\nnoon,Ana,2024-09-04,,120,=north,9\n"
    )
    measure("--recordings", "recordings.csv")
    columns = "speech_s", "speech_s_per_hour", "age_months", "site", "lab_words", "words"
    assert cells("by_day_and_person", *columns, speaker="MA1") == [
        "2 120 12.02 '=north 7 ",
        "0 0 18.07 '=north 9 ",
    ]
    assert cells("by_child_adults", "speech_s", "site", "lab_words") == ["6 '=north "]
    assert cells("by_age", "age_months", "vocalizations_per_hour") == ["12.02 120", "18.07 30"]


def test_roles_are_counted_where_people_are_named(measure, lab):
    measure()
    assert not (lab / "counts/by_recording_and_role.csv").exists()
    edit(lab / "turns/morning.rttm", "FA1", "MOT")
    measure()
    assert cells("by_recording_and_role", "recording", "role", "speech_s") == [
        "morning key_child 2.5",
        "morning mother 2.5",
        "morning father 0",
        "morning sibling 0",
        "morning other 2",
    ]


def test_details_are_counted_where_known_and_empty_elsewhere(lab):
    child = Turn(0, 0, "KCHI", VoiceType.KEY_CHILD, sound=Sound.SPEECH)
    woman = Turn(0, 0, "FA1", VoiceType.WOMAN)
    turns = [
        child._replace(start=0, end=2, sound=Sound.CRY),
        child._replace(start=3, end=4, canonical=True),
        child._replace(start=5, end=6, canonical=False),
        woman._replace(start=7, end=9, text="look at that", addressee="T"),
        woman._replace(start=10, end=13, text="yes", addressee="A"),
        Turn(14, 15, "UC1", VoiceType.OTHER_CHILD),
    ]
    television = [Turn(20, 30, "EE1", sound=Sound.ELECTRONIC)]
    (lab / "human").mkdir()
    write_annotations(lab / "human", {"a": Annotation(turns, electronic=television)}, "eaf")
    table = measuring.measure("human")["by_recording"].set_index("voice_type")
    columns = ["speech_s", "cry_s", "speechlike", "canonical", "words", "to_key_child_s"]
    assert table[columns].fillna(-1).T.to_dict("list") == {
        "KCHI": [4, 2, 2, 1, -1, -1],
        "OCH": [1, -1, -1, -1, -1, -1],
        "FEM": [5, 0, -1, -1, 4, 2],
        "MAL": [0, 0, -1, -1, 0, 0],
        "electronic": [10, -1, -1, -1, -1, -1],
    }


@pytest.mark.parametrize(
    ("window", "expected"),
    [
        (["9:00", "10:00"], "60 2.5"),
        (["10:00:30", "9:59:30"], "60 1"),
        (["0:00", "24:00"], "120 3.5"),
    ],
)
def test_a_window_by_the_clock(measure, window, expected):
    measure("--recordings", "recordings.csv", "--between", *window)
    assert cells("by_day", "analysed_s", "speech_s", voice_type="KCHI") == [expected]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["9:00", "17:00"], "needs the start of morning, noon"),
        (["9", "17", "--recordings", "recordings.csv"], "as in 9:00 17:00"),
        (["13:00", "17:00", "--recordings", "recordings.csv"], "widen the window"),
    ],
)
def test_a_window_that_cannot_be_kept_is_refused(measure, options, message):
    outcome = measure("--between", *options)
    assert (outcome.status, message in outcome.err) == (1, True)


def test_the_clock_runs_on_while_a_lena_recorder_is_paused(daylong, lab):
    runs = [("06:30", "06:40", 0, 600, 20), ("12:55", "13:05", 600, 1200, 1000)]
    recordings = "".join(
        f'<Recording startClockTime="2024-03-04T{begun}:00Z" endClockTime="2024-03-04T{ended}:00Z" '
        f'startTime="PT{start}S" endTime="PT{end}S">'
        f'<Segment spkr="CHN" startTime="PT{at}S" endTime="PT{at + 2}S"/></Recording>'
        for begun, ended, start, end, at in runs
    )
    (lab / "day.its").write_text(f"<ITS><ProcessingUnit>{recordings}</ProcessingUnit></ITS>")
    (lab / "lena.csv").write_text("recording,child,date,start_time\nday,Ana,2024-03-04,8:30\n")
    command = ("measure", "day.its", "--recordings", "lena.csv", "--out", "counts")
    columns = "hour", "analysed_s", "speech_s"
    daylong(*command)
    hours = cells("by_clock_hour", *columns, voice_type="KCHI")
    assert hours == ["8 600 2", "14 300 0", "15 300 2"]
    daylong(*command, "--between", "15:00", "16:00")
    assert cells("by_clock_hour", *columns, voice_type="KCHI") == hours[2:]


def test_kinds_of_clip_are_compared_apart(measure, lab):
    kinds = {(0, 20): "random", (50, 60): "talk"}
    turns = [Turn(1, 3, "KCHI", VoiceType.KEY_CHILD), Turn(57, 60, "KCHI", VoiceType.KEY_CHILD)]
    write_annotations(lab / "morning.eaf", {"morning": Annotation(turns, [*kinds], kinds)}, "eaf")
    measure("--ref", "morning.eaf")
    wanted = {"voice_type": "KCHI", "measure": "speech_s"}
    assert cells("agreement", "sampling", "human", "automatic", "clips", **wanted) == [
        "random 2 1 1",
        "talk 3 1.5 1",
    ]


def test_untouched_drafts_are_not_annotations(measure, daylong):
    daylong("sample", "turns", "--audio", "audio", "--length", "20", "--out", "drafts")
    outcome = measure("--ref", "drafts")
    assert (outcome.status, "untouched draft" in outcome.err) == (1, True)


def test_an_absurd_length_is_refused(measure, lab):
    edit(lab / "recordings.csv", "10:00,60", "10:00,1e9")
    assert "limit" in measure("--recordings", "recordings.csv").err
