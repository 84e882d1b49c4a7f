"""One sheet of a spreadsheet."""

from typing import Any

import fastexcel
import numpy as np
import polars as pl

from varimp_tui.core.errors import DataError, UsageError
from varimp_tui.core.settings.data import ReadingSettings
from varimp_tui.data.names import nearly, quoted, quoted_list
from varimp_tui.data.read.cells import Cells, trimmed
from varimp_tui.data.read.file import OpenFile
from varimp_tui.data.read.header import Row, find_layout, trim

_SAMPLE_ROWS = 200


def read_workbook(file: OpenFile, settings: ReadingSettings) -> Cells:
    try:
        book = fastexcel.read_excel(file.whole())
        name, notes = _choose_sheet(book, settings.sheet)
        columns = _sheet_as_text(book, name, file)
    except fastexcel.FastExcelError:
        raise DataError("it is damaged, has a password, or is no spreadsheet. Save it again as xlsx or CSV.") from None
    first = settings.skip_lines or 0
    head = zip(*(column.slice(first, _SAMPLE_ROWS).fill_null("") for column in columns), strict=True)
    layout = find_layout([Row(line, line, list(row)) for line, row in enumerate(head, first + 1)], settings)
    below = {name: column.slice(layout.top) for name, column in zip(layout.names, columns, strict=True)}
    lines = np.arange(layout.top, len(columns[0])) + 1
    cells = Cells(below, [*notes, *layout.notes], lines, has_header=bool(layout.header))
    trim(cells, layout, settings)
    return cells


def _choose_sheet(book: Any, wanted: str | None) -> tuple[str, list[str]]:
    names = book.sheet_names
    if wanted:
        if found := nearly(wanted, names) or [name for at, name in enumerate(names, 1) if str(at) == wanted]:
            return found[0], []
        raise UsageError(f"--sheet: there is no sheet {quoted(wanted)}. The workbook has {quoted_list(names, 12)}.")
    if len(names) == 1:
        return names[0], []
    sheets = (book.load_sheet(name, header_row=None, n_rows=3, dtypes="string") for name in names)
    name = next(
        (sheet.name for sheet in sheets if sheet.visible == "visible" and min(sheet.height, sheet.width) > 1), names[0]
    )
    others = quoted_list([other for other in names if other != name])
    return name, [f"Read the sheet {quoted(name)}, not {others} (--sheet)."]


def _sheet_as_text(book: Any, name: str, file: OpenFile) -> list[pl.Series]:
    """Every cell from the sheet's first row on. It is read twice, as the library rounds a number that it makes text."""
    sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
    if not sheet.height:
        raise DataError(f"the sheet {quoted(name)} is empty.")
    file.allowance.check(sheet.height, sheet.width, size=32 * sheet.height * sheet.width)
    text = pl.concat(sheet.to_polars().get_columns(), rechunk=True).alias("")
    # A time of day is stored as a moment of the day before a spreadsheet's first.
    text = text.str.strip_prefix("1899-12-31 ")
    exact = pl.concat(book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float").to_polars().get_columns())
    rounded = (text.cast(pl.Float64, strict=False) != exact).fill_null(False)
    stacked = trimmed(exact.cast(pl.String).zip_with(rounded, text).alias(""))
    return [stacked.slice(at * sheet.height, sheet.height) for at in range(sheet.width)]
