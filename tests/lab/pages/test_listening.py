"""What a day's page really plays, taken from the browser's sound."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import soundfile
from browsing import RATE, pitches_played, start_listening, tones, visit, wait_until
from playwright.sync_api import expect

BEFORE, TURN, AFTER, PRIVATE = 500, 1000, 1500, 3000  # hertz
# The turn is followed by a pause, so that a late stop on a busy machine changes nothing.
SOUNDS = [(28, 30, BEFORE), (30, 30.4, TURN), (33, 34, AFTER), (34, 36, PRIVATE), (36, 37, AFTER)]
FORMATS = {
    "16-bit.wav": "",
    "24-bit stereo.wav": "-c:a pcm_s24le -ac 2 -ar 44100",
    "float.wav": "-c:a pcm_f32le",
    "adpcm.wav": "-c:a adpcm_ima_wav",
    "day.flac": "",
    "vorbis.ogg": "-c:a libvorbis",
    "day.opus": "-compression_level 0",
    "variable.mp3": "-q:a 2 -write_xing 0",
    "with a table.mp3": "-q:a 2",
    "aac.m4a": "",
    "day.aiff": "",
}


@pytest.fixture
def day(tmp_path, monkeypatch):
    """Noise and then near silence, which misleads a seek by bit rate."""
    monkeypatch.chdir(tmp_path)
    samples = tones(40, SOUNDS)
    samples[: 8 * RATE] = np.random.default_rng(0).uniform(-0.3, 0.3, 8 * RATE)
    soundfile.write("day.wav", samples, RATE)
    Path("day.rttm").write_text("SPEAKER day 1 30 0.4 <NA> <NA> FA1 <NA> <NA>\n")
    Path("private.uem").write_text("day 1 34 36\n")
    return "page", "day.rttm", "--out", "day.html", "--audio"


def assert_the_turn_was_played(page):
    wait_until(page, "audio.played.length && audio.paused")
    pitches = pitches_played(page)
    assert np.sum(pitches == TURN) >= 15
    assert np.sum(pitches != TURN) <= 1


def run_on_unchecked(page):
    """Play through the excluded stretch with the page's timers off, as a hidden tab may."""
    page.evaluate("""() => {
      audio.ontimeupdate = window.setTimeout = () => {};
      playing.end = Infinity;
      audio.currentTime = 33.7;
      audio.play();
    }""")
    wait_until(page, "audio.currentTime > 36.2")
    return set(pitches_played(page))


@pytest.mark.parametrize("name", FORMATS)
def test_the_sound_played_is_the_turns(daylong, day, browser, program, name):
    subprocess.run(
        [program("ffmpeg"), "-v", "error", "-i", "day.wav", *FORMATS[name].split(), name],
        check=True,
    )
    if "xing" in FORMATS[name]:  # Without that header, nothing undoes the encoder's delay.
        Path("day.rttm").write_text("SPEAKER day 1 30.07 0.4 <NA> <NA> FA1 <NA> <NA>\n")
    assert daylong(*day, name).status == 0
    with visit(browser, Path("day.html")) as page:
        start_listening(page)
        page.keyboard.press("ArrowRight")
        assert_the_turn_was_played(page)


def test_playing_on_stops_at_an_exclusion_and_could_not_play_it_anyway(daylong, day, browser):
    daylong(*day, "day.wav", "--exclude", "private.uem")
    with visit(browser, Path("day.html")) as page:
        start_listening(page)
        page.evaluate("playOn(33.7)")
        expect(page.locator("#status")).to_contain_text("Stopped: 0:00:34 to 0:00:36 was excluded")
        assert run_on_unchecked(page) == {AFTER}


def test_the_same_check_hears_a_stretch_that_is_not_excluded(daylong, day, browser):
    daylong(*day, "day.wav")
    assert not Path("listening_copies").exists()
    with visit(browser, Path("day.html")) as page:
        start_listening(page)
        page.keyboard.press("ArrowRight")
        assert_the_turn_was_played(page)
        assert PRIVATE in run_on_unchecked(page)


def test_only_the_right_file_can_be_chosen_and_it_loses_its_exclusions(daylong, day, browser):
    daylong(*day, "day.wav", "--exclude", "private.uem", "--no-copies")
    assert not Path("listening_copies").exists()
    Path("other").mkdir()
    soundfile.write("other/day.wav", tones(40, [(0, 40, PRIVATE)]), RATE)
    with visit(browser, Path("day.html")) as page:
        start_listening(page)
        page.keyboard.press("ArrowRight")
        expect(page.locator("#no-audio")).to_contain_text("no listening copy. Choose day.wav")
        page.set_input_files("#audio-file", "other/day.wav")
        expect(page.locator("#no-audio")).to_contain_text("is not the file that this page was made")
        assert page.evaluate("audio.src") == ""
        page.set_input_files("#audio-file", "day.wav")
        assert_the_turn_was_played(page)
        assert run_on_unchecked(page) == {AFTER}


def test_a_linked_file_that_was_replaced_is_not_played(daylong, day, browser):
    daylong(*day, "day.wav")
    shutil.move("day.wav", "moved.wav")
    soundfile.write("day.wav", tones(50, [(0, 50, PRIVATE)]), RATE)
    with visit(browser, Path("day.html")) as page:
        start_listening(page)
        page.keyboard.press("ArrowRight")
        expect(page.locator("#no-audio")).to_contain_text("now another recording")
        page.set_input_files("#audio-file", "moved.wav")
        assert_the_turn_was_played(page)


def test_a_turn_that_a_change_of_file_cuts_is_played_whole(daylong, lab, browser):
    soundfile.write("audio/morning.wav", tones(60, [(59.6, 60, BEFORE)]), RATE)
    soundfile.write("audio/noon.wav", tones(60, [(0, 0.4, AFTER)]), RATE)
    (lab / "audio").rename("a #1 ?é")
    daylong(
        "page", "turns", "--recordings", "recordings.csv", "--out", "day.html", "--audio", "a #1 ?é"
    )
    with visit(browser, Path("day.html")) as page:
        start_listening(page)
        page.click("#timeline", position=page.evaluate("({ x: xOf(35999.5, view), y: LANE / 2 })"))
        expect(page.locator("#status")).to_contain_text("KCHI at 9:59:58, 2.50 s")
        wait_until(page, "audio.src.endsWith('noon.wav') && audio.played.length && audio.paused")
        pitches = pitches_played(page)
        assert min(np.sum(pitches == BEFORE), np.sum(pitches == AFTER)) >= 15


def test_a_copy_is_silent_where_excluded_and_is_made_again_only_if_that_changes(daylong, day):
    daylong(*day, "day.wav", "--exclude", "private.uem")
    [first] = Path("listening_copies").iterdir()
    copy, original = soundfile.read(first)[0], soundfile.read("day.wav")[0]
    assert not copy[34 * RATE : 36 * RATE].any()
    assert np.abs(copy - original)[: 33 * RATE].max() < 1e-4
    assert "listening copy" not in daylong(*day, "day.wav", "--exclude", "private.uem").err
    Path("private.uem").write_text("day 1 33 36\n")
    daylong(*day, "day.wav", "--exclude", "private.uem")
    [second] = Path("listening_copies").iterdir()
    assert not soundfile.read(second)[0][33 * RATE : 36 * RATE].any()
    Path("private.uem").write_text("day 1 32 36\n")
    daylong(*day[:-1], "--exclude", "private.uem")  # without the audio
    assert not second.exists()
