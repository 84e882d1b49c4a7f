"""The small forests that a model grows. Their seed is fixed, so that the drivers do not depend on the run's."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.settings.forest import ForestSettings
from varimp_tui.data.dataset import Dataset
from varimp_tui.forest.fit import FittedForest, fit_forest

# A forest that is only compared with others grows on about so many rows in all, within these numbers of trees.
_TREE_ROWS, _FEWEST_TREES, _MOST_TREES = 30_000, 20, 64
# One that predicts has so many times as many.
KEPT_TREES = 5
Use = Literal["compare", "rank", "keep"]


def small_forest(
    data: Dataset, columns: Sequence[int], response: Array | None, train: Array | None = None, use: Use = "compare"
) -> FittedForest:
    """Of `response`, or of the target's classes."""
    # With a third of so few inputs as candidates, one idle input would spoil most splits.
    settings = ForestSettings(candidates=min(len(columns) // 2 + 1, max(8, len(columns) // 3)), leaf_size=4)
    trees = int(np.clip(_TREE_ROWS // data.rows, _FEWEST_TREES, _MOST_TREES)) * (KEPT_TREES if use == "keep" else 1)
    shuffle = use == "rank"
    return fit_forest(data, settings, trees=trees, rows=train, columns=columns, response=response, shuffle=shuffle)


def unseen(data: Dataset, columns: Sequence[int], fitted: FittedForest) -> Array:
    """For every row: out of bag where it is, and else by all trees."""
    predicted = fitted.held_out.copy()
    if (unknown := np.isnan(predicted.reshape(data.rows, -1)[:, 0])).any():
        cells = np.ix_(unknown, np.array(columns))
        predicted[unknown] = fitted.forest.predict(data.x[cells], None if data.gaps is None else data.gaps[cells])
    return predicted
