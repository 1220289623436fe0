"""I-vectors (Dehak et al., 2011): frame x of component c is N(m_c + T_c w, S_c), w ~ N(0, I).

Given counts n_c and centred sums f_c, the posterior of w has precision I + sum n_c T_c' S_c⁻¹ T_c,
and its mean solves that against sum T_c' S_c⁻¹ f_c. Symmetric matrices are kept as packed
triangles, so one matrix product gives a whole batch its precisions.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from daylong.algorithms.ivector.gmm import slices

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_BATCH_SPANS = 1500
_CHUNK_ROWS = 4096  # of sums, which are then still in the processor's cache when they are used
_CHUNK_COLUMNS = 1024  # of the grams, which NumPy first copies if they are mapped from a file
_SPARSE_SHARE, _SPARSE_COLUMNS = 0.12, 128  # So few columns of the sums stay in the cache.


class Extractor(NamedTuple):
    centres: np.ndarray  # (n_components, dim): m_c
    projections: np.ndarray  # (n_components, dim, rank): S_c⁻¹ T_c
    grams: np.ndarray  # (n_components, rank (rank + 1) / 2): T_c' S_c⁻¹ T_c, packed
    baseline: np.ndarray  # (): the training frames' log-likelihood under these S_c with T = 0

    @property
    def rank(self) -> int:
        return self.projections.shape[2]


class ComponentSums(NamedTuple):
    """A short span meets few components, so only its non-zero sums are kept."""

    component: int
    spans: np.ndarray  # (n,): those that meet it
    sums: np.ndarray  # (n, dim), centred


class SpanStatistics(NamedTuple):
    counts: np.ndarray  # (n_spans, n_components)
    make_sums: Callable[[], Iterator[ComponentSums]]  # All at once would outweigh the frames.


def extract(
    extractor: Extractor, frames: np.ndarray, posteriors: csr_array, spans: np.ndarray
) -> np.ndarray:
    """Return an i-vector, (n_spans, rank), for each range of frames, (n_spans, 2).

    Ranges may overlap. One without frames gets the prior mean, zero.
    """
    vectors = [
        solve(factor, target)
        for counts, make_sums in span_statistics(frames, posteriors, spans, extractor.centres)
        for factor, target in posterior_systems(extractor, counts, make_sums())
    ]
    return np.array(vectors, np.float32).reshape(len(spans), extractor.rank)


def span_statistics(
    frames: np.ndarray, posteriors: csr_array, spans: np.ndarray, centres: np.ndarray
) -> Iterator[SpanStatistics]:
    """Yield the spans' statistics, a batch at a time."""
    from scipy.sparse import csr_array

    for batch in np.array_split(spans, math.ceil(len(spans) / _BATCH_SPANS)) if len(spans) else ():
        members = np.concatenate([np.arange(start, stop) for start, stop in batch.tolist()])
        member_spans = np.repeat(np.arange(len(batch)), batch[:, 1] - batch[:, 0])
        columns = posteriors[members].tocsc()
        keys = np.repeat(np.arange(len(centres)) * len(batch), np.diff(columns.indptr))
        keys += member_spans[columns.indices]
        starts = np.flatnonzero(np.diff(keys, prepend=-1))
        components, owners = np.divmod(keys[starts], len(batch))
        layout = (columns.data, members[columns.indices], np.r_[starts, len(keys)])
        shares = csr_array(layout, (len(starts), len(frames)))
        counts = np.zeros((len(batch), len(centres)), np.float32)
        counts[owners, components] = weights = np.add.reduceat(columns.data, starts)
        bounds = np.searchsorted(components, np.arange(len(centres) + 1))
        make_sums = partial(_centred_sums, frames, centres, shares, weights, owners, bounds)
        yield SpanStatistics(counts, make_sums)


def _centred_sums(
    frames: np.ndarray,
    centres: np.ndarray,
    shares: csr_array,
    weights: np.ndarray,
    owners: np.ndarray,
    bounds: np.ndarray,
) -> Iterator[ComponentSums]:
    """Yield the sums of each component that is met.

    `shares`, (n_rows, n_frames), has a row for each span and component that meet, with its total in
    `weights` and its span in `owners`. Each component's rows start at its entry in `bounds`.
    """
    first, chunk = 0, frames[:0]
    for component, own in slices(bounds):
        if own.stop > first + len(chunk):
            first = own.start
            chunk = shares[first : min(max(own.stop, first + _CHUNK_ROWS), len(owners))] @ frames
        sums = chunk[own.start - first : own.stop - first]
        sums -= weights[own, None] * centres[component]
        yield ComponentSums(component, owners[own], sums)


def posterior_systems(
    extractor: Extractor, counts: np.ndarray, by_component: Iterable[ComponentSums]
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield for each span the Cholesky factor of its precision, and the right-hand side."""
    targets = np.zeros((len(counts), extractor.rank), np.float32)
    for component, spans, sums in by_component:
        targets[spans] += sums @ extractor.projections[component]
    for packed, target in zip(_summed_grams(counts, extractor.grams), targets, strict=True):
        yield factorise(unpack(packed, extractor.rank, ridge=1)), target


def _summed_grams(counts: np.ndarray, grams: np.ndarray) -> np.ndarray:
    """Return counts @ grams. Short spans meet so few components that a sparse product wins."""
    from scipy.sparse import csc_array

    is_sparse = np.count_nonzero(counts) < _SPARSE_SHARE * counts.size
    factor, width = (csc_array(counts), _SPARSE_COLUMNS) if is_sparse else (counts, _CHUNK_COLUMNS)
    sums = np.empty((len(counts), grams.shape[1]), np.float32)
    for first in range(0, grams.shape[1], width):
        sums[:, first : first + width] = factor @ grams[:, first : first + width]
    return sums


def pack(symmetric: np.ndarray) -> np.ndarray:
    """Return the lower triangle, column after column, as LAPACK packs it."""
    return _lapack("strttp", symmetric, uplo="L")


def unpack(packed: np.ndarray, size: int, ridge: float = 0) -> np.ndarray:
    """Return a matrix with that lower triangle, plus `ridge` times the identity."""
    lower = _lapack("stpttr", size, packed, uplo="L")
    lower.T.reshape(-1)[:: size + 1] += ridge
    return lower


def factorise(lower: np.ndarray) -> np.ndarray:
    """Return the Cholesky factor of the symmetric matrix with this lower triangle."""
    return _lapack("spotrf", lower, lower=True)


def solve(factor: np.ndarray, target: np.ndarray) -> np.ndarray:
    return _lapack("spotrs", factor, target, lower=True)


def invert(factor: np.ndarray) -> np.ndarray:
    """Return the inverse of a triangular factor."""
    return _lapack("strtri", factor, lower=True)


def _lapack(name: str, *args: object, **options: object) -> np.ndarray:
    """NumPy's own solvers would work in float64, and ignore the symmetry."""
    from scipy.linalg import lapack

    routine: Callable[..., tuple[np.ndarray, int]] = getattr(lapack, name)
    result, status = routine(*args, **options)
    if status:
        raise np.linalg.LinAlgError(f"LAPACK's {name} failed with status {status}")
    return result
