import numpy as np
import pytest
from scipy.stats import norm
from sklearn.mixture import GaussianMixture

from daylong.algorithms.ivector.calibration import (
    AhcSettings,
    fit_two_gaussians,
    histogram,
    score_histogram,
)
from daylong.algorithms.ivector.plda import PairScores

SCORES = np.random.default_rng(0).normal(np.repeat([-4, 1], [7000, 3000]), 1.5)
COUNTS, EDGES = histogram(SCORES)
CENTRES = (EDGES[:-1] + EDGES[1:]) / 2


def test_the_fit_matches_scikit_learn_for_each_histogram():
    peer = GaussianMixture(2, covariance_type="tied", tol=1e-7, random_state=0).fit(SCORES[:, None])
    fit = fit_two_gaussians(np.array([CENTRES, 2 * CENTRES]), np.array([COUNTS, COUNTS]))
    np.testing.assert_allclose(fit.weights[0], sorted(peer.weights_)[::-1], atol=0.01)
    np.testing.assert_allclose(fit.variance, peer.covariances_[0] * [1, 4], rtol=0.01)
    np.testing.assert_allclose(fit.threshold, peer.means_.mean() * np.array([1, 2]), atol=0.02)


def test_each_pass_raises_the_likelihood():
    fits = (fit_two_gaussians(CENTRES, COUNTS, passes) for passes in range(8))
    totals = [COUNTS @ np.log(norm.pdf(CENTRES[:, None], m, v**0.5) @ w) for w, m, v in fits]
    assert (np.diff(totals) > 0).all()


@pytest.mark.parametrize("count", [3, 40, 3000])
def test_a_histogram_stands_for_every_pair_and_no_item_with_itself(count):
    units = np.eye(count, dtype=np.float32)
    centres, counts = score_histogram(PairScores(units, units))
    assert counts.sum() == pytest.approx(count * (count - 1) / 2)
    assert fit_two_gaussians(centres, counts).threshold == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize("threshold", ["gmm", "paper:7", "paper", "0.7", float("nan")])
def test_unknown_thresholds(threshold):
    with pytest.raises(ValueError, match="give a number"):
        AhcSettings(threshold)
