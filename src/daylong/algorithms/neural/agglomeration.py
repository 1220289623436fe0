"""Bayesian agglomerative clustering of noisy vectors.

A piece's vector is its speaker's, plus drift that never averages out (a mood, a room), plus noise
that shrinks with the piece's weight. Two clusters merge if their means are likelier to differ by
noise and drift alone than by speaker too. Because of the drift, the evidence levels off as
clusters grow.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple, Self

import numpy as np

_PRIOR_PIECES = 6.0  # how many pieces `noise` is worth against a cluster's own scatter
_LINK_LIMIT = 3.0  # Links repeat one another's evidence, so their sum levels off too.
_GROUP = 250  # clusters compared at once
_CAUTION = 1.0  # more log odds needed to merge within a group, which is only part of the recording


class Spreads(NamedTuple):
    """Squared distances."""

    noise: float  # of one speaker's long pieces about their mean
    drift: float  # between two large samples of one speaker
    separation: float  # added between two different speakers
    dimensions: float  # the number of independent dimensions over which these are spread


class Clusters(NamedTuple):
    counts: np.ndarray  # (k,) pieces
    weights: np.ndarray  # (k,)
    means: np.ndarray  # (k, dim)
    scatter: np.ndarray  # (k,) weighted squared distances from the mean, summed

    @classmethod
    def singletons(cls, vectors: np.ndarray, weights: np.ndarray) -> Self:
        return cls(np.ones(len(vectors)), weights, vectors, np.zeros(len(vectors)))

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def select(self, rows: np.ndarray) -> Self:
        return type(self)(*(column[rows] for column in self))

    def merged(self, labels: np.ndarray) -> Self:
        """Return the unions of the clusters that share a label. Labels have no gaps."""
        weights = np.bincount(labels, self.weights)
        means = sum_by(labels, self.weights[:, None] * self.means) / weights[:, None]
        squares = self.scatter + self.weights * np.vecdot(self.means, self.means)
        scatter = np.bincount(labels, squares) - weights * np.vecdot(means, means)
        return type(self)(np.bincount(labels, self.counts), weights, means, scatter)


def sum_by(labels: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return the sum of each label's rows. Labels count from 0 and have no gaps."""
    order = np.argsort(labels, kind="stable")
    return np.add.reduceat(rows[order], np.flatnonzero(np.diff(labels[order], prepend=-1)))


def renumber(labels: np.ndarray) -> np.ndarray:
    return np.unique(labels, return_inverse=True)[1]


def squared_distances(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.vecdot(left, left)[:, None] + np.vecdot(right, right) - 2 * left @ right.T


def same_speaker(left: Clusters, right: Clusters, spreads: Spreads) -> np.ndarray:
    """Return the log-likelihood ratio, (k_left, k_right), that two clusters share a speaker."""
    return _log_ratio(
        squared_distances(left.means, right.means),
        left.counts[:, None] + right.counts,
        1 / left.weights[:, None] + 1 / right.weights,
        left.scatter[:, None] + right.scatter,
        spreads,
    )


def _log_ratio(
    distance: np.ndarray,
    counts: np.ndarray,
    looseness: np.ndarray,
    scatter: np.ndarray,
    spreads: Spreads,
) -> np.ndarray:
    # Noise is learnt from the pair itself, so a clean recording is cut finer than a noisy one.
    noise = (_PRIOR_PIECES * spreads.noise + scatter) / (_PRIOR_PIECES + counts - 2)
    same = noise * looseness + spreads.drift
    different = same + spreads.separation
    each = np.log(different / same) - distance * (1 / same - 1 / different)
    return spreads.dimensions / 2 * each


def agglomerate(
    clusters: Clusters,
    spreads: Spreads,
    links: np.ndarray | None = None,
    threshold: float = 0.0,
    most: float = np.inf,
) -> np.ndarray:
    """Merge the best pair while its log odds reach `threshold`; return labels, (k,).

    `links`, (k, k), holds log odds of a shared speaker that do not come from the vectors.
    """
    counts, weights, _, scatter = (column.astype(float) for column in clusters)
    size = len(counts)
    links = np.zeros((size, size)) if links is None else links.copy()
    distances = squared_distances(clusters.means, clusters.means)
    scores = same_speaker(clusters, clusters, spreads) + _limited(links)
    np.fill_diagonal(scores, -np.inf)
    labels, absorbed = np.arange(size), np.zeros(size)
    for remaining in range(size, 1, -1):
        i, j = divmod(int(scores.argmax()), size)
        if scores[i, j] < threshold and remaining <= most:
            break
        share, apart = weights[j] / (weights[i] + weights[j]), distances[i, j]
        moved = (1 - share) * (distances[i] - share * apart) + share * distances[j]
        distances[i] = distances[:, i] = moved
        links[i] = links[:, i] = links[i] + links[j]
        scatter[i] += scatter[j] + weights[i] * share * apart
        counts[i] += counts[j]
        weights[i] += weights[j]
        labels[labels == j], absorbed[j] = i, -np.inf
        sums = (counts[i] + counts, 1 / weights[i] + 1 / weights, scatter[i] + scatter)
        evidence = _log_ratio(moved, *sums, spreads) + _limited(links[i])
        scores[i] = scores[:, i] = evidence + absorbed
        scores[j] = scores[:, j] = scores[i, i] = -np.inf
    return renumber(labels)


def agglomerate_many(
    clusters: Clusters,
    spreads: Spreads,
    links: Callable[[np.ndarray], np.ndarray | None] = lambda rows: None,
    threshold: float = 0.0,
) -> np.ndarray:
    """Like `agglomerate`, in linear time: neighbours merge first, and then their clusters.

    `links` gives the links among some consecutive rows.
    """
    rows = np.arange(len(clusters.counts))
    if len(rows) <= _GROUP:
        return agglomerate(clusters, spreads, links(rows), threshold)
    labels, found = np.zeros_like(rows), 0
    for group in np.array_split(rows, -(-len(rows) // _GROUP)):
        own = agglomerate(
            clusters.select(group), spreads, links(group), threshold + _CAUTION, most=_GROUP // 3
        )
        labels[group], found = found + own, found + own.max() + 1
    return agglomerate_many(clusters.merged(labels), spreads, threshold=threshold)[labels]


def _limited(links: np.ndarray) -> np.ndarray:
    return _LINK_LIMIT * np.tanh(links / _LINK_LIMIT)
