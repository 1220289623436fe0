import re
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr
from browsing import RATE, visit
from hypothesis import given
from hypothesis import strategies as st

from daylong.lab.pages.looks import file_stems

NOISE = np.random.default_rng(0).normal(0, 0.05, 20 * RATE)
FAMILY = ["KCHI", "FA1"] * 7
HALF_CLIPPED = np.r_[NOISE[: 10 * RATE], NOISE[10 * RATE :].clip(-0.02, 0.02) * 49]
# Each recording's sound and speakers, and the flags that it deserves.
CORPUS = {
    "fine": (NOISE, FAMILY, ""),
    "loud": (NOISE.clip(-0.1, 0.1), FAMILY, "clipped"),
    "loud_in_private": (HALF_CLIPPED, FAMILY, ""),
    "phone": (soxr.resample(NOISE[: 10 * RATE], 8000, RATE), FAMILY[:4], "narrow-band"),
    "quiet": (0 * NOISE, [], "silent"),
    "shelf": (NOISE, ["FA1", "MA1"], "no key child"),
    "party": (NOISE, ["KCHI", *(f"FA{n}" for n in range(1, 14))], "many speakers"),
    "torn": (None, FAMILY, "bad audio"),
}


def column(page, number):
    return [
        text.strip()
        for text in page.locator(f"#days tbody tr:visible td:nth-child({number})").all_inner_texts()
    ]


def test_the_index_flags_sorts_and_links(daylong, tmp_path, monkeypatch, browser):
    monkeypatch.chdir(tmp_path)
    Path("turns").mkdir()
    for name, (samples, speakers, _) in CORPUS.items():
        lines = (
            f"SPEAKER {name} 1 {n} 0.9 <NA> <NA> {who} <NA> <NA>\n"
            for n, who in enumerate(speakers)
        )
        Path(f"turns/{name}.rttm").write_text("".join(lines))
        soundfile.write(f"{name}.wav", NOISE if samples is None else samples, RATE)
    Path("torn.wav").write_bytes(Path("torn.wav").read_bytes()[:9999])
    Path("lab.csv").write_text(
        "recording,child,duration_s\n" + "".join(f"{n}.wav,{n},20\n" for n in CORPUS)
    )
    Path("private.uem").write_text("loud_in_private 1 10 20\n")
    options = "--recordings", "lab.csv", "--exclude", "private.uem"
    assert daylong("page", "turns", *options, "--out", "pages").status == 0
    with visit(browser, Path("pages/index.html")) as page:
        flags = dict(zip(column(page, 1), column(page, 2), strict=True))
        assert flags == {name: expected for name, (*_, expected) in CORPUS.items()}
        page.click("text=Speakers >> nth=0")
        assert column(page, 1)[0] == "party"  # 14 sorts above 2
        page.click("text=Speakers >> nth=0")
        assert column(page, 1)[0] == "quiet"
        page.fill("#search", "LOUD")
        page.check("#only-flagged")
        assert column(page, 1) == ["loud"]
        page.click("#days a:visible")
        assert "are clipped" in page.inner_text("#flags")


def test_names_that_nearly_match_get_their_own_pages(daylong, lab):
    names = ["A:b", "a/b", "a:b", "index"]
    lines = (f"SPEAKER {name} 1 0 1 <NA> <NA> FA1 <NA> <NA>\n" for name in names)
    (lab / "all.rttm").write_text("".join(lines))
    *pages, _ = daylong("page", "all.rttm", "--out", "pages").out.splitlines()
    assert [re.search("<h1>(.*)</h1>", Path(p).read_text("utf-8"))[1] for p in pages] == names


@given(
    st.lists(
        st.text("aAéÉ _.:?/", min_size=1, max_size=3) | st.sampled_from(["Index", "nul", "é" * 300])
    )
)
def test_file_names_never_clash_on_any_system(titles):
    names = [f"{stem}.html" for stem in file_stems(titles)]
    assert len({name.casefold() for name in names} - {"index.html", "nul.html"}) == len(titles)
    assert all(len(name.encode()) < 255 and not set(name) & set(" :?/") for name in names)


@pytest.mark.parametrize("title", ["Ana 2024-03-04", "day.1", "Zoë"])
def test_a_plain_title_is_its_own_file_name(title):
    assert file_stems([title]) == [title.replace(" ", "_")]
