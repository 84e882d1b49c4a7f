"""The one test behind every role: does an input explain what a model of the given inputs leaves over?

The model never sees the tested input, so however closely it fits, an input that adds nothing has no hold on its
residual. Each input is tried in many shapes, alone and times the model's own terms, and pays for every try.
"""

from __future__ import annotations

import numpy as np

from varimp_tui.core.arrays import Array, Arrays
from varimp_tui.data.dataset import Dataset
from varimp_tui.verdict.dependence import weighed
from varimp_tui.verdict.offers import formula_of, offers_of
from varimp_tui.verdict.plan import Inputs, Plan
from varimp_tui.verdict.refits import add_forest, term_model
from varimp_tui.verdict.sample import Sample, sample_of
from varimp_tui.verdict.shapes import Shapes, orthonormal
from varimp_tui.verdict.significance import Leftover
from varimp_tui.verdict.terms import EXACT, Offer, TermModel, quick_gains

# So many inputs get the full test, or half as many in a tall table. The others are tested by their outlines only.
FULL_TESTS, TALL = 24, 4000
# The prior share of each outline, and how many product terms get an exact test.
OUTLINE_COSTS = -np.log([0.4, 0.1, 0.025])
PRODUCTS_TESTED = 3


def examine(data: Dataset, plan: Plan, given: Inputs) -> Arrays:
    """A task: fit the given inputs, and test every other.

    `log_p` is not yet corrected for the number of inputs, and `share` is the part of the residual that an input
    explains. `score` ranks sets of inputs: the lower, the likelier. `left_out` predicts `clean` row by row.
    """
    sample = sample_of(data, plan)
    model = term_model(sample, plan, given)
    loss = max(np.mean(weighed(sample, plan, model.residual) ** 2), EXACT)
    # At their full cost, terms would favour a noisy proxy that is already bent into shape over its source.
    score = (sample.rows - len(given)) / 2 * np.log(loss) + model.cost / 2
    add_forest(sample, plan, given, model)

    log_p, share = np.zeros(sample.width), np.zeros(sample.width)
    if not model.is_exact:
        leftover = Leftover(sample, plan, model.basis, model.clean)
        others = np.setdiff1d(np.arange(sample.width), given)
        if len(others) > (most := FULL_TESTS if sample.rows < TALL else FULL_TESTS // 2):
            log_p, share = _test_outlines(sample, leftover)
            others = _promising(sample, plan, model, others, log_p, most)
        for column in others.tolist():
            shapes, offers = _own_shapes(sample, given, column), offers_of(sample, plan, given, column)
            log_p[column], share[column] = _test_input(model, leftover, shapes, offers, sample.many_levels(column))
        log_p[list(given)] = share[list(given)] = 0
    return {
        "log_p": log_p,
        "share": share,
        "score": np.array(score),
        "left_out": model.left_out(),
        "clean": model.clean,
    }


def examine_gaps(data: Dataset, plan: Plan, given: Inputs, column: int) -> Arrays:
    """A task: log p that it adds to the given inputs whether this one is missing, and then what its value is."""
    sample = sample_of(data, plan)
    model, shapes = term_model(sample, plan, given), sample.shapes(column)
    leftover = Leftover(sample, plan, model.basis, model.clean)
    (absence,), _ = leftover.test(leftover.outside(shapes.values[-1:]), np.ones(1))
    model.add(shapes.values[-1])
    model.settle()
    value, _ = _test_input(model, Leftover(sample, plan, model.basis, model.clean), shapes, [])
    return {"log_p": np.array([absence, value])}


def _own_shapes(sample: Sample, given: Inputs, column: int) -> Shapes:
    """An input's shapes, less what the given inputs say of them.

    Otherwise a proxy could pass by mending the model's misfit in the input that it follows.
    """
    shapes = sample.shapes(column)
    if not given:
        return shapes
    curves = [sample.shapes(other).values[: min(9, sample.rows // 8)] for other in given]
    ties = np.array([np.mean(((values @ shapes.values[:3].T) / sample.rows) ** 2, axis=1).sum() for values in curves])
    tied = [index for index in np.argsort(-ties, kind="stable")[:2] if ties[index] > 0.05 + 18 / sample.rows]
    if not tied:
        return shapes
    span = orthonormal(np.vstack([*(values[0] for values in curves), *(curves[index] for index in tied)]))
    return shapes._replace(values=shapes.values - (shapes.values @ span.T) @ span)


def _test_input(
    model: TermModel, leftover: Leftover, shapes: Shapes, offers: list[Offer], codes: Array | None = None
) -> tuple[float, float]:
    parent_costs = model.parent_costs()
    tries = [*offers, *map(Offer, shapes.values, shapes.costs + parent_costs[0])]
    if len(parent_costs) > 1:
        costs = parent_costs[1:, None] + shapes.costs
        profits = quick_gains(model, shapes.values.astype(np.float32))[1:] - costs
        for index in np.argsort(-profits, axis=None, kind="stable")[:PRODUCTS_TESTED]:
            parent, shape = divmod(int(index), len(shapes.costs))
            tries.append(Offer(model.parents[1 + parent] * shapes.values[shape], costs[parent, shape]))

    directions = leftover.outside(np.array([attempt.values for attempt in tries]))
    costs = np.array([attempt.cost for attempt in tries])
    mixes = [leftover.best_mix(directions[len(offers) :][block]) for block, _ in shapes.blocks]
    mixes = mixes if codes is None else [leftover.level_mix(codes)]
    likeliest = np.argsort(costs - leftover.gains(directions), kind="stable")[:4]
    log_p, shares = leftover.test(
        np.array([*directions[likeliest], *(mix for mix, _ in mixes)]),
        np.array([1] * len(likeliest) + [weights for _, weights in mixes]),
    )
    log_p += np.array([*costs[likeliest], *(cost + parent_costs[0] for _, cost in shapes.blocks)])
    return min(log_p.min(), 0.0), shares[log_p.argmin()]


def _test_outlines(sample: Sample, leftover: Leftover) -> tuple[Array, Array]:
    best, shares = np.zeros(sample.width), np.zeros(sample.width)
    for outlines, cost in zip(sample.outlines, OUTLINE_COSTS, strict=True):
        log_p, share = leftover.screen(outlines)
        shares = np.where(log_p + cost < best, share, shares)
        best = np.minimum(best, log_p + cost)
    return best, shares


def _promising(sample: Sample, plan: Plan, model: TermModel, others: Array, log_p: Array, most: int) -> Array:
    """The inputs with the best outlines, alone or in a product, and those that outlines could miss."""
    gains = quick_gains(model, sample.outlines[0])[1:] - model.parent_costs()[1:, None]
    promise = np.maximum(-log_p, gains.max(axis=0, initial=-np.inf) + 1)
    offered = [column for product in plan.products for column, _ in product]
    offered += [column for text in plan.formulas for column in formula_of(sample, text)[1]]
    categories = [column for column in others if not sample.is_plain(column)][: 4 * FULL_TESTS]
    best = others[np.argsort(-promise[others], kind="stable")[:most]]
    return np.intersect1d(others, [*best, *offered, *categories])
