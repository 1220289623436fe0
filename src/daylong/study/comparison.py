"""Compare systems clip by clip, allowing for clips of one family being alike."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.stats.multitest import multipletests

from daylong.algorithms.estimation.intervals import family_means

ALPHA = 0.05


def mean_intervals(values: pd.DataFrame, families: pd.Series) -> pd.DataFrame:
    """Return each column's `mean` over clips, with a 95% interval if there are two families."""
    means = family_means(values, families[values.index])
    bounds = {"mean": means.estimate, "low": means.low, "high": means.high}
    return pd.DataFrame(bounds, values.columns)


def paired_tests(
    errors: pd.DataFrame, families: pd.Series, pairs: Sequence[tuple[str, str]]
) -> pd.DataFrame:
    """Test each pair of columns of `errors`, whose rows are clips.

    `p_clips` is the paired t test, which takes clips as independent. `p_families` takes families
    as independent. Both are Holm-corrected over the pairs, and the interval is widened likewise,
    so that it leaves out zero exactly when the pair is `significant` by family.
    """
    first, second = (list(names) for names in zip(*pairs, strict=True))
    gaps = errors[first].to_numpy() - errors[second].to_numpy()
    gaps = gaps.round(9)  # equal outputs can differ in the last bit of their DER
    by_family = family_means(gaps, families[errors.index])
    p_families = _holm(by_family.p)
    significant = p_families < ALPHA
    # Holm tests the smallest p at ALPHA / n, the next at ALPHA / (n - 1), until one fails.
    rivals = len(pairs) - np.minimum(by_family.p.argsort().argsort(), significant.sum())
    margin = stats.t.isf(ALPHA / 2 / rivals, by_family.df) * by_family.error
    return pd.DataFrame(
        {
            "first": first,
            "second": second,
            "difference": by_family.estimate,
            "low": by_family.estimate - margin,
            "high": by_family.estimate + margin,
            "clips_better": (gaps < 0).sum(axis=0),
            "clips_worse": (gaps > 0).sum(axis=0),
            "p_clips": _holm(_paired_t_test(gaps)),
            "p_families": p_families,
            "significant": significant,
        }
    )


def _paired_t_test(gaps: np.ndarray) -> np.ndarray:
    """Return each column's two-sided p. Unlike SciPy's, it is 1 where every gap is zero."""
    count = len(gaps)
    if count < 2:
        return np.full(gaps.shape[1], np.nan)
    error = np.maximum(gaps.std(axis=0, ddof=1) / np.sqrt(count), 1e-12)
    return 2 * stats.t.sf(np.abs(gaps.mean(axis=0)) / error, count - 1)


def _holm(p: np.ndarray) -> np.ndarray:
    return p if np.isnan(p).any() else multipletests(p, method="holm")[1]
