import numpy as np
import pandas as pd
import pytest

from daylong.errors import InputError
from daylong.study.regression import PAPER_PREDICTORS, TERMS, regress

PLANTED = {"speakers": 7.8, "turn_s": -8.6, "diversity": 0, "adult_share": 3, "selected": -9.1}


def planted(count=192, family_spread=0):
    """Clips shaped like the paper's: ten families, one age each, and unequal variances."""
    rng = np.random.default_rng(0)
    family = np.arange(count) % 10
    clips = pd.DataFrame(
        {
            "family": [f"f{number}" for number in family],
            "age_months": np.linspace(2, 36, 10)[family],
            "speakers": rng.integers(1, 8, count),
            "turn_s": rng.uniform(0.5, 2, count),
            "diversity": rng.integers(1, 4, count),
            "adult_share": rng.uniform(size=count),
            "selected": rng.integers(0, 2, count),
        },
        index=[f"clip{number}" for number in range(count)],
    )
    noise = rng.normal(size=count) * clips.speakers + rng.normal(size=10)[family] * family_spread
    return 30 + clips[[*PLANTED]] @ pd.Series(PLANTED) - 0.54 * clips.age_months + noise, clips


def test_planted_coefficients_are_recovered():
    full, without_family = regress(*planted(4000), PAPER_PREDICTORS)
    found = full.coefficients.set_index("term").coefficient
    assert found[[*PLANTED]].to_dict() == pytest.approx(PLANTED, abs=0.5)
    age = without_family.coefficients.set_index("term").coefficient["age_months"]
    assert age == pytest.approx(-0.54, abs=0.02)


def test_statistics_match_the_textbook_formulas():
    der, clips = planted(family_spread=5)
    model = regress(der, clips, PAPER_PREDICTORS)[0]
    dummies = [clips.family == f"f{number}" for number in range(1, 10)]
    x = np.column_stack([np.ones(192), clips[[*PLANTED]], *dummies])
    bread = np.linalg.inv(x.T @ x)
    residuals = der.to_numpy() - x @ bread @ x.T @ der.to_numpy()
    sandwich = bread @ (x.T * residuals**2) @ x @ bread * 192 / 177
    r2 = 1 - residuals.var() / der.var(ddof=0)
    np.testing.assert_allclose(model.coefficients.se**2, bread.diagonal() * sum(residuals**2) / 177)
    np.testing.assert_allclose(model.coefficients.robust_se**2, sandwich.diagonal())
    assert (model.fit["df_model"], model.fit["df_residual"]) == (14, 177)  # as in the paper
    assert model.fit["r2"] == pytest.approx(r2)
    assert model.fit["f"] == pytest.approx(r2 / 14 / ((1 - r2) / 177))
    assert model.fit["family_p"] < 1e-6


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("age_months", lambda clips: clips.age_months, "collinear with family"),
        ("selected", lambda clips: clips.family < "f5", "collinear with family"),
        ("selected", lambda clips: 1, "the same in every clip"),
        ("age_months", lambda clips: np.nan, "known for no clip"),
        ("adult_share", lambda clips: clips.speakers / 7, "the predictors before it"),
        ("family", lambda clips: None, "known for no clip"),
    ],
)
def test_what_is_dropped_is_named(name, values, reason):
    der, clips = planted()
    model = regress(der, clips.assign(**{name: values}), PAPER_PREDICTORS)[0]
    assert any(f"“{TERMS[name]}” was dropped" in note and reason in note for note in model.notes)
    assert not model.coefficients.term.str.startswith(name).any()


def test_an_age_that_does_not_matter_is_seldom_significant_with_four_families():
    _, clips = planted(40)
    clips, rng = clips[clips.family < "f4"], np.random.default_rng(0)
    family, found = pd.factorize(clips.family)[0], 0
    for _ in range(100):
        der = pd.Series(3 * rng.normal(size=4)[family] + rng.normal(size=len(clips)), clips.index)
        found += regress(der, clips, ["age_months", "turn_s"])[1].coefficients.robust_p[1] < 0.05
    assert found <= 10


def test_age_stays_when_a_family_was_recorded_twice():
    der, clips = planted()
    clips.loc[clips.index[:40], "age_months"] += 6
    (model,) = regress(der, clips, PAPER_PREDICTORS)
    assert "age_months" in set(model.coefficients.term)


def test_a_clip_without_metadata_is_named_and_left_out():
    der, clips = planted()
    clips.loc["clip7", "family"] = None
    model = regress(der, clips, PAPER_PREDICTORS)[0]
    assert "Left out for lack of “Family”: clip7." in model.notes
    assert model.fit["clips"] == 191


@pytest.mark.parametrize("count", [1, 8, 10, 14])
def test_too_few_clips_are_refused(count):
    with pytest.raises(InputError, match="too few"):
        regress(*planted(count), PAPER_PREDICTORS)
