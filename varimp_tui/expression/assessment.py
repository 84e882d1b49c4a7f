"""A formula as the record that a report stores, under the noise that it was fitted with."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.losses import LogLoss, Loss, root_mean_square
from varimp_tui.core.messages import advice, places, remedy
from varimp_tui.core.results.importance import Importance
from varimp_tui.core.results.symbolic import USUAL_DIGITS, Estimate, Model, NoiseReport, SymbolicReport
from varimp_tui.data.dataset import Dataset
from varimp_tui.expression.envelopes import noise_models, opened
from varimp_tui.expression.evaluation import evaluate
from varimp_tui.expression.importance import formula_importance
from varimp_tui.expression.precision import Precision, with_digits
from varimp_tui.expression.refit import Problem, constants_of, free_constants, signed_constants
from varimp_tui.expression.residuals import between_replicates, design_effect, has_pattern
from varimp_tui.syntax.printing import to_text
from varimp_tui.syntax.tree import Apply, Constant, Expression, Variable, complexity, size, subtrees, variables

# 1 − R² of a formula that is right but for floating point, for the digits of its constants, and for those of the table.
EXACT_AS_COMPUTED, EXACT_AS_PRINTED, _EXACT_AS_SAVED = 1e-26, 1e-20, 1e-10
# Beyond this many rows, more no longer move a constant by a digit that is printed.
_MOST_FITTED_ROWS = 50_000
_MOST_LINES = 100
# Printing may move a formula's values by this share of its error. That of an exact one counts as the second.
_PRINTING, _SHOWN_EXACTLY = 0.1, 1e-6
_ROWS_FOR_DIGITS = 1_000


def loss_of(search: SymbolicReport | None, asked: str) -> str:
    """What a run's formulas were fitted under. One that the search found no far row for may yet have some."""
    if asked != "auto" or search is None:
        return asked
    return "relative" if search.loss == "relative" else "robust"


def _dates_in(tree: Expression, names: set[str]) -> dict[str, list[float]]:
    found: dict[str, list[float]] = {}
    for node in subtrees(tree):
        if isinstance(node, Apply) and node.operator in ("add", "sub", "min", "max"):
            match sorted(node.operands, key=lambda operand: isinstance(operand, Constant)):
                case [Variable(name), Constant(value)] if name in names:
                    found.setdefault(name, []).append(-value if node.operator == "add" else value)
    return {name: sorted(set(days)) for name, days in found.items()}


class Yardstick(NamedTuple):
    """What all formulas of a run are measured by: one loss, on the rows that are not far."""

    # Of classes, one against the rest.
    data: Dataset
    loss: Loss
    far: Array
    # The value of --loss.
    asked: str

    @classmethod
    def of(cls, tree: Expression, data: Dataset, loss: str) -> Yardstick:
        """The likeliest noise around this formula, of those that `loss` allows."""
        predicted = evaluate(tree, data.x, data.inputs)
        fitted = free_constants(tree, 0.5) & opened(tree, data).is_inner
        noise = noise_models(tree, data, loss).estimate(predicted, int(fitted.sum()))
        return cls(data, noise.loss, noise.far, loss)

    @property
    def name(self) -> str:
        """Of the loss, as `--loss` knows it."""
        if isinstance(self.loss, LogLoss):
            return "log"
        is_robust = self.far.any() or self.asked == "robust"
        return "relative" if self.loss.is_relative else "robust" if is_robust else "squared"

    def _warning(self, tree: Expression) -> str | None:
        """Names the rows that lie far from the formula."""
        data, counted = self.data, self.asked == "squared"
        far = Yardstick.of(tree, data, "robust").far if counted else self.far
        if not far.any():
            return None
        rows = places("Line" if data.has_lines else "Row", data.origins_of(far).tolist())
        lie, them = ("lie", "them") if far.sum() > 1 else ("lies", "it")
        if not counted:
            return rows + f" {lie} far from the formula, which was fitted without {them}."
        way_out = advice("To fit without {}, {}.", them, remedy("loss", "robust"))
        return rows + f" {lie} far from the formula, and may have pulled it." + way_out

    def problem(self, tree: Expression, free: Array, most_rows: int = _MOST_FITTED_ROWS) -> Problem:
        weights = np.zeros(self.data.rows)
        weights[:: -(-self.data.rows // most_rows)] = 1.0
        return Problem(tree, self.data, self.loss, free & opened(tree, self.data).is_inner, weights * ~self.far)

    def inflation(self, tree: Expression) -> float:
        """Of the constants' variances: for rows that have no noise, repeat each other or weigh unequally."""
        envelope = opened(tree, self.data).envelope
        quiet = 1 / float(envelope.noisiness(self.data.y).mean()) if envelope else 1.0
        if (units := self.data.units()) is None and self.data.weights is None:
            return quiet
        residuals, kept = self.loss.residuals(self.data.y, evaluate(tree, self.data.x, self.data.inputs)), ~self.far
        return quiet * design_effect(
            np.nan_to_num(residuals[kept]), None if units is None else units[kept], self._weights(kept)
        )

    def model(self, tree: Expression) -> Model:
        """The tree as it stands, not simplified. Its error is NaN if it is undefined on any row."""
        predicted = evaluate(tree, self.data.x, self.data.inputs)
        error = self.loss.unexplained(self.data.y[~self.far], predicted[~self.far], self._weights(~self.far))
        return Model(
            formula=to_text(tree, names=self.data.names),
            complexity=complexity(tree),
            size=size(tree),
            error=error,
            variables=variables(tree),
            digits=self._digits(tree, predicted),
        )

    def _digits(self, tree: Expression, predicted: Array) -> int | None:
        """The fewest with which it predicts within a tenth of its error of itself; None if the usual ones do."""
        rows = np.flatnonzero(~self.far & np.isfinite(predicted))
        if not len(rows := rows[:: len(rows) // _ROWS_FOR_DIGITS + 1]):
            return None
        x, y, data = self.data.x[rows], self.data.y[rows], self.data
        exact = self.loss.residuals(y, predicted[rows])
        slack = _PRINTING * max(root_mean_square(exact), _SHOWN_EXACTLY * root_mean_square(self.loss.scaled(y)))
        for digits in range(USUAL_DIGITS, 17):
            if (short := with_digits(tree, digits)) == tree:
                break
            if root_mean_square(self.loss.residuals(y, evaluate(short, x, data.inputs)) - exact) <= slack:
                break
        return digits if digits > USUAL_DIGITS else None

    def assessed(self, tree: Expression) -> Model:
        """With the errors of its constants, its noise, and what kind of result it is."""
        data, kept, model = self.data, ~self.far, self.model(tree)
        predicted, constants = evaluate(tree, data.x, data.inputs)[kept], constants_of(tree)
        residuals = self.loss.residuals(data.y[kept], predicted)
        # Whole and half exponents, and ones, are part of the form.
        problem = self.problem(tree, free_constants(tree, 0.5) & (np.abs(constants) != 1))
        errors = Precision(problem, constants, self.inflation(tree)).errors()
        signed = signed_constants(tree)
        model.constants = [Estimate(value=signed[place], error=error) for place, error in errors.items()]
        used = [data.names.index(name) for name in model.variables]
        scores = residuals if (weights := self._weights(kept)) is None else residuals * weights
        is_patterned = model.error > EXACT_AS_COMPUTED and has_pattern(scores, data.x[kept], used, predicted)
        model.kind = "approximation" if is_patterned else "exact" if model.error <= _EXACT_AS_SAVED else "within-noise"
        deviation = (
            root_mean_square(residuals, weights) * (len(residuals) / max(len(residuals) - len(errors), 1)) ** 0.5
        )
        if (envelope := opened(tree, data).envelope) and not envelope.whole:
            deviation /= float(np.average(envelope.noisiness(data.y), weights=data.weights)) ** 0.5
        is_floored = self.loss.is_relative and self.loss.unit >= np.abs(data.y).min()
        model.noise = NoiseReport(
            deviation=deviation * (1 if self.loss.is_relative else self.loss.unit),
            floor=self.loss.unit if is_floored else None,
            between_replicates=None if data.classes else between_replicates(data.x[kept], data.y[kept]),
            far_rows=int(self.far.sum()),
            far_lines=data.origins_of(self.far)[:_MOST_LINES].tolist(),
            warning=self._warning(tree),
        )
        model.dates = _dates_in(tree, {column.name for column in data.inputs if column.is_date}) or None
        return model

    def importance(self, tree: Expression, seed: int) -> dict[str, Importance]:
        return formula_importance(tree, self.data.take(~self.far) if self.far.any() else self.data, seed)

    def score(self, model: Model, predicted: Array, rows: Array | slice = slice(None)) -> None:
        """Give the model its held-out errors, from predictions for these rows. Any that is NaN is left out."""
        response, known = self.data.response.take(rows), np.isfinite(predicted) & ~self.far[rows]
        y, scored = response.y, response.take(known)
        model.held_out_error = (
            self.loss.unexplained(scored.y, predicted[known], scored.weights) if known.any() else np.nan
        )
        # In the target's units the far rows count, unless they are off the scale of all the others.
        others = self.data.y[~self.far] / 2
        beyond = np.maximum(others.min() - y / 2, y / 2 - others.max()) > np.ptp(others)
        model.held_out = response.accuracy(response.predictions(np.where(beyond, np.nan, predicted)[None]))

    def refitted(self, tree: Expression, train: Array, test: Array) -> Array:
        """Its values for the rows of the mask `test`, with the constants that those of `train` give."""
        problem = self._replace(far=self.far | ~train).problem(tree, free_constants(tree, 0.5))
        return evaluate(problem.formula(problem.solved()), self.data.x[test], self.data.inputs)

    def held_out(self, tree: Expression, folds: Array) -> Array:
        """Each fold's values from the constants that the other folds give."""
        predicted = np.empty(self.data.rows)
        for fold in np.unique(folds):
            predicted[folds == fold] = self.refitted(tree, folds != fold, folds == fold)
        return predicted

    def _weights(self, rows: Array) -> Array | None:
        return None if self.data.weights is None else self.data.weights[rows]
