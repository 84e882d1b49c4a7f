"""Whether a row's values go together as those of the training rows do. Each alone may well be in range."""

from __future__ import annotations

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.data.dataset import Dataset
from varimp_tui.data.designs import is_designed

_MOST_CELLS, _PROBES, _BLOCK, _STRETCHES = 2_000_000, 1000, 1000, 3
# A row is unusual if it lies this much further from its nearest neighbour than this share of the training rows do.
_MARGIN, _USUAL = 1.1, 0.99
# A close row lies within so many median distances.
_CLOSE = 2.5
# No direction counts as thinner than this share of a column's variance. Of more numbers, each is taken alone.
_THINNEST, _MOST_TURNED = 0.01, 100


class Neighbours:
    """Distance is over these columns: Mahalanobis's among numbers, and 1 between two levels of a category.

    So a row that breaks a tie between inputs, such as the sum of a mixture, is far from all others.
    A search for the best row would exploit what the loneliest rows allow, so it asks for a `close` one.
    """

    def __init__(self, data: Dataset, columns: list[int], close: bool = False) -> None:
        self._levels = [column for column in columns if data.inputs[column].kind == "category"]
        self._numbers = [column for column in columns if data.inputs[column].kind != "category"]
        self._limit, self._radius = np.inf, 0.0
        if len(columns) < 2:
            return
        x = data.x[:: -(-data.rows // max(_MOST_CELLS // len(columns), _PROBES))]
        x = x[np.unique(x[:, columns], axis=0, return_index=True)[1]]
        x = x[np.random.default_rng(0).permutation(len(x))]
        self._sizes = np.abs(x[:, self._numbers]).max(axis=0, initial=1e-300)
        numbers = x[:, self._numbers] / self._sizes
        self._means, self._deviations = numbers.mean(axis=0), np.maximum(numbers.std(axis=0), 1e-15)
        self._turn = None
        if 1 < len(self._numbers) <= min(_MOST_TURNED, len(x) / 5):
            variances, axes = np.linalg.eigh(np.cov(self._places(x)[0].T))
            self._turn = axes / np.sqrt(variances + _THINNEST)
        self._known = self._places(x)
        if is_designed(data):
            # A design is laid out to speak for all that lies within it, however far that is from a run.
            self._radius = _MARGIN**2 * np.sum(self._known[0] ** 2, axis=1).max() + 1e-9
        if data.ordered and (later := data.stretches(_STRETCHES) == _STRETCHES - 1).any():
            # A row of a log is close to the one before it, as the next rows will not be.
            known, self._known = self._known, self._places(data.x[~later][:: -(-data.rows // len(x))])
            distances = self._nearest(self._places(data.x[later][:: -(-int(later.sum()) // _PROBES)]), -1)
            self._known, self._limit = known, _limit(distances, close)
        elif len(x) > 1:
            self._limit = _limit(self._nearest(self._places(x[:_PROBES]), -1, own=True), close)

    def are_unusual(self, x: Array) -> Array:
        return self.excess(x) > 0

    def excess(self, x: Array) -> Array:
        """How much further each row lies from its nearest neighbour than is usual; 0 if it does not."""
        found = np.zeros(len(x))
        for start in range(0, len(x) if self._limit < np.inf else 0, _BLOCK):
            rows = slice(start, start + _BLOCK)
            places = self._places(x[rows])
            beyond = np.sqrt(np.maximum(self._nearest(places, self._limit), 0)) - np.sqrt(self._limit + 1e-9)
            found[rows] = np.maximum(beyond, 0) * (np.sum(places[0] ** 2, axis=1) >= self._radius)
        return found

    def _places(self, x: Array) -> tuple[Array, Array]:
        with np.errstate(over="ignore"):
            numbers = np.clip((x[:, self._numbers] / self._sizes - self._means) / self._deviations, -1e9, 1e9)
        return numbers if self._turn is None else numbers @ self._turn, x[:, self._levels]

    def _nearest(self, places: tuple[Array, Array], enough: float, own: bool = False) -> Array:
        """Squared distances. A search ends once it has `enough`. With `own`, these are the first known rows."""
        nearest, open_ = np.full(len(places[0]), np.inf), np.arange(len(places[0]))
        for start in range(0, len(self._known[0]), _BLOCK):
            numbers, levels = (each[open_] for each in places)
            others, their_levels = (each[start : start + _BLOCK] for each in self._known)
            squares = np.sum(numbers**2, axis=1)[:, None] + np.sum(others**2, axis=1) - 2 * numbers @ others.T
            for mine, theirs in zip(levels.T, their_levels.T, strict=True):
                squares += mine[:, None] != theirs
            if own and not start:
                np.fill_diagonal(squares, np.inf)
            nearest[open_] = np.minimum(nearest[open_], squares.min(axis=1))
            if not len(open_ := open_[nearest[open_] > enough]):
                break
        return nearest


def _limit(squares: Array, close: bool) -> float:
    usual = _MARGIN**2 * np.quantile(squares, _USUAL)
    return float(min(usual, _CLOSE**2 * np.median(squares)) if close else usual)
