"""Train the i-vector extractor by EM on fixed posteriors. See `ivectors` for the model.

As in Kaldi, the residual covariances S_c are full and re-estimated, and each pass ends by turning
w so that its covariance is the identity. In place of Kaldi's floors, every component is lent a
few frames drawn from the background model, which keeps the rare ones well defined.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from daylong.algorithms.ivector.gmm import Gmm
from daylong.algorithms.ivector.ivectors import (
    ComponentSums,
    Extractor,
    SpanStatistics,
    factorise,
    invert,
    pack,
    posterior_systems,
    solve,
    unpack,
)
from daylong.algorithms.ivector.ubm import VARIANCE_FLOOR

_LENT_FRAMES = 10.0
_ROUNDING = 1e-4  # of a variance; outweighs float32 errors, which can make a scatter indefinite
_INITIAL_SCALE = 0.1  # of a residual, the standard deviation that all of w starts with


@dataclass(frozen=True)
class IvectorSettings:
    rank: int = 128  # an i-vector's dimensions
    iterations: int = 5  # EM passes
    min_posterior: float = 0.025  # smaller shares of a frame go to its better components
    seed: int = 0  # of the first T-matrix

    def __post_init__(self) -> None:
        if self.rank < 2 or self.iterations < 1 or self.seed < 0:
            raise ValueError("rank starts at 2, iterations at 1 and seed at 0")
        if not 0 < self.min_posterior < 1:
            raise ValueError("min_posterior must be between 0 and 1")


class Residuals(NamedTuple):
    """What fixed posteriors make the same in every pass. Every field adds up over shards."""

    counts: np.ndarray  # (n_components,)
    scatters: np.ndarray  # (n_components, dim, dim), about the centres


class TmatrixStatistics(NamedTuple):
    """Sums over utterances, and so over shards."""

    cross: np.ndarray  # (n_components, dim, rank): f_c E[w]'
    weighted: np.ndarray  # (n_components, packed): n_c E[w w']
    moment: np.ndarray  # (packed,): E[w w']
    utterances: np.ndarray  # ()
    gain: np.ndarray  # (): log-likelihood above the extractor's baseline


def lend_frames(residuals: Residuals, ubm: Gmm) -> Residuals:
    counts = residuals.counts + _LENT_FRAMES
    scatters = residuals.scatters + _LENT_FRAMES * ubm.full().covariances.astype(np.float32)
    variances = np.einsum("cii->ci", scatters)
    variances += _ROUNDING * variances + VARIANCE_FLOOR * counts[:, None]
    return Residuals(counts, scatters)


def initialise(
    centres: np.ndarray, residuals: Residuals, rank: int, rng: np.random.Generator
) -> Extractor:
    """Return an extractor with a small random T."""
    scale = _INITIAL_SCALE / rank**0.5

    def components() -> Iterable[tuple[np.ndarray, np.ndarray]]:
        for count, scatter in zip(residuals.counts.tolist(), residuals.scatters, strict=True):
            noise = rng.standard_normal((len(scatter), rank), np.float32)
            yield scale * factorise(scatter / count) @ noise, scatter / count

    return _build(centres, components(), residuals, rank)


def accumulate(extractor: Extractor, batches: Iterable[SpanStatistics]) -> TmatrixStatistics:
    """The E step, over batches of utterances."""
    from scipy.linalg.blas import sgemm

    cross, weighted = np.zeros_like(extractor.projections), np.zeros_like(extractor.grams)
    moment, utterances, gain = np.zeros(weighted.shape[1]), 0, 0.0
    for counts, make_sums in batches:
        by_component = list(make_sums())
        means, moments, batch_gain = _posterior_moments(extractor, counts, by_component)
        for component, spans, sums in by_component:
            cross[component] += sums.T @ means[spans]
        # In place: `weighted += counts.T @ moments` would make a second table of that size.
        sgemm(1, moments.T, counts.T, 1, weighted.T, trans_b=True, overwrite_c=True)
        moment, utterances, gain = (
            moment + moments.sum(0),
            utterances + len(means),
            gain + batch_gain,
        )
    return TmatrixStatistics(cross, weighted, moment, np.array(utterances), np.array(gain))


def objective(statistics: TmatrixStatistics, baseline: np.ndarray, residuals: Residuals) -> float:
    """Return the log-likelihood a frame of the extractor that gave these statistics."""
    return float((baseline + statistics.gain) / residuals.counts.sum())


def update(centres: np.ndarray, residuals: Residuals, statistics: TmatrixStatistics) -> Extractor:
    """The M step."""
    rank = statistics.cross.shape[2]
    spread = factorise(unpack(statistics.moment / statistics.utterances, rank))

    def components() -> Iterable[tuple[np.ndarray, np.ndarray]]:
        for index, count in enumerate(residuals.counts.tolist()):
            cross, weighted = statistics.cross[index], statistics.weighted[index]
            loadings = solve(factorise(unpack(weighted, rank, ridge=_LENT_FRAMES)), cross.T).T
            yield loadings @ spread, (residuals.scatters[index] - loadings @ cross.T) / count

    return _build(centres, components(), residuals, rank)


def _posterior_moments(
    extractor: Extractor, counts: np.ndarray, by_component: list[ComponentSums]
) -> tuple[np.ndarray, np.ndarray, float]:
    """Return each utterance's E[w] and packed E[w w'], and their total gain."""
    means, moments, gain = [], [], 0.0
    for factor, target in posterior_systems(extractor, counts, by_component):
        mean = solve(factor, target)
        roots = np.vstack([invert(factor), mean])
        means.append(mean)
        moments.append(pack((roots.T @ roots).T))
        gain += float(mean @ target / 2 - np.log(factor.diagonal()).sum())
    return np.array(means), np.array(moments), gain


def _build(
    centres: np.ndarray,
    components: Iterable[tuple[np.ndarray, np.ndarray]],
    residuals: Residuals,
    rank: int,
) -> Extractor:
    """Assemble an extractor from each component's T_c and S_c."""
    projections = np.empty((*centres.shape, rank), np.float32)
    grams = np.empty((len(centres), rank * (rank + 1) // 2), np.float32)
    log_likelihood = 0.0
    for index, (loadings, covariance) in enumerate(components):
        whitener = invert(factorise(covariance))
        white = whitener @ loadings
        projections[index], grams[index] = whitener.T @ white, pack((white.T @ white).T)
        log_size = np.log(whitener.diagonal() / np.sqrt(2 * np.pi)).sum()
        misfit = np.vdot(whitener.T @ whitener, residuals.scatters[index])
        log_likelihood += float(residuals.counts[index] * log_size - misfit / 2)
    return Extractor(centres.astype(np.float32), projections, grams, np.array(log_likelihood))
