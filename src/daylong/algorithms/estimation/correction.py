"""Correct automatic rates with randomly annotated clips, in two steps.

1. An annotated day's rate is its clips' human rate, plus a multiple of how far the whole day's
   automatic rate lies from the clips' own (the survey sampler's difference estimator).
2. A coefficient is that of the annotated days, plus a multiple of how far the automatic
   coefficient of all days lies from theirs (prediction-powered inference; Angelopoulos et al.).

Both additions average zero whatever the classifier does, so it can only change the precision.
The multiples are fitted, so a useless classifier is ignored.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import exprel

from daylong.algorithms.estimation.intervals import Coefficient, Interval, group_sums

# A fitted multiple is shrunk towards its prior by this many clips' or families' worth.
_PRIOR_WEIGHT = 3
# Near a mean of zero the logarithmic scale fails, so the relative margin is capped.
_WIDEST = 1.5
# A fitted rate may be zero or less, so a day's working variance is at least this share of the mean.
_LEAST_VARIANCE = 0.1


class Days(NamedTuple):
    automatic: np.ndarray  # (n_days, n_measures), as rates
    hours: np.ndarray  # (n_days,), analysed
    child: np.ndarray  # (n_days,), numbered from 0
    family: np.ndarray  # (n_days,), likewise


class Clips(NamedTuple):
    human: np.ndarray  # (n_clips, n_measures), as rates
    automatic: np.ndarray  # (n_clips, n_measures)
    day: np.ndarray  # (n_clips,), its row of `Days`
    weight: np.ndarray  # (n_clips,), in proportion to the time of its day that it stands for
    learnt: np.ndarray  # (n_clips,), True where the classifier was trained on it


class DayRates(NamedTuple):
    """All are (n_days, n_measures)."""

    rates: np.ndarray  # NaN without a clip
    multiples: np.ndarray
    noise: np.ndarray  # the variance that comes from hearing only clips


class Corrected(NamedTuple):
    """All are (n_measures,). Bounds are NaN where families are too few."""

    estimate: np.ndarray
    low: np.ndarray
    high: np.ndarray
    floor: np.ndarray  # the share of the variance that annotating everything would leave


def day_rates(days: Days, clips: Clips) -> DayRates:
    """Return each day's corrected rates.

    A family's multiple is fitted on the other families' clips, which keeps its rates unbiased.
    A clip that the classifier learnt from flatters it, so it counts by its annotation alone, and
    weighs less beside clips that the classifier can sharpen.
    """
    fresh = ~clips.learnt[:, None]
    weight = _shares(clips.weight, clips.day)[:, None]
    whole = days.automatic[clips.day]
    excess = (clips.automatic - whole) * fresh
    scale = _ratio(*((weight * fresh * side).sum(0) for side in (clips.human, clips.automatic)))
    # The human rates less a guess at their day's, which leaves less noise in the multiples.
    surprise = (clips.human - scale * whole) * fresh
    family, families = days.family[clips.day], days.family.max() + 1
    multiples = _slopes_without_each(
        group_sums(weight**2 * excess * surprise, family, families),
        group_sums(weight**2 * excess**2, family, families),
        prior=scale.clip(max=1),
        units=group_sums(fresh, family, families),
    ).clip(max=2 * scale.clip(1))[days.family]
    correction = multiples[clips.day] * excess
    unexplained = _ratio(((surprise - correction) ** 2).sum(0), (surprise**2).sum(0))
    weight = weight * np.where(fresh, 1, np.clip(unexplained, 0.01, 1))

    def by_day(rows: np.ndarray) -> np.ndarray:
        return group_sums(rows, clips.day, len(days.hours))

    weight /= by_day(weight)[clips.day]
    rates, concentration = by_day(weight * (clips.human - correction)), by_day(weight**2)
    scatter = (weight * (clips.human - correction - rates[clips.day]) ** 2).sum(0)
    freedom = (weight - weight**2).sum(0)
    variance = np.where(freedom > 1e-9, _ratio(scatter, freedom), np.nan)  # of one clip
    return DayRates(np.where(concentration > 0, rates, np.nan), multiples, variance * concentration)


def coefficient(
    days: Days,
    design: np.ndarray,
    term: int = 0,
    rows: np.ndarray | slice = slice(None),
    spread: np.ndarray | None = None,
) -> Coefficient:
    """Return a coefficient over some days. Children weigh the same, and their days by length."""
    weights = _shares(days.hours[rows], days.child[rows])
    own_spread = None if spread is None else spread[rows]
    return Coefficient(design[rows], weights, days.family[rows], term, own_spread)


def corrected_slope(days: Days, clips: Clips, design: np.ndarray, term: int) -> Corrected:
    """Return one coefficient of the true rates on `design`, (n_days, n_terms).

    The annotated days are taken as a random part of all, and their design must have full rank.
    Rates vary more where they are higher, as siblings' speech does only where there are siblings.
    With few families the errors must expect that: the working variance follows the fitted rate.
    """
    found, annotated = day_rates(days, clips), np.unique(clips.day)
    rates = found.rates[annotated]
    fitted = design @ np.linalg.lstsq(design[annotated], rates)[0]
    spreads = np.sqrt(_ratio(fitted, np.abs(rates).mean(0)).clip(_LEAST_VARIANCE))
    fits = []
    for measure, spread in enumerate(spreads.T):
        own_days = days._replace(automatic=days.automatic[:, [measure]])
        own_rates = DayRates(*(part[:, [measure]] for part in found))
        fits.append(_corrected(own_days, own_rates, annotated, design, term, spread))
    return Corrected(*np.hstack(fits))


def corrected_mean(days: Days, clips: Clips) -> Corrected:
    """Return the children's mean rates.

    Counts are skewed: a sample that misses the talkative families has both a low mean and a small
    error. The upper bound is therefore set on the logarithmic scale.
    """
    found, ones = day_rates(days, clips), np.ones((len(days.hours), 1))
    estimate, low, high, floor = _corrected(days, found, np.unique(clips.day), ones)
    margin = high - estimate
    estimate = estimate.clip(0)
    relative = _ratio(margin, np.maximum(estimate, margin / _WIDEST))
    high = estimate + margin * exprel(relative)
    # What no clip holds may still fill 3 / n of such clips (the rule of three). How much there is
    # of it where it occurs, only the classifier can say.
    typical = _ratio(clips.automatic.sum(0), (clips.automatic > 0).sum(0))
    unseen = 3 / len(clips.day) * np.maximum(typical, days.automatic.max(0))
    return Corrected(estimate, low.clip(0), high + unseen * ~clips.human.any(0), floor)


def _corrected(
    days: Days,
    found: DayRates,
    annotated: np.ndarray,
    design: np.ndarray,
    term: int = 0,
    spread: np.ndarray | None = None,
) -> Corrected:
    rates, within, noise = found
    few = coefficient(days, design, term, annotated, spread)
    every = few if len(annotated) == len(rates) else coefficient(days, design, term, spread=spread)
    human, automatic = (few.residuals(side[annotated]) for side in (rates, days.automatic))
    units = np.full((len(human), 1), few.freedom / len(human))
    # A last row of zeros is nobody's, and so gets the multiple that all families give.
    products, squares, units = (
        np.vstack([sums, 0 * sums[:1]]) for sums in (automatic * human, automatic**2, units)
    )
    prior = within.mean(0)
    multiples = _slopes_without_each(products, squares, prior, units).clip(max=2 * prior.clip(1))
    gap = every.loadings @ days.automatic - few.loadings @ days.automatic[annotated]
    estimate = few.loadings @ rates[annotated] + multiples[-1] * gap

    # The annotated families and the others add independent parts to the variance.
    share = min(every.unit_variance / few.unit_variance, 1)
    overall = every.residuals(days.automatic)
    explained = automatic - share * overall[np.searchsorted(every.families, few.families)]
    own = few.shares @ (human - multiples[:-1] * explained) ** 2
    others = (1 - share) * multiples[-1] ** 2 * (every.shares @ overall**2)
    # Cochran's mix of the parts' degrees of freedom: Welch's undercovers when one has very few.
    rest = _ratio(others, own + others)
    df = 1 / ((1 - rest) / few.df + rest / every.df)
    interval = Interval(estimate, np.sqrt(own + others), df)
    floor = share * (few.shares @ human**2 - few.loadings**2 @ noise[annotated])
    return Corrected(estimate, interval.low, interval.high, _ratio(floor, own + others).clip(0, 1))


def _slopes_without_each(
    products: np.ndarray, squares: np.ndarray, prior: np.ndarray, units: np.ndarray
) -> np.ndarray:
    """Return, for each row of sums, the least-squares slope that the other rows give."""
    products, squares, units = (sums.sum(0) - sums for sums in (products, squares, units))
    trust = units / (units + _PRIOR_WEIGHT) * (squares > 1e-12 * squares.max(0))
    slopes = trust * _ratio(products, squares) + (1 - trust) * prior
    return slopes.clip(0)


def _shares(amounts: np.ndarray, groups: np.ndarray) -> np.ndarray:
    return amounts / np.bincount(groups, amounts)[groups]


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return above / np.where(below > 0, below, np.inf)
