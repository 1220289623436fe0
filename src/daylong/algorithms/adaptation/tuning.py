"""Train the activity network's upper layers further, on annotated frames."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import expit, logit

from daylong.algorithms.adaptation.backprop import Arrays, run
from daylong.algorithms.adaptation.grafting import Layers
from daylong.algorithms.adaptation.parts import Amounts, by_tick
from daylong.algorithms.neural import activity
from daylong.algorithms.neural.segmentation import Network

_ANNOTATED, _REHEARSED = 8, 3  # examples in a step
# Steps grow as the square root of the annotation, which is heard about three times if an hour long.
_STEPS_FOR_AN_HOUR, _MOST_STEPS = 170, 800
# The first layer reads the spectrum, where a recorder differs, and the last gives the answers.
# Those between would learn a lab's few people by heart, so they learn slowly.
_OUTER_RATE, _INNER_RATE = 4e-3, 4e-4
_WARM_UP = 0.05  # share of the steps
_MOMENTUM, _MEMORY = 0.9, 0.99  # Adam's two decay rates (Kingma and Ba, 2015)


def tune(
    lower: Network,
    upper: Layers,
    clips: Sequence[Callable[[], np.ndarray]],
    rehearsal: np.ndarray,
    offsets: np.ndarray,
) -> Arrays:
    """Return the upper layers' weights after learning from the clips.

    Parameters
    ----------
    clips
        Each loads an array of `parts.FRAME`. Only a few are held at a time.
    rehearsal : (n_scenes, n_frames) of `parts.FRAME`
        Scenes without annotations. Excerpts of the clips are cut as long.
    offsets : (N_OUTPUTS,)
        What the settings add to each logit.
    """
    rng, lengths = np.random.default_rng(0), np.array([len(load()) for load in clips])
    amounts = Amounts.of(load()["targets"] for load in clips)
    weights = {name: array.copy() for name, array in upper.weights.items()}
    # An output that the network lacks starts from how often it is annotated.
    biases = weights[upper.operations[-1].inputs[-1]]
    is_new = amounts.teachable & (biases == activity.NEVER)
    biases[is_new] = logit(amounts.shares[is_new])
    hours = lengths.sum() * activity.FRAME_SECONDS / 3600
    steps, adam = min(round(_STEPS_FOR_AN_HOUR * hours**0.5), _MOST_STEPS), _Adam(weights, upper)
    for step in range(steps):
        chosen = rng.choice(len(clips), _ANNOTATED, p=lengths / lengths.sum())
        excerpts = [_excerpt(rng, clips[number](), rehearsal.shape[1]) for number in chosen]
        frames = np.concatenate([excerpts, rng.choice(rehearsal, _REHEARSED)])
        spectrum = lower(by_tick(frames))
        logits, gradients = run(upper.operations, weights | {upper.spectrum: spectrum}, adam.rates)
        targets, importance = lesson(frames["targets"], frames["logits"] + offsets, amounts)
        errors = importance * (expit(logits + offsets) - targets) / logits.size
        progress = (step + 0.5) / steps
        adam.descend(gradients(errors.astype(np.float32)), min(progress / _WARM_UP, 1 - progress))
    return weights


def lesson(
    annotated: np.ndarray, original: np.ndarray, amounts: Amounts
) -> tuple[np.ndarray, np.ndarray]:
    """Return the targets and the weight of each, given annotations and the original's logits.

    All are (..., N_OUTPUTS). Where the annotations say nothing, or too little to learn from, the
    original's answers are the targets.
    """
    targets, importance = annotated.copy(), np.ones_like(annotated)
    types = targets[..., activity.TYPES]
    types[targets[..., activity.SPEECH] == 0] = 0
    importance[..., activity.TYPES] = amounts.balance(np.nan_to_num(types))
    is_known = np.isfinite(targets) & amounts.teachable
    return np.where(is_known, targets, expit(original)), importance


def _excerpt(rng: np.random.Generator, clip: np.ndarray, n_frames: int) -> np.ndarray:
    """Start anywhere, and go round at the end, so that every frame is drawn equally often."""
    return clip[(rng.integers(len(clip)) + np.arange(n_frames)) % len(clip)]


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
