"""Weighted least squares with errors clustered by family, which hold with few families.

The plain sandwich estimator is too small with few clusters. Here each family's residual is
rescaled to be unbiased, and the degrees of freedom come from the design (Bell and McCaffrey,
2002; Imbens and Kolesar, 2016). With a handful of families that alone rests a slope's error on
one or two of them, so it is shrunk towards the error that equal variances would give.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

LEVEL = 0.95
# The working model: a family's rows correlate this much. It sets only the small-sample corrections.
_CORRELATION = 0.5
# With this many residual degrees of freedom the pooled variance has half the weight; with twenty
# families it has almost none.
_POOLED_DF = 4
_TINY = 1e-9


class Interval(NamedTuple):
    """Estimates with standard errors and degrees of freedom, NaN where families are too few."""

    estimate: np.ndarray
    error: np.ndarray
    df: np.ndarray

    @property
    def margin(self) -> np.ndarray:
        return stdtrit(self.df, (1 + LEVEL) / 2) * self.error

    @property
    def low(self) -> np.ndarray:
        return self.estimate - self.margin

    @property
    def high(self) -> np.ndarray:
        return self.estimate + self.margin

    @property
    def p(self) -> np.ndarray:
        """The two-sided p of zero, under 0.05 exactly when the interval leaves zero out."""
        return 2 * stdtr(self.df, -np.abs(self.estimate) / np.maximum(self.error, 1e-12))


class Coefficient:
    """One coefficient of a regression, as a linear function of the outcomes.

    Everything here depends on the design alone, so it serves any number of outcomes. Memory
    grows as n_families**2.

    Parameters
    ----------
    design : (n_rows, n_terms), of full rank
    weights : (n_rows,), positive
    families : (n_rows,)
        Labels. Arrays by family follow `self.families`, which is sorted.
    term
        The coefficient's column of the design.
    spread : (n_rows,), optional
        The rows' relative standard deviations in the working model.
    """

    def __init__(
        self,
        design: np.ndarray,
        weights: np.ndarray,
        families: ArrayLike,
        term: int = 0,
        spread: np.ndarray | None = None,
    ) -> None:
        self.families, self._family = np.unique(np.asarray(families), return_inverse=True)
        self._design, self._spread = design, np.ones(len(design)) if spread is None else spread
        root = np.sqrt(weights)[:, None]
        self._solver = np.linalg.pinv(design * root).T * root  # (n_rows, n_terms)
        self.loadings = self._solver[:, term]
        shares = self._sums(self.loadings * self._covary(self.loadings))
        self.unit_variance = shares.sum()
        """The coefficient's variance under the working model, whose own scale is 1."""

        # A family that has no pull on the coefficient still tells of the pooled variance.
        pulls = (shares > _TINY * self.unit_variance)[self._family]
        contrast = np.where(pulls, self.loadings, weights)
        contrast /= np.sqrt(self._sums(contrast * self._covary(contrast)))[self._family]
        self._contrast = contrast * np.where(self._sums(contrast) < -_TINY, -1, 1)[self._family]
        covariance = self._residual_covariance()
        left = np.diag(covariance)  # what the fit leaves of each family's variance
        free, self.freedom = left > _TINY, left.sum()
        self._scale = free / np.sqrt(np.maximum(left, _TINY))

        self.shares, self.df = np.full(len(left), np.nan), np.nan
        """The weight of each family's squared residual in the variance; the degrees of freedom."""
        if free.any():
            own = shares * free / (1 + (_POOLED_DF / self.freedom) ** 2)
            self.shares = own + (self.unit_variance - own.sum()) * left / self.freedom
            correlation = covariance * np.outer(self._scale, self._scale)
            self.df = self.unit_variance**2 / (self.shares @ correlation**2 @ self.shares)

    def residuals(self, outcomes: np.ndarray) -> np.ndarray:
        """Return each family's standardized residual: (n_rows, n) to (n_families, n)."""
        left = outcomes - self._design @ (self._solver.T @ outcomes)
        return self._sums(self._contrast[:, None] * left) * self._scale[:, None]

    def interval(self, outcomes: np.ndarray) -> Interval:
        """Return the coefficient for each column of `outcomes`, (n_rows, n)."""
        error = np.sqrt(self.shares @ self.residuals(outcomes) ** 2)
        return Interval(self.loadings @ outcomes, error, np.full(len(error), self.df))

    def _residual_covariance(self) -> np.ndarray:
        """Return Z'(I - H) V (I - H)'Z, for the families' contrasts Z and the working model V."""
        covaried = self._covary(self._solver)
        fitted = self._sums(self._contrast[:, None] * self._design)
        shared = fitted @ self._sums(self._contrast[:, None] * covaried).T
        of_fit = fitted @ (self._solver.T @ covaried) @ fitted.T
        return np.eye(len(fitted)) - shared - shared.T + of_fit

    def _covary(self, rows: np.ndarray) -> np.ndarray:
        """Multiply by the working model's covariance matrix."""
        rows = (rows.T * self._spread).T
        rows = _CORRELATION * self._sums(rows)[self._family] + (1 - _CORRELATION) * rows
        return (rows.T * self._spread).T

    def _sums(self, rows: np.ndarray) -> np.ndarray:
        return group_sums(rows, self._family, len(self.families))


def family_means(values: ArrayLike, families: ArrayLike) -> Interval:
    """Return the mean of each column of `values`, (n_rows, n) or (n_rows,), as arrays of (n,).

    With families of one size this is Student's interval on the families' means.
    """
    outcomes = np.asarray(values, float).reshape(len(np.asarray(families)), -1)
    ones = np.ones(len(outcomes))
    return Coefficient(ones[:, None], ones, families).interval(outcomes)


def group_sums(rows: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    """Add up the rows of each group: (n_rows, ...) to (count, ...)."""
    sums = np.zeros((count, *rows.shape[1:]))
    np.add.at(sums, groups, rows)
    return sums
