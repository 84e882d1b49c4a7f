"""From formulas to the search's normal form, and back into the data's units."""

from functools import reduce

import numpy as np

from varimp_tui.expression.evaluation import values_of
from varimp_tui.symbolic.features import Features, Units
from varimp_tui.symbolic.genomes import Node, sum_of, term
from varimp_tui.symbolic.kernels.layout import FITTED, FIXED, FUNCTIONS, GROUP
from varimp_tui.syntax.operators import CALENDAR
from varimp_tui.syntax.tree import Apply, Constant, Expression, apply, variables

_NAMES = {code: name for name, code in FUNCTIONS.items()}


def encode(tree: Expression, features: Features) -> Node:
    """Whole and half exponents, and weights of ±1, are part of the shape; other numbers are starting values."""
    units = features.target_units
    terms = _terms(tree, 1 / units.scale, features)
    constant = sum(part.value for part in terms if not part.children) - units.shift / units.scale
    return sum_of(*(part._replace(state=FITTED) for part in terms if part.children), intercept=constant)


def _terms(tree: Expression, times: float, features: Features) -> list[Node]:
    if isinstance(tree, Apply) and tree.operator in ("add", "sub", "neg"):
        signs = {"add": (1, 1), "sub": (1, -1), "neg": (-1,)}[tree.operator]
        parts = zip(tree.operands, signs, strict=True)
        return [part for operand, sign in parts for part in _terms(operand, sign * times, features)]
    weight, factors = _product(tree, 1.0, features)
    return [term(*factors, weight=weight * times, state=FIXED if abs(weight * times) == 1 else FITTED)]


def _product(tree: Expression, sign: float, features: Features) -> tuple[float, list[Node]]:
    """The weight and the factors of the tree to the power `sign`, which is ±1."""
    if isinstance(tree, Constant) or not variables(tree):
        with np.errstate(all="ignore"):
            return float(values_of(tree, {}, 1)[0] ** sign), []
    if not isinstance(tree, Apply) or tree.operator in CALENDAR:
        column = features.leaves.index(tree)
        units = features.units[column]
        if units.shift:
            inner = [term(Node(column, 1.0), weight=units.scale), term(weight=units.shift)]
            return 1.0, [Node(GROUP, sign, FIXED, inner)]
        return units.scale**sign, [Node(column, sign)]
    first, last = tree.operands[0], tree.operands[-1]
    if tree.operator in ("mul", "div"):
        left = _product(first, sign, features)
        right = _product(last, -sign if tree.operator == "div" else sign, features)
        return left[0] * right[0], left[1] + right[1]
    if tree.operator in FUNCTIONS:
        return 1.0, [Node(FUNCTIONS[tree.operator], sign, FIXED, _terms(first, 1.0, features))]
    if tree.operator == "pow" and variables(last):
        return _product(apply("exp", apply("mul", last, apply("log", first))), sign, features)
    if tree.operator in ("pow", "sqrt"):
        exponent = sign * (0.5 if tree.operator == "sqrt" else _product(last, 1.0, features)[0])
        return 1.0, [Node(GROUP, exponent, FITTED if exponent % 0.5 else FIXED, _terms(first, 1.0, features))]
    return 1.0, [Node(GROUP, sign, FIXED, _terms(tree, 1.0, features))]


def decode(root: Node, features: Features) -> Expression:
    units = features.target_units
    terms = [part._replace(value=part.value * units.scale) for part in root.children]
    intercept = root.value * units.scale + units.shift
    return _sum([*terms, term(weight=intercept)], features)


def term_of(node: Node, features: Features) -> Expression:
    """Without its weight."""
    return _term(node, 1.0, features)


def _sum(terms: list[Node], features: Features) -> Expression:
    terms = [part for part in terms if part.value]
    if not terms:
        return Constant(0.0)
    # Starting with a positive term, or else a weighted one, saves a negation.
    lead = min(terms, key=lambda part: (part.value < 0, part.value == -1, not part.children))
    tree = _term(lead, lead.value, features)
    for part in terms:
        if part is not lead:
            tree = apply("add" if part.value > 0 else "sub", tree, _term(part, abs(part.value), features))
    return tree


def _term(node: Node, weight: float, features: Features) -> Expression:
    """Factors with the same power share it, as in sqrt(x*y/z)."""
    if weight == -1 and node.children:
        return apply("neg", _term(node, 1.0, features))
    above: list[Expression] = [] if weight == 1 else [Constant(weight)]
    below: list[Expression] = []
    for power in dict.fromkeys(abs(factor.value) for factor in node.children if factor.value):
        up = [_base(factor, features) for factor in node.children if factor.value == power]
        down = [_base(factor, features) for factor in node.children if factor.value == -power]
        if power == 1:
            above, below = above + up, below + down
        else:
            base = _quotient(up, down) if up else _quotient(down, [])
            raised = apply("sqrt", base) if power == 0.5 else apply("pow", base, Constant(power))
            (above if up else below).append(raised)
    return _quotient(above or [Constant(1.0)], below)


def _quotient(above: list[Expression], below: list[Expression]) -> Expression:
    product = reduce(lambda left, right: apply("mul", left, right), above)
    return apply("div", product, _quotient(below, [])) if below else product


def _base(factor: Node, features: Features) -> Expression:
    if factor.code >= 0:
        return in_search_units(features.leaves[factor.code], features.units[factor.code])
    inner = _sum(list(factor.children), features)
    return inner if factor.code == GROUP else apply(_NAMES[factor.code], inner)


def from_origin(tree: Expression, origin: float) -> Expression:
    return apply("sub" if origin > 0 else "add", tree, Constant(abs(origin))) if origin else tree


def in_search_units(tree: Expression, units: Units) -> Expression:
    tree = from_origin(tree, units.shift)
    return tree if units.scale == 1 else apply("mul", Constant(float(f"{1 / units.scale:.3g}")), tree)
