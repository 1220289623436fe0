import re
from pathlib import Path

import pytest
from browsing import chromium, visit
from playwright.sync_api import expect

DAY = Path("pages/Ana_2024-03-04.html")
PAGE = ("page", "turns", "--recordings", "recordings.csv", "--out", "pages")


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def spot(page, time, lane):
    return page.evaluate(f"({{x: xOf({time}, view), y: ({lane} + 0.5) * LANE}})")


def heard(page):
    """Wait for playback to end. Return the file, and the seconds at which it began and stopped."""
    for _ in range(200):
        if page.evaluate("audio.played.length && audio.paused"):
            break
        page.wait_for_timeout(50)
    return page.evaluate("[audio.src.split('/').pop(), audio.played.start(0), audio.currentTime]")


def test_a_click_plays_that_turn_from_the_right_file(daylong, lab, browser):
    (lab / "audio").rename("a #1 ?é")
    daylong(*PAGE, "--audio", "a #1 ?é")
    with visit(browser, DAY) as page:
        expect(page.locator("#range")).to_have_text("9:59:00 to 10:01:00")
        page.click("#timeline", position=spot(page, 36002, lane=1))
        expect(page.locator("#status")).to_contain_text("FA1 at 10:00:01, 1.50 s")
        file, start, stop = heard(page)
        assert (file, start) == ("noon.wav", 1.5)
        assert 3 <= stop < 10


def test_missing_audio_can_be_chosen_on_the_page(daylong, lab, browser):
    daylong(*PAGE, "--audio", "audio")
    (lab / "audio").rename("moved")
    with visit(browser, DAY) as page:
        page.keyboard.press("ArrowRight")
        expect(page.locator("#no-audio")).to_contain_text("audio of morning was not found")
        page.set_input_files("#audio-file", "moved/morning.wav")
        assert heard(page)[1] == 1


def test_an_excluded_stretch_is_not_played(daylong, lab, browser):
    (lab / "private.uem").write_text("morning 1 20 50\n")
    daylong(*PAGE, "--audio", "audio", "--exclude", "private.uem")
    with visit(browser, DAY) as page:
        page.click("#timeline", position=spot(page, 35940 + 30, lane=0))
        assert page.evaluate("audio.src") == ""
        page.click("#timeline", position=spot(page, 35940 + 19.5, lane=0))
        assert 20 <= heard(page)[2] < 25


def test_sixteen_hours_zoom_to_a_single_turn(daylong, lab, browser):
    speakers = ["KCHI", "FA1", "MA1", "UC1"]
    lines = (
        f"SPEAKER day 1 {2 * n} 1 <NA> <NA> {speakers[n % 4]} <NA> <NA>\n" for n in range(28800)
    )
    (lab / "day.rttm").write_text("".join(lines))
    daylong("page", "day.rttm", "--out", "day.html")
    assert (lab / "day.html").stat().st_size < 1e6
    with visit(browser, lab / "day.html") as page:
        assert page.inner_text("#people tbody tr").split("\t")[2:4] == ["120.0", "7,200"]
        page.click("[data-hour='13']")
        expect(page.locator("#range")).to_have_text("13:00:00 to 14:00:00")
        page.hover("#timeline", position=spot(page, 48600, lane=0))
        page.mouse.wheel(0, -1800)
        expect(page.locator("#range")).to_have_text(re.compile("^13:29:5. to 13:30:0."))
        place = spot(page, 48600.5, lane=0)
        colour = page.evaluate(
            "p => [...timeline.getContext('2d').getImageData(p.x, p.y, 1, 1).data]", place
        )
        assert colour[0] > 2 * colour[2]  # the key child's orange
        page.click("#timeline", position=place)
        expect(page.locator("#status")).to_contain_text("KCHI at 13:30:00, 1.00 s")


def test_names_stay_text_and_a_silent_day_opens(daylong, lab, browser):
    name = "</script><script>alert(1)</script>"
    (lab / "turns/noon.rttm").write_text(f"SPEAKER noon 1 0 1 <NA> <NA> {name} <NA> <NA>\n")
    (lab / "turns/morning.rttm").write_text("")
    daylong("page", "turns", "--out", "pages")
    with visit(browser, lab / "pages/noon.html") as page:
        expect(page.locator("#people")).to_contain_text(name)
    with visit(browser, lab / "pages/morning.html") as page:
        page.click("#next")
        expect(page.locator("#status")).to_have_text("Nobody speaks.")


def test_two_days_do_not_share_a_file(daylong, lab):
    assert "several days" in daylong("page", "turns", "--out", "both.html").err
