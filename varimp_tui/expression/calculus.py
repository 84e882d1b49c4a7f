"""Derivation and elimination of a variable (§4.3.2), by the rules in the operator table."""

from functools import reduce

from varimp_tui.core.errors import FormulaError
from varimp_tui.core.text import visible
from varimp_tui.expression.simplify import simplify
from varimp_tui.syntax.operators import OPERATORS
from varimp_tui.syntax.parser import rule
from varimp_tui.syntax.tree import (
    Apply,
    Constant,
    Expression,
    Leaf,
    Level,
    Variable,
    apply,
    fold,
    size,
    substitute,
    subtrees,
)

# A derivative can have the square of its formula's size. Past this many nodes, simplifying it would take seconds.
MAX_DERIVATIVE_SIZE = 5_000


def derive(tree: Expression, name: str) -> Expression:
    """The partial derivative, simplified."""
    if any(isinstance(node, Level) and node.name == name for node in subtrees(tree)):
        raise FormulaError(f'"{visible(name)}" is a category, so there is no derivative by it. Eliminate it instead.')

    # None stands for a subtree without the variable, whose slope may be undefined and is not needed.
    def leaf(node: Leaf) -> Expression | None:
        return Constant(1.0) if isinstance(node, Variable) and node.name == name else None

    def chain_rule(node: Apply, inner: list[Expression | None]) -> Expression | None:
        slopes = zip(OPERATORS[node.operator].slopes, inner, strict=True)
        terms = [apply("mul", _filled(text, node.operands), slope) for text, slope in slopes if slope is not None]
        return reduce(lambda left, right: apply("add", left, right), terms) if terms else None

    derivative = fold(simplify(tree), leaf, chain_rule) or Constant(0.0)
    if size(derivative) > MAX_DERIVATIVE_SIZE:
        raise FormulaError(f"The derivative passes the limit of {MAX_DERIVATIVE_SIZE:,} nodes.")
    return simplify(derivative)


def eliminate(tree: Expression, name: str) -> Expression:
    """The formula as written, without the variable and the operators that held it; 0 if nothing is left."""

    def leaf(node: Leaf) -> Expression | None:
        return None if isinstance(node, Variable | Level) and node.name == name else node

    def branch(node: Apply, operands: list[Expression | None]) -> Expression | None:
        kept = [operand for operand in operands if operand is not None]
        if len(kept) == len(operands):
            return apply(node.operator, *kept)
        remainder = OPERATORS[node.operator].without[operands.index(None)]
        if not kept or remainder is None:
            return None
        if remainder == "-b" and isinstance(kept[0], Constant):
            return Constant(-kept[0].value)
        return _filled(remainder, (kept[0], kept[0]))

    return fold(tree, leaf, branch) or Constant(0.0)


def _filled(text: str, operands: tuple[Expression, ...]) -> Expression:
    return substitute(rule(text), dict(zip("ab", operands, strict=False)))
