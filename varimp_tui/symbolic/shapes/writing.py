"""A fitted shape as a formula in the table's own inputs, with its name and the names of its constants."""

from __future__ import annotations

from collections import Counter
from functools import reduce
from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.results.symbolic import Estimate, KnownShape, Model, NamedConstant
from varimp_tui.core.text import listing
from varimp_tui.data.dataset import Dataset
from varimp_tui.expression.assessment import Yardstick
from varimp_tui.expression.envelopes import Envelope, opened
from varimp_tui.expression.fitting.form import Form
from varimp_tui.expression.fitting.signs import plain_signs
from varimp_tui.expression.precision import Precision
from varimp_tui.expression.refit import constants_of
from varimp_tui.expression.terms import is_short
from varimp_tui.symbolic.codec import from_origin
from varimp_tui.symbolic.shapes.curves import Curve
from varimp_tui.symbolic.shapes.levels import Family
from varimp_tui.symbolic.shapes.openings import Opening
from varimp_tui.symbolic.shapes.vocabulary import BASELINE, LOGISTIC, OTHER_TERM
from varimp_tui.syntax.printing import to_text
from varimp_tui.syntax.tree import (
    Apply,
    Constant,
    Expression,
    Level,
    Variable,
    apply,
    fold,
    substitute,
    subtrees,
    with_leaves,
)

_NUMBERS = {2: "two", 3: "three", 4: "four"}
_STEPS = 30


class Written(NamedTuple):
    # Such as "a logistic curve"; empty if it is too plain to name.
    title: str
    along: str
    # With a variable for each constant.
    form: Expression
    # Each constant's value: one, or one for each of the `levels`.
    constants: dict[str, list[float]]
    # The weights of terms in other inputs, which are not worth naming.
    unnamed: frozenset[str]
    levels: tuple[Level, ...]

    @property
    def tree(self) -> Expression:
        return _tidied(self.spelt_out)

    @property
    def spelt_out(self) -> Expression:
        """With each constant as it is, whatever its sign."""
        return substitute(self.form, {name: self._spelt(values) for name, values in self.constants.items()})

    def _spelt(self, values: list[float]) -> Expression:
        if len(values) == 1:
            return Constant(values[0])
        return _sum([apply("mul", Constant(value), level) for value, level in zip(values, self.levels, strict=True)])

    def owners(self) -> list[str]:
        """For each number of `spelt_out`, from left to right, the constant that it is a value of; or nothing."""
        found = []
        for node in subtrees(self.form):
            if isinstance(node, Constant):
                found.append("")
            elif isinstance(node, Variable) and node.name in self.constants:
                found += [node.name] * len(self.constants[node.name])
        return found

    def with_numbers(self, numbers: Array) -> Written:
        """In place of those of `spelt_out`."""
        owners = np.array(self.owners(), str)
        own = iter(numbers[owners == ""].tolist())
        form = with_leaves(self.form, lambda leaf: Constant(next(own)) if isinstance(leaf, Constant) else leaf)
        return self._replace(form=form, constants={name: numbers[owners == name].tolist() for name in self.constants})


def written(family: Family, opening: Opening, data: Dataset, seen: Array, origin: float, scale: float) -> Written:
    """`seen` has the codes of the family's levels; any other gets their median. Its weights are in units of `scale`."""
    curve, column = family.curve, data.inputs[opening.along]
    x, others, names = Variable(column.name, column.delay), iter(opening.others), _names(curve, data.names)
    by = data.inputs[opening.by] if opening.by is not None and family.differs.any() else None
    table = np.tile(np.median(family.table, axis=0), (len(by.levels) if by else 1, 1))
    if by:
        table[seen] = family.table
    table[:, len(curve.ranges) :] *= scale
    terms = []
    for place, shape in enumerate(curve.shapes):
        symbols: dict[str, Expression] = {"x": x, "t": from_origin(x, origin)}
        symbols |= {name: Variable(names[place, name]) for name in shape.constants}
        if opening.factor and shape not in (BASELINE, OTHER_TERM):
            symbols |= {name: apply("mul", symbols[name], opening.factor.tree) for name in shape.weights}
        terms.append(substitute(shape.tree, symbols | ({"z": next(others).tree} if shape is OTHER_TERM else {})))
    form = fold(_sum(terms), lambda leaf: leaf, _unbracketed)
    values = {
        names[key]: table[: None if differs else 1, at].tolist()
        for at, (key, differs) in enumerate(zip(curve.names, family.differs, strict=True))
    }
    return Written(
        _title(curve),
        column.name,
        form,
        {name: values[name] for name in names.values()},
        frozenset(name for (place, _), name in names.items() if curve.shapes[place] is OTHER_TERM),
        tuple(Level(by.name, level) for level in by.levels) if by else (),
    )


def finished(formula: Written, yardstick: Yardstick, envelope: Envelope) -> tuple[Expression, Model] | None:
    """Fitted to all rows under the loss itself, rounded and assessed; None if it is undefined on a row."""
    owners, tree = np.array(formula.owners(), str), formula.spelt_out
    # The search's fitted numbers are long, and the short ones are part of the form.
    is_long = np.array([not is_short(value) and value != np.pi for value in constants_of(tree).tolist()], bool)
    bounds = np.zeros(len(constants_of(envelope.around(tree))) - len(owners), dtype=bool)
    problem = yardstick.problem(envelope.around(tree), np.append((owners != "") | is_long, bounds))
    numbers = problem.solved(_STEPS)
    if not np.isfinite(problem.misfit(numbers)[0]).all():
        return None
    precision = Precision(problem, numbers, yardstick.inflation(problem.formula(numbers)))
    formula = formula.with_numbers(constants_of(precision.rounded())[: len(owners)])
    errors = np.array([precision.errors().get(place, np.nan) for place in range(len(owners))])
    named = [
        NamedConstant(
            name=name,
            values=[
                Estimate(value=value, error=error) for value, error in zip(values, errors[owners == name], strict=True)
            ],
        )
        for name, values in formula.constants.items()
        if name not in formula.unnamed or len(values) > 1
    ]
    model = yardstick.assessed(tree := envelope.around(formula.tree))
    if formula.title or formula.levels:
        shared = {name: Constant(own[0]) for name, own in formula.constants.items() if len(own) == 1}
        model.shape = KnownShape(
            title=formula.title,
            along=formula.along,
            form=to_text(envelope.around(_tidied(substitute(formula.form, shared)))),
            constants=named,
            by=formula.levels[0].name if formula.levels else None,
            levels=[level.level for level in formula.levels] or None,
        )
    return tree, model


def named_by_envelope(model: Model, tree: Expression, data: Dataset) -> Model:
    """Shares whose log-odds are a line in their inputs follow a logistic curve, though the search has bred it."""
    envelope, inner, _ = opened(tree, data)
    inputs = tuple(dict.fromkeys(node for node in subtrees(inner) if isinstance(node, Variable)))
    if envelope.whole and inputs and Form(inner, inputs).is_linear.all():
        along = listing([each.name for each in inputs])
        model.shape = KnownShape(title=f"a {LOGISTIC.title}", along=along, form=model.formula, constants=[])
    return model


def _names(curve: Curve, taken: list[str]) -> dict[tuple[int, str], str]:
    """Numbered where they repeat, and never those of a column."""
    own = [(place, name) for place, shape in enumerate(curve.shapes) for name in shape.constants]
    # Above a baseline, a curve does not end at its own ceiling.
    words = [("height" if name == "ceiling" and BASELINE in curve.shapes else name) for _, name in own]
    names = {}
    for at, (key, word) in enumerate(zip(own, words, strict=True)):
        name = f"{word}{words[: at + 1].count(word)}" if words.count(word) > 1 else word
        while name in taken:
            name += "_"
        names[key] = name
    return names


def _title(curve: Curve) -> str:
    titles = [shape.title or "line" for shape in curve.shapes if shape not in (BASELINE, OTHER_TERM)]
    if not any(shape.title for shape in curve.shapes):
        return ""
    parts = [
        f"{_NUMBERS[times]} {title}s" if times > 1 else f"{'an' if title[0] in 'aeiouAEIOU' else 'a'} {title}"
        for title, times in Counter(titles).items()
    ]
    return listing(parts)


def _sum(terms: list[Expression]) -> Expression:
    return reduce(lambda left, right: apply("add", left, right), terms)


def _unbracketed(node: Apply, operands: list[Expression]) -> Expression:
    """w*a*b for w*(a*b), and w/a for w*(1/a)."""
    match node.operator, operands:
        case "mul", [left, Apply("div", (Constant(1.0), below))]:
            return apply("div", left, below)
        case "mul", [left, Apply("mul" | "div" as operator, (first, last))]:
            return apply(operator, _unbracketed(node, [left, first]), last)
    return apply(node.operator, *operands)


def _tidied(tree: Expression) -> Expression:
    """With the signs of its numbers as a person would write them."""

    def branch(node: Apply, operands: list[Expression]) -> Expression:
        if node.operator == "neg" and isinstance(operands[0], Constant):
            return Constant(-operands[0].value)
        return apply(node.operator, *operands)

    return plain_signs(fold(tree, lambda leaf: leaf, branch))
