"""Known shapes as seeds of the search: in sums over several inputs, and as a factor beside a power law.

A shape may also run along the ratio or the product of two inputs, as in 1 - exp(-t/tau). Each is drawn at a grid of
its starts, so that choosing among them is linear algebra. The kernels fit the chosen ones.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from itertools import combinations, permutations, product
from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.losses import root_mean_square
from varimp_tui.symbolic.codec import encode, from_origin
from varimp_tui.symbolic.features import Features
from varimp_tui.symbolic.genomes import Node, sum_of, term
from varimp_tui.symbolic.kernels.layout import Sample
from varimp_tui.symbolic.seeds import sparse_fits
from varimp_tui.symbolic.shapes.starts import Axis, can_bear_a_shape
from varimp_tui.symbolic.shapes.vocabulary import SEEDS, Shape
from varimp_tui.syntax.tree import Constant, Expression, apply, substitute

_ROWS, _FEWEST_ROWS = 128, 8
_MOST_COLUMNS, _MOST_TERMS, _PRODUCTS = 5, 3, 12


class _Course(NamedTuple):
    """What a shape runs along, in the table's units."""

    tree: Expression
    values: Array
    is_pair: bool = False


class _Grid(NamedTuple):
    """One shape along one course."""

    shape: Shape
    course: _Course
    origin: float
    # A line for each start: its constants, and its values on the rows.
    starts: Array
    values: Array

    def term(self, line: int, features: Features) -> Node:
        numbers = zip([*self.shape.starts, *self.shape.weights], [*self.starts[line].tolist(), 1.0], strict=True)
        symbols = {"x": self.course.tree, "t": from_origin(self.course.tree, self.origin)}
        tree = substitute(self.shape.tree, symbols | {name: Constant(value) for name, value in numbers})
        return encode(tree, features).children[0]


def sown(sample: Sample, columns: Sequence[int], features: Features, operators: Collection[str]) -> list[Node]:
    """Formulas with a known shape in the first few of these columns."""
    x, y, weight = sample.x[:, :_ROWS], sample.y[:_ROWS], sample.weight[:_ROWS]
    columns = [column for column in columns if can_bear_a_shape(x[column])][:_MOST_COLUMNS]
    shapes = [shape for shape in SEEDS if shape.operators <= set(operators)]
    if len(y) < _FEWEST_ROWS or not np.isfinite(weight).all():
        return []
    with np.errstate(all="ignore"):
        grids = [grid for course in _courses(x, columns, features) for grid in _grids(course, shapes, y)]
        if not grids:
            return []
        sums = _sums([grid for grid in grids if not grid.course.is_pair], x, y, weight, columns, features)
        return [*sums, *_products(grids, x, y, weight, columns, features)]


def _courses(x: Array, columns: list[int], features: Features) -> Iterator[_Course]:
    leaves, units = features.leaves, features.units
    own = {column: x[column] * units[column].scale + units[column].shift for column in columns}
    yield from (_Course(leaves[column], own[column]) for column in columns)
    amounts = [column for column in columns if own[column].min() > 0 and not units[column].shift]
    for first, second in permutations(amounts, 2):
        yield _Course(apply("div", leaves[first], leaves[second]), own[first] / own[second], is_pair=True)
    for first, second in combinations(amounts, 2):
        yield _Course(apply("mul", leaves[first], leaves[second]), own[first] * own[second], is_pair=True)


def _grids(course: _Course, shapes: list[Shape], y: Array) -> Iterator[_Grid]:
    if not can_bear_a_shape(course.values):
        return
    axis = Axis(course.values)
    symbols = {"x": course.values, "t": course.values - axis.origin}
    for shape in shapes:
        if course.is_pair and len(shape.starts) > 1:
            continue
        guesses = [start(axis, course.values, y).guesses for start in shape.starts.values()]
        # Two inputs often make a pure number, which needs no scale.
        lines = [*product(*guesses), *[(1.0,)] * (course.is_pair and len(guesses))]
        if not lines:
            continue
        starts = np.array(lines)
        constants = dict(zip(shape.starts, starts.T[:, :, None], strict=True)) | dict.fromkeys(shape.weights, 1.0)
        values = np.atleast_2d(shape.function(symbols | constants))
        if (is_usable := (np.abs(values) < 1e100).all(axis=1) & (np.ptp(values, axis=1) > 1e-100)).any():
            yield _Grid(shape, course, axis.origin, starts[is_usable], values[is_usable])


def _sums(
    grids: list[_Grid], x: Array, y: Array, weight: Array, columns: list[int], features: Features
) -> Iterator[Node]:
    lines = [(grid, line) for grid in grids for line in range(len(grid.starts))]
    library = np.vstack([*(grid.values for grid in grids), x[columns]])
    for chosen in sparse_fits(library, y, weight, _MOST_TERMS, is_broad=False):
        shaped = (lines[at][0].term(lines[at][1], features) for at in chosen if at < len(lines))
        yield sum_of(*shaped, *(term(Node(columns[at - len(lines)], 1.0)) for at in chosen if at >= len(lines)))


def _products(
    grids: list[_Grid], x: Array, y: Array, weight: Array, columns: list[int], features: Features
) -> Iterator[Node]:
    """In logarithms each is a line. The shape multiplies or divides, and the other exponents are wholes or halves."""
    rows = np.flatnonzero(y * weight)
    columns = [column for column in columns if x[column, rows].all()]
    if len(rows) < _FEWEST_ROWS or not columns:
        return
    emphasis = np.abs(y * weight)[rows]
    emphasis /= root_mean_square(emphasis) * len(rows) ** 0.5

    def centred(values: Array) -> Array:
        logs = np.log(np.abs(values[..., rows]))
        return np.asarray((logs - (logs @ emphasis**2)[..., None]) * emphasis)

    design, target, found = centred(x[columns]), centred(y), []
    inverse, steps = np.linalg.pinv(design), np.where(x[columns].min(axis=1) > 0, 0.5, 1.0)
    for grid in grids:
        lines = centred(grid.values)
        left = np.vstack([target - lines, target + lines])
        powers = np.round(left @ inverse / steps) * steps
        errors = np.nan_to_num(np.sum((left - powers @ design) ** 2, axis=1), nan=np.inf, posinf=np.inf)
        if errors[best := int(errors.argmin())] < np.inf:
            found.append((errors[best], grid, best, powers[best].tolist()))
    for _, grid, best, powers in sorted(found, key=lambda each: each[0])[:_PRODUCTS]:
        divides, line = divmod(best, len(grid.starts))
        shape = grid.term(line, features).children
        factors = [factor._replace(value=-factor.value) for factor in shape] if divides else shape
        yield sum_of(term(*factors, *(Node(*pair) for pair in zip(columns, powers, strict=True) if pair[1])))
