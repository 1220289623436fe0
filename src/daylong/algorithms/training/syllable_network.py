"""The syllable network, which learns from nothing but the count in each utterance."""

from collections import Counter
from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from daylong.algorithms.neural.syllables import FRAME_TICKS
from daylong.algorithms.signal import RATE
from daylong.algorithms.signal.features import FbankSettings, log_mel
from daylong.algorithms.simulation import acoustics
from daylong.algorithms.simulation.bank import SoundBank
from daylong.algorithms.training.layers import Conv, Residual

_BINS = FbankSettings().num_mel_bins
_LEVEL_REACH = 60  # ticks on either side, of which the loudest sets the level
_RANGE = 11.5  # 50 dB in natural logs: anything further below that level is floored
_STEP_TICKS = 12288  # of utterances, end to end
_ROOMS_EACH = 3
_ECHO_SAMPLES = RATE // 4  # kept after an utterance


class SyllableNetwork(nn.Module):
    """Narrow convolutions in time, which see about a syllable on either side.

    Seeing so little, it cannot count from the length of a sentence or the words of a language.
    """

    def __init__(self, width: int = 48) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            Conv(_BINS, width, (1, 3), stride=(1, FRAME_TICKS)),
            *(Residual(Conv(width, width, (1, 3), dilation=step)) for step in (1, 2, 4, 6, 1)),
        )
        self.output = nn.Conv2d(width, 1, 1)
        nn.init.zeros_(self.output.weight)

    def forward(self, filterbanks: Tensor) -> Tensor:
        loudest = filterbanks.amax(2)[:, None]
        level = functional.max_pool1d(loudest, 2 * _LEVEL_REACH + 1, 1, _LEVEL_REACH)
        relative = (filterbanks - level.transpose(1, 2)).clamp(min=-_RANGE) + _RANGE / 2
        logits = self.output(self.layers(relative.transpose(1, 2).unsqueeze(2)))
        return torch.sigmoid(logits.flatten(1).float() - 2.5)  # It starts near the usual rate.


class SyllableTask(nn.Module):
    """Counting the syllables of utterances at any tempo and pitch, in noisy rooms.

    Each utterance is heard in a few rooms. All else is varied afresh, in its mel energies.
    """

    def __init__(self, bank: SoundBank, counts: Sequence[int], width: int = 48) -> None:
        """Each of the bank's voices is one utterance, with its entry in `counts`."""
        super().__init__()
        self.bank, self.counts = bank, counts
        self.network = SyllableNetwork(width)
        # Corpora are drawn equally often, so that one way of speaking does not prevail.
        sizes = Counter(voice.corpus for voice in bank.voices)
        shares = np.array([1 / sizes[voice.corpus] for voice in bank.voices])
        self.cumulative_shares = shares.cumsum()[:-1] / shares.sum()
        self.in_room = cache(self._in_room)
        self.noises = [_mel_energies(sound) for sound in bank.noises if len(sound) > RATE // 10]
        self.hisses = [_mel_energies(sound) for sound in bank.steady_noises]

    def forward(self, rng: np.random.Generator, step: int, progress: float) -> Tensor:
        heard, edges, counts = [], [0], []
        while edges[-1] < _STEP_TICKS:
            number = int(self.cumulative_shares.searchsorted(rng.random()))
            heard.append(self._draw(rng, number))
            edges.append(edges[-1] + len(heard[-1]))
            counts.append(self.counts[number])
        # The last utterance is cut, so that every step has one shape, and is not judged.
        filterbanks = torch.from_numpy(np.log(np.concatenate(heard)[None, :_STEP_TICKS]))
        totals = functional.pad(self.network(filterbanks)[0].cumsum(0), (1, 0))
        found = totals[torch.tensor(edges[:-1]) // FRAME_TICKS].diff()
        true = torch.tensor(counts[:-1])
        # Errors add up as the root of the count; the loss is linear in those of wrong transcripts.
        scale = (true + 1).sqrt()
        return functional.smooth_l1_loss(found / scale, true / scale, beta=0.3)

    def _draw(self, rng: np.random.Generator, number: int) -> np.ndarray:
        voice = self.in_room(number, int(rng.integers(_ROOMS_EACH)))
        voice = _warped(rng, voice, 2 ** rng.triangular(-0.6, 0, 0.6))
        voice = np.pad(voice, ((rng.integers(2, 30), rng.integers(30)), (0, 0)))
        voice += _background(rng, self.hisses, len(voice), rng.uniform(12, 50))
        if rng.random() < 0.7:
            voice += _background(rng, self.noises, len(voice), rng.uniform(0, 25))
        return voice * np.float32(10 ** rng.normal(0, 0.3))

    def _in_room(self, number: int, room: int) -> np.ndarray:
        rng = np.random.default_rng([number, room, 3])
        samples = self.bank.voices[number].samples.astype(np.float32)
        direct_db = rng.uniform(-6, 10) if room else rng.uniform(10, 30)
        response = acoustics.room_response(rng.choice(self.bank.room_tails), direct_db)
        heard = acoustics.transmit_whole(samples, response, rng.choice(self.bank.microphones), 1)
        return _mel_energies(heard[: len(samples) + _ECHO_SAMPLES])


def _warped(rng: np.random.Generator, energies: np.ndarray, pace: float) -> np.ndarray:
    """Return mel energies at another tempo, with another voice's scale of frequencies."""
    ticks = np.arange(rng.random(), len(energies), pace).astype(int)
    bins = np.linspace(rng.normal(0, 1.5), _BINS - 1 + rng.normal(0, 4), _BINS).round().astype(int)
    gains = np.interp(np.linspace(0, 5, _BINS), range(6), rng.normal(0, 0.6, 6))
    return energies[ticks].take(bins, 1, mode="clip") * np.exp(gains, dtype=np.float32)


def _background(
    rng: np.random.Generator, sounds: Sequence[np.ndarray], n_ticks: int, snr_db: float
) -> np.ndarray:
    sound = sounds[rng.integers(len(sounds))]
    ticks = rng.integers(len(sound)) + np.arange(n_ticks + 1)
    noise = _warped(rng, sound.take(ticks, 0, mode="wrap"), 1)[:n_ticks]
    return noise * np.float32(10 ** (-snr_db / 10))


def _mel_energies(samples: np.ndarray) -> np.ndarray:
    """Return energies whose mean is one."""
    energies = np.exp(log_mel(samples, FbankSettings()))
    return energies / energies.mean()
