"""Bayesian agglomerative clustering of noisy vectors.

A piece's vector is its speaker's, plus drift that never averages out (a mood, a room), plus noise
that shrinks with the piece's weight. Two clusters merge if their means are likelier to differ by
noise and drift alone than by speaker too. Because of the drift, the evidence levels off as
clusters grow, so one threshold suits a minute and a day.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

_DIMENSIONS = 10.0  # The vectors' dimensions are worth about this many independent ones.
_PRIOR_PIECES = 6.0  # how many pieces `noise` is worth against a cluster's own scatter
_LINK_LIMIT = 3.0  # Links repeat one another's evidence, so their sum levels off too.
_GROUP = 250  # clusters compared at once
_CAUTION = 1.0  # further log odds for a merge that has not seen the whole recording


@dataclass(frozen=True)
class SpeakerSettings:
    """Spreads are squared distances between vectors of unit length."""

    threshold: float = 0.0  # log odds from which clusters merge; higher finds more speakers
    name_threshold: float = 0.75  # log odds from which a speaker gets an enrolled name
    known_count: bool = False  # find as many speakers as reco2num_spk says, where it does
    noise: float = 0.42  # spread of one speaker's long pieces
    drift: float = 0.14  # distance between two large samples of one speaker
    separation: float = 0.6  # further distance between two speakers
    shortest: float = 0.8  # seconds of speech that make a speaker
    passes: int = 3  # times that pieces move to their likeliest speaker
    type_weight: float = 0.3  # of voice types beside the vector; 0 ignores them
    link_weight: float = 1.0  # of local speakers and of nearness in time; 0 ignores them

    def __post_init__(self) -> None:
        if min(self.noise, self.separation) <= 0:
            raise ValueError("noise and separation must be positive")
        weights = (self.type_weight, self.link_weight)
        if min(self.drift, self.shortest, self.passes, *weights) < 0:
            raise ValueError("drift, shortest, passes and the weights must not be negative")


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


def same_speaker(left: Clusters, right: Clusters, settings: SpeakerSettings) -> np.ndarray:
    """Return the log-likelihood ratio, (k_left, k_right), that two clusters share a speaker."""
    return _log_ratio(
        squared_distances(left.means, right.means),
        left.counts[:, None] + right.counts,
        1 / left.weights[:, None] + 1 / right.weights,
        left.scatter[:, None] + right.scatter,
        settings,
    )


def recognise(speakers: Clusters, known: Clusters, settings: SpeakerSettings) -> np.ndarray:
    """Return the known voice of each speaker, or -1.

    A briefly enrolled voice fits many people. So each first takes in its best match, and is then
    sharp enough to turn the others away.
    """
    odds = same_speaker(speakers, known, settings)
    own = np.arange(len(known.counts))
    odds = np.where(odds.argmax(1)[:, None] == own, odds, -np.inf)
    matched = own[odds.max(0) >= settings.name_threshold]
    best = odds.argmax(0)[matched]
    fuller = Clusters.joined([known, speakers.select(best)]).merged(np.r_[own, matched])
    odds = same_speaker(speakers, fuller, settings)
    rows = np.where(odds.max(1) >= settings.name_threshold, odds.argmax(1), -1)
    rows[best] = matched
    return rows


def _log_ratio(
    distance: np.ndarray,
    counts: np.ndarray,
    looseness: np.ndarray,
    scatter: np.ndarray,
    settings: SpeakerSettings,
) -> np.ndarray:
    # Noise is learnt from the pair itself, so a clean recording is cut finer than a noisy one.
    noise = (_PRIOR_PIECES * settings.noise + scatter) / (_PRIOR_PIECES + counts - 2)
    same = noise * looseness + settings.drift
    different = same + settings.separation
    return _DIMENSIONS / 2 * (np.log(different / same) - distance * (1 / same - 1 / different))


def agglomerate(
    clusters: Clusters,
    settings: SpeakerSettings,
    links: np.ndarray | None = None,
    margin: float = 0.0,
    fewest: int = 1,
    most: float = np.inf,
) -> np.ndarray:
    """Merge the best pair while it passes the threshold by `margin`; return labels, (k,).

    `links`, (k, k), holds log odds of a shared speaker that do not come from the vectors.
    """
    counts, weights, _, scatter = (column.astype(float) for column in clusters)
    size = len(counts)
    links = np.zeros((size, size)) if links is None else links.copy()
    distances = squared_distances(clusters.means, clusters.means)
    scores = same_speaker(clusters, clusters, settings) + _limited(links)
    np.fill_diagonal(scores, -np.inf)
    labels, absorbed = np.arange(size), np.zeros(size)
    for remaining in range(size, fewest, -1):
        i, j = divmod(int(scores.argmax()), size)
        if scores[i, j] < settings.threshold + margin and remaining <= most:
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
        evidence = _log_ratio(moved, *sums, settings) + _limited(links[i])
        scores[i] = scores[:, i] = evidence + absorbed
        scores[j] = scores[:, j] = scores[i, i] = -np.inf
    return renumber(labels)


def agglomerate_many(
    clusters: Clusters,
    settings: SpeakerSettings,
    links: Callable[[np.ndarray], np.ndarray | None] = lambda rows: None,
) -> np.ndarray:
    """Like `agglomerate`, in linear time: neighbours merge first, and then their clusters.

    `links` gives the links among some consecutive rows.
    """
    rows = np.arange(len(clusters.counts))
    if len(rows) <= _GROUP:
        return agglomerate(clusters, settings, links(rows))
    labels, found = np.zeros_like(rows), 0
    for group in np.array_split(rows, -(-len(rows) // _GROUP)):
        own = agglomerate(
            clusters.select(group), settings, links(group), _CAUTION, most=_GROUP // 3
        )
        labels[group], found = found + own, found + own.max() + 1
    return agglomerate_many(clusters.merged(labels), settings)[labels]


def _limited(links: np.ndarray) -> np.ndarray:
    return _LINK_LIMIT * np.tanh(links / _LINK_LIMIT)
