"""A sum of terms, fitted by penalised least squares. The marginal likelihood sets each term's penalty (MacKay)."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from copy import copy
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from varimp_tui.core.arrays import Array
from varimp_tui.core.statistics import effective_rows
from varimp_tui.effects.families import Additive, Logistic
from varimp_tui.effects.terms import Term

_MOST_PASSES, _MOST_UPDATES = 12, 8
# A pass that moves the fit by less than this share of the noise is the last.
_SETTLED = 0.03
# The least penalty on a standardised column: for each row, to keep the equations solvable, and on log-odds, which
# would run off where the classes can be separated.
_LEAST_PENALTY, _LEAST_ON_ODDS = 1e-9, 0.02


class Rows:
    """What all models of one table share. `whiten` takes out, along the last axis, what dependent rows share."""

    def __init__(
        self,
        values: Array,
        weights: Array | None,
        units: Array | None,
        folds: Array,
        whiten: Callable[[Array], Array] = lambda lines: lines,
    ) -> None:
        self.values, self.units, self.folds, self.whiten = values, units, folds, whiten
        self.count = len(folds) if weights is None else effective_rows(weights)
        self.weights = np.ones(len(folds)) if weights is None else weights * self.count / weights.sum()
        # One over each row's variance, where the noise is known to be uneven.
        self.precisions = np.ones(len(folds))
        self._columns: dict[Term, Array] = {}

    def with_precisions(self, precisions: Array) -> Rows:
        uneven = copy(self)
        uneven.precisions = precisions / precisions.mean()
        return uneven

    def columns(self, term: Term) -> Array:
        if term not in self._columns:
            self._columns[term] = term.columns(self.values)
        return self._columns[term]


class Model:
    """The first coefficient is the intercept. `earlier` is a model of the same response to start from."""

    coefficients: Array
    # For each row, the sum of the terms.
    fitted: Array
    # The variance of an error, and the effective number of coefficients.
    noise: float
    freedom: float
    # Of the intercept, and of each term.
    _penalties: Array
    # The design as it enters the least-squares problem, and its products.
    _lines: Array
    _gram: Array

    def __init__(self, rows: Rows, family: Additive, terms: Sequence[Term], earlier: Model | None = None) -> None:
        self.rows, self.family, self.terms = rows, family, list(terms)
        self.design = np.vstack([np.ones(len(rows.folds)), *map(rows.columns, terms)])
        self._owners = np.repeat(np.arange(len(terms) + 1), [1, *(len(rows.columns(term)) for term in terms)])
        known = dict(zip(earlier.terms, earlier._penalties[1:], strict=True)) if earlier else {}
        self._penalties = np.array([0.0, *(known.get(term, 1.0) for term in terms)])
        self.fitted = earlier.fitted if earlier else family.start()
        for number in range(_MOST_PASSES):
            self.working, weights = family.working(self.fitted, rows.precisions)
            if family.reweighs or not number:
                self._roots = np.sqrt(weights * rows.weights)
                self._weigh(None if family.reweighs or (earlier and earlier.rows is not rows) else earlier)
            self._response = self.weighed(self.working)
            self._solve()
            before, self.fitted = self.fitted, self.coefficients @ self.design
            if np.mean(self.weighed(self.fitted - before) ** 2) < _SETTLED**2 * self.noise:
                break
        self.residual = self._response - self.coefficients @ self._lines

    def weighed(self, lines: Array) -> Array:
        """As they enter the least-squares problem."""
        return self.rows.whiten(lines * self._roots)

    @property
    def pulls(self) -> Array:
        """Each row's residual times its weight."""
        return self.residual * self._roots

    def part(self, terms: Sequence[Term]) -> Array:
        """The positions of these terms' coefficients."""
        return np.concatenate([np.flatnonzero(self._owners == self.terms.index(term) + 1) for term in terms])

    def freedom_of(self, variable: int) -> float:
        """The effective number of coefficients in the terms of this variable alone."""
        part = self.part([term for term in self.terms if term.uses == (variable,)])
        return float(np.sum(1 - (self._diagonal() * self._inverse.diagonal())[part]))

    def at(self, values: Array) -> Array:
        """The sum of the terms for other rows."""
        lines = (self.coefficients[self.part([term])] @ term.columns(values) for term in self.terms)
        return sum(lines, np.full(values.shape[1], self.coefficients[0]))

    @cached_property
    def evidence(self) -> float:
        """The logarithm of the marginal likelihood, but for a constant; by Laplace's method for log-odds."""
        penalties, rows = self._diagonal(), self.rows
        misfit = self.coefficients**2 @ penalties
        occam = (self._log_determinant - np.log(penalties[1:]).sum()) / 2
        if isinstance(self.family, Logistic):
            return float(rows.weights @ self.family.log_likelihoods(self.fitted) - misfit / 2 - occam)
        misfit += self.residual @ self.residual
        return float(-rows.count / 2 * np.log(misfit + 1e-12) - occam + rows.weights @ self.family.log_stretch())

    def gain(self, columns: Array) -> float:
        """About what a further term would add to the evidence, at its best penalty."""
        lines = self.weighed(columns)
        overlap = self._lines @ lines.T
        strengths, mixes = np.linalg.eigh(lines @ lines.T - overlap.T @ self._inverse @ overlap)
        strengths = np.maximum(strengths, 0)
        pulls = (mixes.T @ (lines @ self.residual)) ** 2 / self.noise
        penalties = np.geomspace(1e-4, 1, 9)[:, None] * max(strengths[-1], 1e-9)
        return float((pulls / (strengths + penalties) - np.log1p(strengths / penalties)).sum(axis=1).max() / 2)

    def scores(self, columns: Array) -> Array:
        """For each of these further columns alone, its squared z-score."""
        lines = self.weighed(columns)
        overlap = self._lines @ lines.T
        sizes = np.einsum("ij,ij->i", lines, lines) - np.einsum("ij,ij->j", overlap, self._inverse @ overlap)
        return (lines @ self.residual) ** 2 / np.maximum(sizes, 1e-6) / self.noise

    def held_out(self) -> Array:
        """Each row's sum of terms, with the coefficients that the other folds give."""
        system, pull = self._gram + np.diag(self._diagonal()), self._lines @ self._response
        found = np.empty(len(self.fitted))
        for fold in np.unique(self.rows.folds):
            lines = self._lines[:, (own := self.rows.folds == fold)]
            found[own] = (
                _inverted(system - lines @ lines.T)[0] @ (pull - lines @ self._response[own]) @ self.design[:, own]
            )
        return found

    def resampled(self, multipliers: Array, random: np.random.Generator) -> Array:
        """Resamples × coefficients, by a wild bootstrap with these multipliers, resamples × rows, of the residuals.

        The penalties pull toward a draw from their prior in place of 0, so that the spread takes in their bias.
        """
        lines, units = self._lines, self.rows.units
        leverage = np.einsum("ij,ij->j", lines, self._inverse @ lines)
        if units is not None:
            # A unit's rows pull the fit together.
            leverage = np.maximum(leverage, self._share_absorbed(units)[units])
        pulls = (multipliers * self.residual / np.sqrt(1 - np.minimum(leverage, 0.8))) @ lines.T
        prior = random.standard_normal(pulls.shape) * np.sqrt(self.noise * self._diagonal())
        return self.coefficients + (pulls + prior) @ self._inverse

    def _share_absorbed(self, units: Array) -> Array:
        """For each unit, the share of a shift of all its rows that the fit would follow."""
        sums = np.array([np.bincount(units, line) for line in self._lines])
        return np.einsum("ij,ij->j", sums, self._inverse @ sums) / np.maximum(np.bincount(units), 1)

    def _diagonal(self) -> Array:
        return self._penalties[self._owners] + _LEAST_PENALTY * self.rows.count

    def _weigh(self, earlier: Model | None) -> None:
        """What an earlier model with the same weights has of the first terms is not worked out again."""
        shared = [term for term in self.terms if term in earlier.terms] if earlier else []
        if not (earlier and shared and shared == self.terms[: len(shared)]):
            self._lines = self.weighed(self.design)
            self._gram = self._lines @ self._lines.T
            return
        old = np.append(0, earlier.part(shared))
        self._lines = np.vstack([earlier._lines[old], self.weighed(self.design[len(old) :])])
        new = self._lines @ self._lines[len(old) :].T
        self._gram = np.block([[earlier._gram[np.ix_(old, old)], new[: len(old)]], [new.T]])

    def _solve(self) -> None:
        pull, count = self._lines @ self._response, self.rows.count
        largest = np.zeros(len(self._penalties))
        np.maximum.at(largest, self._owners, self._gram.diagonal())
        least = _LEAST_ON_ODDS if self.family.is_scaled else 0.0
        most = np.maximum(largest * [0, *(1 if term.is_basic else 1e4 for term in self.terms)], least)
        freedom: Array = np.zeros(len(most))
        for update in range(_MOST_UPDATES):
            self._inverse, self._log_determinant = _inverted(self._gram + np.diag(self._diagonal()))
            self.coefficients = self._inverse @ pull
            before, freedom = freedom, np.bincount(self._owners, 1 - self._diagonal() * self._inverse.diagonal())
            squares = self._response @ self._response - self.coefficients @ (2 * pull - self._gram @ self.coefficients)
            self.freedom = float(freedom.sum())
            self.noise = 1.0 if self.family.is_scaled else max(squares / max(count - self.freedom, 2), 1e-12)
            if update == _MOST_UPDATES - 1 or np.abs(freedom - before).max() < 0.15:
                break
            wanted = self.noise * freedom / (np.bincount(self._owners, self.coefficients**2) + 1e-100)
            self._penalties[1:] = np.clip(wanted, least, most)[1:]


def _inverted(system: Array) -> tuple[Array, float]:
    """The inverse of a positive definite matrix, and the logarithm of its determinant."""
    factor, _ = lapack.dpotrf(system, lower=True)
    inverse, _ = lapack.dtrtri(factor, lower=True)
    return inverse.T @ inverse, 2 * float(np.log(factor.diagonal()).sum())
