"""Charts in the terminal. The only module that uses plotext.

plotext draws the canvas, from coordinates that are already finite and within its limits. Labels are set here, since
it counts characters rather than cells and drops labels that it finds no room for.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import cycle, groupby

import numpy as np
from rich.cells import cell_len
from rich.text import Text

from varimp_tui.core.text import visible
from varimp_tui.views.charts.plots import Axis, Bar, Plot, Scale, Series, Tick, bar_scale, distinct_dots, placed
from varimp_tui.views.layout.figures import aligned
from varimp_tui.views.layout.lines import (
    GUTTER,
    Lines,
    View,
    beside,
    flow,
    less,
    pad,
    remainder,
    shorten,
    shorten_all,
    spread,
    stack,
    window,
)
from varimp_tui.views.layout.look import Look
from varimp_tui.views.layout.tables import BAR, SLIVER, Column, names, numbers, table

HEIGHT = 16
# Series differ in their marks as well as their colours.
_MARKS = "●◆▲■×"
_MOST_BARS = 40


class _Canvas:
    """A fresh plotext figure without a frame, whose axes both run from 0 to 1."""

    def __init__(self, width: int, height: int) -> None:
        from plotext._figure import _figure_class

        self._styles: list[str] = []
        self._width, self._height = width, height
        self._figure = figure = _figure_class()
        figure._limit_size(False, False)
        figure.plot_size(width, height)
        figure.frame(False)
        figure.xfrequency(0)
        figure.yfrequency(0)
        figure.xlim(0, 1)
        figure.ylim(0, 1)

    def draw(self, x: Sequence[float], y: Sequence[float], marker: str, style: str, line: bool = False) -> None:
        if style not in self._styles:
            self._styles.append(style)
        if marker == "braille":
            x, y = _between_centres(x, self._width, 2), _between_centres(y, self._height, 4)
        # A style's position stands in for plotext's colour, so that themes are not held to its colours.
        (self._figure.plot if line else self._figure.scatter)(x, y, marker=marker, color=self._styles.index(style))

    def lines(self) -> Lines:
        self._figure.build()
        matrix = self._figure.monitor.matrix
        lines = []
        for marks, colors in zip(matrix.marker[::-1], matrix.fullground[::-1], strict=True):
            line = Text()
            for color, run in groupby(zip(marks, colors, strict=True), key=lambda cell: cell[1]):
                line.append("".join(mark for mark, _ in run), self._styles[color] if isinstance(color, int) else None)
            lines.append(line)
        return lines


def _between_centres(places: Sequence[float], cells: int, dots: int) -> list[float]:
    """Places for Braille dots that run from the middle of the first cell to that of the last, as marks and ticks do."""
    return [((dots - 1) / 2 + place * dots * (cells - 1)) / (dots * cells - 1) for place in places]


def chart(plot: Plot, look: Look, cursor: tuple[float, float] | None = None, height: int = HEIGHT) -> View:
    """Clouds, lines and points on a pair of axes, with a mark at `cursor`. `height` holds where none is given."""
    plot = plot.ends()
    across, up = plot.scales()
    muted, faint = look.palette.muted, look.palette.faint

    def draw(width: int, given: int | None) -> Lines:
        top = _heading(plot, width, look)
        rows = max(2, (given or height) - len(top) - 2 - bool(plot.x.title))
        labels = {_cell(tick.place, rows): shorten(tick.label, 14) for tick in up.ticks(min(7, rows // 2 + 1))}
        margin = max(map(cell_len, labels.values()), default=0) + 1
        columns = max(2, width - margin - 1)
        canvas = _Canvas(columns, rows)
        spot = placed(Series([cursor[0]], [cursor[1]]), across, up) if cursor else (np.empty(0), np.empty(0))
        for x in spot[0].tolist():
            canvas.draw([x, x], [0, 1], "┊", faint, line=True)
        for series in plot.series:
            _draw_band(canvas, series, (across, up), (columns, rows), faint)
        for series, mark in _marked(plot):
            _draw_series(canvas, series, mark, placed(series, across, up), (columns, rows), look)
        if len(spot[0]):
            canvas.draw(spot[0].tolist(), spot[1].tolist(), "◉", f"bold {look.palette.accent}")
        body = [
            Text.assemble(pad(Text(labels.get(row, "") + " ", muted), margin, True), ("│┤"[row in labels], faint), line)
            for row, line in zip(reversed(range(rows)), canvas.lines(), strict=True)
        ]
        return [*top, *body, *_x_axis(across, plot.x.title, margin, columns, look, rug=plot.rug)]

    return View(look, draw)


def chart_with_table(drawn: View, listed: View, look: Look) -> View:
    """A chart with its figures: beside it in a wide space, under it in a tall one, and left out in a small one."""

    def draw(width: int, height: int | None) -> Lines:
        if width >= 76 and (height or HEIGHT) * 3 < width + 20:
            rows = listed.lines(width * 5 // 9, height)
            room = width - GUTTER - max(cell_len(row.plain.rstrip()) for row in rows)
            return beside(drawn.lines(room, height and min(height, room // 3 + 4)), rows, room)
        if height is not None and height < 18:
            return drawn.lines(width, height)
        rows = listed.lines(width, height and height * 2 // 5)
        return stack(drawn.lines(width, less(height, rows, 1)), rows)

    return View(look, draw)


def level_chart(plot: Plot, look: Look) -> View:
    """One series of ranked levels with their whiskers: a line for each, the highest first."""
    up, palette = plot.scales()[1], look.palette

    def draw(width: int, height: int | None) -> Lines:
        shown = plot.ends(max(less(height, 2) or 20, 2))
        (series,) = shown.series
        heights = np.array([series.y, *([series.y] * 2 if series.band is None else series.band)])[:, ::-1]

        def whiskers(room: int) -> list[Text]:
            return [
                Text.assemble(
                    ("─" * (at - low)).rjust(at),
                    ("●", f"not dim {palette.primary}"),
                    "─" * (high - at),
                    style=palette.muted,
                )
                for at, low, high in np.rint(np.nan_to_num(up.place(heights)) * (room - 1)).astype(int).T.tolist()
            ]

        figures = numbers(shorten(plot.y.title, 24), aligned(heights[0].tolist(), 2))
        columns = [names("Level", shown.x.levels[::-1]), figures, Column("", whiskers, 8, 80)]
        hidden = len(plot.x.levels) - len(shown.x.levels)
        return table(columns, width, look) + [Text(f"and {hidden} between", palette.muted)] * bool(hidden)

    return View(look, draw)


def bar_chart(bars: Sequence[Bar], look: Look, style: str, unit: str = "", cursor: int | None = None) -> View:
    """A row for each bar that fits, over a common axis. With too many, those around `cursor` are shown."""
    scale = bar_scale(bars)

    def draw(width: int, height: int | None) -> Lines:
        shown = window(len(bars), less(height, 2) or _MOST_BARS, cursor)
        rows = bars[shown.start : shown.stop]
        name_width = min(width * 2 // 5, max((cell_len(visible(bar.name)) for bar in rows), default=0))
        label_width = max((len(bar.label) for bar in rows), default=0)
        margin = name_width + label_width + 3 + (0 if cursor is None else 2)
        columns = max(2, width - margin - 1)
        lines = []
        shorts, strokes = shorten_all([bar.name for bar in rows], name_width), _bar_lines(rows, scale, columns, style)
        for index, bar, short, drawn in zip(shown, rows, shorts, strokes, strict=False):
            name = pad(Text(short, "bold" if index == cursor else ""), name_width)
            pointer = "" if cursor is None else "▸ " if index == cursor else "  "
            label = f"  {bar.label:>{label_width}} "
            lines.append(Text.assemble((pointer, look.palette.accent), name, label, ("│", look.palette.faint), drawn))
        return [*lines, *_x_axis(scale, "", margin, columns, look, unit), *remainder(len(bars), shown, look)]

    return View(look, draw)


def column_chart(counts: Sequence[int], span: tuple[float, float], title: str, look: Look) -> View:
    """A histogram of equal bins over `span`. Each is a whole number of cells wide, so equal counts look equal."""
    across, tallest = Scale(Axis(), np.array(span)), max(counts)
    muted, faint = look.palette.muted, look.palette.faint

    def draw(width: int, height: int | None) -> Lines:
        rows, margin = max(1, (height or HEIGHT) - 4), len(f"{tallest:,}") + 1
        cell = max(1, (width - margin - 1) // len(counts))
        eighths = [math.ceil(count * 8 * rows / tallest) for count in counts]
        lines = [Text("Rows", muted)]
        for row in reversed(range(rows)):
            label = f"{tallest:,}" if row == rows - 1 else "" if row else "0"
            blocks = (" ▁▂▃▄▅▆▇█"[min(8, max(0, top - 8 * row))] for top in eighths)
            bins = "".join((block * (cell - (cell > 2))).ljust(cell) for block in blocks)
            axis = ("┤" if label else "│", faint)
            lines.append(Text.assemble((f"{label} ".rjust(margin), muted), axis, (bins, look.palette.primary)))
        return [*lines, *_x_axis(across, title, margin, cell * len(counts), look)]

    return View(look, draw)


def _bar_lines(bars: Sequence[Bar], scale: Scale, columns: int, style: str) -> Lines:
    canvas = _Canvas(columns, max(2, len(bars)))

    def stroke(row: int, first: int, last: int, marker: str, style: str) -> None:
        level = 1 - row / max(1, len(bars) - 1)
        canvas.draw([first / (columns - 1), last / (columns - 1)], [level, level], marker, style, line=first < last)

    for row, bar in enumerate(bars):
        length, *quartiles = np.nan_to_num(scale.place([bar.value, *(bar.spread or ())])).clip(0, 1) * columns
        low, high = (max(0, round(end) - 1) for end in quartiles or (0, 0))
        if low < high:
            stroke(row, low, high, "─", "")
        if length >= 0.05:
            stroke(row, 0, max(0, round(length) - 1), BAR if round(length) else SLIVER, style)
        if low < high:
            stroke(row, low, low, "├", "")
            stroke(row, high, high, "┤", "")
    return canvas.lines()


def _marked(plot: Plot) -> Iterator[tuple[Series, str]]:
    marks = cycle(_MARKS)
    return ((series, next(marks) if series.shape in ("points", "linked") else "") for series in plot.series)


def _draw_series(
    canvas: _Canvas, series: Series, mark: str, points: tuple[np.ndarray, np.ndarray], size: tuple[int, int], look: Look
) -> None:
    style, (x, y) = getattr(look.palette, series.color), points
    if not len(x):
        return
    if series.shape == "cloud":
        fine = len(x) > size[0] * size[1] // 8 and not look.ascii
        x, y = distinct_dots(x, y, *((2 * size[0] - 1, 4 * size[1] - 3) if fine else size))
        canvas.draw(x.tolist(), y.tolist(), "braille" if fine else "o" if look.ascii else "•", style)
    if series.shape in ("line", "linked"):
        canvas.draw(x.tolist(), y.tolist(), "." if look.ascii else "braille", style, line=True)
    if mark:
        canvas.draw(x.tolist(), y.tolist(), mark, style)


def _draw_band(canvas: _Canvas, series: Series, scales: tuple[Scale, Scale], size: tuple[int, int], style: str) -> None:
    if series.band is None:
        return
    x, (low, high), (columns, rows) = scales[0].place(series.x), scales[1].place(series.band), size
    is_whisker = series.shape == "points"
    along = x if is_whisker else np.arange(_cell(x[0], columns), _cell(x[-1], columns) + 1) / (columns - 1)
    for place, *ends in zip(along.tolist(), np.interp(along, x, low), np.interp(along, x, high), strict=True):
        heights = [row / (rows - 1) for row in range(_cell(ends[0], rows), _cell(ends[1], rows) + 1)]
        canvas.draw([place] * len(heights), heights, "│" if is_whisker else "░", style)


def _heading(plot: Plot, width: int, look: Look) -> Lines:
    """The title of the upright axis, and the legend."""
    title = Text(shorten(plot.y.title, width), look.palette.muted)
    keys = [
        Text.assemble(
            (
                mark or ("─" if series.shape == "line" else "o" if look.ascii else "•"),
                getattr(look.palette, series.color),
            ),
            (f" {visible(series.label)}", look.palette.muted),
        )
        for series, mark in _marked(plot)
        if series.label
    ]
    legend = flow(keys, width)
    if len(legend) == 1 and title.cell_len + legend[0].cell_len + 2 <= width:
        return [spread(title, legend[0], width)]
    return [*legend, title] if title else legend


def _x_axis(
    scale: Scale,
    title: str,
    margin: int,
    columns: int,
    look: Look,
    unit: str = "",
    rug: Sequence[float] | np.ndarray = (),
) -> Lines:
    ticks = scale.ticks(min(10, columns // 9 + 1))
    room = max(3, columns // max(1, len(ticks)) - 1)
    if not scale.numeric:
        ticks = [Tick(tick.place, shorten(tick.label, room)) for tick in ticks]
    rule, labels = ["─"] * columns, ""
    for place in scale.place(rug).tolist():
        rule[_cell(place, columns)] = "┴"
    for tick in ticks:
        column, label = _cell(tick.place, columns), tick.label + unit
        start = min(margin + 1 + column - cell_len(label) // 2, margin + 1 + columns - cell_len(label))
        if start > cell_len(labels):
            labels += " " * (start - cell_len(labels)) + label
            rule[column] = "┼" if rule[column] == "┴" else "┬"
    lines = [Text(" " * margin + "└" + "".join(rule), look.palette.faint), Text(labels, look.palette.muted)]
    if title:
        title = shorten(title, columns)
        lines.append(Text(" " * (margin + 1 + (columns - cell_len(title)) // 2) + title, look.palette.muted))
    return lines


def _cell(place: float, cells: int) -> int:
    """Where plotext puts this place."""
    return min(cells - 1, max(0, math.floor(0.5 + place * (cells - 1))))
