"""The tasks that end the thesis's search. Trees get their scale and offset, and nothing more is bred or fitted."""

from __future__ import annotations

import numpy as np

from varimp_tui.core.arrays import Array, Arrays
from varimp_tui.core.settings.symbolic import SymbolicSettings
from varimp_tui.data.dataset import Dataset
from varimp_tui.expression.assessment import EXACT_AS_COMPUTED, Yardstick
from varimp_tui.expression.evaluation import evaluate
from varimp_tui.expression.fitting.signs import plain_signs
from varimp_tui.expression.refit import constants_of
from varimp_tui.expression.residuals import design_effect
from varimp_tui.symbolic.checks import required_inputs
from varimp_tui.symbolic.conclusion import fold_result, merged_result
from varimp_tui.symbolic.features import Features
from varimp_tui.symbolic.hearing import sample_and_weights, shuffled_rows, training_rows, training_sample
from varimp_tui.symbolic.pareto_gp.evolution import new_rules, rescored, table_of
from varimp_tui.symbolic.pareto_gp.layout import Tree
from varimp_tui.symbolic.pareto_gp.trees import joined, probed, unpacked, written
from varimp_tui.symbolic.polish import simplified, with_required
from varimp_tui.symbolic.presence import presence_measures, probe_of
from varimp_tui.syntax.tree import Constant, Expression, apply, size, with_leaves

# What a node must add to the log likelihood: it is one choice in about twenty.
_NODE_NATS = 3.0
# A tree is shown only if it takes this share off the error of the last one shown, and then at most so many.
_LEAST_GAIN, _MOST_SHOWN = 0.01, 25
_FITTED_ROWS, _SAME_ERROR = 50_000, 1.002


def conclude_fold(data: Dataset, settings: SymbolicSettings, fold: int, states: list[Arrays], work: float) -> Arrays:
    """The front of the evolutions that left this fold out, its predictions for the fold, and their presence."""
    rules, probe = new_rules(data, settings), probe_of(training_sample(data, settings, fold)[0])
    found = [[probed(unpacked(state, name), rules, probe) for name in ("population", "archive")] for state in states]
    presence = [
        presence_measures(population, archive, probe, settings, len(data.inputs)) for population, archive in found
    ]
    rows = training_rows(data, settings, fold)
    own = data.take(np.sort(rows))
    yardstick = Yardstick.of(Constant(0.0), own, "squared")
    trees = [_scaled(tree, yardstick) for tree in _candidates(data, settings, states, rows)]
    return fold_result(data, settings, fold, trees, presence)


def conclude_all(data: Dataset, settings: SymbolicSettings, states: list[Arrays], work: float) -> Arrays:
    """The front of all evolutions' archives, on all rows."""
    yardstick, features = Yardstick.of(Constant(0.0), data, "squared"), Features.of(data)

    def shortest(tree: Expression) -> Expression:
        return min(simplified(tree, settings.operators, features), tree, key=size)

    trees = []
    for tree in _candidates(data, settings, states, shuffled_rows(data, np.arange(data.rows), settings.seed)):
        tree = _scaled(tree, yardstick)
        neat = shortest(_rounded(shortest(tree), yardstick))
        trees.append(with_required(neat, required_inputs(data, settings), features))
    # Writing a tree in the data's units can add nodes. If the winner has too many, the most accurate stands in.
    kept = [tree for tree in trees if size(tree) <= settings.max_size] or trees[-1:]
    chosen = trees[0] if trees[0] in kept else min(kept, key=lambda tree: yardstick.model(tree).error)
    return merged_result(yardstick.assessed(chosen), [*map(yardstick.model, dict.fromkeys(kept))], yardstick)


def _candidates(data: Dataset, settings: SymbolicSettings, states: list[Arrays], rows: Array) -> list[Expression]:
    """The likeliest on these rows once its nodes are paid for, and then the rest of their front."""
    sample, weights = sample_and_weights(data, rows)
    trees = joined(*(unpacked(state, "archive") for state in states))
    trees, front = rescored(trees, table_of(sample, weights), new_rules(data, settings)), list[Tree]()
    for tree in trees[np.lexsort((trees["error"], trees["complexity"]))]:
        if tree["error"] < (1 - _LEAST_GAIN) * (front[-1]["error"] if front else 1.0):
            front.append(tree)
    if not front:
        return [Constant(0.0)]
    formulas = [written(tree, Features.of(data)) for tree in front]
    errors, lengths = (np.array([tree[field] for tree in front]) for field in ("error", "length"))
    count = len(rows) / _design_effect(data, rows, formulas[-1], weights)
    nats = count / 2 * np.log(errors) + _NODE_NATS * lengths
    shown = np.unique(np.linspace(0, len(front) - 1, _MOST_SHOWN).round().astype(int))
    best = formulas[int(nats.argmin())] if nats.min() < 0 else Constant(0.0)
    return list(dict.fromkeys([best, *(formulas[place] for place in shown), Constant(0.0)]))


def _design_effect(data: Dataset, rows: Array, formula: Expression, weights: Array | None) -> float:
    units = data.units()
    lines = np.array([data.y[rows], evaluate(formula, data.x[rows], data.inputs)])
    y, values = (line - line.mean() for line in lines / np.abs(lines).max(axis=1, keepdims=True, initial=1e-300))
    residuals = np.nan_to_num(y - values * (values @ y) / (values @ values))
    return design_effect(residuals, None if units is None else units[rows], weights)


def _scaled(tree: Expression, yardstick: Yardstick) -> Expression:
    """With the scale and offset that fit best; without the offset if it does not pay for its nodes."""
    data = yardstick.data
    if isinstance(tree, Constant):
        tree = Constant(0.0 if data.classes else float(np.average(data.y, weights=data.weights)))
    else:
        values = evaluate(tree, data.x, data.inputs)
        known, unit = np.isfinite(values), np.nanmax(np.abs(values))
        slope, offset = (0.0, 0.0) if data.classes else np.polyfit(values[known] / unit, data.y[known], 1).tolist()
        tree = apply("add", apply("mul", Constant(slope / float(unit)), tree), Constant(offset))
    whole, error = _fitted(tree, [0, -1], yardstick)
    if isinstance(tree, Constant):
        return whole
    bare, bare_error = _fitted(tree.operands[0], [0], yardstick)
    return bare if bare_error <= error * np.exp(4 * _NODE_NATS / data.rows) + EXACT_AS_COMPUTED else whole


def _fitted(tree: Expression, free: list[int], yardstick: Yardstick) -> tuple[Expression, float]:
    """With the constants at these places fitted; and its error."""
    places = np.arange(len(constants_of(tree)))
    problem = yardstick.problem(tree, np.isin(places, places[free]), _FITTED_ROWS)
    fitted = plain_signs(problem.formula(problem.solved()))
    return fitted, yardstick.model(fitted).error


def _rounded(tree: Expression, yardstick: Yardstick) -> Expression:
    """With the fewest digits that leave its error as it is."""
    most = _SAME_ERROR * yardstick.model(tree).error + EXACT_AS_COMPUTED

    def shortened(digits: int) -> Expression:
        return with_leaves(
            tree, lambda leaf: Constant(float(f"{leaf.value:.{digits}g}")) if isinstance(leaf, Constant) else leaf
        )

    return next((short for short in map(shortened, range(3, 16)) if yardstick.model(short).error <= most), tree)
