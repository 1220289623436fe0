import json
import subprocess
from pathlib import Path

import pytest

from daylong.errors import InputError
from daylong.recordings import Catalogue, Facts, Recording
from daylong.recordings.table import read_entries

DATASET = {
    "children.csv": "experiment,child_id,child_dob\nx,1,2020-01-01\nx,2,2020-01-01\nx,3,2020-01-01",
    "children/0_secret.csv": "child_id,child_dob,discard\n1,2023-03-01,\n3,,1",
    "recordings.csv": "experiment,child_id,date_iso,start_time,recording_filename,room\n"
    "x,1,2024-01-01,7:00,a/day.wav,old\nx,2,2024-01-01,7:00,b/day.wav,old\n"
    "x,2,2024-01-02,7:00,b/next.wav,old\nx,3,2024-01-01,7:00,c.wav,old",
    "recordings/deep/0.csv": "recording_filename,room,date_iso\na/day.wav,first,2024-03-01",
    "recordings/1.csv": "recording_filename,room,discard\na/day.wav,second,\nb/next.wav,,1.0",
}
CHILDPROJECT = """
import json, sys
from ChildProject.projects import ChildProject
project = ChildProject(sys.argv[1])
project.read()
kept = project.recordings.child_id.astype(str).isin(project.children.child_id.astype(str))
rows = project.recordings[kept]
print(json.dumps(rows[["recording_filename", "date_iso", "room"]].values.tolist()))
"""


@pytest.fixture
def table(tmp_path):
    def read(text):
        (tmp_path / "lab.csv").write_text(text, encoding="utf-8")
        return read_entries(tmp_path / "lab.csv")

    return read


@pytest.fixture
def dataset(tmp_path):
    for name, text in DATASET.items():
        (tmp_path / "metadata" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "metadata" / name).write_text(text)
    return tmp_path


def test_a_spreadsheet_gives_family_age_household_and_the_labs_columns(table):
    first, second, third = table(
        "File;Child ID;Family;Date;Start time;DOB;Mother;Father;Siblings;Site\n"
        "a\\day.wav;Ana;Ito;2024-03-01;7:30 PM;2023-03-01;yes;0;2;north\n"
        "b/day.wav;Ana;;2024-09-01;;;Keiko;;NA;\n"
        "c.wav;Ben;;;;;;;;\n"
    )
    assert (first.id, second.id, third.id) == ("a_day", "b_day", "c")
    columns = {"mother": "yes", "father": "0", "siblings": "2", "site": "north"}
    assert first.facts == Facts(
        *("a\\day.wav", "Ana", "Ito", "2024-03-01", "19:30:00", "", None, 12.02, True, False, 2),
        columns,
    )
    assert (second.facts.family, second.facts.age_months, second.facts.mother) == (
        "Ito",
        18.07,
        None,
    )
    assert third.facts.family == "Ben"


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("a,A,,,,,1e9", "10 days"),
        ("a,A,,0024-03-14,,,", "0024"),
        ("a,A,,2024-03-14,2024-04-01,,", "months old"),
        ("a,A,,2024-03-14,,s,\nb,A,,2042-03-14,,s,", "days apart"),
        ("a,A,x,,,,\nb,A,y,,,,", "in two families"),
        ("a,A,,,2020-01-01,,\nb,A,,,2020-01-02,,", "two birth dates"),
        ("a,A,,,,,\nA.wav,A,,,,,", "has a row already"),
        ("a,,,,,,", "neither a child nor a family"),
    ],
)
def test_a_faulty_row_is_named(table, rows, cause):
    with pytest.raises(InputError, match=rf"lab\.csv:\d: .*{cause}"):
        table(f"recording,child,family,date,birth_date,session,duration_s\n{rows}")


@pytest.mark.parametrize("place", ["", "metadata/recordings.csv"])
def test_a_datasets_split_metadata_and_discards(dataset, place):
    facts = {entry.id: entry.facts for entry in read_entries(dataset / place)}
    assert [name for name, own in facts.items() if not own.discarded] == ["a_day", "b_day"]
    assert (facts["a_day"].columns["room"], facts["a_day"].age_months) == ("first", 12.02)


def test_a_dataset_is_read_as_childproject_reads_it(dataset, program):
    python = Path(program("child-project")).resolve().with_name("python")
    theirs = json.loads(subprocess.check_output([python, "-c", CHILDPROJECT, dataset]))
    kept = (entry.facts for entry in read_entries(dataset) if not entry.facts.discarded)
    assert [[own.reference, own.date, own.columns["room"]] for own in kept] == theirs


@pytest.mark.parametrize(
    "reference", ["ben_day", "ben/day", "Ben/DAY.wav", "D:\\lab\\ben\\day.wav", "ben/day.flac"]
)
def test_a_row_finds_its_file_however_it_is_spelt(table, tmp_path, reference):
    other = reference.lower().replace("ben", "ana")
    audio = tmp_path / "audio/ben/day.wav"
    entries = table(f"recording,child\n{other},Ana\n{reference},Ben")
    [own] = Catalogue().add([audio], entries).values()
    assert (own.name.lower(), own.facts.child) == ("ben_day", "Ben")


def test_a_row_that_fits_two_files_is_refused(table):
    known = Catalogue(Recording(f"{name}_day", Path(name, "day.wav")) for name in "ab")
    with pytest.raises(InputError, match="could be any of"):
        known.add((), table("recording,child\nday,Ana"))


def test_columns_that_look_as_if_they_had_an_effect_are_named(tmp_path, caplog):
    rows = "File,Child,Withdrawn,Time,Age,Date,Birthday", "a,A,yes,9:00,1,2024-03-01,2023-03-01"
    (tmp_path / "lab.csv").write_text("\n".join([*rows, "b,B,no,9:00,1,,"]))
    first, _ = read_entries(tmp_path / "lab.csv")
    assert (first.facts.age_months, list(first.facts.columns)) == (
        12.02,
        ["withdrawn", "time", "age"],
    )
    withdrawn, time = caplog.messages
    assert "to leave out a, write 1 under discard" in withdrawn
    assert "is start_time meant?" in time
