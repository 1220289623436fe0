"""Gaussian mixtures with diagonal or full covariances, and sparse posteriors under them.

Of a frame's thousands of likelihoods a handful matter. One float32 matrix product gives them all,
a beam picks those few, and everything after that, `exp` included, touches only them.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_BLOCK_SCORES = 1 << 19  # likelihoods held at once
_PRESELECTED = 20  # components a frame whose full-covariance likelihood is worked out


class Gmm(NamedTuple):
    weights: np.ndarray  # (n_components,)
    means: np.ndarray  # (n_components, dim)
    covariances: np.ndarray  # (n_components, dim), or (n_components, dim, dim) if full

    @property
    def is_full(self) -> bool:
        return self.covariances.ndim == 3

    def diagonal(self) -> "Gmm":
        variances = np.einsum("cii->ci", self.covariances) if self.is_full else self.covariances
        return self._replace(covariances=variances)

    def full(self) -> "Gmm":
        if self.is_full:
            return self
        identity = np.eye(self.means.shape[1], dtype=self.covariances.dtype)
        return self._replace(covariances=self.covariances[:, :, None] * identity)


class Aligner:
    """Shares frames among a mixture's components, dropping shares under `min_posterior`."""

    def __init__(self, gmm: Gmm, min_posterior: float) -> None:
        self.gmm, self.min_posterior = gmm, min_posterior
        weights, means, variances = (part.astype(float) for part in gmm.diagonal())
        offsets = np.log(weights) - np.sum(np.log(2 * np.pi * variances), axis=1) / 2
        constants = offsets - np.sum(means**2 / variances, axis=1) / 2
        terms = np.column_stack([means / variances, -0.5 / variances, constants])
        self._terms = np.ascontiguousarray(terms.T, np.float32)
        if gmm.is_full:
            roots = np.linalg.cholesky(gmm.covariances.astype(float))
            self._whiteners = np.linalg.inv(roots).mT.astype(np.float32)
            log_sizes = np.log(np.sqrt(2 * np.pi) * np.einsum("cii->ci", roots)).sum(axis=1)
            self._offsets = np.log(weights) - log_sizes

    def align(self, frames: np.ndarray) -> tuple["csr_array", float]:
        """Return posteriors, (n_frames, n_components), and the frames' total log-likelihood."""
        from scipy.sparse import csr_array

        shape = (len(frames), len(self.gmm.weights))
        if len(frames) == 0:
            return csr_array(shape, dtype=np.float32), 0.0
        places, scores = self._preselect(frames) if self.gmm.is_full else self._within_beam(frames)
        rows, components = np.divmod(places, shape[1])
        starts = np.flatnonzero(np.diff(rows, prepend=-1))
        peaks = np.maximum.reduceat(scores, starts)
        shares = np.exp(scores - peaks[rows])
        totals = np.add.reduceat(shares, starts)
        shares *= shares >= np.minimum(self.min_posterior * totals, 1)[rows]
        shares /= np.add.reduceat(shares, starts)[rows]
        posteriors = csr_array((shares, components, np.r_[starts, len(rows)]), shape)
        posteriors.eliminate_zeros()
        return posteriors, float(np.sum(peaks + np.log(totals), dtype=float))

    def _diagonal_scores(self, frames: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        """Yield blocks of log-likelihoods, each after its flat index in the matrix of all."""
        n_components = len(self.gmm.weights)
        size = min(4096, max(64, _BLOCK_SCORES // n_components))
        buffer = np.empty((size, n_components), np.float32)
        for first in range(0, len(frames), size):
            block = powers(frames[first : first + size])
            yield first * n_components, np.matmul(block, self._terms, out=buffer[: len(block)])

    def _within_beam(self, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the flat indices and values of the likelihoods that can reach `min_posterior`."""
        beam = np.float32(-np.log(self.min_posterior))
        places, kept = [], []
        for offset, scores in self._diagonal_scores(frames):
            near = np.flatnonzero(scores >= scores.max(axis=1, keepdims=True) - beam)
            places.append(near + offset)
            kept.append(scores.take(near))
        return np.concatenate(places), np.concatenate(kept)

    def _preselect(self, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Likewise for the full-covariance likelihoods of each frame's best diagonal few."""
        n_components = len(self.gmm.weights)
        count = min(_PRESELECTED, n_components)
        blocks = (scores for _, scores in self._diagonal_scores(frames))
        best = np.vstack([np.sort(np.argpartition(b, -count)[:, -count:]) for b in blocks]).ravel()
        order = np.argsort(best, kind="stable")
        scores = np.empty(len(best), np.float32)
        for component, own in slices(np.searchsorted(best[order], np.arange(n_components + 1))):
            centred = frames[order[own] // count] - self.gmm.means[component].astype(np.float32)
            white = centred @ self._whiteners[component]
            scores[order[own]] = self._offsets[component] - np.vecdot(white, white) / 2
        return np.arange(len(best)) // count * n_components + best, scores


def powers(frames: np.ndarray) -> np.ndarray:
    """Return [x, x², 1], (n_frames, 2 dim + 1), in which diagonal log-likelihoods are linear."""
    return np.hstack([frames, frames**2, np.ones((len(frames), 1), frames.dtype)])


def add_scatters(
    scatters: np.ndarray, frames: np.ndarray, posteriors: "csr_array", means: np.ndarray
) -> None:
    """Add to (n_components, dim, dim) each component's weighted scatter about its given mean."""
    columns = posteriors.tocsc()
    roots, means = np.sqrt(columns.data)[:, None], means.astype(np.float32)
    for component, own in slices(columns.indptr):
        weighted = (frames[columns.indices[own]] - means[component]) * roots[own]
        scatters[component] += weighted.T @ weighted


def slices(bounds: np.ndarray) -> Iterator[tuple[int, slice]]:
    """Yield each component that has rows, and those rows, in a table sorted by component."""
    for component, (first, stop) in enumerate(pairwise(bounds.tolist())):
        if stop > first:
            yield component, slice(first, stop)
