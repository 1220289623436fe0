"""Train the activity network's upper layers further, on annotated frames."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import expit

from daylong.algorithms.adaptation.backprop import Arrays, run
from daylong.algorithms.adaptation.grafting import Layers
from daylong.algorithms.adaptation.parts import Amounts
from daylong.algorithms.neural import activity

_ANNOTATED, _REHEARSED = 8, 3  # examples in a step
_EXAMPLE_FRAMES = 192
# Steps for up to an hour of annotation. More takes more, as its square root.
_STEPS, _MOST_STEPS, _MOST_EPOCHS = 125, 600, 10
# The first layer reads the spectrum, where a recorder differs, and the last gives the answers.
# Those between would learn a lab's few people by heart, so they learn slowly.
_OUTER_RATE, _INNER_RATE = 4e-3, 5e-4
_WARM_UP = 0.05  # share of the steps
_MOMENTUM, _MEMORY = 0.9, 0.99  # Adam's two decay rates (Kingma and Ba, 2015)


def count_steps(seconds: float) -> int:
    """Return the steps in which to learn from so much annotation."""
    an_epoch = seconds / activity.FRAME_SECONDS / (_ANNOTATED * _EXAMPLE_FRAMES)
    return round(min(_STEPS * max(seconds / 3600, 1) ** 0.5, _MOST_STEPS, _MOST_EPOCHS * an_epoch))


def tune(
    upper: Layers,
    clips: Sequence[Callable[[], np.ndarray]],
    rehearsal: Sequence[np.ndarray],
    offsets: np.ndarray,
    steps: int,
) -> Arrays:
    """Return the upper layers' weights after learning from the clips.

    Parameters
    ----------
    clips
        Each loads its `Hearing.frames`. Only a few are held at a time.
    rehearsal
        The frames of scenes without annotations.
    offsets : (N_OUTPUTS,)
        What the settings add to each logit.
    """
    lengths = np.array([len(load()) for load in clips])
    rng, amounts = np.random.default_rng(lengths), Amounts.of(load()["targets"] for load in clips)
    weights = {name: array.copy() for name, array in upper.weights.items()}
    adam = _Adam(weights, upper)
    for step in range(steps):
        chosen = rng.choice(len(clips), _ANNOTATED, p=lengths / lengths.sum()).tolist()
        sounds = [clips[number]() for number in chosen]
        sounds += [rehearsal[number] for number in rng.choice(len(rehearsal), _REHEARSED).tolist()]
        frames = np.array([_excerpt(rng, sound) for sound in sounds])
        given = weights | {upper.spectrum: frames["spectrum"].astype(np.float32)}
        logits, gradients = run(upper.operations, given, adam.rates)
        targets, importance = lesson(frames["targets"], frames["logits"], offsets, amounts)
        errors = importance * (expit(logits + offsets) - targets) / logits.size
        progress = (step + 0.5) / steps
        adam.descend(gradients(errors.astype(np.float32)), min(progress / _WARM_UP, 1 - progress))
    return weights


def lesson(
    annotated: np.ndarray, original: np.ndarray, offsets: np.ndarray, amounts: Amounts
) -> tuple[np.ndarray, np.ndarray]:
    """Return targets and their weights, (..., N_OUTPUTS), from annotations and original logits.

    Where the annotations say nothing, or too little to learn from, the original's answers are the
    targets, if it has that output.
    """
    targets = annotated.copy()
    types = targets[..., activity.TYPES]
    types[targets[..., activity.SPEECH] == 0] = 0
    is_known = np.isfinite(targets) & amounts.teachable
    importance = 1.0 * (is_known | (original != activity.NEVER))
    importance[..., activity.TYPES] *= amounts.balance(np.nan_to_num(types))
    return np.where(is_known, targets, expit(original + offsets)), importance


def _excerpt(rng: np.random.Generator, clip: np.ndarray) -> np.ndarray:
    """Start anywhere, and go round at the end, so that every frame is drawn equally often."""
    return clip[(rng.integers(len(clip)) + np.arange(_EXAMPLE_FRAMES)) % len(clip)]


class _Adam:
    """Changes kernels, gains and biases in place. Normalisations keep their means and variances."""

    def __init__(self, weights: Arrays, upper: Layers) -> None:
        layers = [step.inputs[1:3] for step in upper.operations if step.inputs[-1] in weights]
        reader, its_norm, *_, last = layers
        self.rates = {name: _INNER_RATE for names in layers for name in names}
        self.rates |= dict.fromkeys([*reader, *its_norm, *last], _OUTER_RATE)
        self._moments = {name: np.zeros((2, *weights[name].shape), "f") for name in self.rates}
        self._weights, self._steps = weights, 0

    def descend(self, gradients: Arrays, share: float) -> None:
        """Take a step at a `share` of the rates."""
        self._steps += 1
        share *= (1 - _MEMORY**self._steps) ** 0.5 / (1 - _MOMENTUM**self._steps)
        for name, gradient in gradients.items():
            mean, power = self._moments[name]
            mean += (1 - _MOMENTUM) * (gradient - mean)
            power += (1 - _MEMORY) * (gradient * gradient - power)
            self._weights[name] -= share * self.rates[name] * mean / (np.sqrt(power) + 1e-8)
