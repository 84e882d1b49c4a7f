"""Which constants differ between groups: each is made common to all in turn, and the rise in error is tested."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.losses import SquaredLoss
from varimp_tui.expression.fitting.objective import Objective
from varimp_tui.expression.fitting.squares import NIL, Point, span_of, unit_columns

ALPHA = 0.05
_EVALUATIONS = 20


class Differences(NamedTuple):
    # For each constant, the p-value of the groups having one value of it, corrected by Holm's method.
    chances: Array
    # Whether the groups also differ in a way that no single constant is shown to cause.
    is_partial: bool


def differences(groups: Sequence[Objective], own: Array, pooled: Array, freedom: int) -> Differences:
    """By the F test of the extra sum of squares or, for classes, by the likelihood ratio.

    Constants that make up for one another can each pass for common, though not all at once. Then the likeliest is made
    common, and the others are tested again.

    The groups have one loss. `own` has a line of constants for each, and `freedom` is what those leave of the rows.
    """
    from scipy.special import chdtrc, fdtrc

    apart = sum(group.point(values).error for group, values in zip(groups, own, strict=True))
    variance = max(apart, 1e8 * sum(group.around(pooled).rounding for group in groups)) / freedom

    @cache
    def error(shared: frozenset[int]) -> float:
        return _Shared(groups, sorted(shared)).least(own, pooled) if shared else apart

    def chance(shared: frozenset[int], more: set[int]) -> float:
        rise, saved = max(error(shared | more) - error(shared), 0.0), len(more) * (len(groups) - 1)
        is_squared = isinstance(groups[0].loss, SquaredLoss)
        return float(fdtrc(saved, freedom, rise / saved / variance) if is_squared else chdtrc(saved, rise))

    raw, common, undecided = np.ones(len(pooled)), frozenset[int](), set(range(len(pooled)))
    while True:
        for place in undecided:
            raw[place] = chance(common, {place})
        chances = _holm(raw)
        undecided = {place for place in undecided if chances[place] >= ALPHA}
        is_partial = len(undecided | common) > 1 and chance(frozenset(), undecided | common) < ALPHA
        if not is_partial or len(undecided) < 2:
            return Differences(chances, is_partial)
        undecided.remove(likeliest := max(undecided, key=raw.__getitem__))
        common |= {likeliest}


def _holm(chances: Array) -> Array:
    order, corrected = np.argsort(chances), np.empty(len(chances))
    corrected[order] = np.maximum.accumulate(chances[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1.0)


class _Shared:
    """The error of all groups by the constants that they share, with each group's others at their best."""

    def __init__(self, groups: Sequence[Objective], places: list[int]) -> None:
        self._groups, self._places = groups, places

    def least(self, own: Array, pooled: Array) -> float:
        """By Gauss and Newton's steps, from the pooled values. One that overshoots is halved."""
        shared, rows = pooled[self._places], sum(len(group.y) for group in self._groups)
        best = self._at(shared, own, np.tile(pooled, (len(self._groups), 1)))
        step, gain = self._step(best)
        for _ in range(_EVALUATIONS):
            # A hundredth of one row's error changes no p-value.
            if not gain > 0.01 * _total(best) / rows:
                break
            trial = self._at(shared + step, np.array([point.values for point in best]))
            if _total(trial) < _total(best):
                shared, best = shared + step, trial
                step, gain = self._step(best)
            else:
                step, gain = step / 2, gain / 2
        return _total(best)

    def _at(self, shared: Array, *starts: Array) -> list[Point]:
        points = []
        for group, *lines in zip(self._groups, *starts, strict=True):
            held, values = group.holding(self._places, shared), lines[0].copy()
            is_own = ~np.isin(np.arange(len(values)), self._places)
            best = min((held.solved(line[is_own]) for line in lines), key=lambda point: point.error)
            values[is_own], values[~is_own] = best.values, shared
            points.append(Point(values, best.error))
        return points

    def _step(self, points: list[Point]) -> tuple[Array, float]:
        """And the fall in error that it promises."""
        blocks, misses = [], []
        for group, (values, _) in zip(self._groups, points, strict=True):
            squares = group.around(values)
            slopes = squares.jacobian(values)
            shared, others = slopes[:, self._places], span_of(np.delete(slopes, self._places, axis=1))
            blocks.append(shared - others @ (others.T @ shared))
            misses.append(np.nan_to_num(squares.residuals(values)))
        slopes, lengths = unit_columns(np.vstack(blocks))
        step = np.linalg.lstsq(slopes, np.concatenate(misses), NIL)[0]
        return step / lengths, float(np.sum((slopes @ step) ** 2))


def _total(points: list[Point]) -> float:
    return sum(point.error for point in points)
