"""All that one recording's pieces of speech tell about who speaks them."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from daylong.algorithms.neural import pieces
from daylong.algorithms.neural.speaker_settings import SpeakerSettings

_STEEPNESS = 1.5  # of a piece's weight as it grows longer
_LEAST_SPEECH = 0.3
_REACH = 12  # pieces ahead that may share a segmentation window
_TOUCHING = 1e-3  # seconds


class Pieces(NamedTuple):
    """One recording's pieces, in time order."""

    spans: np.ndarray  # (n, 2) seconds
    cues: np.ndarray  # (n, N_CUES)
    vectors: np.ndarray  # (n, dim)

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def select(self, rows: np.ndarray) -> Self:
        return type(self)(*(column[rows] for column in self))

    @property
    def gaps(self) -> np.ndarray:
        """Seconds between each piece and the next, (n - 1,)."""
        return np.abs(self.spans[1:, 0] - self.spans[:-1, 1])

    @property
    def touches(self) -> np.ndarray:
        return self.gaps < _TOUCHING

    @property
    def breaths(self) -> np.ndarray:
        """For each piece, the number of its run of pieces with no pause or change of speaker."""
        goes_on = self.touches & (self.cues[1:, pieces.CHANGE] < 0.5)
        return np.cumsum(np.r_[0, ~goes_on])

    @property
    def continued(self) -> np.ndarray:
        """The pieces whose speaker seems to go on, alone and without a pause, into the next."""
        alone = np.maximum(self.overlap[:-1], self.overlap[1:]) < 0.5
        return np.flatnonzero(alone & (np.diff(self.breaths) == 0))

    @property
    def interrupted(self) -> tuple[np.ndarray, np.ndarray]:
        """Pairs of solo pieces with no pause between them, but an overlap or a change of voice."""
        solo = np.flatnonzero(self.overlap < 0.5)
        early, late = solo[:-1], solo[1:]
        stretch = np.cumsum(np.r_[0, ~self.touches])
        broken = (late > early + 1) | (self.cues[late, pieces.CHANGE] >= 0.5)
        found = broken & (stretch[early] == stretch[late])
        return early[found], late[found]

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


def quality(speech: Pieces, settings: SpeakerSettings) -> np.ndarray:
    """Weigh pieces by length, clarity, and the vector's norm, which is small in a poor one."""
    weights = 1 / (1 + (settings.half_weight / speech.seconds) ** _STEEPNESS)
    weights *= 1 - settings.overlap_discount * speech.overlap
    norms = np.linalg.norm(speech.vectors, axis=1) + 1e-12
    norms /= np.average(norms, weights=weights)
    return weights * norms.clip(0.5, 1.5) * speech.cues[:, pieces.SPEECH].clip(_LEAST_SPEECH)


def pick_samples(labels: np.ndarray, weights: np.ndarray, most: int) -> np.ndarray:
    """Return the sorted rows of up to `most` pieces of each label, spread over its time.

    A label's pieces are cut into that many runs, and each gives its weightiest. Labels below 0 get
    no samples.
    """
    rows = []
    for label in np.unique(labels[labels >= 0]):
        own = np.flatnonzero(labels == label)
        rows += [part[weights[part].argmax()] for part in np.array_split(own, min(most, len(own)))]
    return np.sort(np.array(rows, int))


class Links:
    """Log odds that nearby pieces share a speaker, as a symmetric band matrix.

    `band[d, i]` is the link between piece i and piece i + d + 1.
    """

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


def find_links(speech: Pieces, settings: SpeakerSettings) -> Links:
    local, window = speech.cues[:, pieces.LOCAL_SPEAKERS], speech.cues[:, pieces.WINDOW]
    present = np.minimum(local.sum(1), 1)
    voices = 1 + (speech.overlap > 0.5)
    local = np.minimum(local * (voices / (local.sum(1) + 1e-9))[:, None], 1)
    band = np.zeros((_REACH, len(local)))
    for offset, diagonal in enumerate(band[: len(local) - 1], 1):
        early, late = slice(-offset), slice(offset, None)
        agreement = 2 * np.minimum(np.vecdot(local[early], local[late]), 1) - 1
        trust = present[early] * present[late] * (window[early] == window[late])
        odds = np.where(agreement > 0, settings.same_local, settings.other_local)
        diagonal[early] = trust * agreement * odds
    steadiness = np.maximum(1 - 2 * speech.cues[1:, pieces.CHANGE], -1)
    band[0, :-1] += np.where(
        speech.touches, settings.touching * steadiness, settings.near * np.exp(-speech.gaps)
    )
    return Links(settings.link_weight * band)
