"""The settings that may be tried: within the rows' ranges, in their steps, and with a mixture's sum."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from itertools import permutations

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.errors import FormulaError
from varimp_tui.core.results.effects import Place
from varimp_tui.data.dataset import Dataset
from varimp_tui.data.mixtures import Mixture, fixed_sums
from varimp_tui.data.prepare.recipe import BLANK, Recipe
from varimp_tui.expression.evaluation import evaluate
from varimp_tui.prediction.novelty import Neighbours
from varimp_tui.syntax.parser import parse
from varimp_tui.syntax.tree import Expression, variables

# A number is set to about so many steps of its range, at the least.
_FINENESS = 200
# A mixture's sum keeps this share of the rows on either side of it.
_UNUSUAL_SUMS = 0.02
# One input stays below another if fewer than one row in so many has it otherwise.
_ROWS_FOR_ORDER = 100
_MOST_ROWS, _MOST_CELLS = 1500, 500_000
Bounds = Iterable[tuple[int, float, float]]


class Region:
    """Every `x` has rows of all inputs. `columns` are those that are set, of which `bounds` may narrow some.

    They are the `wanted` ones, the other parts of their mixtures, and what derived ones are made of.
    """

    def __init__(self, data: Dataset, recipe: Recipe, wanted: Collection[int], bounds: Bounds = ()) -> None:
        self.data, self._recipe = data, recipe
        self._derived = _derived(data, recipe)
        columns = [*wanted, *self.sources(wanted)]
        self._mixtures = [self._mixture(parts) for parts, _ in fixed_sums(data, columns)]
        columns += [part for mixture in self._mixtures for part in mixture.parts]
        self.columns = [column for column in dict.fromkeys(columns) if column not in self._derived]
        self.watched = [column for column in dict.fromkeys(columns) if not data.inputs[column].is_time]
        self._neighbours: dict[bool, Neighbours] = {}
        self.tried = np.array([data.x.min(axis=0), data.x.max(axis=0)])
        self.low, self.high = self.tried.copy()
        self._steps = {column: self._step(column) for column in self.columns}
        self._levels = {column: self._choices(column) for column in self.columns if not self._steps[column]}
        for column, low, high in bounds:
            self.low[column], self.high[column] = np.clip([low, high], self.low[column], self.high[column])

    @property
    def free(self) -> list[int]:
        return [column for column in self.columns if self.low[column] < self.high[column]]

    def sources(self, columns: Iterable[int]) -> list[int]:
        """These inputs, with each derived one replaced by those that it is made of."""
        found = list(columns)
        for column in reversed(self._derived):
            found += [*map(self.data.names.index, variables(self._derived[column]))] * (column in found)
        return [column for column in dict.fromkeys(found) if column not in self._derived]

    def is_category(self, column: int) -> bool:
        return self.data.inputs[column].kind == "category"

    def is_coarse(self, column: int) -> bool:
        """Whether it is kept whole, where its range would call for finer steps."""
        return bool(self._steps[column] == 1 and 1 < np.ptp(self.tried[:, column]) < _FINENESS)

    def rows(self) -> Array:
        """Some of the table's, as they are."""
        most = min(_MOST_ROWS, max(_MOST_CELLS // len(self.low), 100))
        return np.array(self.data.x[np.random.default_rng(0).permutation(self.data.rows)[:most]], order="C")

    def grid(self, column: int, count: int) -> Array:
        """Up to about so many values that it may take, in rising order; of a category, all."""
        low, high = self.low[column], self.high[column]
        if self.is_category(column):
            return np.unique(np.clip(self._levels[column], low, high))
        return np.unique(self._snapped(column, np.linspace(low, high, count)))

    def allowed(self, x: Array) -> Array:
        """The nearest settings that may be tried."""
        x = x.copy()
        for column in self.columns:
            x[:, column] = self._snapped(column, x[:, column])
        return self._followed(x, ())

    def along(self, point: Array, column: int, values: Array, held: Collection[int] = ()) -> Array:
        """With one setting at each of these values. Its mixture is made up by the parts that are not `held`."""
        x = np.tile(point, (len(values), 1))
        x[:, column] = values
        return self._followed(x, {column, *held})

    def _followed(self, x: Array, fixed: Collection[int]) -> Array:
        for mixture in self._mixtures:
            parts = [part for part in self.free if part in mixture.parts and part not in fixed]
            sums = x[:, mixture.parts].sum(axis=1)
            if (rows := np.abs(sums - np.clip(sums, mixture.least, mixture.most)) > 1e-9 * mixture.most).any():
                x[rows] = self._made_up(x[rows], mixture, parts)
        for column, tree in self._derived.items():
            x[:, column] = np.nan_to_num(evaluate(tree, x, self.data.inputs), nan=1e150)
        return x

    def strangeness(self, x: Array, close: bool = False) -> Array:
        """0 for settings that are like the table's rows, or `close` to one, and more the further they lie."""
        if close not in self._neighbours:
            self._neighbours[close] = Neighbours(self.data, self.watched, close)
        found = self._neighbours[close].excess(x)
        for parts, least, most in self._mixtures:
            sums = x[:, parts].sum(axis=1)
            found += np.maximum(np.maximum(least - sums, sums - most) / most - 1e-3, 0)
        for lesser, greater in self._orders:
            found += np.maximum(x[:, lesser] - x[:, greater], 0) / np.ptp(self.tried[:, greater])
        for column in self._derived.keys() & self.watched:
            low, high = self.tried[:, column]
            found += np.maximum(np.maximum(low - x[:, column], x[:, column] - high) / (high - low or 1.0) - 1e-9, 0)
        return found

    def completed(self, x: Array) -> Array:
        """With the inputs that are not set as in the most similar row, so that they go with the settings."""
        rows, scales = self.rows(), np.maximum(np.ptp(self.tried, axis=0), 1e-300)[self.columns]
        nearest = [np.abs((rows - point)[:, self.columns] / scales).sum(axis=1).argmin() for point in x]
        found = rows[nearest]
        found[:, self.columns] = x[:, self.columns]
        for column, tree in self._derived.items():
            found[:, column] = evaluate(tree, found, self.data.inputs)
        return found

    def place(self, column: int, value: float) -> Place:
        """A label, a date or a number."""
        step = self._recipe.inputs[column]
        if step.levels:
            return step.levels[round(value)]
        if step.date_format:
            from varimp_tui.data.prepare.inverse import cell_text

            return cell_text(step, value)
        return float(f"{value:.12g}")

    @cached_property
    def _orders(self) -> list[tuple[int, int]]:
        """Pairs whose ranges overlap, yet whose first is seldom greater: a house is built before it is rebuilt."""
        x = self.rows()
        numbers = [column for column in self.watched if not self.is_category(column) and np.ptp(x[:, column])]
        return [
            (one, other)
            for one, other in permutations(numbers if len(x) >= _ROWS_FOR_ORDER else (), 2)
            if np.mean(x[:, one] > x[:, other]) < 1 / _ROWS_FOR_ORDER < np.mean(x[:, one] > x[::-1, other]) / 10
        ]

    def _known(self, column: int) -> Array:
        data = self.data
        return data.x[:, column] if data.gaps is None else data.x[~data.gaps[:, column], column]

    def _step(self, column: int) -> float:
        """0 for an input that can take only the values that it has."""
        (low, high), values = self.tried[:, column], self._known(column)
        if self.data.inputs[column].kind != "number" or low == high:
            return 0.0
        fine = 10.0 ** math.floor(math.log10((high / 2 - low / 2) / (_FINENESS / 2)))
        # The levels of a design that is coded from -1 to 1 stand for a quantity.
        return fine if (values % 1).any() or low == -high else max(fine, 1.0)

    def _choices(self, column: int) -> Array:
        values, levels = np.unique(self._known(column)), self.data.inputs[column].levels
        return values[values != levels.index(BLANK)] if BLANK in levels and len(values) > 1 else values

    def _snapped(self, column: int, values: Array) -> Array:
        low, high = self.low[column], self.high[column]
        if step := self._steps[column]:
            if step == 1 and math.ceil(low) <= high:
                low, high = math.ceil(low), math.floor(high)
            return np.clip(np.round(np.clip(values, low, high), -round(math.log10(step))), low, high)
        levels = self._levels[column]
        levels = levels[inside] if (inside := (low <= levels) & (levels <= high)).any() else levels
        return levels[np.searchsorted((levels[1:] + levels[:-1]) / 2, values)]

    def _mixture(self, parts: list[int]) -> Mixture:
        data = self.data
        sums = data.x[:, parts].sum(axis=1)[slice(None) if data.gaps is None else ~data.gaps[:, parts].any(axis=1)]
        return Mixture(parts, *np.quantile(sums, [_UNUSUAL_SUMS, 1 - _UNUSUAL_SUMS]).tolist())

    def _made_up(self, x: Array, mixture: Mixture, parts: list[int]) -> Array:
        """Each of these parts gives or takes in proportion to its room. Then any takes what rounding has left."""

        def lacking() -> Array:
            sums = x[:, mixture.parts].sum(axis=1)
            return np.clip(sums, mixture.least, mixture.most) - sums

        wanted = lacking()[:, None]
        room = np.where(wanted > 0, self.high[parts] - x[:, parts], x[:, parts] - self.low[parts])
        x[:, parts] += wanted * room / np.maximum(room.sum(axis=1, keepdims=True), 1e-300)
        for part in parts:
            x[:, part] = self._snapped(part, x[:, part])
        for part in parts:
            x[:, part] = self._snapped(part, x[:, part] + lacking())
        return x


def circumstances(data: Dataset, columns: Iterable[int]) -> Mapping[int, float]:
    """Of these inputs, those that nobody sets: a log's time at its end, and one that is adjusted for at its middle."""
    found = {}
    for column in columns:
        if (own := data.inputs[column]).is_time:
            found[column] = float(data.x[:, column].max())
        elif own.is_adjusted:
            found[column] = typical(data, column)
    return found


def typical(data: Dataset, column: int) -> float:
    """The commonest level, or the median."""
    values = data.x[:, column]
    if data.inputs[column].kind == "category":
        return float(np.bincount(values.astype(int)).argmax())
    return float(np.quantile(values, 0.5, method="lower"))


def _derived(data: Dataset, recipe: Recipe) -> dict[int, Expression]:
    """The inputs that are plain formulas of other inputs, each after those that it uses."""
    found = {}
    for name, formula in recipe.derived.items():
        with suppress(FormulaError):
            if name in data.names and "lag" not in formula:
                found[data.names.index(name)] = parse(formula, data.names)
    return found
