"""A sum of shapes on some rows: its values, and its fit by variable projection from a grid of starts."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.symbolic.shapes.starts import Axis, Range
from varimp_tui.symbolic.shapes.vocabulary import BASELINE, OTHER_TERM, Shape

# In units of a Jacobian whose columns have length 1. All are tried at once.
DAMPINGS = np.array([1e-12, 1e-7, 1e-4, 1e-2, 0.3, 10.0])
# The share of its width by which a constant is moved, to find a slope.
_NUDGE = 1e-6
# A fit ends when a step gains fewer nats than this, or when so many more steps like it would not bring it to the bar.
_SETTLED, _HOPE = 0.01, 10
_MOST_STEPS = 60
# Starts are compared on this many rows.
_SCANNED_ROWS = 128


class Points(NamedTuple):
    """Rows, as a shape sees them."""

    axis: Axis
    x: Array
    y: Array
    # Terms in other inputs × rows, which each curve takes with a weight.
    others: Array
    # Multiplies each row's residual.
    emphasis: Array
    # A product of other inputs, which multiplies each shape but the baseline.
    factor: Array | None = None

    def take(self, rows: Array | slice) -> Points:
        factor = None if self.factor is None else self.factor[rows]
        return Points(self.axis, self.x[rows], self.y[rows], self.others[:, rows], self.emphasis[rows], factor)

    def first(self, count: int) -> Points:
        return self.take(slice(count))

    def values(self, shape: Shape, given: dict[str, Any]) -> Any:
        values = shape.function(given)
        return values if self.factor is None or shape in (BASELINE, OTHER_TERM) else values * self.factor


class Curve(NamedTuple):
    """Its terms in other inputs come last. The constants that have a start come first, and the weights after them."""

    shapes: tuple[Shape, ...]
    ranges: tuple[Range, ...]
    constants: Array
    # The weighted squared error.
    error: float = math.inf

    @property
    def inner(self) -> Array:
        return self.constants[: len(self.ranges)]

    @property
    def names(self) -> list[tuple[int, str]]:
        """Of each constant, with its shape's place in the sum."""
        inner = [(place, name) for place, shape in enumerate(self.shapes) for name in shape.starts]
        return inner + [(place, name) for place, shape in enumerate(self.shapes) for name in shape.weights]

    def without(self, place: int) -> Curve:
        """Without this shape. The others' constants are as they were."""
        kept = np.array([at != place for at, _ in self.names])
        ranges = tuple(each for each, is_kept in zip(self.ranges, kept, strict=False) if is_kept)
        return Curve(self.shapes[:place] + self.shapes[place + 1 :], ranges, self.constants[kept])


def _bound(shapes: Sequence[Shape], points: Points, inner: Sequence[Any]) -> Iterator[tuple[Shape, dict[str, Any]]]:
    """Each shape, with the values of all its names but its weights."""
    given, others, symbols = iter(inner), iter(points.others), {"x": points.x, "t": points.x - points.axis.origin}
    for shape in shapes:
        own = {"z": next(others)} if shape is OTHER_TERM else {name: next(given) for name in shape.starts}
        yield shape, symbols | own


def values_of(curve: Curve, points: Points, constants: Sequence[Any] | Array | None = None) -> Array:
    """Each of the `constants` may be an array that broadcasts with the rows."""
    given = list(curve.constants if constants is None else constants)
    weights, total = iter(given[len(curve.ranges) :]), np.zeros(len(points.x))
    for shape, values in _bound(curve.shapes, points, given):
        total = total + points.values(shape, values | {name: next(weights) for name in shape.weights})
    return total


def _projected(shapes: Sequence[Shape], points: Points, inner: Array) -> tuple[Array, Array, Array]:
    """For each line of `inner`: the best weights, the residuals, and their squared sum."""
    count = sum(len(shape.weights) for shape in shapes)
    basis, at = np.empty((len(inner), count, len(points.x))), 0
    for shape, values in _bound(shapes, points, list(inner.T[:, :, None, None])):
        own = len(shape.weights)
        basis[:, at : at + own] = points.values(
            shape, values | dict(zip(shape.weights, np.eye(own)[:, :, None], strict=True))
        )
        at += own
    basis *= points.emphasis
    lengths = np.sqrt(np.einsum("swr,swr->sw", basis, basis))
    is_void = ~((lengths > 0) & (lengths < np.inf)).all(axis=1)
    basis[is_void], lengths[is_void] = 0.0, 1.0
    basis /= lengths[:, :, None]
    target = points.y * points.emphasis
    weights = np.linalg.solve(basis @ basis.mT + 1e-14 * np.eye(count), (basis @ target)[:, :, None])
    residuals = target - (weights.mT @ basis)[:, 0]
    errors = np.einsum("sr,sr->s", residuals, residuals)
    return weights[:, :, 0] / lengths, residuals, np.where(is_void | np.isnan(errors), np.inf, errors)


class Moves:
    """How constants with these ranges take steps, which are in units of their widths."""

    def __init__(self, ranges: Sequence[Range]) -> None:
        table = np.array([each[1:] for each in ranges]).reshape(-1, 4)
        self._low, self._high, self._width, self._anchor = table.T

    def moved(self, values: Array, steps: Array) -> Array:
        by_factor = self._anchor + (values - self._anchor) * np.exp(np.clip(steps, -2, 2))
        return np.clip(np.where(self._width > 0, values + steps * self._width, by_factor), self._low, self._high)

    def nudged(self, values: Array) -> Array:
        """Whatever the limits."""
        return values + _NUDGE * np.where(self._width > 0, self._width, values - self._anchor)

    def slopes(self, changes: Array) -> Array:
        """From what nudging changed."""
        return np.nan_to_num(changes / _NUDGE, posinf=0.0, neginf=0.0)

    def holds(self, values: Array) -> bool:
        return bool(((values > self._low) & (values < self._high)).all())


def _damped_steps(jacobian: Array, residuals: Array) -> Array:
    """Levenberg–Marquardt's for each damping. The Jacobian is constants × rows, and of the fit."""
    lengths = np.linalg.norm(jacobian, axis=1)
    lengths[~((lengths > 0) & (lengths < np.inf))] = np.inf
    scaled = jacobian / lengths[:, None]
    systems = scaled @ scaled.T + DAMPINGS[:, None, None] * np.eye(len(scaled))
    return np.linalg.solve(systems, scaled @ residuals) / lengths


def descend(error: float, rows: int, step: Callable[[], float], bar: float = math.inf) -> None:
    """Call `step`, which returns the new error, for as long as that is worth it. `bar` is the error to beat."""
    for done in range(_MOST_STEPS):
        if not 0 < (latest := step()) < error:
            return
        gain, error = math.log(error / latest), latest
        if gain * rows / 2 < _SETTLED or (done and error * math.exp(-_HOPE * gain) > bar):
            return


def started(shapes: Sequence[Shape], points: Points, known: Curve | None = None) -> list[Curve]:
    """At its best starts. `known` is a fit of the first of these shapes, which start where it has them."""
    ranges, left = list(known.ranges if known else ()), points.y - (values_of(known, points) if known else 0.0)
    guesses = [np.array([value]) for value in (known.inner if known else ())]
    for start in [start for shape in shapes for start in shape.starts.values()][len(ranges) :]:
        ranges.append(start(points.axis, points.x, left))
        guesses.append(ranges[-1].guesses)
    grid = np.array([axis.ravel() for axis in np.meshgrid(*guesses)]).T if guesses else np.empty((1, 0))
    if not len(grid):
        return []
    weights, _, errors = _projected(shapes, points.first(_SCANNED_ROWS), grid)
    # Of two starts that mirror each other, the one with positive weights reads better.
    errors *= 1 + 1e-6 * (weights < 0).sum(axis=1)
    # Two peaks side by side look at first like one with a dip in it, from where no fit finds its way to them.
    twins = weights[:, np.array([shapes.count(shape) > 1 and shape.adds for shape in shapes for _ in shape.weights])]
    alike = np.where((twins > 0).all(axis=1) | (twins < 0).all(axis=1), errors, np.inf)
    bests = dict.fromkeys(int(each.argmin()) for each in (errors, alike) if each.min() < np.inf)
    return [Curve(tuple(shapes), tuple(ranges), np.append(grid[best], weights[best])) for best in bests]


def fitted(curve: Curve, points: Points, bar: float = math.inf) -> Curve:
    """Its error is infinite if it ends on a limit."""
    inner, moves = curve.inner, Moves(curve.ranges)
    (weights,), (residuals,), (error,) = _projected(curve.shapes, points, inner[None])

    def step() -> float:
        nonlocal inner, weights, residuals, error
        nudged = np.where(np.eye(len(inner), dtype=bool), moves.nudged(inner), inner)
        jacobian = moves.slopes(residuals - _projected(curve.shapes, points, nudged)[1])
        trials = moves.moved(inner, _damped_steps(jacobian, residuals))
        found = _projected(curve.shapes, points, trials)
        if found[2][best := found[2].argmin()] < error:
            inner, (weights, residuals, error) = trials[best], (each[best] for each in found)
        return float(error)

    if len(inner) and error < np.inf:
        descend(error, len(points.y), step, bar)
    return curve._replace(constants=np.append(inner, weights), error=float(error) if moves.holds(inner) else math.inf)
