"""A formula whose constants have names, and which of them it is linear in."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.expression.evaluation import Columns, sensitivities, values_of
from varimp_tui.syntax.tree import Apply, Constant, Expression, Variable, apply, fold, postfix, substitute

# For each linear constant, what it multiplies; and under None, what is added to that.
Terms = dict[Variable | None, Expression]
_CORNERED, _WAVES = ("min", "max", "abs"), ("sin", "cos", "tan")


@dataclass(frozen=True)
class Form:
    """A constant stands in the tree as a variable, so that it can occur several times."""

    tree: Expression
    constants: tuple[Variable, ...]

    @property
    def names(self) -> list[str]:
        return [constant.name for constant in self.constants]

    def filled(self, values: Array) -> Expression:
        return substitute(self.tree, dict(zip(self.names, map(Constant, values.tolist()), strict=True)))

    def bound(self, columns: Columns, values: Array) -> Columns:
        """`values` has a number for each constant, or a line of them for each of several tries."""
        each = values if values.ndim == 1 else values.T[:, :, None]
        return {**columns, **dict(zip(self.constants, each, strict=True))}

    def predicted(self, columns: Columns, values: Array, rows: int) -> Array:
        return values_of(self.tree, self.bound(columns, values), (*values.shape[:-1], rows))

    def slopes(self, columns: Columns, values: Array, rows: int) -> Array:
        """Rows × constants. Where there is no slope, as of 0**b by b, it counts as 0."""
        found = np.zeros((len(self.constants), rows))
        with np.errstate(all="ignore"):
            for node, _, slope in sensitivities(self.tree, self.bound(columns, values)):
                if isinstance(node, Variable) and node in self._places:
                    found[self._places[node]] += np.where(np.isfinite(slope), slope, 0.0)
        return np.where(np.isfinite(found), found, 0.0).T

    @cached_property
    def terms(self) -> Terms:
        """With as many linear constants as can be so together. Of a*b*x, the first is."""
        linear: list[Variable] = []
        for constant in self.constants:
            if _split(self.tree, [*linear, constant]) is not None:
                linear.append(constant)
        return _split(self.tree, linear) or {}

    @cached_property
    def is_linear(self) -> Array:
        return np.array([constant in self.terms for constant in self.constants], dtype=bool)

    @cached_property
    def waves(self) -> list[Expression]:
        """The angles that constants shape."""
        calls = (node for node in postfix(self.tree) if isinstance(node, Apply) and node.operator in _WAVES)
        return [node.operands[0] for node in calls if self.constants_in(node)]

    @cached_property
    def has_corners(self) -> bool:
        corners = (node for node in postfix(self.tree) if isinstance(node, Apply) and node.operator in _CORNERED)
        return any(map(self.constants_in, corners))

    def constants_in(self, node: Expression) -> list[Variable]:
        return [each for each in postfix(node) if isinstance(each, Variable) and each in self._places]

    @cached_property
    def _places(self) -> dict[Variable, int]:
        return {constant: place for place, constant in enumerate(self.constants)}


def chain_of(node: Expression, joins: str, *inverts: str) -> list[tuple[Expression, int]]:
    """The terms of a sum or the factors of a product, each with its sign or its power."""
    parts, pending = [], [(node, 1)]
    while pending:
        node, sign = pending.pop()
        if isinstance(node, Apply) and node.operator in (joins, *inverts):
            *first, last = node.operands
            pending += [(last, sign if node.operator == joins else -sign), *((each, sign) for each in first)]
        else:
            parts.append((node, sign))
    return parts


def _split(tree: Expression, linear: Collection[Variable]) -> Terms | None:
    """None unless the formula is linear in all of these at once."""

    def branch(node: Apply, operands: list[Terms | None]) -> Terms | None:
        parts = [part for part in operands if part is not None]
        if len(parts) < len(operands):
            return None
        is_plain = [part.keys() == {None} for part in parts]
        if all(is_plain):
            return {None: node}
        first, last = parts[0], parts[-1]
        if node.operator in ("neg", "sub"):
            last = {key: apply("neg", term) for key, term in last.items()}
        if node.operator == "neg":
            return last
        if node.operator in ("add", "sub"):
            return first | last | {key: apply("add", first[key], last[key]) for key in first if key in last}
        if node.operator in ("mul", "div") and is_plain[1]:
            return {key: apply(node.operator, term, last[None]) for key, term in first.items()}
        if node.operator == "mul" and is_plain[0]:
            return {key: apply("mul", first[None], term) for key, term in last.items()}
        return None

    def leaf(node: Expression) -> Terms | None:
        return {node: Constant(1.0)} if isinstance(node, Variable) and node in linear else {None: node}

    return fold(tree, leaf, branch)
