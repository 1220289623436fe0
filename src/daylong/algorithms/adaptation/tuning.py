"""Fine-tune the whole activity network on annotated frames. This alone needs PyTorch."""

import numpy as np
import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional

from daylong.algorithms.training.activity_network import ActivityNetwork
from daylong.algorithms.training.exporting import load_weights, to_onnx
from daylong.algorithms.training.trainer import Trainer

_EXAMPLES, _EXAMPLE_FRAMES = 12, 192  # in a step
_EPOCHS, _FEWEST_STEPS, _MOST_STEPS = 5, 40, 400
_RATE = 0.15  # of that at which the network was trained


def tune(
    exported: bytes,
    filterbanks: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    offsets: np.ndarray,
) -> bytes:
    """Return an ONNX network, trained further. Outputs beyond its own are added.

    Parameters
    ----------
    filterbanks : (n_frames, ticks in a frame, n_bins)
    targets, weights : (n_frames, n_outputs)
    offsets : (n_outputs,)
        What the settings add to each logit.
    """
    torch.manual_seed(0)
    network = ActivityNetwork(_width(exported), targets.shape[1])
    with torch.no_grad():  # A new output starts from how often it is annotated.
        network.head.weight.zero_()
        network.head.get_parameter("bias").copy_(torch.tensor(targets.mean(0)).logit(1e-4))
        load_weights(network, exported)
    steps = _EPOCHS * len(targets) // (_EXAMPLES * _EXAMPLE_FRAMES)
    steps = min(max(steps, _FEWEST_STEPS), _MOST_STEPS)
    task = _Task(network, (filterbanks, targets, weights), offsets)
    Trainer(task, steps, _RATE).advance(steps)
    return to_onnx(network)


def _width(exported: bytes) -> int:
    graph = onnx.load_from_string(exported).graph
    kernel = next(node.input[1] for node in graph.node if node.op_type == "Conv")
    return next(array.dims[0] for array in graph.initializer if array.name == kernel)


class _Task(nn.Module):
    def __init__(
        self, network: nn.Module, frames: tuple[np.ndarray, ...], offsets: np.ndarray
    ) -> None:
        super().__init__()
        self.network, self.frames, self.offsets = network, frames, torch.tensor(offsets)

    def forward(self, rng: np.random.Generator, step: int, progress: float) -> Tensor:
        starts = rng.integers(len(self.frames[0]), size=(_EXAMPLES, 1))
        rows = (starts + np.arange(_EXAMPLE_FRAMES)) % len(self.frames[0])
        filterbanks, targets, weights = (torch.tensor(own[rows]).float() for own in self.frames)
        logits = self.network(filterbanks.flatten(1, 2))[1].float() + self.offsets
        return functional.binary_cross_entropy_with_logits(logits, targets, weights)
