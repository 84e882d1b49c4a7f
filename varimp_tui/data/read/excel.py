"""One sheet of a spreadsheet."""

import io
import zipfile
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from types import NoneType
from typing import Any, NamedTuple
from xml.etree.ElementTree import ParseError

import numpy as np
import polars as pl
import python_calamine as calamine

from varimp_tui.core.errors import DataError
from varimp_tui.core.messages import see
from varimp_tui.core.settings.data import ReadingSettings
from varimp_tui.core.text import visible
from varimp_tui.data.meaning import HOUR
from varimp_tui.data.names import find_sheet, quoted, quoted_list
from varimp_tui.data.read.cells import Cells, trimmed
from varimp_tui.data.read.file import OpenFile
from varimp_tui.data.read.header import Layout, Row, find_layout, trim
from varimp_tui.data.read.limits import Allowance
from varimp_tui.data.read.notation import evident_decimal, number_parts
from varimp_tui.data.read.precedent import Precedent
from varimp_tui.data.read.sheet_survey import Survey, check_xls, survey_ods, survey_xlsx

_SAMPLE_ROWS = 200
_TYPES = {
    frozenset({float, int}): pl.Float64(),
    frozenset({bool}): pl.Boolean(),
    frozenset({date}): pl.Date(),
    frozenset({time}): pl.Time(),
    frozenset({timedelta}): pl.Duration("us"),
}
# For the first year of each calendar, its day 0.
_DAY_ZERO = {1900: datetime(1899, 12, 31), 1904: datetime(1904, 1, 1)}


class _Merge(NamedTuple):
    """Positions from 0, in the rows of the sheet and the columns of its table."""

    rows: range
    columns: range


class _Book:
    """A sheet is surveyed before the library may load it."""

    def __init__(self, content: bytes, allowance: Allowance) -> None:
        self._allowance, self._surveys = allowance, list[Survey]()
        self._archive = zipfile.ZipFile(io.BytesIO(content)) if content.startswith(b"PK") else None
        self._is_ods = self._archive is not None and "content.xml" in self._archive.namelist()
        if self._archive is None:
            check_xls(content)
        elif self._is_ods:
            self._surveys = survey_ods(self._archive, allowance)
        self._book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        self.names = self._book.sheet_names
        self.shown = [
            each.name for each in self._book.sheets_metadata if each.visible == calamine.SheetVisibleEnum.Visible
        ]

    def sheet(self, name: str) -> tuple[Any, Survey]:
        at = self.names.index(name)
        if self._is_ods:
            return self._book.get_sheet_by_index(at, load_merged_cells=False), next(iter(self._surveys[at:]), Survey())
        survey = survey_xlsx(self._archive, at, self._allowance) if self._archive else Survey()
        sheet = self._book.get_sheet_by_index(at, load_merged_cells=survey.may_merge)
        survey.merges = sheet.merged_cell_ranges if survey.may_merge else []
        return sheet, survey


def read_workbook(file: OpenFile, settings: ReadingSettings, precedent: Precedent) -> Cells:
    try:
        book = _Book(file.whole(), file.allowance)
        sheet, survey, notes = _choose_sheet(book, settings.sheet or precedent.sheet_among(book.names))
        file.allowance.check(sheet.height, sheet.width, size=32 * sheet.height * sheet.width)
        rows = sheet.to_python(empty_as_none=True)
    # The last two are of an archive that is packed in a rare way, and of a duration beyond Python's.
    except (calamine.CalamineError, ParseError, RuntimeError, OverflowError) as error:
        cause = visible(str(error).rstrip("."))
        raise DataError(f"it cannot be read as a spreadsheet: {cause}. Save it again as xlsx or CSV.") from None
    if sheet.start is None:
        raise DataError(f"the sheet {quoted(sheet.name)} is empty.")
    above, left = sheet.start
    rows[:0] = ([None] * sheet.width for _ in range(above))
    merges = [
        _Merge(range(top, min(bottom + 1, len(rows))), range(start - left, min(end + 1 - left, sheet.width)))
        for (top, start), (bottom, end) in survey.merges
        if top < len(rows) and 0 <= start - left < sheet.width
    ]
    layout = _layout(rows, merges, precedent.fitting(settings, lambda flags: _layout(rows, merges, flags)))
    if inside := [merge for merge in merges if merge.rows[0] >= layout.top and len(merge.columns) < sheet.width]:
        notes.append("Read each merged cell as the value of all that it spans.")
    for merge in inside:
        _spread(rows, merge)
    values = list(zip(*rows[layout.top :], strict=True)) or [()] * sheet.width
    named, lines = dict(zip(layout.names, values, strict=True)), np.arange(layout.top, len(rows)) + 1
    cells = Cells({}, [*notes, *layout.notes], lines, has_header=bool(layout.header))
    typed = {name: _typed(own) for name, own in named.items()}
    texts = {name: _text_cells(named[name]) for name, column in typed.items() if column is None}
    cells.decimal = settings.decimal or precedent.decimal_in(texts.values())
    for at, (name, column) in enumerate(typed.items(), left):
        numbers = sum(type(cell) in (float, int) for cell in named[name]) if survey.percentages[at] else 0
        if 2 * survey.percentages[at] > numbers > 0:
            cells.percentages.add(name)
        if column is None:
            mark = settings.decimal or evident_decimal(number_parts(texts[name].head(1000))["digits"]) or cells.decimal
            column = _written(named[name], mark, name in cells.percentages and texts[name].str.ends_with("%").any())
        cells.columns[name] = column
    cells.counted_in = dict.fromkeys(named, HOUR)
    trim(cells, layout, settings)
    return cells


def _choose_sheet(book: _Book, wanted: str | None) -> tuple[Any, Survey, list[str]]:
    names = book.names
    if not names:
        raise DataError("it has no sheet.")
    if wanted or len(names) == 1:
        return *book.sheet(find_sheet(wanted or "1", names, "sheet", "workbook")), []
    tables = (each for each in map(book.sheet, book.shown) if min(each[0].height, each[0].width) > 1)
    sheet, survey = next(tables, None) or book.sheet(names[0])
    others = quoted_list([other for other in names if other != sheet.name])
    return sheet, survey, [f"Read the sheet {quoted(sheet.name)}, not {others}" + see("sheet")]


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
    layout.notes += [
        f"Joined the merged names on line {line + 1} to those below" + see("header_rows") for line in joined
    ]
    return layout


def _has_names_below(rows: list[list[Any]], merge: _Merge) -> bool:
    """Whether it heads a row that names each of its columns, with nothing but other text above."""
    below = [rows[merge.rows[-1] + 1][at] for at in merge.columns]
    is_at_top = all(isinstance(cell, str | None) for row in rows[: merge.rows[0] + 1] for cell in row)
    beside = sum(bool(cell) for cell in rows[merge.rows[0]])
    is_title = beside == 1 and merge.columns[0] == 0
    # Years, say, are names only if no row above could be the header.
    is_first = all(sum(map(bool, row)) <= 1 for row in rows[: merge.rows[0]])
    are_names = all(cell not in ("", None) and (is_first or isinstance(cell, str)) for cell in below)
    return is_at_top and not is_title and are_names


def _spread(rows: list[list[Any]], merge: _Merge) -> None:
    for row in merge.rows:
        for at in merge.columns:
            rows[row][at] = rows[merge.rows[0]][merge.columns[0]]


def _typed(cells: Sequence[Any]) -> pl.Series | None:
    """The column, if its cells are of one type. A cell with an error comes as an empty one."""
    types = set(map(type, cells)) - {NoneType}
    if str in types and not any(cell.strip() for cell in cells if type(cell) is str):
        types, cells = types - {str}, [None if type(cell) is str else cell for cell in cells]
    if types & {time, datetime} and types <= {time, timedelta, date, datetime} and types != {time}:
        if spans := _spans(cells, has_times=bool(types & {time, timedelta})):
            return pl.Series(spans, dtype=pl.Duration("us"))
        if types <= {date, datetime}:
            # The library makes a plain date of a midnight.
            return pl.Series([cell and _moment(cell) for cell in cells], dtype=pl.Datetime("us"))
    return next((pl.Series(cells, dtype=kind, strict=False) for own, kind in _TYPES.items() if types <= own), None)


def _moment(cell: date) -> datetime:
    return cell if isinstance(cell, datetime) else datetime.combine(cell, time())


def _spans(cells: Sequence[Any], has_times: bool) -> list[timedelta | None] | None:
    """Under a format such as h:mm, a duration of a day or more comes as a date at the start of the calendar."""
    spans: list[timedelta | None] = []
    for cell in cells:
        if isinstance(cell, time):
            cell = datetime.combine(datetime.min, cell) - datetime.min
        elif isinstance(cell, date):
            if cell.year not in _DAY_ZERO or cell.month > 2 or not (has_times or cell.year == 1900):
                return None
            cell = _moment(cell) - _DAY_ZERO[cell.year]
        spans.append(cell)
    return spans


def _text_cells(cells: Sequence[Any]) -> pl.Series:
    return trimmed(pl.Series([cell for cell in cells if type(cell) is str], dtype=pl.String)).drop_nulls()


def _written(cells: Sequence[Any], decimal: str | None, as_percentages: bool) -> pl.Series:
    """A column of several types as text, with its numbers in the style of those that were typed as text."""

    def text(cell: Any) -> str:
        if type(cell) not in (float, int):
            return _text(cell)
        number = f"{100 * cell:.15g}%" if as_percentages else _text(cell)
        return number.replace(".", ",") if decimal == "comma" else number

    return trimmed(pl.Series([cell if type(cell) is str else text(cell) for cell in cells], dtype=pl.String))


def _text(cell: Any) -> str:
    if isinstance(cell, timedelta):
        return f"{'-' * (cell < timedelta())}PT{abs(cell.total_seconds()):f}S"
    if isinstance(cell, bool):
        return str(cell).lower()
    return "" if cell is None else repr(cell).removesuffix(".0") if type(cell) is float else str(cell)
