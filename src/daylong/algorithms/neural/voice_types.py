"""Each piece's voice type: the activity network's, as corrected by a lab's own annotations."""

import numpy as np

from daylong.algorithms.neural.evidence import Pieces, unit_length

_RIDGE = 3.0  # seconds of speech that hold each weight at zero


def type_features(heard: Pieces) -> np.ndarray:
    """Return the network's four log shares, then a constant, the loudness and the voice."""
    extras = (np.ones(len(heard.spans)), heard.levels / 10, 3 * unit_length(heard.vectors))
    return np.column_stack([np.log(heard.type_shares + 0.01), *extras])


def type_probabilities(features: np.ndarray, correction: np.ndarray | None) -> np.ndarray:
    """Return (n, 4) probabilities. `correction`, (n_features, 4), is from `fit_correction`."""
    return softmax(features[:, :4] + (0 if correction is None else features @ correction))


def fit_correction(features: np.ndarray, types: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """Fit a logistic regression that leaves the network alone where annotations say nothing."""
    from scipy.optimize import minimize

    targets = np.eye(4)[types]

    def cost(flat: np.ndarray) -> tuple[float, np.ndarray]:
        probabilities = type_probabilities(features, flat.reshape(-1, 4))
        misfit = -seconds @ np.log(np.vecdot(probabilities, targets) + 1e-300)
        slope = features.T @ (seconds[:, None] * (probabilities - targets))
        return misfit + _RIDGE * flat @ flat, slope.ravel() + 2 * _RIDGE * flat

    start = np.zeros(4 * features.shape[1])
    return minimize(cost, start, jac=True, method="L-BFGS-B").x.reshape(-1, 4)


def softmax(scores: np.ndarray) -> np.ndarray:
    odds = np.exp(scores - scores.max(1, keepdims=True))
    return odds / odds.sum(1, keepdims=True)
