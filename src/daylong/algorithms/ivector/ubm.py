"""Train the universal background model: grow it on a sample of frames, then refine it by EM."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from daylong.algorithms.ivector.gmm import Aligner, Gmm, add_scatters, powers

MIN_OCCUPANCY = 10  # frames that a component needs for an update
VARIANCE_FLOOR = 1e-3
_MIN_FULL_OCCUPANCY = 100
_MAX_CONDITION = 1e4
_MIN_POSTERIOR = 1e-3  # in training, where it only saves time
_PASSES_A_SPLIT = 4
_FRAMES_A_COMPONENT = 64  # in a pass, while the model grows
_LEAST_FRAMES = 5000
_BATCH_FRAMES = 10_000


@dataclass(frozen=True)
class UbmSettings:
    components: int = 2048  # Gaussians
    covariance: Literal["diagonal", "full"] = "diagonal"  # of each Gaussian
    sample_frames: int = 500_000  # voiced frames on which the model is grown
    iterations: int = 4  # EM passes over all the data; as many again if full
    subsample: int = 5  # those passes take one voiced frame in this many
    seed: int = 0  # of the sample and the splits

    def __post_init__(self) -> None:
        if min(self.components, self.iterations, self.subsample) < 1 or self.seed < 0:
            raise ValueError("components, iterations and subsample start at 1, and seed at 0")
        if self.sample_frames < MIN_OCCUPANCY * self.components:
            raise ValueError(f"sample_frames must be at least {MIN_OCCUPANCY} times components")


class UbmStatistics(NamedTuple):
    """Every field adds up over shards."""

    counts: np.ndarray  # (n_components,)
    sums: np.ndarray  # (n_components, dim)
    scatters: np.ndarray  # about the current means, and shaped like the next covariances
    log_likelihood: np.ndarray  # ()


def accumulate(aligner: Aligner, batches: Iterable[np.ndarray], full: bool) -> UbmStatistics:
    """The E step, over batches of frames, (n_frames, dim)."""
    means = aligner.gmm.means
    n_components, dim = means.shape
    moments, log_likelihood = np.zeros((n_components, 2 * dim + 1)), 0.0
    scatters = np.zeros((n_components, dim, dim) if full else 0)
    for frames in batches:
        posteriors, batch_likelihood = aligner.align(frames)
        moments += posteriors.T @ powers(frames)
        log_likelihood += batch_likelihood
        if full:
            add_scatters(scatters, frames, posteriors, means)
    sums, squares, counts = moments[:, :dim], moments[:, dim:-1], moments[:, -1]
    if not full:
        scatters = squares - means * (2 * sums - counts[:, None] * means)
    return UbmStatistics(counts, sums, scatters, np.array(log_likelihood))


def training_aligner(gmm: Gmm) -> Aligner:
    return Aligner(gmm, _MIN_POSTERIOR)


def update(gmm: Gmm, statistics: UbmStatistics) -> Gmm:
    """The M step. A component with too few frames keeps its mean and covariance."""
    counts, sums, scatters, _ = statistics
    full = scatters.ndim == 3
    means, covariances = gmm.means.copy(), (gmm.full() if full else gmm).covariances.copy()
    fed = counts > (_MIN_FULL_OCCUPANCY if full else MIN_OCCUPANCY)
    occupancy = counts[fed, None]
    means[fed] = sums[fed] / occupancy
    moves = (means - gmm.means)[fed]
    if full:
        spread = scatters[fed] / occupancy[:, None] - moves[:, :, None] * moves[:, None]
        covariances[fed] = _floor_eigenvalues(spread)
    else:
        covariances[fed] = np.maximum(scatters[fed] / occupancy - moves**2, VARIANCE_FLOOR)
    weights = np.maximum(counts, 1e-3)
    return Gmm(weights / weights.sum(), means, covariances)


def grow(sample: np.ndarray, n_components: int, rng: np.random.Generator) -> Gmm:
    """Return a diagonal mixture for a sample of frames, doubling from one component.

    While it grows, each pass draws fresh frames, and only as many as that size needs. One pass
    over the whole sample ends it.
    """
    head = sample[:_BATCH_FRAMES].astype(float)
    gmm = Gmm(np.ones(1), head.mean(0)[None], np.maximum(head.var(0), VARIANCE_FLOOR)[None])
    while len(gmm.weights) < n_components:
        gmm = _split(gmm, min(2 * len(gmm.weights), n_components), rng)
        wanted = min(len(sample), max(_LEAST_FRAMES, _FRAMES_A_COMPONENT * len(gmm.weights)))
        for _ in range(_PASSES_A_SPLIT):
            gmm = _improve(gmm, sample[rng.choice(len(sample), wanted, replace=False)])
    return _improve(gmm, sample)


def _improve(gmm: Gmm, frames: np.ndarray) -> Gmm:
    batches = np.array_split(frames, 1 + len(frames) // _BATCH_FRAMES)
    return update(gmm, accumulate(training_aligner(gmm), batches, full=False))


def _split(gmm: Gmm, size: int, rng: np.random.Generator) -> Gmm:
    """Halve the heaviest component, again and again, until there are `size`."""
    weights, means, variances = (np.resize(part, (size, *part.shape[1:])) for part in gmm)
    for new in range(len(gmm.weights), size):
        old = weights[:new].argmax()
        nudge = 0.2 * np.sqrt(variances[old]) * rng.standard_normal(means.shape[1])
        weights[old] = weights[new] = weights[old] / 2
        means[old], means[new] = means[old] - nudge, means[old] + nudge
        variances[new] = variances[old]
    return Gmm(weights, means, variances)


def _floor_eigenvalues(covariances: np.ndarray) -> np.ndarray:
    values, axes = np.linalg.eigh(covariances)
    values = np.maximum(values, np.maximum(values[:, -1:] / _MAX_CONDITION, VARIANCE_FLOOR))
    return (axes * values[:, None]) @ axes.mT
