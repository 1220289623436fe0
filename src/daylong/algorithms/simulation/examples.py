"""Training examples for the activity network: filterbanks of simulated scenes, and the answers.

Simulating costs more than learning, so voices, noises and electronic sound are each made once and
kept for a while. An example mixes the mel energies of a few, and passes them through a recorder.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from daylong.algorithms.neural.activity import FRAME_SECONDS, TRAINED_OUTPUTS, frame_targets
from daylong.algorithms.neural.segmentation import TICK
from daylong.algorithms.signal import RATE
from daylong.algorithms.signal.features import FbankSettings, log_mel
from daylong.algorithms.simulation import acoustics, recorders, scenes
from daylong.algorithms.simulation.bank import SoundBank
from daylong.algorithms.simulation.electronics import programme
from daylong.algorithms.simulation.noises import surroundings
from daylong.turns import ELECTRONIC_SPEAKER, Sound, Turn, VoiceType, merge_turns

_SCENE_SECONDS = 10
_FRAMES = 192  # of an example
_TICKS = round(_FRAMES * FRAME_SECONDS / TICK)
_POOL = 600  # of each kind of sound, from which a step draws
_NEW_SCENES, _NEW_NOISES, _NEW_PROGRAMMES = 3, 0.6, 0.4  # in each step


class _Scene(NamedTuple):
    energies: np.ndarray  # (ticks, bins)
    turns: list[Turn]
    level_db: float  # of the quieter voices


class Examples:
    """An example depends only on its generator and its step, not on those that came before."""

    def __init__(self, bank: SoundBank) -> None:
        self.bank = bank
        self.scene = lru_cache(2 * _POOL)(self._scene)
        self.noise = lru_cache(2 * _POOL)(self._noise)
        self.programme = lru_cache(2 * _POOL)(self._programme)

    def draw(self, rng: np.random.Generator, step: int) -> tuple[np.ndarray, np.ndarray]:
        """Return filterbanks, (ticks, bins), and targets, (frames, len(TRAINED_OUTPUTS))."""

        def pooled(new_a_step: float) -> int:
            return int(new_a_step * step + rng.integers(_POOL))

        scene = self.scene(pooled(_NEW_SCENES))
        energies, turns = _excerpt(rng, scene)
        noise_db = min(rng.triangular(-55, -20, -7), scene.level_db + 2)
        has_electronics = rng.random() < 0.27
        if rng.random() < (0.33 if has_electronics else 0.07):
            energies, turns = 0 * energies, []
        if has_electronics:
            level_db = scene.level_db - rng.triangular(1, 9, 24)
            noise_db = min(noise_db, level_db - rng.uniform(4, 30))
            sound, turn = _switched(rng, self.programme(pooled(_NEW_PROGRAMMES)))
            energies, turns = energies + sound * _power(level_db), [*turns, turn]
        for _ in range(1 + (rng.random() < 0.25)):
            energies += _disguised(rng, self.noise(pooled(_NEW_NOISES))) * _power(noise_db)
        filterbanks = np.log(recorders.record(rng, energies))
        return filterbanks, frame_targets(turns, _FRAMES, TRAINED_OUTPUTS)

    def _scene(self, number: int) -> _Scene:
        rng = np.random.default_rng([0, number, 1])
        if rng.random() < 0.22:  # adults among themselves
            types = [VoiceType.WOMAN] * 3 + [VoiceType.MAN] * 2
            pace, pause = (rng.uniform(1.2, 4), rng.uniform(0.1, 0.6)), 0.45
        else:
            types = [VoiceType.OTHER_CHILD, VoiceType.WOMAN] * 3 + [VoiceType.MAN] * 2
            pace, pause = (rng.uniform(0.7, 1.7), rng.uniform(0.2, 1.5)), 0.27
        present = [types[i] for i in rng.integers(len(types), size=rng.integers(1, 5))]
        if VoiceType.OTHER_CHILD in types and rng.random() < 0.6:
            present = [VoiceType.KEY_CHILD, *present[: rng.integers(4)]]
        people = scenes.cast(rng, self.bank, present)
        style = scenes.Style(*pace, rng.uniform(0.1, 0.9), pause)
        audio, turns = scenes.perform(rng, self.bank, people, style, _SCENE_SECONDS)
        parts = (audio[round(t.start * RATE) : round(t.end * RATE)] for t in turns)
        levels = [20 * np.log10(acoustics.level(part)[0]) for part in parts]
        level_db = max(float(np.quantile(levels or [0], 0.3)), -25)
        if rng.random() < 0.1:
            noise = surroundings(rng, self.bank, _SCENE_SECONDS)
            audio = recorders.clip(rng, audio + noise * _power((level_db - rng.uniform(5, 30)) / 2))
        return _Scene(_mel_energies(audio), merge_turns(turns, 0.8 * pause), level_db)

    def _noise(self, number: int) -> np.ndarray:
        rng = np.random.default_rng([0, number, 2])
        audio = surroundings(rng, self.bank, _SCENE_SECONDS)
        return _mel_energies(recorders.clip(rng, audio) if rng.random() < 0.05 else audio)

    def _programme(self, number: int) -> np.ndarray:
        rng = np.random.default_rng([0, number, 3])
        return _mel_energies(programme(rng, self.bank, _SCENE_SECONDS))


def _excerpt(rng: np.random.Generator, scene: _Scene) -> tuple[np.ndarray, list[Turn]]:
    """Start anywhere, even within a turn. Change the tempo, lest a quick voice pass for young."""
    pace = rng.choice([1, rng.uniform(0.7, 1.15)])
    first = rng.uniform(0, len(scene.energies) - pace * _TICKS)
    turns = [
        turn._replace(
            start=max(turn.start - first * TICK, 0) / pace, end=(turn.end - first * TICK) / pace
        )
        for turn in scene.turns
        if turn.end > first * TICK
    ]
    return scene.energies[(first + pace * (np.arange(_TICKS) + 0.5)).astype(int)], turns


def _switched(rng: np.random.Generator, programme: np.ndarray) -> tuple[np.ndarray, Turn]:
    """Return part of a programme, which now and then starts or stops on the way."""
    sound = programme[rng.integers(len(programme) - _TICKS) :][:_TICKS] * recorders.colour(rng, 0.6)
    first = rng.integers(_TICKS // 2) * (rng.random() < 0.1)
    stop = _TICKS - rng.integers(_TICKS // 3) * (rng.random() < 0.1)
    sound[:first] = sound[stop:] = 0
    return sound, Turn(first * TICK, stop * TICK, ELECTRONIC_SPEAKER, sound=Sound.ELECTRONIC)


def _disguised(rng: np.random.Generator, noise: np.ndarray) -> np.ndarray:
    """Warp a noise in time, pitch and contrast, or the network learns the few it has by heart."""
    n_ticks, n_bins = noise.shape
    pace = rng.choice([1, 1, 1, -1]) * 2 ** rng.triangular(-1, 0, 1)
    ticks = (rng.integers(n_ticks) + pace * np.arange(_TICKS)).astype(int) % n_ticks
    bins = np.linspace(rng.normal(0, 4), n_bins - 1 + rng.normal(0, 6), n_bins).round().astype(int)
    warped = noise[ticks].take(bins, 1, mode="clip") ** np.float32(rng.uniform(0.8, 1.25))
    warped *= recorders.colour(rng, 0.8)
    return warped * (noise.mean() / warped.mean())


def _power(decibels: float) -> np.float32:
    return np.float32(10 ** (decibels / 10))


def _mel_energies(audio: np.ndarray) -> np.ndarray:
    return np.exp(log_mel(audio, FbankSettings()))
