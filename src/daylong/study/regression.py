"""The paper's linear regression of clip DER on what the clip holds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from statsmodels.regression.linear_model import OLS

from daylong.algorithms.estimation.intervals import Coefficient
from daylong.errors import InputError
from daylong.formats.text import some

PAPER_PREDICTORS = ("speakers", "turn_s", "diversity", "adult_share", "age_months", "selected")
TERMS = {
    "intercept": "Intercept",
    "speakers": "Number of speakers",
    "turn_s": "Mean turn (s)",
    "diversity": "Diversity (women, men, children: 1 to 3)",
    "adult_share": "Share of speakers who are adults",
    "age_months": "Child's age (months)",
    "selected": "Selected, not random, clip",
    "overlap_share": "Share of speech overlapped",
    "speech_share": "Share of the clip that is speech",
    "family": "Family",
}
_FIXED_BY_FAMILY = "it is collinear with family (it never varies within one)"


class Regression(NamedTuple):
    title: str
    coefficients: pd.DataFrame
    """A row a term: coefficient, se, p, robust_se, robust_p."""
    fit: dict[str, float]
    """clips, f, df_model, df_residual, p, r2, adjusted_r2, and family_f and family_p if fitted."""
    notes: list[str]
    """What was left out, and why."""


def regress(der: pd.Series, clips: pd.DataFrame, predictors: Sequence[str]) -> list[Regression]:
    """Fit DER on the predictors, which are columns of `clips`, and on `family`.

    With one age a family, the two cannot be told apart: any coefficient for age fits equally
    well. Such predictors are dropped, and estimated in a second model that has no family term.
    """
    wanted = clips[[*predictors, "family"]]
    known = wanted.dropna(axis=1, how="all")
    notes = [_dropped(name, "it is known for no clip") for name in wanted if name not in known]
    if known.isna().any(axis=None):
        lacking = " or ".join(f"“{TERMS[name]}”" for name in known.columns[known.isna().any()])
        left_out = some([*known.index[known.isna().any(axis=1)]])
        notes.append(f"Left out for lack of {lacking}: {left_out}.")
    clips = clips.loc[known.dropna().index]
    table = clips[known.columns.drop("family", errors="ignore")].astype(float)
    terms = table.shape[1] + max(clips["family"].nunique(), 1)
    if len(clips) < terms + 2:
        raise InputError(f"{len(clips)} clips are too few to fit {terms} terms; annotate more")
    intercept = pd.DataFrame({"intercept": 1.0}, clips.index)
    families = pd.get_dummies(clips["family"], prefix="family", prefix_sep=" ", drop_first=True)
    with_family, dropped = _independent(intercept.join(families.astype(float)), table)
    notes += [_dropped(name, reason) for name, reason in dropped.items()]
    models = [_fit("on the paper's predictors", der, with_family, notes)]
    if _FIXED_BY_FAMILY in dropped.values():
        note = "Robust errors are clustered by family: a family's clips are not independent."
        design, _ = _independent(intercept, table)
        models.append(_fit("without family", der, design, [note], clips["family"]))
    return models


def _dropped(name: str, reason: str) -> str:
    return f"“{TERMS[name]}” was dropped: {reason}."


def _independent(base: pd.DataFrame, table: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, str]]:
    """Add to `base` each column that those before it do not determine; say why others are not."""
    design, dropped = base, {}
    for name, column in table.items():
        if column.nunique() == 1:
            dropped[name] = "it is the same in every clip"
        elif _determines(base, column):
            dropped[name] = _FIXED_BY_FAMILY
        elif _determines(design, column):
            dropped[name] = "it is collinear with the predictors before it"
        else:
            design = design.join(column)
    return design[["intercept", *design.columns[base.shape[1] :], *base.columns[1:]]], dropped


def _determines(design: pd.DataFrame, column: pd.Series) -> bool:
    residual = column - design @ np.linalg.lstsq(design, column, rcond=None)[0]
    return bool(residual.std() < 1e-8 * column.std())


def _fit(
    title: str,
    der: pd.Series,
    design: pd.DataFrame,
    notes: list[str],
    clusters: pd.Series | None = None,
) -> Regression:
    clips, terms = design.shape
    if terms == 1 or der[design.index].nunique() == 1:
        raise InputError("the clips do not differ in DER, or in any predictor; add other clips")
    model = OLS(der[design.index], design)
    plain = model.fit()
    if clusters is None:
        # HC1, as HC3 is undefined for a family with a single clip.
        robust = model.fit(cov_type="HC1", use_t=True)
        robust_se, robust_p = robust.bse, robust.pvalues
    else:
        each = (Coefficient(model.exog, np.ones(clips), clusters, term) for term in range(terms))
        intervals = [coefficient.interval(model.endog[:, None]) for coefficient in each]
        robust_se, robust_p = [i.error[0] for i in intervals], [i.p[0] for i in intervals]
    coefficients = pd.DataFrame(
        {
            "coefficient": plain.params,
            "se": plain.bse,
            "p": plain.pvalues,
            "robust_se": robust_se,
            "robust_p": robust_p,
        }
    )
    fit = {
        "clips": clips,
        "f": plain.fvalue,
        "df_model": plain.df_model,
        "df_residual": plain.df_resid,
        "p": plain.f_pvalue,
        "r2": plain.rsquared,
        "adjusted_r2": plain.rsquared_adj,
    }
    is_family = design.columns.str.startswith("family ")
    if is_family.any():
        joint = plain.f_test(np.eye(terms)[is_family])
        fit |= {"family_f": float(joint.fvalue), "family_p": float(joint.pvalue)}
    return Regression(title, coefficients.rename_axis("term").reset_index(), fit, notes)
