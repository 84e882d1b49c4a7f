"""Growing a batch of trees, each on its own bag of rows (thesis Algorithms 1 and 3)."""

from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.jit import kernel, step
from varimp_tui.forest.intrinsics import signed
from varimp_tui.forest.lanes import WIDTH
from varimp_tui.forest.ranks import RankedTable
from varimp_tui.forest.splits import (
    Split,
    SplitSearch,
    best_by_buckets,
    best_by_levels,
    best_by_sorting,
    make_search,
    mean_and_spread,
    set_pulls,
)
from varimp_tui.forest.stream import below, draw_to_front
from varimp_tui.forest.thresholds import place_thresholds
from varimp_tui.forest.trees import LEAF, Trees, has_level

# Splits of two kinds are scored in different precisions; a later one must win by more than that.
_CLEARLY = 1 + 1e-6
# Zero, or too near it to divide by.
_NO_SPREAD = 1e-290


class Bagging(NamedTuple):
    # The rows that trees may use, and for each the unit (from 0 up) that a bag takes whole.
    rows: Array
    units: Array
    unit_count: int
    draws: int
    replace: bool
    # The most rows that a bag can hold.
    capacity: int


class Rule(NamedTuple):
    leaf_size: int
    # Inputs tried at each depth; the last holds for all deeper nodes.
    candidates: Array


class Batch(NamedTuple):
    """Trees just grown, with what is needed to score them on the table that they grew from."""

    trees: Trees
    # For each split, the lowest rank that goes right; on a category, -1 less its place in `level_sets`.
    cut: Array
    # Trees × the rows of the bagging: whether the row is out of the bag.
    left_out: Array
    # For each input, summed over the trees: the gain of its splits (Eq. 3.7) and their number (Eq. 3.11).
    gains: Array
    splits: Array
    # The most splits on the way to any leaf.
    depth: int


class _Scratch(NamedTuple):
    stream: Array
    unit_pool: Array
    times_drawn: Array
    # Each node's rows are a stretch of this.
    bag: Array
    spare_rows: Array
    column_pool: Array
    numbers: Array
    # Right children waiting their turn: start and end in the bag, depth, parent.
    pending: Array


def grow_batch(table: RankedTable, y: Array, bagging: Bagging, rule: Rule, seeds: Array) -> Batch:
    """One tree for each seed."""
    inputs, capacity = len(table.levels), bagging.capacity
    # Room for the worst case costs nothing: pages that are never written are never mapped.
    room = 2 * capacity * len(seeds)
    trees = Trees(
        roots=np.zeros(len(seeds) + 1, np.int64),
        column=np.empty(room, np.int32),
        right=np.empty(room, np.uint32),
        value=np.empty(room),
        level_sets=np.empty(room // 2 * ((int(table.levels.max()) + 7) // 8), np.uint8),
    )
    left_out = np.empty((len(seeds), len(bagging.rows)), np.bool_)
    batch = Batch(trees, np.empty(room, np.int32), left_out, np.zeros(inputs), np.zeros(inputs), depth=0)
    scratch = _Scratch(
        stream=np.empty(1, np.uint64),
        unit_pool=np.empty(bagging.unit_count, np.uint32),
        times_drawn=np.empty(bagging.unit_count, np.uint32),
        bag=np.empty(capacity + 1, np.uint32),
        spare_rows=np.empty(capacity, np.uint32),
        column_pool=np.empty(inputs, np.uint32),
        numbers=np.empty(inputs + WIDTH, np.uint32),
        pending=np.empty((capacity, 4), np.int64),
    )
    search = make_search(table, capacity, int(rule.candidates[-1]))
    set_bytes, depth = _grow(batch, table, y, bagging, rule, seeds, search, scratch)
    nodes = trees.roots[-1]
    used = Trees(
        trees.roots,
        trees.column[:nodes],
        trees.right[:nodes],
        trees.value[:nodes],
        trees.level_sets[:set_bytes],
    )
    place_thresholds(used, batch.cut, table)
    return batch._replace(trees=used, depth=depth)


@kernel
def _grow(
    batch: Batch,
    table: RankedTable,
    y: Array,
    bagging: Bagging,
    rule: Rule,
    seeds: Array,
    search: SplitSearch,
    scratch: _Scratch,
) -> tuple[int, int]:
    """Return the bytes of level sets written, and the greatest depth."""
    trees, pending = batch.trees, scratch.pending
    node = set_bytes = deepest = signed(0)
    for tree in range(len(seeds)):
        scratch.stream[0] = seeds[tree]
        _count_up(scratch.column_pool)
        start, end, depth, waiting = signed(0), _fill_bag(bagging, scratch, batch.left_out[tree]), 0, 0
        while True:
            rows = scratch.bag[start:end]
            mean, spread = mean_and_spread(y, rows)
            if len(rows) > rule.leaf_size and spread > _NO_SPREAD:
                unit = set_pulls(search, y, rows, mean, spread)
                tried = rule.candidates[min(depth, len(rule.candidates) - 1)]
                split = _best_split(search, table, rows, tried, scratch)
                if split.score > 0:
                    set_bytes += _write_split(batch, node, split, table, search, set_bytes)
                    batch.gains[split.column] += split.score * len(rows) * unit * unit
                    batch.splits[split.column] += 1
                    middle = start + _partition(rows, table, split.column, batch.cut[node], trees, scratch.spare_rows)
                    depth += 1
                    pending[waiting, 0], pending[waiting, 1] = middle, end
                    pending[waiting, 2], pending[waiting, 3] = depth, node
                    end, node, waiting = middle, node + 1, waiting + 1
                    continue
            # Leaves are stored in single precision, and the stored forest must be the one that was scored.
            trees.column[node], trees.value[node] = LEAF, np.float32(mean)
            node, deepest = node + 1, max(deepest, depth)
            if waiting == 0:
                break
            waiting -= 1
            start, end = pending[waiting, 0], pending[waiting, 1]
            depth, parent = pending[waiting, 2], pending[waiting, 3]
            trees.right[parent] = node
        trees.roots[tree + 1] = node
    return set_bytes, deepest


@step
def goes_right(rank: int, cut: int, level_sets: Array) -> bool:
    return rank >= cut if cut >= 0 else not has_level(level_sets, -1 - cut, signed(rank))


@step
def _count_up(items: Array) -> None:
    for place in range(len(items)):
        items[place] = place


@step
def _fill_bag(bagging: Bagging, scratch: _Scratch, left_out: Array) -> int:
    """Draw units, put their rows in the bag, and return how many those are."""
    times_drawn = scratch.times_drawn
    for unit in range(bagging.unit_count):
        times_drawn[unit] = 0
    if bagging.replace:
        for _ in range(bagging.draws):
            times_drawn[below(scratch.stream, bagging.unit_count)] += 1
    else:
        _count_up(scratch.unit_pool)
        draw_to_front(scratch.unit_pool, bagging.draws, scratch.stream)
        for place in range(bagging.draws):
            times_drawn[scratch.unit_pool[place]] = 1
    size = 0
    for place in range(len(bagging.rows)):
        times = signed(times_drawn[bagging.units[place]])
        left_out[place] = times == 0
        times = min(times, bagging.capacity - size)
        # Writing first and counting after spares a branch that would be mispredicted for a third of the rows.
        scratch.bag[size] = bagging.rows[place]
        for copy in range(1, times):
            scratch.bag[size + copy] = bagging.rows[place]
        size += times
    return size


@step
def _best_split(search: SplitSearch, table: RankedTable, rows: Array, tried: int, scratch: _Scratch) -> Split:
    """The best split on a random `tried` of the inputs, drawing more for as long as none of them gains anything.

    Its score is 0 if no input does.
    """
    undrawn = scratch.column_pool
    while True:
        tried = min(tried, len(undrawn))
        draw_to_front(undrawn, tried, scratch.stream)
        split = _best_among(search, table, rows, undrawn[:tried], scratch.numbers)
        undrawn = undrawn[tried:]
        if split.score > 0 or not len(undrawn):
            return split


@step
def _best_among(search: SplitSearch, table: RankedTable, rows: Array, candidates: Array, numbers: Array) -> Split:
    count = 0
    if len(rows) <= search.sorted_rows:
        for column in candidates:
            numbers[count] = column
            count += table.levels[column] == 0
        for place in range(count, count + WIDTH):
            numbers[place] = numbers[0]
    best = best_by_sorting(search, table, rows, numbers, count)
    if count < len(candidates):
        for column in candidates:
            if table.levels[column]:
                split = best_by_levels(search, table, rows, signed(column))
            elif len(rows) > search.sorted_rows:
                split = best_by_buckets(search, table, rows, signed(column))
            else:
                continue
            if split.score > best.score * _CLEARLY:
                best = split
                # The next category would overwrite this one's levels.
                for place in range(split.below, split.above if table.levels[column] else 0):
                    search.chosen[place] = search.present[place]
    return best


@step
def _write_split(batch: Batch, node: int, split: Split, table: RankedTable, search: SplitSearch, set_start: int) -> int:
    """Return the bytes of level sets that the split takes."""
    trees = batch.trees
    trees.column[node] = split.column
    set_bytes = (table.levels[split.column] + 7) // 8
    if set_bytes == 0:
        trees.value[node], batch.cut[node] = split.below, split.above
        return 0
    # The smaller side is listed and goes left, so a level that the node never saw goes with the majority.
    for place in range(set_start, set_start + set_bytes):
        trees.level_sets[place] = 0
    for level in search.chosen[split.below : split.above]:
        trees.level_sets[set_start + level // 8] |= 1 << (level % 8)
    trees.value[node], batch.cut[node] = set_start, -1 - set_start
    return set_bytes


@step
def _partition(rows: Array, table: RankedTable, column: int, cut: int, trees: Trees, spare: Array) -> int:
    """Move the rows that go left to the front, and return their number. Both sides keep their order."""
    lefts = 0
    for place in range(len(rows)):
        row = rows[place]
        rows[np.uint64(lefts)] = spare[np.uint64(place - lefts)] = row
        lefts += not goes_right(table.by_row[row, np.uint64(column)], cut, trees.level_sets)
    for place in range(len(rows) - lefts):
        rows[np.uint64(lefts + place)] = spare[place]
    return lefts
