import numpy as np

from daylong.algorithms.neural import pieces
from daylong.algorithms.neural.evidence import Pieces
from daylong.algorithms.neural.voice_types import type_features, type_probabilities
from daylong.algorithms.simulation.type_probe import fit_correction


def test_vectors_settle_the_kind_and_leave_the_key_child_to_the_network():
    rng, types = np.random.default_rng(0), np.arange(200) % 4
    vectors = np.eye(8)[[0, 0, 1, 2]][types] + rng.normal(0, 0.1, (200, 8))
    cues = np.zeros((200, pieces.N_CUES))
    cues[:, pieces.TYPES] = 0.4, 0.1, 0.3, 0.2
    speech = Pieces(np.arange(400.0).reshape(-1, 2), cues, vectors)
    found = type_probabilities(type_features(speech), fit_correction(vectors, types))
    assert (found.argmax(1) == np.array([0, 0, 2, 3])[types]).all()
    np.testing.assert_allclose(found[:, 0] / found[:, 1], 0.41 / 0.11, rtol=1e-3)
