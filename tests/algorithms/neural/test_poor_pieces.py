import numpy as np
import pytest

from daylong.algorithms.neural import pieces
from daylong.algorithms.neural.evidence import Pieces
from daylong.algorithms.neural.scales import Variation
from daylong.algorithms.neural.speaker_settings import SpeakerSettings


def noise_of_one_voice(tail_seconds):
    """Each breath is two pieces of a second, and perhaps a scrap that holds no voice."""
    rng, settings = np.random.default_rng(0), SpeakerSettings()
    voice = rng.normal(size=64)
    vectors = (voice + 0.8 * rng.normal(size=(200, 3, 64))) * [[1], [1], [0]]
    vectors[:, 2] = rng.normal(size=(200, 64))
    edges = 5.0 * np.arange(200)[:, None] + [0, 1, 2, 2 + tail_seconds]
    kept = 3 if tail_seconds else 2
    spans = np.stack([edges[:, :kept], edges[:, 1 : kept + 1]], axis=2).reshape(-1, 2)
    cues = np.zeros((len(spans), pieces.N_CUES))
    cues[:, pieces.SPEECH] = 1
    speech = Pieces(spans, cues, vectors[:, :kept].reshape(-1, 64))
    return Variation.of(speech, settings).scales(settings).noise


def test_scraps_of_speech_do_not_shrink_the_scale():
    assert noise_of_one_voice(0.1) == pytest.approx(noise_of_one_voice(0), rel=0.05)
