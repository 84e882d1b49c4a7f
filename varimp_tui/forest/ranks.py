"""The inputs as ranks. Columns are sorted once, and trees are grown and scored on the ranks alone."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.jit import kernel

_CELLS_SORTED_AT_ONCE = 1 << 20


class RankedTable(NamedTuple):
    """A cell's rank is the number of distinct values below it in its column; in a category, it is the level."""

    # Rows × inputs. A small node reads many columns of a few rows.
    by_row: Array
    # Inputs × rows. A large node reads many rows of one column.
    by_column: Array
    # The value of a rank is `values[starts[column] + rank]`.
    values: Array
    starts: Array
    # For each input, its number of levels; 0 unless it is a category.
    levels: Array

    def select(self, columns: Array) -> RankedTable:
        by_column = self.by_column[columns]
        return RankedTable(by_column.T.copy(), by_column, self.values, self.starts[columns], self.levels[columns])


def rank_table(x: Array, levels: Array) -> RankedTable:
    rows, inputs = x.shape
    by_column = np.empty((inputs, rows), np.uint32)
    values, starts = np.empty(x.size), np.zeros(inputs + 1, np.int64)
    width = max(1, _CELLS_SORTED_AT_ONCE // rows)
    for first in range(0, inputs, width):
        columns = np.array(x.T[first : first + width], dtype=np.float64, order="C")
        _rank_columns(columns, np.argsort(columns, axis=1), by_column[first:], values, starts[first:])
    by_column[levels > 0] = x.T[levels > 0]
    return RankedTable(by_column.T.copy(), by_column, values[: starts[-1]], starts[:-1], levels)


@kernel
def _rank_columns(columns: Array, orders: Array, ranks: Array, values: Array, starts: Array) -> None:
    for column in range(len(columns)):
        rank, previous = -1, np.nan
        for row in orders[column]:
            value = columns[column, row]
            rank += value != previous
            ranks[column, row] = rank
            values[starts[column] + rank] = previous = value
        starts[column + 1] = starts[column] + rank + 1
