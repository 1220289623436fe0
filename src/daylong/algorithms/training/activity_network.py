"""The activity network, which says frame by frame what kinds of voice are heard."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from daylong.algorithms.neural.activity import TRAINED_OUTPUTS
from daylong.algorithms.simulation.bank import SoundBank
from daylong.algorithms.simulation.examples import Examples
from daylong.algorithms.training.layers import Conv, FoldFrequency, Residual, as_image

_EXAMPLES_A_STEP = 16


class ActivityNetwork(nn.Module):
    """Dilated convolutions that see three seconds, and the whole excerpt's mean and maximum."""

    def __init__(self, width: int = 32, n_outputs: int = len(TRAINED_OUTPUTS)) -> None:
        super().__init__()
        wide = 5 * width
        self.local = nn.Sequential(
            Conv(1, width, (5, 5), stride=(2, 2)),
            Conv(width, width, (3, 3), stride=(2, 2)),
            Conv(width, 2 * width, (3, 3), stride=(2, 1)),
            FoldFrequency(),
            Conv(20 * width, wide, (1, 1)),
            *(Residual(Conv(wide, wide, (1, 3), dilation=step)) for step in (1, 2, 4)),
        )
        self.summary = nn.Conv2d(2 * wide, wide, 1)
        self.wide = nn.Sequential(
            *(Residual(Conv(wide, wide, (1, 3), dilation=step)) for step in (8, 16, 3, 1))
        )
        self.head = nn.Conv2d(wide, n_outputs, 1)

    def forward(self, filterbanks: Tensor) -> Tensor:
        """Return the logits, (batch, frames, outputs)."""
        frames = self.local(as_image(filterbanks))
        whole = torch.cat([frames.mean(3, keepdim=True), frames.amax(3, keepdim=True)], 1)
        logits = self.head(self.wide(frames + self.summary(whole).tanh()))
        return logits.flatten(2).transpose(1, 2)


class ActivityTask(nn.Module):
    """Labelling the frames of simulated scenes."""

    def __init__(self, bank: SoundBank, width: int = 32) -> None:
        super().__init__()
        self.examples = Examples(bank)
        self.network = ActivityNetwork(width)

    def forward(self, rng: np.random.Generator, step: int, progress: float) -> Tensor:
        examples = [self.examples.draw(rng, step) for _ in range(_EXAMPLES_A_STEP)]
        filterbanks, targets = (torch.tensor(np.array(x)) for x in zip(*examples, strict=True))
        logits = self.network(filterbanks).float()
        return functional.binary_cross_entropy_with_logits(logits, targets)
