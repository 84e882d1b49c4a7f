"""Conditional shuffle importance: what an input adds given the others.

An input is predicted from the other inputs, and a row swaps values only with the rows whose prediction is nearest
to its own. A proxy then stays as good a proxy as it was, so the error does not rise and it earns nothing. This shares
the plain shuffle's fast path, whereas Sobol-MDA sends every row down every tree once for each input.
"""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from varimp_tui.core.arrays import Array, Arrays
from varimp_tui.core.settings.forest import ForestSettings
from varimp_tui.core.work import Task, Work
from varimp_tui.data.dataset import Dataset
from varimp_tui.forest.batches import rise_unit, rises_of
from varimp_tui.forest.coding import coding_of
from varimp_tui.forest.fit import fit_forest
from varimp_tui.forest.partners import MOST_PARTNERS, dot, partners_of, standardised, standardised_inputs
from varimp_tui.forest.permutation import Shuffle
from varimp_tui.forest.plan import batch_size, make_plan, tree_effort
from varimp_tui.forest.stream import tree_seeds

# Row numbers must fit in 16 bits.
_MOST_ROWS = 10_000
# It grows so many times fewer trees than the forest, within bounds.
_FEWER_TREES, _FEWEST_TREES, _MOST_TREES = 3, 40, 250
# Between these bounds, as many inputs are measured as this effort pays for; see `tree_effort`.
_FEWEST_INPUTS, _MOST_INPUTS, _MATCHING_EFFORT = 40, 200, 1e9
# Rows times inputs that one task matches.
_ROWS_IN_TASK = 20_000
_MATCHING = ForestSettings(in_bag=0.5, leaf_size=10)
# On more rows half as many trees will do. Before them, a quarter as many probe whether there is anything to find.
_MATCHING_TREES, _PROBED_ROWS = 16, 1000
_MOST_LINEAR_TERMS = 16
# How many rows on each side, in order of prediction, a row may swap with.
_REACH = 4


def conditional_inputs(data: Dataset) -> int:
    """How many inputs get measured: those with the highest shuffle scores."""
    return min(len(data.inputs), _MOST_INPUTS, max(_FEWEST_INPUTS, int(_MATCHING_EFFORT / _matching_effort(data))))


def _matching_effort(data: Dataset) -> float:
    return _MATCHING_TREES * tree_effort(min(data.rows, _MOST_ROWS), min(len(data.inputs), MOST_PARTNERS), _MATCHING)


def conditional_rises(
    data: Dataset, settings: ForestSettings, trees: int, rises: Array, work: Work, report: Callable[[float], None]
) -> Array:
    """Repeats × inputs, as `rises` are, which come from so many `trees`; NaN if no row is out of bag."""
    columns = np.sort(np.argsort(-rises.mean(axis=0), kind="stable")[: conditional_inputs(data)])
    parts = np.array_split(columns, math.ceil(len(columns) / max(1, _ROWS_IN_TASK // data.rows)))
    orders, is_predicted = [], False
    for matched in work.map(Task(match_rows, (part, settings.seed), "matching rows") for part in parts):
        orders.append(matched["orders"])
        is_predicted |= bool(matched["is_predicted"].any())
        report(len(orders) / len(parts) / 2)
    if not is_predicted:
        report(1.0)
        return rises * np.isin(np.arange(len(data.inputs)), columns)

    trees = min(trees, max(trees // _FEWER_TREES, _FEWEST_TREES), _MOST_TREES)
    size = batch_size(min(data.rows, _MOST_ROWS), len(data.inputs), settings)
    batches = [
        (repeat, start, min(start + size, trees))
        for repeat in range(settings.repeats)
        for start in range(0, trees, size)
    ]
    shared = (settings.shaping_trees(), columns, np.concatenate(orders))
    tasks = (Task(shuffle_matched, (*shared, *batch), "conditional shuffles") for batch in batches)
    totals, counts = np.zeros((settings.repeats, len(data.inputs))), np.zeros((settings.repeats, 1))
    for place, scored in enumerate(work.map(tasks)):
        repeat = batches[place][0]
        totals[repeat, columns] += scored["rises"]
        counts[repeat] += scored["trees"]
        report((1 + (place + 1) / len(batches)) / 2)
    with np.errstate(invalid="ignore"):
        return totals / counts


def match_rows(data: Dataset, columns: Array, seed: int) -> Arrays:
    """For each of these inputs, the sampled rows in order of what the other inputs predict for it."""
    sample = _sample(data, seed)
    orders, is_predicted = [], []
    for column in columns.tolist():
        ties = np.random.default_rng([seed, column]).permutation(sample.rows)
        predicted = _predicted(sample, column, seed)
        orders.append(ties[np.argsort(predicted[ties], kind="stable")])
        is_predicted.append(predicted.any())
    return {"orders": np.array(orders, np.uint16), "is_predicted": np.array(is_predicted)}


def shuffle_matched(
    data: Dataset, settings: ForestSettings, columns: Array, orders: Array, repeat: int, start: int, end: int
) -> Arrays:
    plan = make_plan(_sample(data, settings.seed), settings)
    seeds = tree_seeds((settings.seed, repeat), range(start, end))
    group_of = np.full(len(data.inputs), len(columns), np.uint32)
    group_of[columns] = np.arange(len(columns))
    shuffle = Shuffle(group_of, len(columns), settings.permutations, _donors(orders))
    rises = rises_of(plan.score(plan.grow(seeds), shuffle, seeds), settings)
    unit = rise_unit(plan.coding.scale / coding_of(data.response).scale, settings)
    return {"rises": rises.sum(axis=0) * unit, "trees": np.array(len(rises))}


def _sample(data: Dataset, seed: int) -> Dataset:
    if data.rows <= _MOST_ROWS:
        return data
    rows = np.sort(np.random.default_rng(seed).choice(data.rows, _MOST_ROWS, replace=False))
    return data.derived(("forest.sample", seed), lambda: data.take(rows))


def _donors(orders: Array) -> Array:
    """`Shuffle.donors`: each row's neighbours in each order, which is reflected at its ends."""
    rows = orders.shape[1]
    padded = np.pad(np.arange(rows), _REACH, mode="reflect")
    neighbours = np.array([padded[start : start + rows] for start in range(2 * _REACH + 1) if start != _REACH])
    donors = np.empty((1 + len(orders) * len(neighbours), rows), np.uint32)
    donors[0] = np.arange(rows)
    for lines, order in zip(np.split(donors[1:], len(orders)), orders, strict=True):
        lines[:, order] = order[neighbours]
    return donors


def _predicted(data: Dataset, column: int, seed: int) -> Array:
    """An input as the others predict it, by a linear fit and a forest on what that leaves. Zeros if neither can."""
    partners = partners_of(data, column)
    values = data.x[:, column]
    if data.inputs[column].kind == "category":
        # Levels have no order of their own, and what matters about one is the response that goes with it.
        levels = values.astype(np.intp)
        y = coding_of(data.response).coded(data.response) if data.classes else data.y
        values = np.bincount(levels, standardised(y))[levels] / np.bincount(levels)[levels]
    values = standardised(values)
    numbers = [partner for partner in partners if data.inputs[partner].kind != "category"]
    linear = _linear_fit(standardised_inputs(data, numbers), values, len(data.inputs))
    left = values - linear
    if not len(partners) or dot(left, left) < 1e-12:
        return linear

    def by_forest(trees: int, rows: Array | None, errors: float) -> Array:
        """Zeros, unless its slope is so many standard errors."""
        fit = fit_forest(data, _MATCHING, trees=trees, rows=rows, columns=partners, response=left, seed=seed)
        rough, own = standardised(np.nan_to_num(fit.held_out)), left if rows is None else left[rows]
        weight = dot(rough, left)
        return rough * weight * (weight > errors * np.sqrt(dot(own, own) / len(own)))

    if data.rows > _PROBED_ROWS / 2 and not linear.any():
        probed = np.unique(np.arange(_PROBED_ROWS) * data.rows // _PROBED_ROWS)
        if not by_forest(_MATCHING_TREES // 4, probed, 1.5).any():
            return linear
    return linear + by_forest(_MATCHING_TREES // (1 + (data.rows > _PROBED_ROWS)), None, 3)


def _linear_fit(terms: Array, values: Array, inputs: int) -> Array:
    """Forward selection, for as long as a term beats what the best of so many useless ones would gain."""
    fitted, rows = np.zeros(len(values)), len(values)
    bar = (math.log(rows) + 2 * math.log(inputs)) / rows
    for _ in range(min(_MOST_LINEAR_TERMS, len(terms))):
        left, lengths = values - fitted, np.einsum("ij,ij->i", terms, terms)
        gains = dot(terms, left) ** 2 / np.where(lengths > 1e-12, lengths, np.inf)
        best = gains.argmax()
        if gains[best] <= max(bar * dot(left, left), 1e-14):
            break
        direction = terms[best] / np.sqrt(lengths[best])
        fitted += dot(direction, left) * direction
        terms = terms - np.outer(dot(terms, direction), direction)
    return fitted
