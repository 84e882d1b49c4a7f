"""A table's values at earlier times, with what went before its first rows."""

from __future__ import annotations

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.delay import Delay
from varimp_tui.data.clock import Clock
from varimp_tui.data.timeline import History, Timeline

# So many last rows are kept in any case, for new rows that fall between them.
_KEPT_ROWS = 2000


class Lags:
    """`times` and `units` have a cell for each row. Without times, the rows of a unit are a step apart."""

    def __init__(self, timeline: Timeline, times: Array | None, units: Array, earlier: History | None = None) -> None:
        self._earlier = earlier = earlier if earlier and times is not None else History(timeline=timeline)
        self.timeline, self._has_times, self._rows = timeline, times is not None, len(units)
        self.units = units
        self._labels, codes = np.unique(np.append(units, earlier.units).astype(str), return_inverse=True)
        own, theirs = codes[: self._rows], codes[self._rows :]
        if times is None:
            times = timeline.step * np.argsort(np.argsort(own, kind="stable"))
        self._joins = ~np.isin(theirs + 1j * np.array(earlier.times), own + 1j * times)
        self._units = np.append(own, theirs[self._joins])
        times = np.append(times, np.array(earlier.times)[self._joins])
        self.clock = Clock.of(times, self._units, timeline.step, timeline.longest_gap)
        # A mask of the rows whose history has been too short for some delay.
        self.lacking: Array = np.zeros(self._rows, bool)
        self._asked: dict[str, tuple[Array, Delay]] = {}

    def delayed(self, key: str, values: Array, delay: Delay, without_history: float | None = None) -> Array:
        """`key` names the values in a history. A row without enough of that gets the earliest value, unless told."""
        self._asked[key] = values, delay
        before = np.array(self._earlier.values.get(key, [np.nan] * len(self._joins)), float)[self._joins]
        found = self.clock.delayed(np.append(values, before), delay)[: self._rows]
        self.lacking |= (lacking := ~self.clock.has_history(delay.steps)[: self._rows])
        return found if without_history is None else np.where(lacking, without_history, found)

    def history(self, private: bool = False) -> History:
        """What later rows need of these; nothing if they are `private`."""
        if private or not (self._has_times and self._asked):
            return History(timeline=self.timeline)
        times, ends = self.clock.times, np.full(len(self._labels), -np.inf)
        np.fmax.at(ends, self._units, times)
        # Months are of unequal length, and a value between two rows needs both.
        reach = 1.1 * max(delay.reach for _, delay in self._asked.values()) + self.timeline.longest_gap
        latest = np.sort(times[np.isfinite(times)])[-_KEPT_ROWS:][0]
        rows = self.clock.in_order((times >= ends[self._units] - reach * self.timeline.step) | (times >= latest))
        return History(
            timeline=self.timeline,
            times=times[rows].tolist(),
            units=self._labels[self._units[rows]].tolist(),
            values={key: values[rows].tolist() for key, (values, _) in self._asked.items()},
        )
