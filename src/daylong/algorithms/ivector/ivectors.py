"""I-vectors (Dehak et al., 2011): frame x of component c is N(m_c + T_c w, S_c), w ~ N(0, I).

Given counts n_c and centred sums f_c, the posterior of w has precision I + sum n_c T_c' S_c⁻¹ T_c,
and its mean solves that against sum T_c' S_c⁻¹ f_c. Symmetric matrices are kept as packed
triangles, so one matrix product gives a whole batch its precisions.
"""

import math
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from daylong.algorithms.ivector.gmm import slices

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_BATCH_SPANS = 1500


class Extractor(NamedTuple):
    centres: np.ndarray  # (n_components, dim): m_c
    projections: np.ndarray  # (n_components, dim, rank): S_c⁻¹ T_c
    grams: np.ndarray  # (n_components, rank (rank + 1) / 2): T_c' S_c⁻¹ T_c, packed
    baseline: np.ndarray  # (): the training frames' log-likelihood under these S_c with T = 0

    @property
    def rank(self) -> int:
        return self.projections.shape[2]


class SpanStatistics(NamedTuple):
    """A short span meets few components, so only its non-zero sums are kept."""

    counts: np.ndarray  # (n_spans, n_components)
    sums: np.ndarray  # (n_rows, dim), centred, and sorted by component
    owners: np.ndarray  # (n_rows,): each row's span
    bounds: np.ndarray  # (n_components + 1,): where each component's rows start


def extract(
    extractor: Extractor, frames: np.ndarray, posteriors: "csr_array", spans: np.ndarray
) -> np.ndarray:
    """Return an i-vector, (n_spans, rank), for each range of frames, (n_spans, 2).

    Ranges may overlap. One without frames gets the prior mean, zero.
    """
    vectors = [
        solve(factor, target)
        for statistics in span_statistics(frames, posteriors, spans, extractor.centres)
        for factor, target in posterior_systems(extractor, statistics)
    ]
    return np.array(vectors, np.float32).reshape(len(spans), extractor.rank)


def span_statistics(
    frames: np.ndarray, posteriors: "csr_array", spans: np.ndarray, centres: np.ndarray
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
        sums = csr_array(layout, (len(starts), len(frames))) @ frames
        weights = np.add.reduceat(columns.data, starts)
        bounds = np.searchsorted(components, np.arange(len(centres) + 1))
        for component, own in slices(bounds):
            sums[own] -= weights[own, None] * centres[component]
        counts = np.zeros((len(batch), len(centres)), np.float32)
        counts[owners, components] = weights
        yield SpanStatistics(counts, sums, owners, bounds)


def posterior_systems(
    extractor: Extractor, statistics: SpanStatistics
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield for each span the Cholesky factor of its precision, and the right-hand side."""
    counts, sums, owners, bounds = statistics
    targets = np.zeros((len(counts), extractor.rank), np.float32)
    for component, own in slices(bounds):
        targets[owners[own]] += sums[own] @ extractor.projections[component]
    for packed, target in zip(counts @ extractor.grams, targets, strict=True):
        yield factorise(unpack(packed, extractor.rank, ridge=1)), target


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
