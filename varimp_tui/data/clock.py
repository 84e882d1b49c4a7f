"""Where each row of a log stands in time, and what a column was some steps earlier. Needs nothing but NumPy."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.delay import Delay

# A gap is a stop if it is so many times as long as three in four are. A long weekend among working days is none.
_STOP = 4.5
# A gap that comes this near a whole number of steps is that: months differ in length, and loggers are a little late.
_NEARLY_WHOLE = 0.15


def pace_of(times: Array, units: Array) -> tuple[float, float]:
    """The usual step between these rows, and the most steps that are no stop."""
    order = np.lexsort((times, units))
    gaps = np.diff(times[order])[np.diff(units[order]) == 0]
    if not len(gaps := gaps[gaps > 0]):
        return 1.0, _STOP
    step, long = np.quantile(gaps, [0.5, 0.75], method="inverted_cdf")
    return float(step), float(_STOP * long / step)


@dataclass(frozen=True, eq=False)
class Clock:
    """Its arrays have a cell for each row of the table, in the table's order."""

    times: Array
    # The rows unit by unit, and within each in order of time.
    order: Array
    # From 0 up along that order. A segment is a stretch of one unit without a stop, or a row without a time.
    segments: Array
    # The steps since the start of the segment.
    ticks: Array
    longest_gap: float

    @classmethod
    def of(cls, times: Array, units: Array, step: float, longest_gap: float) -> Clock:
        rows, moves = np.arange(len(times)), np.diff(times)
        # Rows of one time keep their order, which in a file that has the newest first is the reverse.
        order = np.lexsort((rows if np.sum(moves > 0) >= np.sum(moves < 0) else -rows, times, units))
        gaps = np.diff(times[order], prepend=np.nan) / step
        starts = ~(gaps <= longest_gap) | (np.diff(units[order], prepend=-1) != 0)
        is_whole = (np.abs(gaps - np.rint(gaps)) < _NEARLY_WHOLE) & (gaps > 0.5)
        passed, numbers = np.cumsum(np.where(starts, 0, np.where(is_whole, np.rint(gaps), gaps))), np.cumsum(starts) - 1
        back = np.argsort(order)
        return cls(times, order, numbers[back], (passed - passed[starts][numbers])[back], longest_gap)

    def in_order(self, mask: Array) -> Array:
        """The positions of the rows of a mask."""
        return np.asarray(self.order[mask[self.order]])

    def has_history(self, steps: int) -> Array:
        return np.asarray(self.ticks > steps - 1e-6)

    def delayed(self, values: Array, delay: Delay) -> Array:
        """NaN where the values of that time are missing. Before a segment began, it is taken to have stood still."""
        track = Track(self, delay.reach)
        laid = track.laid(values)
        known = np.isfinite(laid)
        total, weight = (
            np.convolve(each, delay.weights)[: len(laid)] for each in (np.where(known, laid, 0), 1.0 * known)
        )
        return track.read(np.where(known, total / np.maximum(weight, 1e-300), np.nan), delay.steps)


class Track:
    """A cell for every step of a clock, with `reach` more before each segment, so that a delay is a shift."""

    def __init__(self, clock: Clock, reach: int) -> None:
        self._clock, lengths = clock, np.zeros(clock.segments.max() + 1)
        np.maximum.at(lengths, clock.segments, clock.ticks)
        sizes = np.ceil(lengths).astype(int) + reach + 2
        self._starts, self._owners = np.cumsum(sizes) - sizes + reach, np.repeat(np.arange(len(sizes)), sizes)
        # Of each row, among the cells.
        self.places: Array = self._starts[clock.segments] + clock.ticks

    def laid(self, values: Array) -> Array:
        """In the cells: the mean of rows that share a time, and a straight line across a short gap."""
        known, cells = np.isfinite(values), np.arange(len(self._owners))
        places, firsts, which = np.unique(self.places[known], return_index=True, return_inverse=True)
        if not len(places):
            return np.full(len(cells), np.nan)
        means, owners = (
            np.bincount(which, values[known] / np.bincount(which)[which]),
            self._clock.segments[known][firsts],
        )
        cells = np.maximum(cells, self._starts[self._owners])
        before = np.maximum(np.searchsorted(places, cells, "right") - 1, 0)
        after = np.minimum(before + 1, len(places) - 1)
        has_before = (owners[before] == self._owners) & (places[before] <= cells)
        is_between = (owners[after] == self._owners) & (places[after] - places[before] <= self._clock.longest_gap)
        held = np.where(cells - places[before] < 1, means[before], np.nan)
        return np.where(
            has_before, np.where(is_between & (after > before), np.interp(cells, places, means), held), np.nan
        )

    def read(self, laid: Array, steps: int, rows: Array | slice = slice(None)) -> Array:
        """For each row, the cell so many steps before it. Along the last axis."""
        cells, parts = np.divmod(self.places[rows] - steps, 1)
        found = laid[..., cells.astype(int)]
        if not parts.any():
            return found
        return np.where(parts > 0, (1 - parts) * found + parts * laid[..., cells.astype(int) + 1], found)
