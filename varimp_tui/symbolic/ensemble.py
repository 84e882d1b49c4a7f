"""Good, diverse formulas, whose disagreement gives a prediction its band (thesis §4.4.3)."""

from collections.abc import Sequence

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.results.symbolic import SymbolicReport
from varimp_tui.data.dataset import Dataset, Input
from varimp_tui.expression.evaluation import evaluate
from varimp_tui.expression.parser import parse
from varimp_tui.expression.tree import Expression
from varimp_tui.symbolic.choosing import EXACT_AS_PRINTED

_MEMBERS = 8
# A member's squared error is at most this many times the chosen formula's.
_GOOD = 1.5


def diverse(chosen: Expression, candidates: Sequence[Expression], data: Dataset) -> list[Expression]:
    """The chosen formula, then one good candidate at a time: that whose predictions are furthest from the rest."""
    trees = [chosen, *candidates]
    unit = np.std(data.y / (np.ptp(data.y) or 1.0)) * np.ptp(data.y) or 1.0
    with np.errstate(all="ignore"):
        residuals = np.array([(evaluate(tree, data.x, data.inputs) - data.y) / unit for tree in trees])
        errors = np.mean(residuals**2, axis=1)
        distance = np.where(errors <= _GOOD * errors[0], np.inf, 0.0)
        members = [0]
        while len(members) < _MEMBERS:
            distance = np.fmin(distance, np.mean((residuals - residuals[members[-1]]) ** 2, axis=1))
            if not distance.max() > max(1e-3 * errors[0], EXACT_AS_PRINTED):
                break
            members.append(int(distance.argmax()))
    return [trees[member] for member in members]


def band(report: SymbolicReport, x: Array, inputs: Sequence[Input]) -> tuple[Array, Array]:
    """The lowest and highest prediction of the ensemble for each row; NaN where the chosen formula has none."""
    names = [column.name for column in inputs]
    values = np.array([evaluate(parse(model.formula, names), x, inputs) for model in [report.chosen, *report.ensemble]])
    values[:, np.isnan(values[0])] = np.nan
    return np.fmin.reduce(values), np.fmax.reduce(values)
