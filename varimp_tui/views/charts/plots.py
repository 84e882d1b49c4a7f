"""What a chart shows, apart from how it is drawn: the terminal and the HTML report draw the same `Plot`."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.views.layout.figures import brief, fixed

# Beyond this, the span of an axis or a step along it could overflow.
_LARGEST = 1e306
# For several series of one chart.
LINE_COLORS = ("primary", "secondary", "success", "warning", "accent")
# Of ranked levels, an axis has room for so many.
_MOST_LEVELS = 8


@dataclass(frozen=True, eq=False)
class Series:
    """Points that are not finite are left out."""

    x: Sequence[float] | Array
    y: Sequence[float] | Array
    # A cloud has many small dots; points are few and large; linked points lie on a line.
    shape: Literal["cloud", "line", "points", "linked"] = "line"
    # The name of one of the palette's colours.
    color: str = "primary"
    # For the legend.
    label: str = ""
    # The lower and the upper edge, in two lines: a shaded band around a line, and whiskers on points.
    band: Array | None = None


@dataclass(frozen=True)
class Axis:
    title: str = ""
    log: bool = False
    # Whether it counts things, so that ticks are whole numbers.
    whole: bool = False
    from_zero: bool = False
    # Values that it must reach, to put several charts on one scale.
    including: Sequence[float] = ()
    # For a category, the names of the values 0, 1, ...
    levels: Sequence[str] = ()
    # Whether those go from the lowest point to the highest.
    is_ranked: bool = False


@dataclass(frozen=True)
class Plot:
    """Later series are drawn over earlier ones."""

    series: Sequence[Series]
    x: Axis = Axis()
    y: Axis = Axis()
    # Values that are marked on the x axis.
    rug: Sequence[float] | Array = ()

    def ends(self, most: int = _MOST_LEVELS) -> Plot:
        """Without the middle ones of too many ranked levels."""
        if not self.x.is_ranked or len(self.x.levels) <= most:
            return self
        kept = [*range(most // 2), *range(most // 2 - most, 0)]
        series = [
            replace(
                each, x=range(most), y=np.take(each.y, kept), band=None if each.band is None else each.band[:, kept]
            )
            for each in self.series
        ]
        return replace(self, series=series, x=replace(self.x, levels=[self.x.levels[at] for at in kept]))

    def scales(self) -> tuple[Scale, Scale]:
        xs = np.concatenate([np.empty(0), *(series.x for series in self.series)])
        ys = np.concatenate([np.empty(0), *(series.y for series in self.series)])
        known = np.isfinite(xs) & np.isfinite(ys)
        edges = [series.band[np.isfinite(series.band)] for series in self.series if series.band is not None]
        return Scale(self.x, xs[known]), Scale(self.y, np.concatenate([ys[known], *edges]))


class Bar(NamedTuple):
    name: str
    value: float
    label: str
    # The lower and upper quartile.
    spread: tuple[float, float] | None = None


class Ranking(NamedTuple):
    bars: Sequence[Bar]
    # The name of one of the palette's colours.
    color: str


def bar_scale(bars: Sequence[Bar]) -> Scale:
    ends = np.array([end for bar in bars for end in (bar.value, *(bar.spread or ()))], dtype=np.float64)
    return Scale(Axis(from_zero=True), np.maximum(ends[np.isfinite(ends)], 0))


class Tick(NamedTuple):
    # From 0 to 1 along the axis.
    place: float
    label: str


class Scale:
    """Places values from 0 to 1. On a log axis, zero gets a place of its own below everything else."""

    def __init__(self, axis: Axis, values: Array) -> None:
        self._axis = axis
        self.numeric = not axis.levels
        self._zero: float | None = None
        values = np.append(values, axis.including).clip(-_LARGEST, _LARGEST)
        if axis.log:
            logs = np.log10(values[values > 0])
            if len(logs) < len(values):
                self._zero = float(logs.min() - max(0.5, np.ptp(logs) / 4)) if len(logs) else 0.0
            values = logs if self._zero is None else np.append(logs, self._zero)
        elif axis.levels:
            values = np.array([-0.5, len(axis.levels) - 0.5])
        elif axis.from_zero:
            values = np.append(values, 0.0)
        self._low, self._high = (float(values.min()), float(values.max())) if len(values) else (0.0, 1.0)
        if self._high - self._low <= abs(self._high) * 1e-12:
            margin = 1.0 if axis.whole or axis.log else abs(self._high) / 10 or 1.0
            self._low, self._high = self._low - (0.0 if axis.from_zero else margin), self._high + margin

    def place(self, values: Sequence[float] | Array) -> Array:
        values = np.asarray(values, dtype=np.float64)
        if self._axis.log:
            with np.errstate(all="ignore"):
                values = np.where(values <= 0, self._low, np.log10(values))
        return (values - self._low) / (self._high - self._low)

    def ticks(self, most: int) -> list[Tick]:
        """At round values, and no more than `most` unless they name levels."""
        most = max(most, 2)
        if self._axis.levels:
            labelled = dict(enumerate(self._axis.levels)).items()
            return [Tick(float(self.place([code])[0]), level) for code, level in labelled]
        labels = self._log_labels(most) if self._axis.log else _round_labels(self._low, self._high, most, self._axis)
        return [Tick(float(place), label) for place, label in zip(self.place([*labels]), labels.values(), strict=True)]

    def _log_labels(self, most: int) -> dict[float, str]:
        exact = {} if self._zero is None else {0.0: "0"}
        low = self._low + (self._high - self._low) * (0.0 if self._zero is None else 0.12)
        if self._high - low < 0.7:
            return exact | _round_labels(10**low, 10**self._high, most, self._axis)
        powers = range(math.floor(low), math.floor(self._high) + 1)
        for figures in ((1, 2, 5), (1, 3), (1,)):
            values = [figure * 10.0**power for power in powers for figure in figures]
            values = [value for value in values if low - 1e-9 <= math.log10(value) <= self._high + 1e-9]
            if len(values) <= most:
                break
        return exact | {value: brief(value) for value in values[:: math.ceil(len(values) / most) or 1]}


def _round_labels(low: float, high: float, most: int, axis: Axis) -> dict[float, str]:
    power = math.floor(math.log10((high - low) / most))
    counts = range(0)
    for figure, shift in ((1, 0), (2, 0), (5, 0), (1, 1), (2, 1)):
        wider = max(figure * 10.0 ** (power + shift), 1.0 if axis.whole else 0.0)
        fewer = range(math.ceil(low / wider - 1e-9), math.floor(high / wider + 1e-9) + 1)
        if counts and len(fewer) < 2:
            break
        step, counts = wider, fewer
        if len(counts) <= most:
            break
    size, last = max(abs(low), abs(high)), math.floor(math.log10(step) + 1e-9)
    if 1e-3 <= size < 1e7:
        return {count * step: fixed(count * step, max(0, -last)) for count in counts}
    return {count * step: brief(count * step, math.floor(math.log10(size)) - last + 1) for count in counts}


def distinct_dots(x: Array, y: Array, columns: int, rows: int) -> tuple[Array, Array]:
    """Places thinned to one on each spot of a grid, so that a million rows draw as quickly as a few thousand."""
    spots = np.rint(x * (columns - 1)).astype(np.int64) * rows + np.rint(y * (rows - 1)).astype(np.int64)
    column, row = np.divmod(np.flatnonzero(np.bincount(spots)), rows)
    return column / max(columns - 1, 1), row / max(rows - 1, 1)


def placed(series: Series, across: Scale, up: Scale) -> tuple[Array, Array]:
    """The finite points of a series, each coordinate from 0 to 1."""
    x, y = across.place(series.x), up.place(series.y)
    known = np.isfinite(x) & np.isfinite(y)
    return np.clip(x[known], 0, 1), np.clip(y[known], 0, 1)
