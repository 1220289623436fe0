import numpy as np
import pytest
from scipy import linalg, stats

from daylong.algorithms.estimation import intervals
from daylong.algorithms.estimation.intervals import Coefficient, family_means


def coverage(interval, truth=0):
    return np.mean((interval.low < truth) & (truth < interval.high))


def test_families_of_one_size_give_students_interval_on_their_means():
    values = np.random.default_rng(0).normal(size=(5, 3))
    found = family_means(values.ravel(), np.repeat(list("abcde"), 3))
    expected = stats.ttest_1samp(values.mean(axis=1), 0)
    assert (*found.low, *found.high) == pytest.approx(expected.confidence_interval())
    assert found.p == pytest.approx(expected.pvalue)


def test_one_family_gives_a_mean_and_no_interval():
    found = family_means([1, 2, 6], ["a"] * 3)
    assert found.estimate == pytest.approx(3)
    assert np.isnan([found.low, found.high, found.p]).all()


@pytest.mark.parametrize("count", [2, 4, 10])
@pytest.mark.parametrize("alike", [0.2, 0.8])
def test_means_are_covered_with_families_of_unequal_size(count, alike):
    rng = np.random.default_rng(count)
    families = np.repeat(np.arange(count), rng.integers(2, 15, count))
    shared = np.sqrt(alike) * rng.normal(size=(count, 4000))[families]
    values = shared + np.sqrt(1 - alike) * rng.normal(size=shared.shape)
    assert 0.93 < coverage(family_means(values, families)) < 0.98


def test_without_pooling_a_slope_has_the_hc2_error_and_bell_and_mccaffreys_df(monkeypatch):
    monkeypatch.setattr(intervals, "_POOLED_DF", 0)
    rng = np.random.default_rng(1)
    design, outcome = np.c_[np.ones(9), rng.normal(size=(9, 2))], rng.normal(size=9)
    solver = linalg.inv(design.T @ design) @ design.T
    residual_maker = np.eye(9) - design @ solver
    scaled = solver[1] / np.sqrt(np.diag(residual_maker))
    eigenvalues = linalg.eigvalsh(scaled[:, None] * residual_maker * scaled)
    found = Coefficient(design, np.ones(9), np.arange(9), term=1).interval(outcome[:, None])
    assert found.estimate == pytest.approx(solver[1] @ outcome)
    assert found.error == pytest.approx(linalg.norm(scaled * (residual_maker @ outcome)))
    assert found.df == pytest.approx(eigenvalues.sum() ** 2 / (eigenvalues**2).sum())


@pytest.mark.parametrize(
    "predictor",
    [[0, 0, 1, 1, 2, 2], [0, 0, 0, 0, 0, 1], np.tile([6, 12, 18], 6)],
    ids=["some at the mean", "one unlike the rest", "within families"],
)
def test_slopes_are_covered_with_six_families(predictor):
    rng = np.random.default_rng(2)
    families = np.repeat(np.arange(6), len(predictor) // 6)
    ones = np.ones(len(families))
    outcomes = 2 * rng.normal(size=(6, 4000))[families] + rng.normal(size=(len(ones), 4000))
    found = Coefficient(np.c_[ones, predictor], ones, families, term=1).interval(outcomes)
    assert 0.935 < coverage(found) < 0.965
