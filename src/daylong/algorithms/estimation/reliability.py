"""How well two counts of the same clips agree, and how alike one child's days are."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import fdtri

from daylong.algorithms.estimation.intervals import LEVEL, Interval, group_sums


class Bounded(NamedTuple):
    """NaN where there is too little to tell."""

    value: float
    low: float
    high: float


class Agreement(NamedTuple):
    ratio: Bounded  # of the automatic total to the human one
    r: Bounded  # Pearson's, over clips


def agreement(human: np.ndarray, automatic: np.ndarray, families: ArrayLike) -> Agreement:
    """Compare two counts of each clip, with intervals from leaving out one family at a time.

    The jackknife works on the ratio's logarithm and on Fisher's z.
    """
    names, family = np.unique(np.asarray(families), return_inverse=True)
    terms = np.c_[np.ones(len(human)), human, automatic, human**2, automatic**2, human * automatic]
    sums = group_sums(terms, family, len(names))
    # The first column has all the families, and each other lacks one.
    n, h, a, hh, aa, ha = np.vstack([sums.sum(0), sums.sum(0) - sums]).T
    with np.errstate(all="ignore"):
        spread_h, spread_a = hh - h * h / n, aa - a * a / n
        # Any two points lie on a line.
        varies = (n > 2) & (spread_h > 1e-9 * hh) & (spread_a > 1e-9 * aa)
        r = np.where(varies, (ha - h * a / n) / np.sqrt(spread_h * spread_a), np.nan)
        ratio = np.where(h > 1e-9, a / h, np.nan)
        return Agreement(
            Bounded(ratio[0], *np.exp(_jackknife(np.log(ratio)))),
            Bounded(r[0], *np.tanh(_jackknife(np.arctanh(r.clip(-1 + 1e-12, 1 - 1e-12))))),
        )


def intraclass_correlation(rates: np.ndarray, children: np.ndarray) -> Bounded:
    """Return ICC(1), the share of the days' variance that lies between children.

    It comes from a one-way analysis of variance, with the F interval (Shrout and Fleiss, 1979).
    """
    _, child, sizes = np.unique(children, return_inverse=True, return_counts=True)
    between_df, within_df = len(sizes) - 1, len(rates) - len(sizes)
    if min(between_df, within_df) < 1 or np.ptp(rates) == 0:
        return Bounded(np.nan, np.nan, np.nan)
    means = np.bincount(child, rates) / sizes
    between = sizes @ (means - rates.mean()) ** 2 / between_df
    within = ((rates - means[child]) ** 2).sum() / within_df
    size = (len(rates) - sizes @ sizes / len(rates)) / between_df
    quantiles = fdtri(between_df, within_df, [(1 + LEVEL) / 2, (1 - LEVEL) / 2])
    scaled = between / np.array([1, *quantiles])
    return Bounded(*((scaled - within) / (scaled + (size - 1) * within)))


def _jackknife(values: np.ndarray) -> tuple[float, float]:
    whole, rest = values[0], values[1:]
    error = np.sqrt((len(rest) - 1) * np.mean((rest - rest.mean()) ** 2))
    interval = Interval(whole, error, np.array(len(rest) - 1 or np.nan, float))
    return float(interval.low), float(interval.high)
