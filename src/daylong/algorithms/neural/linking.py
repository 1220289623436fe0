"""Link fine clusters into people.

One person's song, story voice and other room can lie as far apart as two people do, so distance
alone cannot decide. The log odds that two clusters are one person add up:

- the angle between their mean vectors, against the recording's noise;
- how many of their pieces' nearest neighbours lie in the other, and how often speech runs on
  from one into the other;
- how often one breaks in on the other, and what the segmentation model's local speakers say;
- how surely their voice types differ;
- whether they are heard at different times, when a room or a mood may have changed;
- how little the smaller one says, since few people say most of what is said in a home.

All the evidence is sums over pieces, so it holds at every level as clusters grow.
"""

from copy import deepcopy
from typing import NamedTuple, Self

import numpy as np

from daylong.algorithms.neural.agglomeration import renumber, sum_by
from daylong.algorithms.neural.clustering import Listener
from daylong.algorithms.neural.context import KINDS
from daylong.algorithms.neural.scales import nearest_neighbours
from daylong.algorithms.neural.speaker_settings import SpeakerSettings

_NEIGHBOURS = 7
_RESIDENT_SHARE = 0.05  # of the speech, from which a speaker counts as living in the home
_SCENE = 60  # consecutive pieces whose speakers count as being around at the same time
_CLOSEST = 0.04  # a floor on squared distances, which keeps their logarithm finite
_USUAL_NEAR, _USUAL_CONTINUITY = 0.1, 0.05  # shares of edges that say nothing either way
_PRIOR_EDGES, _UNCONNECTED = 2.0, 0.2  # Few edges say little, and none at all is no proof.
_BY_CHANCE = 0.003  # interruptions a second that seem to come between one person's clusters
_LOCAL_LIMIT = 3.0  # summed log odds from local speakers, at which their effect levels off


class Evidence(NamedTuple):
    """What is known of k clusters. Square matrices are symmetric."""

    weights: np.ndarray  # (k,)
    seconds: np.ndarray  # (k,)
    types: np.ndarray  # (k, 4) seconds for which each sounds like each voice type
    products: np.ndarray  # (k, k) of the weighted sums of their vectors
    second_products: np.ndarray  # (k, k) likewise from a second network, or zeros
    neighbours: np.ndarray  # (k, k) weight of pieces whose nearest neighbours are in the other
    continuity: np.ndarray  # (k, k) weight of pieces that run on into the other
    interruptions: np.ndarray  # (k, k) times that one breaks in on the other
    local: np.ndarray  # (k, k) summed log odds from local speakers and nearness in time
    company: np.ndarray  # (k, k) products of their seconds in each scene
    barred: np.ndarray  # (k, k) above 0 for two who are known to differ

    @classmethod
    def of(
        cls, listener: Listener, labels: np.ndarray, types: np.ndarray, second: np.ndarray
    ) -> Self:
        """Gather the evidence from each piece's cluster, (n,), and voice types, (n, 4).

        `second` holds each cluster's vector from a second network, (k, dim); dim may be 0.
        """
        speech, vectors, weights = listener.speech, listener.vectors, listener.weights
        size, seconds = labels.max() + 1, speech.solo_seconds

        def between(first: np.ndarray, other: np.ndarray, amounts: np.ndarray) -> np.ndarray:
            one_way = np.zeros((size, size))
            np.add.at(one_way, (first, other), amounts)
            return one_way + one_way.T

        totals, sums = np.bincount(labels, weights), sum_by(labels, weights[:, None] * vectors)
        count = min(_NEIGHBOURS, len(labels) // 6 + 1)
        near = labels[nearest_neighbours(vectors, speech, count)]
        # For continuity, give each piece its nearest cluster afresh. The labels were smoothed over
        # time, so they seldom change within a breath even where the vectors do.
        means, first = sums / totals[:, None], speech.continued
        alone = (2 * vectors @ means.T - np.vecdot(means, means)).argmax(1)
        early, late = speech.interrupted
        members = np.eye(size)[labels]
        clear = members * listener.clarity[:, None]
        scenes = sum_by(np.arange(len(labels)) // _SCENE, members * seconds[:, None])
        second = second * totals[:, None]
        return cls(
            totals,
            np.bincount(labels, seconds),
            sum_by(labels, seconds[:, None] * types),
            sums @ sums.T,
            second @ second.T,
            between(labels[:, None], near, weights[:, None] / count),
            between(alone[first], alone[first + 1], np.minimum(weights[first], weights[first + 1])),
            between(labels[early], labels[late], np.minimum(weights[early], weights[late])),
            clear.T @ (listener.links @ clear),
            scenes.T @ scenes,
            np.zeros((size, size)),
        )


class _Merger:
    """Evidence that grows as clusters merge, and the log odds that follow from it."""

    def __init__(self, evidence: Evidence, noise: float, settings: SpeakerSettings) -> None:
        self.evidence, self.noise, self.settings = deepcopy(evidence), noise, settings
        self.total, self.around = evidence.seconds.sum(), evidence.company.sum(1)

    def absorb(self, kept: int, gone: int) -> None:
        for sums in (self.around, *self.evidence):
            sums[kept] += sums[gone]
        for matrix in self.evidence[3:]:
            matrix[:, kept] += matrix[:, gone]

    @property
    def shares(self) -> np.ndarray:
        """Each cluster's share of all speech. A visitor's is of the speech during the visit."""
        nearby = self.evidence.company.diagonal() / (self.around + 1e-9)
        return np.maximum(self.evidence.seconds / self.total, self.settings.visit * nearby)

    @property
    def kinds(self) -> np.ndarray:
        kinds = self.evidence.types @ KINDS
        return kinds / (kinds.sum(1, keepdims=True) + 1e-9)

    def odds(self, rows: np.ndarray) -> np.ndarray:
        """Return the log odds, (len(rows), k), that two clusters are one person."""
        evidence, settings, kinds = self.evidence, self.settings, self.kinds
        weights = evidence.weights

        def smaller(values: np.ndarray) -> np.ndarray:
            return np.minimum(values[rows, None], values)

        def cosines(products: np.ndarray) -> np.ndarray:
            lengths = np.sqrt(products.diagonal() + 1e-12)
            return products[rows] / lengths[rows, None] / lengths

        def connection(edges: np.ndarray, usual: float) -> np.ndarray:
            """Compare the share of the smaller one's edges that reach the other with `usual`."""
            within = smaller(edges.diagonal())
            share = (edges[rows] + _PRIOR_EDGES * usual) / (within + edges[rows] + _PRIOR_EDGES)
            return np.log(share / usual + _UNCONNECTED)

        looseness = 1 + settings.looseness * (1 / weights[rows, None] + 1 / weights)
        settled = self.total / (self.total + settings.settling)
        even = self.noise * settings.person_distance * looseness
        voice = distance_odds(cosines(evidence.products), even, settings.distance_slope)
        voice += settled * settings.neighbour_odds * connection(evidence.neighbours, _USUAL_NEAR)
        if evidence.second_products.any():
            # Networks that learnt from adults find children alike, and like their mothers.
            childlike = np.maximum(kinds[rows, None, 0], kinds[:, 0])
            even = (settings.second_cosine + settings.second_child * childlike) / looseness
            lead = cosines(evidence.second_products) - even
            both = smaller(evidence.second_products.diagonal()) > 0
            voice = np.where(both, settings.second_odds * lead, voice)
        seconds = smaller(evidence.seconds)
        unlike = np.abs(kinds[rows, None] - kinds).sum(2) / 2
        apart = 1 - cosines(evidence.company)
        minor = np.log1p((settings.minor_share / (smaller(self.shares) + settings.least)) ** 2)
        interruptions = np.log1p(evidence.interruptions[rows] / (_BY_CHANCE * seconds + 0.3))
        odds = (
            voice
            + settings.continuity_odds * connection(evidence.continuity, _USUAL_CONTINUITY)
            + settings.local_odds * np.tanh(evidence.local[rows] / _LOCAL_LIMIT)
            - settings.type_odds * unlike * seconds / (seconds + settings.sure_type)
            - settings.interruption_odds * interruptions
            + settings.apart_odds * apart * seconds / (seconds + settings.sure_apart)
            + settled * settings.few_speakers * minor
        )
        return np.where(evidence.barred[rows] > 0, -np.inf, odds)

    def household_odds(self, residents: np.ndarray, live: np.ndarray) -> np.ndarray:
        """Return log odds, (k, k), that draw the count of children, women and men to the home's.

        Merging two main speakers of one kind gains while there are too many, and loses otherwise.
        """
        main = np.eye(3)[self.kinds.argmax(1)] * (live & (self.shares >= _RESIDENT_SHARE))[:, None]
        surplus = np.nan_to_num(np.sign(main.sum(0) - np.maximum(residents, 1) - 0.5))
        return self.settings.household_odds * (main * surplus) @ main.T


def distance_odds(cosines: np.ndarray, even: np.ndarray | float, slope: float) -> np.ndarray:
    """Return log odds that are zero where two directions' squared distance is `even`."""
    return -slope * np.log(np.maximum(2 - 2 * cosines, _CLOSEST) / even)


def link(
    evidence: Evidence,
    noise: float,
    settings: SpeakerSettings,
    residents: np.ndarray | None = None,
    count: int | None = None,
) -> np.ndarray:
    """Merge the likeliest pair while it passes the threshold, or until `count` remain.

    Returns a label for each cluster. `residents` is as in `Home`.
    """
    merger, size = _Merger(evidence, noise, settings), len(evidence.weights)
    labels, live = np.arange(size), np.ones(size, bool)
    odds = np.concatenate([merger.odds(rows) for rows in np.array_split(labels, size // 256 + 1)])
    np.fill_diagonal(odds, -np.inf)
    for _ in range(size - (count or 1)):
        weighed = odds
        if residents is not None and not np.isnan(residents).all():
            weighed = odds + merger.household_odds(residents, live)
        i, j = divmod(int(weighed.argmax()), size)
        if weighed[i, j] < settings.threshold and not count:
            break
        merger.absorb(i, j)
        labels[labels == j], live[j] = i, False
        odds[i] = odds[:, i] = np.where(live, merger.odds(np.array([i]))[0], -np.inf)
        odds[j] = odds[:, j] = odds[i, i] = -np.inf
    return renumber(labels)
