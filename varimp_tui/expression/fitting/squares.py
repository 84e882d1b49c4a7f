"""Weighted least squares for a form: the descent from one start.

Linear constants are solved for at every step (Golub and Pereyra's variable projection, with Kaufman's Jacobian). They
then need no start, and the curved valley of a*exp(b*year) is no obstacle.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.losses import root_mean_square
from varimp_tui.expression.evaluation import Columns, values_of
from varimp_tui.expression.fitting.form import Form
from varimp_tui.expression.fitting.offsets import offsets_of

# Of a column of length 1, what others leave over is rounding if it is shorter than this.
NIL = 1e-12
# A descent stalls a little before that, so a fit is judged by this.
TIED = 1e-11
# The length that residuals are given at a start. MINPACK's first step may change them by 100.
_FIRST_LENGTH = 100.0
# Stands for the residual of a formula that is undefined, from which a descent backs away.
_VAST = 1e100
# The most steps of a descent, and its tolerance.
STEPS, EXACTLY = 200, 1e-14
_RESTARTS = 4
# Levenberg and Marquardt's damping, for slopes of length 1.
_FIRST_DAMPING, _AFTER_A_MISS = 1e-20, 1e-6


class Point(NamedTuple):
    values: Array
    # Infinite if the formula is undefined on any row.
    error: float


class Projection(NamedTuple):
    values: Array
    residuals: Array
    # Orthonormal columns that span the linear terms.
    basis: Array


def unit_columns(matrix: Array) -> tuple[Array, Array]:
    """With columns of length 1 or 0, also where squares would overflow; and the lengths that they had, or infinity."""
    largest = np.abs(matrix).max(axis=0, initial=0.0)
    largest[largest == 0] = np.inf
    lengths = np.maximum(np.linalg.norm(matrix := matrix / largest, axis=0), 1.0)
    return matrix / lengths, largest * lengths


def span_of(matrix: Array) -> Array:
    """Orthonormal columns."""
    left, singular, _ = np.linalg.svd(unit_columns(matrix)[0], full_matrices=False)
    return left[:, singular > NIL]


@dataclass(frozen=True, eq=False)
class Squares:
    """Call it with NumPy's floating-point warnings off."""

    form: Form
    columns: Columns
    y: Array
    # They multiply the residuals, and so also carry the target's unit.
    weights: Array

    @property
    def rows(self) -> int:
        return len(self.y)

    @cached_property
    def rounding(self) -> float:
        """The error that floating point alone leaves in an exact fit."""
        return float(np.sum((4e-16 * self.weights * self.y) ** 2))

    def is_deeper(self, point: Point, other: Point) -> bool:
        """By more than rounding, or than where a descent happens to stop."""
        return point.error * (1 + 1e-7) + 2 * (point.error * self.rounding) ** 0.5 + 100 * self.rounding < other.error

    def take(self, rows: Array) -> Squares:
        columns = {leaf: values[rows] if np.ndim(values) else values for leaf, values in self.columns.items()}
        return replace(self, columns=columns, y=self.y[rows], weights=self.weights[rows])

    def thinned(self, most: int) -> Squares:
        return self.take(np.linspace(0, self.rows - 1, min(most, self.rows)).astype(int))

    def residuals(self, values: Array) -> Array:
        return self.weights * (self.y - self.form.predicted(self.columns, values, self.rows))

    def point(self, values: Array) -> Point:
        error = float(np.sum(self.residuals(values) ** 2))
        return Point(values, error if error < np.inf else np.inf)

    def jacobian(self, values: Array) -> Array:
        slopes = self.form.slopes(self.columns, values, self.rows) * self.weights[:, None]
        return np.where(np.isfinite(slopes), slopes, 0.0)

    def projected(self, values: Array) -> Point:
        """With the best linear constants for the others."""
        return self.point(found.values) if (found := self.projection(values)) else Point(values, np.inf)

    def errors(self, tries: Array) -> Array:
        """Those of `projected` for many lines of values at once, by Gram and Schmidt."""
        left, terms = self._terms(tries)
        basis: list[Array] = []
        for term in terms:
            term = term / np.maximum(np.abs(term).max(axis=1, keepdims=True), 1e-300)
            for unit in basis:
                term -= unit * np.einsum("ij,ij->i", unit, term)[:, None]
            length = np.sqrt(np.einsum("ij,ij->i", term, term))[:, None]
            basis.append(term / np.where(length < 100 * NIL, np.inf, length))
            left = left - basis[-1] * np.einsum("ij,ij->i", basis[-1], left)[:, None]
        return np.nan_to_num(np.einsum("ij,ij->i", left, left), nan=np.inf, posinf=np.inf)

    def settled(self, values: Array) -> Point:
        """The bottom of the valley. Each restart measures the constants' scales afresh."""
        best = min(self.projected(values), self.point(values), key=lambda point: point.error)
        for _ in range(_RESTARTS):
            before, best = best, min(best, self.descended(best.values), key=lambda point: point.error)
            if not best.error < before.error * (1 - 1e-9):
                break
        return best

    def descended(self, values: Array, evaluations: int = STEPS, tolerance: float = EXACTLY) -> Point:
        """By Levenberg and Marquardt's method."""
        from scipy.optimize import least_squares

        if (first := self.projection(values)) is None:
            return Point(values, np.inf)
        if self.form.is_linear.all() or not first.residuals.any() or not (path := _Path(self, first)).size:
            return self.point(first.values)
        ends = {"ftol": tolerance, "xtol": tolerance, "gtol": tolerance, "max_nfev": evaluations}
        found = least_squares(path.residuals, np.zeros(path.size), path.jacobian, method="lm", x_scale="jac", **ends)
        return self.point((path.at(found.x) or first).values)

    def nudged(self, values: Array, steps: int, tolerance: float) -> Point:
        """As `descended`, from near the bottom. Every run ends with this, and SciPy's optimisers are slow to import."""
        if (first := self.projection(values)) is None:
            return Point(values, np.inf)
        if self.form.is_linear.all() or not first.residuals.any() or not (path := _Path(self, first)).size:
            return self.point(first.values)
        here, best, damping, slopes = np.zeros(path.size), first, _FIRST_DAMPING, None
        residuals = path.residuals(here)
        for _ in range(steps):
            if slopes is None:
                slopes, lengths = unit_columns(path.jacobian(here))
                left, singular, right = np.linalg.svd(slopes, full_matrices=False)
                pulls = residuals @ left
                if np.sum(pulls[singular > NIL] ** 2) <= tolerance * (residuals @ residuals):
                    break
            trial = here - (pulls * singular / (singular**2 + damping)) @ right / lengths
            if (misses := path.residuals(trial)) @ misses < residuals @ residuals:
                here, residuals, best, damping, slopes = trial, misses, path.at(trial) or best, damping / 100, None
            else:
                damping = max(100 * damping, _AFTER_A_MISS)
        return self.point(best.values)

    def is_settled(self, values: Array) -> bool:
        """Whether a further step promises next to nothing (Bates and Watts's relative offset)."""
        if (error := self.point(values).error) == np.inf:
            return False
        if error <= 1e8 * self.rounding:
            return True
        residuals, slopes = self.residuals(values), self.jacobian(values)
        promised = float(np.sum((residuals @ span_of(slopes)) ** 2))
        # A constant far from zero, such as an origin in Unix time, cannot move by less than its last digit.
        grain = float(np.sum((4e-16 * np.abs(slopes) @ np.abs(values)) ** 2))
        return promised <= 1e-6 * error + grain or (self.form.has_corners and self._is_cornered(values, error))

    def _is_cornered(self, values: Array, error: float) -> bool:
        """Where the corner of a min, max or abs lies on a row, slopes promise a gain that no step brings."""
        return self.descended(values).error >= error * (1 - 1e-9)

    def _terms(self, values: Array) -> tuple[Array, list[Array]]:
        """What the linear terms are to fit, and those terms, all weighted."""
        form, bound, shape = self.form, self.form.bound(self.columns, values), (*values.shape[:-1], self.rows)
        found = {key: values_of(term, bound, shape) for key, term in form.terms.items()}
        left = self.weights * (self.y - found.get(None, np.zeros(shape)))
        return left, [self.weights * found[constant] for constant in form.constants if constant in found]

    def projection(self, values: Array) -> Projection | None:
        left, terms = self._terms(values)
        design = np.array(terms).reshape(-1, self.rows).T
        if not (np.isfinite(left).all() and np.isfinite(design).all()):
            return None
        if not terms:
            return Projection(values, left, design)
        design, lengths = unit_columns(design)
        basis, singular, right = np.linalg.svd(design, full_matrices=False)
        kept = singular > NIL
        basis, inverse = basis[:, kept], right[kept].T / singular[kept]
        factors = inverse @ (left @ basis)
        # Once more on what is left, which recovers the last digits of an exact fit.
        factors += inverse @ ((left - design @ factors) @ basis)
        solved = values.copy()
        solved[self.form.is_linear] = factors / lengths
        return Projection(solved, left - design @ factors, basis) if np.isfinite(solved).all() else None


class _Path:
    """A descent as SciPy sees it: steps from 0, in units that owe nothing to the table's."""

    def __init__(self, squares: Squares, first: Projection) -> None:
        from scipy.linalg import qr

        form = squares.form
        self._squares, self._first, self._latest = squares, first, dict[bytes, Projection | None]()
        self._unit = root_mean_square(first.residuals) * squares.rows**0.5 / _FIRST_LENGTH
        self._offsets = offsets_of(form, squares.columns, first.values, squares.rows)
        # A constant that the others can stand in for would drift, so it stays where it is.
        slopes, lengths = unit_columns(self._slopes(first.values)[:, ~form.is_linear])
        factor, order = qr(slopes - first.basis @ (first.basis.T @ slopes), mode="r", pivoting=True)
        left = np.abs(np.diag(factor))
        own = order[left > NIL]
        self._moving, self.size = np.flatnonzero(~form.is_linear)[own], len(own)
        self._strides = self._unit / (lengths[own] * left[left > NIL])

    def at(self, steps: Array) -> Projection | None:
        if not steps.any():
            return self._first
        if (key := steps.tobytes()) not in self._latest:
            values = self._first.values.copy()
            values[self._moving] += steps * self._strides
            for offset in self._offsets:
                offset.follow(values, self._first.values)
            self._latest = {key: self._squares.projection(values) if np.isfinite(values).all() else None}
        return self._latest[key]

    def residuals(self, steps: Array) -> Array:
        if (found := self.at(steps)) is None:
            return np.full(self._squares.rows, _VAST)
        return np.clip(found.residuals / self._unit, -_VAST, _VAST)

    def jacobian(self, steps: Array) -> Array:
        found = self.at(steps) or self._first
        slopes = self._slopes(found.values)[:, self._moving] * (self._strides / self._unit)
        slopes = found.basis @ (found.basis.T @ slopes) - slopes
        return np.where(np.isfinite(slopes), slopes, 0.0)

    def _slopes(self, values: Array) -> Array:
        slopes = self._squares.jacobian(values)
        for offset in reversed(self._offsets):
            slopes = offset.chained(slopes, values)
        return np.where(np.isfinite(slopes), slopes, 0.0)
