"""Random trees, subtree crossover and one-point mutation (§4.2.2)."""

import math

import numpy as np

from varimp_tui.core.jit import fused_step
from varimp_tui.symbolic.kernels.draws import below, draw_column, sign, uniform
from varimp_tui.symbolic.pareto_gp.fitness import arity
from varimp_tui.symbolic.pareto_gp.layout import CONSTANT, Rules, Tree

# The thesis gives none of these. The chance that a leaf is a constant, and that an operator takes one operand.
_CONSTANTS, _UNARY = 0.25, 0.15
# The deepest random tree, and the chance that a branch of it ends early.
_DEEPEST, _STUNTED = 4, 0.3
# The chance that crossover takes the donor whole. A good formula grows by becoming a part of another.
_WHOLE = 0.25


@fused_step
def copy(source: Tree, target: Tree) -> None:
    target.length, target.error, target.complexity, target.age = (
        source.length,
        source.error,
        source.complexity,
        source.age,
    )
    for node in range(source.length):
        target.code[node], target.value[node] = source.code[node], source.value[node]


@fused_step
def _rounded(value: float) -> float:
    """To four digits."""
    unit = 10.0 ** (math.floor(math.log10(abs(value))) - 3)
    return np.rint(value / unit) * unit


@fused_step
def _draw_node(tree: Tree, node: int, operands: int, rules: Rules) -> None:
    if operands == 2:
        tree.code[node] = rules.binary[below(rules, rules.binary_count)]
    elif operands == 1:
        tree.code[node] = rules.unary[below(rules, rules.unary_count)]
    elif uniform(rules) >= _CONSTANTS:
        tree.code[node] = draw_column(rules)
    else:
        size = 1.0 + below(rules, 10) if uniform(rules) < 0.5 else _rounded(10.0 ** (4.0 * uniform(rules) - 2.0))
        tree.code[node], tree.value[node] = CONSTANT, sign(rules) * size


@fused_step
def randomise(tree: Tree, rules: Rules) -> None:
    """Koza's grow method, to a random depth. Nodes are drawn from the root down, and then turned round."""
    pending, waiting, length = rules.stack, 1, 0
    pending[0] = 1 + below(rules, _DEEPEST)
    while waiting:
        waiting -= 1
        levels, operands = pending[waiting], 0
        if levels > 0 and length + waiting + 3 <= rules.max_length and (length == 0 or uniform(rules) > _STUNTED):
            is_unary = rules.unary_count > 0 and (rules.binary_count == 0 or uniform(rules) < _UNARY)
            operands = 1 if is_unary else 2 * (rules.binary_count > 0)
        _draw_node(tree, length, operands, rules)
        for _ in range(operands):
            pending[waiting] = levels - 1
            waiting += 1
        length += 1
    for node in range(length // 2):
        other = length - 1 - node
        tree.code[node], tree.code[other] = tree.code[other], tree.code[node]
        tree.value[node], tree.value[other] = tree.value[other], tree.value[node]
    tree.length, tree.age = length, 0


@fused_step
def _start_of(tree: Tree, top: int) -> int:
    start, lacking = top, arity(tree.code[top])
    while lacking:
        start -= 1
        lacking += arity(tree.code[start]) - 1
    return start


@fused_step
def _append(child: Tree, source: Tree, start: int, end: int) -> None:
    for node in range(start, end):
        child.code[child.length], child.value[child.length] = source.code[node], source.value[node]
        child.length += 1


@fused_step
def cross(child: Tree, parent: Tree, donor: Tree, rules: Rules) -> None:
    """The parent with one subtree replaced by one of the donor's (Fig. 4.4). A leaf always fits."""
    cut = below(rules, parent.length)
    start, top = _start_of(parent, cut), donor.length - 1 if uniform(rules) < _WHOLE else below(rules, donor.length)
    while parent.length - (cut - start) + top - _start_of(donor, top) > rules.max_length:
        top = below(rules, donor.length)
    child.length = child.age = 0
    _append(child, parent, 0, start)
    _append(child, donor, _start_of(donor, top), top + 1)
    _append(child, parent, cut + 1, parent.length)


@fused_step
def mutate(child: Tree, parent: Tree, rules: Rules) -> None:
    """The parent with one node replaced by another of its arity (Fig. 4.3). A constant mostly gets one near to it."""
    copy(parent, child)
    node, child.age = below(rules, child.length), 0
    if child.code[node] == CONSTANT and uniform(rules) < 0.8:
        child.value[node] = _rounded(child.value[node] * math.exp(sign(rules) * 10.0 ** (-2.0 * uniform(rules))))
    else:
        _draw_node(child, node, arity(child.code[node]), rules)
