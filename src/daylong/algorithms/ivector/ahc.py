"""Exact average-linkage clustering in memory that grows with the items, not with their pairs."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from daylong.algorithms.ivector.calibration import Threshold, paper_distance
from daylong.algorithms.ivector.plda import PairScores

_BLOCK_SCORES = 1 << 20  # held at once
_MIN_SEARCHES = 64  # A matrix product of fewer rows takes nearly as long.
_MAX_DENSE = 2000  # items whose scores may be held as a matrix


class Dendrogram(NamedTuple):
    """Merges from best to worst. A cluster goes by the index of its first item."""

    pairs: np.ndarray  # (n - 1, 2), the lower index first
    scores: np.ndarray  # (n - 1,)

    def cut(self, threshold: float) -> np.ndarray:
        """Return labels, (n,), after every merge whose mean score is at least `threshold`."""
        return self.cut_into(1 + int(np.sum(self.scores < threshold)))

    def cut_into(self, n_clusters: int) -> np.ndarray:
        """Return labels, (n,), for at most `n_clusters`, numbered from 0 as they first appear."""
        roots = np.arange(len(self.pairs) + 1)
        kept, absorbed = self.pairs[: max(0, len(roots) - n_clusters)].T
        roots[absorbed] = kept
        while not np.array_equal(roots, roots[roots]):
            roots = roots[roots]
        return np.unique(roots, return_inverse=True)[1]


class Clustering:
    """One recording's scores, clustered at most once on each scale however often it is cut."""

    def __init__(self, scores: PairScores) -> None:
        self.scores = scores

    @cached_property
    def plain(self) -> Dendrogram:
        return average_linkage(self.scores)

    @cached_property
    def sigmoid(self) -> Dendrogram:
        return sigmoid_linkage(self.scores)

    def cut(self, threshold: Threshold) -> np.ndarray:
        """Return labels at a log-likelihood ratio, or at a distance such as "paper:0.7"."""
        if (distance := paper_distance(threshold)) is not None:
            return self.sigmoid.cut(1 - distance)
        return self.plain.cut(float(threshold))


def average_linkage(scores: PairScores, sizes: np.ndarray | None = None) -> Dendrogram:
    """Cluster one or more items, each of which may stand for several (`sizes`, or a weight).

    A merge never gives a third cluster a better partner than it had. So two clusters that are
    each other's best can merge at once, many such pairs in a round (Murtagh, 1983), and a
    cluster's last best score stays an upper bound until it is worth searching again.
    """
    clusters = _Clusters(scores, sizes)
    pairs, heights = [np.zeros((0, 2), int)], [np.zeros(0, np.float32)]
    while len(clusters.names) > 1:
        clusters.search(clusters.worth_searching())
        seekers = clusters.settled()
        heights.append(clusters.best[seekers])
        pairs.append(clusters.merge(seekers))
    order = np.argsort(-np.concatenate(heights), kind="stable")
    return Dendrogram(np.concatenate(pairs)[order], np.concatenate(heights)[order])


def sigmoid_linkage(scores: PairScores) -> Dendrogram:
    """Cluster on the mean of 1 / (1 + exp(-score)), which is one minus the paper's distance.

    That mean does not follow from cluster means. Beyond 2,000 items, the most alike are first
    grouped by `average_linkage`, and those merges have infinite scores.
    """
    n_items = len(scores.left)
    groups, early = np.arange(n_items), np.zeros((0, 2), int)
    if n_items > _MAX_DENSE:
        plain = average_linkage(scores)
        groups, early = plain.cut_into(_MAX_DENSE), plain.pairs[: n_items - _MAX_DENSE]
    _, names, sizes = np.unique(groups, return_index=True, return_counts=True)
    order, starts = np.argsort(groups, kind="stable"), np.cumsum(sizes) - sizes
    right = scores.right[order] / 2
    sums = np.zeros((len(names), len(names)), np.float32)
    for rows in _row_blocks(np.arange(n_items), n_items):
        similarities = (1 + np.tanh(scores.left[rows] @ right.T)) / 2
        np.add.at(sums, groups[rows], np.add.reduceat(similarities, starts, axis=1))
    late = average_linkage(PairScores(sums / np.outer(sizes, sizes), np.eye(len(names))), sizes)
    return Dendrogram(
        np.vstack([early, names[late.pairs]]), np.r_[np.full(len(early), np.inf), late.scores]
    )


def _row_blocks(rows: np.ndarray, n_columns: int) -> list[np.ndarray]:
    size = max(_MIN_SEARCHES, _BLOCK_SCORES // n_columns)
    return [rows[first : first + size] for first in range(0, len(rows), size)]


class _Clusters:
    """The living clusters' mean factors, and each one's best partner where that is known."""

    def __init__(self, scores: PairScores, sizes: np.ndarray | None) -> None:
        self.left, self.right = (np.array(side, np.float32) for side in scores)
        if not (np.isfinite(self.left).all() and np.isfinite(self.right).all()):
            raise ValueError("scores must be finite")
        count = len(self.left)
        self.names = np.arange(count)
        self.sizes = np.ones(count) if sizes is None else sizes.astype(float)
        self.partner = np.zeros(count, int)
        self.best = np.full(count, np.inf, np.float32)  # only a bound, unless known
        self.known = np.zeros(count, bool)

    def worth_searching(self) -> np.ndarray:
        """Return new clusters, those that another waits for, and the most promising few."""
        wanted = np.isinf(self.best)
        wanted[self.partner[self.known]] = True
        unknown = np.flatnonzero(~self.known)
        if len(unknown) <= _MIN_SEARCHES:
            return unknown
        wanted[unknown[np.argpartition(-self.best[unknown], _MIN_SEARCHES)[:_MIN_SEARCHES]]] = True
        return unknown[wanted[unknown]]

    def search(self, clusters: np.ndarray) -> None:
        for rows in _row_blocks(clusters, len(self.names)):
            scores, own = self.left[rows] @ self.right.T, np.arange(len(rows))
            scores[own, rows] = -np.inf
            self.partner[rows] = scores.argmax(axis=1)
            self.best[rows] = scores[own, self.partner[rows]]
        self.known[clusters] = True

    def settled(self) -> np.ndarray:
        """Return clusters whose partner can do no better. Ties go to the lowest index."""
        seekers = np.flatnonzero(self.known & (self.best >= self.best[self.partner]))
        partners = self.partner[seekers]
        claims = np.full(len(self.names), len(self.names))
        claims[seekers] = seekers
        np.minimum.at(claims, partners, seekers)
        return seekers[(claims[seekers] == seekers) & (claims[partners] == seekers)]

    def merge(self, seekers: np.ndarray) -> np.ndarray:
        """Join each to its partner, and return the pairs' names."""
        partners = self.partner[seekers]
        pairs = np.sort(np.column_stack([self.names[seekers], self.names[partners]]))
        self.sizes[seekers] += self.sizes[partners]
        shares = (self.sizes[partners] / self.sizes[seekers])[:, None]
        for side in (self.left, self.right):
            side[seekers] += shares * (side[partners] - side[seekers])
        self.names[seekers], self.best[seekers] = pairs[:, 0], np.inf
        changed = np.zeros(len(self.names), bool)
        changed[seekers] = changed[partners] = True
        self.known &= ~(changed | changed[self.partner])
        self._remove(partners)
        return pairs

    def _remove(self, gone: np.ndarray) -> None:
        """Fill the holes from the end, which copies far less than closing them up."""
        count = len(self.names) - len(gone)
        alive, places = np.ones(len(self.names), bool), np.arange(len(self.names))
        alive[gone], places[gone] = False, 0
        holes, movers = gone[gone < count], count + np.flatnonzero(alive[count:])
        places[movers] = holes
        self.partner = places[self.partner]
        for name, column in vars(self).items():
            column[holes] = column[movers]
            setattr(self, name, column[:count])
