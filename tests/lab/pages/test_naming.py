import base64
import io
import json
import re
from pathlib import Path

import numpy as np
import pytest
import soundfile
from browsing import RATE, pitches_played, start_listening, tones, visit, wait_until
from playwright.sync_api import expect

from daylong import api
from daylong.lab.names import names_as_annotations
from daylong.lab.sources import read_labelled

# From the most talkative, as the page lists them. Each label sounds at its own pitch.
PITCHES = {"FA1": 500, "KCHI": 1000, "FA2": 1500, "MA1": 2000, "UC1": 2500, "FA3": 3000}
PRIVATE = 4000
PAGE = Path("naming/day.html")
NAME = ("name", "day.rttm", "--audio", "day.wav", "--out", "naming")


@pytest.fixture(autouse=True)
def day(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    turns = [
        (12 * round + 2 * n, 0.8 - n / 10, label)
        for round in range(3)
        for n, label in enumerate(PITCHES)
    ]
    lines = (f"SPEAKER day 1 {at} {s:.1f} <NA> <NA> {who} <NA> <NA>\n" for at, s, who in turns)
    Path("day.rttm").write_text("".join(lines))
    sounds = [(at, at + s, PITCHES[who]) for at, s, who in turns]
    soundfile.write("day.wav", tones(36, [*sounds, (24.4, 25, PRIVATE)]), RATE)


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def answers(page):
    return page.evaluate("[...document.querySelectorAll('li input')].map((input) => input.value)")


def saved(page):
    with page.expect_download() as download:
        press(page, "Control+s")
    path = Path("names", download.value.suggested_filename)
    download.value.save_as(path)
    return path


def embedded_pitches(path):
    sounds = re.findall(r"data:audio/flac;base64,([^\"]+)", path.read_text("utf-8"))
    found = set()
    for samples, _ in (soundfile.read(io.BytesIO(base64.b64decode(own))) for own in sounds):
        frames = samples[: len(samples) // 160 * 160].reshape(-1, 160)
        found |= {*(np.abs(np.fft.rfft(frames)).argmax(axis=1) * 100).tolist()}
    return found


def test_a_family_is_named_from_the_keyboard_and_counted_by_name(daylong, browser):
    assert daylong(*NAME).status == 0
    with visit(browser, PAGE) as page:
        start_listening(page)
        press(page, "Space")
        wait_until(page, "sample === 1")
        press(page, "Space")
        assert set(pitches_played(page)) == {PITCHES["FA1"]}
        press(page, "ArrowDown c j ArrowUp ArrowUp Enter")  # FA2 is joined to FA1
        press(page, "f u e n")
        page.keyboard.type("Zoë <b>")
        press(page, "Enter")
        page.reload()
        expect(page.locator("#status")).to_contain_text("earlier work")
        assert answers(page) == ["FA1", "KCHI", "FA1", "EE1", "Zoë_<b>", ""]
        press(page, "ArrowRight x m")
        assert answers(page)[:3] == ["MOT", "KCHI", "MOT"]
        path = saved(page)
    assert path.name == "day.names.json"
    [own] = read_labelled("day.rttm", names="names")
    assert [turn.speaker for turn in own.turns[:5]] == ["MOT", "KCHI", "MOT", "Zoë_<b>", "FA3"]
    assert (own.turns[3].voice_type, len(own.electronic)) == ("OCH", 3)
    mother = [t.start for t in names_as_annotations(path)["day"].turns if t.speaker == "MOT"]
    assert mother == [0, 4, 16, 24, 28]  # without the sample that was someone else's
    daylong("measure", "day.rttm", "--names", "names", "--out", "counts")
    assert "MOT" in Path("counts/by_recording_and_person.csv").read_text("utf-8")

    daylong(*NAME, "--names", "names")
    with visit(browser, PAGE) as page:
        assert answers(page) == ["MOT", "KCHI", "MOT", "EE1", "Zoë_<b>", ""]


def test_work_is_not_laid_over_voices_that_have_changed(daylong, browser):
    daylong(*NAME)
    with visit(browser, PAGE) as page:
        press(page, "m")
        Path("day.rttm").write_text(Path("day.rttm").read_text().replace("FA1", "FA9"))
        daylong(*NAME)
        page.reload()
        assert answers(page) == [""] * 6


def test_a_label_in_two_recordings_that_were_diarized_apart_is_two_voices(daylong, browser):
    Path("turns").mkdir()
    for name in ("one", "two"):
        Path(f"turns/{name}.rttm").write_text(f"SPEAKER {name} 1 0 1 <NA> <NA> FA1 <NA> <NA>\n")
        soundfile.write(f"{name}.wav", tones(2, [(0, 1, 100 * ord(name[1]))]), RATE)
    Path("lab.csv").write_text("recording,child\none.wav,Ana\ntwo.wav,Ana\n")
    [path] = api.name("turns", "naming", recordings="lab.csv")
    with visit(browser, path) as page:
        press(page, "m g")
        assert len(json.loads(saved(page).read_text())["voices"]) == 2
    named = read_labelled("turns", names="names")
    assert [own.turns[0].speaker for own in named] == ["MOT", "GRM"]


def test_no_sample_holds_excluded_sound(daylong):
    daylong(*NAME)
    assert PRIVATE in embedded_pitches(PAGE)
    Path("private.uem").write_text("day 1 24.4 25\n")
    daylong(*NAME, "--exclude", "private.uem")
    assert embedded_pitches(PAGE) == set(PITCHES.values())


def test_overlapped_turns_are_not_offered_as_samples(daylong):
    with Path("day.rttm").open("a") as rttm:
        rttm.write("SPEAKER day 1 24.4 0.6 <NA> <NA> MA1 <NA> <NA>\n")
    daylong(*NAME)
    assert PRIVATE not in embedded_pitches(PAGE)


def test_naming_needs_the_audio(daylong):
    assert "give its folder with --audio" in daylong("name", "day.rttm", "--out", "naming").err
