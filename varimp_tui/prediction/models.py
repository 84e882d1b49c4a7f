"""A run's three models behind one face: which inputs each needs, what it predicts, and what is outside its range."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from varimp_tui.core.arrays import Array, Arrays
from varimp_tui.core.results.symbolic import SymbolicReport
from varimp_tui.data.dataset import Dataset
from varimp_tui.data.mixtures import Mixture, mixtures_of
from varimp_tui.prediction.novelty import Neighbours

# Each model, the default first, and the stage that makes it.
MODELS = {"drivers": "verdict", "forest": "forest", "formula": "symbolic"}
# A missing cell is given so many of its column's values. With the second number of gaps, errors show their cost.
_TRIED_VALUES, _GAPS_TO_LEARN = 40, 10
# The next rows of a log are those within this share of its length.
_NEXT = 0.5


class Explains(Protocol):
    baseline: float

    def contributions(self, x: Array, gaps: Array | None = None) -> Array: ...


@dataclass(frozen=True)
class Predictor:
    """`x` has a column for each input of the run, as `gaps` has."""

    name: str
    data: Dataset
    # The positions of the inputs that it reads, in the order of its contributions.
    columns: list[int]
    predict: Callable[[Array, Array | None], Array]
    # By the position of a class. A formula explains itself.
    explainer: Callable[[int | None], Explains] | None = None

    @property
    def needed(self) -> list[str]:
        return [self.data.inputs[column].name for column in self.columns]

    def beyond(self, x: Array) -> Array:
        """Rows × `columns`: whether a value lies beyond the training range."""
        ranges = [(values.min(), values.max()) for values in (self.data.x[:, column] for column in self.columns)]
        low, high = np.reshape(ranges, (-1, 2)).T
        high = high + np.where([self.data.inputs[at].is_time for at in self.columns], _NEXT * (high - low), 0)
        return (x[:, self.columns] < low) | (x[:, self.columns] > high)

    @cached_property
    def neighbours(self) -> Neighbours:
        return Neighbours(self.data, [column for column in self.columns if not self.data.inputs[column].is_time])

    @cached_property
    def mixtures(self) -> list[Mixture]:
        """Those that hold an input which it reads."""
        return list(mixtures_of(self.data, self.columns))

    @property
    def parts(self) -> set[str]:
        return {self.data.inputs[part].name for mixture in self.mixtures for part in mixture.parts}

    def sway(self, x: Array, gaps: Array | None, level: float) -> Array:
        """2 × rows: how far down and up a prediction may move with missing cells that training rows seldom lacked."""
        found, data = np.zeros((2, len(x))), self.data
        if gaps is None:
            return found
        unknown = np.zeros_like(gaps)
        unknown[:, self.columns] = gaps[:, self.columns]
        unknown &= True if data.gaps is None else data.gaps.sum(axis=0) < _GAPS_TO_LEARN
        if (rows := unknown.any(axis=1)).any():
            x, gaps, unknown = x[rows], gaps[rows], unknown[rows]
            # Even steps through each column's values, each column in an order of its own.
            donors, steps = np.zeros((_TRIED_VALUES, x.shape[1])), (np.arange(_TRIED_VALUES) + 0.5) / _TRIED_VALUES
            for column in np.flatnonzero(unknown.any(axis=0)):
                order = np.random.default_rng(column).permutation(steps)
                donors[:, column] = np.quantile(data.x[:, column], order, method="inverted_cdf")
            tried = [self.predict(np.where(unknown, donor, x), gaps & ~unknown) for donor in donors]
            ends = np.quantile(tried, [(1 - level) / 2, (1 + level) / 2], axis=0, method="hazen")
            low, high = ends - self.predict(x, gaps)
            found[:, rows] = np.nan_to_num(np.maximum([-low, high], 0))
        return found


def of_drivers(data: Dataset, arrays: Arrays) -> Predictor:
    from varimp_tui.model.fitted import Model
    from varimp_tui.prediction.contributions import DriverExplainer

    model = Model.from_arrays(arrays, data.inputs)
    return Predictor("drivers", data, model.drivers, model.predict, lambda label: DriverExplainer(model, data, label))


def of_forest(data: Dataset, arrays: Arrays) -> Predictor:
    from varimp_tui.forest.contributions import Explainer
    from varimp_tui.forest.model import Forest

    forest = Forest.from_arrays(arrays)
    return Predictor(
        "forest", data, list(range(len(data.inputs))), forest.predict, lambda label: Explainer(forest, data, label)
    )


def of_formula(data: Dataset, search: SymbolicReport) -> Predictor:
    from varimp_tui.symbolic.ensemble import predictions

    columns = [column for column, name in enumerate(data.names) if name in search.variables]
    return Predictor("formula", data, columns, lambda x, gaps: predictions(search, x, data))
