"""Tables whose columns give way to one another: names shorten, bars shrink and extras drop out."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rich.cells import cell_len
from rich.text import Text

from varimp_tui.core.text import visible
from varimp_tui.views.layout.lines import Lines, pad, shorten, shorten_all
from varimp_tui.views.layout.look import Look

GAP = 2
BAR = "▇"
# For what is above zero but under half a cell.
SLIVER = "▏"
# A name of up to this length is shown whole before a bar is made longer.
_USUAL_NAME = 32


@dataclass(frozen=True)
class Column:
    title: str
    # The cells, for a given width.
    cells: Callable[[int], Sequence[Text]]
    least: int
    most: int
    right: bool = False
    # Left out, the last of them first, when the table is too narrow.
    optional: bool = False
    # Of the title; muted unless given.
    style: str = ""
    # For when the title does not fit.
    short_title: str = ""
    # The width that it gets before any other column grows.
    wanted: int = 0


def words(title: str, cells: Sequence[str | Text], least: int | None = None, optional: bool = False) -> Column:
    """Text that is cut at its end, though to no fewer than `least` cells; by default it is never cut."""
    texts = [Text(visible(cell)) if isinstance(cell, str) else cell for cell in cells]
    most = max([cell_len(title), *(text.cell_len for text in texts)])
    return Column(title, lambda width: texts, min(least or most, most), most, optional=optional)


def numbers(title: str, cells: Sequence[str | Text], optional: bool = False) -> Column:
    column = words(title, cells)
    return Column(title, column.cells, column.least, column.most, right=True, optional=optional)


def names(title: str, cells: Sequence[str], least: int = 12) -> Column:
    most = min(48, max([cell_len(title), *(cell_len(visible(name)) for name in cells)]))

    def shortened(width: int) -> list[Text]:
        return [Text(name) for name in shorten_all(cells, width)]

    return Column(title, shortened, min(least, most), most, wanted=min(most, _USUAL_NAME))


def bars(
    title: str, values: Sequence[float], labels: Sequence[str], style: str, top: float | None = None, most: int = 60
) -> Column:
    """Each value's label and then its bar, which fills the column at `top`; by default that is the largest value."""
    # The same for shares of any size, so that columns of bars side by side are on one scale.
    label_width = max([len("99.9%"), *map(len, labels)])
    longest = top or max(filter(math.isfinite, values), default=0.0)

    def cells(width: int) -> list[Text]:
        room = width - label_width - 1
        return [
            Text.assemble(label.rjust(label_width), (f" {bar(value, longest, room)}" if room > 2 else "", style))
            for value, label in zip(values, labels, strict=True)
        ]

    return Column(title, cells, label_width + 6, most, style=f"bold {style}", short_title=title.partition(" ")[0])


def bar(value: float, top: float, width: int) -> str:
    if not (0 < value < math.inf and top > 0):
        return ""
    length = min(value / top, 1.0) * width
    return BAR * round(length) or (SLIVER if length >= 0.05 else "")


def table(columns: Sequence[Column], width: int, look: Look, cursor: int | None = None) -> Lines:
    """A line of titles, unless there are none, and a line for each row. The row at `cursor` is marked."""
    margin = 0 if cursor is None else 2
    kept, widths = _fitted(columns, width - margin)
    cells = [
        [Text(title, column.style or look.palette.muted), *column.cells(room)]
        for title, column, room in zip(_titles(kept, widths), kept, widths, strict=True)
    ]
    lines = []
    for index, row in enumerate(zip(*cells, strict=True), -1):
        padded = (pad(cell, room, column.right) for cell, room, column in zip(row, widths, kept, strict=True))
        line = Text(" " * GAP).join(padded)
        if index == cursor:
            line.stylize("bold")
        lines.append(Text.assemble(("▸ ", look.palette.accent) if index == cursor else " " * margin, line))
    return lines if any(column.title for column in kept) else lines[1:]


def least_width(columns: Sequence[Column]) -> int:
    return sum(column.least + GAP for column in columns) - GAP


def _titles(columns: list[Column], widths: list[int]) -> list[str]:
    """Columns of one width are taken to be alike, and go by their short titles together."""
    sized = list(zip(columns, widths, strict=True))
    crowded = {room for column, room in sized if cell_len(column.title) > room}
    return [shorten((room in crowded and column.short_title) or column.title, room) for column, room in sized]


def _fitted(columns: Sequence[Column], width: int) -> tuple[list[Column], list[int]]:
    kept = list(columns)
    for index in reversed(range(len(kept))):
        if kept[index].optional and least_width(kept) > width:
            del kept[index]
    widths = [column.least for column in kept]
    spare = width - least_width(kept)
    for index, column in enumerate(kept):
        more = max(0, min(spare, column.wanted - column.least))
        widths[index], spare = widths[index] + more, spare - more
    # Each round gives a cell to every column that wants one, so like columns stay alike.
    while (growing := [index for index, column in enumerate(kept) if widths[index] < column.most]) and spare >= len(
        growing
    ):
        for index in growing:
            widths[index] += 1
        spare -= len(growing)
    widths[0] = min(kept[0].most, widths[0] + max(0, spare))
    while sum(widths) + GAP * (len(kept) - 1) > width and max(widths) > 4:
        widths = [min(room, max(widths) - 1) for room in widths]
    return kept, widths
