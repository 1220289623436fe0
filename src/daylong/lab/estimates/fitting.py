"""A study's mean rates and slopes, corrected with its randomly annotated clips."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from daylong.algorithms.estimation import correction
from daylong.algorithms.estimation.correction import Corrected, Days
from daylong.algorithms.estimation.reliability import intraclass_correlation
from daylong.lab.estimates.survey import Survey
from daylong.lab.result_tables import Table, rounded

MEAN = "mean"


class Fit(NamedTuple):
    """One term, for each of the survey's outcomes."""

    automatic: np.ndarray
    corrected: Corrected
    annotated_only: Corrected


def estimate_tables(survey: Survey) -> dict[str, Table]:
    """Return the estimates, each child's rates, and the reliability across days."""
    mean = _fit(survey, np.ones((len(survey.days.hours), 1)), 0)
    fits = [(MEAN, mean), *_slopes(survey)]
    rows = [
        (*outcome, term, *_figures(fit, index, survey.is_counted[index]))
        for index, outcome in enumerate(survey.outcomes)
        for term, fit in fits
    ]
    if np.isnan(mean.corrected.low).any():
        survey.note("There are no intervals: they need annotated clips from two families or more.")
    columns = ["voice_type", "measure", "term", "automatic", "estimate", "low", "high"]
    columns += ["annotated_only", "relative_width", "least_width", "annotation_to_halve"]
    return {
        "estimates": Table(columns, rows),
        "child_rates": _child_rates(survey),
        "reliability": _reliability(survey),
    }


def _slopes(survey: Survey) -> Iterator[tuple[str, Fit | None]]:
    """Fit all the predictors together, on the days that have them all."""
    values = np.column_stack([np.ones(len(survey.days.hours)), *survey.predictors.values()])
    complete = ~np.isnan(values).any(axis=1)
    if not complete.all():
        survey.note("Left out of the slopes for lack of a predictor", survey.names(~complete))
    survey, values = survey.only(complete), values[complete]
    if len(survey.clips.day):
        values[:, 1:] -= values[:, 1:].mean(axis=0)
    annotated, kept = values[np.unique(survey.clips.day)], [0]
    for column, term in enumerate(survey.predictors, 1):
        if len(annotated) and _is_independent(annotated[:, [*kept, column]]):
            kept.append(column)
        else:
            survey.note(
                f"There is no slope for {term}: in the annotated days it does not vary, or the "
                "predictors before it determine it."
            )
    fits = {column: _fit(survey, values[:, kept], at) for at, column in enumerate(kept) if at}
    if any(np.isnan(fit.corrected.low).any() for fit in fits.values()):
        survey.note(
            f"For intervals, these slopes need clips from {len(kept) + 1} families or more."
        )
    yield from ((term, fits.get(column)) for column, term in enumerate(survey.predictors, 1))


def _is_independent(columns: np.ndarray) -> bool:
    scaled = columns / np.maximum(np.abs(columns).max(axis=0), 1e-9)
    return np.linalg.matrix_rank(scaled, tol=1e-6) == columns.shape[1]


def _fit(survey: Survey, design: np.ndarray, term: int) -> Fit:
    automatic = correction.coefficient(survey.days, design, term).loadings @ survey.days.automatic
    if survey.is_adapted:
        # Such a model errs less on the families that it met, so their errors do not tell of the
        # others'. Days without clips are then no help.
        annotated = np.isin(np.arange(len(design)), survey.clips.day)
        survey, design = survey.only(annotated), design[annotated]
    days, clips = survey.days, survey.clips
    deaf = days._replace(automatic=0 * days.automatic), clips._replace(automatic=0 * clips.human)
    both = [
        correction.corrected_slope(*data, design, term)
        if term
        else correction.corrected_mean(*data)
        for data in ((days, clips), deaf)
    ]
    return Fit(automatic, *both)


def _figures(fit: Fit | None, index: int, is_counted: bool) -> list[float]:
    if fit is None:
        return [math.nan] * 8
    estimate, low, high, floor = (column[index] for column in fit.corrected)
    alone, alone_low, alone_high, _ = (column[index] for column in fit.annotated_only)
    width = (high - low) / (alone_high - alone_low) if alone_high - alone_low > 1e-9 else math.nan
    floor = math.nan if math.isnan(width) else floor
    # Half the width is a quarter of the variance, and only what is above the floor shrinks.
    times = (1 - floor) / (0.25 - floor) if floor < 0.25 else math.nan
    rates = (fit.automatic[index] if is_counted else math.nan, estimate, low, high, alone)
    planning = (rounded(width, 2), rounded(math.sqrt(floor), 2), rounded(times, 1))
    return [*map(_significant, rates), *planning]


def _child_rates(survey: Survey) -> Table:
    days, clips = survey.days, survey.clips
    corrected = correction.day_rates(days, clips).rates
    annotated = np.bincount(clips.day, survey.clip_seconds, len(days.hours))
    rows = []
    for child in np.unique(days.child):
        own = np.flatnonzero(days.child == child)
        first = survey.recordings[own[0]][0]
        automatic = _mean(days.automatic, days, own)
        estimate = _mean(corrected, days, own[annotated[own] > 0]).clip(0)
        facts = (
            len(own),
            rounded(days.hours[own].sum()),
            rounded(annotated[own].sum() / 60),
            *(rounded(_mean(values, days, own).item()) for values in survey.predictors.values()),
        )
        automatic[~survey.is_counted] = math.nan
        rows += [
            (first.child or first.family, first.family, *outcome, *map(_significant, both), *facts)
            for outcome, *both in zip(survey.outcomes, automatic, estimate, strict=True)
        ]
    columns = ["child", "family", "voice_type", "measure", "automatic", "estimate"]
    columns += ["days", "analysed_h", "annotated_min"]
    terms = [f"lab_{term}" if term in columns else term for term in survey.predictors]
    return Table([*columns, *terms], rows)


def _reliability(survey: Survey) -> Table:
    """Say how alike the automatic rates of one child's days are."""
    days = survey.days
    counts = len(np.unique(days.child)), len(days.child)
    rows = [
        (*outcome, *map(rounded, intraclass_correlation(rates, days.child)), *counts)
        for outcome, rates, is_counted in zip(
            survey.outcomes, days.automatic.T, survey.is_counted, strict=True
        )
        if is_counted
    ]
    return Table(("voice_type", "measure", "icc", "low", "high", "children", "days"), rows)


def _mean(values: np.ndarray, days: Days, rows: np.ndarray) -> np.ndarray:
    if not len(rows):
        return np.full(values.shape[1:], np.nan)
    return np.average(values[rows], axis=0, weights=days.hours[rows])


def _significant(number: float) -> float:
    """A slope for each unit of income may be tiny, so keep digits rather than decimals."""
    return rounded(float(f"{number:.6g}"), 10)
