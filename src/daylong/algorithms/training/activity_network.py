"""The activity network, which says frame by frame what kinds of voice are heard."""

from functools import lru_cache

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from daylong.algorithms.neural.activity import FRAME_SECONDS, TRAINED_OUTPUTS, frame_targets
from daylong.algorithms.signal.features import FbankSettings, log_mel
from daylong.algorithms.simulation import scenes
from daylong.algorithms.simulation.bank import SoundBank
from daylong.algorithms.training.layers import Conv, FoldFrequency, Residual, as_image
from daylong.turns import VoiceType, merge_turns

_BINS = FbankSettings().num_mel_bins
_SCENE_SECONDS = 10
_EXAMPLE_FRAMES = 192
_POOL = 500  # scenes from which a step draws; three of them are new
_SCENES_A_STEP = 16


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

    def forward(self, filterbanks: Tensor) -> tuple[Tensor, Tensor]:
        """Return the inner features, of a middle and the last layer, and the logits."""
        frames = self.local(as_image(filterbanks))
        whole = torch.cat([frames.mean(3, keepdim=True), frames.amax(3, keepdim=True)], 1)
        last = self.wide(frames + self.summary(whole).tanh())
        inner, logits = torch.cat([frames, last], 1), self.head(last)
        return inner.flatten(2).transpose(1, 2), logits.flatten(2).transpose(1, 2)


class ActivityTask(nn.Module):
    """Labelling the frames of simulated scenes.

    Simulating costs more than learning, so a scene is heard several times: each time under other
    noise and another microphone, both applied to its mel energies.
    """

    def __init__(self, bank: SoundBank, width: int = 32) -> None:
        super().__init__()
        self.bank = bank
        self.network = ActivityNetwork(width)
        self.scene = lru_cache(2 * _POOL)(self._scene)
        self.noise = lru_cache(2 * _POOL)(self._noise)

    def forward(self, rng: np.random.Generator, step: int, progress: float) -> Tensor:
        examples = [self._draw(rng, step) for _ in range(_SCENES_A_STEP)]
        filterbanks, targets = (torch.tensor(np.array(x)) for x in zip(*examples, strict=True))
        logits = self.network(filterbanks)[1].float()
        return functional.binary_cross_entropy_with_logits(logits, targets)

    def _draw(self, rng: np.random.Generator, step: int) -> tuple[np.ndarray, np.ndarray]:
        voices, targets = self.scene(3 * step + int(rng.integers(_POOL)))
        # A random start lets an example open in the middle of a turn.
        first = rng.integers(len(targets) - _EXAMPLE_FRAMES + 1)
        hops = len(voices) // len(targets)
        voices = voices[first * hops :][: _EXAMPLE_FRAMES * hops]
        heard = voices
        for number in step // 2 + rng.integers(_POOL, size=1 + (rng.random() < 0.25)):
            noise = _disguised(rng, self.noise(int(number)), len(voices))
            heard = heard + noise * np.float32(10 ** (rng.triangular(-50, -20, -11) / 10))
        return np.log(heard * _colour(rng, 0.4)), targets[first:][:_EXAMPLE_FRAMES]

    def _scene(self, number: int) -> tuple[np.ndarray, np.ndarray]:
        rng = np.random.default_rng([0, number, 1])
        if rng.random() < 0.2:
            types = [VoiceType.WOMAN, VoiceType.MAN]
            pace, pause = (rng.uniform(1.2, 4), rng.uniform(0.1, 0.6)), 0.4
        else:
            types = [VoiceType.OTHER_CHILD, VoiceType.WOMAN] * 3 + [VoiceType.MAN] * 2
            pace, pause = (rng.uniform(0.7, 1.4), rng.uniform(0.2, 1.6)), 0.25
        present = [types[i] for i in rng.integers(len(types), size=rng.integers(1, 5))]
        if VoiceType.OTHER_CHILD in types and rng.random() < 0.6:
            present = [VoiceType.KEY_CHILD, *present[: rng.integers(4)]]
        people = scenes.cast(rng, self.bank, present if rng.random() < 0.95 else [])
        style = scenes.Style(*pace, rng.uniform(0, 0.7), pause)
        audio, turns = scenes.perform(rng, self.bank, people, style, _SCENE_SECONDS)
        turns = merge_turns(turns, 0.8 * pause)
        n_frames = round(_SCENE_SECONDS / FRAME_SECONDS)
        return _mel_energies(audio), frame_targets(turns, n_frames, TRAINED_OUTPUTS)

    def _noise(self, number: int) -> np.ndarray:
        rng = np.random.default_rng([0, number, 2])
        return _mel_energies(scenes.surroundings(rng, self.bank, _SCENE_SECONDS))


def _disguised(rng: np.random.Generator, noise: np.ndarray, n_ticks: int) -> np.ndarray:
    """Warp a noise in time, pitch and contrast, or the network learns the few it has by heart."""
    pace = rng.choice([1, 1, 1, -1]) * 2 ** rng.triangular(-1, 0, 1)
    ticks = (rng.integers(len(noise)) + pace * np.arange(n_ticks)).astype(int) % len(noise)
    bins = np.linspace(rng.normal(0, 4), _BINS - 1 + rng.normal(0, 6), _BINS).round().astype(int)
    warped = noise[ticks][:, bins.clip(0, _BINS - 1)] ** np.float32(rng.uniform(0.8, 1.25))
    warped *= _colour(rng, 0.8)
    return warped * (noise.mean() / warped.mean())


def _colour(rng: np.random.Generator, spread: float) -> np.ndarray:
    """Return a smooth random gain for each mel bin."""
    logs = np.interp(np.linspace(0, 5, _BINS), range(6), rng.normal(0, spread, 6))
    return np.exp(logs, dtype=np.float32)


def _mel_energies(audio: np.ndarray) -> np.ndarray:
    return np.exp(log_mel(audio, FbankSettings()))
