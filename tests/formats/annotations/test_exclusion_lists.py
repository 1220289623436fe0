import datetime

import openpyxl
import pytest

from daylong.errors import InputError
from daylong.formats.annotations.exclusions import read_exclusions


def spans(path):
    return [(row.start, row.end) for row in read_exclusions(path)]


@pytest.mark.parametrize(
    "text",
    [
        "3600\t5400,5\tnap\n\\\t100\t200\n",
        "# naps\n1:00:00 - 1:30:00.5 nap in the car\n",
        "1:00:00\u20131:30:00.5",
        "3600,5400.5,EE1",
        "3600, 5400.5",
        "Naps\n\nStart;End;Reason\n01:00:00;01:30:00,5;nap on 2024-03-04\n",
        "File,Onset (ms),Offset (ms)\nC:\\audio\\my day.WAV,3600000,5400500\n",
        "recording,start,duration,age\nday,3600,1800.5,12\n",
        "recording_filename,start_time,duration,segment_onset,segment_offset\nd.wav,9:00,7,3600000,5400500",
        "recording,start_ms,end_ms,visit,age,assigned_to,on\nday,3600000,5400500,1,12.5,Ana,1.2.2024",
        "my_day 1 3600 5400.5\n",
        "SPEAKER my_day 1 3600 1800.5 <NA> <NA> SPEECH <NA> <NA>",
    ],
)
def test_stretches_as_people_type_them(save, text):
    assert spans(save("naps.txt", text)) == [(3600, 5400.5)]


@pytest.mark.parametrize(
    "columns",
    ["start,end,start2,end2", "Nap 1 start,Nap 1 end,Nap 2 start,Nap 2 end", "from,to,from_b,to_b"],
)
def test_two_naps_in_a_row(save, columns):
    text = f"recording,{columns}\nana,0,2,7,9\nben,3,4,,"
    assert spans(save("naps.csv", text)) == [(0, 2), (7, 9), (3, 4)]


@pytest.mark.parametrize(
    ("text", "hours"),
    [
        ("start,end\n13:30,15:00", (13.5, 15)),
        ("1:30 PM - 3 p.m. nap", (13.5, 15)),
        ("start_clock,end_clock\n13:30:00,15:00:00", (13.5, 15)),
        ("start,end\n22:00,6:30", (22, 30.5)),
    ],
)
def test_naps_by_the_clock(save, text, hours):
    [row] = read_exclusions(save("naps.csv", text))
    assert (row.by_clock, row.start / 3600, row.end / 3600) == (True, *hours)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("recording;start;end\nana;1.200;3.600", ":2: '1.200' could be thousands"),
        ('recording,start,end\nana,900,"3,600"', ":2: '3,600' could be thousands"),
        ("recording;start;end\nben;10,5;20\nana;1.200;3.600", ":3: '1.200' could be thousands"),
        ("recording,start,end\nben,4200.5,8700\nana,13.30,15.00", ":3: .* or times of day"),
        ("", "is empty"),
        ("1,200 - 3,600", ":1: '1,200' could be thousands"),
        ("recording,start,end\nana,13.30,15.00", ":2: .* seconds or times of day"),
        ("recording;start;end\nana;9;10,45", ":2: .* seconds or times of day"),
        ("start,end\n11:30,1:00", ":2: .* before or after noon"),
        ("1:30 - 2:30 pm", ":1: .* before or after noon"),
        ("start,end\n13:30,5400", ":2: only one of"),
        ("start,duration\n13:30,90", ":2: .* minutes or seconds"),
        ("start (min),end (min)\n30,90", ":1: .* unit that is not read"),
        ("start,end,start2\n0,2,7", ":1: start2 is half a stretch"),
        ("start,end,start2,end2\n0,2,7,", ":2: end2 is empty"),
        ("start,end,,\n0,2,7,9", ":2: .* another stretch"),
        ("start,end,note\n0,2,and again 14:00-15:00", ":2: .* another stretch"),
        ("start,end,age,asleep,awake\n0,2,1,7,9", ":2: .* another stretch"),
        ("0-2, 7-9", ":1: .* another stretch"),
        ("0\t2\t7\t9", ":1: .* another stretch"),
        ("ana,7,9\nrecording,start,end\nana,0,2", ":1: has times above the header"),
        ("start,end\n5,5", ":2: ends where it starts"),
        ("ana,0,10", ":1: .* is not a stretch"),
    ],
)
def test_a_list_with_two_readings_or_an_unread_part_stops(save, text, message):
    with pytest.raises(InputError, match=message):
        read_exclusions(save("naps.csv", text))


def test_numbers_that_others_show_to_be_decimals(save):
    assert spans(save("a.txt", "0.500 1.200\n2.43 3.75\n4.10 5.20")) == [
        (0.5, 1.2),
        (2.43, 3.75),
        (4.1, 5.2),
    ]


def test_an_id_that_would_start_a_comment_is_not_lost(save):
    with pytest.raises(InputError, match=r":2: is a comment; .* the recording's id, _1"):
        read_exclusions(save("typed.uem", "# naps\n#1 1 0 5\n"))


def test_a_folder_is_read_whole_with_every_sheet_or_not_at_all(save, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Recording", "Start", "End"])
    book.active.append([7, 1.5, datetime.timedelta(hours=25)])
    later = book.create_sheet()
    later.append(["Child", "Date", "From", "To"])
    later.append(["Zoë", datetime.date(2024, 3, 4), datetime.time(13), datetime.time(14)])
    book.save(tmp_path / "naps.xlsx")
    save("~$naps.xlsx", "Excel's lock")
    save("ana.txt", "1 2")
    ana, first, second = read_exclusions(tmp_path)
    assert (ana[:4], first[:4]) == (("ana", False, 1, 2), ("7", True, 1.5, 90000))
    assert (second.child, second.date.day, second.start, second.maybe_clock) == (
        "Zoë",
        4,
        46800,
        True,
    )
    save("more.docx", "PK\3\4")
    with pytest.raises(InputError, match=r"more\.docx"):
        read_exclusions(tmp_path)
