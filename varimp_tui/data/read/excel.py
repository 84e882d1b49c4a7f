"""One sheet of a spreadsheet."""

import io
from collections.abc import Sequence
from datetime import time, timedelta
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import python_calamine as calamine

from varimp_tui.core.errors import DataError
from varimp_tui.core.settings.data import ReadingSettings
from varimp_tui.core.text import visible
from varimp_tui.data.names import find_sheet, quoted, quoted_list
from varimp_tui.data.read.cells import Cells, trimmed
from varimp_tui.data.read.file import OpenFile
from varimp_tui.data.read.header import Layout, Row, find_layout, trim

_SAMPLE_ROWS = 200


class _Merge(NamedTuple):
    """Positions from 0, in the rows of the sheet and the columns of its table."""

    rows: range
    columns: range


def read_workbook(file: OpenFile, settings: ReadingSettings) -> Cells:
    try:
        sheet, notes = _choose_sheet(calamine.CalamineWorkbook.from_filelike(io.BytesIO(file.whole())), settings.sheet)
    except calamine.CalamineError as error:
        cause = visible(str(error).rstrip("."))
        raise DataError(f"it cannot be read as a spreadsheet: {cause}. Save it again as xlsx or CSV.") from None
    if sheet.start is None:
        raise DataError(f"the sheet {quoted(sheet.name)} is empty.")
    file.allowance.check(sheet.height, sheet.width, size=32 * sheet.height * sheet.width)
    (above, left), rows = sheet.start, sheet.to_python()
    rows[:0] = ([""] * sheet.width for _ in range(above))
    merges = [
        _Merge(range(top, min(bottom + 1, len(rows))), range(start - left, min(end + 1 - left, sheet.width)))
        for (top, start), (bottom, end) in sheet.merged_cell_ranges or ()
        if top < len(rows) and 0 <= start - left < sheet.width
    ]
    layout = _layout(rows, merges, settings)
    if inside := [merge for merge in merges if merge.rows[0] >= layout.top and len(merge.columns) < sheet.width]:
        notes.append("Read each merged cell as the value of all that it spans.")
    for merge in inside:
        _spread(rows, merge)
    values = list(zip(*rows[layout.top :], strict=True)) or [()] * sheet.width
    named = dict(zip(layout.names, values, strict=True))
    if durations := [name for name, cells in named.items() if timedelta in map(type, cells)]:
        notes.append(f"Read durations as hours in {quoted_list(durations)}.")
    columns, lines = {name: _column(cells) for name, cells in named.items()}, np.arange(layout.top, len(rows)) + 1
    cells = Cells(columns, [*notes, *layout.notes], lines, has_header=bool(layout.header))
    trim(cells, layout, settings)
    return cells


def _choose_sheet(book: Any, wanted: str | None) -> tuple[Any, list[str]]:
    names = book.sheet_names
    if wanted:
        return book.get_sheet_by_name(find_sheet(wanted, names, "sheet", "workbook")), []
    if len(names) == 1:
        return book.get_sheet_by_index(0), []
    shown = (each.name for each in book.sheets_metadata if each.visible == calamine.SheetVisibleEnum.Visible)
    tables = (sheet for sheet in map(book.get_sheet_by_name, shown) if min(sheet.height, sheet.width) > 1)
    sheet = next(tables, None) or book.get_sheet_by_index(0)
    others = quoted_list([other for other in names if other != sheet.name])
    return sheet, [f"Read the sheet {quoted(sheet.name)}, not {others} (--sheet)."]


def _layout(rows: list[list[Any]], merges: list[_Merge], settings: ReadingSettings) -> Layout:
    """A name that is merged across some columns, above their own, becomes the first part of each."""
    first = settings.skip_lines or 0
    head = [[_text(cell).strip() for cell in row] for row in rows[: first + _SAMPLE_ROWS]]
    top = [merge for merge in merges if first <= merge.rows[0] and merge.rows[-1] + 2 < len(head)]
    spans = [merge for merge in top if 1 < len(merge.columns) < len(head[0]) and _has_names_below(rows, merge)]
    joined = sorted({merge.rows[-1] for merge in spans}) if settings.header_rows is None else []
    for merge in top:
        if merge in spans or (len(merge.columns) == 1 and joined):
            _spread(head, merge)
    for line in joined:
        pairs = zip(head[line], head[line + 1], strict=True)
        head[line], head[line + 1] = [""] * len(head[line]), [" ".join(dict.fromkeys(filter(None, p))) for p in pairs]
    layout = find_layout([Row(line, line, row) for line, row in enumerate(head[first:], first + 1)], settings)
    layout.notes += [f"Joined the merged names on line {line + 1} to those below (--header-rows)." for line in joined]
    return layout


def _has_names_below(rows: list[list[Any]], merge: _Merge) -> bool:
    """Whether it heads a row that names each of its columns, with nothing but other text above."""
    below = [rows[merge.rows[-1] + 1][at] for at in merge.columns]
    is_at_top = all(isinstance(cell, str) for row in rows[: merge.rows[0] + 1] for cell in row)
    beside = sum(bool(cell) for cell in rows[merge.rows[0]])
    is_title = beside == 1 and merge.columns[0] == 0
    # Years, say, are names only if no row above could be the header.
    is_first = all(sum(map(bool, row)) <= 1 for row in rows[: merge.rows[0]])
    are_names = all(cell != "" and (is_first or isinstance(cell, str)) for cell in below)
    return is_at_top and not is_title and are_names


def _spread(rows: list[list[Any]], merge: _Merge) -> None:
    for row in merge.rows:
        for at in merge.columns:
            rows[row][at] = rows[merge.rows[0]][merge.columns[0]]


def _column(cells: Sequence[Any]) -> pl.Series:
    """Numbers if it has nothing else. A cell with an error comes as an empty one."""
    if all(type(cell) is float or cell == "" for cell in cells):
        return pl.Series([None if cell == "" else cell for cell in cells], dtype=pl.Float64)
    return trimmed(pl.Series([*map(_text, cells)], dtype=pl.String))


def _text(cell: Any) -> str:
    if isinstance(cell, timedelta):
        cell = cell / timedelta(hours=1)
    if isinstance(cell, time):
        return cell.isoformat()
    if isinstance(cell, bool):
        return str(cell).lower()
    return repr(cell).removesuffix(".0") if type(cell) is float else str(cell)
