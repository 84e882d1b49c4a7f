"""Charts as SVG. Colours are classes, which the page's stylesheet gives their meaning."""

import numpy as np
from markupsafe import Markup
from rich.cells import cell_len

from varimp_tui.core.arrays import Array
from varimp_tui.core.text import visible
from varimp_tui.views.charts import bar_scale
from varimp_tui.views.layout import shorten, shorten_all
from varimp_tui.views.plots import Plot, Series, distinct_dots, placed
from varimp_tui.views.reports.blocks import Ranking

# A generous guess at a character's width, since the reader's font is unknown.
_LETTER = 6.8
_BAR_PITCH = 22
# A cloud is drawn in translucent layers, so that it darkens where it is dense.
_LAYERS = 4


def to_svg(chart: Plot | Ranking, title: str, width: int) -> Markup:
    height, parts = _plot(chart, width) if isinstance(chart, Plot) else _ranking(chart, width)
    opening = Markup('<svg viewBox="0 0 {} {}" role="img" aria-label="{}">').format(width, height, visible(title))
    return opening + Markup("").join(parts) + Markup("</svg>")


def _text(x: float, y: float, text: str, anchor: str = "middle", kind: str = "tick") -> Markup:
    return Markup('<text class="{}" x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>').format(kind, x, y, anchor, text)


def _path(kind: str, steps: str) -> Markup:
    return Markup('<path class="{}" d="{}"/>').format(kind, steps)


def _plot(plot: Plot, width: int) -> tuple[int, list[Markup]]:
    height, (across, up) = round(width * 0.5) + 70, plot.scales()
    rungs = up.ticks(6)
    left, right = 12 + _LETTER * max((len(tick.label) for tick in rungs), default=0), width - 14
    top, bottom = 32, height - 44

    def on_page(x: Array, y: Array) -> tuple[Array, Array]:
        # Inset, so that a mark at either end is clear of the axes.
        return left + 6 + x * (right - left - 12), bottom - 6 - y * (bottom - top - 12)

    parts = [_text(0, 14, shorten(plot.y.title, int(width / _LETTER)), "start", "label")]
    for tick in rungs:
        y = float(on_page(np.zeros(1), np.array([tick.place]))[1][0])
        parts += [_path("grid", f"M{left:.1f} {y:.1f}H{right}"), _text(left - 6, y + 4, tick.label, "end")]
    ticks, free = across.ticks(width // 64), 0.0
    for tick in ticks:
        x = float(on_page(np.array([tick.place]), np.zeros(1))[0][0])
        label = (
            tick.label if across.numeric else shorten(tick.label, max(4, int((right - left) / len(ticks) / _LETTER)))
        )
        half = cell_len(label) * _LETTER / 2
        if x - half >= free:
            parts += [_path("axis", f"M{x:.1f} {bottom}v4"), _text(min(x, width - half), bottom + 17, label)]
            free = x + half
    parts.append(_path("axis", f"M{left:.1f} {bottom}H{right}"))
    parts.append(_text((left + right) / 2, height - 6, shorten(plot.x.title, int(width / _LETTER) - 8), kind="label"))
    # Guides go on top here, where a cloud cannot hide them and they hide nothing.
    for series in sorted(plot.series, key=lambda series: series.color == "faint"):
        x, y = placed(series, across, up)
        if series.shape == "cloud" and len(x):
            x, y = distinct_dots(x, y, *((width, height) if len(x) < 6000 else (width // 3, height // 3)))
        parts += _marks(series, *on_page(x, y))
    return height, parts + _legend(plot, right)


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
