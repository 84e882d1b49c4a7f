"""Our own simplifier: one pass from the leaves up, so its work is bounded and its answer never depends on a clock.

The result has no more nodes than the formula, and the same value, up to rounding, wherever the formula is defined.
It may be defined in more places: x/x gives 1.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from varimp_tui.expression.terms import Atom, Form, Power, Term, is_short, product, tidy, write_sum
from varimp_tui.syntax.operators import OPERATORS
from varimp_tui.syntax.tree import Apply, Constant, Expression, Leaf, Level, apply, fold, size

Terms = tuple[Term, ...]
_OPPOSITE = {"add": "sub", "sub": "add"}
_LONG_SUM = 24


class _OpenSum(Form):
    """A long sum as it was written, whose like terms are yet to be collected."""


def simplify(tree: Expression) -> Expression:
    with np.errstate(all="ignore"):
        return _closed(fold(tree, _leaf, _branch)).tree


def _leaf(leaf: Leaf) -> Form:
    return Form(_number(leaf.value) if isinstance(leaf, Constant) else _alone(Atom(leaf)), leaf, 1)


def _branch(node: Apply, operands: list[Form]) -> Form:
    if node.operator in _OPPOSITE and len(operands[0].terms) >= _LONG_SUM:
        # Rewriting the whole sum for each further term would take quadratic time.
        left, right = operands[0], _closed(operands[1])
        with suppress(ArithmeticError):
            added = _scaled(_opened(right.terms), 1.0 if node.operator == "add" else -1.0)
            return _OpenSum(left.terms + added, apply(node.operator, left.tree, right.tree), left.size + right.size + 1)
    operands = [_closed(operand) for operand in operands]
    written = apply(node.operator, *(operand.tree for operand in operands))
    limit = 1 + sum(operand.size for operand in operands)
    form = _shortened(written, limit, lambda: _applied(node.operator, operands))
    if form.tree is written and node.operator in _OPPOSITE and all(term.coefficient < 0 for term in operands[1].terms):
        with suppress(ArithmeticError):
            flipped = apply(_OPPOSITE[node.operator], operands[0].tree, _form(_scaled(operands[1].terms, -1.0)).tree)
            if (nodes := size(flipped)) <= limit:
                return Form(form.terms, flipped, nodes)
    return form


def _closed(form: Form) -> Form:
    return _shortened(form.tree, form.size, lambda: _sum(form.terms)) if isinstance(form, _OpenSum) else form


def _shortened(written: Expression, limit: int, work_out: Callable[[], Terms]) -> Form:
    """The plainest spelling that has at most `limit` nodes."""
    # Where folding would overflow or divide by zero, the operation stays as it was written.
    terms = _alone(Atom(written))
    with suppress(ArithmeticError):
        terms = work_out()
        for tree in _spellings(terms):
            if (nodes := size(tree)) <= limit:
                return Form(terms, tree, nodes)
    return Form(terms, written, limit)


def _spellings(terms: Terms) -> Iterator[Expression]:
    """Ways to write a sum, the plainest first."""
    opened = _opened(terms)
    plain = write_sum(opened)
    if factored := _factored_out(tuple(term for term in opened if term.powers)):
        plain = min(plain, write_sum([factored, *(term for term in opened if not term.powers)]), key=size)
    yield plain
    yield write_sum(terms)
    yield write_sum(opened, compact=True)


def _form(terms: Terms) -> Form:
    tree = min((write_sum(terms, compact) for compact in (False, True)), key=size)
    return Form(terms, tree, size(tree))


def _number(value: float) -> Terms:
    return (Term(float(value)),) if value else ()


def _alone(atom: Atom, exponent: float = 1.0) -> Terms:
    return (Term(1.0, (Power(atom, exponent),)),)


def _applied(name: str, operands: list[Form]) -> Terms:
    a, b = operands[0], operands[-1]
    if a.constant is not None and b.constant is not None:
        return _number(tidy(float(OPERATORS[name].function(*(operand.constant for operand in operands)))))
    match name:
        case "add" | "sub":
            return _sum([*_opened(a.terms), *_scaled(_opened(b.terms), 1.0 if name == "add" else -1.0)])
        case "neg":
            return _product([Term(-1.0), *a.terms]) if len(a.terms) == 1 else _scaled(a.terms, -1.0)
        case "mul":
            return _product([_as_term(a), _as_term(b)])
        case "div":
            return _product([_as_term(a), _raised(_as_term(b), -1.0)])
        case "sqrt":
            return _power(a, 0.5)
        case "pow" if b.constant is not None:
            return _power(a, b.constant)
        case "pow":
            return a.terms if a.constant == 1 else _alone(Atom(apply("pow", a.tree, b.tree), "pow"))
        case "min" | "max":
            return a.terms if a.tree == b.tree else _alone(Atom(apply(name, a.tree, b.tree), name))
    return _call(name, a)


def _scaled(terms: Terms, factor: float) -> Terms:
    return tuple(term.scaled(factor) for term in terms)


def _sum(terms: Iterable[Term]) -> Terms:
    collected: dict[Any, Term] = {}
    for term in terms:
        like = collected.get(key := term.key)
        collected[key] = Term(tidy(like.coefficient + term.coefficient), term.powers) if like else term
    return tuple(term for term in collected.values() if term.coefficient)


def _sole_atom(terms: Terms) -> Atom | None:
    """The atom of which the terms are just a multiple."""
    if len(terms) == 1 and len(terms[0].powers) == 1 and terms[0].powers[0].exponent == 1:
        return terms[0].powers[0].atom
    return None


def _opened(terms: Terms) -> Terms:
    """A number times a bracket, multiplied out."""
    atom = _sole_atom(terms)
    return _scaled(atom.bracket.terms, terms[0].coefficient) if atom and atom.bracket else terms


def _as_term(form: Form) -> Term:
    if len(form.terms) <= 1:
        return form.terms[0] if form.terms else Term(0.0)
    if all(term.coefficient < 0 for term in form.terms):
        return _as_term(_form(_scaled(form.terms, -1.0))).scaled(-1.0)
    return _factored_out(form.terms) or _alone(Atom(form.tree, inner=form))[0]


def _factored_out(terms: Terms) -> Term | None:
    """The sum as a product, if its terms all share some power: a/r + b/r gives (a + b)/r."""
    shared = set.intersection(*(set(term.key) for term in terms)) if len(terms) > 1 else None
    if not shared:
        return None

    def powers(term: Term, common: bool) -> tuple[Power, ...]:
        return tuple(power for power, key in zip(term.powers, term.key, strict=True) if (key in shared) == common)

    magnitudes = {abs(term.coefficient) for term in terms}
    scale = magnitudes.pop() if len(magnitudes) == 1 else 1.0
    rest = [Term(term.coefficient / scale, powers(term, common=False)) for term in terms]
    inner = _form(_sum(part for term in rest for part in _opened((term,))))
    return _collected([Term(scale, powers(terms[0], common=True)), _as_term(inner)])


def _raised(term: Term, exponent: float) -> Term:
    coefficient = term.coefficient**exponent
    if term.coefficient and not 1e-290 < abs(coefficient) < 1e290:
        raise OverflowError
    return Term(tidy(coefficient), tuple(Power(atom, product(own, exponent)) for atom, own in term.powers))


def _power(base: Form, exponent: float) -> Terms:
    if exponent == 0:
        return _number(1.0)
    term = _as_term(base)
    if exponent % 1 == 0:
        return _product([_raised(term, exponent)])
    if term.coefficient != 1 or len(term.powers) > 1:
        # sqrt(x*y) is defined where sqrt(x)*sqrt(y) is not.
        return _alone(Atom(base.tree, inner=base), exponent)
    atom, own = term.powers[0]
    if own % 2 == 0:
        unsigned = _as_term(_form(_call("abs", _form(_alone(atom)))))
        return _product([_raised(unsigned, product(own, exponent))])
    return _product([_raised(term, exponent)])


def _product(factors: list[Term]) -> Terms:
    term = _collected(factors)
    if not term.coefficient:
        return ()
    exponentials = [power for power in term.powers if power.atom.function == "exp"]
    if len(exponentials) > 1 or any(abs(power.exponent) != 1 for power in exponentials):
        inner = [part for atom, own in exponentials if atom.inner for part in _scaled(_opened(atom.inner.terms), own)]
        others = tuple(power for power in term.powers if power not in exponentials)
        term = _collected([Term(term.coefficient, others), _as_term(_form(_call("exp", _form(_sum(inner)))))])
    return (_absorbing(term),)


def _collected(factors: list[Term]) -> Term:
    """One term, with the powers of like atoms added."""
    coefficient = 1.0
    powers: dict[str, Power] = {}
    for factor in factors:
        coefficient = product(coefficient, factor.coefficient)
        for atom, exponent in factor.powers:
            like = powers.get(atom.key)
            powers[atom.key] = Power(atom, tidy(like.exponent + exponent) if like else exponent)
    kept, released = [], []
    for atom, exponent in powers.values():
        if exponent == 0:
            continue
        whole_bracket = atom.bracket and len(atom.bracket.terms) == 1 and exponent % 1 == 0
        if atom.inner and (whole_bracket or (atom.function == "abs" and exponent % 2 == 0)):
            released.append(_raised(_as_term(atom.inner), exponent))
        else:
            kept.append(Power(atom, 1.0 if isinstance(atom.tree, Level) and exponent > 0 else exponent))
    term = Term(coefficient, tuple(sorted(kept, key=lambda power: power.atom.order)))
    return _collected([term, *released]) if released else term


def _absorbing(term: Term) -> Term:
    """The term with its factors' spare constants moved into its own: 6/(2*x + 4) gives 3/(x + 2)."""
    if _sole_atom((term,)) and term.powers[0].atom.bracket:
        return term
    for power in term.powers:
        if term.coefficient == 1 or power not in term.powers:
            continue
        if not (split := _mirror(power) if term.coefficient == -1 else _split(power)):
            continue
        scale, rest = split
        others = tuple(other for other in term.powers if other != power)
        merged = _collected([Term(term.coefficient, others), Term(scale), rest])
        if _long_numbers(merged) <= _long_numbers(term):
            term = merged
    return term


def _mirror(power: Power) -> tuple[float, Term] | None:
    """An odd power of a - b as minus that of b - a."""
    inner = power.atom.bracket
    if inner is None or power.exponent % 2 != 1 or all(term.coefficient > 0 for term in inner.terms):
        return None
    return -1.0, _raised(_as_term(_form(_scaled(inner.terms, -1.0))), power.exponent)


def _split(power: Power) -> tuple[float, Term] | None:
    """A power as a number times a term that has one constant fewer, if it can be written so."""
    atom, exponent = power
    if atom.inner is None:
        return None
    terms = _opened(atom.inner.terms)
    varying = tuple(term for term in terms if term.powers)
    if atom.function == "exp" and len(varying) < len(terms):
        shift = exponent * next(term.coefficient for term in terms if not term.powers)
        # A large shift is what keeps the exponential in range.
        if abs(shift) < 30:
            return math.exp(shift), _raised(_as_term(_form(_call("exp", _form(varying)))), exponent)
    elif atom.function in ("", "abs") and all(abs(term.coefficient) != 1 for term in varying):
        lead = abs(min(varying, key=lambda term: term.key).coefficient)
        inner = _form(tuple(Term(tidy(term.coefficient / lead), term.powers) for term in terms))
        rest = _form(_call("abs", inner)) if atom.function else inner
        return _raised(Term(lead), exponent).coefficient, _as_term(_form(_power(rest, exponent)))
    return None


def _long_numbers(term: Term) -> int:
    inner = [part for atom, _ in term.powers if atom.inner for part in atom.inner.terms]
    return sum(not is_short(part.coefficient) for part in (term, *inner))


def _call(name: str, argument: Form) -> Terms:
    operator = OPERATORS[name]
    if argument.constant is not None:
        return _number(tidy(float(operator.function(argument.constant))))
    terms = _opened(argument.terms)
    atom = _sole_atom(terms)
    if atom and atom.inner and atom.function and atom.function == operator.undoes:
        if terms[0].coefficient == 1:
            return atom.inner.terms
        if name == "exp":
            return _power(atom.inner, terms[0].coefficient)
    if operator.parity and all(term.coefficient < 0 for term in terms):
        mirrored = _call(name, _form(_scaled(argument.terms, -1.0)))
        return mirrored if operator.parity == "even" else _scaled(mirrored, -1.0)
    if name == "abs" and all(_never_negative(term) for term in terms):
        return argument.terms
    return _alone(Atom(apply(name, argument.tree), name, argument))


def _never_negative(term: Term) -> bool:
    return term.coefficient > 0 and all(
        exponent % 2 != 1 or atom.function in ("abs", "exp") or isinstance(atom.tree, Level)
        for atom, exponent in term.powers
    )
