"""Bounds on a formula over the ranges of its inputs (§4.5)."""

from collections.abc import Mapping

from varimp_tui.data.dataset import Dataset
from varimp_tui.expression.interval_rules import Interval
from varimp_tui.expression.operators import OPERATORS
from varimp_tui.expression.tree import Apply, Constant, Expression, Leaf, Variable, fold


def ranges_of(data: Dataset) -> dict[str, Interval]:
    """Each input's smallest and largest value."""

    def measured() -> dict[str, Interval]:
        ends = map(Interval, data.x.min(axis=0).tolist(), data.x.max(axis=0).tolist())
        return dict(zip(data.names, ends, strict=True))

    return data.derived("input ranges", measured)


def bounds(tree: Expression, ranges: Mapping[str, Interval]) -> Interval | None:
    """Bounds on the formula anywhere within the ranges; None if it may have a pole or be undefined there.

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
