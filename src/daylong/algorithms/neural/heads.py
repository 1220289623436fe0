"""Small networks that correct the activity network's logits, from its inner features."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

# Frames on either side whose answers a head sees, so that it can move boundaries and join turns.
_NEIGHBOURS = np.array([-16, -8, -4, -2, 0, 2, 4, 8, 16])
ABSENT = -8.0  # the logit of an output that the network lacks


class Head(NamedTuple):
    """One hidden layer beside a linear path. What it gives is added to some of the logits."""

    columns: np.ndarray  # (k,) the outputs that it corrects; those past the last are new
    rivals: np.ndarray  # (k,) true for those that only gain what the others among them lose
    linear: np.ndarray  # (n_inputs, k)
    bias: np.ndarray  # (k,)
    hidden: np.ndarray  # (n_inputs, n_hidden)
    hidden_bias: np.ndarray  # (n_hidden,)
    readout: np.ndarray  # (n_hidden, k)

    def correction(self, inputs: np.ndarray) -> np.ndarray:
        units = np.maximum(inputs @ self.hidden + self.hidden_bias, 0)
        return inputs @ self.linear + self.bias + units @ self.readout

    def apply(self, features: np.ndarray, logits: np.ndarray) -> np.ndarray:
        """Return corrected logits, (..., n_frames, n_outputs), with any new outputs last."""
        corrected = _widen(logits, self.columns.max() + 1)
        change = self.correction(head_inputs(features, logits))
        corrected[..., self.columns] = add_among(corrected[..., self.columns], change, self.rivals)
        return corrected

    def scaled(self, factors: np.ndarray) -> Self:
        """Return the head whose correction of each output is so many times this one's."""
        linear, bias, readout = (factors * own for own in (self.linear, self.bias, self.readout))
        return self._replace(linear=linear, bias=bias, readout=readout)

    def select(self, kept: Sequence[int], columns: Sequence[int]) -> Self:
        """Return the head that gives only some of these corrections, to the outputs `columns`."""
        linear, bias, readout = (own[..., kept] for own in (self.linear, self.bias, self.readout))
        rivals = self.rivals[kept]
        return type(self)(
            np.array(columns), rivals, linear, bias, self.hidden, self.hidden_bias, readout
        )


def add_among(logits: np.ndarray, change: np.ndarray, rivals: np.ndarray) -> np.ndarray:
    """Return changed logits, in which the rivals' summed odds are as they were.

    Voice types are rivals, so that a type that nobody annotated loses nothing to those that were.
    """
    changed = logits + change
    if rivals.any():
        before, after = (
            np.exp(own[..., rivals].clip(-60, 60)).sum(-1) for own in (logits, changed)
        )
        changed[..., rivals] += np.log(before / after)[..., None]
    return changed


def head_inputs(features: np.ndarray, logits: np.ndarray) -> np.ndarray:
    """Return each frame's features, then the logits around it, squashed: (..., n_frames, n)."""
    n_frames = logits.shape[-2]
    around = (np.arange(n_frames)[:, None] + _NEIGHBOURS).clip(0, n_frames - 1)
    answers = np.tanh(logits / 4)[..., around, :]
    return np.concatenate([features, answers.reshape(*logits.shape[:-1], -1)], -1)


def _widen(logits: np.ndarray, n_outputs: int) -> np.ndarray:
    """Return a copy with at least `n_outputs` columns. The added ones say no."""
    added = np.full((*logits.shape[:-1], max(n_outputs - logits.shape[-1], 0)), ABSENT)
    return np.concatenate([logits, added], -1, dtype=np.float32)
