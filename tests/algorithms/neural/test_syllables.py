import io
import subprocess

import numpy as np
import pytest
import soundfile
from scipy.signal import resample_poly

from daylong.algorithms.neural.syllables import syllables_per_tick
from daylong.algorithms.signal.features import FbankSettings, log_mel
from daylong.formats.models.networks import open_network
from daylong.formats.models.syllable_network import find_syllable_network

SWAHILI = "mama anapika chakula jikoni na baba anasoma kitabu sebuleni kila siku"  # 28 syllables


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    """That of a model which has none of its own."""
    return open_network(find_syllable_network(tmp_path_factory.mktemp("model")))


def count(network, samples):
    return syllables_per_tick(network, log_mel(samples, FbankSettings())).sum()


@pytest.mark.parametrize("n_ticks", [1, 2, 301, 3000, 3001, 6555])
def test_windows_give_what_the_whole_does(network, n_ticks):
    rng = np.random.default_rng(0)
    filterbanks = rng.normal(size=(n_ticks, 80)) + rng.normal(0, 3, n_ticks).cumsum()[:, None] % 9
    whole = network(filterbanks[None])[0].repeat(2)[:n_ticks] / 2
    np.testing.assert_allclose(syllables_per_tick(network, filterbanks), whole, atol=1e-4)


def test_silence_and_hiss_have_hardly_any(network):
    assert count(network, np.zeros(0)) == 0
    assert count(network, np.zeros(160_000)) < 3  # Ten seconds of talk have about 45.
    assert count(network, np.random.default_rng(0).normal(0, 0.1, 160_000)) < 3


@pytest.mark.parametrize("words_a_minute", [150, 200])
def test_a_synthetic_sentence_counts_alike_fast_or_faint(network, program, words_a_minute):
    command = [program("espeak-ng"), "--stdout", "-v", "sw", "-s", str(words_a_minute), SWAHILI]
    samples, rate = soundfile.read(io.BytesIO(subprocess.check_output(command)))
    samples = resample_poly(samples, 16000, rate)
    samples += np.random.default_rng(0).normal(0, 0.003, len(samples))
    assert count(network, samples) == pytest.approx(28, rel=0.2)
    assert count(network, samples / 30) == pytest.approx(count(network, samples), rel=1e-3)
