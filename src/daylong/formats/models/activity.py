"""A model's activity network, with the heads that `daylong adapt` has added to it."""

from collections.abc import Callable
from itertools import count, takewhile
from pathlib import Path

import numpy as np

from daylong.algorithms.neural.heads import Head
from daylong.algorithms.neural.segmentation import Network
from daylong.formats.models.networks import ACTIVITY, open_network, open_outputs
from daylong.formats.models.parts import load_part


def open_activity(model: Path) -> Network:
    """Return the function from filterbanks to logits, whose columns are the model's `outputs`."""
    if not head_files(model):
        return open_network(model / ACTIVITY)
    network = open_inner(model)
    return lambda filterbanks: network(filterbanks)[1]


def open_inner(model: Path) -> Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]:
    """Return the function from filterbanks to the inner features and the logits."""
    network = open_outputs(model / ACTIVITY)
    heads = [load_part(path, Head) for path in head_files(model)]

    def run(filterbanks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        outputs = network(filterbanks)
        features, logits = outputs[0], outputs[-1]  # A network of format 1 has only the logits.
        for head in heads:
            logits = head.apply(features, logits)
        return features, logits

    return run


def head_file(model: Path, number: int) -> Path:
    return model / f"head{number}.npz"


def head_files(model: Path) -> list[Path]:
    """Return the heads in the order in which they apply: one for each time it was adapted."""
    return list(takewhile(Path.exists, (head_file(model, number) for number in count(1))))
