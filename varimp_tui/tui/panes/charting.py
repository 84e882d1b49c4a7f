"""One column of the open table, drawn: its histogram, and how it lies against the target."""

from rich.text import Text

from varimp_tui.data.profile import ColumnProfile
from varimp_tui.data.table import Table, level_codes, levels_of
from varimp_tui.views.layout.lines import Lines, View
from varimp_tui.views.layout.look import Look
from varimp_tui.views.table.columns import against_view, histogram_view

# With fewer lines than this, only one of the two charts is drawn.
_ROOM_FOR_BOTH = 24
_MOST_CLASSES = 20


def column_charts(table: Table, column: ColumnProfile, target: str | None, look: Look) -> View:
    histogram = histogram_view(column, look)
    if target is None or target == column.name or not (table.is_numeric(target) or table.is_numeric(column.name)):
        return histogram
    if table.is_numeric(target):
        numeric = table.is_numeric(column.name)
        x = table.numbers(column.name) if numeric else level_codes(table.labels(column.name), tuple(column.levels))
        against = against_view(x, table.numbers(target), column.name, target, look, column.levels)
    else:
        classes = levels_of(labels := table.labels(target))[:_MOST_CLASSES]
        against = against_view(
            level_codes(labels, classes), table.numbers(column.name), target, column.name, look, classes
        )

    def draw(width: int, height: int | None) -> Lines:
        if height is None or height < _ROOM_FOR_BOTH:
            return against.lines(width, height)
        below = histogram.lines(width, height // 3)
        return [*against.lines(width, height - len(below) - 1), Text(), *below]

    return View(look, draw)
