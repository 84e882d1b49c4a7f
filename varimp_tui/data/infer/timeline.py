"""The column that puts a table's rows in order of time, and the units that each have a time of their own."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import reduce

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.errors import DataError, UsageError
from varimp_tui.core.messages import about
from varimp_tui.core.settings.data import is_time_of_day
from varimp_tui.data.clock import pace_of
from varimp_tui.data.infer.dates import dates_in, format_in
from varimp_tui.data.infer.kinds import is_named_like_a_unit
from varimp_tui.data.lags import Lags
from varimp_tui.data.names import find_column, quoted
from varimp_tui.data.table import Table, label_groups
from varimp_tui.data.timeline import History, Timeline

_TIME_NAME = re.compile(
    r"(?i)^(t|tick|period|cycle|sec|min)s?$|^t\W|(^|[\W_])(time|timestamp|timestep|step|year|quarter|month|week|day|hour"
    r"|minute|second|elapsed|epoch)s?($|[\W_])"
)
# Fewer rows could not show that their order matters.
FEWEST_ROWS = 30
# So many rows may share a time on average, if the file is in order. This share of them is as good as all, or none.
_MOST_TIED, _NEARLY_ALL = 3, 0.9
_MOST_TRIED = 10


def find_timeline(
    table: Table, unused: Collection[str] = (), units: Collection[str] = (), batch: str | None = None
) -> Timeline | None:
    """By `--order-by`, or else by the first column that looks like a clock.

    The columns `units` are known to name units. So does `batch`, if its labels come one after another.
    """
    if (found := _find(table, unused, units)) and batch and not found.units:
        labels = _units(table, [batch])[np.argsort(_times(table, found.formats), kind="stable")]
        found.units = (batch,) * bool(np.count_nonzero(np.diff(labels)) == labels.max())
    return found


def _find(table: Table, unused: Collection[str], units: Collection[str]) -> Timeline | None:
    if wanted := table.settings.order_by:
        name = find_column(wanted, table.kinds, "order_by")
        if (
            not (table.kinds[name] == "date" or table.is_numeric(name))
            or table.column(name).drop_nulls().n_unique() < 2
        ):
            raise UsageError(about("order_by", f"{quoted(name)} must hold dates, times or numbers that differ."))
        return next(_readings(table, name, unused, units, is_wanted=True))
    dates = [name for name, kind in table.kinds.items() if kind == "date"]
    steps = [name for name, kind in table.kinds.items() if kind in ("number", "identifier") and _TIME_NAME.search(name)]
    names = [name for name in (*dates, *filter(table.is_numeric, steps)) if name not in unused]
    for name in names[:_MOST_TRIED] if table.rows >= FEWEST_ROWS else ():
        with suppress(DataError):
            if found := next(_readings(table, name, unused, units), None):
                return found
    return None


def lags_of(table: Table, timeline: Timeline, earlier: History | None = None) -> Lags:
    """A table that lacks the timeline's columns is taken as it stands."""
    has_times = bool(timeline.formats) and timeline.formats.keys() <= table.kinds.keys()
    labels = [table.labels(name).fill_null("") for name in timeline.units if name in table.kinds]
    units = reduce(lambda one, other: one + "\t" + other, labels).to_numpy() if labels else np.full(table.rows, "")
    return Lags(timeline, _times(table, timeline.formats) if has_times else None, units, earlier)


def _readings(
    table: Table, name: str, unused: Collection[str], units: Collection[str], is_wanted: bool = False
) -> Iterator[Timeline]:
    """The ways in which a column may be the clock, the likeliest first."""
    formats = {name: _format(table, name)}
    is_clock_time = is_time_of_day(formats[name] or "")
    if formats[name] and not is_clock_time and not (_times(table, formats) % 1 > 0).any():
        # The day and the time of day may have a column each.
        others = (other for other, kind in table.kinds.items() if kind == "date" and other not in (name, *unused))
        for other in others if table.column(name).n_unique() < table.rows / 2 else ():
            if len(formats) == 1 and is_time_of_day((form := _format(table, other)) or ""):
                formats[other] = form
    times = _times(table, formats)
    known = np.isfinite(times)
    ways = [list(units)] if units else [[]]
    if not units and len(np.unique(times[known])) < known.sum() / 1.5:
        ways[:0] = ([label] for label in _labels(table, [*formats, *unused]))
    for labels in ways:
        groups = _units(table, labels)
        own, distinct = groups[known], len(np.unique(groups[known] + 1j * times[known]))
        step, longest_gap = pace_of(times[known], own)
        by_unit = np.argsort(own, kind="stable")
        moves = np.diff(times[known][by_unit])[np.diff(own[by_unit]) == 0]
        is_in_order = max(np.sum(moves >= 0), np.sum(moves <= 0)) >= (1 + _NEARLY_ALL) / 2 * len(moves)
        is_single = distinct >= _NEARLY_ALL * known.sum()
        if labels and not units and not is_single:
            continue
        gaps = np.diff(times[known][np.lexsort((times[known], own))]) / step
        # A number that is neither in order nor evenly spaced is a quantity, such as a time of curing.
        is_timely = is_in_order or (not is_clock_time and (formats[name] or np.mean(np.abs(gaps - 1) < 1e-6) > 0.5))
        is_spread = known.mean() >= _NEARLY_ALL and (
            is_single or (is_in_order and distinct * _MOST_TIED >= known.sum())
        )
        if is_wanted or (is_timely and is_spread and distinct > 3 * (groups.max() + 1)):
            yield Timeline(formats=formats, units=tuple(labels), step=step, longest_gap=longest_gap)


def _labels(table: Table, unused: Collection[str]) -> list[str]:
    """Those that may name units, the one with the fewest first."""
    names = [
        name
        for name, kind in table.kinds.items()
        if name not in unused and (kind in ("category", "identifier", "text") or is_named_like_a_unit(name))
    ]
    sizes = {name: table.column(name).n_unique() for name in names[: 5 * _MOST_TRIED]}
    return sorted((name for name in sizes if 1 < sizes[name] <= table.rows / 3), key=sizes.__getitem__)[:_MOST_TRIED]


def _format(table: Table, name: str) -> str | None:
    if table.kinds[name] != "date":
        return None
    try:
        return format_in(table, name)
    except DataError:
        if table.is_numeric(name):
            return None
        raise


def _times(table: Table, formats: dict[str, str | None]) -> Array:
    """Days for a date, hours for a time of day alone, and otherwise the column's own numbers."""

    def numbers(name: str) -> Array:
        if not (form := formats[name]):
            return np.array(table.numbers(name))
        return dates_in(table, name, form)

    first, *hours = map(numbers, formats)
    return first + sum(hours) / 24


def _units(table: Table, names: list[str]) -> Array:
    return label_groups(table, names) if names else np.zeros(table.rows, int)
