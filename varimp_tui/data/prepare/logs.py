"""Whether a table is a log, whose order in time matters; and if so, its inputs as they were when they acted."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

import numpy as np
import polars as pl

from varimp_tui.core.arrays import Array
from varimp_tui.core.autoregression import Autoregression, carry, depths_in, memory
from varimp_tui.core.calendar import cycle_terms, cycles_in
from varimp_tui.core.delay import Delay
from varimp_tui.core.errors import FormulaError
from varimp_tui.core.messages import Message, see
from varimp_tui.core.statistics import ranks_of, ranks_of_lines
from varimp_tui.core.text import count
from varimp_tui.data.dataset import Dataset
from varimp_tui.data.infer.timeline import FEWEST_ROWS
from varimp_tui.data.lags import Lags
from varimp_tui.data.names import quoted, quoted_list
from varimp_tui.data.prepare.delays import DelaySearch, Found
from varimp_tui.data.prepare.glance import Glance, harmonics
from varimp_tui.data.prepare.selection import Selection
from varimp_tui.data.table import Table, label_groups
from varimp_tui.syntax.parser import parse
from varimp_tui.syntax.tree import delays_in

# By default a delay may take this share of a usual segment, and of the rows, and so many steps.
_OF_SEGMENT, _OF_ROWS, _LONGEST = 1 / 4, 1 / 8, 100
# Delays are sought on so many cells, in the last rows.
_MOST_CELLS, _FEWEST_SOUGHT = 200_000, 1000
# A delay that gains so many nats shows by itself that the order matters.
_TELLING = 8.0
# Neighbours resemble each other from this correlation on, if it is so many standard errors. From the last, they wander.
_RESEMBLE, _CLEAR, _WANDER = 0.2, 3.0, 0.5
# A line whose past leaves less than this share of it is a smooth curve, and no measurement.
_SMOOTH = 1e-5
# While fewer neighbours than this tell as much as one row, false drivers stay about as rare as --alpha says.
_MEMORY = 1.75
# A table is short if it tells less than so many independent rows.
_SHORT = 150
# A filter is tried on so many stretches, with so many lines for an input, and may add this share to their error.
_STRETCHES, _CURVE, _LOST = 24, 3, 0.05
# So many of a sorted column's steps go one way.
_SORTED = 0.9


def find_delays(table: Table, chosen: Selection, data: Dataset, most: int | None) -> dict[str, Found]:
    """`data` has the training rows in order of time."""
    assert chosen.lags
    clock, timeline, rows = chosen.lags.clock, chosen.lags.timeline, chosen.rows_of(chosen.training)
    if most is None:
        usual = 2 * np.median(clock.ticks[rows])
        most = int(min(_OF_SEGMENT * usual, _OF_ROWS * table.rows, _LONGEST))
    names = [name for name in chosen.inputs if name not in timeline.formats and table.is_numeric(name)]
    kept = slice(-max(_MOST_CELLS // max(len(names), 1), _FEWEST_SOUGHT), None)
    rows, depths = rows[kept], depths_in(clock.segments[rows[kept]])
    names = [name for name in names if name not in table.orders and _has_news(table.numbers(name)[rows], depths)]
    if not (names and (most := min(most, int(clock.ticks.max())))) or len(rows) < FEWEST_ROWS:
        return {}
    times = np.nan_to_num(clock.times[rows] - np.nanmin(clock.times))
    beside = [times / (times.max() or 1.0), *_labels(data, kept)]
    if timeline.counts_days:
        beside += cycle_terms(days := np.nan_to_num(clock.times[rows]), cycles_in(days))[: len(rows) // 10]
    units = label_groups(table, list(timeline.units))[rows] if timeline.units else np.zeros(len(rows))
    inputs, levels = {name: table.numbers(name) for name in names}, np.unique(units, return_inverse=True)[1]
    return DelaySearch(clock, inputs, rows, _plain_target(data)[kept], np.array(beside), levels, most).run()


def typed_delays(table: Table, formulas: Iterable[str]) -> dict[str, Delay]:
    """Those that the user's formulas give to columns of numbers. One that does not parse is refused later."""
    trees = []
    for text in formulas:
        with suppress(FormulaError):
            trees.append(parse(text, table.kinds))
    return {name: delay for name, delay in delays_in(*trees).items() if table.is_numeric(name)}


def is_log(data: Dataset, delays: Mapping[str, Found], has_dates: bool) -> bool:
    """Whether these rows, which are in order of time, show that it matters.

    A curve through time alone is no log, unless the times are dates: it has no input to be fooled by, or to wait for.
    """
    if any(found.profit > _TELLING for found in delays.values()):
        return True
    glance = Glance(data, in_order=True)
    assert data.segments is not None and data.times is not None
    depths, times = depths_in(data.segments[glance.rows]), np.nan_to_num(data.times[glance.rows])
    numbers = (at for at in glance.leaders if data.inputs[at].kind != "category" and not data.inputs[at].is_time)
    moving = [at for at in numbers if _has_news(glance.x[at], depths)]
    if not (moving or has_dates):
        return False
    if (
        moving
        and carry(ranks_of_lines(glance.x[moving]), depths).max() > _WANDER
        and _resemble(glance.scores, depths, 2)
    ):
        return True
    trend = [harmonics(times, min(12, len(times) // 10)), *(cycle_terms(times, cycles_in(times)) if has_dates else ())]
    return _resemble(glance.residuals(beside=[np.vstack(trend)]), depths)


def is_serial(data: Dataset) -> bool:
    """Whether neighbours in a table without a time are so alike that chance could pass for evidence.

    Both an input and what the inputs leave of the target must resemble their neighbours, and not by a sort.
    """
    depths = np.arange(min(data.rows, 2000))
    if data.rows < FEWEST_ROWS or not _resemble(ranks_of(data.y[depths])[None], depths, 2):
        return False
    glance = Glance(data, in_order=True)
    x, depths = ranks_of_lines(glance.x[glance.leaders]), np.arange(len(glance.rows))
    lines = np.vstack([x, ranks_of(y := data.y[glance.rows])])
    steps = np.diff(lines)
    # A column that seldom changes, or not at all, is no key of a sort.
    rises, falls = np.sum(steps > 0, axis=1), np.sum(steps < 0, axis=1)
    is_key = (np.maximum(rises, falls) > _SORTED * (rises + falls)) & (rises + falls > 0)
    # Classes are often listed one after another, and a sort leaves equal values side by side.
    if np.any(is_key & (np.minimum(rises, falls) == 0) & (rises + falls > 10) & (rises + falls < _SORTED * len(y))):
        return False
    if (data.classes and np.count_nonzero(steps[-1]) < 10 + len(data.classes)) or is_key[:-1].all():
        return False
    # Inputs that are alike only because their rows are of one class do not wander.
    keys = [harmonics(line, 8) for line in lines[is_key][:3]] + [glance.scores] * bool(data.classes)
    others = glance.left_by(keys, x[~is_key[:-1]])
    if carry(others, depths).max() < _WANDER:
        return False
    # In a short table, wandering inputs can draw so much of the target's own wandering that no trace of it is left.
    measured = others[[len(np.unique(line)) > len(y) / 5 for line in x[~is_key[:-1]]]]
    if len(measured) and memory(measured, glance.scores) > max(_MEMORY, len(y) / _SHORT):
        return True
    return _resemble(glance.rest, depths, 2) and memory(others, glance.rest) > _MEMORY and not _filter_loses(glance)


def _filter_loses(glance: Glance) -> bool:
    """Whether curves fitted to what is fresh in each row predict other stretches clearly worse than plain ones.

    Then it is no noise that neighbours share. The file may be sorted by the target piece by piece (after Hausman).
    """
    y, blocks = glance.scores[0], [glance.curves(column)[:_CURVE] for column in glance.leaders]
    design = np.vstack([np.ones(len(y)), *blocks])[: len(y) // 10]
    noise = Autoregression.of(glance.left_by([design], y[None])[0], np.arange(len(y)))
    stretches, losses = np.array_split(np.arange(len(y)), _STRETCHES), []
    for lines, target in (design, y), (noise.whiten(design), noise.whiten(y)):
        gram, pull = lines @ lines.T + 1e-6 * np.eye(len(lines)), lines @ target
        fits = (
            np.linalg.solve(gram - lines[:, own] @ lines[:, own].T, pull - lines[:, own] @ target[own])
            for own in stretches
        )
        losses.append([np.sum((y[own] - fit @ design[:, own]) ** 2) for fit, own in zip(fits, stretches, strict=True)])
    lost = np.array(losses[1]) - losses[0]
    return bool(lost.mean() > _CLEAR * lost.std() / len(lost) ** 0.5 and lost.sum() > _LOST * np.sum(losses[0]))


def with_delays(table: Table, lags: Lags, delays: Mapping[str, Delay]) -> Table:
    delayed = {name: lags.delayed(name, table.numbers(name), delay) for name, delay in delays.items()}
    return table.with_columns({name: pl.Series(values, nan_to_null=True) for name, values in delayed.items()})


def log_note(lags: Lags, delays: Mapping[str, Found], can_be_undone: bool = True) -> str:
    timeline, stops = lags.timeline, int(lags.clock.segments.max())
    said = f"Rows follow in the order of {quoted(timeline.column) if timeline.column else 'the file'}"
    said += (
        f" within each {quoted_list(timeline.units)}"
        if timeline.units
        else f", with {count(stops, 'stop')}" * (stops > 0)
    )
    earlier = f" A delay was found for {quoted_list(delays)}" + see("max_delay") if delays else ""
    return Message(said, see("ordered", False) if can_be_undone else ".", earlier, kind="ordered")


def _resemble(lines: Array, depths: Array, errors: float = _CLEAR) -> bool:
    line = lines[int(np.argmax(carried := carry(lines, depths)))]
    is_clear = carried.max() > max(_RESEMBLE, errors / max(int(np.count_nonzero(depths)), 1) ** 0.5)
    return bool(is_clear) and _has_news(line, depths)


def _has_news(values: Array, depths: Array) -> bool:
    """Whether it changes within segments, and not as a smooth curve does, which any delay of would be another."""
    values, depths = values[:2000], depths[:2000]
    if not (known := np.isfinite(values)).any() or not np.any((np.diff(values) != 0) & (depths[1:] > 0)):
        return False
    values = values / (np.abs(values[known]).max() or 1.0)
    line = np.nan_to_num(values - values[known].mean())
    return Autoregression.of(line, depths, known, most=4).freshness > _SMOOTH


def _plain_target(data: Dataset) -> Array:
    if data.classes:
        return 1.0 * (data.y == data.positive)
    low, middle, high = np.quantile(data.y / 2, [0.05, 0.5, 0.95])
    is_skewed = data.y.min() > 0 and high - middle > 2 * (middle - low)
    y = np.log(data.y) if is_skewed else data.y / np.abs(data.y).max()
    low, high = np.quantile(y, [0.01, 0.99])
    return np.clip(y, 2 * low - high, 2 * high - low) if high > low else y


def _labels(data: Dataset, rows: slice) -> Iterator[Array]:
    """A line for each level of the first small categories."""
    small = [at for at, each in enumerate(data.inputs) if each.kind == "category" and len(each.levels) <= 8]
    for at in small[:3]:
        yield from 1.0 * (data.x[rows, at] == np.c_[1 : len(data.inputs[at].levels)])
