"""Conformal prediction intervals: quantiles of held-out errors, each divided by the size that was expected of it."""

from __future__ import annotations

import math
from collections.abc import Collection

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.errors import UsageError
from varimp_tui.core.results.effects import LEVEL, IntervalWidths
from varimp_tui.core.text import count
from varimp_tui.data.dataset import Dataset
from varimp_tui.effects.families import Spread
from varimp_tui.effects.model import Model, Rows
from varimp_tui.effects.selection import FEWEST_FOR_SPREAD
from varimp_tui.effects.terms import Terms
from varimp_tui.effects.variables import Variable, variables_of
from varimp_tui.expression.residuals import design_effect
from varimp_tui.verdict.sample import Sample, rows_of, sample_of

_FOLDS = 10
# In median errors.
_BLUR = 0.4
_MOST_INPUTS, _SHORTLIST = 4, 8


class Intervals:
    """`held_out` has a prediction for each row of `data`, or NaN. The width may follow the `usable` inputs.

    Unless `is_signed`, the errors say how far off a new row may be, but not which way: a fold's formula has a bias of
    its own. That is always so in a series, whose next drift may go either way.
    """

    def __init__(
        self, data: Dataset, held_out: Array, seed: int, is_signed: bool, usable: Collection[str] | None = None
    ) -> None:
        sample, kept = sample_of(data, seed), rows_of(data, seed).kept
        known = np.isfinite(held_out[kept])
        self._data, self._predicted = sample.data.take(known), held_out[kept][known]
        self._is_signed = is_signed and not data.ordered
        self._is_never_negative = bool(data.y.min() >= 0)
        self._spread: Model | None = None
        # Positions of the inputs that the width follows, beside the prediction.
        self.inputs: list[int] = []
        errors, self._sizes = self._data.y - self._predicted, np.ones(known.sum())
        if np.count_nonzero(errors) >= FEWEST_FOR_SPREAD:
            self._spread = self._fitted_spread(Spread(errors), sample, known, usable, seed)
            self._sizes = self._spread.family.mean(self._spread.held_out())
        self._scores = errors / self._sizes

    def around(self, predicted: Array, x: Array, gaps: Array | None, level: float) -> tuple[Array, Array]:
        """The lower and upper ends for new rows."""
        sizes = np.ones(len(x))
        if self._spread:
            cells = x[:, self.inputs] if gaps is None else np.where(gaps[:, self.inputs], np.nan, x[:, self.inputs])
            sizes = self._spread.family.mean(self._spread.at(np.vstack([self._tamed(predicted), cells.T])))
        return self._ends(predicted, sizes, level)

    def widths(self) -> IntervalWidths:
        lower, upper = self._ends(self._predicted, self._sizes, LEVEL)
        narrow, width, wide = np.quantile(upper - lower, [0.1, 0.5, 0.9])
        return IntervalWidths(width=width, narrow=narrow, wide=wide)

    def _ends(self, predicted: Array, sizes: Array, level: float) -> tuple[Array, Array]:
        below, above = self._quantiles(level)
        lower = predicted + below * sizes
        floor = np.minimum(predicted, 0) if self._is_never_negative else -np.inf
        return np.maximum(lower, floor), predicted + above * sizes

    def _quantiles(self, level: float) -> tuple[float, float]:
        """A new error is as likely to fall in any of the n + 1 gaps that n errors leave.

        Both tails get their share of the gaps that may be missed. Signs are ignored if only one may.
        """
        scores, rows = self._scores, len(self._scores)
        if (spare := math.floor((rows + 1) * (1 - level) + 1e-9)) < 1:
            raise UsageError(
                f"An interval of {100 * level:g}% takes {math.ceil(1 / (1 - level) - 1 - 1e-9):,} held-out errors, and "
                f"this model has {count(rows, 'error')}. Ask for a lower level, or run again with more rows."
            )
        weights, units = self._data.weights, self._data.units()
        missed = 1.0 * (np.abs(scores) > np.quantile(np.abs(scores), level))
        # Errors that go together, or weigh unequally, leave fewer gaps.
        gaps = rows / design_effect(missed - missed.mean(), units, weights) + 1

        def quantile(values: Array, missed_gaps: int) -> float:
            share = np.clip((missed_gaps / (rows + 1) * gaps - 0.5) / (gaps - 1), 0, 1)
            return min(float(np.quantile(values, share, method="inverted_cdf", weights=weights)), 0)

        if spare == 1 or not self._is_signed:
            return (below := quantile(-np.abs(scores), spare)), -below
        return quantile(scores, spare // 2), -quantile(-scores, spare - spare // 2)

    def _tamed(self, predicted: Array) -> Array:
        """Noise that is a share of the value is a line in the logarithm."""
        least = self._predicted.min()
        return np.log(np.maximum(predicted, least)) if least > 0 else predicted

    def _blurred(self, seed: int) -> Array:
        """The held-out predictions, without detail far finer than their errors.

        Among rows that a model cannot tell apart, a mean that leaves one out is lower just as that row is higher. The
        size of an error could be read from such a prediction, and not from that of a new row.
        """
        predicted = self._tamed(self._predicted)
        misses = np.abs(self._tamed(self._data.y) - predicted)
        blur = _BLUR * np.median(misses[misses > 0]) if misses.any() else 0.0
        return predicted + blur * np.random.default_rng([seed, len(misses)]).standard_normal(len(misses))

    def _fitted_spread(
        self, family: Spread, sample: Sample, known: Array, usable: Collection[str] | None, seed: int
    ) -> Model:
        """From the prediction, and from the inputs that pay their cost: they need not be drivers."""
        data, folds = self._data, self._data.folds(_FOLDS, seed)
        variables = [Variable("", self._blurred(seed))]
        allowed = np.array([usable is None or name in usable for name in data.names])
        while True:
            terms = Terms(variables)
            rows = Rows(terms.values, data.weights, data.units(), folds)
            model = Model(rows, family, [term for at in range(len(variables)) for term in terms.basic(at)])
            if len(self.inputs) == _MOST_INPUTS:
                return model
            residual = np.zeros(sample.rows, np.float32)
            residual[known] = model.residual
            hints = ((sample.outlines @ residual) ** 2).sum(axis=0) * allowed
            options = {
                column: next(variables_of(data, column))
                for column in np.argsort(-hints, kind="stable")[:_SHORTLIST].tolist()
                if hints[column]
            }
            gains = {column: _gain(model, variable) for column, variable in options.items()}
            cost = (np.log(len(allowed)) + 2) * design_effect(model.residual, rows.units)
            if not gains or gains[best := max(gains, key=lambda column: gains[column])] < cost:
                return model
            self.inputs.append(best)
            variables, allowed[best] = [*variables, options[best]], False


def _gain(model: Model, variable: Variable) -> float:
    terms = Terms([variable])
    return max(model.gain(term.columns(terms.values)) for term in terms.basic(0))
