"""Terms found elsewhere, offered to a refit: the symbolic search's formulas, and products of waves."""

from functools import lru_cache

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.losses import logistic
from varimp_tui.core.statistics import ranks_of
from varimp_tui.expression.evaluation import evaluate
from varimp_tui.syntax.parser import parse
from varimp_tui.syntax.tree import Expression, size, variables
from varimp_tui.verdict.plan import Inputs, Plan, Product
from varimp_tui.verdict.sample import Sample
from varimp_tui.verdict.shapes import standardised, wave
from varimp_tui.verdict.terms import Offer

# A node of a formula is about one choice in twelve.
NODE_COST = 2.5
SURFACE_WAVES, SURFACE_COST = 7, 4.0


def offers_of(sample: Sample, plan: Plan, given: Inputs, tested: int | None = None) -> list[Offer]:
    """The plan's terms as functions of the given inputs alone.

    With `tested`, only the terms that use that input, as functions of it too. Their cost then counts all the
    terms that the search which found them could have found, as a test needs.
    """
    known = given if tested is None else (*given, tested)
    wanted = set(given if tested is None else [tested])
    offers = []
    if plan.logarithmic and tested is None:
        # A product of powers is a sum of these.
        columns = (sample.data.x[:, column] for column in given if not sample.is_category(column))
        offers += [Offer(standardised(np.log(values)), 0.5) for values in columns if values.min() > 0]
    for product in plan.products:
        if wanted & {column for column, _ in product}:
            ranks = [ranks_of(_guessed(sample, column, known)) for column, _ in product]
            waves = [wave(one, periods) for one, (_, periods) in zip(ranks, product, strict=True)]
            values = standardised(np.prod(waves, axis=0))
            cost = SURFACE_COST if tested is None else product_cost(product, sample.width)
            offers.append(Offer(values, cost, (values,)))
            if tested is None and len(product) == 2 and all(column in given for column, _ in product):
                offers += _surface(*ranks)
    for text in plan.formulas:
        tree, used = formula_of(sample, text)
        if wanted & set(used):
            cost = size(tree) / 2 if tested is None else formula_cost(tree, sample.width)
            offers.append(Offer(formula_values(sample, plan, text, known), cost))
    return offers


def product_cost(product: Product, width: int) -> float:
    """Beyond the cost of naming its first input."""
    return float(1 + (len(product) - 1) * np.log(width) + sum(0.5 + 2 * np.log(periods) for _, periods in product))


def formula_cost(tree: Expression, width: int) -> float:
    """Beyond the cost of naming its first input."""
    return float(NODE_COST * size(tree) + (len(variables(tree)) - 1) * np.log(width))


def formula_of(sample: Sample, text: str) -> tuple[Expression, list[int]]:
    """A formula and the positions of its inputs."""
    tree = _parsed(text)
    return tree, [sample.positions[name] for name in variables(tree)]


def formula_values(sample: Sample, plan: Plan, text: str, known: Inputs) -> Array:
    """The formula, standardised, with each input that is not known replaced by a guess from those that are."""
    tree, columns = formula_of(sample, text)
    x = np.array([_guessed(sample, column, known) for column in columns]).T
    values = evaluate(tree, x, [sample.data.inputs[column] for column in columns])
    y = sample.data.y
    values = np.where(np.isnan(values), y.mean(), logistic(values) if sample.has_classes else values)
    if plan.logarithmic:
        return standardised(np.log(np.maximum(values, y.min() / 2)))
    return standardised(np.clip(values, y.min() - np.ptp(y), y.max() + np.ptp(y)))


def _surface(first: Array, second: Array) -> list[Offer]:
    """The terms from which any smooth surface over two inputs' ranks can be built."""
    across, along = ([wave(ranks, periods) for periods in range(1, SURFACE_WAVES + 1)] for ranks in (first, second))
    return [Offer(one * other, SURFACE_COST) for one in across for other in along]


@lru_cache(maxsize=64)
def _parsed(text: str) -> Expression:
    return parse(text)


def _guessed(sample: Sample, column: int, known: Inputs) -> Array:
    """The input if it is known, and otherwise its regression on those that are, so that a twin takes its place."""
    values = sample.data.x[:, column]
    if column in known:
        return values
    if sample.is_category(column):
        return np.full(sample.rows, np.bincount(values.astype(int)).argmax(), dtype=float)
    lines = np.array([sample.shapes(other).values[0] for other in known])
    weights = np.linalg.solve(lines @ lines.T + 1e-10 * np.eye(len(known)), lines @ (values - values.mean()))
    return np.clip(values.mean() + weights @ lines, values.min(), values.max())
