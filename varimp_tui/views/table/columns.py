"""One column of a table: its histogram, and how it lies against the target."""

import math
from collections.abc import Sequence

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.data.profile import ColumnProfile
from varimp_tui.views.charts.plots import Axis, Bar, Plot, Series
from varimp_tui.views.charts.terminal import bar_chart, chart, column_chart
from varimp_tui.views.layout.figures import fixed
from varimp_tui.views.layout.lines import View, message
from varimp_tui.views.layout.look import Look

_HEIGHTS = " ▁▂▃▄▅▆▇"
_GOLDEN = (math.sqrt(5) - 1) / 2


def spark(counts: Sequence[int], width: int = 16) -> str:
    """A histogram on one line. A bin is blank only if it is empty; bins are merged to fit `width`."""
    step = max(1, math.ceil(len(counts) / max(1, width)))
    merged = [sum(counts[start : start + step]) for start in range(0, len(counts), step)]
    return "".join(_HEIGHTS[math.ceil(rows * (len(_HEIGHTS) - 1) / max(*merged, 1))] for rows in merged)


def histogram_view(column: ColumnProfile, look: Look) -> View:
    if not any(column.histogram):
        return message("This column has no values.", look)
    if column.low is None or column.high is None:
        counted = zip(column.levels, column.histogram, strict=True)
        return bar_chart([Bar(level, rows, f"{rows:,}") for level, rows in counted], look, look.palette.primary)
    if column.low == column.high:
        rows = sum(column.histogram)
        return bar_chart([Bar(f"{column.low:g}", rows, f"{rows:,}")], look, look.palette.primary)
    return column_chart(column.histogram, (column.low, column.high), column.name, look)


def against_plot(x: Array, y: Array, name: str, target: str, levels: Sequence[str] = ()) -> Plot:
    """Rows where either value is NaN are left out. With `levels`, `x` holds positions in them."""
    known = np.isfinite(x) & np.isfinite(y)
    x, y = x[known], y[known]
    if not levels:
        series = [Series(x, y, "cloud", label=_correlation(x, y))]
        return Plot(series, Axis(name), Axis(target))
    codes = x.astype(np.int64)
    rows = np.bincount(codes)
    present = np.flatnonzero(rows)
    # Spread sideways, so that the rows of a level do not hide one another.
    scattered = x + (np.arange(len(x)) * _GOLDEN % 1 - 0.5) * 0.6
    means = Series(present, np.bincount(codes, y)[present] / rows[present], "points", "warning", "mean")
    return Plot([Series(scattered, y, "cloud"), means], Axis(name, levels=levels), Axis(target))


def against_view(x: Array, y: Array, name: str, target: str, look: Look, levels: Sequence[str] = ()) -> View:
    if not (np.isfinite(x) & np.isfinite(y)).any():
        return message("No row has a value in both columns.", look)
    return chart(against_plot(x, y, name, target, levels), look)


def _correlation(x: Array, y: Array) -> str:
    if len(x) < 3 or x.min() == x.max() or y.min() == y.max():
        return ""
    return f"r = {fixed(np.corrcoef(x / np.abs(x).max(), y / np.abs(y).max())[0, 1], 2)}"
