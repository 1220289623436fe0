from types import SimpleNamespace

import numpy as np
import pytest
from scipy.linalg import block_diag, subspace_angles
from scipy.sparse import csr_array
from scipy.stats import multivariate_normal

from daylong.algorithms.ivector import ivectors, tmatrix
from daylong.algorithms.ivector.gmm import Gmm, add_scatters

COMPONENTS, DIM, RANK, LENGTH, UTTERANCES = 5, 4, 3, 20, 150


@pytest.fixture(scope="module")
def world():
    """Frames drawn from the model, each from one known component. The last has none."""
    rng = np.random.default_rng(0)
    centres, loadings = rng.normal(size=(COMPONENTS, DIM)), rng.normal(size=(COMPONENTS, DIM, RANK))
    owners = rng.integers(COMPONENTS - 1, size=UTTERANCES * LENGTH)
    voices = rng.normal(size=(UTTERANCES, RANK)).repeat(LENGTH, axis=0)
    frames = centres[owners] + np.einsum("tdr,tr->td", loadings[owners], voices)
    frames = (frames + rng.normal(size=frames.shape)).astype(np.float32)
    posteriors = csr_array(np.eye(COMPONENTS, dtype=np.float32)[owners])
    scatters = np.zeros((COMPONENTS, DIM, DIM), np.float32)
    add_scatters(scatters, frames, posteriors, centres)
    residuals = tmatrix.Residuals(posteriors.sum(axis=0).astype(float), scatters)
    spans = LENGTH * (np.arange(UTTERANCES)[:, None] + [0, 1])
    batches = list(ivectors.span_statistics(frames, posteriors, spans, centres.astype(np.float32)))
    return SimpleNamespace(**locals())


def literal_extractor(centres, loadings, covariances):
    projections = np.linalg.solve(covariances, loadings).astype(np.float32)
    grams = (loadings.mT @ projections)[:, *np.triu_indices(RANK)].astype(np.float32)
    return ivectors.Extractor(centres.astype(np.float32), projections, grams, np.zeros(()))


@pytest.mark.parametrize("limit", ["_BATCH_SPANS", "_CHUNK_COLUMNS", "_CHUNK_ROWS"])
@pytest.mark.parametrize("size", [2, 9])
def test_extraction_is_the_literal_formula(world, monkeypatch, limit, size):
    monkeypatch.setattr(ivectors, limit, size)
    rng = np.random.default_rng(1)
    roots = rng.normal(size=(COMPONENTS, DIM, 9))
    covariances, loadings = roots @ roots.mT, world.loadings
    frames, shares = world.frames[:60], rng.dirichlet([0.3] * COMPONENTS, 60).astype(np.float32)
    shares[shares < 0.05] = 0
    spans = np.array([[0, 30], [15, 45], [59, 60], [0, 60], [7, 7]])
    extractor = literal_extractor(world.centres, loadings, covariances)
    found = ivectors.extract(extractor, frames, csr_array(shares), spans)
    for vector, span in zip(found, spans, strict=True):
        precision, target = np.eye(RANK), np.zeros(RANK)
        for t in range(*span):
            for c in range(COMPONENTS):
                weighted = shares[t, c] * loadings[c].T @ np.linalg.inv(covariances[c])
                precision += weighted @ loadings[c]
                target += weighted @ (frames[t] - world.centres[c])
        np.testing.assert_allclose(vector, np.linalg.solve(precision, target), atol=1e-4)


def test_the_gain_is_that_of_the_marginal_likelihood(world):
    extractor = literal_extractor(world.centres, world.loadings, np.eye(DIM))
    expected = 0
    for first, stop in world.spans[:3]:
        owners = world.owners[first:stop]
        centred = (world.frames[first:stop] - world.centres[owners]).ravel()
        stacked, plain = np.vstack(world.loadings[owners]), block_diag(*[np.eye(DIM)] * LENGTH)
        expected += multivariate_normal(cov=plain + stacked @ stacked.T).logpdf(centred)
        expected -= multivariate_normal(cov=plain).logpdf(centred)
    batches = ivectors.span_statistics(
        world.frames, world.posteriors, world.spans[:3], extractor[0]
    )
    assert tmatrix.accumulate(extractor, batches).gain == pytest.approx(expected, rel=1e-4)


def test_each_pass_raises_the_likelihood_and_the_subspace_is_found(world):
    ubm = Gmm(np.full(COMPONENTS, 0.2), world.centres, np.ones((COMPONENTS, DIM)))
    residuals = tmatrix.lend_frames(world.residuals, ubm)
    extractor = tmatrix.initialise(world.centres, residuals, RANK, np.random.default_rng(0))
    objectives = []
    for _ in range(6):
        statistics = tmatrix.accumulate(extractor, world.batches)
        objectives.append(tmatrix.objective(statistics, extractor.baseline, residuals))
        extractor = tmatrix.update(world.centres, residuals, statistics)
    assert (np.diff(objectives) > 0).all()
    learnt, true = np.vstack(extractor.projections[:-1]), np.vstack(world.loadings[:-1])
    assert subspace_angles(learnt, true).max() < 0.2
    vectors = ivectors.extract(extractor, world.frames, world.posteriors, world.spans)
    np.testing.assert_allclose(vectors.T @ vectors / UTTERANCES, np.eye(RANK), atol=0.1)
