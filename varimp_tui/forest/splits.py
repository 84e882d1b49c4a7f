"""The best split of one node (thesis §3.2.1). Every threshold between two of its rows' values is tried.

A row's *pull* is its distance from the node's mean, scaled and rounded to an integer; the pulls add up to zero.
If k of n rows go left and their pulls add up to c, Eq. 3.2 is n c² / (k (n - k)), and c² / (k (n - k)) is the
split's *score*. Integers add up the same in any order, so inputs that part the rows alike tie exactly, and the one
drawn first wins whatever the units of the data.

This module has the fast ways, for a number or two classes on rows that count alike. `scan` has the general one, and
`bins` a faster one that passes over most thresholds.
"""

from typing import Any, NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.jit import step, summing_step, whole_step
from varimp_tui.forest import lanes
from varimp_tui.forest.bitonic import BLOCK, sort_lanes
from varimp_tui.forest.intrinsics import count_ones, signed, trailing_zeros
from varimp_tui.forest.lanes import WIDTH
from varimp_tui.forest.ranks import RankedTable

# A bucket holds a sum of pulls above this many bits, and a count of rows in them.
COUNT_BITS = 32
_COUNT_MASK = (1 << COUNT_BITS) - 1
# What the sizes of a node's pulls may add up to: as much as a lane can safely hold. It is no round number, so that
# a target of round numbers leaves no pull halfway between two integers, where its units would decide the rounding.
_ALL_PULLS = 0.9871234567 * 2**31
# A key needs this many bits beside its rank to hold a pull.
PULL_BITS = 16
# A node with at least one in so many of the table's rows reads them by column.
_DENSE = 8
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
    # A key is a rank above this many bits, and the row's pull or its place in the node in them.
    low_bits: int
    pulls: Array
    kept_pulls: Array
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
    ranks = int(max(table.distinct.max(), table.levels.max(), 2))
    low_bits = 32 - (ranks - 1).bit_length()
    # Sorting costs the same for one candidate as for eight, and more a row as nodes grow; buckets do neither.
    sorted_rows = min(1 << low_bits, 128 * min(candidates, WIDTH) ** 2)
    word_groups = ranks // (64 * 64) + 1
    return SplitSearch(
        sorted_rows,
        low_bits,
        pulls=np.empty(bag_rows, np.int64),
        kept_pulls=np.empty(bag_rows, np.int64),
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
def mean_and_spread(y: Array, rows: Array) -> tuple[float, float, float]:
    """Then bounds on the sum of the distances from the mean, and on the largest: exactly 0 if all rows are alike."""
    first, total, distance, farthest = y[rows[0]], 0.0, 0.0, 0.0
    for row in rows:
        total += y[row] - first
        distance += abs(y[row] - first)
        farthest = max(farthest, abs(y[row] - first))
    return first + total / len(rows), distance + abs(total), farthest + abs(total / len(rows))


@step
def set_pulls(search: SplitSearch, y: Array, rows: Array, mean: float, spread: float, farthest: float) -> float:
    """Return the response that one unit of pull stands for. Running sums are rounded, so that the last is zero."""
    if len(rows) <= search.sorted_rows and search.low_bits >= PULL_BITS:
        spread = max(spread, farthest * (1 << (32 - search.low_bits)))
    scale, total, passed = _ALL_PULLS / spread, 0.0, 0
    for place in range(len(rows)):
        total += (y[rows[place]] - mean) * scale
        rounded = signed(np.rint(total))
        search.pulls[place], passed = rounded - passed, rounded
    search.pulls[0] -= passed
    return 1 / scale


@summing_step
def sum_of_squares(pulls: Array) -> float:
    total = 0.0
    for pull in pulls:
        total += float(pull) * float(pull)
    return total


@step
def cells_for(table: RankedTable, size: int) -> tuple[Array, int, int]:
    """The copy of the ranks that has the cells of a node closer together, and its steps to the next row and column."""
    rows, columns = table.by_row.shape
    if _DENSE * size >= rows and table.by_column.size < 1 << 32:
        return table.cells_by_column, 1, rows
    return table.cells_by_row, columns, 1


@step
def sort_columns(
    search: SplitSearch, table: RankedTable, rows: Array, columns: Any, is_half: bool, with_pulls: bool
) -> None:
    """Fill each lane of `search.keys` with the rows' keys in one of these columns, in rising order."""
    cells, row_step, column_step = cells_for(table, len(rows))
    offsets, bits = lanes.multiply(columns, lanes.spread(column_step)), lanes.spread(search.low_bits)
    for place in range(len(rows)):
        ranks = lanes.gather(cells, rows[place] * row_step, offsets, is_half)
        low = search.pulls[place] & ((1 << search.low_bits) - 1) if with_pulls else place
        lanes.store(search.keys, place, lanes.bit_or(lanes.shift_left(ranks, bits), lanes.spread(low)))
    sort_lanes(search.keys, len(rows))


@step
def best_by_sorting(search: SplitSearch, table: RankedTable, rows: Array, columns: Array, count: int) -> Split:
    """Try `columns[:count]`, eight at a time. The array goes on to a multiple of eight with repeats."""
    best = Split(0.0, signed(NO_COLUMN), signed(0), signed(0))
    keys, size, bits = search.keys, len(rows), search.low_bits
    low_mask, rank_bits = lanes.spread((1 << bits) - 1), lanes.spread(32 - bits)
    for batch in range((count + WIDTH - 1) // WIDTH):
        tried = lanes.load(columns, batch)
        sort_columns(search, table, rows, tried, count - batch * WIDTH <= WIDTH // 2, True)
        pull = top = top_left = lanes.spread(0)
        for left in range(1, size):
            key = lanes.load(keys, left - 1)
            pull = lanes.add(pull, lanes.shift_right_signed(lanes.shift_left(key, rank_bits), rank_bits))
            score = lanes.weighted_square(pull, np.float32(1) / np.float32(left * (size - left)))
            # No threshold lies between equal values.
            score = lanes.where_above(lanes.load(keys, left), lanes.bit_or(key, low_mask), score, lanes.spread(0))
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
        buckets[ranks[rows[place]]] += (search.pulls[place] << COUNT_BITS) + 1
    top, passed, last, below, above = 0.0, 0, 0, 0, 0
    for rank in range(table.distinct[np.uint64(column)]):
        held, buckets[rank] = buckets[rank], 0
        pull, left = float(passed >> COUNT_BITS), passed & _COUNT_MASK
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
        buckets[level] = held + (search.pulls[place] << COUNT_BITS) + 1
    for level in present[:found]:
        sums[level, 0], sums[level, 1] = buckets[level] & _COUNT_MASK, buckets[level] >> COUNT_BITS
        buckets[level] = 0
    return found


@step
def best_by_buckets(search: SplitSearch, table: RankedTable, rows: Array, column: int) -> Split:
    read_ranks(search, table, rows, column)
    return best_of_ranks(search, column, search.pulls[: len(rows)], 0, len(rows))


@step
def read_ranks(search: SplitSearch, table: RankedTable, rows: Array, column: int) -> None:
    # One short loop for each scattered access lets the processor wait for many of them at once.
    for place in range(len(rows)):
        search.ranks[place] = table.by_column[np.uint64(column), rows[place]]


@whole_step
def best_of_ranks(search: SplitSearch, column: int, pulls: Array, passed: int, size: int) -> Split:
    """Add rows up in one bucket for each of their `search.ranks`, in rising order, and try the cuts between those.

    They may be a stretch of a node of `size` rows, with those below them `passed` as one bucket.
    """
    buckets, ranks, bucket_of = search.buckets, search.ranks[: len(pulls)], search.bucket_of
    used = number_buckets(search, len(pulls))
    for place in range(len(pulls)):
        buckets[bucket_of[place]] += (pulls[place] << COUNT_BITS) + 1
    top, best, passed, buckets[0] = 0.0, 1, passed + buckets[0], 0
    for bucket in range(1, used):
        pull, left = float(passed >> COUNT_BITS), passed & _COUNT_MASK
        # Multiplying the bar spares a division for all but the few splits that clear it.
        if pull * pull > top * (left * (size - left)):
            top, best = pull * pull / (left * (size - left)), bucket
        passed += buckets[bucket]
        buckets[bucket] = 0
    below = above = np.uint32(0)
    for place in range(len(pulls)):
        below = max(below, ranks[place] if bucket_of[place] == np.uint32(best - 1) else np.uint32(0))
        above = max(above, ranks[place] if bucket_of[place] == np.uint32(best) else np.uint32(0))
    return Split(top, signed(column), signed(below), signed(above))


@whole_step
def number_buckets(search: SplitSearch, count: int) -> int:
    """Fill `search.bucket_of` for so many of `search.ranks`, and return the number of buckets."""
    ranks = search.ranks[:count]
    used = _mark_ranks(search, ranks)
    for place in range(count):
        word, bit = signed(ranks[place]) >> 6, signed(ranks[place]) & 63
        search.bucket_of[place] = search.ranks_before[word] + count_ones(search.marks[word] & ((1 << bit) - 1))
    for place in range(count):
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
