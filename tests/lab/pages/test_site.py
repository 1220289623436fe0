"""Pages that are made from an output folder."""

import json
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
from browsing import RATE, visit, wait_until
from playwright.sync_api import expect

from daylong.recordings import identify


@pytest.fixture(autouse=True)
def output_folder(lab):
    """Both files were diarized as one family, and a stretch of the first was excluded."""
    rows, rng = {}, np.random.default_rng(0)
    for name, excluded in (("morning", [[20, 30]]), ("noon", [])):
        soundfile.write(audio := lab / f"audio/{name}.wav", rng.normal(0, 0.05, 60 * RATE), RATE)
        rows[name] = {"audio": str(audio), "content": identify(audio), "excluded": excluded}
        rows[name] |= {"stamp": "", "status": "ok", "duration_s": 60, "system": "s", "family": "a"}
    record = {
        "format_version": 1,
        "systems": {"s": {"version": "0.1.0", "speaker_network": "0"}},
        "recordings": rows,
    }
    (lab / "turns/daylong.json").write_text(json.dumps(record))
    (lab / "turns/exclude.uem").write_text("morning 1 20 30\n")


def made():
    return sorted(path.name.partition(".")[0] for path in Path("made").rglob("[!.]*.*"))


def test_a_withdrawal_removes_all_that_shows_or_plays_the_recording(daylong, lab):
    for command in ("page", "name", "sample --clips 2 --length 20"):
        outcome = daylong(command.split()[0], "turns", "--out", "made", *command.split()[1:])
        assert outcome.status == 0, outcome.err
    assert made() == ["a", "index", *["morning"] * 3, *["noon"] * 2]
    (lab / "later.uem").write_text("morning 1 0 5\n")
    daylong("withdraw", "turns", "--exclude", "later.uem")
    assert made() == ["noon"] * 2


def test_audio_that_was_away_can_be_chosen_unless_it_has_exclusions(daylong, lab, browser):
    (lab / "audio").rename("away")
    daylong("page", "turns", "--out", "made")
    with visit(browser, lab / "made/noon.html") as page:
        page.keyboard.press("ArrowRight")
        expect(page.locator("#no-audio")).to_contain_text("was not found")
        page.set_input_files("#audio-file", "away/morning.wav")
        expect(page.locator("#no-audio")).to_contain_text("is not the file")
        page.set_input_files("#audio-file", "away/noon.wav")
        wait_until(page, "audio.played.length")
    with visit(browser, lab / "made/morning.html") as page:
        page.keyboard.press("ArrowRight")
        expect(page.locator("#no-audio")).to_contain_text("make it again with --audio")


def test_audio_of_another_length_than_was_diarized_is_not_used(daylong, lab):
    soundfile.write("audio/morning.wav", soundfile.read("audio/morning.wav")[0][5 * RATE :], RATE)
    assert "no longer the audio of morning" in daylong("page", "turns", "--out", "made").err
    assert daylong("page", "turns", "--audio", "audio", "--out", "made").status == 1
    assert made() == ["index", "morning", "noon"]


def examples(root, name, language, heading=""):
    sections = (root / "docs" / name).read_text("utf-8").split("\n## ")
    text = "".join(section for section in sections if section.startswith(heading))
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def test_the_examples_of_pages_run(daylong, root, lab):
    (lab / "names").mkdir()
    (lab / "names/ana.names.json").write_text(examples(root, "people.md", "json")[0])
    browsing = examples(root, "diarizing.md", "bash", "Browsing")
    naming = examples(root, "people.md", "bash", "Naming")
    assert browsing
    for line in "".join(browsing + naming).splitlines():
        if not line.startswith("daylong enrol"):  # which needs the networks, and real speech
            assert daylong(*shlex.split(line)[1:]).status == 0, line
    assert "MOT" in (lab / "pages/noon.html").read_text("utf-8")


def test_the_examples_of_sampling_run(daylong, root, lab):
    record = lab / "turns/daylong.json"
    record.write_text(record.read_text().replace('"duration_s": 60', '"duration_s": 36000'))
    shutil.rmtree("audio")
    for line in examples(root, "annotating.md", "bash")[0].splitlines():
        assert daylong(*shlex.split(line)[1:]).status == 0, line
    exec(examples(root, "annotating.md", "python")[0], found := {})
    assert len(found["clips"]) == 300
