"""How much, and in which directions, one voice varies in a recording.

Two touching pieces with no change of speaker between them differ only as one voice does from
second to second. Vectors are whitened by those differences, and their size is the unit of every
distance. A sound that recurs brings the same differences again, and so does not shrink them.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

import numpy as np

from daylong.algorithms.neural.evidence import Pieces, quality, unit_length
from daylong.algorithms.neural.speaker_settings import SpeakerSettings

_PRIOR_PAIRS = 5  # how many pairs of pieces `usual_noise` counts as
_MOST_REMOVED = 0.99  # of the mean's squared length
_PAIRS_A_DIMENSION = 2.5  # With fewer pairs than this, their directions are mostly chance.
_UNRELATED = 2.0  # the squared distance of two unit vectors that have nothing in common
_AROUND = 4  # pieces on either side
_BLOCK, _REACH = 512, 2048  # Pieces are compared a block at a time with those within reach.


class Scales(NamedTuple):
    centre: np.ndarray  # (dim,)
    whitening: np.ndarray  # (dim, dim)
    noise: float  # expected squared distance of a piece of weight 1 from its voice at that moment

    def centred(self, vectors: np.ndarray) -> np.ndarray:
        return unit_length(unit_length(vectors) - self.centre)

    def whitened(self, vectors: np.ndarray) -> np.ndarray:
        return unit_length(self.centred(vectors) @ self.whitening)


class Variation(NamedTuple):
    """Sums over the unit vectors of one or more recordings."""

    scatter: np.ndarray  # (dim, dim) outer products of the pairs' weighted differences
    pairs: int
    total: np.ndarray  # (dim,)
    pieces: int

    @classmethod
    def of(cls, speech: Pieces, settings: SpeakerSettings) -> Self:
        vectors = unit_length(speech.vectors)
        differences = _differences(vectors, speech, settings)
        return cls(differences.T @ differences, len(differences), vectors.sum(0), len(vectors))

    @classmethod
    def pooled(cls, parts: Iterable[Self]) -> Self:
        scatters, pairs, totals, pieces = map(sum, zip(*parts, strict=True))
        return cls(np.asarray(scatters), pairs, np.asarray(totals), pieces)

    def scales(self, settings: SpeakerSettings) -> Scales:
        """Return the centre, whitening and noise that these sums give.

        A recorder that colours the sound gives all vectors a large common part, which crowds them
        together. As much of their mean is taken off as brings the noise back to its usual size.
        """
        usual, mean = settings.usual_noise, self.total / self.pieces
        noise = (np.trace(self.scatter) + _PRIOR_PAIRS * usual) / (self.pairs + _PRIOR_PAIRS)
        common = mean @ mean + 1e-12
        removed = np.clip(1 - noise / usual, 0, _MOST_REMOVED * common)
        variances, axes = np.linalg.eigh(self.scatter)
        ridge = settings.ridge + _PAIRS_A_DIMENSION * len(axes) / (self.pairs + 1)
        return Scales(
            mean * (1 - np.sqrt(1 - removed / common)),
            axes / np.sqrt(variances / (variances.mean() + 1e-12) + ridge),
            float(noise / (1 - removed)),
        )


def _differences(vectors: np.ndarray, speech: Pieces, settings: SpeakerSettings) -> np.ndarray:
    first, looseness = speech.continued, 1 / quality(speech, settings)
    spreads = looseness[first] + looseness[first + 1]
    differences = (vectors[first] - vectors[first + 1]) / np.sqrt(spreads)[:, None]
    # Unrelated unit vectors are only so far apart, so the poorest pairs would understate the noise.
    return differences[settings.usual_noise * spreads < _UNRELATED]


def find_originals(speech: Pieces, settings: SpeakerSettings) -> np.ndarray:
    """Return the row of the first piece that each one repeats, as a toy's tune does; or its own."""
    scales = Variation.of(speech, settings).scales(settings)
    vectors, limit = scales.centred(speech.vectors), settings.repeat_distance * scales.noise
    nearest, distances = np.zeros(len(vectors), int), np.zeros(len(vectors))
    for rows, columns, cosines in _compared(vectors, speech, ahead=0):
        cosines[:, -len(rows) :][np.triu_indices(len(rows))] = -1
        nearest[rows], distances[rows] = columns[cosines.argmax(1)], 2 - 2 * cosines.max(1)
    # Among copies, a piece that was merely cut differently is a copy too.
    around = np.convolve(np.pad(distances < limit, _AROUND), np.ones(2 * _AROUND + 1), "valid")
    is_copy = distances < np.where(around > _AROUND, 2, limit)
    originals = np.where(is_copy, nearest, np.arange(len(vectors)))
    while not np.array_equal(originals, originals[originals]):
        originals = originals[originals]
    return originals


def nearest_neighbours(vectors: np.ndarray, speech: Pieces, count: int) -> np.ndarray:
    """Return the `count` pieces most like each, (n, count), but for those of its own stretch."""
    blocks = [
        columns[np.argpartition(cosines, -count)[:, -count:]]
        for _, columns, cosines in _compared(vectors, speech, ahead=_REACH)
    ]
    return np.concatenate(blocks)


def _compared(
    vectors: np.ndarray, speech: Pieces, ahead: int
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Yield rows, columns and their cosines, with -1 for close pieces of one unbroken stretch."""
    vectors, every = vectors.astype(np.float32), np.arange(len(vectors))
    stretch = np.cumsum(np.r_[0, ~speech.touches])
    for first in range(0, len(every), _BLOCK):
        own = slice(first, first + _BLOCK)
        others = slice(max(first - _REACH, 0), first + _BLOCK + ahead)
        cosines = vectors[own] @ vectors[others].T
        rows, columns = every[own], every[others]
        for offset in range(-3, 4):
            near = (rows + offset).clip(columns[0], columns[-1])
            same = stretch[near] == stretch[rows]
            cosines[rows[same] - first, near[same] - columns[0]] = -1
        yield rows, columns, cosines
