import subprocess

import pytest

from daylong.errors import InputError
from daylong.formats.annotations import Annotation, read_annotations, write_annotations
from daylong.turns import Sound, Turn, VoiceType

NAMES = ["KCHI", "UC1", "FA1", "MA1"]
TURNS = [
    Turn(2 * n + 0.5, 2 * n + 1.5, name, kind)
    for n, (name, kind) in enumerate(zip(NAMES, VoiceType, strict=True))
]


@pytest.fixture
def dataset(tmp_path):
    (tmp_path / "recordings/raw").mkdir(parents=True)
    (tmp_path / "metadata").mkdir()
    (tmp_path / "metadata/children.csv").write_text(
        "experiment,child_id,child_dob\nx,7,2019-01-01\n"
    )
    (tmp_path / "metadata/recordings.csv").write_text(
        "experiment,child_id,date_iso,start_time,recording_device_type,recording_filename,"
        "duration,discard\n"
        "x,7,2020-04-20,9:00,usb,home/day.wav,60000,0\n"
        "x,7,2020-04-21,NA,usb,spoilt.wav,60000,1\n"
    )
    return tmp_path


def test_a_set_joins_its_ranges_and_must_be_named_among_several(dataset):
    index = ["set,recording_filename,range_onset,range_offset,annotation_filename"]
    for name, start, turns in [("a/b", 0, TURNS[:2]), ("a/b", 4000, TURNS[2:]), ("c", 0, [])]:
        path = dataset / "annotations" / name / "converted" / f"{start}.csv"
        write_annotations(path, {"day": Annotation(turns)})
        index.append(f"{name},home/day.wav,{start},{start + 4000},{path.name}")
    (dataset / "metadata/annotations.csv").write_text("\n".join(index))
    day = read_annotations(dataset / "annotations/a/b")["day"]
    assert (day.turns, day.stretches) == (TURNS, [(0, 4), (4, 8)])
    late = read_annotations(dataset / "annotations/a/b/converted/4000.csv")["day"]
    assert (late.turns, late.stretches) == (TURNS[2:], [(4, 8)])
    with pytest.raises(InputError, match="annotation sets: a/b, c"):
        read_annotations(dataset)
    assert day.sampling == {}
    (dataset / "annotations/a/b/metannots.yml").write_text("sampling_method: 'periodic'\n")
    sampled = read_annotations(dataset / "annotations/a/b")["day"]
    assert sampled.sampling == {(0, 4): "periodic", (4, 8): "periodic"}


def test_a_folder_that_was_never_imported_is_read_as_it_is(dataset):
    write_annotations(dataset / "annotations/results", {"day": Annotation(TURNS)}, "rttm")
    assert read_annotations(dataset / "annotations/results")["day"].turns == TURNS


def test_childproject_imports_and_validates_our_output(program, dataset, daylong):
    def child_project(*args):
        done = subprocess.run(
            [program("child-project"), *args], cwd=dataset, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    formats, ours = ["csv", "vtc", "eaf", "textgrid"], dataset / "extra" / "ours.eaf"
    turns = [
        TURNS[0]._replace(sound=Sound.CRY),
        *TURNS[1:3],
        TURNS[3]._replace(addressee="B", words=2.5),
    ]
    write_annotations(ours, {"day": Annotation(turns, excluded=[(20, 30)])})
    index = []
    for name in formats:
        done = daylong("convert", ours, dataset / "annotations" / name / "raw", "--to", name)
        assert "To import them: child-project import-annotations" in done.err
        header, *rows = (dataset / "extra" / f"import_{name}.csv").read_text().splitlines()
        index += rows
    (dataset / "import.csv").write_text("\n".join([header, *index]))  # one start of a slow program
    child_project("import-annotations", ".", "--annotations", "import.csv", "--threads", "1")
    log = child_project(
        "validate", ".", "--ignore-recordings", "--threads", "1", "--annotations", *formats
    )
    assert "validation successfully completed" in log
    for name in formats:
        day = read_annotations(dataset / "annotations" / name)["day"]
        assert day.stretches == [(0, 20), (30, 60)]
        assert [(*t[:2], t.voice_type) for t in day.turns] == [
            (*t[:2], t.voice_type) for t in TURNS
        ]
        assert name == "vtc" or [turn.speaker for turn in day.turns] == NAMES
        assert name not in ("csv", "eaf") or day.turns[0].sound is Sound.CRY
