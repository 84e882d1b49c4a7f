"""A formula's values and slopes on rows of data."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.errors import FormulaError, did_you_mean
from varimp_tui.core.text import listing, visible
from varimp_tui.data.dataset import Input
from varimp_tui.syntax.operators import OPERATORS
from varimp_tui.syntax.parser import rule
from varimp_tui.syntax.printing import leaf_text
from varimp_tui.syntax.tree import Apply, Constant, Expression, Level, Variable, fold, postfix

# For each variable and level of a formula, its value on every row, or one value for all rows.
Columns = Mapping[Variable | Level, Any]


class Traced(NamedTuple):
    node: Expression
    value: Any
    operands: list["Traced"]


def evaluate(tree: Expression, x: Array, inputs: Sequence[Input]) -> Array:
    """One value for each row of `x`; NaN where the formula is undefined or infinite."""
    return values_of(tree, columns_of(tree, x, inputs), len(x))


def columns_of(tree: Expression, x: Array, inputs: Sequence[Input]) -> dict[Variable | Level, Array]:
    positions = {column.name: position for position, column in enumerate(inputs)}
    columns = {}
    for leaf in dict.fromkeys(node for node in postfix(tree) if isinstance(node, Variable | Level)):
        if leaf.name not in positions:
            raise FormulaError(visible(f'There is no input "{leaf.name}".{did_you_mean(leaf.name, positions)}'))
        position = positions[leaf.name]
        columns[leaf] = _column(leaf, np.asarray(x[:, position], dtype=np.float64), inputs[position])
    return columns


def _column(leaf: Variable | Level, values: Array, column: Input) -> Array:
    if isinstance(leaf, Variable):
        if column.kind == "category" and column.levels:
            example = leaf_text(Level(leaf.name, column.levels[0]))
            raise FormulaError(visible(f'"{leaf.name}" is a category. Use one of its levels, as in {example}.'))
        if leaf.delay != column.delay:
            own = leaf_text(Variable(leaf.name, column.delay))
            raise FormulaError(visible(f"These rows hold {own}. For another delay, use varimp choose or varimp expr."))
        return values
    if leaf.level not in column.levels:
        known = f"Its levels are {listing(column.levels)}." if column.levels else "It holds numbers."
        raise FormulaError(visible(f'"{leaf.name}" has no level "{leaf.level}". {known}'))
    return np.where(np.isnan(values), np.nan, values == column.levels.index(leaf.level))


def values_of(tree: Expression, columns: Columns, rows: int | tuple[int, ...]) -> Array:
    with np.errstate(all="ignore"):
        values = np.broadcast_to(_computed(tree, columns), rows)
    return np.where(np.isfinite(values), values, np.nan)


def _computed(tree: Expression, columns: Columns) -> Any:
    return fold(
        tree,
        lambda leaf: np.float64(leaf.value) if isinstance(leaf, Constant) else columns[leaf],
        lambda node, operands: OPERATORS[node.operator].function(*operands),
    )


def traced(tree: Expression, columns: Columns) -> Traced:
    """The value of every subtree. Call it with NumPy's floating-point warnings off."""

    def branch(node: Apply, operands: list[Traced]) -> Traced:
        return Traced(node, OPERATORS[node.operator].function(*(operand.value for operand in operands)), operands)

    return fold(tree, lambda leaf: Traced(leaf, _computed(leaf, columns), []), branch)


def sensitivities(tree: Expression, columns: Columns) -> Iterator[tuple[Expression, Any, Any]]:
    """Each subtree, in the order of `subtrees`, with its value and the formula's slope by that value.

    One pass up and one down give all slopes at once. Call it with NumPy's floating-point warnings off.
    """
    pending = [(traced(tree, columns), np.float64(1))]
    while pending:
        (node, value, operands), slope = pending.pop()
        yield node, value, slope
        if isinstance(node, Apply):
            given: Columns = {Variable(name): operand.value for name, operand in zip("ab", operands, strict=False)}
            slopes = [slope * _computed(rule(text), given) for text in OPERATORS[node.operator].slopes]
            pending += reversed(list(zip(operands, slopes, strict=True)))


def gradient(tree: Expression, columns: Columns, rows: int) -> dict[Variable | Level, Array]:
    """The partial derivative by each variable and level on every row; NaN where there is none."""
    totals = {leaf: np.zeros(rows) for leaf in columns}
    with np.errstate(all="ignore"):
        for node, _, slope in sensitivities(tree, columns):
            if isinstance(node, Variable | Level):
                totals[node] += slope
    defined = np.isfinite(values_of(tree, columns, rows))
    return {leaf: np.where(defined & np.isfinite(total), total, np.nan) for leaf, total in totals.items()}
