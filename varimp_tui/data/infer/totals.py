"""Rows that sum the rows above them. They are known by their numbers, and so in any language."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import islice

import numpy as np
import polars as pl

from varimp_tui.core.arrays import Array
from varimp_tui.core.messages import advice, see, setting
from varimp_tui.data.read.cells import Cells
from varimp_tui.data.remarks import Remark

_FEWEST_ADDED = 3
# The logarithm of the odds against chance that a total needs, beyond those for having tried many rows.
_SURE = 9.0
# A table that has totals inside it has one among so many first rows.
_FIRST_ROWS = 5000
_MOST_COLUMNS, _MOST_DEPTH = 12, 5
# Totals are often rounded to about four digits.
_ROUNDING = 1e-3
# Sums that cancel meet some cell by chance, so in one column a total must be so many times the largest of its parts.
_OUTGROWS = 1.1


def skip_totals(cells: Cells) -> None:
    columns = list(cells.columns.values())
    numbers = [*islice((column for column in columns if column.dtype.is_numeric() and column.count()), _MOST_COLUMNS)]
    if not numbers or cells.rows <= _FEWEST_ADDED + 1:
        return
    labels = [*islice((one for one in columns if not one.dtype.is_numeric() or one.has_nulls()), _MOST_COLUMNS)]
    totals = np.zeros(cells.rows, bool)
    if labels and (first := _Sums([column.head(_FIRST_ROWS) for column in numbers], labels).totals()).any():
        totals = first if cells.rows <= _FIRST_ROWS else _Sums(numbers, labels).totals()
    if cells.lines is not None and not totals.any():
        totals[-1] = _ends_in_total(numbers)
    if totals.any():
        verb = "sums the rows above it" if totals.sum() == 1 else "sum the rows above them"
        cells.notes.append(f"Skipped {cells.place(np.flatnonzero(totals))}, which {verb}" + see("skip_footer", 0))
        cells.keep(~totals)


def total_remarks(cells: Cells) -> Iterator[Remark]:
    for name, column in cells.columns.items():
        if column.dtype == pl.String and column.str.contains("^(?i)(sub-?|grand )?totals?$").any():
            way_out = advice("If they sum other rows, leave them out with {}.", setting("where"))
            yield Remark('Some rows are labelled "total" in {}.' + way_out, name)


def _ends_in_total(numbers: list[pl.Series]) -> bool:
    """The last line of a file needs no label. One sum in a short table may be chance."""
    sums = [_ends_in_its_sum(column.cast(pl.Float64)) for column in numbers if column[-1]]
    return sum(sums) >= (1 if len(numbers[0]) > 12 else 2) and 3 * sum(sums) >= len(sums)


def _ends_in_its_sum(column: pl.Series) -> bool:
    last, above = column[-1], column.head(-1)
    if not above.count() or not math.isclose(last, above.sum(), rel_tol=_ROUNDING):
        return False
    # A series that doubles ends in its sum too.
    return last > above.max() and not math.isclose(last, 2 * (above[-1] or 0), rel_tol=_ROUNDING)


class _Sums:
    """Finds the innermost totals first, and then those over them, to which a total adds nothing."""

    def __init__(self, numbers: list[pl.Series], labels: list[pl.Series]) -> None:
        self._labels = labels
        self._x = np.clip(np.nan_to_num([column.cast(pl.Float64).to_numpy() for column in numbers]), -1e290, 1e290)
        self._rising, self._steps = np.sort(self._x), np.array([_step_of(line) for line in self._x])
        self._found = np.zeros(self._x.shape[1], bool)
        # The columns that every total so far has summed.
        self._summed = np.ones(len(numbers), bool)

    def totals(self) -> Array:
        for _ in range(_MOST_DEPTH):
            before = self._found.sum()
            for row, start in self._proposals():
                if not self._found[row] and (summed := self._sums_up(start, row)) is not None:
                    self._found[row], self._summed = True, self._summed & summed
            if self._found.sum() == before:
                break
        return self._found

    def _proposals(self) -> list[tuple[int, int]]:
        """Each row that may sum those from some start, with that start: where the running sum was that much less."""
        x = self._x * ~self._found
        running, rows = np.pad(np.cumsum(x, axis=1), [(0, 0), (1, 0)]), np.arange(x.shape[1])
        # Where a block begins: at the top, or after a total.
        tried = [np.zeros_like(rows), np.maximum.accumulate(np.append(0, self._found[:-1] * rows[1:]))]
        for sums, line in zip(running, x, strict=True):
            order, wanted = np.argsort(sums, kind="stable"), sums[:-1] - line
            above = np.clip(np.searchsorted(sums[order], wanted), 1, len(rows))
            tried.append(order[above - (wanted - sums[order[above - 1]] < sums[order[above]] - wanted)])
        found = set()
        for starts in tried:
            matches = self._match(x, running[:, :-1] - running[:, starts], np.maximum(rows - starts, 0))
            is_long = rows - starts >= (1 if self._found.any() else _FEWEST_ADDED)
            likely = is_long & matches.any(axis=0) & (3 * matches.sum(axis=0) >= np.count_nonzero(x, axis=0))
            likely[likely] = np.sum(matches[:, likely] * self._surprise(x[:, likely], 0.0), axis=0) > _SURE / 2
            found |= set(zip(rows[likely].tolist(), starts[likely].tolist(), strict=True))
        return sorted(found)

    def _match(self, values: Array, sums: Array, added: Array | int) -> Array:
        """Columns × rows. Each of the rows that were added may have been rounded."""
        rounded = np.minimum(self._steps[:, None] * np.sqrt(added), 10 * _ROUNDING * np.abs(values))
        return (values != 0) & (np.abs(values - sums) <= np.maximum(_ROUNDING * np.abs(values), rounded))

    def _surprise(self, values: Array, misses: Array | float) -> Array:
        """Columns × rows: the log odds against a cell's coming so near such a value, by how crowded it is there."""
        found, rows = [], self._x.shape[1]
        for line, rising, step in zip(values, self._rising, self._steps, strict=True):
            first, last = np.searchsorted(rising, line), np.searchsorted(rising, line, "right")
            around = rising[np.minimum(last + 1, rows - 1)] - rising[np.maximum(first - 2, 0)]
            found.append(np.maximum((last - first - 1) / step, 4 / np.maximum(around, step)) / rows)
        return -np.log(np.clip(np.array(found) * (self._steps[:, None] + 2 * misses), 1e-300, 1))

    def _sums_up(self, start: int, row: int) -> Array | None:
        """A mask of the columns in which the row is a total of those from `start`; None if it is no total."""
        block = start + np.flatnonzero(~self._found[start:row])
        if not len(block):
            return None
        added, values = self._x[:, block], self._x[:, [row]]
        sums, addends = added.sum(axis=1, keepdims=True), np.count_nonzero(added, axis=1)
        summed, filled = self._match(values, sums, len(block))[:, 0], int(np.count_nonzero(values))
        if not summed.any() or 3 * summed.sum() < filled or not self._has_own_label(block, row):
            return None
        begins_block = start == 0 or self._found[start - 1]
        if begins_block and self._found.sum() > 1 and self._summed.any() and summed[self._summed].all():
            # The table has shown its habit, which then holds for a block of any length.
            return summed
        # A series that doubles ends in its sum too.
        doubles = np.isclose(values[:, 0], 2 * added[:, -1], rtol=_ROUNDING, atol=0) & (addends > 2)
        telling = summed & (addends >= _FEWEST_ADDED) & ~doubles
        if not np.any(telling & (np.abs(values[:, 0]) > _OUTGROWS * np.abs(added).max(axis=1))):
            return None
        tries = math.comb(filled, int(summed.sum())) * (1 if begins_block else len(self._found))
        # Some cells of a column may have more digits than these.
        coarser = np.array([[_step_of(line)] for line in np.hstack([values, added])]) - self._steps[:, None]
        evidence = self._surprise(values, np.abs(values - sums) + np.maximum(coarser, 0) / 2)[telling].sum()
        return summed if evidence > _SURE + math.log(tries) else None

    def _has_own_label(self, block: Array, row: int) -> bool:
        """One that no row of the block has, or a blank where they have none."""
        for column in self._labels:
            others, own = column.gather(block), column[row]
            if not others.has_nulls() if own is None else not column.dtype.is_numeric() and own not in others:
                return True
        return False


def _step_of(values: Array) -> float:
    """What all of them are multiples of, or else a millionth of their size."""
    values = np.abs(values[:_FIRST_ROWS])
    for scale in 10.0 ** np.arange(7):
        if values.max() * scale < 1e15 and np.allclose(values * scale, np.rint(values * scale), rtol=1e-13, atol=0):
            return max(int(np.gcd.reduce(np.rint(values * scale).astype(np.int64))), 1) / scale
    return max(1e-6 * float(np.median(values[values > 0])), 1e-300)
