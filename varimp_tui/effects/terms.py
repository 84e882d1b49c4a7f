"""The terms of an additive model. Each is a block of columns whose coefficients share one variance.

A term takes `values`, variables × rows, and gives columns × rows. It is 0 where one of its variables is NaN.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.statistics import ranks_of
from varimp_tui.effects.variables import Variable

MOST_LEVELS = 60
# Waves along a number, or levels of a category, in a curve and on each side of a surface.
_CURVE_WAVES, _SURFACE_WAVES, _SURFACE_LEVELS = 14, 4, 8
# A value is wild if it lies this many times the 2% to 98% range beyond that range.
_FENCE = 2
_KNOTS = 9


@dataclass(frozen=True, eq=False)
class Term:
    # Positions among the variables.
    uses: tuple[int, ...]
    columns: Callable[[Array], Array]
    # Whether the model has it whatever the evidence. It is then never shrunk to nothing, which would narrow the band.
    is_basic: bool = False


class Axis:
    """A number as a line, and as waves that are spaced between its values and its ranks. Both stop at its ends."""

    def __init__(self, values: Array) -> None:
        values = values[np.isfinite(values)]
        self.distinct = len(np.unique(values))
        low, high = np.quantile(values, [0.02, 0.98], method="nearest")
        tame = values[np.maximum(values / 2 - high / 2, low / 2 - values / 2) / _FENCE <= high / 2 - low / 2]
        self._low, self._high = (tame.min(), tame.max()) if high > low else (values.min(), values.max())
        along = self._along(values)
        self._mean, self._deviation = along.mean(), along.std() or 1.0
        self._knots = np.unique(np.quantile(along, np.linspace(0, 1, _KNOTS), method="nearest"))
        order = np.argsort(along, kind="stable")
        ranks = ranks_of(along)[order][np.searchsorted(along[order], self._knots)]
        self._ranks = (ranks - ranks[0]) / (np.ptp(ranks) or 1.0)

    def line(self, values: Array) -> Array:
        return ((self._along(values) - self._mean) / self._deviation)[None]

    def waves(self, values: Array, count: int, decay: float = 2) -> Array:
        """A parabola, and cosines that weaken as a cubic smoothing spline's do."""
        along = self._along(values)
        spaced = (along + np.interp(along, self._knots, self._ranks)) / 2
        cosines = np.empty((min(count, self.distinct - 1) + 1, len(values)))
        cosines[0], cosines[1:2] = 1, np.cos(np.pi * spaced)
        for order in range(2, len(cosines)):
            cosines[order] = 2 * cosines[1] * cosines[order - 1] - cosines[order - 2]
        cosines[1:] /= np.maximum(np.arange(1, len(cosines)), 2)[:, None] ** decay / 2**decay
        cosines[0] = self.line(values)[0] ** 2 * self._deviation * 4
        return cosines

    def _along(self, values: Array) -> Array:
        return (np.clip(values, self._low, self._high) / 2 - self._low / 2) / (self._high / 2 - self._low / 2 or 1.0)


def common_levels(variable: Variable, most: int = MOST_LEVELS) -> Array:
    levels, counts = np.unique(variable.values[variable.seen], return_counts=True)
    return np.sort(levels[np.argsort(-counts, kind="stable")[:most]])


class Terms:
    """Makes the terms of these variables, centred on their rows."""

    def __init__(self, variables: list[Variable]) -> None:
        self.variables, self.values = variables, np.array([variable.values for variable in variables])
        # The positions of the inputs themselves.
        self.own = [at for at, variable in enumerate(variables) if variable.aspect is None]
        self._axes = {at: Axis(each.values) for at, each in enumerate(variables) if not each.is_category}
        self._sides = {at: self._side(at) for at in self.own}

    def basic(self, at: int) -> list[Term]:
        """A line and a curve, or a value for each level."""
        if at not in self._axes:
            return [Term((at,), self._levels(at, MOST_LEVELS), is_basic=True)]
        return [Term((at,), columns, is_basic=True) for columns in self._smooth(self._axes[at], lambda rows: rows[at])]

    def step(self, at: int, cut: float) -> Term:
        return Term((at,), self._centred(lambda rows: np.sign(rows[[at]] - cut)))

    def surface(self, first: int, second: int) -> list[Term]:
        """The product of the two lines, and all other products of their gentlest shapes."""
        across, along = self._sides[first], self._sides[second]

        def products(rows: Array) -> Array:
            return (across(rows)[:, None] * along(rows)).reshape(-1, rows.shape[1])

        whole = Term((first, second), self._centred(products))
        if not (first in self._axes and second in self._axes):
            return [whole]
        lines = self._axes[first].line, self._axes[second].line
        return [Term(whole.uses, self._centred(lambda rows: lines[0](rows[first]) * lines[1](rows[second]))), whole]

    def combination(self, first: int, second: int, operator: str) -> list[Term]:
        """A line and a curve of the two's product or ratio; nothing for a ratio whose divisor can be zero."""
        left, right = (self.values[at] / np.nanmax(np.abs(self.values[at])) for at in (first, second))
        units = np.nanmax(np.abs(self.values[[first, second]]), axis=1)
        if (operator == "/" and np.nanmin(right) <= 0 <= np.nanmax(right)) or np.isnan(left * right).all():
            return []

        def combined(rows: Array) -> Array:
            one, other = rows[first] / units[0], rows[second] / units[1]
            return one * other if operator == "*" else one / other

        return [Term((first, second), columns) for columns in self._smooth(Axis(combined(self.values)), combined)]

    def _smooth(self, axis: Axis, of: Callable[[Array], Array]) -> list[Callable[[Array], Array]]:
        line = self._centred(lambda rows: axis.line(of(rows)))
        return [line] if axis.distinct <= 2 else [line, self._centred(lambda rows: axis.waves(of(rows), _CURVE_WAVES))]

    def _side(self, at: int) -> Callable[[Array], Array]:
        if at not in self._axes:
            return self._levels(at, _SURFACE_LEVELS)
        axis = self._axes[at]
        shapes = self._centred(lambda rows: np.vstack([axis.line(rows[at]), axis.waves(rows[at], _SURFACE_WAVES, 1)]))
        # The line and the parabola are much like the first waves, so the leading principal components will do.
        own = shapes(self.values)
        mixes = np.linalg.eigh(own @ own.T)[1][:, -min(_SURFACE_WAVES, axis.distinct - 1) :].T
        return lambda rows: mixes @ shapes(rows)

    def _levels(self, at: int, most: int) -> Callable[[Array], Array]:
        levels = common_levels(self.variables[at], most)[:, None]
        return self._centred(lambda rows: (rows[at] == levels) + 0 * rows[at])

    def _centred(self, columns: Callable[[Array], Array]) -> Callable[[Array], Array]:
        own = columns(self.values)
        known = ~np.isnan(own[0])
        means = own[:, known].sum(axis=1, keepdims=True) / max(known.sum(), 1)

        def centred(rows: Array) -> Array:
            found = columns(rows) - means
            found[:, np.isnan(found[0])] = 0
            return found

        return centred
