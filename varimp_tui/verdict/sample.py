"""The rows that a verdict rests on, in forms that are free of units. Each process builds them once."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.calendar import cycle_terms
from varimp_tui.core.losses import off_scale
from varimp_tui.core.responses import Classes
from varimp_tui.core.statistics import ranks_of
from varimp_tui.data.dataset import Dataset
from varimp_tui.data.repeats import log_combinations, repeated_rows
from varimp_tui.verdict.plan import Plan
from varimp_tui.verdict.shapes import (
    ABSENCE,
    CYCLES,
    Shapes,
    has_long_tail,
    shapes_of_category,
    shapes_of_number,
    standardised,
    wave,
    with_others,
)

MOST_ROWS = 8000
MOST_CELLS = 5_000_000
# However wide the table is, it keeps this many rows.
ENOUGH_ROWS = 1000
# Fewer groups than this cannot show how much their sums vary.
FEWEST_UNITS = 12


class Sample:
    """All rows of a small table, or some of a large one; `repeats` counts those left out as copies."""

    def __init__(self, data: Dataset, seed: int) -> None:
        # Two classes are the numbers 0 and 1, the rarer being 1 whatever its label. Formulas give log-odds.
        self.has_classes = isinstance(response := data.response, Classes)
        if isinstance(response, Classes):
            strata = response.ranks if data.strata is None else data.strata
            data = replace(data, y=response.ranks.astype(np.float64), classes=(), strata=strata)
        rows = _chosen_rows(data, seed)
        self.table_rows, self.repeats = data.rows, 0
        slipped = off_scale(data.y[rows])
        self.slips = data.origins_of(rows[slipped]).tolist()
        if len(rows) < data.rows or self.slips:
            data = data.take(rows[~slipped])
        if data.groups is None and data.weights is None and len(distinct := _without_repeats(data)) < data.rows:
            self.repeats = data.rows - len(distinct)
            data = data.take(distinct)
        self.data = data
        self.rows, self.width = data.x.shape
        self.weights = data.weights
        units = data.units()
        self.units = units if units is not None and units.max() + 1 >= min(FEWEST_UNITS, self.rows) else None
        self.positions = {name: position for position, name in enumerate(data.names)}
        self._shapes: dict[int, Shapes] = {}

    def target(self, plan: Plan) -> Array:
        return standardised(np.log(self.data.y) if plan.logarithmic else self.data.y)

    def in_units(self, plan: Plan, predicted: Array) -> Array:
        """Predictions of `target(plan)` as predictions of the target itself."""
        y = np.log(self.data.y) if plan.logarithmic else self.data.y
        line = standardised(y)
        values = y.min() + (np.clip(predicted, line.min(), line.max()) - line.min()) * (np.ptp(y) / np.ptp(line))
        if not plan.logarithmic:
            return values
        return np.exp(values) * (self.mean(self.data.y) / self.mean(np.exp(values)))

    def loss(self, predicted: Array) -> float:
        """The mean squared error of predictions of the target, as a share of its variance."""
        return self.mean(((self.data.y - predicted) / self.spread) ** 2)

    def mean(self, values: Array) -> float:
        return float(np.average(values, weights=self.weights))

    def variance(self, values: Array) -> float:
        return self.mean((values - self.mean(values)) ** 2)

    @cached_property
    def spread(self) -> float:
        """The target's standard deviation, even where its square would overflow."""
        line = standardised(self.data.y)
        return float(np.ptp(self.data.y) / np.ptp(line)) * self.variance(line) ** 0.5

    @cached_property
    def may_clip(self) -> bool:
        """Where one value fills much of the target, as with yes or no, the other values are no outliers."""
        return bool(np.unique(self.data.y, return_counts=True)[1].max() < 0.3 * self.rows)

    def is_category(self, column: int) -> bool:
        return self.data.inputs[column].kind == "category"

    def shapes(self, column: int) -> Shapes:
        if column not in self._shapes:
            values, cycles = np.array(self.data.x[:, column]), self.data.inputs[column].cycles
            shapes = shapes_of_category(values) if self.is_category(column) else shapes_of_number(values)
            if cycles:
                shapes = with_others(shapes, cycle_terms(values, cycles), CYCLES)
            if (gaps := self.gaps(column)) is not None:
                shapes = with_others(shapes, [gaps], ABSENCE, is_basic=True)
            self._shapes[column] = shapes
        return self._shapes[column]

    def gaps(self, column: int) -> Array | None:
        gaps = self.data.gaps
        return gaps[:, column] if gaps is not None and gaps[:, column].any() else None

    def is_plain(self, column: int) -> bool:
        """Whether its outlines show all that it could do alone."""
        return not (self.is_category(column) or self.data.inputs[column].cycles or self.gaps(column) is not None)

    def many_levels(self, column: int) -> Array | None:
        """The rows' levels, if there are too many for each to have a shape."""
        if not self.is_category(column):
            return None
        codes = self.data.x[:, column].astype(np.intp)
        return codes if np.count_nonzero(np.bincount(codes)) > max(2, len(self.shapes(column).costs)) else None

    @cached_property
    def ranks(self) -> Array:
        """Inputs × rows."""
        return np.array([ranks_of(column) for column in self.data.x.T], dtype=np.float32)

    @cached_property
    def outlines(self) -> Array:
        """A line and two waves of every input, 3 × inputs × rows: enough to screen thousands at once."""
        lines = standardised(np.array(self.data.x.T)).astype(np.float32)
        lines = np.where(has_long_tail(lines)[:, None], standardised(self.ranks), lines)
        return np.array([lines, wave(self.ranks, 2), wave(self.ranks, 3)])


def sample_of(data: Dataset, plan: Plan) -> Sample:
    return data.derived(("verdict sample", plan.seed), lambda: Sample(data, plan.seed))


def _chosen_rows(data: Dataset, seed: int) -> Array:
    count = min(data.rows, MOST_ROWS, max(ENOUGH_ROWS, MOST_CELLS // len(data.inputs)))
    if data.ordered or count == data.rows:
        return np.arange(count) * data.rows // count
    return np.sort(np.random.default_rng(seed).choice(data.rows, count, replace=False))


def _without_repeats(data: Dataset) -> Array:
    """The first of each set of identical rows, unless the values are so coarse that rows could agree by chance."""
    repeats = repeated_rows([data.y, *data.x.T], data.rows)
    by_chance = not len(repeats) or log_combinations(data.x) <= 2 * np.log(data.rows)
    return np.delete(np.arange(data.rows), [] if by_chance else repeats)
