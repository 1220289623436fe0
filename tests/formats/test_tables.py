import datetime

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from daylong.errors import InputError
from daylong.formats.kaldi.side_files import read_keyed
from daylong.formats.tables import csv_text, read_table, write_csv
from daylong.formats.text import parse_clock, parse_date, parse_seconds

SAVED = {
    "clean": "child_id,age\nZoë,1.5\n".encode(),
    "excel": "sep=;\r\nChild ID;Age;\r\nZoë;1,5;\r\n;;\r\n".encode("utf-8-sig"),
    "unicode text": "child_id\tage\r\nZoë\t1.5".encode("utf-16"),
    "windows": "child_id,age,note\nZoë,1.5,5 €".encode("cp1252"),
    "latin-1": "child_id,age,note\nZoë,1.5,\x8d".encode("latin-1"),
    "totals": "child_id,age\nZoë,1.5\nTotal,1.5".encode(),
    "title": 'Ages, by child\r\r,AGE , "child_id" \r\r,"1,5", Zoë\r'.encode(),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_tables_as_people_save_them(tmp_path, content):
    (tmp_path / "t.csv").write_bytes(content)
    [row] = read_table(tmp_path / "t.csv", ["child_id", "age"])
    assert (row["child_id"], row.number("age")) == ("Zoë", 1.5)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"id,age\n\na,old", "t.csv:3: age: 'old' is not a number"),
        (b"id,age\na,nan", "t.csv:2: age: 'nan' is not a number"),
        (b'id,Age\na,"1,200"', "t.csv:2: Age: '1,200' could be thousands"),
        (b"id,age\na,", "t.csv:2: age is empty"),
        (b"id,age\na,1,5", "t.csv:2: has 3 cells under 2"),
        (b'id,age\n"a,1\nb,2', "t.csv:2: is not a table"),
        (b"id,age,Age\na,1,2", "t.csv:1: has two columns for age"),
        (b"id,years\na,1", "has no header with id, age"),
    ],
)
def test_faults_name_their_line_and_cause(tmp_path, content, message):
    (tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(InputError, match=message):
        [row.number("age") for row in read_table(tmp_path / "t.csv", ["id", "age"])]


def test_text_cannot_run_as_a_formula_and_numbers_stay_numbers():
    text = csv_text(["a"] * 5, [["=1+1", "@x", "-y", -2, float("nan")]])
    assert text.splitlines()[1] == "'=1+1,'@x,'-y,-2,"


@given(name=st.text("=+-@'\",;\té1 ", min_size=1).map(str.strip).filter(bool))
def test_written_text_reads_back(tmp_path_factory, name):
    path = tmp_path_factory.getbasetemp() / "names.csv"
    write_csv(path, ["name", "n"], [[name, 1]])
    assert read_table(path, ["name", "n"])[0]["name"] == name


@pytest.mark.parametrize(
    "text",
    ["2020-04-21", "2020/4/21", "21.04.2020", "4/21/2020", "21-Apr-2020", "2020-04-21 00:00"],
)
def test_dates(text):
    assert parse_date(text) == datetime.date(2020, 4, 21)


def test_times():
    assert [parse_seconds(t) for t in ("75,5", "1:15.5", "1:01:15")] == [75.5, 75.5, 3675]
    assert parse_clock("9:30 pm") == parse_clock("21:30:00") == datetime.time(21, 30)


@pytest.mark.parametrize(("parse", "text"), [(parse_date, "01/02/2024"), (parse_seconds, "13:30")])
def test_doubt_is_refused(parse, text):
    with pytest.raises(ValueError, match="could be"):
        parse(text)


def test_a_family_in_two_spellings_is_refused(tmp_path):
    (tmp_path / "families.csv").write_text("recording,family\na,Smith\nb,Jones\nc,smith\n")
    with pytest.raises(InputError, match=":4: the family smith may be Smith"):
        read_keyed(tmp_path / "families.csv", "recording")


def test_a_workbook_reads_as_its_csv_would(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the study"])
    sheet = book.create_sheet()
    for row in (
        [],
        ["Child ID", "Date", "Start"],
        [7, datetime.date(2024, 1, 2), datetime.time(9)],
    ):
        sheet.append(row)
    book.save(tmp_path / "lab.xlsx")
    [row] = read_table(tmp_path / "lab.xlsx", ["child_id"])
    assert (row["child_id"], row.date("date"), row.line) == ("7", datetime.date(2024, 1, 2), 3)
    assert row.parse("start", parse_clock) == datetime.time(9)


@pytest.mark.filterwarnings("error")
def test_a_cell_merged_downwards_counts_in_each_filled_row(tmp_path):
    book = openpyxl.Workbook()
    for row in (["child", "family"], [], ["Zoë", "Smith"], ["Bo"], ["Ben"]):
        book.active.append(row)
    for cells in ("A1:A2", "B1:B2", "B3:B4", "E3:E9"):
        book.active.merge_cells(cells)
    book.save(tmp_path / "lab.xlsx")
    rows = read_table(tmp_path / "lab.xlsx", ["child"])
    found = {row["child"]: row["family"] for row in rows}
    assert found == {"Zoë": "Smith", "Bo": "Smith", "Ben": ""}


def test_an_absurd_year_is_refused():
    with pytest.raises(ValueError, match="the year 9024"):
        parse_date("9024-03-14")
