"""Whether a row's values go together as those of the training rows do. Each alone may well be in range."""

from __future__ import annotations

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.data.dataset import Dataset

_MOST_ROWS, _PROBES = 20_000, 300
# A row is unusual if it lies further from its nearest neighbour than this share of the training rows do from theirs.
_USUAL = 0.99


class Neighbours:
    """Distance is over these columns: in deviations of a number, and 1 between two levels of a category."""

    def __init__(self, data: Dataset, columns: list[int]) -> None:
        self._columns, self._limit = columns, np.inf
        x = data.x[:: -(-data.rows // _MOST_ROWS)][:, columns]
        self._is_category = np.array([data.inputs[column].kind == "category" for column in columns], bool)
        sizes = np.abs(x).max(axis=0, initial=1e-300)
        self._units = np.where(self._is_category, 1, sizes * np.maximum((x / sizes).std(axis=0), 1e-15))
        self._known = np.unique(x / self._units, axis=0)
        if len(columns) > 1 and len(self._known) > 1:
            probes = self._known[:: -(-len(self._known) // _PROBES)]
            self._limit = np.quantile([np.partition(self._distances(row), 1)[1] for row in probes], _USUAL)

    def is_unusual(self, row: Array) -> bool:
        with np.errstate(over="ignore"):
            return bool(self._limit < np.inf and self._distances(row[self._columns] / self._units).min() > self._limit)

    def _distances(self, point: Array) -> Array:
        return np.where(self._is_category, self._known != point, (self._known - point) ** 2).sum(axis=1)
