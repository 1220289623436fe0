"""Exclusions stay, reach all that was written, and stop the command when in doubt."""

import json
import shutil
from pathlib import Path

import pytest

from daylong.formats.annotations import read_annotations, read_uem
from daylong.formats.annotations.details import read_details
from daylong.turns import intersect

NAP = [(0, 6)]


def dataset(project, *rows):
    header = "child_id,recording_filename,discard"
    project.write("set/metadata/recordings.csv", "\n".join([header, *rows]))


def test_exclusions_accumulate_until_they_are_lifted(pair):
    pair.diarize("rec", *pair.naps("ana,0,6"))
    pair.diarize("rec", *pair.naps("ana,9,10", "ben,1,2"))
    pair.diarize("rec", "--num-speakers", 1)
    assert read_uem(Path("o/exclude.uem")) == {"ana": [(0, 6), (9, 10)], "ben": [(1, 2)]}
    assert pair.turns("ana")
    assert not intersect(pair.turns("ana"), [(0, 6), (9, 10)])
    lift = pair.write("lift.csv", "recording,start,end\nana,0,6")
    pair.succeed("withdraw", "o", "--lift", lift)
    assert pair.summary("excluded_s")["ana"] == "7.0"  # It has still not been analysed.
    pair.diarize("rec")
    assert pair.summary("excluded_s")["ana"] == "1.0"
    assert intersect(pair.turns("ana"), NAP)


def test_a_withdrawal_reaches_all_that_was_written_though_the_audio_is_gone(pair):
    pair.diarize("rec", "--format", "eaf", "--format", "vtc", "--one-family")
    pair.succeed("page", "o/eaf", "--out", "pages")
    pair.succeed("name", "o", "--out", "naming")
    pair.succeed("measure", "o", "--out", "counts")
    pair.succeed("convert", "o/ana.rttm", "copy.TextGrid")
    pair.succeed("score", "--ref", "o/eaf", "--hyp", "o", "--csv", "scores.csv")
    pair.succeed("sample", "o", "--clips", 2, "--length", 4, "--out", "clips")
    pair.write("o/.daylong-work/1/data/copy.wav", "left by a kill")
    before = pair.turns("ana")
    Path("rec/ana.wav").unlink()
    outcome = pair.diarize("rec", "--one-family", *pair.naps("ana,0,6"))
    assert "to diarize" not in outcome.err
    assert intersect(pair.turns("ana"), [(0, 99)]) == intersect(before, [(6, 99)]) != []
    for path in ("o/eaf/ana.eaf", "o/vtc/ana.rttm", "copy.TextGrid"):
        [copy] = read_annotations(Path(path), "vtc" if "vtc" in path else None).values()
        assert copy.excluded == NAP
    assert not intersect(read_details(Path("o/details/ana.csv"))["ana"], NAP)
    assert not Path("scores.csv").exists()
    remembered = json.loads(Path("o/.daylong-people/ana.json").read_text())["samples"]
    assert min(sample["start"] for sample in remembered) >= 6
    left = {
        path.as_posix()
        for name in ("pages", "naming", "counts", "clips")
        for path in Path(name).glob("[!.]*")
    }
    assert left == {"pages/ben.html", "clips/ben.eaf"}
    assert not Path("o/.daylong-work").exists()


def test_edited_files_are_kept_and_listed_until_they_are_mended(pair):
    pair.diarize("rec", "--format", "textgrid")
    pair.succeed("convert", "o/ana.rttm", "mine/ana.rttm")
    edited = {}
    for path in (Path("o/textgrid/ana.TextGrid"), Path("mine/ana.rttm")):
        path.write_text(edited.setdefault(path, path.read_text() + "\n"))
    outcome = pair.run("withdraw", "o", *pair.naps("ana,0,6"))
    assert outcome.status == 1
    for path, text in edited.items():
        assert path.read_text() == text
        assert f"{path}: was edited" in outcome.err
    assert not intersect(pair.turns("ana"), NAP)
    # Whoever reads the edited copy meanwhile does not get the stretch either.
    assert " 6 " in pair.succeed("measure", "mine").out.splitlines()[1]
    Path("mine/ana.rttm").write_text("")
    outcome = pair.run("withdraw", "o")
    assert ("ana.TextGrid" in outcome.err, "ana.rttm" in outcome.err) == (True, False)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("anna,0,6", "no known recording is called anna (did you mean ana?)"),
        ("other/ana.wav,0,6", "no known recording"),
        ("day,0,6", "could be any of"),
        ("ana,13:30:00,15:00:00", "for clock times name the columns start_clock and end_clock"),
        ("ana,12,20", "lasts 12 s"),
        ("ana,13:30,15:00", "give its date and start_time"),
        ("ana,1.30,3.00", "could be seconds or times of day"),
    ],
)
def test_a_doubtful_row_stops_the_command_before_any_analysis(pair, row, cause):
    pair.record("rec/a/day.wav", 2)
    pair.record("rec/b/day.wav", 3)
    outcome = pair.attempt("rec", *pair.naps("ben,0,1", row))
    assert outcome.status == 1
    assert "naps.csv:3" in outcome.err
    assert cause in outcome.err
    assert not list(Path("o").glob("[!.]*"))


@pytest.mark.parametrize("reference", ["F00_day1", "F00/day1.wav", "rec\\F00\\day1", "DAY1"])
def test_a_row_means_the_same_file_in_one_familys_run(project, reference):
    project.record("rec/F00/day1.wav")
    project.diarize("rec/F00", *project.naps(f"{reference},0,6"))
    assert project.summary("excluded_s") == {"day1": "6.0"}


def test_a_path_is_not_taken_for_its_namesake(project):
    project.record("rec/anna/day.wav", 0)
    project.record("rec/ben/day.wav", 1)
    project.diarize("rec/anna/day.wav")
    assert project.attempt("rec/anna", *project.naps("ben/day.wav,0,6")).status == 1
    project.diarize("rec", *project.naps("ben/day.wav,0,6"))
    project.diarize("rec", "--exclude", "o/exclude.uem")
    assert project.summary("excluded_s") == {"day": "0", "ben_day": "6.0"}


@pytest.mark.parametrize("files", [["ana/day.wav", "ben/day.wav"], ["ana_day", "ben_day"]])
def test_a_lab_wide_list_waits_for_the_other_families(project, files):
    project.record("rec/ana/day.wav", 0)
    table = project.write("lab.csv", "recording,child\n{},Ana\n{},Ben".format(*files))
    project.diarize("rec/ana", "--recordings", table, *project.naps("ben_day,0,6"))
    assert project.summary("excluded_s") == {"ana_day": "0"}
    project.record("rec/ben/day.wav", 1)
    project.diarize("rec/ben")
    assert project.summary("excluded_s") == {"ana_day": "0", "ben_day": "6.0"}
    assert project.summary("family") == {"ana_day": "Ana", "ben_day": "Ben"}


def test_a_waiting_row_that_proves_to_lie_past_the_audio_stops_the_command(project):
    project.record("rec/ana.wav")
    table = project.write("lab.csv", "recording,child\nana,Ana\nben,Ben")
    project.diarize("rec", "--recordings", table, *project.naps("ben,900,990"))
    project.record("rec/ben.wav", 1)
    assert "with --lift" in project.attempt("rec").err
    project.diarize("rec", "--lift", "naps.csv")


def test_discarding_changes_no_other_id_and_counts_after_a_run(project):
    project.record("set/recordings/raw/ana/day.wav", 0)
    project.record("set/recordings/raw/ben/day.wav", 1)
    dataset(project, "1,ana/day.wav,0", "2,ben/day.wav,0")
    project.diarize("set/recordings/raw/ana")
    dataset(project, "1,ana/day.wav,1", "2,ben/day.wav,0")
    assert "no recording is left" in project.run("measure", "o").err
    project.diarize("set", *project.naps("ben_day,0,6"))
    assert project.summary("status") == {"ana_day": "discarded", "ben_day": "ok"}
    assert project.summary("excluded_s")["ben_day"] == "6.0"
    assert [path.name for path in Path("o").rglob("ana_day*")] == []
    dataset(project, "1,ana/day.wav,0", "2,ben/day.wav,0")
    project.diarize("set")
    assert project.turns("ana_day")


def test_a_renamed_swapped_or_copied_file_keeps_its_exclusions(pair):
    pair.diarize("rec", *pair.naps("ana,0,6"))
    Path("rec/ana.wav").rename("rec/spare.wav")
    Path("rec/ben.wav").rename("rec/ana.wav")
    assert "to diarize" not in pair.diarize("rec").err
    audio = {name: Path(path).name for name, path in pair.summary("audio").items()}
    assert audio == {"ana": "spare.wav", "ben": "ana.wav"}
    shutil.copy("rec/spare.wav", "rec/backup.wav")
    assert "copies of one recording" in pair.diarize("rec").err
    assert pair.summary("excluded_s") == {"ana": "6.0", "backup": "6.0", "ben": "0"}


def test_a_name_that_is_used_again_is_in_doubt_but_the_newcomers_id_is_not(project):
    project.record("rec/REC001.wav", 0)
    project.diarize("rec")
    Path("rec/REC001.wav").rename("rec/ana.wav")
    project.record("rec/REC001.wav", 1)
    project.diarize("rec")
    assert "could be any of" in project.attempt("rec", *project.naps("REC001,0,6")).err
    project.diarize("rec", *project.naps("REC001_,0,6", "ana,0,1"))
    assert project.summary("excluded_s") == {"REC001": "1.0", "REC001_": "6.0"}


@pytest.mark.parametrize("slip", ["line added", "line deleted", "record deleted"])
def test_tampering_with_the_folder_lifts_nothing(pair, slip):
    pair.diarize("rec", *pair.naps("ana,0,6"))
    if slip == "record deleted":
        Path("o/daylong.json").unlink()
    else:
        Path("o/exclude.uem").write_text("ana 1 0 6\nben 1 1 2\n" if slip == "line added" else "")
    pair.diarize("rec")
    assert read_uem(Path("o/exclude.uem"))["ana"] == NAP
    assert pair.summary("excluded_s") == {"ana": "6.0", "ben": "1.0" if "added" in slip else "0"}


def test_a_new_folder_takes_an_earlier_ones_exclusions(pair):
    pair.diarize("rec", *pair.naps("ana,0,6"))
    Path("o").rename("earlier")
    Path("rec/ana.wav").rename("rec/x.wav")
    pair.diarize("rec", "--exclude", "earlier")
    assert pair.summary("excluded_s") == {"x": "6.0", "ben": "0"}


def test_adapt_has_no_exclusions_of_its_own_to_lift(daylong):
    outcome = daylong("adapt", "rec", "--annotations", "a", "--out", "m", "--lift", "naps.csv")
    assert (outcome.status, "unrecognized arguments: --lift" in outcome.err) == (2, True)


def test_a_command_that_reads_turns_says_that_its_exclusions_do_not_last(pair):
    pair.diarize("rec")
    naps = pair.naps("ana,0,6")
    assert "for this command only" in pair.succeed("measure", "o", *naps).err
    pair.succeed("withdraw", "o", *naps)
    assert "for this command only" not in pair.succeed("measure", "o", *naps).err


def test_a_withdrawal_names_the_recordings_that_the_model_learnt_from(pair, adapted_model):
    pair.diarize("rec", "--model", adapted_model)
    assert "adapt again" not in pair.succeed("withdraw", "o", *pair.naps("ana,5,6", "ben,0,1")).err
    assert "of ana; adapt again" in pair.succeed("withdraw", "o", *pair.naps("ana,3,5")).err
