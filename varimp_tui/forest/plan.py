"""From a dataset and settings to what the kernels need, and the defaults that depend on the table."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.responses import Numbers
from varimp_tui.core.settings.forest import ForestSettings
from varimp_tui.data.dataset import Dataset
from varimp_tui.forest.aspects import aspects_of
from varimp_tui.forest.coding import CodedTarget, Coding, coding_of
from varimp_tui.forest.growth import Bagging, Batch, Rule, grow_batch
from varimp_tui.forest.permutation import Scores, Shuffle, score_batch
from varimp_tui.forest.ranks import RankedTable, rank_table
from varimp_tui.forest.splits import CLEARLY

# See `tree_effort`: about what one core does, and what a default forest may take.
VISITS_A_SECOND, _DEFAULT_FOREST_EFFORT = 5e8, 1e9
# Small enough that a worker seldom waits long for the last batch of another.
_BATCH_EFFORT = 4e7
# On so many rows, a tree's shuffle score varies far less than it does from tree to tree.
_SHUFFLED_ROWS = 10_000
# The votes of a batch must fit in a byte.
_MOST_TREES_IN_BATCH = 250
# The lightest rows that together hold this share of the weight get no leaves of their own.
_NEGLIGIBLE = 0.02


@dataclass(frozen=True)
class ForestPlan:
    """A forest ready to be grown."""

    table: RankedTable
    target: CodedTarget
    coding: Coding
    bagging: Bagging
    rule: Rule

    def grow(self, seeds: Array) -> Batch:
        return grow_batch(self.table, self.target, self.bagging, self.rule, seeds)

    def score(self, batch: Batch, shuffle: Shuffle, seeds: Array) -> Scores:
        """Of a tall table, each binned tree shuffles only a sample of its own of the rows that it left out."""
        given = self.table, self.target, self.bagging.rows
        share = _SHUFFLED_ROWS / max(len(self.bagging.rows) - self.bagging.capacity, 1)
        if share > 0.5 or not self.rule.is_binned or not shuffle.groups:
            return score_batch(batch, *given, shuffle, seeds)
        drawn = [np.random.default_rng(seed).random(len(self.bagging.rows), np.float32) < share for seed in seeds]
        shuffled = score_batch(batch._replace(left_out=batch.left_out & drawn), *given, shuffle, seeds)
        plain = score_batch(batch, *given, Shuffle.of_none(self.table.inputs), seeds)
        return shuffled._replace(total=plain.total, votes=plain.votes)


def make_plan(
    data: Dataset,
    settings: ForestSettings,
    rows: Array | None = None,
    columns: Sequence[int] | Array | None = None,
    response: Array | None = None,
) -> ForestPlan:
    is_binned = settings.splits == "binned"
    table = data.derived(
        ("forest.ranks", is_binned), lambda: rank_table(data.x, levels_of(data), data.gaps, aspects_of(data), is_binned)
    )
    if columns is not None:
        table = table.select(np.asarray(columns, dtype=np.intp))
    used = np.arange(data.rows, dtype=np.uint32)[slice(None) if rows is None else rows]
    wanted = data.response if response is None else Numbers(np.asarray(response, dtype=np.float64), data.weights)
    coding = coding_of(wanted if rows is None else wanted.take(used))
    target = CodedTarget(coding.coded(wanted), np.array([] if data.weights is None else data.weights), coding.classes)
    bagging = _bagging(used, data.units(), settings)
    one, candidates = _weight_of_one_row(data.weights), _candidates_by_depth(table.inputs, bagging, settings)
    rule = Rule(min(settings.leaf_size, bagging.capacity) * one * CLEARLY, one / 2, candidates, is_binned)
    return ForestPlan(table, target, coding, bagging, rule)


def _weight_of_one_row(weights: Array | None) -> float:
    """The least weight that matters, so that counts act as repeated rows do, and weights near 0 as 0 does."""
    if weights is None:
        return 1.0
    rising = np.sort(weights)
    negligible = np.searchsorted(np.cumsum(rising), _NEGLIGIBLE * weights.sum())
    # A few very heavy rows must not make all the others negligible.
    return float(rising[min(negligible, len(rising) - math.isqrt(len(rising)))])


def levels_of(data: Dataset) -> Array:
    """For each input, its number of levels; 0 unless it is a category."""
    return np.array([len(column.levels) if column.kind == "category" else 0 for column in data.inputs], np.int64)


def with_candidates(data: Dataset, settings: ForestSettings) -> ForestSettings:
    """For classes the default is Breiman's: the root of the number of inputs."""
    if settings.candidates or not data.classes:
        return settings
    return settings.model_copy(update={"candidates": round(len(data.inputs) ** 0.5)})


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
