"""Clearing fractions: b**2*((a/b)**2 + 1) is a**2 + b**2. A search among groups finds the first."""

from varimp_tui.symbolic.genomes import Node
from varimp_tui.symbolic.kernels.layout import FIXED, GROUP


def cleared(node: Node) -> Node:
    """Of a sum. Each bracket is multiplied by those of its divisors that also stand beside it.

    The kernels then merge like factors, and their fit shows whether a root has lost its meaning by that.
    """
    return node._replace(children=[_cleared_term(summand) for summand in node.children])


def _cleared_term(summand: Node) -> Node:
    factors, outside = [], []
    for factor in summand.children:
        if factor.code == GROUP and factor.state == FIXED:
            divisors = _divisors(factor, summand)
            terms = [each._replace(children=[*each.children, *divisors]) for each in factor.children]
            outside += [divisor._replace(value=-divisor.value * factor.value) for divisor in divisors]
            factor = factor._replace(children=terms)
        factors.append(cleared(factor))
    return summand._replace(children=[*factors, *outside])


def _divisors(bracket: Node, summand: Node) -> list[Node]:
    """Each with the highest power by which it divides a term of the bracket."""
    inner = [factor for each in bracket.children for factor in each.children if factor.state == FIXED]
    divisors = []
    for beside in summand.children:
        power = max((-each.value for each in inner if each._replace(value=beside.value) == beside), default=0.0)
        divisors += [beside._replace(value=power)] * (power > 0)
    return divisors
