"""The syllable network, which needs no label but the count in each utterance."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from scipy.ndimage import maximum_filter1d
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
_FIRST_PHASE = 0.3  # share of the steps
_LOUD = 10 ** (-25 / 10)  # of the loudest tick near it: a tick that surely is within a turn
_SHARPENING = 1.5  # power of the first phase's answers; it takes away their faint background
_PLACE_WEIGHT = 20.0  # of the loss on where the syllables are, against that on their number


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


class _Example(NamedTuple):
    energies: np.ndarray  # (n_ticks, bins)
    syllables: int
    is_loud: np.ndarray  # (n_ticks,)
    places: np.ndarray  # (n_ticks,): where the syllables are; zeros in the first phase


class SyllableTask(nn.Module):
    """Counting the syllables of utterances at any tempo and pitch, in noisy rooms.

    A count says little, so training has two phases. In the first the network learns from counts,
    on mostly clean speech. Its answers there, scaled to the true counts, say where the syllables
    are; in the second it also learns to find those places through echo and noise.
    """

    def __init__(self, bank: SoundBank, counts: Sequence[int], width: int = 48) -> None:
        """Each of the bank's voices is one utterance, with its entry in `counts`."""
        super().__init__()
        self.bank, self.counts = bank, counts
        self.network = SyllableNetwork(width)
        # Each corpus is drawn by the root of its size, so that one way of speaking cannot prevail.
        sizes = Counter(voice.corpus for voice in bank.voices)
        shares = np.array([sizes[voice.corpus] ** -0.5 for voice in bank.voices])
        self.cumulative_shares = shares.cumsum()[:-1] / shares.sum()
        self.in_room, self.is_loud = cache(self._in_room), cache(self._is_loud)
        self.places: list[np.ndarray] = []
        self.noises = [_mel_energies(sound) for sound in bank.noises if len(sound) > RATE // 10]
        self.hisses = [_mel_energies(sound) for sound in bank.steady_noises]

    def forward(self, rng: np.random.Generator, step: int, progress: float) -> Tensor:
        if progress > _FIRST_PHASE and not self.places:
            self.places = list(map(self._find_places, range(len(self.counts))))
        examples, edges = [], [0]
        while edges[-1] < _STEP_TICKS:
            examples.append(self._draw(rng))
            edges.append(edges[-1] + len(examples[-1].energies))
        # The last utterance is cut, so that every step has one shape, and its count is not judged.
        energies, counts, is_loud, places = zip(*examples, strict=True)
        found = self.network(_joined(energies).log()[None])[0].repeat_interleave(FRAME_TICKS)
        found = found / FRAME_TICKS
        # Only what lies within a turn is ever added up, so nothing else may count here.
        totals = functional.pad((found * _joined(is_loud)).cumsum(0), (1, 0))[edges[:-1]].diff()
        true = torch.tensor(counts[:-1])
        # Errors add up as the root of the count; the loss is linear in those of wrong transcripts.
        scale = (true + 1).sqrt()
        loss = functional.smooth_l1_loss(totals / scale, true / scale, beta=0.3)
        if self.places:
            misplaced = functional.poisson_nll_loss(found, _joined(places), False, eps=1e-4)
            loss = loss + _PLACE_WEIGHT * FRAME_TICKS * misplaced
        return loss

    def _draw(self, rng: np.random.Generator) -> _Example:
        number = int(self.cumulative_shares.searchsorted(rng.random()))
        is_spared = not self.places and rng.random() < 0.6
        voice = self.in_room(number, 0 if is_spared else int(rng.integers(_ROOMS_EACH)))
        pace = 2 ** rng.triangular(-0.45, 0.15, 0.75)  # Talk is quicker than reading aloud.
        ticks = np.arange(rng.random(), len(voice), pace).astype(int)
        # In a long pause the noise sets the level, as it does for most of a day.
        pauses = rng.integers(2, 300 if rng.random() < 0.1 else 30, 2).tolist()
        energies = np.pad(_recoloured(rng, voice[ticks]), [pauses, [0, 0]])
        energies += _background(rng, self.hisses, len(energies), rng.uniform(12, 50))
        if not is_spared and rng.random() < 0.7:
            energies += _background(rng, self.noises, len(energies), rng.uniform(0, 25))
        energies *= 10 ** rng.normal(0, 0.3)
        places = self.places[number][ticks] * pace if self.places else np.zeros(len(ticks))
        is_loud = np.pad(self.is_loud(number)[ticks], pauses)
        return _Example(energies, self.counts[number], is_loud, np.pad(places, pauses))

    def _in_room(self, number: int, room: int) -> np.ndarray:
        """Return an utterance's mel energies in one of its few rooms. The first is nearly dry."""
        rng = np.random.default_rng([number, room, 3])
        samples = self.bank.voices[number].samples.astype(np.float32)
        direct_db = rng.uniform(-6, 10) if room else rng.uniform(10, 30)
        response = acoustics.room_response(rng.choice(self.bank.room_tails), direct_db)
        heard = acoustics.transmit_whole(samples, response, rng.choice(self.bank.microphones), 1)
        return _mel_energies(heard[: len(samples) + _ECHO_SAMPLES])

    def _is_loud(self, number: int) -> np.ndarray:
        power = self.in_room(number, 0).sum(1)
        return power > _LOUD * maximum_filter1d(power, 2 * _LEVEL_REACH + 1)

    def _find_places(self, number: int) -> np.ndarray:
        energies = self.in_room(number, 0)
        padded = np.pad(energies, ((0, -len(energies) % 128), (0, 0)))  # Few shapes run faster.
        with torch.no_grad():
            found = self.network.eval()(torch.from_numpy(np.log(padded + 1e-4))[None])[0].numpy()
        self.network.train()
        places = found.repeat(FRAME_TICKS)[: len(energies)] ** _SHARPENING * self.is_loud(number)
        return places * (self.counts[number] / (places.sum() + 1e-9))


def _joined(parts: Sequence[np.ndarray]) -> Tensor:
    return torch.from_numpy(np.concatenate(parts)[:_STEP_TICKS]).float()


def _recoloured(rng: np.random.Generator, energies: np.ndarray) -> np.ndarray:
    """Return mel energies as from another vocal tract, through another microphone."""
    bins = np.linspace(rng.normal(0, 1.5), _BINS - 1 + rng.normal(0, 4), _BINS).round().astype(int)
    gains = np.interp(np.linspace(0, 5, _BINS), range(6), rng.normal(0, 0.6, 6))
    return energies.take(bins, 1, mode="clip") * np.exp(gains, dtype=np.float32)


def _background(
    rng: np.random.Generator, sounds: Sequence[np.ndarray], n_ticks: int, snr_db: float
) -> np.ndarray:
    sound = sounds[int(rng.integers(len(sounds)))]
    noise = sound.take(rng.integers(len(sound)) + np.arange(n_ticks), 0, mode="wrap")
    return _recoloured(rng, noise) * np.float32(10 ** (-snr_db / 10))


def _mel_energies(samples: np.ndarray) -> np.ndarray:
    """Return energies whose mean is one."""
    energies = np.exp(log_mel(samples, FbankSettings()))
    return energies / energies.mean()
