"""The two models that are refitted on a set of inputs: a sum of terms, and a small forest."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.settings.forest import ForestSettings
from varimp_tui.forest.fit import FittedForest, fit_forest
from varimp_tui.verdict.catalogue import fit_terms
from varimp_tui.verdict.plan import Inputs, Plan
from varimp_tui.verdict.sample import Sample
from varimp_tui.verdict.scales import Scale
from varimp_tui.verdict.suggestions import suggestions
from varimp_tui.verdict.terms import LEAST_VARIANCE, Term, TermModel

# A forest grows on about this many rows in all, within the bounds below.
TREE_ROWS, FEWEST_TREES, MOST_TREES = 20_000, 32, 64
# Each round adds a few terms. On a rough table they would only go on imitating the forest.
ROUND_ROWS, FEWEST_ROUNDS, MOST_ROUNDS = 25_000, 4, 24
# Of a term that is worked out from the target, and so needs no search.
FITTED_COST = 2.0


def term_model(sample: Sample, plan: Plan, scale: Scale, given: Inputs) -> TermModel:
    model = TermModel(scale)
    rounds = FEWEST_ROUNDS if plan.rough else int(np.clip(ROUND_ROWS // sample.rows, 2 * FEWEST_ROUNDS, MOST_ROUNDS))
    shapes, terms = [sample.shapes(column) for column in given], suggestions(sample, plan, scale, given)
    terms += [Term(1.0 * gaps, FITTED_COST, (1.0 * ~gaps,)) for gaps in map(sample.gaps, given) if gaps is not None]
    model = fit_terms(model, shapes, terms, rounds)
    for column in given:
        if (codes := sample.many_levels(column)) is not None:
            # The levels that have shapes of their own are fitted already.
            means = model.level_means(codes) * (sample.shapes(column).values.max(axis=0) <= 0)
            if means @ model.scores > 0 and model.take_best([Term(means, FITTED_COST)]):
                model = fit_terms(model, shapes, terms, rounds)
    return model


def small_forest(
    sample: Sample,
    seed: int,
    given: Sequence[int],
    response: Array | None,
    train: Array | None = None,
    shuffle: bool = False,
) -> FittedForest:
    """Of `response`, or of the target's classes."""
    # With a third of so few inputs as candidates, one idle input would spoil most splits.
    settings = ForestSettings(seed=seed, candidates=min(len(given) // 2 + 1, max(8, len(given) // 3)))
    trees = int(np.clip(TREE_ROWS // sample.rows, FEWEST_TREES, MOST_TREES))
    return fit_forest(sample.data, settings, trees=trees, rows=train, columns=given, response=response, shuffle=shuffle)


def out_of_bag(fit: FittedForest, response: Array) -> Array:
    return np.where(np.isnan(fit.held_out), response.mean(), fit.held_out)


def add_forest(sample: Sample, plan: Plan, given: Inputs, model: TermModel) -> None:
    """Make a forest on the same inputs one more term of the model, if that helps."""
    if not given or model.is_exact:
        return
    predicted = out_of_bag(small_forest(sample, plan.seed, given, model.clean), model.clean)
    if model.scale.is_logit:
        predicted = np.log((predicted + LEAST_VARIANCE) / (1 - predicted + LEAST_VARIANCE))
    # A mean that leaves a row out is lower where that row is higher: a negative weight would read the row back.
    if predicted @ model.scores > 0 and model.take_best([Term(predicted, FITTED_COST)]):
        model.settle()
