import numpy as np
import pytest
import soundfile
from scipy.signal import butter, sosfilt, welch

from daylong.algorithms.signal import RATE
from daylong.algorithms.signal.bass import lost_bass, with_bass
from daylong.corpora.opening import open_recordings
from daylong.formats.kaldi.datadir import Recording
from daylong.runner.jobs import make_jobs

HISS = np.random.default_rng(0).normal(0, 0.02, 40 * RATE).astype(np.float32)


def high_pass(samples, order=4, hertz=300):
    return sosfilt(butter(order, hertz, "highpass", fs=RATE, output="sos"), samples).astype("f4")


def decibels_below_the_middle(samples, hertz):
    _, power = welch(samples, RATE, nperseg=RATE // 10)
    return 10 * np.log10(power[60:80].mean() / power[hertz // 10])


@pytest.mark.parametrize(("order", "hertz"), [(4, 300), (2, 400), (6, 200)])
def test_a_filtered_background_is_level_again(order, hertz):
    thin = high_pass(HISS, order, hertz)
    restored = with_bass(thin, lost_bass([thin]))
    assert decibels_below_the_middle(thin, 140) > 12
    assert [decibels_below_the_middle(restored, f) for f in (140, 200, 300)] == pytest.approx(
        [-1, -1, -1], abs=3.5
    )


def test_ordinary_brief_and_silent_audio_is_left_alone():
    high_voice = np.sin(np.arange(len(HISS)) * 600 * 2 * np.pi / RATE) * (
        np.arange(len(HISS)) % RATE < 9000
    )
    for samples in (
        HISS,
        HISS + high_voice,
        high_pass(HISS, 2, 80),
        high_pass(HISS)[:RATE],
        0 * HISS,
    ):
        assert lost_bass([samples]) is None
    assert lost_bass([]) is None


def test_the_restored_copy_owes_nothing_to_excluded_audio(tmp_path):
    copies = []
    for name, withdrawn in (("quiet", 0), ("loud", 20)):
        samples = high_pass(HISS)
        samples[10 * RATE : 30 * RATE] = withdrawn * HISS[: 20 * RATE]
        soundfile.write(path := tmp_path / f"{name}.wav", samples, RATE)
        given, excluded = {"day": Recording(str(path))}, {"day": [(10, 30)]}
        opened = open_recordings(given, tmp_path / name, make_jobs(), excluded, restore_bass=True)
        copies.append(soundfile.read(opened.recordings["day"].audio)[0])
    np.testing.assert_array_equal(*copies)
    assert abs(decibels_below_the_middle(copies[0][: 10 * RATE], 140)) < 4


def test_damage_found_while_restoring_leaves_no_audio_behind(tmp_path):
    samples = high_pass(HISS)
    samples[-1] = np.nan
    soundfile.write(path := tmp_path / "day.wav", samples, RATE, "FLOAT")
    given = {"day": Recording(str(path))}
    opened = open_recordings(given, tmp_path / "out", make_jobs(), {}, restore_bass=True)
    assert "NaN" in str(opened.faults["day"])
    assert list(tmp_path.glob("out/blocks/*/*")) == []
