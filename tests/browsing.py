"""Chromium, for the tests of pages."""

import shutil
from contextlib import contextmanager

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

# The first lets a test, though no page, read the sound of a local file as it is played.
OPTIONS = ["--allow-file-access-from-files", "--autoplay-policy=no-user-gesture-required"]
RATE = 16000
TAP = f"""() => {{
  const context = new AudioContext({{ sampleRate: {RATE} }});
  const tap = context.createScriptProcessor(8192, 1, 1);
  window.tapped = [];
  tap.onaudioprocess = ({{ inputBuffer }}) => tapped.push([...inputBuffer.getChannelData(0)]);
  context.createMediaElementSource(document.querySelector("audio")).connect(tap).connect(context.destination);
  window.keptAlive = tap;
}}"""


@contextmanager
def chromium():
    names = ("chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None) or pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OPTIONS)


@contextmanager
def visit(browser, path, **options):
    """Open a file offline. A script error, a dialog or a request for the network fails the test."""
    page, faults = browser.new_page(offline=True, **options), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda r: r.url.startswith(("file:", "data:", "blob:")) or faults.append(r))
    page.goto(path.resolve().as_uri())
    yield page
    page.close()
    assert faults == []


def wait_until(page, condition):
    """Playwright's own waiting uses `eval`, which the pages forbid."""
    for _ in range(600):
        if page.evaluate(condition):
            return
        page.wait_for_timeout(50)
    pytest.fail(f"never true: {condition}")


def start_listening(page):
    page.evaluate(TAP)


def pitches_played(page):
    """Return the pitch, to 100 Hz, of each 20 ms that has really sounded since the last call."""
    wait_until(page, f"tapped.length >= {page.evaluate('tapped.length') + 2}")
    text = page.evaluate("tapped.splice(0).flat().map((x) => Math.round(1e4 * x)).join()")
    samples = np.array(text.split(","), float) / 1e4
    frames = samples[: len(samples) // 320 * 320].reshape(-1, 320)
    sounding = frames[np.mean(np.abs(frames) > 0.01, axis=1) > 0.8]
    peaks = np.abs(np.fft.rfft(sounding * np.hanning(320), 1600)).argmax(axis=1) * RATE / 1600
    return np.rint(peaks / 100).astype(int) * 100


def tones(seconds, stretches, rate=RATE):
    """Return silence with a tone in each (start, end, hertz)."""
    samples = np.zeros(round(seconds * rate), np.float32)
    for start, end, hertz in stretches:
        times = np.arange(round(start * rate), round(end * rate))
        samples[times] = 0.3 * np.sin(2 * np.pi * hertz * times / rate)
    return samples
