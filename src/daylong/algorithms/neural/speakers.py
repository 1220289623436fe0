"""Find the speakers of one recording, and score each piece against each speaker."""

from dataclasses import replace

import numpy as np

from daylong.algorithms.neural.agglomeration import (
    Clusters,
    SpeakerSettings,
    agglomerate,
    agglomerate_many,
    recognise,
    renumber,
    squared_distances,
)
from daylong.algorithms.neural.evidence import Pieces, as_points, find_links

_SMALLEST_SHARE = 0.003  # of all speech; keeps a day's stray sounds from becoming people
_SHARPNESS = 22.0  # log odds for a unit of squared distance
_PRIOR_WEIGHT = 0.5
_COMPANY = 60  # pieces on either side that show who is around
_ABSENT = 0.05  # pieces' worth of belief in someone who is not
_NEIGHBOUR_LIMIT = 2.0
_FIRST_DRIFT = 0.6  # share of the drift that the first clustering allows for
_SECOND_MARGIN = 0.5  # further log odds that the second one asks for


class Listener:
    """One recording's evidence, ready to be weighed."""

    def __init__(self, heard: Pieces, settings: SpeakerSettings) -> None:
        self.heard, self.settings = heard, settings
        self.points, self.links = as_points(heard, settings), find_links(heard, settings)
        self.clarity = np.sqrt(self.points.weights * (1 - heard.overlap))

    def find_speakers(self, count: int | None = None) -> np.ndarray:
        """Return a label for each piece: `count` labels, if that is given and pieces suffice."""
        labels = self._cluster(self.settings)
        if count is None:
            return labels
        for step in (0.5, 1, 2, 4):
            if labels.max() + 1 < count:
                threshold = self.settings.threshold + step
                labels = self._cluster(replace(self.settings, threshold=threshold))
        if labels.max() + 1 < count:  # Fewer were heard, so the oddest pieces stand for the rest.
            fit = self.scores(self.points.merged(labels), labels)[np.arange(len(labels)), labels]
            for piece in np.argsort(fit, kind="stable"):
                if labels.max() + 1 < count and np.sum(labels == labels[piece]) > 1:
                    labels[piece] = labels.max() + 1
        clusters = self.points.merged(labels)
        return agglomerate(clusters, self.settings, fewest=count, most=count)[labels]

    def regroup(self, labels: np.ndarray, known: Clusters) -> np.ndarray:
        """Return new labels after known voices have claimed pieces, which parts merged people."""
        found, n_known = self.points.merged(labels), len(known.counts)
        is_new = recognise(found, known, self.settings) < 0
        speakers = Clusters.joined([known, found.select(is_new)])
        labels = np.where(is_new, n_known + np.cumsum(is_new) - 1, -1)[labels]
        return self._reassign(renumber(self.scores(speakers, labels).argmax(1)))

    def scores(self, speakers: Clusters, labels: np.ndarray) -> np.ndarray:
        """Return log odds, (n_pieces, n_speakers), given the present labels; -1 is nobody."""
        members = (labels[:, None] == np.arange(len(speakers.counts))).astype(float)
        distances = squared_distances(self.points.means, speakers.means)
        # A small cluster's mean is too near its own pieces, and too far from any others.
        distances += (2 * members - 1) * self.settings.noise / np.maximum(speakers.weights, 1)
        weights = self.points.weights[:, None]
        totals = np.cumsum(np.pad(members * weights, ((_COMPANY + 1, _COMPANY), (0, 0))), 0)
        around = totals[2 * _COMPANY + 1 :] - totals[: len(labels)]
        neighbours = self.links @ (members * self.clarity[:, None])
        return (
            -_SHARPNESS * weights * distances
            + _PRIOR_WEIGHT * np.log(around + _ABSENT)
            + _NEIGHBOUR_LIMIT * np.tanh(neighbours / _NEIGHBOUR_LIMIT)
        )

    def enough(self, seconds: float) -> float:
        """Return how much speech makes a speaker: `seconds`, or more in a long recording."""
        return max(seconds, _SMALLEST_SHARE * self.heard.solo_seconds.sum())

    def _cluster(self, settings: SpeakerSettings) -> np.ndarray:
        def links(rows: np.ndarray) -> np.ndarray:
            return self.links.among(rows) * np.outer(self.clarity[rows], self.clarity[rows])

        if not settings.passes:
            return agglomerate_many(self.points, settings, links)
        # Greedy clusters are mixed, and so nearer each other than their speakers are. Cut finer,
        # let the pieces sort themselves, and only then decide which clusters are one person.
        finer = replace(settings, drift=_FIRST_DRIFT * settings.drift)
        labels = agglomerate_many(self.points, finer, links)
        for _ in range(settings.passes):
            labels = self._reassign(labels)
        merged = agglomerate(self.points.merged(labels), settings, margin=_SECOND_MARGIN)
        return self._reassign(merged[labels])

    def _reassign(self, labels: np.ndarray) -> np.ndarray:
        """Move each piece to the likeliest of the speakers who say enough."""
        seconds = np.bincount(labels, self.heard.solo_seconds)
        kept = seconds >= min(self.enough(self.settings.shortest), seconds.max())
        speakers = self.points.merged(labels).select(kept)
        survivors = np.where(kept, np.cumsum(kept) - 1, -1)[labels]
        return renumber(self.scores(speakers, survivors).argmax(1))
