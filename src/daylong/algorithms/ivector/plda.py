"""Whitening, length normalisation and two-covariance PLDA (Ioffe, 2006), as in Kaldi.

Training reads its vectors in batches. For vectors that fit in memory, pass a list of one.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

_VARIANCE_FLOOR = 1e-6  # as a share of the largest variance


@dataclass(frozen=True)
class PldaSettings:
    whitening: Literal["train", "dev"] = "train"  # whose vectors give the mean and the whitening
    iterations: int = 10  # EM passes

    def __post_init__(self) -> None:
        if self.iterations < 1:
            raise ValueError("iterations must be at least 1")


class Whitening(NamedTuple):
    centre: np.ndarray  # (dim,)
    rotation: np.ndarray  # (dim, dim)

    def apply(self, vectors: np.ndarray) -> np.ndarray:
        """Return vectors, (n, dim), centred, whitened and scaled to length sqrt(dim)."""
        white = (vectors - self.centre) @ self.rotation.T
        return _rescale(white, np.ones(white.shape[1]))


class Plda(NamedTuple):
    mean: np.ndarray  # (dim,)
    between: np.ndarray  # (dim, dim) covariance of speakers' means
    within: np.ndarray  # (dim, dim) covariance of one speaker's vectors

    def diagonalise(self) -> tuple[np.ndarray, np.ndarray]:
        """Return A and descending psi, with A within A' = I and A between A' = diag(psi)."""
        whiten = _whitening_matrix(self.within)
        psi, axes = np.linalg.eigh(whiten @ self.between @ whiten.T)
        return axes.T[::-1] @ whiten, np.maximum(psi[::-1], 0)

    def project(self, axes: np.ndarray) -> Plda:
        """Return the model of `vectors @ axes.T`."""
        return Plda(axes @ self.mean, axes @ self.between @ axes.T, axes @ self.within @ axes.T)


class SpeakerStatistics(NamedTuple):
    counts: np.ndarray  # (n_speakers,)
    means: np.ndarray  # (n_speakers, dim)
    scatter: np.ndarray  # (dim, dim), about each speaker's own mean


class PairScores(NamedTuple):
    """Every pair's score, without the matrix: that of i and j is `left[i] @ right[j]`.

    So the mean score between two groups is the product of their mean rows.
    """

    left: np.ndarray  # (n, width)
    right: np.ndarray  # (n, width)


def fit_whitening(batches: Iterable[np.ndarray]) -> Whitening:
    """Return the PCA whitening of vectors that come in batches, (n, dim)."""
    count, total, squares = 0, np.zeros(1), np.zeros(1)
    for batch in batches:
        batch = batch.astype(float)
        count, total, squares = count + len(batch), total + batch.sum(0), squares + batch.T @ batch
    mean = total / count
    return Whitening(mean, _whitening_matrix(squares / count - np.outer(mean, mean)))


def speaker_statistics(
    batches: Iterable[tuple[np.ndarray, np.ndarray]], n_speakers: int, dim: int
) -> SpeakerStatistics:
    """Summarise batches of vectors, (n, dim), with speakers, (n,), numbered from 0 with no gap."""
    counts, sums, squares = np.zeros(n_speakers), np.zeros((n_speakers, dim)), np.zeros((dim, dim))
    for vectors, speakers in batches:
        vectors = vectors.astype(float)
        np.add.at(counts, speakers, 1)
        np.add.at(sums, speakers, vectors)
        squares += vectors.T @ vectors
    means = sums / counts[:, None]
    return SpeakerStatistics(counts, means, squares - sums.T @ means)


def plda_em(statistics: SpeakerStatistics) -> Iterator[tuple[Plda, float]]:
    """Yield, without end, each pass's model and the log-likelihood a vector of the one before."""
    counts, means, scatter = statistics
    mean, dim, total = means.mean(0), means.shape[1], counts.sum()
    plda, counts = Plda(mean, np.eye(dim), np.eye(dim)), counts[:, None]
    while True:
        transform, psi = plda.diagonalise()
        offsets, spread = (means - mean) @ transform.T, transform @ scatter @ transform.T
        marginal = psi + 1 / counts
        misfit = np.sum(np.log(marginal) + offsets**2 / marginal) + np.trace(spread)
        objective = np.linalg.slogdet(transform)[1] - misfit / (2 * total)
        # Each speaker's true mean has a diagonal posterior in these coordinates.
        variances = psi / (1 + counts * psi)
        voices = offsets * counts * variances
        residuals = offsets - voices
        between = voices.T @ voices + np.diag(variances.sum(0))
        within = spread + residuals.T @ (counts * residuals) + np.diag((counts * variances).sum(0))
        update = Plda(np.zeros(dim), between / len(counts), within / total)
        plda = update.project(np.linalg.inv(transform))._replace(mean=mean)
        yield plda, float(objective)


def pair_scores(vectors: np.ndarray, plda: Plda, target_energy: float = 1.0) -> PairScores:
    """Return the same-speaker log-likelihood ratios of one recording's whitened vectors.

    A `target_energy` below 1 first keeps only the recording's main axes of variation.
    """
    if target_energy < 1:
        axes = _principal_axes(vectors, target_energy)
        vectors, plda = vectors @ axes.T, plda.project(axes)
    transform, psi = plda.diagonalise()
    units = _rescale((vectors - plda.mean) @ transform.T, psi + 1)
    shared = units * np.sqrt(psi / (2 * psi + 1))
    constant = np.sum(np.log1p(psi) - np.log1p(2 * psi) / 2)
    own = constant / 2 - units**2 @ (psi**2 / (2 * (psi + 1) * (2 * psi + 1)))
    ones = np.ones(len(units))
    left, right = np.column_stack([shared, own, ones]), np.column_stack([shared, ones, own])
    return PairScores(left.astype(np.float32), right.astype(np.float32))


def _principal_axes(vectors: np.ndarray, target_energy: float) -> np.ndarray:
    """Return, as Kaldi does, one more axis than the fewest that exceed this share of variance."""
    centred = vectors - vectors.mean(0)

    def wanted(variances: np.ndarray) -> int:
        return int(np.sum(np.cumsum(variances[::-1]) <= target_energy * variances.sum())) + 2

    if len(centred) < centred.shape[1]:  # Few vectors: their own products are the smaller matrix.
        variances, mixtures = np.linalg.eigh(centred @ centred.T)
        count = wanted(variances)
        if count < len(centred) and variances[-count] > _VARIANCE_FLOOR * variances[-1]:
            return (mixtures[:, -count:] / np.sqrt(variances[-count:])).T[::-1] @ centred
    variances, axes = np.linalg.eigh(centred.T @ centred)
    return axes.T[::-1][: wanted(variances)]


def _whitening_matrix(covariance: np.ndarray) -> np.ndarray:
    variances, axes = np.linalg.eigh(covariance)
    floor = max(_VARIANCE_FLOOR * variances[-1], np.finfo(np.float32).tiny)
    return (axes / np.sqrt(np.maximum(variances, floor))).T[::-1]


def _rescale(vectors: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """Scale each vector to the length expected under these variances. Zero stays zero."""
    lengths = np.sqrt(vectors**2 @ (1 / variances) / len(variances))
    return vectors / np.where(lengths > 0, lengths, 1)[:, None]
