"""What each driver adds to the model's prediction for a row."""

from __future__ import annotations

from itertools import permutations

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.data.dataset import Dataset
from varimp_tui.forest.contributions import Explainer
from varimp_tui.model.fitted import Model, TermSum
from varimp_tui.model.sample import sample_of
from varimp_tui.model.terms import Term, inputs_of

# A row is set against so many training rows: on a scale such as the logarithm, and within a product of drivers.
_BACKGROUND, _FEW = 200, 12
_ROWS_AT_ONCE = 2500
# Of the forests' splits, so many get exact Shapley values.
_MOST_SPLITS = 12_000


class DriverExplainer:
    """Shapley values against the training rows. For classes it explains the probability of the one at `label`.

    A term of one driver is that driver's. A product is split by the orders in which its drivers could take their
    values. A change in a sum is then carried to the target by the chord of the link, so that the parts still add up.
    """

    def __init__(self, model: Model, data: Dataset, label: int | None = None) -> None:
        sample, self._model = sample_of(data), model
        self._label = None if not data.classes else data.positive if label is None else label
        weights, own = model.layout.weights[1:], sample.take(columns=model.drivers)
        self._forests = [
            Explainer(forest, own, label, round(_MOST_SPLITS * weight / sum(weights)))
            for forest, weight in zip(model.forests, weights, strict=True)
        ]
        # Evenly through the predictions, so that few rows stand for all.
        order = np.argsort(self._own(model.predict(sample.x, sample.gaps)), kind="stable")
        masses = np.cumsum(np.ones(sample.rows) if sample.weights is None else sample.weights[order])
        count = _BACKGROUND if sample.weights is not None else min(_BACKGROUND, sample.rows)
        rows = order[np.searchsorted(masses, (np.arange(count) + 0.5) / count * masses[-1])]
        self._x, self._gaps = sample.x[rows], None if sample.gaps is None else sample.gaps[rows]
        self._parts, self._sums = self._split(self._x, self._gaps)
        by_forests = sum(
            weight * each.baseline for weight, each in zip(model.layout.weights[1:], self._forests, strict=True)
        )
        # The mean prediction.
        self.baseline = float(model.layout.weights[0] * self._own(model.expected(list(self._sums))).mean() + by_forests)
        self.baseline += model.layout.level

    def contributions(self, x: Array, gaps: Array | None = None) -> Array:
        """Rows × drivers. With the baseline, a row sums to its prediction."""
        model, found = self._model, np.empty((len(x), len(self._model.drivers)))
        for rows in (slice(start, start + _ROWS_AT_ONCE) for start in range(0, len(x), _ROWS_AT_ONCE)):
            found[rows] = model.layout.weights[0] * self._by_terms(x[rows], None if gaps is None else gaps[rows])
        for weight, forest in zip(model.layout.weights[1:], self._forests, strict=True):
            found += weight * forest.contributions(
                x[:, model.drivers], None if gaps is None else gaps[:, model.drivers]
            )
        if not model.layout.is_of_classes:
            # What a floor or cap cuts off comes out of each contribution by its size.
            whole, sizes = self.baseline + found.sum(axis=1, keepdims=True), np.abs(found)
            found += (np.clip(whole, *model.bounds) - whole) * (
                sizes / np.maximum(sizes.sum(axis=1, keepdims=True), 1e-300)
            )
        return found

    def _own(self, predicted: Array) -> Array:
        return predicted if self._label is None else predicted[:, self._label]

    def _by_terms(self, x: Array, gaps: Array | None) -> Array:
        """From each background row to this one, the sums change one after another."""
        (parts, sums), shape = self._split(x, gaps), (len(x), len(self._x))
        way = [np.broadcast_to(each, shape).ravel() for each in self._sums]
        before, found = self._own(self._model.expected(way)), np.zeros(parts.shape[1:])
        for place, (own, theirs) in enumerate(zip(parts, self._parts, strict=True)):
            start, way[place] = way[place], np.repeat(sums[place], shape[1])
            after, steps = self._own(self._model.expected(way)), way[place] - start
            chords = (
                np.divide(after - before, steps, out=np.zeros(len(steps)), where=steps != 0).reshape(shape) / shape[1]
            )
            found, before = found + own * chords.sum(axis=1, keepdims=True) - chords @ theirs, after
        return found

    def _split(self, x: Array, gaps: Array | None) -> tuple[Array, Array]:
        """Sums × rows × drivers: each driver's part of each sum, but for a constant. And the sums themselves."""
        model, parts = self._model, np.zeros((len(self._model.sums), len(x), len(self._model.drivers)))
        cells = model.cells(x, gaps)
        for own, each in zip(parts, model.sums, strict=True):
            groups: dict[frozenset[int], list[Term]] = {}
            for term in each.form.terms:
                groups.setdefault(inputs_of(term), []).append(term)
            for inputs, terms in groups.items():
                whole, columns = each.part(cells, terms), sorted(inputs)
                shared = self._shared(each, terms, columns, x, gaps, whole) if len(columns) > 1 else whole[:, None]
                own[:, [*map(model.drivers.index, columns)]] += shared
        return parts, np.array([each.sums(cells) for each in model.sums])

    def _shared(
        self, owner: TermSum, terms: list[Term], columns: list[int], x: Array, gaps: Array | None, whole: Array
    ) -> Array:
        """Rows × `columns`. Each of a few background rows comes with every order or, of many drivers, with two."""
        random, found = np.random.default_rng(0), np.zeros((len(x), len(columns)))
        few = np.linspace(0, len(self._x) - 1, 2 * _FEW + 1)[1::2].astype(int)
        ways = [(row, order) for row in few for order in _orders(len(columns), random)]
        known: dict[tuple[int, frozenset[int]], Array] = {}

        def value(row: int, own: frozenset[int]) -> Array:
            """With only these of the columns at their own values."""
            if len(own) == len(columns):
                return whole
            if (row, own) not in known:
                theirs, count = [column for at, column in enumerate(columns) if at not in own], len(x) if own else 1
                cells = self._model.cells(np.array(x[:count]), None if gaps is None else np.array(gaps[:count]))
                cells.x[:, theirs] = self._x[row, theirs]
                if cells.gaps is not None and self._gaps is not None:
                    cells.gaps[:, theirs] = self._gaps[row, theirs]
                known[row, own] = owner.part(cells, terms)
            return known[row, own]

        for row, order in ways:
            for step, at in enumerate(order):
                found[:, at] += value(row, frozenset(order[: step + 1])) - value(row, frozenset(order[:step]))
        return found / len(ways)


def _orders(count: int, random: np.random.Generator) -> list[tuple[int, ...]]:
    drawn = tuple(random.permutation(count).tolist())
    return list(permutations(range(count))) if count <= 3 else [drawn, drawn[::-1]]
