"""From the ranks on either side of each split to its threshold (thesis Eq. 3.1), and back to a rank.

Rows out of the bag may lie between those two ranks, so the threshold is looked up among the column's values.
"""

from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.jit import kernel, step
from varimp_tui.forest.intrinsics import when
from varimp_tui.forest.ranks import MOST_RANKS, RankedTable
from varimp_tui.forest.trees import LEAF, Trees

# Binary searches that advance together, so that their waits for memory overlap.
_BLOCK = 128
# On a grid, rows lie on the midpoint. They must go right however it is rounded, or the input's units would matter.
_ON_MIDPOINT = 1e-4


class _Searches(NamedTuple):
    node: Array
    # The last value below `sought` is among the `span` values from `first` on.
    first: Array
    span: Array
    sought: Array


def place_thresholds(trees: Trees, cut: Array, table: RankedTable) -> None:
    """On entry, a split on a number has the rank below it as its `value` and the rank above it as its `cut`."""
    node, first, span = np.empty((3, _BLOCK), np.uint64)
    searches = _Searches(node, first, span, sought=np.empty(_BLOCK))
    _place(trees, cut, table, searches)


@kernel
def _place(trees: Trees, cut: Array, table: RankedTable, searches: _Searches) -> None:
    for start in range(0, len(trees.column), _BLOCK):
        count = 0
        for node in range(start, min(start + _BLOCK, len(trees.column))):
            searches.node[count] = node
            count += (trees.column[node] != LEAF) & (cut[node] >= 0)
        widest = 0
        for place in range(count):
            node = searches.node[place]
            below = np.int64(trees.value[node])
            first, span = table.starts[trees.column[node]] + below, cut[node] - below
            if table.distinct[trees.column[node]] == MOST_RANKS:
                # Where values share ranks, a threshold must be the least of a rank: the one halfway.
                first, span = first + (span - 1) // 2, 1
                low = high = table.values[first + 1]
            else:
                low, high = table.values[first], table.values[first + span]
            middle = low / 2 + high / 2
            trees.value[node] = middle if middle > low else high
            searches.first[place], searches.span[place] = first, span
            searches.sought[place] = middle - (middle - low) * _ON_MIDPOINT
            widest = max(widest, span)
        _bisect(searches, count, widest, table.values)
        for place in range(count):
            node, first_right = searches.node[place], np.int64(searches.first[place]) + 1
            trees.value[node] = min(trees.value[node], table.values[first_right])
            cut[node] = first_right - table.starts[trees.column[node]]


@step
def _bisect(searches: _Searches, count: int, widest: int, values: Array) -> None:
    while widest > 1:
        for place in range(count):
            first, half = searches.first[place], searches.span[place] >> np.uint64(1)
            searches.first[place] = first + when(values[first + half] < searches.sought[place], half)
            searches.span[place] -= half
        widest -= widest >> 1
