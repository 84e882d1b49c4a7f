"""The two models that are refitted on a set of inputs, and their held-out predictions."""

from __future__ import annotations

import numpy as np

from varimp_tui.core.arrays import Array, Arrays
from varimp_tui.core.settings.forest import ForestSettings
from varimp_tui.data.dataset import Dataset
from varimp_tui.forest.fit import fit_forest
from varimp_tui.verdict.offers import offers_of
from varimp_tui.verdict.plan import Inputs, Plan
from varimp_tui.verdict.sample import Sample, sample_of
from varimp_tui.verdict.shapes import standardised
from varimp_tui.verdict.terms import Offer, TermModel, fit_terms

# A refitted forest grows on about this many rows in all, within the bounds below.
TREE_ROWS, FEWEST_TREES, MOST_TREES = 40_000, 24, 100
# Each round adds a few terms. On a rough table they would only go on imitating the forest.
ROUND_ROWS, FEWEST_ROUNDS, MOST_ROUNDS = 25_000, 4, 24


def tree_count(rows: int) -> int:
    return int(np.clip(TREE_ROWS // rows, FEWEST_TREES, MOST_TREES))


def term_model(sample: Sample, plan: Plan, given: Inputs, train: Array | None = None) -> TermModel:
    empty = TermModel(sample.target(plan), sample.may_clip, train, sample.weights)
    rounds = FEWEST_ROUNDS if plan.rough else int(np.clip(ROUND_ROWS // sample.rows, 2 * FEWEST_ROUNDS, MOST_ROUNDS))
    shapes, offers = [sample.shapes(column) for column in given], offers_of(sample, plan, given)
    model = fit_terms(empty, shapes, offers, rounds)
    for column in given:
        if (codes := sample.many_levels(column)) is not None:
            # The levels that have shapes of their own are fitted already.
            means = model.level_means(codes) * (sample.shapes(column).values.max(axis=0) <= 0)
            if means @ model.scores > 0 and model.take_best([Offer(means, cost=2.0)]):
                model = fit_terms(model, shapes, offers, rounds)
    return model


def cross_validated(sample: Sample, plan: Plan, given: Inputs) -> Array:
    """Each row's prediction of `sample.target(plan)` by terms that were chosen and weighted without its fold."""
    folds, predicted = sample.data.folds(plan.folds, plan.seed), np.empty(sample.rows)
    for fold in np.unique(folds):
        train = folds != fold
        fitted = term_model(sample, plan, given, train).fitted
        predicted[~train] = np.clip(fitted[~train], fitted[train].min(), fitted[train].max())
    return predicted


def out_of_bag(sample: Sample, plan: Plan, given: Inputs, response: Array) -> Array:
    """A small forest's prediction of `response`, which is about standardised."""
    # With a third of so few inputs as candidates, one idle input would spoil most splits.
    settings = ForestSettings(seed=plan.seed, candidates=min(len(given) // 2 + 1, max(8, len(given) // 3)))
    predicted = fit_forest(
        sample.data, settings, trees=max(40, tree_count(sample.rows)), columns=given, response=response
    )
    return np.where(np.isnan(predicted.held_out), response.mean(), predicted.held_out)


def add_forest(sample: Sample, plan: Plan, given: Inputs, model: TermModel) -> None:
    """Make a forest on the same inputs one more term of the model, if that helps."""
    if given and not model.is_exact:
        predicted = out_of_bag(sample, plan, given, standardised(model.clean))
        # A mean that leaves a row out is lower where that row is higher: a negative weight would read the row back.
        if predicted @ model.scores > 0:
            model.take_best([Offer(predicted, cost=2.0)])


def rank_by_forest(data: Dataset, plan: Plan) -> Arrays:
    """A task: a small forest's shuffle importance, for a run that has no forest of its own."""
    sample = sample_of(data, plan)
    y, settings = standardised(sample.data.y), ForestSettings(seed=plan.seed)
    fit = fit_forest(sample.data, settings, trees=tree_count(sample.rows), response=y, shuffle=True)
    return {"scores": np.asarray(fit.shuffle)}


def score_terms(data: Dataset, plan: Plan, given: Inputs) -> Arrays:
    """A task: the term model's held-out error, as a share of the target's variance."""
    sample = sample_of(data, plan)
    predicted = sample.in_units(plan, cross_validated(sample, plan, given))
    return {"loss": np.array(sample.loss(predicted))}


def score_forests(data: Dataset, plan: Plan, sets: list[Inputs], trees: int) -> Arrays:
    """A task: for each set, the out-of-bag error of a default forest, as a share of the target's variance.

    A few trees err more than a thousand do, by their own scatter. Two independent halves scatter independently,
    so the product of their errors estimates the squared error of a full forest.
    """
    sample = sample_of(data, plan)
    y, settings = standardised(sample.data.y), ForestSettings()
    losses = []
    for columns in sets:
        first, second = (
            y - fit_forest(sample.data, settings, trees=trees // 2, columns=columns, response=y, seed=seed).held_out
            for seed in (2 * plan.seed, 2 * plan.seed + 1)
        )
        known = np.isfinite(products := first * second)
        losses.append(
            max(sample.mean(np.where(known, products, 0.0)) / sample.mean(known) / sample.variance(y), 0.0)
            if known.any()
            else 1.0
        )
    return {"loss": np.array(losses)}
