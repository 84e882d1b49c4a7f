"""From a dataset and settings to what the kernels need, and the defaults that depend on the table."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.settings.forest import ForestSettings
from varimp_tui.data.dataset import Dataset
from varimp_tui.forest.growth import Bagging, Batch, Rule, grow_batch
from varimp_tui.forest.permutation import Scores, Shuffle, score_batch
from varimp_tui.forest.ranks import RankedTable, rank_table

# See `tree_effort`. A core makes some 300 million visits a second.
_DEFAULT_FOREST_EFFORT = 1e9
# Small enough that a worker seldom waits long for the last batch of another.
_BATCH_EFFORT = 4e7
# The votes of a batch must fit in a byte.
_MOST_TREES_IN_BATCH = 250


@dataclass(frozen=True)
class ForestPlan:
    """A forest ready to be grown. The kernels see the response as `(y - centre) / scale`."""

    table: RankedTable
    y: Array
    centre: float
    scale: float
    bagging: Bagging
    rule: Rule

    def grow(self, seeds: Array) -> Batch:
        return grow_batch(self.table, self.y, self.bagging, self.rule, seeds)

    def score(self, batch: Batch, shuffle: Shuffle, seeds: Array) -> Scores:
        return score_batch(batch, self.table, self.y, self.bagging.rows, shuffle, seeds)


def make_plan(
    data: Dataset,
    settings: ForestSettings,
    rows: Array | None = None,
    columns: Sequence[int] | Array | None = None,
    response: Array | None = None,
) -> ForestPlan:
    table = data.derived("forest.ranks", lambda: rank_table(data.x, levels_of(data)))
    if columns is not None:
        table = table.select(np.asarray(columns, dtype=np.intp))
    used = np.arange(data.rows, dtype=np.uint32)[slice(None) if rows is None else rows]
    y = np.asarray(data.y if response is None else response, dtype=np.float64)
    centre, scale = centre_and_scale(y[used])
    bagging = _bagging(used, data.units(), settings)
    rule = Rule(min(settings.leaf_size, bagging.capacity), _candidates_by_depth(len(table.levels), bagging, settings))
    return ForestPlan(table, (y - centre) / scale, centre, scale, bagging, rule)


def levels_of(data: Dataset) -> Array:
    """For each input, its number of levels; 0 unless it is a category."""
    return np.array([len(column.levels) if column.kind == "category" else 0 for column in data.inputs], np.int64)


def centre_and_scale(y: Array) -> tuple[float, float]:
    """The median, since an outlier would drag the mean away from the rest and cost their leaves precision."""
    centre = float(np.partition(y, len(y) // 2)[len(y) // 2])
    return centre, float(np.abs(y - centre).max()) or 1.0


def candidate_count(inputs: int, settings: ForestSettings) -> int:
    return min(inputs, settings.candidates or max(1, round(inputs / 3)))


def tree_count(rows: int, inputs: int, settings: ForestSettings) -> int:
    """As set, or else the thesis's 1000, falling to 50 as trees get dearer."""
    affordable = _DEFAULT_FOREST_EFFORT / tree_effort(rows, inputs, settings)
    # With many inputs and few rows, each tree meets few of the inputs, and a ranking needs all the more trees.
    needed = 1000 * min(1, inputs / rows)
    return settings.trees or min(1000, 50 * max(1, int(max(affordable, needed) / 50)))


def batch_size(rows: int, inputs: int, settings: ForestSettings) -> int:
    """The trees that take a fraction of a second, or one."""
    return max(1, min(_MOST_TREES_IN_BATCH, int(_BATCH_EFFORT / tree_effort(rows, inputs, settings))))


def tree_effort(rows: int, inputs: int, settings: ForestSettings) -> float:
    """Visits of one candidate input to one row of one node. A shuffle costs about as much as trying four inputs."""
    return (
        rows * math.log2(rows + 1) * (settings.in_bag * candidate_count(inputs, settings) + 4 * settings.permutations)
    )


def _bagging(rows: Array, units: Array | None, settings: ForestSettings) -> Bagging:
    if units is None:
        unit_of, sizes = np.arange(len(rows)), np.ones(len(rows), np.int64)
    else:
        _, unit_of, sizes = np.unique(units[rows], return_inverse=True, return_counts=True)
    draws = max(1, round(settings.in_bag * len(sizes)))
    if settings.in_bag < 1:
        draws = max(1, min(draws, len(sizes) - 1))
    # With replacement a large group can be drawn again and again, but hardly ever past eight times the table.
    capacity = min(draws * int(sizes.max()), len(rows) * (8 if settings.replace else 1))
    return Bagging(rows, unit_of.astype(np.uint32), len(sizes), draws, settings.replace, capacity)


def _candidates_by_depth(inputs: int, bagging: Bagging, settings: ForestSettings) -> Array:
    """Growing (thesis §8.2), the set is one input at the root and whole halfway down a balanced tree."""
    full = candidate_count(inputs, settings)
    if not settings.grow_candidates:
        return np.array([full], np.int64)
    steps = max(1, round(math.log2(max(1, bagging.capacity / settings.leaf_size)) / 2))
    return np.rint(np.linspace(1, full, steps + 1)).astype(np.int64)
