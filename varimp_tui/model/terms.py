"""Shapes, and terms, which are products of shapes. Each gives a block of columns, for any rows."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from varimp_tui.core import calendar
from varimp_tui.core.arrays import Array
from varimp_tui.data.dataset import Input
from varimp_tui.expression.evaluation import evaluate
from varimp_tui.model.axes import Axis
from varimp_tui.syntax.parser import parse
from varimp_tui.syntax.tree import Expression

# Sums of cosines: how many, and the power of their order by which they weaken. A curve bends as a cubic smoothing
# spline does, and a wiggle as a random walk. The last two are the sides of a surface.
COSINES = {"curve": (10, 2.0), "wiggle": (28, 1.0), "gentle": (4, 1.5), "ripple": (6, 0.5)}
# The levels of a category on the side of a surface.
_SIDE_LEVELS = 8
# How far the levels of units may follow the mean of an input, beside how far they differ otherwise.
_PROFILE = 3.0


class Shape(NamedTuple):
    # A formula has several.
    inputs: tuple[int, ...]
    kind: str
    # The place of a step or bend, a level, the order of a wave, or what stands in where a formula is undefined.
    at: float = 0.0
    formula: str = ""


# In rising order.
Term = tuple[Shape, ...]


def shape(column: int, kind: str, at: float = 0.0) -> Shape:
    return Shape((int(column),), kind, float(at))


def product(*shapes: Shape) -> Term:
    return tuple(sorted(shapes))


@lru_cache(1 << 14)
def inputs_of(term: Term) -> frozenset[int]:
    return frozenset(column for each in term for column in each.inputs)


def is_block(term: Term) -> bool:
    return any(each.kind in COSINES or each.kind == "levels" for each in term)


def inputs_in(terms: Iterable[Term]) -> frozenset[int]:
    return frozenset().union(*map(inputs_of, terms))


class Cells:
    """Some rows, as shapes see them. `x` is rows × inputs, and `gaps` masks its filled cells."""

    def __init__(self, x: Array, gaps: Array | None, inputs: Sequence[Input], axis: Callable[[int], Axis]) -> None:
        self.x, self.gaps, self.inputs, self.axis = x, gaps, inputs, axis
        self._blocks: dict[Shape, Array] = {}
        # By input and cycle: other days that a date's cycle is to be read from.
        self.cycle_days: dict[tuple[int, str], Array] = {}
        self._places: dict[int, Array] = {}
        self._trees: dict[str, Expression] = {}

    def borrow(self, other: Cells, moved: Collection[int]) -> None:
        """Take what the same rows have worked out, but for these inputs."""
        self._blocks |= {each: block for each, block in other._blocks.items() if not set(moved) & set(each.inputs)}

    def tree(self, formula: str) -> Expression:
        if formula not in self._trees:
            self._trees[formula] = parse(formula, [column.name for column in self.inputs])
        return self._trees[formula]

    def block(self, term: Term) -> Array:
        """Columns × rows."""
        found = self.side(term[0])
        for each in term[1:]:
            found = (found[:, None] * self.side(each)).reshape(-1, len(self.x))
        return found

    def side(self, wanted: Shape) -> Array:
        if (found := self._blocks.get(wanted)) is None:
            found = np.atleast_2d(self._of(wanted))
            # Steps are many, and each is made in no time.
            if not wanted.at:
                self._blocks[wanted] = found
        return found

    def _of(self, wanted: Shape) -> Array:
        if wanted.kind == "formula":
            values = evaluate(self.tree(wanted.formula), self.x, self.inputs)
            return np.where(np.isnan(values), wanted.at, np.clip(values, -1e150, 1e150))
        (column,) = wanted.inputs
        values, axis = self.x[:, column], self.axis(column)
        gaps = np.zeros(len(values), bool) if self.gaps is None else self.gaps[:, column]
        if wanted.kind == "missing":
            return 1.0 * gaps
        if wanted.kind in calendar.CYCLES:
            return _of_date(wanted.kind, self.cycle_days.get((column, wanted.kind), values)) * ~gaps
        if axis.levels:
            found = _of_category(wanted, axis, values)
        elif wanted.kind == "wave" or wanted.kind in COSINES:
            if column not in self._places:
                self._places[column] = axis.places(values)
            found = _of_places(wanted, axis.distinct, self._places[column])
        else:
            found = _of_number(wanted, axis, values)
        return found * ~gaps if axis.is_blank_in_gaps else found


def _of_number(wanted: Shape, axis: Axis, values: Array) -> Array:
    match wanted.kind:
        case "line":
            return axis.line(values)
        case "square":
            return axis.line(values) ** 2 - 1
        case "log":
            return np.log(np.maximum(axis.tame(values), axis.low / 10)) - np.log(axis.middle)
        case "step":
            return np.where(axis.tame(values) > wanted.at, 1.0, -1.0)
        case "above":
            return 1.0 * (axis.tame(values) > wanted.at)
        case "below":
            return 1.0 * (axis.tame(values) <= wanted.at)
        case "bend":
            return np.maximum(axis.line(values) - axis.line(np.array(wanted.at)), 0)
        case "rank":
            return 12**0.5 * (axis.rank(values) - 0.5)
    raise ValueError(f"There is no shape {wanted.kind}.")


def _of_places(wanted: Shape, distinct: int, places: Array) -> Array:
    if wanted.kind == "wave":
        return np.cos(np.pi * wanted.at * places)
    count, decay = COSINES[wanted.kind]
    count = max(min(count, distinct - 1), 1)
    found = cosines(places, count)
    if decay > 1:
        # Cosines are flat at both ends. A line and a parabola take the place of the first two, or join them.
        lowest = np.array([1 - 2 * places, 2 * (2 * places - 1) ** 2 - 0.7])[:count]
        found = np.vstack([lowest, found if wanted.kind == "curve" and count > 3 else found[2:]])
    orders = np.arange(count - len(found), count) + 1
    return found / np.maximum(orders, 1.5)[:, None] ** decay


def _of_category(wanted: Shape, axis: Axis, codes: Array) -> Array:
    if wanted.kind == "level":
        return 1.0 * (codes == wanted.at)
    count = 1 if axis.distinct <= 2 else None if wanted.kind == "levels" else _SIDE_LEVELS
    found = (codes == np.array(axis.levels[:count])[:, None]) - np.array(axis.shares[:count])[:, None]
    if count is None and axis.profiles:
        found = np.vstack([found, _PROFILE * np.array(axis.profiles) @ found])
    return found / np.sqrt(axis.shares[0] * (1 - axis.shares[0]) or 1.0)


def _of_date(cycle: str, days: Array) -> Array:
    if cycle == "weekday":
        return (calendar.weekday(days) == np.arange(1, 8)[:, None]) - 1 / 7
    angles, orders = calendar.season(days) if cycle == "season" else 2 * np.pi * np.mod(days, 1), np.c_[1:5]
    return np.vstack([wave(orders * angles) / orders**1.5 for wave in (np.sin, np.cos)])


def cosines(places: Array, count: int) -> Array:
    """cos(πk × places) for k from 1, along a new first axis."""
    found = np.empty((count + 1, *places.shape), places.dtype)
    found[0], found[1] = 1, np.cos(np.pi * places)
    for order in range(2, count + 1):
        found[order] = 2 * found[1] * found[order - 1] - found[order - 2]
    return found[1:]
