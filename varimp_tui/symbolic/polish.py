"""From fitted genomes to formulas as a person would write them."""

import math
from collections.abc import Iterable
from fractions import Fraction
from functools import reduce
from itertools import chain

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.expression.simplify import simplify
from varimp_tui.expression.tree import Apply, Constant, Expression, Leaf, apply, fold, size, subtrees, variables
from varimp_tui.symbolic.breeder import Breeder
from varimp_tui.symbolic.choice import NEGLIGIBLE
from varimp_tui.symbolic.codec import decode
from varimp_tui.symbolic.genomes import joined, root_of, values_of
from varimp_tui.symbolic.kernels.layout import BLOCK, EXACT, FITTED, Genome, Sample

# Rounding a formula's constants may add this share to its squared error, or double one that is negligible.
_ROUNDING = 2e-4
# A number within about two standard errors of a small whole or half becomes that: x*y for 0.9997*x*y.
_DOUBT = 5.0


def polished(genomes: Array, sample: Sample, breeder: Breeder) -> list[Expression]:
    """The formulas that keep to the settings once written out."""
    found, allowed = [], {"add", "sub", "mul", "neg", *breeder.operators}
    for genome in joined(genomes):
        _round_numbers(genome, sample, breeder)
        plain = fold(decode(root_of(genome), breeder.features), _without_noise, _rebuilt)
        for tree in (fold(simplify(plain), _without_noise, _rebuilt), plain):
            tree = _with_required(_within(tree, allowed), breeder)
            used = {node.operator for node in subtrees(tree) if isinstance(node, Apply)}
            # The simplifier may write sqrt(x**2) as abs(x), or c*x as x/3, where those were not asked for.
            if tree is not plain and used - allowed:
                continue
            if size(tree) <= breeder.settings.max_size:
                found.append(tree)
                break
    return found


def _with_required(tree: Expression, breeder: Breeder) -> Expression:
    """An exact law leaves a required input the weight 0, with which it would vanish from the formula."""
    for name in breeder.required:
        if name not in variables(tree):
            leaf = next(leaf for leaf in breeder.features.leaves if leaf.name == name)
            tree = apply("add", tree, apply("mul", Constant(0.0), leaf))
    return tree


def _round_numbers(genome: Genome, sample: Sample, breeder: Breeder) -> None:
    """Give each fitted number the fewest digits that the fit allows: 10 for 9.9999999999998."""
    probe = sample._replace(y=sample.y[: 4 * BLOCK])
    values, fitted = genome["value"], genome["value"].copy()
    nodes = [0, *np.flatnonzero(genome["state"][: genome["length"]] == FITTED).tolist()]
    scale = sample.weight[0] * math.sqrt(len(sample.y) / len(probe.y))
    allowed = max(genome["error"] * (_ROUNDING if genome["error"] > NEGLIGIBLE else 1.0), 1e-3 * EXACT)
    doubt = spare = genome["error"] * min(_DOUBT / len(sample.y), 0.02)
    with np.errstate(all="ignore"):
        for node in filter(lambda node: fitted[node] != 0, nodes):
            value, before = float(fitted[node]), values_of(genome, probe, breeder.bench)
            values[node] *= 1 + 1e-7
            # A relative change of d adds (slope * d)**2 to the error.
            slope = np.linalg.norm(values_of(genome, probe, breeder.bench) - before) * scale / 1e-7
            simple = round(2 * value) / 2
            if 0 < abs(simple) <= 4 and (cost := (slope * (simple / value - 1)) ** 2) <= spare:
                values[node], spare = simple, spare - cost
            else:
                values[node] = _shortened(value, math.sqrt(allowed / len(nodes)) / slope)
        error = float(np.sum(((sample.y - values_of(genome, sample, breeder.bench)) * sample.weight) ** 2))
    # On a row outside the probe, rounding can cross the edge of a function's domain.
    if not error <= genome["error"] + 30 * allowed + 4 * doubt:
        values[:] = fitted


def _shortened(value: float, tolerance: float) -> float:
    candidates: Iterable[float] = (float(f"{value:.{digits}g}") for digits in range(1, 17))
    if tolerance < 1e-9:
        candidates = chain([float(Fraction(value).limit_denominator(30))], candidates)
    return next((short for short in candidates if abs(short - value) <= tolerance * abs(value)), value)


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
