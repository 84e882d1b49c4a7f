"""The inputs as ranks. Columns are sorted once, and trees are grown and scored on the ranks alone."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.jit import kernel
from varimp_tui.forest.aspects import ITSELF, NO_ASPECTS, aspect_lines

_CELLS_SORTED_AT_ONCE = 1 << 20


class RankedTable(NamedTuple):
    """A cell's rank is the number of distinct values below it in its column; in a category, it is the level.

    The columns are the inputs, and then their aspects.
    """

    # Rows × columns. A small node reads many columns of a few rows.
    by_row: Array
    # Columns × rows. A large node reads many rows of one column.
    by_column: Array
    # The value of a rank is `values[starts[column] + rank]`.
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


def rank_table(x: Array, levels: Array, gaps: Array | None = None, aspects: Array = NO_ASPECTS) -> RankedTable:
    rows, inputs = x.shape
    by_column = np.empty((inputs + len(aspects), rows), np.uint32)
    values, starts = np.empty(by_column.size), np.zeros(len(by_column) + 1, np.int64)
    width = max(1, _CELLS_SORTED_AT_ONCE // rows)

    def rank(first: int, columns: Array) -> None:
        _rank_columns(columns, np.argsort(columns, axis=1), by_column[first:], values, starts[first:])

    for first in range(0, inputs, width):
        rank(first, np.array(x.T[first : first + width], dtype=np.float64, order="C"))
    for first in range(0, len(aspects), width):
        rank(inputs + first, aspect_lines(x, gaps, aspects[first : first + width]))
    by_column[:inputs][levels > 0] = x.T[levels > 0]
    return _table(by_column, values[: starts[-1]], starts[:-1], levels, aspects)


def _table(by_column: Array, values: Array, starts: Array, levels: Array, aspects: Array) -> RankedTable:
    inputs = len(levels)
    return RankedTable(
        by_column.T.copy(),
        by_column,
        values,
        starts,
        by_column.max(axis=1) + np.int64(1),
        np.pad(levels, (0, len(aspects))),
        owners=np.append(np.arange(inputs), aspects[:, 0]),
        aspects=np.append(np.full(inputs, ITSELF), aspects[:, 1]),
        aspect_starts=inputs + np.searchsorted(aspects[:, 0], np.arange(inputs + 1)),
    )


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
