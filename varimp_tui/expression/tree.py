"""A formula as an immutable tree, exactly as it is printed: `x**2` has three nodes, `-3` has one."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Constant:
    value: float


@dataclass(frozen=True, slots=True)
class Variable:
    name: str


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


def size(tree: Expression) -> int:
    return sum(1 for _ in subtrees(tree))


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
