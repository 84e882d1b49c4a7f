"""The best split of a category: a cut in the order of its levels' means (Fisher, 1958).

Among many levels some order always fits, so the score is that of the means after James and Stein's shrinkage, which
takes away what chance would give. An idle category then wins no more splits than an idle number.
"""

from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.jit import step, whole_step
from varimp_tui.forest.intrinsics import signed
from varimp_tui.forest.ranks import RankedTable
from varimp_tui.forest.scan import Node, Scan, best_class_cut, order_by_buckets
from varimp_tui.forest.splits import Split, SplitSearch, count_levels, sum_of_squares


class Levels(NamedTuple):
    """Scratch space."""

    # For each level, the sums of its rows' weights and pulls. All zero between uses.
    sums: Array
    # The levels found in a node, their mean pulls, and a copy of `present` for the best split so far.
    present: Array
    means: Array
    chosen: Array


def make_levels(table: RankedTable) -> Levels:
    most = int(table.levels.max())
    return Levels(np.zeros((most, 2)), np.empty(most + 1, np.uint32), np.empty(most), np.empty(most, np.uint32))


@whole_step
def best_by_levels(
    search: SplitSearch, scan: Scan, levels: Levels, ranks: Array, rows: Array, node: Node, bar: float
) -> Split:
    """The levels of the lighter side are `levels.present[split.below : split.above]`. The column is left 0."""
    sums = levels.sums
    if node.is_weighted:
        found = _weigh_levels(search.pulls, scan.masses, ranks, rows, levels)
    else:
        found = count_levels(search, ranks, rows, levels.present, sums)
    present, between = levels.present[:found], 0.0
    for level in present:
        levels.means[level] = sums[level, 1] / sums[level, 0]
        between += sums[level, 1] * levels.means[level]
    shrinkage = 1.0 * (found == 2)
    if found > 2 and (node.is_mixed or between > bar * node.mass):
        by_chance = (found - 2) * sum_of_squares(search.pulls[: len(rows)]) / node.mass * len(rows) / (len(rows) - 1)
        shrinkage = (1 - by_chance / between) ** 2 if between > by_chance > 0 else 0.0
    top, cut = 0.0, 0
    # No cut of the pulls scores more than all of the variance between levels.
    if shrinkage > 0 and (node.is_mixed or shrinkage * between > bar * node.mass):
        _sort_by(present, levels.means)
        top, cut = (
            _cut_classes(search, scan, present, levels.means, ranks, rows, node)
            if node.is_mixed
            else _cut(present, sums, node)
        )
    left = 0.0
    for place in range(found):
        left += sums[present[place], 0] * (place < cut)
        sums[present[place], 0] = sums[present[place], 1] = 0.0
    first, last = (0, cut) if 2 * left <= node.mass else (cut, found)
    return Split(top * shrinkage * (cut > 0), signed(0), signed(first), signed(last))


@step
def _weigh_levels(pulls: Array, masses: Array, ranks: Array, rows: Array, levels: Levels) -> int:
    """As `count_levels`, with weights for counts."""
    found = 0
    for place in range(len(rows)):
        level = ranks[rows[place]]
        levels.present[np.uint64(found)] = level
        found += levels.sums[level, 0] == 0
        levels.sums[level, 0] += masses[place]
        levels.sums[level, 1] += pulls[place]
    return found


@step
def _cut(present: Array, sums: Array, node: Node) -> tuple[float, int]:
    """The highest score, and how many levels it sends left."""
    top, cut, pull, mass = 0.0, 0, 0.0, 0.0
    for place in range(1, len(present)):
        mass, pull = mass + sums[present[place - 1], 0], pull + sums[present[place - 1], 1]
        product = mass * (node.mass - mass)
        if product > node.least_product and pull * pull > top * product:
            top, cut = pull * pull / product, place
    return top, cut


@step
def _cut_classes(
    search: SplitSearch, scan: Scan, present: Array, spare: Array, ranks: Array, rows: Array, node: Node
) -> tuple[float, int]:
    """The order is that for one class against the rest, and the cut is the best for all classes."""
    for place in range(len(present)):
        spare[present[place]] = place
    for place in range(len(rows)):
        search.ranks[place] = search.bucket_of[place] = np.uint32(spare[ranks[rows[place]]])
    order = scan.order[: len(rows)]
    order_by_buckets(search, order, len(present))
    top, left = best_class_cut(scan, order, node, 0.0)
    return top, signed(order[left] >> np.uint64(32))


@step
def _sort_by(items: Array, keys: Array) -> None:
    """Shell sort, which needs no memory."""
    gap = len(items)
    while gap > 1:
        gap = gap // 3 + 1 if gap > 2 else 1
        for end in range(gap, len(items)):
            item, place = items[end], end
            while place >= gap and keys[items[place - gap]] > keys[item]:
                items[place] = items[place - gap]
                place -= gap
            items[place] = item
