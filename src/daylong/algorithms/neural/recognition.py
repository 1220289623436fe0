"""Name the pieces that enrolled people speak, and leave strangers unnamed.

Two questions are kept apart. Whether a speaker is anyone enrolled is a matter of distance. Which
of them speaks is for a classifier, which learns the directions that tell these few people apart.
"""

from typing import NamedTuple

import numpy as np

from daylong.algorithms.neural.activity import VOICE_TYPES
from daylong.algorithms.neural.agglomeration import sum_by
from daylong.algorithms.neural.clustering import Listener
from daylong.algorithms.neural.context import KINDS
from daylong.algorithms.neural.evidence import Pieces, unit_length
from daylong.algorithms.neural.linking import distance_odds
from daylong.algorithms.neural.voice_types import softmax
from daylong.turns import VoiceType

_PENALTY, _STEPS = 0.001, 30  # of the logistic regression
_SOME, _MANY = 0.05, 0.25  # shares of a person's samples that lie in a speaker
_TYPE_WEIGHT = 0.5
# Weights of the mean verdict on a piece's breath, its cluster and its speaker. The last is higher
# where the speaker holds many samples of only one person.
_BREATH, _CLUSTER, _SPEAKER, _SOLE_SPEAKER = 1.0, 0.5, 0.5, 10.0


class Known(NamedTuple):
    """Samples of people who already have names."""

    samples: Pieces
    owners: np.ndarray  # (n,) each sample's index in `names` and `types`
    names: list[str]
    types: list[VoiceType]

    def replaces(self, label: str) -> bool:
        """Say whether one of these people has that label, or is the key child that it means."""
        return label in self.names or (label == VoiceType.KEY_CHILD and label in self.types)


def recognise(
    listener: Listener, clusters: np.ndarray, speakers: np.ndarray, types: np.ndarray, known: Known
) -> np.ndarray:
    """Return each piece's row in `known`, or -1.

    `clusters` and `speakers` label the pieces, and `types`, (n, 4), holds their probabilities.
    """
    samples = Listener(known.samples, listener.settings, listener.variation)
    weights, points, owners = listener.weights, listener.points.means, known.owners
    # A person is of the kind declared, or of the kind that their samples sound like.
    declared = KINDS[[VOICE_TYPES.index(kind) for kind in known.types]]
    sounding = sum_by(owners, known.samples.type_shares @ KINDS) / np.bincount(owners)[:, None]
    own_kinds = np.maximum(declared, sounding**2)
    kinds = sum_by(speakers, weights[:, None] * types @ KINDS).argmax(1)
    shares, odds = _claims(listener, clusters, speakers, samples, owners)
    odds = np.where(shares >= _SOME, odds, -np.inf)
    fitting = (own_kinds[:, kinds] > 0.5) | (odds == odds.max(1, keepdims=True))
    further = fitting & (odds >= listener.settings.further_odds)
    claimed = further | ((shares == shares.max(1, keepdims=True)) & (odds >= 0))
    named = _with_other_manners(listener, speakers, kinds, claimed * shares)[speakers]
    if not named.any():
        return np.full(len(weights), -1)

    type_odds = _TYPE_WEIGHT * np.log(types @ KINDS @ own_kinds.T + 0.05)

    def verdicts(logits: np.ndarray, speaker_weight: np.ndarray | float) -> np.ndarray:
        weighted = weights[:, None] * (logits + type_odds)
        breath, cluster, speaker = (
            (sum_by(labels, weighted) / (np.bincount(labels, weights)[:, None] + 0.5))[labels]
            for labels in (listener.speech.breaths, clusters, speakers)
        )
        pooled = _BREATH * breath + _CLUSTER * cluster + speaker_weight * speaker
        return (weighted + pooled).argmax(1)

    sole = ((shares >= _MANY).sum(0) <= 1)[speakers, None]
    logits = classify(samples.points.means, owners, samples.weights, points)
    rows = verdicts(logits, np.where(sole, _SOLE_SPEAKER, _SPEAKER))
    # A few seconds of samples miss most of a day's manners, so learn again from the day itself.
    day_weights = weights[named] / (np.bincount(rows[named], weights[named])[rows[named]] + 10)
    sample_weights = samples.weights / np.bincount(owners, samples.weights)[owners] / 2
    examples = np.concatenate([samples.points.means, points[named]])
    logits = classify(
        examples, np.r_[owners, rows[named]], np.r_[sample_weights, day_weights], points
    )
    return np.where(named, verdicts(logits, _SPEAKER), -1)


def classify(
    examples: np.ndarray, labels: np.ndarray, weights: np.ndarray, points: np.ndarray
) -> np.ndarray:
    """Return the logits, (n_points, k), of a logistic regression whose classes weigh alike.

    Each step minimises Böhning's (1992) quadratic bound, so one matrix inverse serves them all.
    """
    examples, size = np.column_stack([examples, np.ones(len(examples))]), labels.max() + 1
    weights, targets = weights / np.bincount(labels, weights)[labels] / size, np.eye(size)[labels]
    bound = examples.T * weights @ examples / 2 + _PENALTY * np.eye(examples.shape[1])
    inverse, coefficients = np.linalg.inv(bound), np.zeros((len(bound), size))
    for _ in range(_STEPS):
        errors = weights[:, None] * (softmax(examples @ coefficients) - targets)
        coefficients -= inverse @ (examples.T @ errors + _PENALTY * coefficients)
    return points @ coefficients[:-1] + coefficients[-1]


def _claims(
    listener: Listener,
    clusters: np.ndarray,
    speakers: np.ndarray,
    samples: Listener,
    owners: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Send each sample to its nearest cluster; return two tables, (n_people, n_speakers).

    They hold the share of a person's samples that went to a speaker, and the log odds, beyond the
    threshold for a name, that those are as near their clusters as the clusters' own pieces are.
    """
    weights, settings = listener.weights, listener.settings
    sums = sum_by(clusters, weights[:, None] * listener.vectors)
    totals, squares = np.bincount(clusters, weights), np.bincount(clusters, weights**2)
    # The mean product of two of a cluster's pieces, drawn toward a usual one.
    own = ((np.vecdot(sums, sums) - squares + 0.4) / (totals**2 - squares + 1)).clip(0.1)
    nearest = (samples.vectors @ unit_length(sums).T).argmax(1)
    products = np.vecdot(samples.vectors, sums[nearest]) / totals[nearest]
    speaker_of = np.zeros(len(sums), int)
    speaker_of[clusters] = speakers

    def table(values: np.ndarray | float) -> np.ndarray:
        cells = np.zeros((owners.max() + 1, speakers.max() + 1))
        np.add.at(cells, (owners, speaker_of[nearest]), samples.weights * values)
        return cells

    fit = table(products) / (table(own[nearest]) + 0.3)
    odds = distance_odds(fit, listener.noise * settings.sample_distance, settings.distance_slope)
    return table(1) / table(1).sum(1, keepdims=True), odds - settings.name_threshold


def _with_other_manners(
    listener: Listener, speakers: np.ndarray, kinds: np.ndarray, claims: np.ndarray
) -> np.ndarray:
    """Return which speakers are enrolled: those claimed, and those clearly most like one of them.

    This finds a manner, such as baby talk, that a person's samples missed. It lies far from all
    enrolled people, as a stranger does, but is clearly nearer to one of them than to the others.
    """
    settings, claimed = listener.settings, claims.sum(0) > 0
    directions = unit_length(sum_by(speakers, listener.weights[:, None] * listener.vectors))
    cosines = np.where(kinds[:, None] == kinds, directions @ directions.T, -1)
    owner = np.where(claimed, claims.argmax(0), -1)
    nearest = [cosines[owner == row].max(0, initial=-1) for row in range(len(claims))]
    ranked = np.sort([*nearest, np.full(len(kinds), -1)], axis=0)
    best, second = ranked[-1], np.where(ranked[-2] > -1, ranked[-2], settings.usual_cosine)
    likeness = best + settings.lead_weight * (best - second)
    odds = distance_odds(likeness, listener.noise * settings.name_distance, settings.distance_slope)
    sizes = np.bincount(speakers, listener.weights)
    is_minor = (
        sizes < settings.manner_share * sizes[np.where(claimed[:, None], cosines, -2).argmax(0)]
    )
    return claimed | (is_minor & (odds >= settings.name_threshold))
