from itertools import islice

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from daylong.algorithms.ivector.plda import (
    Plda,
    _principal_axes,
    fit_whitening,
    pair_scores,
    plda_em,
    speaker_statistics,
)

TRUTH = Plda(
    np.array([1.0, -2, 0]),
    np.array([[3, 1, 0], [1, 2, 0], [0, 0, 0.5]]),
    np.array([[1, -0.4, 0], [-0.4, 2, 0.3], [0, 0.3, 0.6]]),
)


def draw(n_speakers):
    rng = np.random.default_rng(0)
    speakers = np.arange(n_speakers).repeat(rng.integers(1, 6, n_speakers))
    voices = rng.multivariate_normal(TRUTH.mean, TRUTH.between, n_speakers)
    noise = rng.multivariate_normal(np.zeros(3), TRUTH.within, len(speakers))
    return voices[speakers] + noise, speakers


def one_speaker_likelihood(plda, vectors):
    n = len(vectors)
    covariance = np.kron(np.ones((n, n)), plda.between) + np.kron(np.eye(n), plda.within)
    return multivariate_normal(np.tile(plda.mean, n), covariance).logpdf(vectors.ravel())


def test_whitening_in_batches_gives_unit_covariance_and_one_length():
    vectors, _ = draw(50)
    whitening = fit_whitening(np.array_split(vectors, 4))
    white = (vectors - whitening.centre) @ whitening.rotation.T
    np.testing.assert_allclose(white.T @ white / len(white), np.eye(3), atol=1e-9)
    np.testing.assert_allclose(np.linalg.norm(whitening.apply(vectors), axis=1), 3**0.5)


def test_each_pass_raises_the_likelihood_that_it_reports():
    vectors, speakers = draw(30)
    passes = list(islice(plda_em(speaker_statistics([(vectors, speakers)], 30, 3)), 6))
    literal = [
        sum(one_speaker_likelihood(plda, vectors[speakers == s]) for s in range(30)) / len(vectors)
        for plda, _ in passes[:-1]
    ]
    assert (np.diff(literal) > 0).all()
    np.testing.assert_allclose(np.diff([value for _, value in passes[1:]]), np.diff(literal))


def test_training_in_batches_finds_the_covariances():
    vectors, speakers = draw(3000)
    batches = [(vectors[k::3], speakers[k::3]) for k in range(3)]
    *_, (plda, _) = islice(plda_em(speaker_statistics(batches, 3000, 3)), 20)
    for found, true in zip(plda, TRUTH, strict=True):
        np.testing.assert_allclose(found, true, atol=0.15)


def test_scores_are_likelihood_ratios():
    offsets = draw(2)[0] - TRUTH.mean
    lengths = np.vecdot(offsets, offsets @ np.linalg.inv(TRUTH.between + TRUTH.within))
    vectors = TRUTH.mean + offsets * np.sqrt(3 / lengths)[:, None]  # the length that scoring sets
    left, right = pair_scores(vectors, TRUTH)
    for i, j in np.ndindex(len(vectors), len(vectors)):
        apart = sum(one_speaker_likelihood(TRUTH, vectors[[k]]) for k in (i, j))
        ratio = one_speaker_likelihood(TRUTH, vectors[[i, j]]) - apart
        assert left[i] @ right[j] == pytest.approx(ratio, abs=1e-5)


@pytest.mark.parametrize("count", [1, 2, 9])
@pytest.mark.parametrize("energy", [0.1, 1])
def test_vectors_without_spread_get_finite_scores(count, energy):
    assert np.isfinite(pair_scores(np.tile(TRUTH.mean, (count, 1)), TRUTH, energy)).all()


@pytest.mark.parametrize("count", [3, 12, 29, 40])
def test_the_principal_axes_are_the_first_singular_vectors(count):
    vectors = np.random.default_rng(0).normal(size=(count, 30))
    _, values, expected = np.linalg.svd(vectors - vectors.mean(0))
    axes = _principal_axes(vectors, 0.3)
    assert len(axes) == 2 + np.sum(np.cumsum(values**2) <= 0.3 * np.sum(values**2))
    np.testing.assert_allclose(np.abs(axes @ expected[: len(axes)].T), np.eye(len(axes)), atol=1e-6)
