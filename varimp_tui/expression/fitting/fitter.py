"""The one fitter of typed formulas: the best constants under the likeliest noise that `--loss` allows."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.losses import BernoulliNoise, Loss, Noise, NoiseModels, cauchy_weights
from varimp_tui.data.dataset import Dataset
from varimp_tui.expression.evaluation import Columns, columns_of
from varimp_tui.expression.fitting.form import Form
from varimp_tui.expression.fitting.objective import ChanceLoss, Objective

_REWEIGHTINGS = 4


class Fitted(NamedTuple):
    values: Array
    converged: bool
    # What was minimised, which has no far rows; and a mask of those.
    objective: Objective
    far: Array


def objective_of(form: Form, data: Dataset, loss: Loss | ChanceLoss) -> Objective:
    return Objective(
        form,
        columns_for(form, data),
        data.y,
        loss,
        np.ones(data.rows) if data.weights is None else np.sqrt(data.weights),
    )


def columns_for(form: Form, data: Dataset) -> Columns:
    return columns_of(form.filled(np.zeros(len(form.constants))), data.x, data.inputs)


def fitted_under(objective: Objective, start: Array, effort: float) -> Fitted:
    """With every row."""
    with np.errstate(all="ignore"):
        values = objective.solved(start, effort).values
        return Fitted(values, objective.has_converged(values), objective, np.zeros(len(objective.y), dtype=bool))


def fitted(
    form: Form, data: Dataset, models: NoiseModels | BernoulliNoise, start: Array, effort: float
) -> tuple[Fitted, Noise]:
    """`start` has NaN where it is open. `effort` scales the search for a better valley than the start's own."""

    def noise_at(whole: Objective, values: Array) -> Noise:
        return models.estimate(whole.predicted(values), len(values))

    def settled(loss: Loss) -> tuple[Fitted, Noise]:
        whole = objective_of(form, data, loss)
        values = whole.solved(start, effort).values
        if models.most_far and whole.point(values).error < np.inf:
            values = min(
                values, _of_the_bulk(whole, loss, values, start, effort), key=lambda each: noise_at(whole, each).nats
            )
        objective, far = whole, np.zeros(data.rows, dtype=bool)
        for _ in range(2):
            noise = noise_at(whole, values)
            if noise.nats < np.inf and (noise.loss != objective.loss or (noise.far != far).any()):
                objective, far = replace(whole, loss=noise.loss).reweighted(1.0 * ~noise.far), noise.far
                values = objective.solved(values).values
        values = objective.tidied(values)
        return Fitted(values, objective.has_converged(values), objective, far), noise_at(whole, values)

    with np.errstate(all="ignore"):
        return min(map(settled, models.losses[:2]), key=lambda pair: pair[1].nats)


def _of_the_bulk(whole: Objective, loss: Loss, values: Array, start: Array, effort: float) -> Array:
    """The far rows drag a first fit toward them, and hide. So the start gets a second try, with less say for them."""

    def residuals(values: Array) -> Array:
        return np.nan_to_num(loss.residuals(whole.y, whole.predicted(values)), nan=np.inf)

    if np.isnan(start).any():
        scaled = loss.scaled(whole.y)
        start = whole.reweighted(cauchy_weights(scaled - np.median(scaled))).solved(start, effort).values
    values = min(values, start, key=lambda each: np.median(np.abs(residuals(each))))
    for _ in range(_REWEIGHTINGS):
        values = whole.reweighted(cauchy_weights(residuals(values))).solved(values).values
    return values
