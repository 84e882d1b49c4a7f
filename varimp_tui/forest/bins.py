"""The best split of a large node, by histograms: eight candidates at once, each in bins over its range in the node.

The bins choose the column and a stretch of it. Within that stretch every threshold is tried, so a step is met exactly.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.jit import step, whole_step
from varimp_tui.forest import lanes
from varimp_tui.forest.intrinsics import prefetch, signed
from varimp_tui.forest.lanes import WIDTH
from varimp_tui.forest.ranks import RankedTable
from varimp_tui.forest.splits import COUNT_BITS, NO_COLUMN, Split, SplitSearch, best_of_ranks, cells_for, sum_of_squares

BINS = 64
# Nodes of more rows than this are binned.
BINNED_ROWS = 256
# So many rows give a column's range. Those beyond it fall into the outermost bins.
_SAMPLED = 32
# Rows are binned so many at a time, and the next ones are fetched meanwhile.
_STRETCH = 32
# All candidates take so many rows, which stay in the cache, before any takes the next.
_CHUNK = 1024
# A row is fetched at so many places, which cover its cache lines unless it has over a hundred columns.
_PARTS = 4
# A bin's width is a whole number of ranks divided by 2 to this power.
_FRACTION_BITS = 16
# The χ² that the best cut of one idle column passes about one time in ten.
_BY_CHANCE = 7.0
_U = np.uint64


class Bins(NamedTuple):
    """Scratch space."""

    # For each batch of candidates: bins × lanes, each a bucket as in `splits`. All zero between uses.
    sums: Array
    # For each batch, the three lines of its `_Scale`.
    scales: Array
    # Rows × lanes: each row's place in `sums`.
    places: Array


class _Scale(NamedTuple):
    """A rank r is in bin `(clip(r + 1, low, high) - low) * factor >> _FRACTION_BITS`."""

    low: Any
    high: Any
    factor: Any


def make_bins(columns: int) -> Bins:
    batches = columns // WIDTH + 1
    sums, scales = np.zeros((batches, BINS * WIDTH), np.int64), np.empty((batches, 3, WIDTH), np.uint32)
    return Bins(sums, scales, np.empty((_STRETCH, WIDTH), np.uint32))


@whole_step
def best_by_bins(search: SplitSearch, bins: Bins, table: RankedTable, rows: Array, columns: Array, count: int) -> Split:
    """Try `columns[:count]`, given as to `best_by_sorting`."""
    best, column, lowest, highest = np.float32(0), NO_COLUMN, 0, 0
    cells, row_step, column_step = cells_for(table, len(rows))
    batches = (count + WIDTH - 1) // WIDTH
    for start in range(0, len(rows), _CHUNK):
        for batch in range(batches):
            offsets = lanes.multiply(lanes.load(columns, batch), lanes.spread(column_step))
            if start == 0:
                _set_scale(bins.scales[batch], cells, row_step, offsets, rows)
            is_half = count - batch * WIDTH <= WIDTH // 2
            _fill(bins, batch, search.pulls[start:], cells, row_step, offsets, rows[start:], is_half)
    for batch in range(batches):
        tried, scale = lanes.load(columns, batch), _scale_in(bins.scales[batch])
        top, below, above = _best_edges(bins.sums[batch], len(rows))
        if lanes.largest_float(top) > best:
            best, lane = lanes.largest_float(top), lanes.largest_lane(top)
            column = signed(lanes.pick(tried, lane))
            lowest = _first_rank(scale, lane, signed(lanes.pick(below, lane)))
            highest = _first_rank(scale, lane, signed(lanes.pick(above, lane)) + 1) - 1
    if column == NO_COLUMN:
        return Split(0.0, signed(NO_COLUMN), signed(0), signed(0))
    return _best_between(search, cells, row_step, column, column_step, rows, lowest, highest)


@step
def is_chance(search: SplitSearch, split: Split, size: int, candidates: int) -> bool:
    """Whether the best of so many idle candidates would often gain as much."""
    gain, variance = split.score * size, sum_of_squares(search.pulls[:size]) / size
    return gain < variance * (_BY_CHANCE + 2 * math.log(candidates))


@step
def _scale_in(lines: Array) -> _Scale:
    return _Scale(lanes.load(lines, 0), lanes.load(lines, 1), lanes.load(lines, 2))


@step
def _set_scale(lines: Array, cells: Array, row_step: int, offsets: Any, rows: Array) -> None:
    """With a rank to spare at each end, so that a rare value gets a bin though the sample has missed it."""
    low, high = lanes.spread(0xFFFFFFFF), lanes.spread(0)
    for place in range(_SAMPLED):
        ranks = lanes.gather(cells, rows[place * len(rows) // _SAMPLED] * row_step, offsets, False)
        low, high = lanes.smaller(low, ranks), lanes.larger(high, ranks)
    high = lanes.add(high, lanes.spread(2))
    lanes.store(lines, 0, low)
    lanes.store(lines, 1, high)
    lanes.store(lines, 2, lanes.divide(lanes.spread((BINS - 1) << _FRACTION_BITS), lanes.subtract(high, low)))


@step
def _first_rank(scale: _Scale, lane: int, place: int) -> int:
    """The least rank in this bin or above it."""
    low, factor = signed(lanes.pick(scale.low, lane)), signed(lanes.pick(scale.factor, lane))
    rank = low + ((place << _FRACTION_BITS) + factor - 1) // factor
    return 0 if place == 0 else 1 << 32 if rank > lanes.pick(scale.high, lane) else rank - 1


@step
def _fill(
    bins: Bins, batch: int, pulls: Array, cells: Array, row_step: int, offsets: Any, rows: Array, is_half: bool
) -> None:
    """With the first chunk of these rows."""
    sums, places, scale = bins.sums[batch], bins.places, _scale_in(bins.scales[batch])
    for first in range(0, min(len(rows), _CHUNK), _STRETCH):
        count = min(_STRETCH, len(rows) - first)
        for place in range(count):
            ranks = lanes.gather(cells, rows[_U(first + place)] * row_step, offsets, is_half)
            ranks = lanes.smaller(lanes.larger(lanes.add(ranks, lanes.spread(1)), scale.low), scale.high)
            scaled = lanes.multiply(lanes.subtract(ranks, scale.low), scale.factor)
            lanes.store(places, place, lanes.in_rows(lanes.shift_right(scaled, lanes.spread(_FRACTION_BITS))))
        for place in range(count):
            if batch == 0 and row_step > 1:
                ahead = rows[_U(min(first + place + _STRETCH, len(rows) - 1))] * row_step
                for part in range(_PARTS):
                    prefetch(cells, ahead + (row_step - 1) * part // (_PARTS - 1))
            added = (pulls[_U(first + place)] << COUNT_BITS) + 1
            for lane in range(WIDTH // 2):
                sums[places[place, lane]] += added
            if not is_half:
                for lane in range(WIDTH // 2, WIDTH):
                    sums[places[place, lane]] += added


@step
def _best_edges(sums: Array, size: int) -> tuple[Any, Any, Any]:
    """In each lane: the highest score, and the bins with rows on either side of its cut."""
    zero = pull = left = last = top = below = above = lanes.spread(0)
    for place in range(BINS):
        count, added = lanes.take_halves(sums, place)
        score = lanes.square_over(pull, left, lanes.subtract(lanes.spread(size), left))
        score = lanes.where_above(lanes.smaller(count, left), zero, score, zero)
        below = lanes.where_above(score, top, last, below)
        above = lanes.where_above(score, top, lanes.spread(place), above)
        top, last = lanes.larger(score, top), lanes.where_above(count, zero, lanes.spread(place), last)
        pull, left = lanes.add(pull, added), lanes.add(left, count)
    return top, below, above


@step
def _best_between(
    search: SplitSearch,
    cells: Array,
    row_step: int,
    column: int,
    column_step: int,
    rows: Array,
    lowest: int,
    highest: int,
) -> Split:
    ranks, start, passed, count = search.ranks, column * column_step, 0, 0
    for place in range(len(rows)):
        ranks[place] = cells[_U(start + rows[place] * row_step)]
    for place in range(len(rows)):
        passed += ((search.pulls[place] << COUNT_BITS) + 1) * (ranks[place] < lowest)
    for place in range(len(rows)):
        search.bucket_of[_U(count)] = place
        count += signed(_U(ranks[place] - lowest) <= _U(highest - lowest))
    for place in range(count):
        kept = search.bucket_of[place]
        ranks[place], search.kept_pulls[place] = ranks[kept], search.pulls[kept]
    return best_of_ranks(search, column, search.kept_pulls[:count], passed, len(rows))
