"""Growing a batch of trees, each on its own bag of rows (thesis Algorithms 1 and 3)."""

from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.jit import kernel, step
from varimp_tui.forest.aspects import GAP_HIGH, GAP_LOW
from varimp_tui.forest.bins import BINNED_ROWS, Bins, best_by_bins, is_chance, make_bins
from varimp_tui.forest.coding import CodedTarget
from varimp_tui.forest.intrinsics import signed
from varimp_tui.forest.lanes import WIDTH
from varimp_tui.forest.levels import Levels, best_by_levels, make_levels
from varimp_tui.forest.ranks import RankedTable
from varimp_tui.forest.scan import Node, Scan, best_by_scanning, describe, make_scan
from varimp_tui.forest.splits import (
    CLEARLY,
    NO_COLUMN,
    PULL_BITS,
    Split,
    SplitSearch,
    best_by_buckets,
    best_by_counting,
    best_by_sorting,
    cells_for,
    is_counting_cheaper,
    make_search,
)
from varimp_tui.forest.stream import below, draw_to_front
from varimp_tui.forest.thresholds import place_thresholds
from varimp_tui.forest.trees import LAST_CLASS, LEAF, Trees, has_level

# Up to this many ranks for each row of a large node, it pays to give every rank a bucket.
_FULL_ENOUGH = 2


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
    # A node is split while its rows weigh more than this.
    leaf_mass: float
    # Each side of a split must weigh more than this.
    least_mass: float
    # Inputs tried at each depth; the last holds for all deeper nodes.
    candidates: Array
    # Whether large nodes are split by histograms.
    is_binned: bool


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
    is_right: Array
    column_pool: Array
    # The columns of the inputs drawn, and those of them that are no categories.
    columns: Array
    numbers: Array
    search: SplitSearch
    bins: Bins
    scan: Scan
    levels: Levels
    # Right children waiting their turn: start and end in the bag, depth, parent.
    pending: Array


def grow_batch(table: RankedTable, target: CodedTarget, bagging: Bagging, rule: Rule, seeds: Array) -> Batch:
    """One tree for each seed."""
    inputs, columns, capacity = table.inputs, len(table.levels), bagging.capacity
    # Room for the worst case costs nothing: pages that are never written are never mapped.
    room = 2 * capacity * len(seeds)
    trees = Trees(
        roots=np.zeros(len(seeds) + 1, np.int64),
        column=np.empty(room, np.int32),
        right=np.empty(room, np.uint32),
        value=np.empty(room),
        level_sets=np.empty(room // 2 * ((int(table.levels.max()) + 7) // 8), np.uint8),
        classes=np.empty(room // 2 * bool(target.classes), np.uint8),
        shares=np.empty(room // 2 * bool(target.classes), np.float32),
    )
    left_out = np.empty((len(seeds), len(bagging.rows)), np.bool_)
    batch = Batch(trees, np.empty(room, np.int32), left_out, np.zeros(inputs), np.zeros(inputs), depth=0)
    scratch = _Scratch(
        stream=np.empty(1, np.uint64),
        unit_pool=np.empty(bagging.unit_count, np.uint32),
        times_drawn=np.empty(bagging.unit_count, np.uint32),
        bag=np.empty(capacity + 1, np.uint32),
        spare_rows=np.empty(capacity, np.uint32),
        is_right=np.empty(capacity, np.bool_),
        column_pool=np.empty(inputs, np.uint32),
        columns=np.empty(columns, np.uint32),
        numbers=np.empty(columns + WIDTH, np.uint32),
        search=make_search(table, capacity, int(rule.candidates[-1])),
        bins=make_bins(columns),
        scan=make_scan(target, capacity),
        levels=make_levels(table),
        pending=np.empty((capacity, 4), np.int64),
    )
    set_bytes, shares, depth = _grow(batch, table, target, bagging, rule, seeds, scratch)
    nodes = trees.roots[-1]
    used = Trees(
        trees.roots,
        trees.column[:nodes],
        trees.right[:nodes],
        trees.value[:nodes],
        trees.level_sets[:set_bytes],
        trees.classes[:shares],
        trees.shares[:shares],
    )
    place_thresholds(used, batch.cut, table)
    return batch._replace(trees=used, depth=depth)


@kernel
def _grow(
    batch: Batch,
    table: RankedTable,
    target: CodedTarget,
    bagging: Bagging,
    rule: Rule,
    seeds: Array,
    scratch: _Scratch,
) -> tuple[int, int, int]:
    """Return the bytes of level sets and the shares of classes written, and the greatest depth."""
    trees, pending = batch.trees, scratch.pending
    node = set_bytes = shares = deepest = signed(0)
    for tree in range(len(seeds)):
        scratch.stream[0] = seeds[tree]
        _count_up(scratch.column_pool)
        start, end, depth, waiting = signed(0), _fill_bag(bagging, scratch, batch.left_out[tree]), 0, 0
        while True:
            rows = scratch.bag[start:end]
            here = describe(scratch.search, scratch.scan, target, rows, rule.leaf_mass, rule.least_mass, scratch.stream)
            if here.unit > 0:
                tried = rule.candidates[min(depth, len(rule.candidates) - 1)]
                split = _best_split(table, rows, here, tried, rule.is_binned, scratch)
                if split.score > 0:
                    set_bytes += _write_split(batch, node, split, table, scratch.levels, set_bytes)
                    batch.gains[table.owners[split.column]] += split.score * here.mass * here.unit * here.unit
                    batch.splits[table.owners[split.column]] += 1
                    middle = start + _partition(rows, table, split.column, batch.cut[node], trees, scratch)
                    depth += 1
                    pending[waiting, 0], pending[waiting, 1] = middle, end
                    pending[waiting, 2], pending[waiting, 3] = depth, node
                    end, node, waiting = middle, node + 1, waiting + 1
                    continue
            # Leaves are stored in single precision, and the stored forest must be the one that was scored.
            trees.column[node], trees.value[node] = LEAF, np.float32(here.mean)
            if target.classes:
                trees.value[node], shares = shares, _write_shares(trees, scratch.scan.shares, shares)
            node, deepest = node + 1, max(deepest, depth)
            if waiting == 0:
                break
            waiting -= 1
            start, end = pending[waiting, 0], pending[waiting, 1]
            depth, parent = pending[waiting, 2], pending[waiting, 3]
            trees.right[parent] = node
        trees.roots[tree + 1] = node
    return set_bytes, shares, deepest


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
def _best_split(table: RankedTable, rows: Array, node: Node, tried: int, is_binned: bool, scratch: _Scratch) -> Split:
    """The best split on a random `tried` of the inputs, drawing more for as long as none of them gains anything.

    Its score is 0 if no input does. Where all candidates are idle, an exact split mostly cuts off a few rows at one
    end, and the rest meet new candidates. Bins would halve the node for nothing, so they get a second draw instead.
    """
    undrawn, by_bins = scratch.column_pool, is_binned and len(rows) > BINNED_ROWS and not node.is_weighted
    best, may_redraw = Split(0.0, signed(NO_COLUMN), signed(0), signed(0)), by_bins and not node.is_mixed
    while True:
        tried = min(tried, len(undrawn))
        draw_to_front(undrawn, tried, scratch.stream)
        columns = undrawn[:tried]
        if len(table.levels) > len(scratch.column_pool):
            columns = scratch.columns[: _with_aspects(table, rows, columns, scratch.columns)]
        best = _best_among(table, rows, node, columns, by_bins, best, scratch)
        undrawn = undrawn[tried:]
        if not len(undrawn) or (
            best.score > 0 and not (may_redraw and is_chance(scratch.search, best, len(rows), tried))
        ):
            return best
        may_redraw = False


@step
def _with_aspects(table: RankedTable, rows: Array, inputs: Array, columns: Array) -> int:
    """Write each input's columns, and return their number. Where no row has a gap, it cannot matter where gaps go."""
    count = 0
    for each in inputs:
        columns[count], has_gap = each, False
        count += 1
        for column in range(table.aspect_starts[each], table.aspect_starts[each + 1]):
            if table.aspects[column] == GAP_LOW:
                has_gap = _has_lowest(table.by_column[column], rows)
            if has_gap or table.aspects[column] > GAP_HIGH:
                columns[count] = column
                count += 1
    return count


@step
def _has_lowest(ranks: Array, rows: Array) -> bool:
    place = 0
    while place < len(rows) and ranks[rows[place]] > 0:
        place += 1
    return place < len(rows)


@step
def _best_among(
    table: RankedTable, rows: Array, node: Node, columns: Array, by_bins: bool, known: Split, scratch: _Scratch
) -> Split:
    search, levels, numbers, count = scratch.search, scratch.levels, scratch.numbers, 0
    is_large = len(rows) > search.sorted_rows
    must_scan = node.is_weighted or node.is_mixed or (search.low_bits < PULL_BITS and not is_large)
    by_buckets = not must_scan and not by_bins and (is_large or is_counting_cheaper(table, len(rows), columns))
    if not by_buckets:
        for column in columns:
            numbers[count] = column
            count += table.levels[column] == 0
        for place in range(count, count + WIDTH):
            numbers[place] = numbers[0]
    if must_scan:
        best = best_by_scanning(search, scratch.scan, table, rows, node, numbers, count)
    elif by_bins:
        best = best_by_bins(search, scratch.bins, table, rows, numbers, count)
    else:
        best = best_by_sorting(search, table, rows, numbers, count)
    if known.score >= best.score:
        best = known
    if count < len(columns):
        for column in columns:
            if table.levels[column]:
                split = best_by_levels(search, scratch.scan, levels, table.by_column[column], rows, node, best.score)
            elif by_buckets and (not is_large or table.distinct[column] <= _FULL_ENOUGH * len(rows)):
                split = best_by_counting(search, table, rows, signed(column))
            elif by_buckets:
                split = best_by_buckets(search, table, rows, signed(column))
            else:
                continue
            if split.score > best.score * CLEARLY:
                best = Split(split.score, signed(column), split.below, split.above)
                # The next category would overwrite this one's levels.
                for place in range(split.below, split.above if table.levels[column] else 0):
                    levels.chosen[place] = levels.present[place]
    return best


@step
def _write_split(batch: Batch, node: int, split: Split, table: RankedTable, levels: Levels, set_start: int) -> int:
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
    for level in levels.chosen[split.below : split.above]:
        trees.level_sets[set_start + level // 8] |= 1 << (level % 8)
    trees.value[node], batch.cut[node] = set_start, -1 - set_start
    return set_bytes


@step
def _write_shares(trees: Trees, shares: Array, start: int) -> int:
    """Return where they end."""
    for label in range(len(shares)):
        if shares[label] > 0:
            trees.classes[start], trees.shares[start] = label, shares[label]
            start += 1
    trees.classes[start - 1] |= LAST_CLASS
    return start


@step
def _partition(rows: Array, table: RankedTable, column: int, cut: int, trees: Trees, scratch: _Scratch) -> int:
    """Move the rows that go left to the front, and return their number. Both sides keep their order."""
    (cells, row_step, column_step), spare, lefts = cells_for(table, len(rows)), scratch.spare_rows, 0
    for place in range(len(rows)):
        rank = cells[np.uint64(rows[place] * row_step + column * column_step)]
        scratch.is_right[place] = goes_right(rank, cut, trees.level_sets)
    for place in range(len(rows)):
        row = rows[place]
        rows[np.uint64(lefts)] = spare[np.uint64(place - lefts)] = row
        lefts += not scratch.is_right[place]
    for place in range(len(rows) - lefts):
        rows[np.uint64(lefts + place)] = spare[place]
    return lefts
