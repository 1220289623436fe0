"""Each piece's voice type: the activity network's, as corrected by its x-vector."""

import numpy as np

from daylong.algorithms.neural.evidence import Pieces, unit_length


def type_features(speech: Pieces) -> np.ndarray:
    """Return the network's four log shares, then a constant, the loudness and the voice."""
    extras = (np.ones(len(speech.spans)), speech.levels / 10, 3 * unit_length(speech.vectors))
    return np.column_stack([np.log(speech.type_shares + 0.01), *extras])


def type_probabilities(features: np.ndarray, correction: np.ndarray | None) -> np.ndarray:
    """Return (n, 4) probabilities. `correction`, (n_features, 4), is the model's."""
    return softmax(features[:, :4] + (0 if correction is None else features @ correction))


def softmax(scores: np.ndarray) -> np.ndarray:
    odds = np.exp(scores - scores.max(1, keepdims=True))
    return odds / odds.sum(1, keepdims=True)
