"""Fit a head by stochastic gradient descent, in NumPy."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from daylong.algorithms.neural.heads import Head

_HIDDEN = 32
_BATCH = 256
_EPOCHS, _FEWEST_STEPS, _MOST_STEPS = 4, 400, 2000
# A lab annotates few people, and a head that learns faster or drops less learns them by heart.
_RATE, _DROPOUT = 5e-4, 0.5
_MOMENTUM, _MEMORY = 0.9, 0.99  # Adam's two decay rates (Kingma and Ba, 2015)
_SAMPLED = 4096  # rows that give the inputs' scales, and masks drawn for dropout


def fit_head(
    inputs: np.ndarray,
    rows: np.ndarray,
    logits: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
) -> Head:
    """Return the head whose correction of `logits` lowers their weighted cross-entropy.

    It starts from no correction. Time and further memory are bounded, however many rows there are.

    Parameters
    ----------
    inputs : (n, n_inputs)
    rows : (m,)
        The rows of `inputs` to learn from.
    logits, targets, weights : (m, k)
    """
    rng = np.random.default_rng(0)
    sample = inputs[rng.choice(rows, _SAMPLED)].astype(np.float32)
    mean, spread = sample.mean(0), sample.std(0)
    scale = 1 / (spread + 0.1 * spread.mean() + 1e-6)
    masks = scale * (rng.random(sample.shape) > _DROPOUT) / np.float32(1 - _DROPOUT)
    head = _untrained(rng, len(mean), logits.shape[1])
    steps = int(np.clip(_EPOCHS * len(rows) / _BATCH, _FEWEST_STEPS, _MOST_STEPS))
    adam = _Adam(head[2:])
    for step in range(steps):
        batch, first = rng.integers(len(rows), size=_BATCH), rng.integers(_SAMPLED - _BATCH)
        dropped = (inputs[rows[batch]] - mean) * masks[first : first + _BATCH]
        slopes = gradients(head, dropped, logits[batch], targets[batch], weights[batch] / _BATCH)
        adam.descend(slopes, _RATE * min(1, 2 * (1 - step / steps)))
    linear, hidden = scale[:, None] * head.linear, scale[:, None] * head.hidden
    bias, hidden_bias = head.bias - mean @ linear, head.hidden_bias - mean @ hidden
    return Head(head.columns, head.rivals, linear, bias, hidden, hidden_bias, head.readout)


def gradients(
    head: Head, inputs: np.ndarray, logits: np.ndarray, targets: np.ndarray, weights: np.ndarray
) -> list[np.ndarray]:
    """Return the summed cross-entropy's gradient for each of the head's weights, in their order."""
    units = np.maximum(inputs @ head.hidden + head.hidden_bias, 0)
    corrected = logits + inputs @ head.linear + head.bias + units @ head.readout
    errors = weights * (expit(corrected) - targets)
    inner = errors @ head.readout.T * (units > 0)
    return [inputs.T @ errors, errors.sum(0), inputs.T @ inner, inner.sum(0), units.T @ errors]


def _untrained(rng: np.random.Generator, n_inputs: int, n_outputs: int) -> Head:
    shapes = [(n_inputs, n_outputs), n_outputs, (n_inputs, _HIDDEN), _HIDDEN, (_HIDDEN, n_outputs)]
    weights = (np.zeros(shape, np.float32) for shape in shapes)
    head = Head(np.arange(n_outputs), np.zeros(n_outputs, bool), *weights)
    head.hidden[:] = rng.normal(0, n_inputs**-0.5, head.hidden.shape)
    return head


class _Adam:
    def __init__(self, arrays: Sequence[np.ndarray]) -> None:
        self._state = [(array, np.zeros_like(array), np.zeros_like(array)) for array in arrays]
        self._steps = 0

    def descend(self, slopes: Sequence[np.ndarray], rate: float) -> None:
        self._steps += 1
        rate *= (1 - _MEMORY**self._steps) ** 0.5
        for (array, mean, power), slope in zip(self._state, slopes, strict=True):
            mean += (1 - _MOMENTUM) * (slope - mean)
            power += (1 - _MEMORY) * (slope * slope - power)
            array -= rate * mean / (np.sqrt(power) + 1e-8)
