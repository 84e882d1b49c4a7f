"""Terms that are suggested to a model: the symbolic search's formulas, and products of waves."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.statistics import ranks_of
from varimp_tui.core.work import StageOutput
from varimp_tui.expression.evaluation import evaluate
from varimp_tui.syntax.parser import parse
from varimp_tui.syntax.tree import Expression, size, variables
from varimp_tui.verdict.plan import Inputs, Plan, Product
from varimp_tui.verdict.sample import Sample
from varimp_tui.verdict.scales import Scale
from varimp_tui.verdict.shapes import standardised, wave
from varimp_tui.verdict.terms import Term

# A node of a formula is about one choice in twelve.
NODE_COST = 2.5
MOST_FORMULAS = 5
SURFACE_WAVES, SURFACE_COST = 7, 4.0


class Formula(NamedTuple):
    tree: Expression
    # The positions of its inputs.
    columns: list[int]
    nodes: int


def formulas_of(symbolic: StageOutput | None, label: int | None, fold: int | None) -> tuple[str, ...]:
    """The formula that the search chose without this fold's rows, or on all, and a few simpler ones from its front."""
    if symbolic is None or (report := symbolic.findings.symbolic) is None:
        return ()
    place = (label or 0) if report.by_class else 0
    if fold is None:
        texts = [model.formula for model in (report.searches[place].chosen, *report.searches[place].front)]
    else:
        # A search that an earlier release stored has none.
        suffix, none = "" if label is None else f"_{place}", np.empty(0)
        fronts, folds = (symbolic.arrays.get(name + suffix, none) for name in ("fold_formulas", "formula_folds"))
        texts = fronts[folds == fold].tolist()
    simpler = [text for text in texts[1:] if 3 < size(_parsed(text)) < size(_parsed(texts[0]))]
    kept = [*texts[:1], *simpler[:: -max(1, len(simpler) // (MOST_FORMULAS - 1))]][:MOST_FORMULAS]
    return tuple(text for text in kept if variables(_parsed(text)))


def suggestions(sample: Sample, plan: Plan, scale: Scale, given: Inputs, tested: int | None = None) -> list[Term]:
    """The plan's terms as functions of the given inputs alone.

    With `tested`, only the terms that use that input, as functions of it too. Their cost then counts all the
    terms that the search which found them could have found, as a test needs.
    """
    known = given if tested is None else (*given, tested)
    wanted = set(given if tested is None else [tested])
    terms = []
    if plan.scale == "log" and tested is None:
        # A product of powers is a sum of these.
        columns = (sample.data.x[:, column] for column in given if not sample.is_category(column))
        terms += [Term(standardised(np.log(values)), 0.5) for values in columns if values.min() > 0]
    for product in plan.products:
        if wanted & {column for column, _ in product}:
            ranks = [ranks_of(sample.guessed(column, known)) for column, _ in product]
            waves = [wave(one, periods) for one, (_, periods) in zip(ranks, product, strict=True)]
            values = standardised(np.prod(waves, axis=0))
            cost = SURFACE_COST if tested is None else product_cost(product, sample.width)
            terms.append(Term(values, cost, (values,)))
            if tested is None and len(product) == 2 and all(column in given for column, _ in product):
                terms += _surface(*ranks)
    for text in plan.formulas:
        formula = formula_of(sample, text)
        if wanted.intersection(formula.columns):
            cost = formula.nodes / 2 if tested is None else formula_cost(formula, sample.width)
            terms.append(Term(formula_values(sample, scale, text, known), cost))
    return terms


def product_cost(product: Product, width: int) -> float:
    """Beyond the cost of naming its first input."""
    return float(1 + (len(product) - 1) * np.log(width) + sum(0.5 + 2 * np.log(periods) for _, periods in product))


def formula_cost(formula: Formula, width: int) -> float:
    """Beyond the cost of naming its first input."""
    return float(NODE_COST * formula.nodes + (len(formula.columns) - 1) * np.log(width))


def formula_of(sample: Sample, text: str) -> Formula:
    if text not in sample.formulas:
        tree = _parsed(text)
        sample.formulas[text] = Formula(tree, [sample.positions[name] for name in variables(tree)], size(tree))
    return sample.formulas[text]


def formula_values(sample: Sample, scale: Scale, text: str, known: Inputs) -> Array:
    """The formula, standardised, with each input that is not known replaced by a guess from those that are."""
    tree, columns, _ = formula_of(sample, text)
    if (is_whole := set(columns) <= set(known)) and text in scale.formulas:
        return scale.formulas[text]
    x = np.array([sample.guessed(column, known) for column in columns]).T
    values = evaluate(tree, x, [sample.data.inputs[column] for column in columns])
    with np.errstate(over="ignore"):
        values = scale.of_formula(values / sample.unit)
    if is_whole:
        scale.formulas[text] = values
    return values


def _surface(first: Array, second: Array) -> list[Term]:
    """The terms from which any smooth surface over two inputs' ranks can be built."""
    across, along = ([wave(ranks, periods) for periods in range(1, SURFACE_WAVES + 1)] for ranks in (first, second))
    return [Term(one * other, SURFACE_COST) for one in across for other in along]


@lru_cache(maxsize=256)
def _parsed(text: str) -> Expression:
    return parse(text)
