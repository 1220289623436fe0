"""Sort one recording's pieces into fine clusters: one person, in one manner and one place."""

from typing import NamedTuple

import numpy as np

from daylong.algorithms.neural.agglomeration import (
    Clusters,
    Spreads,
    agglomerate_many,
    renumber,
    squared_distances,
)
from daylong.algorithms.neural.context import within_sentences
from daylong.algorithms.neural.evidence import Pieces, find_links, quality
from daylong.algorithms.neural.scales import Variation, find_originals
from daylong.algorithms.neural.speaker_settings import SpeakerSettings

_TYPICAL_WEIGHT, _LEAST_WEIGHT = 0.65, 0.03
# In a long recording a cluster needs this share of the speech, up to so many seconds.
_SMALLEST_SHARE, _ALWAYS_ENOUGH = 0.003, 12.0
# These bound memory: scores are (n_pieces, n_clusters), and computing them takes several copies.
_MOST_CLUSTERS, _CLUSTERS_AT_ONCE = 120, 32
_PRIOR_WEIGHT = 0.5  # of who is around, among a piece's log odds
_COMPANY = 60  # pieces on either side that show who is around
_ABSENT = 0.05  # added to each speaker's pieces nearby, so that nobody is impossible
_NEIGHBOUR_LIMIT = 2.0  # the most log odds that neighbouring pieces can give


class Clustered(NamedTuple):
    speech: Pieces
    originals: np.ndarray  # (n,) the piece that each repeats, or itself
    clusters: np.ndarray  # (n,)
    second: np.ndarray  # (k, dim) a second network's unit vector for each cluster; dim may be 0


def cluster(speech: Pieces, settings: SpeakerSettings, fewest: int = 1) -> Clustered:
    """Cluster the pieces. A sound that recurs counts once, and its copies follow it."""
    speech, originals = within_sentences(speech), find_originals(speech, settings)
    if len(np.unique(originals)) < fewest:
        originals = np.arange(len(originals))
    first, copies = np.unique(originals, return_inverse=True)
    labels = Listener(speech.select(first), settings).find_clusters(fewest)
    return Clustered(speech, originals, labels[copies], np.zeros((labels.max() + 1, 0)))


class Listener:
    """One recording's pieces made ready for comparing: whitened vectors, weights and links.

    Distances are on the recording's own scale, or on that of a `variation` that is given.
    """

    def __init__(
        self, speech: Pieces, settings: SpeakerSettings, variation: Variation | None = None
    ) -> None:
        self.speech, self.settings = speech, settings
        self.variation = variation or Variation.of(speech, settings)
        scales = self.variation.scales(settings)
        self.noise, self.vectors = scales.noise, scales.whitened(speech.vectors)
        self.weights, self.links = quality(speech, settings), find_links(speech, settings)
        self.clarity = np.sqrt(self.weights * (1 - speech.overlap))
        # A poor piece's vector points less far toward its speaker, so it is stretched a little.
        stretch = (_TYPICAL_WEIGHT / self.weights.clip(_LEAST_WEIGHT, 1)) ** settings.stretch
        columns = self.vectors * stretch[:, None], settings.type_weight * speech.type_shares
        self.points = Clusters.singletons(np.column_stack(columns), self.weights)

    def find_clusters(self, fewest: int = 1) -> np.ndarray:
        """Return a label for each piece: at least `fewest` labels, if there are so many pieces."""
        for step in (0, 0.5, 1, 2, 4):
            labels = self._cluster(self.settings.threshold + step)
            if labels.max() + 1 >= fewest:
                return labels
        # There are still too few, so the pieces that fit worst become clusters of their own.
        fit = self.scores(self.points.merged(labels), labels)[np.arange(len(labels)), labels]
        for piece in np.argsort(fit, kind="stable"):
            if labels.max() + 1 < fewest and np.sum(labels == labels[piece]) > 1:
                labels[piece] = labels.max() + 1
        return labels

    def scores(self, clusters: Clusters, labels: np.ndarray) -> np.ndarray:
        """Return log odds, (n_pieces, n_clusters), given the present labels; -1 is nobody."""
        scores = np.empty((len(labels), len(clusters.counts)))
        for first in range(0, scores.shape[1], _CLUSTERS_AT_ONCE):
            some = np.arange(first, min(first + _CLUSTERS_AT_ONCE, scores.shape[1]))
            scores[:, some] = self._scores(clusters.select(some), 1.0 * (labels[:, None] == some))
        return scores

    def _scores(self, clusters: Clusters, members: np.ndarray) -> np.ndarray:
        distances = squared_distances(self.points.means, clusters.means) / self.noise
        # A small cluster's mean is too near its own pieces, and too far from any others.
        own_share = self.settings.piece_spread / np.maximum(clusters.weights, 1)
        distances += (2 * members - 1) * own_share
        return self.context(members) - self.settings.sharpness * self.weights[:, None] * distances

    def context(self, members: np.ndarray) -> np.ndarray:
        """Return log odds, (n_pieces, k), from who speaks just before and after, and is around."""
        weighted = np.pad(members * self.weights[:, None], ((_COMPANY + 1, _COMPANY), (0, 0)))
        totals = np.cumsum(weighted, 0)
        around = totals[2 * _COMPANY + 1 :] - totals[: len(members)]
        neighbours = self.links @ (members * self.clarity[:, None])
        return _PRIOR_WEIGHT * np.log(around + _ABSENT) + _NEIGHBOUR_LIMIT * np.tanh(
            neighbours / _NEIGHBOUR_LIMIT
        )

    def enough(self, seconds: float) -> float:
        """Return how much speech makes a cluster: `seconds`, or more in a long recording."""
        share = _SMALLEST_SHARE * self.speech.solo_seconds.sum()
        return max(seconds, min(share, _ALWAYS_ENOUGH))

    def _cluster(self, threshold: float) -> np.ndarray:
        def links(rows: np.ndarray) -> np.ndarray:
            return self.links.among(rows) * np.outer(self.clarity[rows], self.clarity[rows])

        settings = self.settings
        multiples = settings.piece_spread, settings.cluster_spread, settings.speaker_spread
        noise, drift, separation = (self.noise * multiple for multiple in multiples)
        spreads = Spreads(noise, drift, separation, settings.dimensions)
        labels = agglomerate_many(self.points, spreads, links, threshold)
        for _ in range(settings.passes):  # Greedy clusters are mixed until pieces sort themselves.
            labels = self._reassign(labels)
        return labels

    def _reassign(self, labels: np.ndarray) -> np.ndarray:
        """Move each piece to the likeliest of the clusters that hold enough."""
        seconds = np.bincount(labels, self.speech.solo_seconds)
        least = max(self.enough(self.settings.shortest), *np.sort(seconds)[:-_MOST_CLUSTERS], 0)
        kept = seconds >= min(least, seconds.max())
        clusters = self.points.merged(labels).select(kept)
        survivors = np.where(kept, np.cumsum(kept) - 1, -1)[labels]
        return renumber(self.scores(clusters, survivors).argmax(1))
