"""The best split of one node (thesis §3.2.1). Every threshold between two of its rows' values is tried.

A row's *pull* is its distance from the node's mean, scaled and rounded to an integer; the pulls add up to zero.
If k of n rows go left and their pulls add up to c, Eq. 3.2 is n c² / (k (n - k)), and c² / (k (n - k)) is the
split's *score*. Integers add up the same in any order, so inputs that part the rows alike tie exactly, and the one
drawn first wins whatever the units of the data.
"""

from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.jit import step
from varimp_tui.forest import lanes
from varimp_tui.forest.bitonic import BLOCK, sort_lanes
from varimp_tui.forest.intrinsics import count_ones, signed, trailing_zeros
from varimp_tui.forest.lanes import WIDTH
from varimp_tui.forest.ranks import RankedTable

# A bucket holds a sum of pulls above this many bits, and a count of rows in them.
_COUNT_BITS = 27
_COUNT_MASK = (1 << _COUNT_BITS) - 1
# What the sizes of a node's pulls may add up to: as much as a lane, or a bucket, can safely hold.
_LANE_PULL = float(1 << 31)
_BUCKET_PULL = float(1 << 35)
NO_COLUMN = -1


class Split(NamedTuple):
    score: float
    column: int
    # For a number, the ranks on either side of the threshold.
    below: int
    above: int


class SplitSearch(NamedTuple):
    """Scratch space. Nodes of up to `sorted_rows` rows are sorted; larger ones are counted into buckets."""

    sorted_rows: int
    # A key is a rank above this many bits, and the row's place in its node in them.
    place_bits: int
    pulls: Array
    keys: Array
    # The ranks of a large node's rows in one column, and their buckets.
    ranks: Array
    bucket_of: Array
    # A bit for each rank that occurs, and a bit for each word of those that is in use. All zero between uses.
    marks: Array
    marked_words: Array
    # For each word of `marks`, the bits set in the words before it.
    ranks_before: Array
    # One for each rank that occurs, or each level. All zero between uses.
    buckets: Array
    # The levels found in a node, their mean pulls, and a copy of `present` for the best split so far.
    present: Array
    means: Array
    chosen: Array


def make_search(table: RankedTable, bag_rows: int, candidates: int) -> SplitSearch:
    levels = int(table.levels.max())
    ranks = max(len(table.by_row), levels)
    place_bits = 32 - ranks.bit_length()
    # Sorting costs the same for one candidate as for eight, and more a row as nodes grow; buckets do neither.
    sorted_rows = min(1 << place_bits, 128 * min(candidates, WIDTH) ** 2)
    word_groups = ranks // (64 * 64) + 1
    return SplitSearch(
        sorted_rows,
        place_bits,
        pulls=np.empty(bag_rows, np.int64),
        keys=_aligned_keys(sorted_rows + BLOCK),
        ranks=np.empty(bag_rows, np.uint32),
        bucket_of=np.empty(bag_rows, np.uint32),
        marks=np.zeros(64 * word_groups, np.int64),
        marked_words=np.zeros(word_groups, np.int64),
        ranks_before=np.empty(64 * word_groups, np.uint32),
        buckets=np.zeros(ranks, np.int64),
        present=np.empty(levels, np.uint32),
        means=np.empty(levels),
        chosen=np.empty(levels, np.uint32),
    )


def _aligned_keys(rows: int) -> Array:
    """A vector that straddles two cache lines takes twice as long to store."""
    spare = np.empty((rows + 1) * WIDTH, np.uint32)
    start = -spare.ctypes.data % (4 * WIDTH) // 4
    return spare[start : start + rows * WIDTH].reshape(rows, WIDTH)


@step
def mean_and_spread(y: Array, rows: Array) -> tuple[float, float]:
    """The spread is at least the sum of the distances from the mean, and exactly 0 if the rows are all alike."""
    first, total, distance = y[rows[0]], 0.0, 0.0
    for row in rows:
        total += y[row] - first
        distance += abs(y[row] - first)
    return first + total / len(rows), distance + abs(total)


@step
def set_pulls(search: SplitSearch, y: Array, rows: Array, mean: float, spread: float) -> float:
    """Return the response that one unit of pull stands for."""
    scale = (_LANE_PULL if len(rows) <= search.sorted_rows else _BUCKET_PULL) / spread
    total = 0
    for place in range(len(rows)):
        pull = signed(np.rint((y[rows[place]] - mean) * scale))
        search.pulls[place] = pull
        total += pull
    search.pulls[0] -= total
    return 1 / scale


@step
def best_by_sorting(search: SplitSearch, table: RankedTable, rows: Array, columns: Array, count: int) -> Split:
    """Try `columns[:count]`, eight at a time. The array goes on to a multiple of eight with repeats."""
    best = Split(0.0, signed(NO_COLUMN), signed(0), signed(0))
    keys, size, bits = search.keys, len(rows), search.place_bits
    place_mask = lanes.spread((1 << bits) - 1)
    # Read from whichever copy of the ranks has this node's cells closer together.
    if 8 * size >= len(table.by_row) and table.by_column.size < 1 << 32:
        cells, row_step, column_step = table.by_column, 1, table.by_column.shape[1]
    else:
        cells, row_step, column_step = table.by_row, table.by_row.shape[1], 1
    for batch in range((count + WIDTH - 1) // WIDTH):
        tried = lanes.load(columns, batch)
        offsets = lanes.multiply(tried, lanes.spread(column_step))
        is_half = count - batch * WIDTH <= WIDTH // 2
        for place in range(size):
            ranks = lanes.gather(cells, rows[place] * row_step, offsets, is_half)
            lanes.store(keys, place, lanes.bit_or(lanes.shift_left(ranks, lanes.spread(bits)), lanes.spread(place)))
        sort_lanes(keys, size)

        pull = top = top_left = lanes.spread(0)
        for left in range(1, size):
            key = lanes.load(keys, left - 1)
            pull = lanes.add(pull, lanes.look_up(search.pulls, keys, left - 1, (1 << bits) - 1, is_half))
            score = lanes.weighted_square(pull, np.float32(1) / np.float32(left * (size - left)))
            # No threshold lies between equal values.
            score = lanes.where_above(lanes.load(keys, left), lanes.bit_or(key, place_mask), score, lanes.spread(0))
            top_left = lanes.where_above(score, top, lanes.spread(left), top_left)
            top = lanes.larger(score, top)

        if lanes.largest_float(top) > best.score:
            lane = lanes.largest_lane(top)
            left = lanes.pick(top_left, lane)
            below, above = signed(keys[left - 1, lane]) >> bits, signed(keys[left, lane]) >> bits
            best = Split(np.float64(lanes.largest_float(top)), signed(lanes.pick(tried, lane)), below, above)
    return best


@step
def best_by_buckets(search: SplitSearch, table: RankedTable, rows: Array, column: int) -> Split:
    """Add the rows up in one bucket for each rank among them, in rising order, and try a cut before each bucket."""
    buckets, ranks, bucket_of, size = search.buckets, search.ranks[: len(rows)], search.bucket_of, len(rows)
    # One short loop for each scattered access lets the processor wait for many of them at once.
    for place in range(size):
        ranks[place] = table.by_column[np.uint64(column), rows[place]]
    used = _mark_ranks(search, ranks)
    for place in range(size):
        word, bit = signed(ranks[place]) >> 6, signed(ranks[place]) & 63
        bucket_of[place] = search.ranks_before[word] + count_ones(search.marks[word] & ((1 << bit) - 1))
    for place in range(size):
        buckets[bucket_of[place]] += (search.pulls[place] << _COUNT_BITS) + 1
    for place in range(size):
        search.marks[signed(ranks[place]) >> 6] = 0

    top, best, passed = 0.0, 1, 0
    for bucket in range(used):
        pull, left = float(passed >> _COUNT_BITS), passed & _COUNT_MASK
        # Multiplying the bar spares a division for all but the few splits that clear it.
        if pull * pull > top * (left * (size - left)):
            top, best = pull * pull / (left * (size - left)), bucket
        passed += buckets[bucket]
        buckets[bucket] = 0
    below = above = np.uint32(0)
    for place in range(size):
        below = max(below, ranks[place] if bucket_of[place] == np.uint32(best - 1) else np.uint32(0))
        above = max(above, ranks[place] if bucket_of[place] == np.uint32(best) else np.uint32(0))
    return Split(top, signed(column), signed(below), signed(above))


@step
def _mark_ranks(search: SplitSearch, ranks: Array) -> int:
    """Set a bit for each of these ranks, count the bits before each word of them, and return the count of all."""
    marks, marked_words = search.marks, search.marked_words
    # Noting which words are in use pays only when most of them are not.
    is_sparse = 4 * len(ranks) < len(marks)
    for place in range(len(ranks)):
        rank = signed(ranks[place])
        marks[rank >> 6] |= 1 << (rank & 63)
        if is_sparse:
            marked_words[rank >> 12] |= 1 << ((rank >> 6) & 63)
    count = 0
    for group in range(len(marked_words)):
        words, marked_words[group] = marked_words[group] if is_sparse else -1, 0
        while words:
            word = np.uint64(group * 64 + trailing_zeros(words))
            words &= words - 1
            search.ranks_before[word] = count
            count += count_ones(marks[word])
    return count


@step
def best_by_levels(search: SplitSearch, table: RankedTable, rows: Array, column: int) -> Split:
    """The best of all ways to part a category's levels, which is a cut in the order of their means (Fisher, 1958).

    The levels of the smaller side are `search.present[split.below : split.above]`.
    """
    buckets, present, size = search.buckets, search.present, len(rows)
    found = 0
    for place in range(size):
        level = table.by_column[column, rows[place]]
        if buckets[level] == 0:
            present[found] = level
            found += 1
        buckets[level] += (search.pulls[place] << _COUNT_BITS) + 1
    for level in present[:found]:
        search.means[level] = (buckets[level] >> _COUNT_BITS) / (buckets[level] & _COUNT_MASK)
    _sort_by(present[:found], search.means)

    top, first, last = 0.0, 0, 0
    passed = 0
    for place in range(found):
        pull, left = float(passed >> _COUNT_BITS), passed & _COUNT_MASK
        if pull * pull > top * (left * (size - left)):
            top = pull * pull / (left * (size - left))
            first, last = (0, place) if 2 * left <= size else (place, found)
        passed += buckets[present[place]]
        buckets[present[place]] = 0
    return Split(top, signed(column), first, last)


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
