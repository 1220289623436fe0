import json
import os
import shutil
import sys
from dataclasses import dataclass
from functools import partial

import pytest

from daylong import __version__
from daylong.errors import InputError
from daylong.runner import final_path, iterate, provenance, scratch, stage, throwaway, write_text
from daylong.runner.jobs import make_jobs
from daylong.runner.stage import CHECKING

CALLS = []


@dataclass(frozen=True)
class Settings:
    word: str = "a"


@stage(1)
def first(source, out, settings):
    CALLS.append(1)
    write_text(out / settings.word / "made", "")
    write_text(out / "text", settings.word)


@stage(2, data=1)
def second(data, out):
    CALLS.append(2)
    write_text(out / "text", (data / "text").read_text() * 2)


@stage(3, data=2)
def third(data, out):
    CALLS.append(3)


@stage(4)
def anything(source, out, jobs):
    """Run the function given in place of `jobs`, which is not recorded."""
    jobs()


@pytest.fixture(autouse=True)
def here(tmp_path):
    CALLS.clear()
    (tmp_path / "in").mkdir()
    (tmp_path / "day 1.wav").write_text("sound")
    (tmp_path / "in" / "wav.scp").write_text(f"day {tmp_path}/day 1.wav\n")
    return tmp_path


def run_all(here, word="a"):
    """Return the stages that had work to do."""
    CALLS.clear()
    first(here / "in", here / "1", Settings(word))
    second(here / "1", here / "2")
    third(here / "2", here / "3")
    return CALLS


def interrupt():
    raise KeyboardInterrupt


def test_exactly_what_depends_on_a_change_is_redone(here):
    assert run_all(here) == [1, 2, 3]
    assert run_all(here) == []
    os.utime(here / "in" / "wav.scp", (0, 0))
    assert run_all(here) == []
    assert run_all(here, "b") == [1, 2, 3]
    (here / "day 1.wav").write_text("other sound")
    assert run_all(here, "b") == [1, 2, 3]
    (here / "2" / "text").write_text("edited by hand")
    assert run_all(here, "b") == [3]
    assert run_all(here) == [1, 2, 3]
    (here / "1" / "text").unlink()
    assert run_all(here) == [1]


@pytest.mark.parametrize("source", ["sph2pipe -f wav '{}/b.sph' |", "file://{}/%62.sph"])
def test_audio_counts_as_an_input_however_it_is_named(here, source):
    (here / "b.sph").write_text("sound")
    (here / "in" / "wav.scp").write_text(f"day {source.format(here)}\n")
    run_all(here)
    (here / "b.sph").write_text("other sound")
    assert run_all(here) == [1, 2, 3]


def test_the_earliest_outdated_stage_is_named(here):
    run_all(here)
    first(here / "in", here / "1", Settings("b"))
    with pytest.raises(InputError, match=r"outdated.*rerun stage 2"):
        third(here / "2", here / "3")
    (here / "day 1.wav").write_text("other sound")
    with pytest.raises(InputError, match=r"outdated.*rerun stage 1"):
        third(here / "2", here / "3")


def test_checking_finds_a_changed_setting_and_does_nothing(here, request):
    run_all(here)
    token = CHECKING.set(True)
    request.addfinalizer(lambda: CHECKING.reset(token))
    shutil.rmtree(here / "2")
    assert run_all(here) == []
    with pytest.raises(InputError, match="a setting has changed; rerun stage 1"):
        run_all(here, "b")
    assert (here / "1" / "text").read_text() == "a"
    with pytest.raises(InputError, match="run stage 2 first"):
        third(here / "2 with other settings", here / "3")


def test_missing_and_unfinished_inputs_name_their_stage(here):
    with pytest.raises(InputError, match="not found; run stage 1 first"):
        second(here / "1", here / "2")
    with pytest.raises(KeyboardInterrupt):
        anything(here / "in", here / "1", interrupt)
    with pytest.raises(InputError, match="unfinished; rerun stage 4"):
        second(here / "1", here / "2")


def test_a_copy_is_usable_whatever_becomes_of_its_sources(here):
    run_all(here)
    shutil.copytree(here / "2", here / "copy")
    first(here / "in", here / "1", Settings("b"))
    third(here / "copy", here / "3")


def test_stale_results_go_and_a_users_files_stay(here):
    run_all(here)
    (here / "1" / "notes").write_text("mine")
    run_all(here, "b")
    visible = {path.name for path in (here / "1").glob("[!.]*")}
    assert visible == {"b", "notes", "stage.json", "text"}


def test_an_interrupted_run_knows_its_own_files(here):
    with pytest.raises(KeyboardInterrupt):
        anything(here / "in", here / "1", lambda: (write_text(here / "1/x", ""), interrupt()))
    (here / "1" / "notes").write_text("mine")
    run_all(here)
    assert not (here / "1" / "x").exists()
    assert (here / "1" / "notes").exists()


def test_inputs_and_users_directories_are_refused_as_outputs(here):
    with pytest.raises(InputError, match="would replace an input"):
        first(here / "in", here / "in", Settings())
    with pytest.raises(InputError, match=r"holds wav\.scp, which no stage made"):
        first(here / "day 1.wav", here / "in", Settings())
    assert [path.name for path in (here / "in").iterdir()] == ["wav.scp"]


def test_an_input_that_changes_during_a_stage_voids_its_work(here):
    def meddle():
        (scratch(here / "out") / "block").touch()
        (here / "in" / "new").touch()

    with pytest.raises(InputError, match="changed while stage 4 read it"):
        anything(here / "in", here / "out", meddle)
    (here / "in" / "new").unlink()
    anything(here / "in", here / "out", lambda: CALLS.extend(scratch(here / "out").iterdir()))
    assert CALLS == []


def test_the_record_is_enough_for_a_methods_section(here):
    run_all(here, "b")
    history = provenance(here / "3")
    assert [(step["stage"], step["version"]) for step in history] == [
        (number, __version__) for number in (1, 2, 3)
    ]
    assert history[0]["settings"]["settings"] == {"word": "b"}
    assert str(here) not in json.dumps(history)


def archiver():
    def write(block, path):
        CALLS.append(block)
        path.with_suffix(".ark").write_text(block)
        path.write_text(str(final_path(path.with_suffix(".ark"))))

    return write


def test_kept_blocks_are_published_whole_and_redone_if_damaged(here):
    def make():
        jobs = make_jobs()
        jobs.map(partial(archiver), ["x", "y"], here / "out", "a", suffix=".scp", keep=True)

    anything(here / "in", here / "out", make)
    ark = here / (here / "out/blocks/a/0000002.scp").read_text()
    assert ark.read_text() == "y"
    ark.write_text("")
    anything(here / "in", here / "out", make)
    assert ark.read_text() == "y"


def test_training_resumes_after_its_last_whole_pass(here):
    def improve(step):
        CALLS.append(step.number)
        step.after.write_text("half")
        if CALLS == [1, 2, 3]:
            interrupt()
        step.after.write_text(f"{step.before.read_text()} {step.number}")

    def train():
        model = iterate(here / "out", "em", 4, lambda path: path.write_text("0"), improve)
        write_text(here / "out" / "model", model.read_text())

    with pytest.raises(KeyboardInterrupt):
        anything(here / "in", here / "out", train)
    anything(here / "in", here / "out", train)
    assert CALLS == [1, 2, 3, 3, 4]
    assert (here / "out" / "model").read_text() == "0 1 2 3 4"
    assert not (here / "out" / "tmp").exists()


def test_a_training_loop_that_was_overtaken_publishes_nothing(here):
    def train(word, improve):
        return iterate(here, "em", 1, lambda path: path.write_text(word), improve)

    def overtaken(step):
        train("new", lambda step: step.after.write_text("new"))
        step.after.write_text("old")

    with pytest.raises(InputError, match="has ended"):
        train("old", overtaken)
    assert train("unused", interrupt).read_text() == "new"


def test_a_redone_stage_keeps_what_the_user_edited(here, caplog):
    for word, edit in (("a", "first edit"), ("b", "second edit")):
        run_all(here, word)
        (here / "2" / "text").write_text(edit)
    run_all(here, "c")
    assert (here / "2" / "text").read_text() == "cc"
    kept = {path.name: path.read_text() for path in (here / "2" / ".backup").iterdir()}
    assert kept == {"text": "first edit", "text.1": "second edit"}
    assert f"is kept as {here}/2/.backup/text" in caplog.text
    assert not (here / "1" / ".backup").exists()


def test_a_users_file_is_kept_when_a_stage_takes_its_name(here):
    anything(here / "in", here / "1", lambda: None)
    (here / "1" / "text").write_text("mine")
    run_all(here)
    assert (here / "1" / ".backup" / "text").read_text() == "mine"


def test_a_release_redoes_only_the_stages_whose_results_it_changed(here, monkeypatch):
    run_all(here)
    for module in ("stage", "updating"):
        monkeypatch.setattr(sys.modules[f"daylong.runner.{module}"], "__version__", "10.0.0")
    assert run_all(here) == []
    stage(3, since="10.0.0")(third.__wrapped__)(here / "2", here / "3")
    assert CALLS == [3]
    assert provenance(here / "3")[-1]["version"] == "10.0.0"


def test_a_new_key_outdates_nothing_until_it_is_set(here):
    @dataclass(frozen=True)
    class Later(Settings):
        added: int = 0

    first(here / "in", here / "1", Settings())
    first(here / "in", here / "1", Later())
    assert CALLS == [1]
    first(here / "in", here / "1", Later(added=1))
    first(here / "in", here / "1", Later())
    assert CALLS == [1, 1, 1]


def test_throwaway_work_is_not_synced_or_kept(here, monkeypatch):
    synced = []
    monkeypatch.setattr(os, "fsync", synced.append)
    with throwaway(here / "work"):
        first(here / "in", here / "work/1", Settings())
        second(here / "work/1", here / "work/2")
        assert synced == []
        write_text(here / "result", (here / "work/2/text").read_text())
    assert len(synced) == 1
    assert (here / "result").read_text() == "aa"
    assert not (here / "work").exists()
