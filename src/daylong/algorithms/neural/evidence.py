"""All that one recording's pieces of speech tell about who speaks them."""

from typing import NamedTuple

import numpy as np

from daylong.algorithms.neural import pieces
from daylong.algorithms.neural.agglomeration import Clusters, SpeakerSettings

_HALF_WEIGHT_SECONDS = 0.8  # A piece this long has half the weight of a very long one.
_STEEPNESS = 1.5
_OVERLAP_DISCOUNT = 0.7
_LEAST_SPEECH = 0.3
# A poor piece's vector also points less far toward its speaker, so it is stretched a little.
_TYPICAL_WEIGHT, _LEAST_WEIGHT, _STRETCH = 0.65, 0.03, 0.15
_REACH = 12  # pieces ahead that may share a segmentation window
# Log odds of a shared speaker, for pieces that have
_SAME_LOCAL, _OTHER_LOCAL = 0.7, 1.5  # the same local speaker, or (against) different ones,
_TOUCHING, _NEAR = 1.5, 0.5  # no sign of a change between them, or only a short pause.
_NEUTRAL_CHANGE = 0.5


class Pieces(NamedTuple):
    """One recording's pieces, in time order."""

    spans: np.ndarray  # (n, 2) seconds
    cues: np.ndarray  # (n, N_CUES)
    vectors: np.ndarray  # (n, dim)

    @property
    def seconds(self) -> np.ndarray:
        return self.spans[:, 1] - self.spans[:, 0]

    @property
    def overlap(self) -> np.ndarray:
        return self.cues[:, pieces.OVERLAP]

    @property
    def solo_seconds(self) -> np.ndarray:
        return self.seconds * (1 - 0.99 * self.overlap)

    @property
    def type_shares(self) -> np.ndarray:
        types = self.cues[:, pieces.TYPES] + 1e-6
        return types / types.sum(1, keepdims=True)

    @property
    def levels(self) -> np.ndarray:
        """Decibels above the recording's mean, so that a recorder's gain does not matter."""
        levels = self.cues[:, pieces.LEVEL]
        return levels - np.average(levels, weights=self.seconds)


def unit_length(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-12)


def as_points(heard: Pieces, settings: SpeakerSettings) -> Clusters:
    """Return each piece as a weighted point: its vector and its voice type."""
    weights = _quality(heard)
    stretch = (_TYPICAL_WEIGHT / weights.clip(_LEAST_WEIGHT, 1)) ** _STRETCH
    voices = unit_length(heard.vectors) * stretch[:, None]
    types = settings.type_weight * heard.type_shares
    return Clusters.singletons(np.column_stack([voices, types]), weights)


def _quality(heard: Pieces) -> np.ndarray:
    """Weigh pieces by length, clarity, and the vector's norm, which is small in a poor one."""
    weights = 1 / (1 + (_HALF_WEIGHT_SECONDS / heard.seconds) ** _STEEPNESS)
    weights *= 1 - _OVERLAP_DISCOUNT * heard.overlap
    norms = np.linalg.norm(heard.vectors, axis=1) + 1e-12
    norms /= np.average(norms, weights=weights)
    return weights * norms.clip(0.5, 1.5) * heard.cues[:, pieces.SPEECH].clip(_LEAST_SPEECH)


class Links:
    """Log odds that nearby pieces share a speaker: a symmetric band matrix, row 0 at offset 1."""

    def __init__(self, band: np.ndarray) -> None:
        self.band = band

    def among(self, rows: np.ndarray) -> np.ndarray:
        """Return the dense matrix for consecutive rows."""
        matrix = np.zeros((len(rows), len(rows)))
        for offset, diagonal in enumerate(self.band[: len(rows) - 1], 1):
            np.fill_diagonal(matrix[:, offset:], diagonal[rows[:-offset]])
        return matrix + matrix.T

    def __matmul__(self, columns: np.ndarray) -> np.ndarray:
        product = np.zeros_like(columns)
        for offset, diagonal in enumerate(self.band[: len(columns) - 1], 1):
            product[:-offset] += diagonal[:-offset, None] * columns[offset:]
            product[offset:] += diagonal[:-offset, None] * columns[:-offset]
        return product


def find_links(heard: Pieces, settings: SpeakerSettings) -> Links:
    local, window = heard.cues[:, pieces.LOCAL_SPEAKERS], heard.cues[:, pieces.WINDOW]
    present = np.minimum(local.sum(1), 1)
    voices = 1 + (heard.overlap > 0.5)
    local = np.minimum(local * (voices / (local.sum(1) + 1e-9))[:, None], 1)
    band = np.zeros((_REACH, len(local)))
    for offset, diagonal in enumerate(band[: len(local) - 1], 1):
        early, late = slice(-offset), slice(offset, None)
        agreement = 2 * np.minimum(np.vecdot(local[early], local[late]), 1) - 1
        trust = present[early] * present[late] * (window[early] == window[late])
        diagonal[early] = trust * agreement * np.where(agreement > 0, _SAME_LOCAL, _OTHER_LOCAL)
    gaps = heard.spans[1:, 0] - heard.spans[:-1, 1]
    steadiness = np.maximum(1 - heard.cues[1:, pieces.CHANGE] / _NEUTRAL_CHANGE, -1)
    band[0, :-1] += np.where(gaps < 1e-3, _TOUCHING * steadiness, _NEAR * np.exp(-gaps))
    return Links(settings.link_weight * band)
