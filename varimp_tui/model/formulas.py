"""The symbolic search's formulas as terms, where one is a rival of the whole sum in the same nats; and the reverse."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial, reduce
from itertools import product

import numpy as np

from varimp_tui.core.work import StageOutput
from varimp_tui.expression.evaluation import evaluate
from varimp_tui.model.basis import Basis
from varimp_tui.model.parts import Part
from varimp_tui.model.terms import Shape, Term
from varimp_tui.syntax.parser import parse
from varimp_tui.syntax.printing import to_text
from varimp_tui.syntax.tree import Constant, Expression, Level, Variable, apply, fold, size, variables, with_leaves

MOST_FORMULAS, _MOST_MONOMIALS = 6, 16
_BENT = ("square", "gentle", "curve", "rank", "wave")


def formulas_of(symbolic: StageOutput | None, part: Part, fold: int | None) -> tuple[str, ...]:
    """The formula that the search chose without this fold's rows, or on all, and a few simpler ones from its front.

    A search can bend a formula around a few rows with an idle input, for less than its nodes cost. So on all rows, a
    formula counts only if each of its inputs was also used without half of the folds.
    """
    if symbolic is None or (report := symbolic.findings.symbolic) is None:
        return ()
    place = part if report.by_class and isinstance(part, int) else 0
    suffix = "" if part is None else f"_{place}"
    fronts, folds = (symbolic.arrays[name + suffix] for name in ("fold_formulas", "formula_folds"))
    if fold is None:
        chosen = [variables(parse(text)) for text in fronts[np.unique(folds, return_index=True)[1]].tolist()]
        usual = {name for names in chosen for name in names if 2 * sum(name in each for each in chosen) >= len(chosen)}
        search = report.searches[place]
        lighter = [model for model in reversed(search.front) if model.size < search.chosen.size]
        texts = [model.formula for model in (search.chosen, *lighter) if usual.issuperset(model.variables)]
    else:
        first, *others = fronts[folds == fold].tolist() or [""]
        texts = [first, *(text for text in reversed(others) if size(parse(text)) < size(parse(first)))] * bool(first)
    return tuple(texts[:: max(1, len(texts) // MOST_FORMULAS)])


def formula_terms(basis: Basis, formulas: Sequence[str], in_logarithm: bool) -> Iterator[Term]:
    for text in formulas:
        tree = basis.tree(text)
        yield from _term_of(basis, apply("log", tree) if in_logarithm else tree)


def monomials_of(basis: Basis, terms: Iterable[Term]) -> list[Expression]:
    """Of a polynomial that draws the terms, with a parabola for each curve. None if one is sharper, or if many."""
    found = dict[frozenset[Expression], Expression]()
    for term in terms:
        if not all(sides := [_powers(basis, each) for each in term]):
            return []
        # A term's shapes are centred, so it holds each part of their product too.
        for factors in product(*([None, *side] for side in sides)):
            if own := [*filter(None, factors)]:
                found.setdefault(frozenset(own), reduce(partial(apply, "mul"), own))
    return [*found.values()] if len(found) <= _MOST_MONOMIALS else []


def _powers(basis: Basis, shape: Shape) -> list[Expression]:
    column, axis = basis.inputs[shape.inputs[0]], basis.axis(shape.inputs[0])
    if shape.kind in ("levels", "level"):
        return [Level(column.name, column.levels[int(level)]) for level in axis.levels[1:]]
    value = Variable(column.name, column.delay)
    if column.kind == "category" or column.cycles or shape.kind not in ("line", "log", *_BENT):
        return []
    return [value] if shape.kind == "line" else [value, apply("pow", value, Constant(2.0))]


def with_input_held(basis: Basis, term: Term, column: int) -> Iterator[Term]:
    """The formula with a typical value in place of one input. What that makes constant no longer costs nodes."""
    held, values = basis.inputs[column], basis.x[:, column]

    def constant(leaf: Constant | Variable | Level) -> Expression:
        is_held = not isinstance(leaf, Constant) and leaf.name == held.name
        return Constant(float(np.median(evaluate(leaf, values[:, None], [held])))) if is_held else leaf

    def folded(node: Expression, operands: list[Expression]) -> Expression:
        node = apply(node.operator, *operands)  # type: ignore[union-attr]
        value = np.nan if variables(node) else evaluate(node, basis.x[:1], basis.inputs)[0]
        return node if np.isnan(value) else Constant(float(value))

    return _term_of(basis, fold(with_leaves(basis.tree(term[0].formula), constant), lambda leaf: leaf, folded))


def _term_of(basis: Basis, tree: Expression) -> Iterator[Term]:
    """None for a constant, or for a formula that is undefined on most rows."""
    values, names = evaluate(tree, basis.x, basis.inputs), variables(tree)
    if names and np.isnan(values).mean() < 0.5:
        columns = tuple(at for at, column in enumerate(basis.inputs) if column.name in names)
        yield (Shape(columns, "formula", float(np.nanmedian(values)), to_text(tree)),)
