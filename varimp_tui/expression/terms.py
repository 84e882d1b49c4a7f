"""The simplifier's normal form, a sum of products of powers, and how a person would write it."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import groupby
from typing import Any, NamedTuple

from varimp_tui.syntax.printing import to_text
from varimp_tui.syntax.tree import Apply, Constant, Expression, Level, Variable, apply, size, variables

# Sorts after every power, so that x*y stands before x, and x before 1.
_LAST = ((math.inf,), 0.0)


@dataclass(eq=False)
class Atom:
    """What a product does not look into: a variable, a call, or a bracket."""

    tree: Expression
    # The function whose call this is; empty for a variable or a bracket.
    function: str = ""
    # What the call or bracket holds.
    inner: Form | None = None

    @cached_property
    def key(self) -> str:
        return to_text(self.tree)

    @cached_property
    def order(self) -> tuple[Any, ...]:
        """Variables stand before levels, brackets and calls, and x2 before x10."""
        rank = {Variable: 0, Level: 1}.get(type(self.tree), 3 if self.function else 2)
        return rank, _natural([*variables(self.tree), ""][0]), size(self.tree), self.key

    @property
    def bracket(self) -> Form | None:
        return None if self.function else self.inner


class Power(NamedTuple):
    atom: Atom
    exponent: float


class Term(NamedTuple):
    coefficient: float
    # In the atoms' order, each atom once.
    powers: tuple[Power, ...] = ()

    @property
    def key(self) -> tuple[tuple[str, float], ...]:
        return tuple((atom.key, exponent) for atom, exponent in self.powers)

    def scaled(self, factor: float) -> Term:
        return Term(product(self.coefficient, factor), self.powers)


class Form(NamedTuple):
    """A sum of unlike terms, and the best way found to write it."""

    terms: tuple[Term, ...]
    tree: Expression
    size: int

    @property
    def constant(self) -> float | None:
        return None if any(term.powers for term in self.terms) else sum((term.coefficient for term in self.terms), 0.0)


def _natural(name: str) -> tuple[Any, ...]:
    parts = re.split(r"([0-9]{1,18})", name.casefold())
    return tuple(int(part) if place % 2 else part for place, part in enumerate(parts))


def is_short(value: float) -> bool:
    """Whether a person might have typed the number."""
    return float(f"{value:.10g}") == value


def tidy(value: float) -> float:
    """A computed constant without its rounding noise: 0.1 + 0.2 gives 0.3."""
    if not math.isfinite(value):
        raise OverflowError
    short = float(f"{value:.12g}")
    return short if abs(short - value) <= 2 * math.ulp(value) else value


def product(a: float, b: float) -> float:
    if abs(a) == 1 or abs(b) == 1:
        return a * b
    if a and b and not 1e-290 < abs(a * b) < 1e290:
        raise OverflowError
    return tidy(a * b)


def write_sum(terms: Iterable[Term], compact: bool = False) -> Expression:
    """Highest powers first and the constant last. `compact` saves nodes at some cost in plainness."""
    ordered = sorted(terms, key=lambda term: [*((atom.order, -power) for atom, power in term.powers), _LAST])
    if compact:
        ordered = _factored(ordered)
    if not ordered:
        return Constant(0.0)
    if ordered[0].coefficient == -1 or len(ordered) == 2:
        # 3 - x, not -x + 3.
        first = next((place for place, term in enumerate(ordered) if term.coefficient > 0), 0)
        ordered.insert(0, ordered.pop(first))
    tree = _write_term(ordered[0], compact)
    for coefficient, powers in ordered[1:]:
        tree = apply("add" if coefficient > 0 else "sub", tree, _write_term(Term(abs(coefficient), powers), compact))
    return tree


def _factored(terms: list[Term]) -> list[Term]:
    """Terms that share a coefficient, gathered in one bracket."""
    groups: dict[float | None, list[Term]] = {}
    for term in terms:
        groups.setdefault(abs(term.coefficient) if term.powers else None, []).append(term)
    factored = []
    for shared, group in groups.items():
        if shared is None or len(group) == 1 or (shared == 1 and any(term.coefficient > 0 for term in terms)):
            factored += group
        else:
            common = shared if any(term.coefficient > 0 for term in group) else -shared
            inner = write_sum(Term(term.coefficient / common, term.powers) for term in group)
            factored.append(Term(common, (Power(Atom(inner), 1.0),)))
    return factored


def _write_term(term: Term, compact: bool) -> Expression:
    above, below = _fraction(term.powers)
    magnitude, sign = abs(term.coefficient), math.copysign(1.0, term.coefficient)
    if compact and term.coefficient == 1 and len(term.powers) == 1 and term.powers[0].exponent < -0.5:
        atom, exponent = term.powers[0]
        return apply("pow", atom.tree, Constant(exponent)) if exponent != -1 else apply("div", Constant(1.0), atom.tree)
    if above and sign > 0 and not is_short(magnitude) and magnitude > 1e-290 and is_short(tidy(1 / magnitude)):
        below.insert(0, Constant(tidy(1 / magnitude)))
    elif magnitude != 1 or not above:
        above.insert(0, Constant(term.coefficient))
    elif sign < 0:
        above[0] = apply("neg", above[0])
    return _over(above, below)


def _fraction(powers: tuple[Power, ...]) -> tuple[list[Expression], list[Expression]]:
    """The factors above and below the bar. Those of one exponent share it: (v/c)**2, sqrt(g*h)."""
    placed: list[tuple[Power, Expression]] = []
    for exponent, members in groupby(sorted(powers, key=_magnitude), key=_magnitude):
        group = list(members)
        if exponent == 1:
            placed += [(power, power.atom.tree) for power in group]
            continue
        ups, downs = ([power for power in group if (power.exponent > 0) == up] for up in (True, False))
        sides = [[power.atom.tree for power in side] for side in (ups, downs)]
        base = _over(*sides) if ups else _over(sides[1], [])
        raised = apply("sqrt", base) if exponent == 0.5 else apply("pow", base, Constant(exponent))
        placed.append(((ups or downs)[0], raised))
    placed.sort(key=lambda pair: (isinstance(pair[1], Apply) and pair[1].operator == "sqrt", pair[0].atom.order))
    above, below = ([tree for power, tree in placed if (power.exponent > 0) == up] for up in (True, False))
    return above, below


def _magnitude(power: Power) -> float:
    return abs(power.exponent)


def _over(above: list[Expression], below: list[Expression]) -> Expression:
    numerator = reduce(_times, above)
    return apply("div", numerator, reduce(_times, below)) if below else numerator


def _times(left: Expression, right: Expression) -> Expression:
    return apply("mul", left, right)
