"""A formula as an immutable tree, exactly as it is printed: `x**2` has three nodes, `-3` has one."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TypeVar

from varimp_tui.core.delay import AT_ONCE, Delay
from varimp_tui.core.errors import FormulaError
from varimp_tui.core.messages import advice, remedy
from varimp_tui.core.text import visible

Value = TypeVar("Value")


@dataclass(frozen=True, slots=True)
class Constant:
    value: float


@dataclass(frozen=True, slots=True)
class Variable:
    name: str
    # In a log: its value so long before.
    delay: Delay = AT_ONCE


@dataclass(frozen=True, slots=True)
class Level:
    """1 where the category `name` has this level and 0 elsewhere. It counts as the variable `name`."""

    name: str
    level: str


@dataclass(frozen=True, slots=True)
class Apply:
    """An operator, by its name in the operator table, applied to one or two operands."""

    operator: str
    operands: tuple[Expression, ...]


Leaf = Constant | Variable | Level
Expression = Constant | Variable | Level | Apply


def apply(operator: str, *operands: Expression) -> Apply:
    return Apply(operator, operands)


def subtrees(tree: Expression) -> Iterator[Expression]:
    """Every subtree, each before its operands and from left to right."""
    pending = [tree]
    while pending:
        node = pending.pop()
        yield node
        if isinstance(node, Apply):
            pending += reversed(node.operands)


def postfix(tree: Expression) -> list[Expression]:
    """Every subtree, each after its operands and from left to right."""
    nodes, pending = [], [tree]
    while pending:
        nodes.append(node := pending.pop())
        if isinstance(node, Apply):
            pending += node.operands
    return nodes[::-1]


def fold(tree: Expression, leaf: Callable[[Leaf], Value], branch: Callable[[Apply, list[Value]], Value]) -> Value:
    """A value built from the leaves up. It does not recurse, since a long sum is as deep as it has terms."""
    stack: list[Value] = []
    for node in postfix(tree):
        if isinstance(node, Apply):
            first = -len(node.operands)
            stack[first:] = [branch(node, stack[first:])]
        else:
            stack.append(leaf(node))
    return stack[0]


def with_leaves(tree: Expression, replace: Callable[[Leaf], Expression]) -> Expression:
    """The tree with each leaf replaced, from left to right."""
    return fold(tree, replace, lambda node, operands: apply(node.operator, *operands))


def substitute(tree: Expression, values: Mapping[str, Expression]) -> Expression:
    return with_leaves(tree, lambda leaf: values.get(leaf.name, leaf) if isinstance(leaf, Variable) else leaf)


def size(tree: Expression) -> int:
    return len(postfix(tree))


def complexity(tree: Expression) -> int:
    """The sum of the sizes of all subtrees, which is also the sum of the depths of all nodes."""
    total, pending = 0, [(tree, 1)]
    while pending:
        node, depth = pending.pop()
        total += depth
        if isinstance(node, Apply):
            pending += [(operand, depth + 1) for operand in node.operands]
    return total


def variables(tree: Expression) -> list[str]:
    """In order of first appearance."""
    return list(dict.fromkeys(node.name for node in subtrees(tree) if isinstance(node, Variable | Level)))


def delays_in(*trees: Expression) -> dict[str, Delay]:
    """Of each variable, which may have only one."""
    found: dict[str, Delay] = {}
    for node in (node for tree in trees for node in subtrees(tree) if isinstance(node, Variable)):
        if found.setdefault(node.name, node.delay) != node.delay:
            raise FormulaError(
                f'A formula may have "{visible(node.name)}" at one delay only.'
                + advice("To make the other a column, {}.", remedy("column", example="earlier=lag(x, 6)"))
            )
    return found
