"""The tasks that train the model, and that predict rows which had no part in a fit or, where it matters, a choice."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from varimp_tui.core.arrays import Array, Arrays
from varimp_tui.data.dataset import Dataset
from varimp_tui.drivers.choice import Choice, named_by
from varimp_tui.model.anova import surface_in
from varimp_tui.model.basis import basis_of
from varimp_tui.model.fit import Fit
from varimp_tui.model.sample import sample_of
from varimp_tui.model.search import climbed, improved, likeliest
from varimp_tui.model.selection import by_formula
from varimp_tui.model.training import Training, finished
from varimp_tui.model.trees import small_forest, unseen
from varimp_tui.verdict.shares import shares_of

# The rounds in which a finished model takes further terms: on all rows, and in a fold or on a rough table.
_ROUNDS, _FEW_ROUNDS = 2, 1
_PENALTIES, _LARGEST_SIDE = np.geomspace(1e-4, 1e3, 15), 1000
Texts = tuple[str, ...]
# Each driver, with its twins.
Kin = list[list[int]]


def train(data: Dataset, choices: Sequence[Choice], with_subsets: bool) -> Arrays:
    """A task: the model of all rows, its held-out predictions, and each driver's share."""
    sample, drivers = sample_of(data), named_by(choices)
    rounds = [_FEW_ROUNDS if one.is_rough else _ROUNDS for one in choices]
    fits = [finished(sample, one.refitted(sample), drivers, most) for one, most in zip(choices, rounds, strict=True)]
    training = Training(sample, fits, drivers)
    path = drivers if all(one.is_rough for one in choices) else training.path()
    found = {"held_out": training.held_out, "path": np.array(path), "forest_share": np.array(training.forest_share)}
    found["shares"] = shares_of(training.model, sample)
    found |= _subsets(training, path, [[column] for column in drivers]) if with_subsets else {}
    return training.model.to_arrays() | found


def choose_again(data: Dataset, choices: list[Choice], formulas: list[Texts], test: Array, kin: Kin) -> Arrays:
    """A task: as `train`, for the rows `test`, by what the other rows choose.

    The search is a short one, but it is offered the terms of all rows too, at their full price.
    """
    sample, rest = sample_of(data), ~np.isin(np.arange(sample_of(data).rows), test)
    fits = [_chosen_again(sample, choice, rest, own) for choice, own in zip(choices, formulas, strict=True)]
    named = (one.drivers if one.is_rough else fit.inputs for fit, one in zip(fits, choices, strict=True))
    drivers = sorted(set[int]().union(*named))
    if not drivers:
        mean = _mean(sample, rest)[test]
        by_sets = dict.fromkeys(("sizes", "without"), np.array([mean] * len(kin)))
        return by_sets | {"held_out": mean, "whole": mean, "drivers": np.array([])}
    training = Training(sample, [finished(sample, fit, drivers, _FEW_ROUNDS) for fit in fits], drivers, rest)
    found = _subsets(training, training.path(), kin)
    rows = {name: found[name][:, test] for name in ("sizes", "without")}
    return rows | {"held_out": training.held_out[test], "whole": found["whole"][test], "drivers": np.array(drivers)}


def predict_ahead(data: Dataset, choices: Sequence[Choice], folds: int, fold: int) -> Arrays:
    """A task: the rows of a fold, from those before it."""
    sample, drivers, parts = sample_of(data), named_by(choices), sample_of(data).folds(folds, 0)
    # On its own axes, so that a drift is carried on past its end as it will be in new rows.
    past, later = sample.take(parts < fold), sample.take(parts == fold)
    if np.ptp(past.y) == 0 or (past.classes and len(np.unique(past.y)) < len(past.classes)):
        return {"held_out": _mean(sample, parts < fold)[parts == fold]}
    fits = [finished(past, choice.refitted(past), drivers, 0) for choice in choices]
    return {"held_out": Training(past, fits, drivers).model.predict(later.x, later.gaps)}


def _chosen_again(sample: Dataset, choice: Choice, rest: Array, formulas: Sequence[str]) -> Fit:
    fit = choice.refitted(sample, rest)
    if choice.is_rough:
        return fit
    # A formula has seen every row, so the fold has its own.
    known = improved(fit.only(term for term in fit.variances if term[0].kind != "formula"))
    # This fit does not discount neighbours, so it could not judge an input that was not chosen.
    allowed = fit.problem.basis.mask(choice.drivers if sample.serial else range(len(sample.inputs)))
    fresh = climbed(fit.only([]), allowed, (3 if choice.has_formula else 2) * bool(allowed.any()))
    fit = likeliest([fresh, known, improved(fresh, list(known.variances))])
    if choice.is_surface and not fit.inputs >= set(choice.drivers):
        # A design with runs taken out has too few to spare for its test. Its terms are still chosen anew.
        return surface_in(fit.only([]), choice.drivers)
    return by_formula(sample, choice.part, fit.problem.prior, fit.problem.weights, formulas, fit.score) or fit


def _subsets(training: Training, path: list[int], kin: Kin) -> Arrays:
    """By the first so many of `path`, by all but each kin, and by all."""
    by_set = cache(training.by_subset)

    def by(columns: Sequence[int]) -> Array:
        return by_set(tuple(sorted(columns)))

    return {
        "sizes": np.array([by(path[: size + 1]) for size in range(len(kin))]),
        "without": np.array([by([column for column in path if column not in gone]) for gone in kin]),
        "whole": by(path),
    }


def predict_by_all(data: Dataset, folds: int, seed: int) -> Arrays:
    """A task: every row by the mean of the other folds, and by a forest and by ridge regression on all inputs."""
    sample = replace(sample_of(data), ordered=True, serial=False) if data.serial else sample_of(data)
    every, parts = range(len(sample.inputs)), sample.folds(folds, seed)
    by_forest = unseen(sample, every, small_forest(sample, every, None))
    by_mean, by_ridge = np.empty((2, *by_forest.shape))
    basis, target = basis_of(sample_of(data)), _target(sample)
    lines = np.vstack([basis.outlines[0], *basis.extra_columns[:1]]) if basis.extras else basis.outlines[0]
    for fold in np.unique(parts):
        test = parts == fold
        by_mean[test] = _mean(sample, ~test)[test]
        weights = ~test * (1.0 if sample.weights is None else sample.weights)
        unit = np.abs(left := target - by_mean[test][0]).max() or 1.0
        by_ridge[test] = by_mean[test] + unit * _ridge(lines, left / unit, weights)[test]
    return {"predicted": np.array([by_mean, by_forest, np.clip(by_ridge, target.min(), target.max())])}


def _target(sample: Dataset) -> Array:
    return 1.0 * (sample.y[:, None] == np.arange(len(sample.classes))) if sample.classes else sample.y


def _mean(sample: Dataset, rows: Array) -> Array:
    weights, target = rows * (1.0 if sample.weights is None else sample.weights), _target(sample)
    return np.broadcast_to(weights / weights.sum() @ target, target.shape)


def _ridge(lines: Array, centred: Array, weights: Array) -> Array:
    """For all rows, from those that have a weight, under the penalty that generalised cross-validation picks."""
    rows = np.flatnonzero(weights)
    rows = rows[:: -(-len(rows) // _LARGEST_SIDE)] if len(lines) > _LARGEST_SIDE else rows
    roots = np.sqrt(weights[rows]).astype(np.float32)
    lines = lines - (lines[:, rows] @ roots**2 / (roots @ roots))[:, None]
    known, wanted = lines[:, rows] * roots, centred[rows].reshape(len(rows), -1) * roots[:, None]
    is_wide = len(lines) > len(rows)
    strengths, mixes = np.linalg.eigh((known.T @ known if is_wide else known @ known.T).astype(float))
    strengths = np.maximum(strengths, 0)
    pulls = mixes.T @ (wanted if is_wide else known @ wanted)
    dampers = 1 / (strengths + _PENALTIES[:, None] * strengths.mean() + 1e-9)
    explained = (dampers * (2 - dampers * strengths) * (strengths if is_wide else 1)) @ (pulls**2).sum(axis=1)
    # One row more than the mean takes, or a wide table would always be interpolated.
    freedom = np.maximum(len(rows) - 2 - dampers @ strengths, 1e-9)
    solved = mixes @ (pulls * dampers[(((wanted**2).sum() - explained) / freedom**2).argmin(), :, None])
    return (lines.T @ (known @ solved if is_wide else solved)).reshape(centred.shape)
