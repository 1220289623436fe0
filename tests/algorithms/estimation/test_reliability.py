import numpy as np
import pytest
from scipy import stats

from daylong.algorithms.estimation.reliability import agreement, intraclass_correlation


def test_the_icc_of_shrout_and_fleiss_table():
    ratings = [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]
    found = intraclass_correlation(np.ravel(ratings), np.arange(6).repeat(4))
    f = stats.f_oneway(*ratings).statistic
    ratios = np.array([f, f / stats.f.ppf(0.975, 5, 18), f * stats.f.ppf(0.975, 18, 5)])
    assert found == pytest.approx((ratios - 1) / (ratios + 3))
    assert round(found.value, 2) == 0.17


def test_one_day_a_child_has_no_icc():
    assert np.isnan(intraclass_correlation(np.arange(3.0), np.arange(3))).all()


@pytest.mark.parametrize("families", [6, 20])
def test_agreement_is_covered_when_errors_run_in_families(families):
    rng = np.random.default_rng(families)
    family = np.arange(families).repeat(8)

    def draw(family):
        human = rng.gamma(2, 5, len(family))
        gain = rng.uniform(0.5, 1.1, family.max() + 1)[family]
        return human, gain * human + rng.gamma(1, 2, len(family))

    truth = 1.0, np.corrcoef(*draw(np.arange(200_000)))[0, 1]
    found = np.array([agreement(*draw(family), family) for _ in range(600)])
    covered = ((found[..., 1] < truth) & (truth < found[..., 2])).mean(axis=0)
    assert ((covered > 0.91) & (covered < 0.98)).all()


def test_one_family_has_agreement_but_no_interval():
    human, automatic = np.array([[1.0, 2, 4], [2, 3, 9]])
    ratio, r = agreement(human, automatic, ["a"] * 3)
    assert (ratio.value, r.value) == pytest.approx((2, np.corrcoef(human, automatic)[0, 1]))
    assert np.isnan([*ratio[1:], *r[1:]]).all()
