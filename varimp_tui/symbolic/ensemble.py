"""Good, diverse formulas, whose disagreement gives a prediction its band (thesis §4.4.3)."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.results.symbolic import Model, SymbolicReport
from varimp_tui.data.dataset import Dataset, Input
from varimp_tui.expression.assessment import EXACT_AS_PRINTED, Yardstick
from varimp_tui.expression.evaluation import evaluate
from varimp_tui.syntax.parser import parse

_MEMBERS = 8
# A member's squared error is at most this many times the chosen formula's.
_GOOD = 1.5
_MOST_ROWS = 2_000


def ensemble_of(chosen: Model, formulas: Iterable[str], yardstick: Yardstick) -> list[Model]:
    """The chosen model, then one good formula at a time: that whose predictions are furthest from the rest."""
    data, rows = yardstick.data, np.flatnonzero(~yardstick.far)
    trees = [parse(text, data.names) for text in dict.fromkeys([chosen.formula, *formulas])]
    rows = rows[:: math.ceil(len(rows) / _MOST_ROWS)]
    x, y = data.x[rows], data.y[rows]
    with np.errstate(all="ignore"):
        residuals = np.array([yardstick.loss.residuals(y, evaluate(tree, x, data.inputs)) for tree in trees])
        errors = np.average(residuals**2, axis=1, weights=None if data.weights is None else data.weights[rows])
        distance = np.where(errors <= _GOOD * errors[0], np.inf, 0.0)
        members = [0]
        while len(members) < _MEMBERS:
            distance = np.fmin(distance, np.mean((residuals - residuals[members[-1]]) ** 2, axis=1))
            if not distance.max() > EXACT_AS_PRINTED:
                break
            members.append(int(distance.argmax()))
    others = (yardstick.model(trees[member]) for member in members[1:])
    return [chosen, *(model for model in others if math.isfinite(model.error))]


def predictions(report: SymbolicReport, x: Array, data: Dataset) -> Array:
    """Of the chosen formulas, for rows that are coded as those of `data`."""
    values = [evaluate(parse(search.chosen.formula, data.names), x, data.inputs) for search in report.searches]
    return data.response.predictions(np.array(values))


def band(report: SymbolicReport, x: Array, inputs: Sequence[Input]) -> tuple[Array, Array]:
    """The lowest and highest prediction of the ensemble for each row; NaN where the chosen formula has none."""
    names = [column.name for column in inputs]
    values = np.array([evaluate(parse(model.formula, names), x, inputs) for model in [report.chosen, *report.ensemble]])
    values[:, np.isnan(values[0])] = np.nan
    return np.fmin.reduce(values), np.fmax.reduce(values)
