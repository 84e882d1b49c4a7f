"""The inputs as ranks. Columns are sorted once, and trees are grown and scored on the ranks alone."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.jit import kernel
from varimp_tui.forest.aspects import ITSELF, aspect_lines

_CELLS_SORTED_AT_ONCE = 1 << 16
# As many as 16 bits tell apart. For binned splits, a column with more values gives neighbouring ones the same rank.
MOST_RANKS = 1 << 16


class RankedTable(NamedTuple):
    """A cell's rank is the number of distinct values below it in its column; in a category, it is the level.

    The columns are the inputs, and then their aspects.
    """

    # Rows × columns. A small node reads many columns of a few rows.
    by_row: Array
    # Columns × rows. A large node reads many rows of one column.
    by_column: Array
    # The same two, as one line each.
    cells_by_row: Array
    cells_by_column: Array
    # The least value of a rank is `values[starts[column] + rank]`.
    values: Array
    starts: Array
    # The number of ranks in each column.
    distinct: Array
    # For each column: its number of levels (0 unless it is a category), its input, and which aspect of that it is.
    levels: Array
    owners: Array
    aspects: Array
    # The column at which each input's aspects start, and at which the last one's end.
    aspect_starts: Array

    @property
    def inputs(self) -> int:
        return len(self.aspect_starts) - 1

    def aspect_table(self) -> Array:
        return np.column_stack([self.owners, self.aspects])[self.inputs :]

    def select(self, inputs: Array) -> RankedTable:
        own = [range(*self.aspect_starts[each : each + 2]) for each in inputs] if len(self.levels) > self.inputs else []
        aspects = np.array([(at, self.aspects[column]) for at, span in enumerate(own) for column in span], np.int64)
        columns = np.array([*inputs, *(column for span in own for column in span)], np.intp)
        return _table(
            self.by_column[columns], self.values, self.starts[columns], self.levels[inputs], aspects.reshape(-1, 2)
        )


def rank_table(x: Array, levels: Array, gaps: Array | None, aspects: Array, is_binned: bool) -> RankedTable:
    rows, inputs = x.shape
    most = min(rows, MOST_RANKS) if is_binned else rows
    by_column = np.empty((inputs + len(aspects), rows), np.uint16 if max(most, *levels) <= MOST_RANKS else np.uint32)
    values, starts = np.empty(len(by_column) * most), np.zeros(len(by_column) + 1, np.int64)
    width = max(1, _CELLS_SORTED_AT_ONCE // rows)

    def rank(first: int, columns: Array) -> None:
        _rank_columns(*_sorted(columns), most, by_column[first:], values, starts[first:])

    for first in range(0, inputs, width):
        rank(first, np.ascontiguousarray(x.T[first : first + width], dtype=np.float64))
    for first in range(0, len(aspects), width):
        rank(inputs + first, aspect_lines(x, gaps, aspects[first : first + width]))
    for column in np.flatnonzero(levels):
        by_column[column] = x[:, column]
    return _table(by_column, values[: starts[-1]], starts[:-1], levels, aspects)


def _sorted(columns: Array) -> tuple[Array, Array]:
    """Each line in rising order, and the row of each value.

    `argsort` takes several times as long as sorting the values with their rows in place of their last digits.
    """
    bits, last_digits = columns.view(np.int64), (1 << columns.shape[1].bit_length()) - 1
    # As integers, negative numbers fall where they should rise.
    rows = (bits >> 63).view(np.uint64)
    rows >>= 1
    rows = rows.view(np.int64)
    rows ^= bits
    rows &= ~last_digits
    rows |= np.arange(columns.shape[1])
    rows.sort()
    rows &= last_digits
    rising = np.empty_like(columns)
    for line, column, order in zip(rising, columns, rows, strict=True):
        column.take(order, out=line, mode="clip")
    for line in np.flatnonzero((rising[:, 1:] < rising[:, :-1]).any(axis=1)):
        order = rising[line].argsort(kind="stable")
        rising[line], rows[line] = rising[line, order], rows[line, order]
    return rising, rows


def _table(by_column: Array, values: Array, starts: Array, levels: Array, aspects: Array) -> RankedTable:
    inputs, by_row = len(levels), by_column.T.copy()
    return RankedTable(
        by_row,
        by_column,
        by_row.ravel(),
        by_column.ravel(),
        values,
        starts,
        by_column.max(axis=1) + np.int64(1),
        np.pad(levels, (0, len(aspects))),
        owners=np.append(np.arange(inputs), aspects[:, 0]),
        aspects=np.append(np.full(inputs, ITSELF), aspects[:, 1]),
        aspect_starts=inputs + np.searchsorted(aspects[:, 0], np.arange(inputs + 1)),
    )


@kernel
def _rank_columns(rising: Array, orders: Array, most: int, ranks: Array, values: Array, starts: Array) -> None:
    """Of more than `most` values, the least and the greatest keep ranks of their own: they may stand for gaps."""
    for column in range(len(rising)):
        line, last = rising[column], 0
        for place in range(1, len(line)):
            last += line[place] != line[place - 1]
        share = (most - 2) / (last - 1) if last >= most else 1.0
        below, previous = last, line[-1]
        # Downwards, so that the value which stays for a rank is its least.
        for place in range(len(line) - 1, -1, -1):
            below -= line[place] != previous
            rank = 0 if below == 0 else min(last, most - 1) if below == last else 1 + int((below - 1) * share)
            ranks[column, np.uint64(orders[column, place])] = rank
            values[np.uint64(starts[column] + rank)] = previous = line[place]
        starts[column + 1] = starts[column] + min(last + 1, most)
