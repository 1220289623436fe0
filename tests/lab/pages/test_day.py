import re
from pathlib import Path

import pytest
from browsing import visit, wait_until
from playwright.sync_api import expect

from daylong.lab.days import Labelled
from daylong.lab.pages.site import write_pages
from daylong.turns import Sound, Turn, VoiceType

DAY = Path("pages/Ana_2024-03-04.html")
PAGE = ("page", "turns", "--recordings", "recordings.csv", "--out", "pages")


def spot(page, time, lane):
    return page.evaluate(f"({{x: xOf({time}, view), y: ({lane} + 0.5) * LANE}})")


def pixels(page, time, lane=0):
    """Return the colours of a small square in a lane."""
    read = "p => [...timeline.getContext('2d').getImageData(p.x, p.y - 4, 8, 8).data]"
    values = page.evaluate(read, spot(page, time, lane))
    return frozenset(tuple(values[at : at + 3]) for at in range(0, len(values), 4))


def rows(page):
    texts = page.locator("#hours table:visible tr").all_inner_texts()
    return [" | ".join(cell.strip() for cell in text.split("\t")) for text in texts]


@pytest.fixture
def long_day(daylong, lab):
    """From 8:00: speech, silence, an excluded hour, an unrecorded one, then one half analysed."""
    (lab / "turns/morning.rttm").write_text(
        "SPEAKER morning 1 10 60 <NA> <NA> KCHI <NA> <NA>\n"
        "SPEAKER morning 1 70.5 120 <NA> <NA> FA1 <NA> <NA>\n"
    )
    (lab / "turns/noon.rttm").write_text("SPEAKER noon 1 0 30 <NA> <NA> FA1 <NA> <NA>\n")
    (lab / "recordings.csv").write_text(
        "recording,child,date,start_time,duration_s\n"
        "morning,Ana,2024-03-04,8:00,10800\nnoon,Ana,2024-03-04,12:00,3600\n"
    )
    (lab / "nap.uem").write_text("morning 1 7200 10800\n")
    (lab / "part.uem").write_text("morning 1 0 10800\nnoon 1 0 1800\n")
    assert daylong(*PAGE, "--exclude", "nap.uem", "--uem", "part.uem").status == 0


def test_each_kind_of_empty_time_has_its_look_and_word(long_day, browser):
    with visit(browser, DAY) as page:
        assert len({pixels(page, 3600 * hour) for hour in (9.2, 10.2, 11.2, 12.7)}) == 4
        assert rows(page) == [
            "Hour | Time | Everybody | KCHI | FA1",
            "8:00 | 1 h analysed | 3.0 | 1.0 | 2.0",
            "9:00 | 1 h analysed | silent",
            "10:00 | 1 h excluded | excluded",
            "11:00 | 1 h not recorded | not recorded",
            "12:00 | 30 min analysed, 30 min not analysed | 0.5 | 0.0 | 0.5",
            "Total | 2 h 30 min analysed | 3.5 | 1.0 | 2.5",
        ]
        page.check("[value=vocalizations]")
        assert rows(page)[-1].endswith("| 3 | 1 | 2")
        page.check("[value=lena_ctc]")
        assert rows(page)[1].endswith("| 1 | 1 | 1")
        for hour, words in ((10.5, "was excluded"), (11.5, "was not recorded")):
            page.click("#timeline", position=spot(page, 3600 * hour, lane=0))
            expect(page.locator("#status")).to_contain_text(words)
        page.click("[data-hour='10']:visible")
        page.click("#play")
        expect(page.locator("#status")).to_contain_text("never played. Playing from 12:00:00")
        expect(page.locator("#no-audio")).to_contain_text("make it again with --audio")
        expect(page.locator("#audio-file")).to_be_hidden()


def test_cries_and_electronic_sound_are_shown(daylong, lab, browser):
    turns = [
        Turn(0, 10, "KCHI", VoiceType.KEY_CHILD, sound=Sound.SPEECH),
        Turn(20, 50, "KCHI", VoiceType.KEY_CHILD, sound=Sound.CRY),
    ]
    television = [Turn(0, 60, "EE1", sound=Sound.ELECTRONIC)]
    day = Labelled("day", turns, [(0, 60)], 60, electronic=television)
    write_pages([day], lab, lab / "day.html", copies=True)
    with visit(browser, lab / "day.html") as page:
        assert len({pixels(page, 5), pixels(page, 30), pixels(page, 30, lane=1)}) == 3
        assert page.inner_text("#legend").split() == ["KCHI", "Electronic", "crying"]
        assert rows(page)[-1].endswith("| 0.7 | 0.7 | 1.0")
        page.click("#timeline", position=spot(page, 30, lane=0))
        expect(page.locator("#status")).to_contain_text("KCHI crying at 0:00:20")


def test_a_crowd_in_a_narrow_window(daylong, lab, browser):
    lines = (f"SPEAKER day 1 {n} 0.9 <NA> <NA> FA{n + 1} <NA> <NA>\n" for n in range(50))
    (lab / "day.rttm").write_text("".join(lines))
    daylong("page", "day.rttm", "--out", "day.html")
    with visit(browser, lab / "day.html", viewport={"width": 400, "height": 700}) as page:
        assert page.locator("#legend > span").count() == 50
        assert page.evaluate("document.documentElement.scrollWidth") == 400
        page.evaluate("select(turns.findIndex((turn) => turn[2] === 49))")
        for selector in ("#status", "#no-audio", "#names div:last-child"):
            expect(page.locator(selector)).to_be_in_viewport(ratio=0.9)
        page.focus("#hours")
        page.keyboard.press("ArrowRight")
        wait_until(page, "byId('hours').scrollLeft > 0")


def test_the_view_can_be_moved_while_audio_plays(daylong, lab, browser):
    daylong(*PAGE, "--audio", "audio")
    with visit(browser, DAY) as page:
        page.evaluate("show(35960, 2), playOn(35961.9)")
        wait_until(page, "view.start > 35961")  # It follows the playhead off its edge.
        page.click("#overview", position={"x": 110, "y": 50})
        moved, time = page.evaluate("[view.start, audio.currentTime]")
        wait_until(page, f"audio.currentTime > {time + 0.3}")
        assert page.evaluate("view.start") == moved < 35950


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
        page.click("[data-hour='13']:visible")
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
