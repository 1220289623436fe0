import numpy as np
import pandas as pd
import pytest
from scipy import stats

from daylong.study.comparison import mean_intervals, paired_tests

FAMILIES = pd.Series(np.repeat(np.arange(8), [4, 6, 8, 8, 8, 8, 10, 12]))


def clustered(columns, seed=0):
    """Values around zero that differ as much between families as within them."""
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.normal(size=(8, columns))[FAMILIES] + rng.normal(size=(64, columns)))


def test_one_pair_matches_scipy():
    errors, families = clustered(2).set_axis(["a", "b"], axis=1), pd.Series(np.arange(64) // 16)
    row = paired_tests(errors, families, [("a", "b")]).iloc[0]
    by_family = stats.ttest_1samp((errors.a - errors.b).groupby(families).mean(), 0)
    assert row.difference == pytest.approx((errors.a - errors.b).mean())
    assert row.p_clips == pytest.approx(stats.ttest_rel(errors.a, errors.b).pvalue)
    assert row.p_families == pytest.approx(by_family.pvalue)
    assert (row.low, row.high) == pytest.approx(by_family.confidence_interval())
    assert row.clips_better == (errors.a < errors.b).sum() == 64 - row.clips_worse


def test_the_smallest_p_is_multiplied_by_the_number_of_pairs():
    errors = clustered(4).set_axis([*"abcd"], axis=1).assign(b=lambda table: table.b + 2)
    raw = [stats.ttest_rel(errors.a, errors[other]).pvalue for other in "bcd"]
    corrected = paired_tests(errors, FAMILIES, [("a", other) for other in "bcd"]).p_clips
    assert corrected[0] == pytest.approx(3 * min(raw), rel=1e-6, abs=0)


@pytest.mark.parametrize("count", [2, 3, 4, 10, 30])
@pytest.mark.parametrize("family_spread", [0, 1, 3])
def test_intervals_cover_the_truth_with_any_number_of_families(count, family_spread):
    rng = np.random.default_rng(count)
    families = pd.Series(np.repeat(np.arange(count), rng.integers(4, 13, count)))
    skewed = rng.gamma(2, size=(len(families), 3000)) - 2  # as clips' errors are
    values = pd.DataFrame(skewed + family_spread * rng.normal(size=(count, 3000))[families])
    intervals = mean_intervals(values, families)
    assert 0.925 < ((intervals.low < 0) & (intervals.high > 0)).mean() < 0.98


@pytest.mark.parametrize("seed", range(10))
def test_an_interval_leaves_out_zero_exactly_when_its_pair_is_significant(seed):
    errors = clustered(12, seed) + np.linspace(0, 4, 12)
    tests = paired_tests(errors, FAMILIES, [(column, 0) for column in range(1, 12)])
    assert [*tests.significant] == [*(tests.p_families < 0.05)] == [*(tests.low * tests.high > 0)]


def test_equal_systems_do_not_differ():
    errors = clustered(1).set_axis(["a"], axis=1).assign(b=lambda table: table.a + 1e-13)
    row = paired_tests(errors, FAMILIES, [("a", "b")]).iloc[0]
    assert (row.p_clips, row.p_families, row.clips_better) == (1, 1, 0)


def test_one_family_gives_no_interval():
    errors = clustered(2).set_axis(["a", "b"], axis=1)
    row = paired_tests(errors, FAMILIES * 0, [("a", "b")]).iloc[0]
    assert row[["low", "high", "p_families"]].isna().all()
    assert 0 < row.p_clips < 1
    assert not paired_tests(errors.assign(a=errors.a + 9), FAMILIES * 0, [("a", "b")]).significant[
        0
    ]
