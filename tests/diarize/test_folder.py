"""An output folder over several runs: moves, copies, families, and a summary open in Excel."""

import re
import shutil
from pathlib import Path

import pytest
import soundfile

from daylong import api
from daylong.diarize.relabelling import earlier_labels, successors
from daylong.formats.annotations import read_annotations
from daylong.lab.sources import read_labelled
from daylong.turns import Turn

TABLE = "file,child,date,birth_date,site\n" + "".join(
    f"rec/day{day}.wav,Ana,2024-03-0{day},2023-03-01,north\n" for day in (1, 2, 3)
)


def test_the_folder_remembers_the_table_even_when_it_is_gone(project):
    project.record("rec/day1.wav")
    project.diarize("rec", "--recordings", project.write("lab.csv", TABLE))
    project.write("lab.csv", TABLE.replace("north", "south"))
    assert read_labelled("o")[0].columns == {"site": "south"}
    Path("lab.csv").unlink()
    [own] = read_labelled("o")
    assert (own.family, own.age_months, own.columns) == ("Ana", 12.02, {"site": "north"})


def test_a_copied_project_uses_its_own_audio_and_redoes_nothing(pair, monkeypatch):
    pair.diarize("rec")
    pair.succeed("page", "o", "--out", "pages")
    original = Path.cwd()
    shutil.copytree(".", "../copy", copy_function=shutil.copy)
    monkeypatch.chdir("../copy")
    Path("rec/ben.wav").rename("rec/benjamin.wav")
    assert [own.audio.parent for own in read_labelled("o")] == [Path.cwd() / "rec"] * 2
    assert "to diarize" not in pair.diarize("rec", *pair.naps("ana,0,6")).err
    assert (Path("pages/ana.html").exists(), (original / "pages/ana.html").exists()) == (
        False,
        True,
    )


def test_renamed_audio_is_found_without_a_rerun_and_an_impostor_is_never_linked(pair):
    pair.diarize("rec")
    Path("rec/ana.wav").rename("rec/first.wav")
    pair.record("rec/ben.wav", 5)
    assert [own.audio for own in read_labelled("o")] == [Path.cwd() / "rec/first.wav", None]


def test_missing_audio_never_deletes_results(pair):
    pair.diarize("rec", "--format", "eaf")
    before = pair.turns("ana")
    Path("rec/ana.wav").unlink()
    assert "turns are kept" in pair.diarize("rec/ana.wav").err
    assert pair.attempt("rec/ana.wav", "--num-speakers", 1).status == 1
    assert (pair.turns("ana"), pair.summary("status")["ana"]) == (before, "ok")
    pair.diarize("rec", "--num-speakers", 1)
    assert {path.name for path in Path("o/eaf").glob("*.eaf")} == {"ana.eaf", "ben.eaf"}


@pytest.mark.parametrize("lost", ["audio", "samples"])
def test_a_file_added_alone_gets_the_familys_labels(project, lost):
    project.record("rec/day1.wav")
    project.diarize("rec", "--recordings", project.write("lab.csv", TABLE))
    samples, rate = soundfile.read("rec/day1.wav")
    for path in (Path("o/day1.rttm"), Path("o/.daylong-people/day1.json")):
        path.write_text(re.sub(r"\b(FA|MA|UC)(\d)\b", r"\g<1>1\2", path.read_text()))
    before = project.turns("day1")
    shutil.rmtree("rec" if lost == "audio" else "o/.daylong-people")
    Path("rec").mkdir(exist_ok=True)
    soundfile.write("rec/day2.wav", 0.9 * samples, rate)
    assert "1 to diarize" in project.diarize("rec/day2.wav").err
    assert project.turns("day1") == before
    renumbered = [turn for turn in before if turn.speaker != "KCHI"]
    found = successors({"day": renumbered}, {"day": project.turns("day2")})
    assert list(found) == list(found.values()) != []


def test_an_unreadable_file_does_not_redo_its_family(project):
    project.record("rec/day1.wav")
    project.write("rec/day2.wav", "not audio")
    assert "2 to diarize" in project.attempt("rec", "--one-family").err
    assert "1 to diarize" in project.attempt("rec", "--one-family").err
    assert project.summary("status") == {"day1": "ok", "day2": "failed"}


def test_people_keep_their_numbers_and_a_newcomer_takes_nobodys():
    def turns(*labels):
        return {"day": [Turn(time, time + 1, label) for time, label in enumerate(labels)]}

    old = turns("FA1", "FA2", "FA2", "FA3", "MA1", "UC1")
    new = turns("FA2", "FA1", "FA1", "FA1", "MOT", "FA3", "MA1")
    renamed = earlier_labels(old, new, fixed={"MOT"})
    assert renamed == {"FA1": "FA2", "FA2": "FA1", "FA3": "FA4", "MA1": "MA2"}


@pytest.mark.parametrize("hindrance", ["open", "saved"])
def test_a_summary_that_excel_holds_does_not_stop_the_run(pair, monkeypatch, hindrance):
    pair.diarize("rec/ana.wav")
    replace = Path.replace

    def as_on_windows(draft, target):
        if target.name == "summary.csv":
            raise PermissionError(13, "Access is denied")
        return replace(draft, target)

    with monkeypatch.context() as patch:
        if hindrance == "open":
            patch.setattr(Path, "replace", as_on_windows)
        else:
            Path("o/summary.csv").write_text("recording;my notes")
        assert "see summary.new.csv" in pair.diarize("rec").err
    assert "ben" in Path("o/summary.new.csv").read_text()
    assert len(read_labelled("o")) == 2
    if hindrance == "open":
        pair.diarize("rec")
        assert list(pair.summary("status")) == ["ana", "ben"]
        assert not Path("o/summary.new.csv").exists()


def test_the_api_takes_strings_and_gives_the_folders_details(pair):
    types = pair.write("vtc.rttm", "SPEAKER ana 1 0 11 <NA> <NA> FEM <NA> <NA>")
    table = pair.write("t.csv", "file,child\nana,A")
    hints = api.Hints(exclude=pair.naps("ana,0,2")[1], types=types, recordings=table)
    turns = api.diarize("rec/ana.wav", hints, config="quick.toml", electronic=True)
    api.diarize_files("rec/ana.wav", "o", hints, config="quick.toml", formats="EAF")
    stored = read_annotations(Path("o"))["ana"]
    assert set(turns) == {*stored.turns, *stored.electronic}
    assert sum(turn.syllables or 0 for turn in turns) > 0
    assert Path("o/details/ana.csv").read_text().count("\n") == len(turns) + 1
    assert Path("o/eaf/ana.eaf").exists()


def test_a_rerun_without_the_adapted_model_stops_unless_another_is_named(pair, adapted_model):
    pair.diarize("rec", "--model", adapted_model)
    assert "give that --model again" in pair.attempt("rec").err
    assert "to diarize" not in pair.diarize("rec", "--model", adapted_model).err
    assert "To be redone" in pair.diarize("rec", "--model", "packaged").err


def test_mistyped_paths_leave_nothing_behind(project):
    assert "nope: there is no such audio file or folder" in project.attempt("nope").err
    assert not Path("o").exists()
    project.record("rec/ana.wav")
    assert "--out names a folder" in project.run("diarize", "rec", "--out", "quick.toml").err
