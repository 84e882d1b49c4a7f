"""The scale on which a target's effects add up, and the way back from it. Only the training rows shape it."""

from __future__ import annotations

from copy import copy
from typing import Self

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.statistics import ranks_of
from varimp_tui.verdict.plan import Plan
from varimp_tui.verdict.sample import Sample
from varimp_tui.verdict.shapes import standardised

# Where one value fills this share of the target, the others are no outliers, and their errors are far from normal.
POINT_MASS = 0.3


class Scale:
    """`target` is the standardised target or its logarithm; for a logit, its ranks stretched to run from 0 to 1."""

    def __init__(self, sample: Sample, plan: Plan, train: Array | None = None) -> None:
        self.train = np.ones(sample.rows, bool) if train is None else train
        self.weights = self.train * (1.0 if sample.weights is None else sample.weights)
        self.weights /= self.weights[self.train].mean()
        self._y = y = sample.target(plan.label)[self.train]
        self._gives_log_odds = plan.label is not None
        self._is_log, self.is_logit = plan.scale == "log", plan.scale == "logit"
        levels, counts = np.unique(y, return_counts=True)
        self.has_point_mass = bool(counts.max() >= POINT_MASS * len(y))
        self.is_binary = self.is_logit and len(counts) == 2
        # The rows of the point mass, unless the target is a yes or no.
        self.mass = (sample.target(plan.label) == levels[counts.argmax()]) & (self.has_point_mass and len(counts) > 2)
        # A count of 0 has a logarithm once about one count is added.
        self._shift = float(np.quantile(y[y > 0], 0.1)) if self._is_log and y.min() == 0 < y.max() else 0.0
        values = _ridits(y) if self.is_logit else self.transformed(y)
        self._origin = values.min() if self.is_logit else values.mean()
        self.stretch = float(np.ptp(values) if self.is_logit else values.std()) or 1.0
        # What `of_formula` gave for each formula whose inputs were all known.
        self.formulas: dict[str, Array] = {}
        self.target = np.zeros(sample.rows)
        self.target[self.train] = (values - self._origin) / self.stretch

    def on(self, train: Array) -> Self:
        """The same scale, for a model of fewer rows."""
        part = copy(self)
        part.train, part.weights = train, self.weights * train / self.weights[train].mean()
        return part

    def transformed(self, y: Array) -> Array:
        return np.log(np.maximum(y + self._shift, (self._y.min() + self._shift) / 2)) if self._is_log else y

    def of_formula(self, values: Array) -> Array:
        """A formula's values as a standardised term."""
        values = np.where(np.isnan(values), 0.0 if self._gives_log_odds else self._y.mean(), values)
        if self._gives_log_odds:
            return standardised(np.clip(values, -20, 20))
        if self.is_logit:
            return standardised(ranks_of(values))
        reach = 10 * np.ptp(self._y)
        return standardised(self.transformed(np.clip(values, self._y.min() - reach, self._y.max() + reach)))

    def in_units(self, predicted: Array) -> Array:
        """Predictions of `target`, for all rows, as predictions of the mean of the target itself."""
        y, known, weights = self._y, predicted[self.train], self.weights[self.train]
        if self.is_binary:
            return y.min() + np.ptp(y) * np.clip(predicted, 0, 1)
        if self.is_logit:
            # Here, since importing it takes as long as a small run.
            from scipy.optimize import isotonic_regression

            order = np.argsort(known, kind="stable")
            fit = isotonic_regression(y[order], weights=weights[order])
            starts = fit.blocks[:-1]
            return np.interp(predicted, np.add.reduceat(known[order], starts) / np.diff(fit.blocks), fit.x[starts])
        # The closer a model fits, the further beyond the known values it is believed.
        target = self.target[self.train]
        reach = np.ptp(target) / max(100 * np.median((target - known) ** 2), 0.1)
        values = self._origin + self.stretch * np.clip(predicted, target.min() - reach, target.max() + reach)
        if not self._is_log:
            return values
        # The ratio estimator of the mean, which a logarithm's mean falls short of.
        values = np.exp(np.minimum(values, 100))
        return values * ((y + self._shift) @ weights / (values[self.train] @ weights)) - self._shift


def _ridits(y: Array) -> Array:
    """Midranks, with no value counted more often than all others together: a mass of zeros would squeeze the rest."""
    _, places, counts = np.unique(y, return_inverse=True, return_counts=True)
    counts = np.minimum(counts, len(y) - counts)
    return (np.cumsum(counts) - counts / 2)[places]
