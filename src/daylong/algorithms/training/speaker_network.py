"""The x-vector network, which turns a second or two of filterbanks into a vector."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from daylong.algorithms.signal.features import FbankSettings, log_mel
from daylong.algorithms.simulation.acoustics import at_level
from daylong.algorithms.simulation.bank import SoundBank
from daylong.algorithms.training.layers import Conv, FoldFrequency, Residual, as_image

# Each speed makes a new speaker. Most are faster, since corpora lack high voices.
_SPEEDS = (0.9, 1.0, 1.125, 1.25, 1.4)
_EXAMPLE_SAMPLES = (9600, 12800, 16000, 19200, 25600, 32000)
_EXAMPLES_A_SPEED = 8
_MARGIN, _SCALE, _PAIR_SCALE = 0.2, 24.0, 12.0


class SpeakerNetwork(nn.Module):
    """Convolutions over the spectrogram, then over time, then attentive statistics pooling."""

    def __init__(self, width: int = 32, dimension: int = 128) -> None:
        super().__init__()
        wide = 8 * width
        self.frames = nn.Sequential(
            Conv(1, width, (5, 5), stride=(2, 2)),
            Conv(width, width * 3 // 2, (3, 3), stride=(2, 2)),
            Residual(Conv(width * 3 // 2, width * 3 // 2, (3, 3))),
            Conv(width * 3 // 2, width * 5 // 2, (3, 3), stride=(2, 1)),
            FoldFrequency(),
            Conv(10 * (width * 5 // 2), wide, (1, 1)),
            *(Residual(Conv(wide, wide, (1, 3), dilation=step)) for step in (1, 2, 1)),
            Conv(wide, 2 * wide, (1, 1)),
        )
        self.attention = nn.Linear(2 * wide, 1)
        self.vector = nn.Sequential(
            nn.BatchNorm1d(4 * wide, momentum=0.03),
            nn.Linear(4 * wide, dimension, bias=False),
            nn.BatchNorm1d(dimension, affine=False, momentum=0.03),
        )

    def forward(self, filterbanks: Tensor) -> Tensor:
        frames = self.frames(as_image(filterbanks)).flatten(2).transpose(1, 2)
        weights = self.attention(frames).softmax(1).transpose(1, 2)
        mean, square = (weights @ frames).float(), (weights @ (frames * frames)).float()
        spread = (square - mean * mean).clamp(min=1e-3).sqrt()
        return self.vector(torch.cat([mean, spread], 2).flatten(1))


class SpeakerTask(nn.Module):
    """Naming the speaker of a noisy excerpt, and pairing it with another excerpt of theirs.

    Naming (an additive-margin softmax) gives the better vectors in the end, but starts slowly
    with thousands of speakers. Pairing teaches from the first step.
    """

    def __init__(self, bank: SoundBank, width: int = 32, dimension: int = 128) -> None:
        super().__init__()
        self.bank = bank
        self.network = SpeakerNetwork(width, dimension)
        self.centres = nn.Parameter(torch.randn(len(bank.voices) * len(_SPEEDS), dimension) / 30)

    def forward(self, rng: np.random.Generator, step: int, progress: float) -> Tensor:
        voices = self.bank.pick(rng, 2 * len(_SPEEDS) * _EXAMPLES_A_SPEED)
        voices = voices.reshape(2, len(_SPEEDS), _EXAMPLES_A_SPEED)
        # Small batches stay in the processor's cache, and each can have its own length.
        batches = [self.network(self._draw(rng, batch)) for batch in (*voices, *voices)]
        vectors = functional.normalize(torch.cat(batches).float())
        speakers = voices * len(_SPEEDS) + np.arange(len(_SPEEDS))[:, None]
        labels, rows = torch.from_numpy(speakers.ravel()).repeat(2), torch.arange(len(vectors))

        naming = (vectors @ functional.normalize(self.centres).T).float() * _SCALE
        naming[rows, labels] -= _SCALE * _MARGIN * min(1, 2 * progress)
        partners = rows.roll(len(rows) // 2)
        no_rival = labels[:, None] == labels
        no_rival[rows, partners] = False
        pairing = ((vectors @ vectors.T).float() * _PAIR_SCALE).masked_fill(no_rival, -torch.inf)
        cost = functional.cross_entropy
        return cost(naming, labels) / 2 + cost(pairing, partners)

    def _draw(self, rng: np.random.Generator, voices: np.ndarray) -> Tensor:
        """Return the filterbanks of an excerpt of each voice, given as a row for each speed."""
        bank, n_samples = self.bank, int(rng.choice(_EXAMPLE_SAMPLES))
        signals = [
            bank.in_rooms(rng, bank.excerpts(rng, group, round(n_samples * speed)), n_samples)
            for group, speed in zip(voices, _SPEEDS, strict=True)
        ]
        noisy = at_level(bank.disturb(rng, np.concatenate(signals)), -30)
        return torch.from_numpy(log_mel(noisy, FbankSettings()))
