"""A page's table in a terminal, with as many of its rows and columns as there is room for."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from rich.cells import cell_len
from rich.text import Text

from varimp_tui.core.text import visible
from varimp_tui.views.layout import tables
from varimp_tui.views.layout.figures import SPARK, sparkline
from varimp_tui.views.layout.formulas import formula_text
from varimp_tui.views.layout.lines import Lines, as_many_as_fit, remainder, stack, window, wrap
from varimp_tui.views.layout.look import Look
from varimp_tui.views.page.blocks import Cell, Column, Table

# From this width, a table with a cursor has its reasons in a column.
_WIDE = 130
# A phrase of this length keeps its room, however long the names are. A bar is left so much beside it.
_USUAL_PHRASE, _SHORT_BAR = 33, 13


def table_lines(table: Table, width: int, height: int | None, look: Look, most: int | None = None) -> Lines:
    """Without its notes. With no `height`, it has at `most` so many rows."""
    marked, totals = table.marked, len(table.columns[0].totals)
    room = width - tables.GAP * (marked is not None)
    if height is not None:
        parts = len(_split(table, _columns(table, window(table.size, height, marked), room, look), room))
        most = max(2, (height + 1) // parts - 2 - totals - bool(totals))
    elif not table.is_whole:
        most = min(filter(None, [most, table.first and table.first + 1]), default=None)
    shown = window(table.size, most, marked)
    blocks = []
    for columns in _split(table, _columns(table, shown, room, look), room):
        lines = tables.table(columns, width, look, None if marked is None else marked - shown.start)
        if table.columns[-1].kind == "reason" and marked is None:
            lines = _explained(lines, table.columns[-1], shown, width, look)
        end, rule = len(lines) - totals, [Text("─" * lines[0].cell_len, look.palette.faint)] * bool(totals)
        blocks.append([*lines[:end], *_rest(table, shown, width, look), *rule, *lines[end:]])
    return stack(*blocks)


def cell_text(cell: Cell, look: Look) -> Text:
    return Text(visible(cell.text), look.style(cell.color, cell.is_strong))


def _rest(table: Table, shown: range, width: int, look: Look) -> Lines:
    lines, first = remainder(table.size, shown, look), table.columns[0]
    if lines and first.kind == "name" and table.marked is None:
        names = [cell.text for cell in first.cells(range(shown.stop, shown.stop + width))]
        lines[0].append(": " + as_many_as_fit(names, width - lines[0].cell_len - 2, is_counted=False))
    return lines


def _columns(table: Table, rows: range, width: int, look: Look) -> list[tables.Column]:
    has_reasons = table.marked is not None and width >= _WIDE
    kept = [each for each in table.columns if each.kind != "reason" or has_reasons]
    drawn = [_column(each, each.cells(rows), look) for each in kept]
    for at, column in enumerate(kept):
        if column.kind == "phrase":
            wanted = (_SHORT_BAR if own.kind == "bar" else each.most for own, each in zip(kept, drawn, strict=True))
            room = width - sum(each + tables.GAP for place, each in enumerate(wanted) if place != at)
            drawn[at] = tables.words(column.title, _phrases(column.cells(rows), room - SPARK - 1, look))
    return drawn


def _column(column: Column, cells: list[Cell], look: Look) -> tables.Column:
    title, plain = visible(column.title), [cell.text for cell in cells]
    texts = [*(cell_text(cell, look) for cell in cells), *(Text(total, "bold") for total in column.totals)]
    match column.kind:
        case "name":
            drawn = tables.names(title, [*plain, *column.totals], column.least or 12)
        case "number":
            drawn = tables.numbers(visible(column.shorter) or title, texts)
        case "bar":
            style = look.style(column.color or "primary")
            drawn = tables.bars(title, [cell.size for cell in cells], plain, style, 1.0, column.most)
            drawn = replace(drawn, least=column.least or drawn.least, style=drawn.style * bool(column.color))
            drawn = replace(drawn, short_title=column.shorter or drawn.short_title)
        case "formula":
            drawn = tables.words(title, [formula_text(text.plain, look) for text in texts], column.least)
        case "marks":
            most = max(len(title), 3 * len(plain[0]))
            drawn = tables.Column(title, lambda room: [_marks(each, room, look) for each in plain], len(title), most)
        case "reason":
            drawn = tables.words(title, [Text(text.plain, look.palette.muted) for text in texts], 60)
        case _:
            drawn = tables.words(title, texts, column.least)
    return replace(drawn, optional=column.optional)


def _phrases(cells: Sequence[Cell], room: int, look: Look) -> list[Text]:
    """Whole if all fit, so that the rows are alike. Otherwise each is the fullest of its shorter ones that does."""
    room = max(room, _USUAL_PHRASE)
    are_whole = all(cell_len(visible(cell.text)) <= room for cell in cells)

    def text(cell: Cell) -> Text:
        *fuller, shortest = map(visible, [cell.text] if are_whole or not cell.shorter else cell.shorter)
        said = next((each for each in fuller if cell_len(each) <= room), shortest)
        return Text.assemble((sparkline(cell.curve), look.palette.success), " " * bool(cell.curve), said)

    return [*map(text, cells)]


def _marks(marks: str, room: int, look: Look) -> Text:
    wide, palette = min(3, max(1, room // len(marks))), look.palette
    places = np.rint(np.linspace(0, len(marks) - 1, min(len(marks), room))).astype(int)
    used, unused = (tables.BAR * wide, palette.secondary), ("·".center(wide), palette.faint)
    return Text.assemble(*(used if marks[at] == tables.BAR else unused for at in places))


def _explained(lines: Lines, reasons: Column, rows: range, width: int, look: Look) -> Lines:
    """With every reason in full: beside its row if there is room, else under it."""
    head, *body = lines
    is_beside = width - head.cell_len >= 40
    explained = [Text.assemble(head, (f"  {reasons.title}" * is_beside, look.palette.muted))]
    for line, cell in zip(body, reasons.cells(rows), strict=True):
        reason = Text(visible(cell.text), look.palette.muted)
        explained += wrap(reason, width, line + "  ") if is_beside else [line, *wrap(reason, width, Text("    "))]
    return explained


def _split(table: Table, columns: list[tables.Column], width: int) -> list[list[tables.Column]]:
    """Tables of equally many columns, as few as fit the width."""
    labels, rest = columns[: table.labels], columns[table.labels :]
    for size in sorted({-(-len(rest) // parts) for parts in range(1, len(rest) + 1)}, reverse=True):
        parts = [[*labels, *rest[start : start + size]] for start in range(0, len(rest), size)]
        if not labels or all(tables.least_width(each) <= width for each in parts):
            break
    return parts
