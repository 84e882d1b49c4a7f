"""How a formula behaves on data: its error, its bounds, its response along one input, and what each subtree adds."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple, cast

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.data.dataset import Dataset
from varimp_tui.expression.error_functions import ERROR_FUNCTIONS
from varimp_tui.expression.evaluation import Traced, columns_of, evaluate, gradient, traced, values_of
from varimp_tui.syntax.interval_rules import Interval
from varimp_tui.syntax.operators import OPERATORS
from varimp_tui.syntax.tree import Apply, Constant, Expression, Leaf, Variable, fold, subtrees

_GRID = 200
# Enough rows for a chart, or for a figure of two digits.
_SAMPLE = 2_000
# From the root down to a subtree: each ancestor, and which of its operands leads on.
_Path = tuple[tuple[Traced, int], ...]


class Fit(NamedTuple):
    # Of classes, probabilities.
    predicted: Array
    # Under each error function, over the rows on which the formula is defined.
    errors: dict[str, float]
    undefined: int


class Response(NamedTuple):
    """The formula along one input, with the others at their medians and most common levels."""

    grid: Array
    values: Array
    # None for a category, and for an input that the formula does not use as a number.
    slopes: Array | None


def fit_of(tree: Expression, data: Dataset) -> Fit:
    predicted = data.response.expected(evaluate(tree, data.x, data.inputs))
    defined = np.isfinite(predicted)
    known = data.response.take(defined)
    with np.errstate(all="ignore"):
        errors = {
            name: error.of(known.y, predicted[defined], known.weights) if defined.any() else np.nan
            for name, error in ERROR_FUNCTIONS.items()
        }
    return Fit(predicted, errors, int(np.sum(~defined)))


def sample_of(data: Dataset) -> Dataset:
    if data.rows <= _SAMPLE:
        return data
    rows = np.sort(np.random.default_rng(0).choice(data.rows, _SAMPLE, replace=False))
    return data.derived("inspector sample", lambda: data.take(rows))


def response(tree: Expression, data: Dataset, name: str) -> Response:
    position = data.names.index(name)
    levels, column = data.inputs[position].levels, data.x[:, position]
    grid = np.arange(len(levels), dtype=float) if levels else np.linspace(column.min(), column.max(), _GRID)
    x = np.tile(_typical_row(sample_of(data)), (len(grid), 1))
    x[:, position] = grid
    columns = columns_of(tree, x, data.inputs)
    return Response(
        grid,
        values_of(tree, columns, len(grid)),
        gradient(tree, columns, len(grid)).get(Variable(name, data.inputs[position].delay)),
    )


def _typical_row(data: Dataset) -> list[float]:
    return [
        float(np.bincount(values.astype(int)).argmax() if column.levels else np.median(values))
        for column, values in zip(data.inputs, data.x.T, strict=True)
    ]


def contributions(tree: Expression, data: Dataset) -> list[float | None]:
    """For each subtree, in the order of `subtrees`, the R² lost when it is held at its mean; None for a number."""
    data = sample_of(data)
    data = data.take(np.isfinite(evaluate(tree, data.x, data.inputs)))
    if not data.rows:
        return [None for _ in subtrees(tree)]
    with np.errstate(all="ignore"):
        root = traced(tree, columns_of(tree, data.x, data.inputs))

        def unexplained(value: Any, path: _Path) -> float:
            """With one subtree's value changed, which only its ancestors need to follow."""
            for ancestor, place in reversed(path):
                operands = [operand.value for operand in ancestor.operands]
                operands[place] = value
                value = OPERATORS[cast(Apply, ancestor.node).operator].function(*operands)
            predicted = np.where(np.isfinite(value), data.response.expected(value), data.y.mean())
            return ERROR_FUNCTIONS["r2"].of(data.y, predicted, data.weights)

        baseline = unexplained(root.value, ())
        lost: list[float | None] = []
        pending: list[tuple[Traced, _Path]] = [(root, ())]
        while pending:
            trace, path = pending.pop()
            lost.append(unexplained(np.mean(trace.value), path) - baseline if np.ndim(trace.value) else None)
            pending += [(operand, (*path, (trace, place))) for place, operand in enumerate(trace.operands)][::-1]
    return lost


def ranges_of(data: Dataset) -> dict[str, Interval]:
    """Each input's smallest and largest value."""

    def measured() -> dict[str, Interval]:
        ends = map(Interval, data.x.min(axis=0).tolist(), data.x.max(axis=0).tolist())
        return dict(zip(data.names, ends, strict=True))

    return data.derived("input ranges", measured)


def bounds(tree: Expression, ranges: Mapping[str, Interval]) -> Interval | None:
    """Bounds on the formula within the ranges (§4.5); None if it may have a pole or be undefined there.

    A variable that occurs twice is taken to vary twice, so the bounds can be too wide and None a false alarm.
    """

    def leaf(node: Leaf) -> Interval | None:
        if isinstance(node, Constant):
            return Interval(node.value, node.value)
        return ranges[node.name] if isinstance(node, Variable) else Interval(0.0, 1.0)

    def branch(node: Apply, operands: list[Interval | None]) -> Interval | None:
        known = [operand for operand in operands if operand is not None]
        return OPERATORS[node.operator].bounds(*known) if len(known) == len(operands) else None

    return fold(tree, leaf, branch)
