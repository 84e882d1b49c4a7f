"""The rows that a verdict rests on, in forms that are free of units. Each process builds them once."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.losses import off_scale
from varimp_tui.data.dataset import Dataset
from varimp_tui.data.repeats import log_combinations, repeated_rows
from varimp_tui.verdict.plan import Plan
from varimp_tui.verdict.shapes import (
    Shapes,
    has_long_tail,
    ranks_of,
    shapes_of_category,
    shapes_of_number,
    standardised,
    wave,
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
        rows = _chosen_rows(data, seed)
        self.table_rows, self.repeats = data.rows, 0
        slipped = off_scale(data.y[rows])
        self.slips = data.origins_of(rows[slipped]).tolist()
        if len(rows) < data.rows or self.slips:
            data = data.take(rows[~slipped])
        if data.groups is None and len(distinct := _without_repeats(data)) < data.rows:
            self.repeats = data.rows - len(distinct)
            data = data.take(distinct)
        self.data = data
        self.rows, self.width = data.x.shape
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
        return np.exp(values) * (self.data.y.mean() / np.exp(values).mean())

    def loss(self, predicted: Array) -> float:
        """The mean squared error of predictions of the target, as a share of its variance."""
        return float(np.mean(((self.data.y - predicted) / self.spread) ** 2))

    @cached_property
    def spread(self) -> float:
        """The target's standard deviation, even where its square would overflow."""
        return float(np.ptp(self.data.y) / np.ptp(standardised(self.data.y)))

    @cached_property
    def may_clip(self) -> bool:
        """Where one value fills much of the target, as with yes or no, the other values are no outliers."""
        return bool(np.unique(self.data.y, return_counts=True)[1].max() < 0.3 * self.rows)

    def is_category(self, column: int) -> bool:
        return self.data.inputs[column].kind == "category"

    def shapes(self, column: int) -> Shapes:
        if column not in self._shapes:
            make = shapes_of_category if self.is_category(column) else shapes_of_number
            self._shapes[column] = make(np.array(self.data.x[:, column]))
        return self._shapes[column]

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
