"""A sine of fitted length bends to almost any curve. It is believed only where it comes round, or is of an angle."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from varimp_tui.data.dataset import Dataset
from varimp_tui.expression.evaluation import evaluate
from varimp_tui.symbolic.choice import Entry, simplest
from varimp_tui.symbolic.hearing import Hearing
from varimp_tui.symbolic.judge import Judge, Judged
from varimp_tui.symbolic.kernels.layout import COS, EXACT, SIN
from varimp_tui.symbolic.polish import written
from varimp_tui.syntax.tree import Apply, Constant, Expression, subtrees, variables

_SINES, _ARITHMETIC = ("sin", "cos"), ("add", "sub", "mul", "div", "neg")
# A formula that stands in for a wave must explain this share of what the wave does.
_LEAST_KEPT = 0.9


def partial_waves(tree: Expression, data: Dataset, turns: float = 1.0) -> Iterator[Expression]:
    """The arguments of its sines that hold a number, and make fewer `turns` within the rows."""
    for node in subtrees(tree):
        if isinstance(node, Apply) and node.operator in _SINES:
            argument = node.operands[0]
            is_fitted = any(isinstance(each, Constant) for each in subtrees(argument))
            if is_fitted and np.ptp(evaluate(argument, data.x, data.inputs)) < turns * math.tau:
                yield argument


def is_believed(tree: Expression, data: Dataset) -> bool:
    """An angle, as in sin(0.01745*degrees), is plain arithmetic on inputs that act through sines alone."""
    return all(
        all(node.operator in _ARITHMETIC for node in subtrees(argument) if isinstance(node, Apply))
        and _outside_sines(tree).isdisjoint(variables(argument))
        for argument in partial_waves(tree, data)
    )


def simplest_believed(candidates: Sequence[Judged], hearing: Hearing, judge: Judge) -> int:
    """As `simplest`. An exact formula is always believed, and so is any where the user has given some."""

    def believed(each: Judged) -> bool:
        genome, breeder = each.genome, hearing.breeder
        has_sine = np.isin(genome["code"][1 : genome["length"]], [SIN, COS]).any()
        is_open = has_sine and genome["error"] > EXACT and not breeder.formulas
        return not is_open or is_believed(written(genome, breeder), hearing.data)

    if believed(candidates[place := simplest([*map(Entry.of, candidates)], judge, hearing.units)]):
        return place
    others = [at for at, each in enumerate(candidates) if believed(each)] or [place]
    other = others[simplest([Entry.of(candidates[at]) for at in others], judge, hearing.units)]
    with_wave, without = (1 - candidates[at].genome["error"] for at in (place, other))
    return other if without >= _LEAST_KEPT * with_wave else place


def _outside_sines(node: Expression) -> set[str]:
    if not isinstance(node, Apply):
        return set(variables(node))
    return set() if node.operator in _SINES else set[str]().union(*map(_outside_sines, node.operands))
