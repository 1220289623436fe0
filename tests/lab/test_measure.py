import csv
import json
import shutil
from pathlib import Path

import pytest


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
