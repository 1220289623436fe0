import numpy as np
import pytest
from scipy.special import logsumexp, softmax
from scipy.stats import multivariate_normal

from daylong.algorithms.ivector import ubm
from daylong.algorithms.ivector.gmm import Aligner, Gmm

CENTRES = np.array([[0, 0, 0], [6, 0, 1], [0, 7, -2], [8, 8, 3]])


@pytest.fixture(scope="module")
def frames():
    rng = np.random.default_rng(0)
    correlated = rng.normal(size=(4000, 3)) @ [[1, 0.6, 0], [0, 0.8, 0.3], [0, 0, 1]]
    return (CENTRES[rng.integers(4, size=4000)] + correlated).astype(np.float32)


def random_gmm(size, full):
    rng = np.random.default_rng(1)
    roots = rng.normal(size=(size, 3, 9))
    gmm = Gmm(rng.dirichlet([5] * size), rng.uniform(0, 8, (size, 3)), roots @ roots.mT / 3)
    return gmm if full else gmm.diagonal()


def literal_scores(gmm, frames):
    parts = zip(*gmm, strict=True)
    return np.array([np.log(w) + multivariate_normal(m, c).logpdf(frames) for w, m, c in parts]).T


@pytest.mark.parametrize(("size", "full"), [(12, False), (12, True), (150, False)])
def test_posteriors_are_the_softmax_of_the_densities(frames, size, full):
    gmm = random_gmm(size, full)
    posteriors, total = Aligner(gmm, 1e-9).align(frames)
    scores = literal_scores(gmm, frames)
    np.testing.assert_allclose(posteriors.toarray(), softmax(scores, axis=1), atol=1e-4)
    assert total == pytest.approx(logsumexp(scores, axis=1).sum(), rel=1e-5)


@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize("least", [0.025, 0.9])
def test_pruning_keeps_the_best_and_renormalises(frames, full, least):
    gmm = random_gmm(50, full)
    posteriors, _ = Aligner(gmm, least).align(frames)
    np.testing.assert_allclose(posteriors.sum(axis=1), 1, atol=1e-5)
    assert posteriors.data.min() >= least
    assert np.mean(posteriors.argmax(axis=1) == literal_scores(gmm, frames).argmax(1)) > 0.99


@pytest.mark.parametrize("full", [False, True])
def test_a_pass_gives_the_weighted_moments(frames, full):
    gmm = random_gmm(4, full)._replace(means=CENTRES + 1.0)
    updated = ubm.update(gmm, ubm.accumulate(Aligner(gmm, 1e-9), np.split(frames, 4), full))
    for index, shares in enumerate(softmax(literal_scores(gmm, frames), axis=1).T):
        covariance = np.cov(frames.T, aweights=shares, bias=True)
        expected = (shares.mean(), shares @ frames / shares.sum(), covariance)
        for found, value in zip(updated.full(), expected, strict=True):
            value = np.diag(np.diag(value)) if value.ndim == 2 and not full else value
            np.testing.assert_allclose(found[index], value, atol=2e-3)


@pytest.mark.parametrize("full", [False, True])
def test_each_pass_raises_the_likelihood(frames, full):
    gmm, totals = random_gmm(6, full), []
    for _ in range(8):
        totals.append(logsumexp(literal_scores(gmm, frames), axis=1).sum())
        gmm = ubm.update(gmm, ubm.accumulate(ubm.training_aligner(gmm), [frames], full))
    assert (np.diff(totals) > 0).all()


def test_growing_finds_the_clusters(frames):
    gmm = ubm.grow(frames, 11, np.random.default_rng(0))
    assert len(gmm.weights) == 11
    nearest = np.linalg.norm(gmm.means[:, None] - CENTRES, axis=2).argmin(axis=1)
    np.testing.assert_allclose(np.bincount(nearest, gmm.weights), 0.25, atol=0.05)


def test_identical_frames_give_a_usable_model():
    frames = np.ones((500, 3), np.float32)
    gmm = ubm.grow(frames, 8, np.random.default_rng(0))
    gmm = ubm.update(gmm, ubm.accumulate(ubm.training_aligner(gmm), [frames], full=True))
    assert np.isfinite(Aligner(gmm, 0.025).align(frames)[1])
