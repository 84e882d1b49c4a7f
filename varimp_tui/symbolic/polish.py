"""From fitted genomes to formulas as a person would write them."""

from __future__ import annotations

from collections.abc import Iterable
from functools import reduce

import numpy as np

from varimp_tui.core.losses import ROUNDING
from varimp_tui.data.dataset import Dataset
from varimp_tui.expression.assessment import Yardstick
from varimp_tui.expression.envelopes import Envelope, opened
from varimp_tui.expression.evaluation import evaluate
from varimp_tui.expression.precision import Precision
from varimp_tui.expression.refit import constants_of
from varimp_tui.expression.simplify import simplify
from varimp_tui.expression.terms import is_short
from varimp_tui.symbolic.breeder import Breeder
from varimp_tui.symbolic.codec import decode, from_origin
from varimp_tui.symbolic.features import Features
from varimp_tui.symbolic.genomes import Node, root_of, term
from varimp_tui.symbolic.kernels.layout import FIXED, GROUP, Genome
from varimp_tui.symbolic.readings import allowed_bounds
from varimp_tui.syntax.tree import (
    Apply,
    Constant,
    Expression,
    Leaf,
    Variable,
    apply,
    fold,
    size,
    subtrees,
    variables,
    with_leaves,
)

# Rows and steps for the last fit of the chosen formula, and of the rest of the front.
CHOSEN_FIT, OTHER_FIT = (50_000, 30), (3_000, 3)


def written(genome: Genome, breeder: Breeder) -> Expression:
    """With all its digits, and without its envelope."""
    root = root_of(genome)
    if 2 * genome["size"] <= breeder.settings.max_size:
        root = root._replace(children=[_without_double_fraction(part) for part in root.children])
    tree = fold(decode(root, breeder.features), _without_noise, _rebuilt)
    return fold(tree, lambda leaf: leaf, _as_power) if "pow" in breeder.operators else tree


def polished(inner: Expression, yardstick: Yardstick, breeder: Breeder, rows: int, steps: int) -> Expression | None:
    """In its envelope, fitted under the loss itself and rounded; None if it does not keep to the settings."""
    data, inner = yardstick.data, simplified(inner, breeder.operators, breeder.features)
    tree = (envelope := envelope_for(inner, data, breeder)).around(inner)
    # The search's fitted numbers are long, and the short ones are part of the form.
    problem = yardstick.problem(tree, np.array([not is_short(value) for value in constants_of(tree)], bool), rows)
    constants = problem.solved(steps)
    if not np.isfinite(problem.misfit(constants)[0]).all():
        return None
    tree = Precision(problem, constants, yardstick.inflation(tree)).rounded()
    inner = simplified(opened(tree, data).inner if envelope else tree, breeder.operators, breeder.features)
    inner = with_required(inner, breeder.required, breeder.features)
    tree = enveloped(inner, data, breeder)
    if envelope.whole and _exponentials(plain := simplified(tree, breeder.operators, breeder.features)) < _exponentials(
        tree
    ):
        # A logarithm inside has undone the curve's own.
        tree = with_required(plain, breeder.required, breeder.features)
    return tree if size(tree) <= breeder.settings.max_size + breeder.envelope.size else None


def enveloped(inner: Expression, data: Dataset, breeder: Breeder) -> Expression:
    if breeder.envelope.whole and isinstance(inner, Constant):
        return Constant(float(f"{breeder.envelope.value(np.array(inner.value)):.4g}"))
    return envelope_for(inner, data, breeder).around(inner)


def envelope_for(inner: Expression, data: Dataset, breeder: Breeder) -> Envelope:
    """Whichever reading found a formula, it gets the floor or cap that it passes on some row, and no other."""
    if breeder.envelope.whole or not (bounds := allowed_bounds(data, breeder.settings)):
        return breeder.envelope
    values, slack = evaluate(inner, data.x, data.inputs), ROUNDING * np.abs(data.y).max()
    floor = bounds.floor if bounds.floor is not None and (values < bounds.floor - slack).any() else None
    return Envelope(floor, bounds.cap if bounds.cap is not None and (values > bounds.cap + slack).any() else None)


def with_required(tree: Expression, required: list[str], features: Features) -> Expression:
    """An exact law leaves a required input the weight 0, with which it would vanish from the formula."""
    for name in required:
        if name not in variables(tree):
            leaf = next(leaf for leaf in features.leaves if variables(leaf) == [name])
            tree = apply("add", tree, apply("mul", Constant(0.0), leaf))
    return tree


def simplified(tree: Expression, operators: Iterable[str], features: Features) -> Expression:
    """The simplifier may write sqrt(x**2) as abs(x), or c*x as x/3, where those were not asked for."""
    allowed = {"add", "sub", "mul", "neg", *operators, *features.operators}
    simple = _within(fold(_simplified_from_origins(tree, features), _without_noise, _rebuilt), allowed)
    used = {node.operator for node in subtrees(simple) if isinstance(node, Apply)}
    return simple if used <= allowed else _within(tree, allowed)


def _simplified_from_origins(tree: Expression, features: Features) -> Expression:
    """Multiplying an origin out saves two nodes, and leaves constants that cancel in all their leading digits."""
    pairs = zip(features.leaves, features.units, strict=True)
    moved = {from_origin(leaf, units.shift): leaf for leaf, units in pairs if units.shift}
    plain = simplify(tree)
    if not (moved := {node: moved[node] for node in subtrees(tree) if node in moved} if moved else {}):
        return plain
    # No column has such a name.
    stand_ins = {node: Variable(f"{variables(leaf)[0]}\0") for node, leaf in moved.items()}
    hidden = fold(tree, lambda leaf: leaf, lambda node, operands: stand_ins.get(node) or _rebuilt(node, operands))
    short, origins = simplify(hidden), dict[Expression, Expression](zip(stand_ins.values(), stand_ins, strict=True))
    # Where it saves more, the formula is of the input as it was measured, as in log(x - 1990 + 1990).
    return plain if size(plain) < size(short) else with_leaves(short, lambda leaf: origins.get(leaf, leaf))


def _exponentials(tree: Expression) -> int:
    return sum(isinstance(node, Apply) and node.operator == "exp" for node in subtrees(tree))


def _without_double_fraction(product: Node) -> Node:
    """v*x/(x + k) for the shorter c/(1/x + d), so that the constants are those that people know."""
    for place, factor in enumerate(product.children):
        if (
            factor.code != GROUP
            or factor.value != -1
            or sorted(bool(part.children) for part in factor.children) != [0, 1]
        ):
            continue
        constant, other = sorted(factor.children, key=lambda part: len(part.children))
        below = [each._replace(value=-each.value) for each in other.children if each.value < 0]
        if below and constant.value and all(each.code >= 0 and each.state == FIXED for each in below):
            above = [each for each in other.children if each.value > 0]
            cleared = factor._replace(children=[term(*below), term(*above, weight=other.value / constant.value)])
            factors = [*product.children[:place], *below, cleared, *product.children[place + 1 :]]
            return product._replace(value=product.value / constant.value, children=factors)
    return product


def _as_power(node: Apply, operands: list[Expression]) -> Expression:
    """x**(2*n) for exp(2*n*log(x))."""

    def split(product: Expression) -> tuple[Expression, Expression] | None:
        """The operand of a logarithm among the factors, and the rest."""
        if not isinstance(product, Apply):
            return None
        if product.operator == "log":
            return product.operands[0], Constant(1.0)
        for place in range({"mul": 2, "div": 1, "neg": 1}.get(product.operator, 0)):
            if found := split(product.operands[place]):
                return found[0], apply(
                    product.operator, *product.operands[:place], found[1], *product.operands[place + 1 :]
                )
        return None

    found = split(operands[0]) if node.operator == "exp" else None
    return apply("pow", *found) if found else _rebuilt(node, operands)


def _without_noise(leaf: Leaf) -> Expression:
    """6.674e-11 for 6.674000000000001e-11, which is what a change of units can leave."""
    if isinstance(leaf, Constant) and abs((short := float(f"{leaf.value:.13g}")) - leaf.value) <= 1e-15 * abs(short):
        return Constant(short)
    return leaf


def _rebuilt(node: Apply, operands: list[Expression]) -> Expression:
    return apply(node.operator, *operands)


def _within(tree: Expression, operators: set[str]) -> Expression:
    """With x**2 as x*x, or sqrt(x) as x**0.5, where only the latter is allowed."""

    def respelt(node: Apply, operands: list[Expression]) -> Expression:
        base, last = operands[0], operands[-1]
        if node.operator == "sqrt" and "sqrt" not in operators and "pow" in operators:
            return apply("pow", base, Constant(0.5))
        times = last.value if node.operator == "pow" and isinstance(last, Constant) else 0
        if "pow" not in operators and times in range(1, 13):
            return reduce(lambda left, right: apply("mul", left, right), [base] * int(times))
        return _rebuilt(node, operands)

    return tree if {"pow", "sqrt"} <= operators else fold(tree, lambda leaf: leaf, respelt)
