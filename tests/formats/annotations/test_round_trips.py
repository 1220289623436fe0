import subprocess
import sys
from itertools import count, pairwise

import pympi
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from praatio import textgrid

from daylong.formats.annotations import Annotation, read_annotations, write_annotations
from daylong.turns import Turn, VoiceType

KEY_CHILD, OTHER_CHILD, WOMAN, MAN = VoiceType
VOICES = [
    *[("KCHI", KEY_CHILD), ("OCH", OTHER_CHILD), ("UC1", OTHER_CHILD), ("FA12", WOMAN)],
    *[("MOT", WOMAN), ("Zoë", WOMAN), ("FA2", MAN), ("home3_CHI", KEY_CHILD), ("spk0", None)],
    *[('<b>&"x"', OTHER_CHILD), ("=1+1", MAN), ("7", None), ("code", WOMAN), ("me@home", None)],
]
FOLDERS = count()


@st.composite
def turn_lists(draw):
    voices = draw(st.lists(st.sampled_from(VOICES), min_size=1, max_size=4, unique=True))
    turns = []
    for voice in voices:
        edges = sorted(draw(st.sets(st.integers(0, 57_600_000), min_size=2, max_size=4)))
        turns += [Turn(a / 1000, b / 1000, *voice) for a, b in pairwise(edges)]
    return sorted(turns, key=lambda turn: turn[:3])


def round_trip(folder, annotation, format):
    [path] = write_annotations(folder / str(next(FOLDERS)), {"día.1": annotation}, format)
    return read_annotations(path, "vtc" if format == "vtc" else None)["día.1"]


@pytest.mark.parametrize("format", ["rttm", "eaf", "textgrid", "audacity", "csv"])
@settings(max_examples=30)
@given(turns=turn_lists())
def test_times_names_and_types_survive(tmp_path_factory, format, turns):
    assert round_trip(tmp_path_factory.getbasetemp(), Annotation(turns), format).turns == turns


@pytest.mark.parametrize("format", ["rttm", "vtc", "eaf", "textgrid", "audacity", "csv"])
@pytest.mark.parametrize("kinds", [[KEY_CHILD], [OTHER_CHILD], list(VoiceType)])
def test_chi_keeps_its_type_whichever_child_it_is(tmp_path, format, kinds):
    turns = [Turn(start, start + 1, "CHI", kind) for start, kind in enumerate(kinds)]
    assert [t.voice_type for t in round_trip(tmp_path, Annotation(turns), format).turns] == kinds


@pytest.mark.parametrize("format", ["rttm", "vtc", "eaf", "textgrid", "audacity", "csv"])
def test_a_silent_recording_survives(tmp_path, format):
    assert round_trip(tmp_path, Annotation(), format).turns == []


def test_rttm_keeps_confidence(tmp_path):
    turns = [Turn(0, 1, "FA1", WOMAN, 0.25)]
    assert round_trip(tmp_path, Annotation(turns), "rttm").turns == turns


@pytest.mark.parametrize("format", ["eaf", "textgrid"])
def test_stretches_survive_with_their_sampling(tmp_path, format):
    stretches, sampling = [(0, 60), (60, 120), (300, 360)], {(0, 60): "random", (60, 120): "random"}
    back = round_trip(tmp_path, Annotation([], stretches, sampling), format)
    assert (back.stretches, back.sampling) == (stretches, sampling)


TALK = [Turn(1, 2, "KCHI", KEY_CHILD), Turn(1.5, 3, "FA1", WOMAN), Turn(2.5, 4, "FA1", WOMAN)]


def test_pympi_reads_our_eaf_with_aclew_tiers_and_audio(tmp_path):
    audio, path = tmp_path / "my audio" / "day 1.flac", tmp_path / "eaf" / "clip.eaf"
    audio.parent.mkdir()
    audio.touch()
    write_annotations(path, {"day_1": Annotation(TALK, [(0, 60)], audio=audio)})
    eaf = pympi.Eaf(str(path))
    assert eaf.get_annotation_data_for_tier("CHI") == [(1000, 2000, "0.")]
    assert eaf.get_annotation_data_for_tier("FA1") == [(1500, 4000, "0.")]
    assert eaf.get_annotation_data_for_tier("code") == [(0, 60000, "annotated")]
    assert eaf.get_parameters_for_tier("mwu@CHI")["PARENT_REF"] == "lex@CHI"
    assert eaf.get_parameters_for_tier("xds@FA1")["PARENT_REF"] == "FA1"
    assert eaf.media_descriptors[0]["RELATIVE_MEDIA_URL"] == "../my audio/day 1.flac"
    assert read_annotations(path)["day_1"].audio.samefile(audio)


def test_praatio_reads_our_textgrid_without_gaps(tmp_path):
    write_annotations(tmp_path / "a.TextGrid", {"a": Annotation(TALK, duration=10)})
    grid = textgrid.openTextgrid(str(tmp_path / "a.TextGrid"), includeEmptyIntervals=True)
    assert grid.tierNames == ("CHI", "FA1")
    intervals = [tuple(entry) for entry in grid.getTier("FA1").entries]
    assert intervals == [(0, 1.5, ""), (1.5, 4, "speech"), (4, 10, "")]


def test_a_recording_id_cannot_lead_out_of_the_folder(tmp_path):
    [path] = write_annotations(tmp_path / "out", {"../x": Annotation(TALK)}, "eaf")
    assert path.parent == tmp_path / "out"


def test_reading_an_rttm_loads_nothing_heavy(tmp_path):
    write_annotations(tmp_path / "a.rttm", {"a": Annotation(TALK)})
    script = (
        "import sys, pathlib; from daylong.formats.annotations import read_annotations;"
        "read_annotations(pathlib.Path('a.rttm'));"
        "print({'pandas', 'scipy', 'pyexpat'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path).strip() == b"set()"
