"""Predictions for rows that had no part in a choice or a fit. Each has a line for every label of the sample."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from varimp_tui.core.arrays import Array, Arrays
from varimp_tui.data.dataset import Dataset
from varimp_tui.forest.fit import FittedForest
from varimp_tui.verdict.linear import ridge
from varimp_tui.verdict.models import small_forest, term_model
from varimp_tui.verdict.plan import Inputs, Plan
from varimp_tui.verdict.sample import MOST_ROWS, Sample, folds_of, sample_of
from varimp_tui.verdict.scales import Scale
from varimp_tui.verdict.terms import TermModel

# If a forest earns less weight than this beside the terms of the drivers, it is not grown for their subsets.
LEAST_WEIGHT = 0.2


class Predictor:
    def __init__(self, sample: Sample, plan: Plan, train: Array) -> None:
        self._sample, self._plan, self._train = sample, plan, train
        self._scale, self._has_many_classes = Scale(sample, plan, train), len(sample.labels) > 1

    def mean(self) -> Array:
        targets = [self._sample.target(label) for label in self._sample.labels]
        means = np.average(targets, axis=1, weights=self._scale.weights)
        return np.repeat(means[:, None], self._sample.rows, axis=1)

    def blend(self, inputs: Inputs, with_forest: bool = True) -> tuple[Array, float]:
        """Of the terms and a forest, with the forest's weight: what their left-out errors in training ask for."""
        if not inputs:
            return self.mean(), 0.0
        if self._has_many_classes:
            return self.forest(inputs), 1.0
        model = term_model(self._sample, self._plan, self._scale, inputs)
        predicted, weight = model.left_out(), 0.0
        if with_forest and not model.is_exact:
            change = self._on_scale(inputs, model.clean) - predicted
            pull = self._scale.weights * change
            weight = float(np.clip(pull @ (model.clean - predicted) / max(pull @ change, 1e-100), 0, 1))
            predicted = predicted + weight * change
        return self._scale.in_units(predicted)[None], weight

    def forest(self, inputs: Inputs) -> Array:
        if not self._has_many_classes:
            return self._scale.in_units(self._on_scale(inputs, TermModel(self._scale).clean))[None]
        fit = small_forest(self._sample, self._plan.seed, inputs, None, self._train)
        return self._filled(fit, inputs).T[np.array(self._sample.labels)]

    def ridge(self) -> Array:
        sample, weights = self._sample, self._scale.weights
        if self._has_many_classes:
            return np.clip([ridge(sample, sample.target(label), weights) for label in sample.labels], 0, 1)
        return self._scale.in_units(ridge(sample, TermModel(self._scale).clean, weights))[None]

    def _on_scale(self, inputs: Inputs, clean: Array) -> Array:
        return self._filled(small_forest(self._sample, self._plan.seed, inputs, clean, self._train), inputs)

    def _filled(self, fit: FittedForest, inputs: Inputs) -> Array:
        """Out of bag where a row is, and else by all trees."""
        data, predicted = self._sample.data, fit.held_out.copy()
        if (unknown := np.isnan(predicted.reshape(data.rows, -1)[:, 0])).any():
            cells = np.ix_(unknown, np.array(inputs))
            predicted[unknown] = fit.forest.predict(data.x[cells], None if data.gaps is None else data.gaps[cells])
        return predicted


def predict_sets(
    data: Dataset, plan: Plan, folds: int, fold: int, sets: Sequence[Inputs], with_forest: bool | None = None
) -> Arrays:
    """A task: the fold's rows by a blend on each of these sets. By default, the first decides `with_forest`."""
    test = folds_of(data, plan.seed, folds) == fold
    predictor = Predictor(sample_of(data, plan.seed), plan, ~test)
    first = predictor.blend(sets[0], with_forest is not False)
    with_forest = first[1] >= LEAST_WEIGHT if with_forest is None else with_forest
    found = [first, *(predictor.blend(inputs, with_forest) for inputs in sets[1:])]
    return {"predicted": np.array([each[:, test] for each, _ in found]), "forest": np.array([one for _, one in found])}


def predict_by_all(data: Dataset, plan: Plan, folds: int, fold: int) -> Arrays:
    """A task: the fold's rows by the mean, and by a forest and ridge on all inputs."""
    sample, test = sample_of(data, plan.seed), folds_of(data, plan.seed, folds) == fold
    predictor = Predictor(sample, plan, ~test)
    found = predictor.mean(), predictor.forest(tuple(range(sample.width))), predictor.ridge()
    return {"predicted": np.array(found)[..., test]}


def predict_fresh(data: Dataset, plan: Plan, drivers: Inputs, fresh: Dataset) -> Array:
    """As `Response.accuracy` takes them. A term is a column over all rows, so each batch joins the sample."""
    known, parts = sample_of(data, plan.seed), []
    for start in range(0, fresh.rows, 4 * MOST_ROWS):
        sample = Sample(_with_rows(known.data, fresh.take(np.arange(start, min(start + 4 * MOST_ROWS, fresh.rows)))))
        predicted, _ = Predictor(sample, plan, np.arange(sample.rows) < known.rows).blend(drivers)
        parts.append(predicted[np.argsort(np.array(sample.labels, dtype=float)), known.rows :].T * sample.unit)
    predicted = np.concatenate(parts)
    if len(data.classes) == 2:
        return np.where(np.arange(2) == plan.label, predicted, 1 - predicted)
    return predicted if data.classes else predicted[:, 0]


def _with_rows(known: Dataset, fresh: Dataset) -> Dataset:
    """The fresh rows lose their target on the way."""
    gaps = [np.zeros(one.x.shape, bool) if one.gaps is None else one.gaps for one in (known, fresh)]
    return replace(
        known,
        x=np.asfortranarray(np.vstack([known.x, fresh.x])),
        y=np.append(known.y, np.full(fresh.rows, known.y[0])),
        gaps=None if known.gaps is None else np.asfortranarray(np.vstack(gaps)),
        groups=None if known.groups is None else np.append(known.groups, np.full(fresh.rows, known.groups.max() + 1)),
        weights=None if known.weights is None else np.append(known.weights, np.ones(fresh.rows)),
        origins=None,
    )
