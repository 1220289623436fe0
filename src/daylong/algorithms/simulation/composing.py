"""Random tunes for a General MIDI synthesizer: drums, bass, chords and a melody."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

DRUM_CHANNEL = 9

_MODES = np.array([[0, 2, 4, 5, 7, 9, 11], [0, 2, 3, 5, 7, 8, 10]])
_BAR = 16  # steps
# General MIDI's programs, counted from zero.
_KITS, _BASSES = (0, 8, 16, 24, 25, 32, 40), range(32, 40)
_CHORDS = (0, 0, 1, 2, 4, 5, 16, 18, 19, 21, *[*range(24, 31)] * 3, 46, *range(48, 55), 61, 62)
_PADS = (48, 49, 50, 52, *range(80, 96))
_LEADS = (*range(32), *range(40, 48), *range(56, 88), *range(104, 115))
_TOYS = (8, 9, 10, 11, 12, 13, 79, 80, 80, 81, 108)
_KICK, _SNARES, _CYMBALS = 36, (37, 38, 39, 40), (42, 42, 44, 46, 51, 54, 69, 70)

Hit = tuple[float, float, int]  # first step, steps, key


class Part(NamedTuple):
    channel: int
    program: int
    volume: int
    notes: list[tuple[float, float, int, int]]  # start, end, key, velocity


def compose(rng: np.random.Generator, seconds: float) -> list[Part]:
    """Return the parts of a band or, now and then, of a toy."""
    step = 15 / rng.uniform(65, 165)
    scale = (_MODES[rng.integers(2)] + 12 * np.arange(8)[:, None]).ravel() + rng.integers(24, 36)
    roots = rng.choice([0, 0, 1, 2, 3, 3, 4, 4, 5], int(seconds / step / _BAR) + 1)
    players = [
        (0.7, DRUM_CHANNEL, _KITS, _drums(rng, len(roots))),
        (0.75, 0, _BASSES, _accompaniment(rng, scale, roots, [0])),
        (1.0, 1, _CHORDS, _accompaniment(rng, scale, roots + 7, [0, 4, 7, 9, 11])),
        (0.35, 2, _CHORDS, _accompaniment(rng, scale, roots + 14, [0, 2, 4])),
        (0.4, 3, _PADS, _accompaniment(rng, scale, roots + 14, [0, 2, 4, 7])),
        (0.35, 4, _LEADS, _melody(rng, scale, len(roots))),
    ]
    if rng.random() < 0.08:
        players = [(1.0, 0, _TOYS, _melody(rng, scale + 12, len(roots)))]
    parts = []
    for chance, channel, programs, hits in players:
        if rng.random() < chance:
            notes = [
                (first * step, min((first + steps) * step, seconds), key, _draw(rng, 65, 120))
                for first, steps, key in hits
                if first * step < seconds
            ]
            parts.append(Part(channel, rng.choice(programs), _draw(rng, 75, 127), notes))
    return parts


def _drums(rng: np.random.Generator, bars: int) -> Iterator[Hit]:
    bar = [(step, _KICK) for step in range(0, _BAR, 2) if step % 8 == 0 or rng.random() < 0.25]
    snare, cymbal = rng.choice(_SNARES), rng.choice(_CYMBALS)
    bar += [(step, snare) for step in range(_BAR) if step % 8 == 4 or rng.random() < 0.05]
    bar += [(step, cymbal) for step in range(0, _BAR, rng.choice([1, 2, 2, 4]))]
    for first in range(0, bars * _BAR, _BAR):
        yield from ((first + step, 1, key) for step, key in bar)
        yield first + _draw(rng, 0, _BAR), 1, _draw(rng, 41, 71)


def _accompaniment(
    rng: np.random.Generator, scale: np.ndarray, roots: np.ndarray, degrees: list[int]
) -> Iterator[Hit]:
    """Hold, strum or pick each bar's chord, in one rhythm throughout."""
    grid = np.arange(0, _BAR, rng.choice([1, 2, 2, 2, 4, 8, 16]))
    onsets = grid[(grid == 0) | (rng.random(len(grid)) < rng.uniform(0.5, 1.2))]
    lengths = np.diff(onsets, append=_BAR) * rng.uniform(0.6, 1)
    picked, spread = len(onsets) > 4 and rng.random() < 0.4, rng.uniform(0, 0.08)
    for bar, root in enumerate(roots):
        for onset, length in zip(onsets, lengths, strict=True):
            for order, degree in enumerate([rng.choice(degrees)] if picked else degrees):
                first = bar * _BAR + onset + order * spread
                yield first, length * (1 + 2 * picked), scale[root + degree]


def _melody(rng: np.random.Generator, scale: np.ndarray, bars: int) -> Iterator[Hit]:
    first, degree = 0, rng.integers(16, 28)
    while first < bars * _BAR:
        length, degree = rng.choice([1, 2, 2, 2, 4, 4, 8]), degree + rng.integers(-2, 3)
        if rng.random() < 0.88:
            yield first, 0.95 * length, scale[np.clip(degree, 14, 33)]
        first += int(length)


def _draw(rng: np.random.Generator, low: int, high: int) -> int:
    return int(rng.integers(low, high))
