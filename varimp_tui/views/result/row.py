"""One row explained: its prediction, its interval, and what each input adds."""

from collections.abc import Sequence

from rich.text import Text

from varimp_tui.core.results.effects import LEVEL, ExplainedCell, ExplainedRow
from varimp_tui.core.results.report import Report
from varimp_tui.views.layout.figures import aligned, brief, fixed
from varimp_tui.views.layout.lines import Lines, View, flow, less, remainder, shorten, window
from varimp_tui.views.layout.look import Look
from varimp_tui.views.layout.tables import Column, bar, names, numbers, table
from varimp_tui.views.result.effects import subject


def row_view(report: Report, row: ExplainedRow, order: Sequence[str], cursor: int, look: Look) -> View:
    """`order` has the inputs' names. They keep their places from row to row."""
    by_name = {cell.name: cell for cell in row.cells}
    cells, top = [by_name[name] for name in order], max(abs(cell.contribution) for cell in row.cells)
    decimals = len(aligned([top])[0].partition(".")[2]) if 1e-3 <= top < 1e7 else None

    def signed(value: float) -> str:
        return f"{value:+z.2e}" if decimals is None else f"{value:+z,.{decimals}f}"

    def draw(width: int, height: int | None) -> Lines:
        head = [*_figures(report, row, width, look), Text()]
        shown = window(len(cells), less(height, head, 1), cursor)
        rows = cells[shown.start : shown.stop]
        columns = [
            names("Input", [cell.name for cell in rows], least=16),
            numbers("Value", [_value(cell, look) for cell in rows]),
            numbers("Contributes", [signed(cell.contribution) for cell in rows]),
            Column("", lambda room: [_two_sided(cell.contribution, top, room // 2, look) for cell in rows], 9, 61),
        ]
        return [*head, *table(columns, width, look, cursor - shown.start), *remainder(len(cells), shown, look)]

    return View(look, draw)


def _figures(report: Report, row: ExplainedRow, width: int, look: Look) -> Lines:
    figures = [row.prediction, row.baseline, *(row.interval or ())]
    prediction, baseline, *ends = aligned(figures) if row.label is None else [fixed(p, 3) for p in figures]
    observed = row.observed if isinstance(row.observed, str) else aligned([row.observed])[0]
    first = [Text(f"{shorten(subject(report, row.label), 24)} {prediction}", f"bold {look.palette.primary}")]
    first += [Text(f"{LEVEL:.0%} interval {ends[0]} to {ends[1]}")] if ends else []
    second = f"{row.place.capitalize()} has {shorten(observed, 20)}."
    second += f" Prediction = the mean, {baseline}, plus the contributions."
    return [*flow(first, width), Text(second, look.palette.muted)]


def _value(cell: ExplainedCell, look: Look) -> Text:
    text = cell.text if cell.value is None or len(cell.text) <= 12 else brief(cell.value, 6)
    return Text(shorten(text, 19, tail=0)) if cell.text else Text("missing", look.palette.muted)


def _two_sided(value: float, top: float, half: int, look: Look) -> Text:
    drawn, axis = bar(abs(value), top, half - 1), ("│", look.palette.faint)
    if value < 0:
        return Text.assemble((drawn.rjust(half - 1), look.palette.secondary), axis)
    return Text.assemble(" " * (half - 1), axis, (drawn, look.palette.primary))
