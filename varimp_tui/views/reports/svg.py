"""Charts as SVG. Colours are classes, which the page's stylesheet gives their meaning."""

from typing import Any, NamedTuple

import numpy as np
from markupsafe import Markup
from rich.cells import cell_len

from varimp_tui.core.arrays import Array
from varimp_tui.core.text import visible
from varimp_tui.views.charts.plots import Plot, Ranking, Scale, Series, bar_scale, distinct_dots, placed
from varimp_tui.views.layout.lines import shorten, shorten_all

# A generous guess at a character's width, since the reader's font is unknown.
_LETTER = 6.8
_BAR_PITCH = 22
_INSET = 6
# A cloud is drawn in translucent layers, so that it darkens where it is dense.
_LAYERS = 4


class _Frame(NamedTuple):
    """The edges of a plot. Places from 0 to 1 are inset from them, to keep marks clear of the axes."""

    left: float
    right: float
    top: float
    bottom: float

    def x(self, place: Any) -> Any:
        return self.left + _INSET + place * (self.right - self.left - 2 * _INSET)

    def y(self, place: Any) -> Any:
        return self.bottom - _INSET - place * (self.bottom - self.top - 2 * _INSET)


def to_svg(chart: Plot | Ranking, title: str, width: int) -> Markup:
    height, parts = _plot(chart.ends(), width) if isinstance(chart, Plot) else _ranking(chart, width)
    opening = Markup('<svg viewBox="0 0 {} {}" role="img" aria-label="{}">').format(width, height, visible(title))
    return opening + Markup("").join(parts) + Markup("</svg>")


def _text(x: float, y: float, text: str, anchor: str = "middle", kind: str = "tick") -> Markup:
    return Markup('<text class="{}" x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>').format(kind, x, y, anchor, text)


def _path(kind: str, steps: str) -> Markup:
    return Markup('<path class="{}" d="{}"/>').format(kind, steps)


def _plot(plot: Plot, width: int) -> tuple[int, list[Markup]]:
    height, (across, up) = width // 2 + 70, plot.scales()
    rungs = up.ticks(6)
    frame = _Frame(12 + _LETTER * max((len(tick.label) for tick in rungs), default=0), width - 14, 32, height - 44)
    letters = int(width / _LETTER)
    parts = [
        _text(0, 14, shorten(plot.y.title, letters), "start", "label"),
        _text(frame.x(0.5), height - 6, shorten(plot.x.title, letters - 8), kind="label"),
        *_x_axis(across, frame, width),
    ]
    for tick in rungs:
        level = frame.y(tick.place)
        parts.append(_path("grid", f"M{frame.left:.1f} {level:.1f}H{frame.right}"))
        parts.append(_text(frame.left - 6, level + 4, tick.label, "end"))
    if len(plot.rug):
        ticks = (f"M{x:.1f} {frame.bottom}v-5" for x in frame.x(across.place(plot.rug).clip(0, 1)).tolist())
        parts.append(_path("rug", "".join(ticks)))
    parts += [_band(series, frame, across, up) for series in plot.series if series.band is not None]
    # Guides go on top here, where a cloud cannot hide them and they hide nothing.
    for series in sorted(plot.series, key=lambda series: series.color == "faint"):
        x, y = placed(series, across, up)
        if series.shape == "cloud" and len(x):
            pitch = 1 if len(x) < 6000 else 3
            x, y = distinct_dots(x, y, width // pitch, height // pitch)
        parts += _marks(series, frame.x(x), frame.y(y))
    return height, parts + _legend(plot, frame.right)


def _x_axis(scale: Scale, frame: _Frame, width: int) -> list[Markup]:
    """A label that would run into the one before it is left out."""
    ticks, free = scale.ticks(width // 64), 0.0
    room = max(4, int((frame.right - frame.left) / max(1, len(ticks)) / _LETTER))
    parts = [_path("axis", f"M{frame.left:.1f} {frame.bottom}H{frame.right}")]
    for tick in ticks:
        x, label = frame.x(tick.place), tick.label if scale.numeric else shorten(tick.label, room)
        half = cell_len(label) * _LETTER / 2
        if x - half >= free:
            parts += [
                _path("axis", f"M{x:.1f} {frame.bottom}v4"),
                _text(min(x, width - half), frame.bottom + 17, label),
            ]
            free = x + half
    return parts


def _band(series: Series, frame: _Frame, across: Scale, up: Scale) -> Markup:
    assert series.band is not None
    x, (low, high) = frame.x(across.place(series.x)), frame.y(up.place(series.band))
    if series.shape == "points":
        return _path("whisker", "".join(f"M{a:.1f} {b:.1f}V{c:.1f}" for a, b, c in zip(x, low, high, strict=True)))
    outline = zip([*x, *x[::-1]], [*low, *high[::-1]], strict=True)
    return _path(f"band {series.color}", "M" + "L".join(f"{a:.1f} {b:.1f}" for a, b in outline) + "Z")


def _marks(series: Series, x: Array, y: Array) -> list[Markup]:
    points = [f"{across:.1f} {up:.1f}" for across, up in zip(x.tolist(), y.tolist(), strict=True)]
    if not points:
        return []
    if series.shape == "cloud":
        kind = f"cloud {series.color}" + " sparse" * (len(points) < 600)
        return [_path(kind, "".join(f"M{point}h0" for point in points[start::_LAYERS])) for start in range(_LAYERS)]
    line = _path(f"line {series.color}", "M" + "L".join(points))
    dots = _path(f"{series.shape} {series.color}", "".join(f"M{point}h0" for point in points))
    return {"line": [line], "points": [dots], "linked": [line, dots]}[series.shape]


def _legend(plot: Plot, right: float) -> list[Markup]:
    parts = []
    for series in reversed([series for series in plot.series if series.label]):
        label = visible(series.label)
        start = right - cell_len(label) * _LETTER * 0.92
        key = f"M{start - 16:.1f} 10h11" if series.shape == "line" else f"M{start - 9:.1f} 10h0"
        shape = "linked" if series.shape == "cloud" else series.shape
        parts += [_path(f"{shape} {series.color}", key), _text(start, 14, label, "start")]
        right = start - 24
    return parts


def _ranking(ranking: Ranking, width: int) -> tuple[int, list[Markup]]:
    bars, scale = ranking.bars, bar_scale(ranking.bars)
    names = shorten_all([bar.name for bar in bars], 28)
    left, bottom = 12 + _LETTER * max(map(cell_len, names), default=0), 4 + _BAR_PITCH * len(bars)
    span = width - left - 48
    parts = []
    for tick in scale.ticks(5):
        x = left + tick.place * span
        parts += [_path("grid", f"M{x:.1f} 0V{bottom}"), _text(x, bottom + 15, f"{tick.label}%")]
    for row, (bar, name) in enumerate(zip(bars, names, strict=True)):
        y = 2 + _BAR_PITCH * (row + 0.5)
        length, *whisker = np.nan_to_num(scale.place([bar.value, *(bar.spread or ())])).clip(0, 1) * span
        shape = Markup('<rect class="{}" x="{:.1f}" y="{}" width="{:.1f}" height="14" rx="2"><title>{}</title></rect>')
        parts += [
            _text(left - 8, y + 4, name, "end", "name"),
            shape.format(ranking.color, left, y - 7, length, visible(bar.name)),
        ]
        if whisker and whisker[1] - whisker[0] >= 1:
            parts.append(_path("whisker", f"M{left + whisker[0]:.1f} {y - 4}v8m0-4H{left + whisker[1]:.1f}m0-4v8"))
        parts.append(_text(left + max([length, *whisker]) + 6, y + 4, bar.label, "start"))
    return bottom + 22, parts
