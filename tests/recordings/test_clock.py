"""Naps by the clock, as parents report them."""

import pytest

from daylong.errors import InputError
from daylong.recordings import Catalogue, Recording
from daylong.recordings.exclusions import exclude_from
from daylong.recordings.table import read_entries

HOUR = 3600
TABLE = """recording,child,date,start_time,duration_s
morning,Ana,2024-03-04,7:00,25200
evening,Ana,2024-03-04,14:30,43200
long,Ben,2024-03-04,8:00,108000
paused,Cem,2024-03-04,8:00,7200
"""


@pytest.fixture
def placed(tmp_path):
    def place(row, header="recording,start,end"):
        (tmp_path / "lab.csv").write_text(TABLE)
        (tmp_path / "naps.csv").write_text(f"{header}\n{row}")
        catalogue = Catalogue([Recording("paused", pauses=[(HOUR, 5 * HOUR)])])
        catalogue.add((), read_entries(tmp_path / "lab.csv"))
        exclude_from(tmp_path / "naps.csv", catalogue, ())
        return {
            name: [(start / HOUR, end / HOUR) for start, end in own.excluded]
            for name, own in catalogue.recordings.items()
            if own.excluded
        }

    return place


@pytest.mark.parametrize(
    ("row", "hours"),
    [
        ("morning,9:00,10:30", {"morning": [(2, 3.5)]}),
        ("morning,1:30 PM,3:00 PM", {"morning": [(6.5, 8)], "evening": [(0, 0.5)]}),
        ("morning,6:00,7:30", {"morning": [(0, 0.5)]}),
        ("evening,23:30,1:30", {"evening": [(9, 11)]}),
        ("evening,0:30,1:30", {"evening": [(10, 11)]}),
        ("paused,14:15,14:45", {"paused": [(1.25, 1.75)]}),
        ("paused,8:30,12:00", {"paused": [(0.5, 1)]}),
        ("morning,2:00:00,3:00:00", {"morning": [(2, 3)]}),
    ],
)
def test_a_nap_is_placed_in_every_file_that_it_runs_through(placed, row, hours):
    assert placed(row) == hours


def test_a_child_and_a_date_do_in_place_of_a_recording(placed):
    header = "child,date,start,end"
    assert placed("ana,2024-03-04,15:30,16:30", header) == {"evening": [(1, 2)]}
    assert placed("Ben,2024-03-05,9:00,10:00", header) == {"long": [(25, 26)]}


def test_a_childs_times_with_seconds_are_by_the_clock_if_no_file_lasts_so_long(placed):
    header = "child,date,start,end"
    assert placed("Ana,2024-03-04,15:30:00,16:30:00", header) == {"evening": [(1, 2)]}
    with pytest.raises(InputError, match="could be by the clock or from the start"):
        placed("Ben,2024-03-04,9:00:00,10:00:00", header)


def test_a_list_without_times_is_pointed_to_the_table(placed):
    with pytest.raises(InputError, match=r":1: .* put 1 in a column discard"):
        placed("Ana,2024-03-04", "Child,Date")


def test_an_id_with_another_number_is_not_suggested(placed):
    with pytest.raises(InputError, match="is called morning2; correct it"):
        placed("morning2,0,5")


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("morning,1:30,3:00", "outside the audio"),
        ("long,9:00,10:00", "fits two days"),
        ("paused,10:00,11:00", "outside the audio"),
        ("evening,1:00:00,2:00:00", "could be by the clock or from the start"),
    ],
)
def test_a_nap_that_fits_nowhere_or_twice_is_refused(placed, row, cause):
    with pytest.raises(InputError, match=cause):
        placed(row)
