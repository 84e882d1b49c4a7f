"""The rows that a verdict rests on, and their inputs in forms that are free of units."""

from __future__ import annotations

from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.calendar import cycle_terms
from varimp_tui.core.losses import off_scale
from varimp_tui.core.responses import Classes
from varimp_tui.core.statistics import ranks_of_lines
from varimp_tui.data.dataset import Dataset
from varimp_tui.data.repeats import log_combinations, repeated_rows
from varimp_tui.verdict import shapes
from varimp_tui.verdict.shapes import Shapes, standardised

MOST_ROWS = 8000
MOST_CELLS = 5_000_000
# However wide the table is, it keeps this many rows.
ENOUGH_ROWS = 1000
# Fewer groups than this cannot show how much their sums vary.
FEWEST_UNITS = 12
# A cell is wild if it lies this many times the 2% to 98% range beyond that range.
FENCE = 5
_GUESSES_KEPT = 32


class Rows(NamedTuple):
    """All rows of a small table, or some of a large one."""

    kept: Array
    # Left out, because the target is off the scale of all other rows.
    slips: Array
    # How many were left out as copies.
    repeats: int


def rows_of(data: Dataset, seed: int) -> Rows:
    def choose() -> Rows:
        count = min(data.rows, MOST_ROWS, max(ENOUGH_ROWS, MOST_CELLS // len(data.inputs)))
        rows = np.arange(count) * data.rows // count
        if not data.ordered:
            rows = np.sort(np.random.default_rng(seed).choice(data.rows, count, replace=False))
        slipped = np.zeros(count, bool) if data.classes else off_scale(data.y[rows])
        repeats = _copies(data.take(rows[~slipped]))
        return Rows(np.delete(rows[~slipped], repeats), rows[slipped], len(repeats))

    return data.derived(("verdict rows", seed), choose)


def _copies(data: Dataset) -> Array:
    """The rows that repeat an earlier one, unless the values are so coarse that rows could agree by chance."""
    repeats = repeated_rows([data.y, *data.x.T], data.rows)
    by_chance = not len(repeats) or log_combinations(data.x) <= 2 * np.log(data.rows)
    return repeats[:0] if by_chance or data.weights is not None else repeats


def sample_of(data: Dataset, seed: int) -> Sample:
    return data.derived(("verdict sample", seed), lambda: Sample(data.take(rows_of(data, seed).kept)))


def folds_of(data: Dataset, seed: int, count: int) -> Array:
    """For each row of the sample, the fold that the symbolic search left it out in."""
    return data.folds(count, seed)[rows_of(data, seed).kept]


class Sample:
    """Nothing here but `target` depends on the target, so training and test rows may share the rest."""

    def __init__(self, data: Dataset) -> None:
        self.data, self.weights = data, data.weights
        self.rows, self.width = data.x.shape
        units = data.units()
        self.units = units if units is not None and units.max() + 1 >= min(FEWEST_UNITS, self.rows) else None
        self.positions = {name: position for position, name in enumerate(data.names)}
        # What a target of numbers is divided by, so that no square overflows.
        self.unit = 1.0 if data.classes else float(np.abs(data.y).max()) or 1.0
        self._shapes: dict[int, Shapes] = {}
        self._ties: dict[int, Array] = {}
        self._explained: dict[tuple[int, int], float] = {}
        self._waves: dict[int, Array] = {}
        # The formulas met so far, by their text.
        self.formulas: dict[str, Any] = {}
        self._regression = lru_cache(2)(self._regression_on)
        self.guessed = lru_cache(_GUESSES_KEPT)(self._guess)

    @property
    def labels(self) -> list[int | None]:
        """The classes that are each told from the rest, commonest first: of two, only the rarer."""
        if not isinstance(response := self.data.response, Classes):
            return [None]
        return response.order.tolist()[len(response.labels) == 2 :]

    @property
    def unusual_rows(self) -> int:
        """How many lack the target's commonest value."""
        return self.rows - int(np.unique(self.data.y, return_counts=True)[1].max())

    def target(self, label: int | None) -> Array:
        return self.data.y / self.unit if label is None else (self.data.y == label).astype(float)

    def mean(self, values: Array) -> float:
        return float(np.average(values, weights=self.weights))

    def is_category(self, column: int) -> bool:
        return self.data.inputs[column].kind == "category"

    def shapes(self, column: int) -> Shapes:
        if column not in self._shapes:
            values, cycles = self._tame[column], self.data.inputs[column].cycles
            found = shapes.of_category(values) if self.is_category(column) else shapes.of_number(values)
            self._shapes[column] = shapes.with_cycles(found, cycle_terms(values, cycles)) if cycles else found
        return self._shapes[column]

    def gaps(self, column: int) -> Array | None:
        gaps = self.data.gaps
        return gaps[:, column] if gaps is not None and gaps[:, column].any() else None

    def seen(self, columns: list[int]) -> Array:
        """The rows that have the first of these inputs, and each further one that leaves a third of those rows."""
        seen, fewest = np.ones(self.rows, bool), 0.0
        for column in columns:
            if (gaps := self.gaps(column)) is not None and (seen & ~gaps).sum() >= fewest:
                seen = seen & ~gaps
            fewest = fewest or seen.sum() / 3
        return seen

    @cached_property
    def is_plain(self) -> Array:
        """For each input, whether its outlines show all that it could do alone."""
        is_special = np.array([column.kind == "category" or bool(column.cycles) for column in self.data.inputs])
        return ~is_special if self.data.gaps is None else ~is_special & ~self.data.gaps.any(axis=0)

    def curves(self, column: int) -> Array:
        """Its first shapes, as many as the rows can bear."""
        return self.shapes(column).values[: max(1, min(9, self.rows // 8))]

    def explains(self, column: int, other: int) -> float:
        """About the share of the other input's first shapes that this one's curves explain."""
        if (column, other) not in self._explained:
            products = self.curves(column) @ self.shapes(other).values[:3].T / self.rows
            self._explained[column, other] = float((products**2).mean(axis=1).sum())
        return self._explained[column, other]

    def many_levels(self, column: int) -> Array | None:
        """The rows' levels, if there are too many for each to have a shape."""
        if not self.is_category(column):
            return None
        codes = self.data.x[:, column].astype(np.intp)
        return codes if np.count_nonzero(np.bincount(codes)) > max(2, len(self.shapes(column).costs)) else None

    def ties(self, column: int) -> Array:
        """For every input, the adjusted R² of its regression on the shapes of this one."""
        if column not in self._ties:
            lines = self.outlines[0]
            span = shapes.orthonormal(np.vstack([self.shapes(column).values, lines[column]])).astype(np.float32)
            unexplained = 1 - ((span @ lines.T) ** 2).sum(axis=0) / self.rows
            self._ties[column] = np.clip(1 - unexplained * self.rows / max(self.rows - len(span), 1), 0, 1)
        return self._ties[column]

    def waves(self, half_periods: int) -> Array:
        """Inputs × rows."""
        if half_periods not in self._waves:
            self._waves[half_periods] = shapes.wave(self.ranks, half_periods)
        return self._waves[half_periods]

    def _guess(self, column: int, known: tuple[int, ...]) -> Array:
        """The input if it is known, and otherwise its regression on those that are, so that a twin takes its place."""
        values = self.data.x[:, column]
        if column in known:
            return values
        if self.is_category(column):
            return np.full(self.rows, np.bincount(values.astype(int)).argmax(), dtype=float)
        (lines, products), mean = self._regression(known), values.mean()
        return (mean + np.linalg.solve(products, lines @ (values - mean)) @ lines).clip(values.min(), values.max())

    def _regression_on(self, known: tuple[int, ...]) -> tuple[Array, Array]:
        lines = np.array([self.shapes(column).values[0] for column in known])
        return lines, lines @ lines.T + 1e-10 * np.eye(len(known))

    @cached_property
    def ranks(self) -> Array:
        """Inputs × rows."""
        return ranks_of_lines(self._tame).astype(np.float32)

    @cached_property
    def outlines(self) -> Array:
        """A line and two waves of every input, 3 × inputs × rows: enough to screen thousands at once."""
        lines = standardised(self._tame).astype(np.float32)
        lines = np.where(shapes.has_long_tail(lines)[:, None], standardised(self.ranks), lines)
        return np.array([lines, shapes.wave(self.ranks, 2), shapes.wave(self.ranks, 3)])

    @cached_property
    def _tame(self) -> Array:
        """Inputs × rows, with the median in place of a wild cell, which would pin any line through it."""
        x = self.data.x.T
        low, middle, high = np.quantile(x, [0.02, 0.5, 0.98], axis=1, method="nearest", keepdims=True)
        is_wild = np.maximum(x / 2 - high / 2, low / 2 - x / 2) / FENCE > high / 2 - low / 2
        is_number = np.array([[column.kind == "number"] for column in self.data.inputs])
        return np.where(is_wild & is_number & (high > low), middle, x)
