import csv
from collections import Counter

import pytest
from praatio import textgrid

from daylong.formats.annotations import read_annotations


def rows(path, columns):
    with path.open(encoding="utf-8") as stream:
        table = [row for row in csv.DictReader(stream) if row["speaker_type"] != "NA"]
    return sorted([row[column] for column in columns] for row in table)


@pytest.mark.parametrize("name", ["eaf.eaf", "textgrid.TextGrid", "vandam.cha", "vtc.rttm"])
def test_childprojects_expected_tables(daylong, shared_data, tmp_path, name):
    folder = shared_data / "formats/childproject"
    assert daylong("convert", folder / "input" / name, tmp_path / "out.csv").status == 0
    expected = folder / "expected" / f"{name.replace('vandam', 'cha').split('.')[0]}.csv"
    columns = ["segment_onset", "segment_offset", "speaker_type"]
    columns += ["speaker_id"] * (name != "vtc.rttm")
    assert rows(tmp_path / "out.csv", columns) == rows(expected, columns)


@pytest.mark.parametrize(
    ("name", "types", "stretches"),
    [
        ("elan/2337-0GS0.eaf", {"KCHI": 36, "FEM": 7, "OCH": 50}, 0),
        ("elan/VanFJ11-0GS0.txt", {"KCHI": 134, "FEM": 109, "OCH": 53}, 5),
        ("elan/expected.eaf", {}, 5),
        ("childproject/input/eaf.eaf", {"KCHI": 67, "FEM": 109, "MAL": 5, "OCH": 41}, 15),
        ("lena/example.its", {"KCHI": 678, "FEM": 575, "MAL": 60, "OCH": 266}, 1),
        ("rttm/vtc_all.rttm", {"KCHI": 110, "FEM": 57, "MAL": 72, "OCH": 41}, 0),
    ],
)
def test_turns_and_stretches(shared_data, name, types, stretches):
    [annotation] = read_annotations(shared_data / "formats" / name).values()
    assert Counter(turn.voice_type for turn in annotation.turns) == types
    assert len(annotation.stretches or ()) == stretches


@pytest.mark.parametrize("name", ["H", "H_UTF16", "H_short", "H_short_UTF16"])
def test_every_kind_of_textgrid_matches_praatio(shared_data, name):
    folder = shared_data / "formats/textgrid"
    words = textgrid.openTextgrid(str(folder / "H.TextGrid"), False).getTier("word").entries
    turns = read_annotations(folder / f"{name}.TextGrid", tiers={"word": "FA1"})[name].turns
    assert [turn[:2] for turn in turns] == [word[:2] for word in words if "pause" not in word.label]


def test_audacity_with_decimal_commas(shared_data):
    [labels] = read_annotations(shared_data / "formats/audacity/audacity_labels_de.txt").values()
    assert [turn[:3] for turn in labels.electronic] == [(43352.824046, 43525.837661, "EE1")]
