"""Gaussian mixtures with diagonal or full covariances, and sparse posteriors under them.

Of a frame's thousands of likelihoods a handful matter. Float32 matrix products give them all,
a beam picks those few, and everything after that, `exp` included, touches only them.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# Products of this many components by a hundred frames stay in the processor's cache, and are
# small enough for OpenBLAS to compute without first copying their factors.
_TILE = 64
_BLOCK_SCORES = 96 * 2048  # likelihoods held at once
_IMPOSSIBLE = -1e30  # the log-likelihood of the components that fill up the last tile
_PRESELECTED = 20  # components a frame whose full-covariance likelihood is worked out

_Likelihoods = tuple[np.ndarray, np.ndarray, np.ndarray]  # frames in order, components, logs


class Gmm(NamedTuple):
    weights: np.ndarray  # (n_components,)
    means: np.ndarray  # (n_components, dim)
    covariances: np.ndarray  # (n_components, dim), or (n_components, dim, dim) if full

    @property
    def is_full(self) -> bool:
        return self.covariances.ndim == 3

    def diagonal(self) -> Gmm:
        variances = np.einsum("cii->ci", self.covariances) if self.is_full else self.covariances
        return self._replace(covariances=variances)

    def full(self) -> Gmm:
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
        width = min(_TILE, len(terms))
        terms = np.pad(terms, ((0, -len(terms) % width), (0, 0)))
        terms[len(weights) :, -1] = _IMPOSSIBLE
        self._terms = np.ascontiguousarray(terms.reshape(-1, width, terms.shape[1]).mT, np.float32)
        if gmm.is_full:
            roots = np.linalg.cholesky(gmm.covariances.astype(float))
            self._whiteners = np.linalg.inv(roots).mT.astype(np.float32)
            log_sizes = np.log(np.sqrt(2 * np.pi) * np.einsum("cii->ci", roots)).sum(axis=1)
            self._offsets = np.log(weights) - log_sizes

    def align(self, frames: np.ndarray) -> tuple[csr_array, float]:
        """Return posteriors, (n_frames, n_components), and the frames' total log-likelihood."""
        from scipy.sparse import csr_array

        shape = (len(frames), len(self.gmm.weights))
        if len(frames) == 0:
            return csr_array(shape, dtype=np.float32), 0.0
        choose = self._preselect if self.gmm.is_full else self._within_beam
        rows, components, scores = choose(frames)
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
        """Yield each block's first frame, and its log-likelihoods, (n_tiles, n_frames, tile)."""
        n_tiles, _, width = self._terms.shape
        size = min(1024, max(32, _BLOCK_SCORES // (n_tiles * width)))
        buffer = np.empty((n_tiles, size, width), np.float32)
        for start in range(0, len(frames), 16 * size):
            raised = powers(frames[start : start + 16 * size])
            for first in range(0, len(raised), size):
                block = raised[first : first + size]
                yield start + first, np.matmul(block, self._terms, out=buffer[:, : len(block)])

    def _within_beam(self, frames: np.ndarray) -> _Likelihoods:
        """Return the likelihoods that can reach `min_posterior`."""
        beam, (n_tiles, _, width) = np.float32(-np.log(self.min_posterior)), self._terms.shape
        blocks = []
        for first, scores in self._diagonal_scores(frames):
            # One pass over all the scores finds the few places where any tile is within the beam.
            best = scores.max(axis=0)
            floors = best.max(axis=1) - beam
            places = np.flatnonzero(best >= floors[:, None])
            candidates = scores.reshape(n_tiles, -1).T[places]
            near = np.flatnonzero(candidates >= floors[places // width, None])
            blocks.append((first * width + places[near // n_tiles], near, candidates.take(near)))
        places, near, kept = map(np.concatenate, zip(*blocks, strict=True))
        return places // width, near % n_tiles * width + places % width, kept

    def _preselect(self, frames: np.ndarray) -> _Likelihoods:
        """Return the full-covariance likelihoods of each frame's best diagonal few."""
        n_components = len(self.gmm.weights)
        count = min(_PRESELECTED, n_components)
        blocks = (np.concatenate(tiles, axis=1) for _, tiles in self._diagonal_scores(frames))
        best = np.vstack([np.sort(np.argpartition(b, -count)[:, -count:]) for b in blocks]).ravel()
        order = np.argsort(best, kind="stable")
        scores = np.empty(len(best), np.float32)
        for component, own in slices(np.searchsorted(best[order], np.arange(n_components + 1))):
            centred = frames[order[own] // count] - self.gmm.means[component].astype(np.float32)
            white = centred @ self._whiteners[component]
            scores[order[own]] = self._offsets[component] - np.vecdot(white, white) / 2
        return np.arange(len(best)) // count, best, scores


def powers(frames: np.ndarray) -> np.ndarray:
    """Return [x, x², 1], (n_frames, 2 dim + 1), in which diagonal log-likelihoods are linear."""
    return np.hstack([frames, frames**2, np.ones((len(frames), 1), frames.dtype)])


def add_scatters(
    scatters: np.ndarray, frames: np.ndarray, posteriors: csr_array, means: np.ndarray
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
