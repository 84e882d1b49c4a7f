"""A form under a loss. Any loss but squared error is met by least squares again and again (Fisher scoring)."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.losses import LogLoss, Loss, SquaredLoss
from varimp_tui.expression.evaluation import Columns
from varimp_tui.expression.fitting.form import Form
from varimp_tui.expression.fitting.guesses import free_guesses
from varimp_tui.expression.fitting.search import deepest
from varimp_tui.expression.fitting.squares import EXACTLY, TIED, Point, Squares, unit_columns

_SCORINGS, _HALVINGS, _USUAL_TRIES = 40, 8, 8
# A probability counts as no nearer to 0 or 1 than this.
_SURE = 1e-9
# The tolerance of a fit whose constants are to be rounded to their errors.
_NEAR = 1e-9


class ChanceLoss(NamedTuple):
    """The log loss of a formula that gives the probability itself. Beyond 0 and 1 it counts as those."""

    unit: float = 1.0

    def scaled(self, values: Array) -> Array:
        return values

    def slope(self, values: Array) -> Array:
        inside = np.clip(values, _SURE, 1 - _SURE)
        return np.where((values < 0) | (values > 1), 1.0, 1 / np.sqrt(inside * (1 - inside)))

    def misfit(self, scaled: Array, predicted: Array, multipliers: Array) -> tuple[Array, float]:
        """Pearson's residuals, and the deviance."""
        inside = np.clip(predicted, _SURE, 1 - _SURE)
        nats = -np.log(np.where(scaled > 0, inside, 1 - inside))
        return multipliers * (scaled - inside) * self.slope(predicted), float(2 * multipliers**2 @ nats)

    def dispersion(self, error: float, freedom: int) -> float:
        return 1.0


@dataclass(frozen=True, eq=False)
class Objective:
    """Call it with NumPy's floating-point warnings off."""

    form: Form
    columns: Columns
    y: Array
    loss: Loss | ChanceLoss
    # They multiply the residuals.
    weights: Array

    def reweighted(self, factors: Array) -> Objective:
        """Without the rows whose factor is 0."""
        kept = Squares(self.form, self.columns, self.y, self.weights * factors).take(factors > 0)
        return replace(self, columns=kept.columns, y=kept.y, weights=kept.weights)

    def holding(self, places: list[int], values: Array) -> Objective:
        """These constants become columns with one value."""
        held: Columns = {self.form.constants[place]: value for place, value in zip(places, values, strict=True)}
        form = Form(self.form.tree, tuple(constant for constant in self.form.constants if constant not in held))
        return replace(self, form=form, columns={**self.columns, **held})

    def predicted(self, values: Array) -> Array:
        return self.form.predicted(self.columns, values, len(self.y))

    def point(self, values: Array) -> Point:
        error = self.loss.misfit(self.loss.scaled(self.y), self.predicted(values), self.weights)[1]
        return Point(values, error if error < np.inf else np.inf)

    def around(self, values: Array, reach: float = 1.0) -> Squares:
        """The least squares that agree with the loss near these constants. Under 1, `reach` shortens their step."""
        if self._is_squared:
            return self._rough()
        predicted = self.predicted(values)
        residuals = self.loss.misfit(self.loss.scaled(self.y), predicted, np.ones(len(self.y)))[0]
        slopes = self.loss.slope(predicted) / self.loss.unit
        return Squares(self.form, self.columns, predicted + reach * residuals / slopes, self.weights * slopes)

    def solved(self, start: Array, effort: float = 0.0) -> Point:
        """Never worse than the start. `start` and `effort` are as for `deepest`."""
        found = deepest(self._rough(), start, effort).values
        starts = [self.point(found), *([] if np.isnan(start).any() else [self.point(start)])]
        best = min(starts, key=lambda point: point.error)
        return (
            best
            if self._is_squared or best.error == np.inf
            else self._scored(best, Squares.descended, _SCORINGS, EXACTLY)
        )

    def improved(self, start: Array, steps: int) -> Point:
        """Of a start that is near its optimum already, in about so many steps at most. Never worse than it."""
        best = self.point(start)
        if not self._is_squared:
            # The weights are made again after every three steps.
            return self._scored(best, partial(Squares.nudged, steps=3, tolerance=_NEAR), -(-steps // 3), _NEAR)
        found = self.point(self._rough().nudged(start, steps, _NEAR).values)
        return min(best, found, key=lambda point: point.error)

    def tidied(self, values: Array) -> Array:
        """10 for 9.999999999999998, where the fit is as good."""
        short = np.array([float(f"{value:.12g}") for value in values])
        allowed = max(self.point(values).error * (1 + 1e-12), self._rough().rounding)
        return short if self.point(short).error <= allowed else values

    def has_converged(self, values: Array) -> bool:
        if self.point(values).error == np.inf:
            return False
        return (squares := self.around(values)).is_settled(values) and not _has_run_off(squares, values)

    @property
    def _is_squared(self) -> bool:
        return isinstance(self.loss, SquaredLoss) and not self.loss.is_relative

    def _rough(self) -> Squares:
        """The least squares that agree with the loss near the target itself, for when there is no fit yet."""
        if isinstance(self.loss, SquaredLoss):
            return Squares(self.form, self.columns, self.y, self.weights * self.loss.slope(self.y) / self.loss.unit)
        # The logistic curve's tangent at even odds.
        y = 4 * (self.y - 0.5) if isinstance(self.loss, LogLoss) else self.y
        return Squares(self.form, self.columns, y, self.weights)

    def _scored(self, best: Point, descend: Callable[[Squares, Array], Point], rounds: int, tolerance: float) -> Point:
        for _ in range(min(rounds, _SCORINGS)):
            near = (self.around(best.values, 0.5**halving) for halving in range(_HALVINGS))
            points = (self.point(descend(squares, best.values).values) for squares in near)
            before, best = best, next((point for point in points if point.error <= best.error * (1 + 1e-14)), best)
            if best.error >= before.error * (1 - 100 * tolerance):
                break
        return best


def _has_run_off(squares: Squares, values: Array) -> bool:
    """Whether constants that are distinct in general have merged, as when V*x/(K + x) strains to be a line."""

    def ranks(values: Array) -> tuple[int, int]:
        slopes, lengths = unit_columns(squares.jacobian(values))
        return int(np.count_nonzero(np.linalg.svd(slopes, compute_uv=False) > TIED)), int(np.sum(lengths < np.inf))

    rank, acting = ranks(values)
    if rank == acting:
        return False
    scaled = (np.where(squares.form.is_linear, values, factor * values) for factor in np.logspace(-6, 6, 7))
    usual = (*scaled, *free_guesses(squares, _USUAL_TRIES))
    return any(ranks(each)[0] - rank > len(values) - acting for each in usual)
