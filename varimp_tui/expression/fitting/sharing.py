"""Which constants differ between groups: each is made common to all in turn, and the rise in error is tested."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.losses import SquaredLoss
from varimp_tui.expression.fitting.objective import Objective
from varimp_tui.expression.fitting.squares import Point, span_of

_EVALUATIONS = 20


class Chances(NamedTuple):
    """P-values: of the groups having one value of each constant, corrected by Holm's method; and of all at once."""

    each: Array
    together: float


def chances_of_sharing(groups: Sequence[Objective], own: Array, pooled: Array, freedom: int) -> Chances:
    """By the F test of the extra sum of squares or, for classes, by the likelihood ratio.

    The groups have one loss. `own` has a line of constants for each, and `freedom` is what those leave of the rows.
    """
    from scipy.special import chdtrc, fdtrc

    apart = sum(group.point(values).error for group, values in zip(groups, own, strict=True))
    variance = max(apart, 1e8 * sum(group.around(pooled).rounding for group in groups)) / freedom

    def chance(error: float, shared: int) -> float:
        rise, saved = max(error - apart, 0.0), shared * (len(groups) - 1)
        is_squared = isinstance(groups[0].loss, SquaredLoss)
        return float(fdtrc(saved, freedom, rise / saved / variance) if is_squared else chdtrc(saved, rise))

    each = np.array([chance(_Shared(groups, own, pooled, place).least(), 1) for place in range(len(pooled))])
    order = np.argsort(each)
    each[order] = np.minimum(np.maximum.accumulate(each[order] * np.arange(len(order), 0, -1)), 1.0)
    return Chances(each, chance(sum(group.point(pooled).error for group in groups), len(pooled)))


class _Shared:
    """The error of all groups along one constant that they share, with each group's others at their best."""

    def __init__(self, groups: Sequence[Objective], own: Array, pooled: Array, place: int) -> None:
        self._groups, self._place, self._pooled, self._own = groups, place, pooled, own

    def least(self) -> float:
        """By Newton's steps, from the pooled value. One that overshoots is halved."""
        value = float(self._pooled[self._place])
        best = self._at(value, self._own, np.tile(self._pooled, (len(self._groups), 1)))
        step, gain = self._step(best)
        rows = sum(len(group.y) for group in self._groups)
        for _ in range(_EVALUATIONS):
            # A hundredth of one row's error changes no p-value.
            if not gain > 0.01 * _total(best) / rows:
                break
            trial = self._at(value + step, np.array([point.values for point in best]))
            if _total(trial) < _total(best):
                value, best = value + step, trial
                step, gain = self._step(best)
            else:
                step, gain = step / 2, gain / 2
        return _total(best)

    def _at(self, value: float, *starts: Array) -> list[Point]:
        points = []
        for group, *lines in zip(self._groups, *starts, strict=True):
            held = group.holding(self._place, value)
            best = min((held.solved(np.delete(line, self._place)) for line in lines), key=lambda point: point.error)
            points.append(Point(np.insert(best.values, self._place, value), best.error))
        return points

    def _step(self, points: list[Point]) -> tuple[float, float]:
        """And the fall in error that it promises."""
        unit, pull, stiffness = abs(self._pooled[self._place]) or 1.0, 0.0, 0.0
        for group, (values, _) in zip(self._groups, points, strict=True):
            squares = group.around(values)
            slopes = squares.jacobian(values)
            own, others = unit * slopes[:, self._place], span_of(np.delete(slopes, self._place, axis=1))
            own = own - others @ (own @ others)
            pull, stiffness = pull + float(own @ squares.residuals(values)), stiffness + float(own @ own)
        return (unit * pull / stiffness, pull * pull / stiffness) if stiffness else (0.0, 0.0)


def _total(points: list[Point]) -> float:
    return sum(point.error for point in points)
