"""Conformal prediction intervals: quantiles of held-out errors, each divided by the size that was expected of it."""

from __future__ import annotations

import math
from collections.abc import Collection

import numpy as np

from varimp_tui.core.arrays import Array, Arrays
from varimp_tui.core.bounds import bounds_of
from varimp_tui.core.errors import NoIntervalError
from varimp_tui.core.messages import advice, remedy
from varimp_tui.core.results.effects import LEVEL, IntervalWidths
from varimp_tui.core.results.symbolic import SymbolicReport
from varimp_tui.core.settings.all import Settings
from varimp_tui.core.statistics import highest, ranks_of
from varimp_tui.core.text import count
from varimp_tui.data.dataset import Dataset
from varimp_tui.expression.residuals import design_effect
from varimp_tui.model.basis import basis_of
from varimp_tui.model.fitted import TermSum
from varimp_tui.model.links import Link
from varimp_tui.model.parts import row_weights
from varimp_tui.model.sample import CHOOSING_ROWS, rows_of, sample_of
from varimp_tui.model.spread import FEWEST_FOR_SPREAD, spread_of, with_prediction
from varimp_tui.model.terms import Cells
from varimp_tui.prediction.held_out import by_forest, by_formula

# In median errors.
_BLUR = 0.4
_SHORTLIST, _FOLDS = 6, 10
# Few errors are taken to be a share of the prediction if that describes them in so many nats fewer.
_RELATIVE_COST = 3.0


def intervals_of(
    data: Dataset,
    settings: Settings,
    model: str,
    arrays: Arrays,
    search: SymbolicReport | None,
    usable: Collection[str] | None = None,
) -> Intervals:
    """Of the "drivers", the "forest" or the "formula" of a `search`, from the `arrays` of its stage."""
    if model == "formula" and search:
        return Intervals(data, by_formula(data, settings, search, arrays), False, usable)
    if np.isnan(predicted := by_forest(data, settings, arrays) if model == "forest" else arrays["held_out"]).all():
        raise NoIntervalError(
            "An interval needs rows that some trees did not train on, and there are none."
            + advice("To get such rows, {} and run again.", remedy("in_bag", 0.67))
        )
    return Intervals(data, predicted, True, usable)


class Intervals:
    """`held_out` has a prediction for each row of `data`, or NaN. The width may follow the `usable` inputs.

    Unless `is_signed`, the errors say how far off a new row may be, but not which way: a fold's formula has a bias of
    its own. That is always so in a series, whose next drift may go either way.
    """

    def __init__(self, data: Dataset, held_out: Array, is_signed: bool, usable: Collection[str] | None = None) -> None:
        sample, kept = sample_of(data, CHOOSING_ROWS), rows_of(data, CHOOSING_ROWS).kept
        known = np.isfinite(held_out[kept])
        self._data, self._predicted = sample.take(known), held_out[kept][known]
        self._is_signed = is_signed and not data.ordered
        self._floor, self._cap = _bounds(sample.y)
        errors, self._sizes = self._data.y - self._predicted, np.ones(known.sum())
        self._spread, self._columns = None, list[int]()
        if np.count_nonzero(errors) >= FEWEST_FOR_SPREAD:
            self._columns = _hinted(sample, known, errors, usable)
            cells = self._cells(self._data.x, self._data.gaps, self._blurred())
            inputs = [data.inputs[column] for column in self._columns]
            # Errors that go together say less of their size.
            ranks = ranks_of(np.abs(errors)) - 0.5
            weights = row_weights(self._data) / design_effect(ranks, self._data.units())
            self._spread = spread_of(errors, *cells, inputs, weights)
            self._sizes = self._link.mean(self._spread.held_out(self._data.folds(_FOLDS, 0)))
        self._is_relative = not self._spread and _are_relative(errors, self._predicted)
        self._sizes = self._predicted if self._is_relative else self._sizes
        self._scores = errors / self._sizes

    @property
    def inputs(self) -> list[int]:
        """Positions of the inputs that the width follows, beside the prediction. They need not be drivers."""
        return [column for at, column in enumerate(self._columns) if self._spread and at in self._spread.inputs]

    def around(
        self, predicted: Array, x: Array, gaps: Array | None, level: float, sway: Array | None = None
    ) -> tuple[Array, Array]:
        """The lower and upper ends for new rows. `sway` is as `Predictor.sway`."""
        sizes = np.maximum(predicted, self._predicted.min()) if self._is_relative else np.ones(len(x))
        if self._spread:
            basis = self._spread.problem.basis
            cells = Cells(*self._cells(x, gaps, np.nan_to_num(self._tamed(predicted))), basis.inputs, basis.axis)
            sizes = self._link.mean(TermSum.of(self._spread, self._link, self._spread.root).sums(cells))
        return self._ends(predicted, sizes, level, np.zeros(2) if sway is None else sway)

    @property
    def _link(self) -> Link:
        assert self._spread is not None
        return self._spread.problem.reading.link.within(self._spread.sums, 1.0)

    def _cells(self, x: Array, gaps: Array | None, predicted: Array) -> tuple[Array, Array | None]:
        return with_prediction(x[:, self._columns], None if gaps is None else gaps[:, self._columns], predicted)

    def widths(self) -> IntervalWidths:
        lower, upper = self._ends(self._predicted, self._sizes, LEVEL, np.zeros(2))
        narrow, width, wide = np.quantile(upper - lower, [0.1, 0.5, 0.9])
        return IntervalWidths(width=width, narrow=narrow, wide=wide)

    def _ends(self, predicted: Array, sizes: Array, level: float, sway: Array) -> tuple[Array, Array]:
        below, above = self._quantiles(level)
        lower, upper = predicted - np.hypot(below * sizes, sway[0]), predicted + np.hypot(above * sizes, sway[1])
        return np.maximum(lower, np.minimum(predicted, self._floor)), np.minimum(
            upper, np.maximum(predicted, self._cap)
        )

    def _quantiles(self, level: float) -> tuple[float, float]:
        """A new error is as likely to fall in any of the n + 1 gaps that n errors leave.

        Both tails get their share of the gaps that may be missed. Signs are ignored if only one may.
        """
        scores, rows = self._scores, len(self._scores)
        if (spare := math.floor((rows + 1) * (1 - level) + 1e-9)) < 1:
            raise NoIntervalError(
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

    def _blurred(self) -> Array:
        """The held-out predictions, without detail far finer than their errors.

        Among rows that a model cannot tell apart, a mean that leaves one out is lower just as that row is higher. The
        size of an error could be read from such a prediction, and not from that of a new row.
        """
        predicted = self._tamed(self._predicted)
        misses = np.abs(self._tamed(self._data.y) - predicted)
        blur = _BLUR * np.median(misses[misses > 0]) if misses.any() else 0.0
        return predicted + blur * np.random.default_rng(len(misses)).standard_normal(len(misses))


def _are_relative(errors: Array, predicted: Array) -> bool:
    """By the likelihood of Laplace's distribution."""
    if not errors.any() or predicted.min() <= 0:
        return False
    plain, relative = np.log(np.abs(errors).mean()), np.log(np.abs(errors / predicted).mean())
    return bool(len(errors) * (plain - relative) - np.log(predicted).sum() > _RELATIVE_COST)


def _bounds(y: Array) -> tuple[float, float]:
    """The target's floor and cap: 0, the whole of a share, or where its values pile up."""
    floor, cap, whole = bounds_of(y)
    least = floor if floor is not None else 0.0 if y.min() >= 0 else -np.inf
    return least, cap if cap is not None else whole or np.inf


def _hinted(sample: Dataset, known: Array, errors: Array, usable: Collection[str] | None) -> list[int]:
    """The few inputs that the sizes of the errors in the `known` rows follow most."""
    sizes = np.zeros(sample.rows, np.float32)
    sizes[known] = ranks_of(np.abs(errors)) - 0.5
    hints = ((basis_of(sample).outlines[:3] @ sizes) ** 2).sum(axis=0)
    return highest(np.where([usable is None or name in usable for name in sample.names], hints, -np.inf), _SHORTLIST)
