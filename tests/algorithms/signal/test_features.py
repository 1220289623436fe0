import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from daylong.algorithms.signal.features import (
    FbankSettings,
    MfccSettings,
    count_frames,
    log_mel,
    mfcc,
    mfcc_of_each,
)
from daylong.algorithms.signal.frames import add_deltas, sliding_cmn
from daylong.algorithms.signal.vad import runs


def noise(*shape):
    return np.random.default_rng(0).uniform(-0.2, 0.3, shape).astype(np.float32)


def literal_log_mel(samples):
    def mel(hertz):
        return 1127 * np.log(1 + hertz / 700)

    padded = np.pad(samples.astype(float) * 32768, (120, 400), "symmetric")
    corners, bins = np.linspace(mel(20), mel(8000), 25), mel(np.arange(256) * 16000 / 512)
    filters = [np.interp(bins, corners[k : k + 3], [0, 1, 0]) for k in range(23)]
    for frame in range((len(samples) + 80) // 160):
        x = padded[160 * frame : 160 * frame + 400]
        x = x - x.mean()
        x = (x - 0.97 * np.r_[x[0], x[:-1]]) * np.hamming(400)
        yield np.log(filters @ abs(np.fft.fft(x, 512)[:256]) ** 2)


@pytest.mark.parametrize("length", [80, 119, 400, 23_456])
def test_log_mel_is_the_literal_formula(length):
    found = log_mel(noise(length), FbankSettings(num_mel_bins=23, window_type="hamming"))
    np.testing.assert_allclose(found, list(literal_log_mel(noise(length))), atol=1e-3)


@given(st.integers(0, 2000), st.booleans())
def test_a_batch_gives_what_each_signal_does(length, snip_edges):
    signals, settings = noise(2, 3, length), MfccSettings(snip_edges=snip_edges)
    cepstra = mfcc(signals, settings)
    assert cepstra.shape == (2, 3, count_frames(length, settings), 24)
    np.testing.assert_allclose(cepstra[1, 2], mfcc(signals[1, 2], settings), atol=1e-3)


@given(st.lists(st.integers(0, 1500), max_size=4), st.booleans(), st.sampled_from([10, 12.5, 25]))
def test_signals_laid_end_to_end_do_not_mix(lengths, snip_edges, frame_shift):
    signals = [noise(length) for length in lengths]
    settings = MfccSettings(snip_edges=snip_edges, frame_shift=frame_shift, window_type="hamming")
    for signal, cepstra in zip(signals, mfcc_of_each(signals, settings), strict=True):
        np.testing.assert_allclose(cepstra, mfcc(signal, settings), atol=1e-3)


def test_dither_gives_digital_silence_the_energy_of_one_step():
    np.testing.assert_allclose(mfcc(np.zeros(8000), MfccSettings())[:, 0], np.log(400), atol=0.4)
    assert np.isfinite(mfcc(np.zeros(8000), MfccSettings(dither=0))).all()


@given(st.integers(1, 30), st.integers(1, 3))
def test_deltas_are_regression_slopes_with_repeated_edges(length, window):
    features, steps = noise(length, 2), range(-window, window + 1)

    def slope(frame, order):
        if order == 0:
            return features[min(max(frame, 0), length - 1)]
        return sum(j * slope(frame + j, order - 1) for j in steps) / sum(j * j for j in steps)

    expected = [np.concatenate([slope(t, order) for order in range(3)]) for t in range(length)]
    np.testing.assert_allclose(add_deltas(features, 2, window), expected, atol=1e-6)


@given(st.integers(1, 40), st.integers(2, 20))
def test_the_normalising_window_slides_inward_at_the_edges(length, window):
    features = noise(length, 3)
    starts = [max(0, min(frame - window // 2, length - window)) for frame in range(length)]
    means = [features[start : start + window].mean(0) for start in starts]
    np.testing.assert_allclose(sliding_cmn(features, window), features - means, atol=1e-6)


def test_runs():
    assert runs(np.array([1, 1, 0, 0, 1, 0, 1], bool)).tolist() == [[0, 2], [4, 5], [6, 7]]


@pytest.mark.parametrize(
    "fault", [{"num_ceps": 31}, {"sample_frequency": 8000}, {"frame_shift": 0}, {"dither": -1}]
)
def test_impossible_settings(fault):
    with pytest.raises(ValueError, match="must"):
        MfccSettings(**fault)
