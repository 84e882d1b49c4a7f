"""The best split of one node (thesis §3.2.1). Every threshold between two of its rows' values is tried.

A row's *pull* is its distance from the node's mean, scaled and rounded to an integer; the pulls add up to zero.
If k of n rows go left and their pulls add up to c, Eq. 3.2 is n c² / (k (n - k)), and c² / (k (n - k)) is the
split's *score*. Integers add up the same in any order, so inputs that part the rows alike tie exactly, and the one
drawn first wins whatever the units of the data.

This module has the fast ways, for a number or two classes on rows that count alike. `scan` has the general one.
"""

from typing import Any, NamedTuple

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
BUCKET_PULL = float(1 << 35)
NO_COLUMN = -1
# Where scores are rounded in different ways, a later split must win by more than that.
CLEARLY = 1 + 1e-6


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
    # One for each rank that occurs. All zero between uses.
    buckets: Array


def make_search(table: RankedTable, bag_rows: int, candidates: int) -> SplitSearch:
    ranks = max(len(table.by_row), int(table.levels.max()))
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
    scale = (_LANE_PULL if len(rows) <= search.sorted_rows else BUCKET_PULL) / spread
    total = 0
    for place in range(len(rows)):
        pull = signed(np.rint((y[rows[place]] - mean) * scale))
        search.pulls[place] = pull
        total += pull
    search.pulls[0] -= total
    return 1 / scale


@step
def sort_columns(search: SplitSearch, table: RankedTable, rows: Array, columns: Any, is_half: bool) -> None:
    """Fill each lane of `search.keys` with the rows' keys in one of these columns, in rising order."""
    # Read from whichever copy of the ranks has this node's cells closer together.
    if 8 * len(rows) >= len(table.by_row) and table.by_column.size < 1 << 32:
        cells, row_step, column_step = table.by_column, 1, table.by_column.shape[1]
    else:
        cells, row_step, column_step = table.by_row, table.by_row.shape[1], 1
    offsets, bits = lanes.multiply(columns, lanes.spread(column_step)), lanes.spread(search.place_bits)
    for place in range(len(rows)):
        ranks = lanes.gather(cells, rows[place] * row_step, offsets, is_half)
        lanes.store(search.keys, place, lanes.bit_or(lanes.shift_left(ranks, bits), lanes.spread(place)))
    sort_lanes(search.keys, len(rows))


@step
def best_by_sorting(search: SplitSearch, table: RankedTable, rows: Array, columns: Array, count: int) -> Split:
    """Try `columns[:count]`, eight at a time. The array goes on to a multiple of eight with repeats."""
    best = Split(0.0, signed(NO_COLUMN), signed(0), signed(0))
    keys, size, bits = search.keys, len(rows), search.place_bits
    place_mask = lanes.spread((1 << bits) - 1)
    for batch in range((count + WIDTH - 1) // WIDTH):
        tried, is_half = lanes.load(columns, batch), count - batch * WIDTH <= WIDTH // 2
        sort_columns(search, table, rows, tried, is_half)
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
def is_counting_cheaper(table: RankedTable, size: int, columns: Array) -> bool:
    """Than sorting, for a node of this size. The costs are in processor cycles, roughly."""
    counting = numbers = 0
    for column in columns:
        counting += (2 * size + 4 * table.distinct[column] + 30) * (table.levels[column] == 0)
        numbers += table.levels[column] == 0
    return counting <= (numbers + WIDTH - 1) // WIDTH * (100 + size * (12 + 6 * (size > 64) + 6 * (size > 512)))


@step
def best_by_counting(search: SplitSearch, table: RankedTable, rows: Array, column: int) -> Split:
    """As `best_by_buckets`, with a bucket for every rank of the column: faster, unless most of them stay empty."""
    buckets, ranks, size = search.buckets, table.by_column[np.uint64(column)], len(rows)
    for place in range(size):
        buckets[ranks[rows[place]]] += (search.pulls[place] << _COUNT_BITS) + 1
    top, passed, last, below, above = 0.0, 0, 0, 0, 0
    for rank in range(table.distinct[np.uint64(column)]):
        held, buckets[rank] = buckets[rank], 0
        pull, left = float(passed >> _COUNT_BITS), passed & _COUNT_MASK
        if (pull * pull > top * (left * (size - left))) & (held != 0):
            top, below, above = pull * pull / (left * (size - left)), last, rank
        passed, last = passed + held, rank if held != 0 else last
    return Split(top, signed(column), signed(below), signed(above))


@step
def count_levels(search: SplitSearch, ranks: Array, rows: Array, present: Array, sums: Array) -> int:
    """List the levels that are `present`, put each one's rows and pull in `sums`, and return their number."""
    buckets, found = search.buckets, 0
    for place in range(len(rows)):
        level = ranks[rows[place]]
        present[np.uint64(found)], held = level, buckets[level]
        found += held == 0
        buckets[level] = held + (search.pulls[place] << _COUNT_BITS) + 1
    for level in present[:found]:
        sums[level, 0], sums[level, 1] = buckets[level] & _COUNT_MASK, buckets[level] >> _COUNT_BITS
        buckets[level] = 0
    return found


@step
def best_by_buckets(search: SplitSearch, table: RankedTable, rows: Array, column: int) -> Split:
    """Add the rows up in one bucket for each rank among them, in rising order, and try a cut before each bucket."""
    buckets, ranks, bucket_of, size = search.buckets, search.ranks[: len(rows)], search.bucket_of, len(rows)
    used = number_buckets(search, table, rows, column)
    for place in range(size):
        buckets[bucket_of[place]] += (search.pulls[place] << _COUNT_BITS) + 1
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
def number_buckets(search: SplitSearch, table: RankedTable, rows: Array, column: int) -> int:
    """Fill `search.ranks` and `search.bucket_of`, and return the number of buckets."""
    ranks = search.ranks[: len(rows)]
    # One short loop for each scattered access lets the processor wait for many of them at once.
    for place in range(len(rows)):
        ranks[place] = table.by_column[np.uint64(column), rows[place]]
    used = _mark_ranks(search, ranks)
    for place in range(len(rows)):
        word, bit = signed(ranks[place]) >> 6, signed(ranks[place]) & 63
        search.bucket_of[place] = search.ranks_before[word] + count_ones(search.marks[word] & ((1 << bit) - 1))
    for place in range(len(rows)):
        search.marks[signed(ranks[place]) >> 6] = 0
    return used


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
