"""Trees to SymPy and back. Run as a module, it is the process in which SymPy simplifies.

SymPy objects are built from the tree and never from text, since SymPy runs the text that it parses.
"""

import json
import signal
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from operator import add, mul, neg, pow, sub, truediv
from typing import Any

import sympy
from sympy.utilities.lambdify import implemented_function

from varimp_tui.expression.terms import is_short, tidy
from varimp_tui.syntax.operators import CALENDAR, FUNCTIONS
from varimp_tui.syntax.parser import parse
from varimp_tui.syntax.printing import leaf_text, to_text
from varimp_tui.syntax.tree import Constant, Expression, Leaf, Variable, apply, fold

_FUNCTIONS = {
    operator.name: sympy.Function(operator.name) if operator.recipe else getattr(sympy, operator.sympy or operator.name)
    for operator in FUNCTIONS.values()
}
_BUILDERS = {"add": add, "sub": sub, "mul": mul, "div": truediv, "pow": pow, "neg": neg, **_FUNCTIONS}
_NAMES = {sympy.Add: "add", sympy.Mul: "mul", sympy.Pow: "pow", **{call: name for name, call in _FUNCTIONS.items()}}


def to_sympy(tree: Expression) -> Any:
    """Each variable and level is a real symbol, named as it is printed."""

    def leaf(node: Leaf) -> Any:
        if isinstance(node, Constant):
            return sympy.Rational(repr(node.value)) if is_short(node.value) else sympy.Float(node.value)
        return sympy.Symbol(leaf_text(node), real=True)

    return fold(tree, leaf, lambda node, operands: _BUILDERS[node.operator](*operands))


def for_users(tree: Expression) -> Any:
    """With the plain symbols that a user would make, and with functions of a date that `lambdify` can call."""
    builders = _BUILDERS | {name: implemented_function(name, FUNCTIONS[name].function) for name in CALENDAR}

    def leaf(node: Leaf) -> Any:
        if isinstance(node, Constant):
            return (
                sympy.Integer(node.value) if node.value % 1 == 0 and abs(node.value) < 1e6 else sympy.Float(node.value)
            )
        return sympy.Symbol(node.name if isinstance(node, Variable) and not any(node.delay) else leaf_text(node))

    return fold(tree, leaf, lambda node, operands: builders[node.operator](*operands))


def from_sympy(expression: Any) -> Expression:
    """Raises KeyError for a function that we lack, and TypeError or OverflowError for a number that we lack."""
    if expression.is_number:
        return Constant(tidy(float(expression)))
    if expression.is_Symbol:
        return parse(expression.name)
    name, operands = _NAMES[expression.func], [from_sympy(operand) for operand in expression.args]
    return apply(name, *operands) if len(operands) == 1 else reduce(lambda a, b: apply(name, a, b), operands)


def _rewritings(tree: Expression) -> Iterator[Expression]:
    """The quick ones first, so that they are known even if the last never comes."""
    expression = to_sympy(tree)
    for rewrite in (sympy.factor_terms, sympy.together, sympy.simplify, sympy.factor, sympy.expand):
        # SymPy can raise anything on an awkward formula, and the other rewritings may still succeed.
        with suppress(Exception):
            yield from_sympy(rewrite(expression))


def _serve() -> None:
    request = json.load(sys.stdin)
    # Ends this process even if the one that waits for it has been killed.
    signal.alarm(int(request["seconds"]) + 2)
    for tree in _rewritings(parse(request["formula"])):
        print(json.dumps(to_text(tree)), flush=True)


if __name__ == "__main__":
    _serve()
