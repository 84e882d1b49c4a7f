"""Text files, read block by block so that a large one never lies in memory as text.

Polars parses a block whose rows are regular. The `csv` module takes any other, since it can say which line is wrong.
"""

from __future__ import annotations

import re
from collections import defaultdict
from csv import field_size_limit
from itertools import chain

import numpy as np
import polars as pl

from varimp_tui.core.errors import DataError
from varimp_tui.core.messages import advice, places, remedy, say
from varimp_tui.core.settings.data import ReadingSettings
from varimp_tui.core.text import count
from varimp_tui.data.names import kind_rules
from varimp_tui.data.read.cells import Cells, trimmed
from varimp_tui.data.read.dialect import Dialect, find_dialect, sample_lines
from varimp_tui.data.read.header import SKIP_BAD_LINES, TOO_MANY_VALUES, Layout, Row, find_layout, trim, usual_width
from varimp_tui.data.read.notation import DECIMAL_COMMAS, MISSING_NUMBERS, ZERO_PADDED, is_number
from varimp_tui.data.read.precedent import Precedent
from varimp_tui.data.read.text import TextFile

# Past this, a float no longer tells whole numbers apart.
_EXACT = 2.0**53
_CONTINUED = "Read {} as the rest of a quoted cell above."


def read_delimited(text: TextFile, settings: ReadingSettings, precedent: Precedent) -> Cells:
    settings = precedent.fitting(settings, lambda flags: _lay_out(text.preview(), flags)[1])
    dialect, layout = _lay_out(text, settings)
    text.file.allowance.check(columns=len(layout.names))
    text.skip(layout.top + 1 - text.line)
    gathered = _Columns(dialect, layout, settings, precedent)
    for first_line, block in text.blocks(dialect.quote):
        lines = gathered.add(dialect.squeezed(block), first_line)
        text.line = first_line + lines
        share = text.file.share_read()
        text.file.allowance.check(rows=text.line / share, size=gathered.size / share)
    cells = gathered.cells(layout.notes)
    trim(cells, layout, settings, gathered.ragged)
    _report_ragged(cells, gathered, text.ends_in_newline, settings.skip_bad_lines, precedent.flags.skip_bad_lines)
    return cells


def _lay_out(text: TextFile, settings: ReadingSettings) -> tuple[Dialect, Layout]:
    text.skip(settings.skip_lines or 0)
    dialect = find_dialect(text, settings)
    sample = list(dialect.rows(sample_lines(text.head), text.line))
    layout = find_layout(sample, settings)
    if dialect.separator == " " and len(layout.names) > usual_width(row.cells for row in sample):
        raise DataError(
            f"the header above line {layout.top + 1} has more words than the rows have values."
            + advice(
                "Put quotes around names with blanks. Or, to do without names, {}.", remedy("skip_lines", layout.top)
            )
        )
    layout.notes[:0] = dialect.notes
    return dialect, layout


class _Columns:
    """The columns so far. One is held as numbers for as long as all its cells are plain numbers or missing."""

    def __init__(self, dialect: Dialect, layout: Layout, settings: ReadingSettings, precedent: Precedent) -> None:
        self.dialect, self.layout, self.precedent = dialect, layout, precedent
        self.width = len(layout.names)
        labelled = {name for name, rule in kind_rules(settings, layout.names).items() if rule.kind == "category"}
        self.plain = np.array([name not in labelled for name in layout.names])
        self.missing = [*MISSING_NUMBERS, *(word.strip().lower() for word in settings.na if not _is_plain(word))]
        self.decimal: str | None = settings.decimal
        self.columns: list[pl.Series] = []
        self.lines: list[np.ndarray] = []
        self.size = 0
        self.spellings: dict[str, None] = {}
        # The number of cells on each line that has too few or too many.
        self.ragged: dict[int, int] = {}
        # Of those: the ones whose further cells are empty, and the ones with a quote that is never closed.
        self.idle: set[int] = set()
        self.broken: set[int] = set()
        # The lines that each note is about; "{}" in it stands for them.
        self.remarks: dict[str, list[int]] = defaultdict(list)

    def add(self, block: bytes, first_line: int) -> int:
        """Take in whole lines, and return how many they were."""
        height = int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
        lines = np.arange(first_line, first_line + height)
        columns = self._as_numbers(block, height) if self.columns else None
        if columns is None:
            stacked = self._as_text(block, height)
            if stacked is None:
                stacked, lines = self._row_by_row(block, first_line)
            columns = self._settled(trimmed(stacked), len(lines)) if len(lines) else []
        self.size += sum(len(column) * 8 if column.dtype != pl.String else _size(column) for column in columns)
        self.lines.append(lines)
        if not self.columns:
            self.columns = columns
        elif columns:
            for at, column in enumerate(columns):
                if self.columns[at].dtype != column.dtype:
                    self.columns[at] = self._written(self.columns[at])
                self.columns[at].append(column)
        return height

    def cells(self, notes: list[str]) -> Cells:
        if not self.columns:
            raise DataError("it has a header but no rows.")
        if self.decimal == "comma" and self.plain.any():
            notes.append(DECIMAL_COMMAS)
        notes += [say(remark, places("line", lines)) for remark, lines in self.remarks.items()]
        columns = dict(zip(self.layout.names, self.columns, strict=True))
        lines = np.concatenate(self.lines)
        return Cells(
            columns,
            notes,
            lines,
            self.decimal,
            bool(self.layout.header),
            frozenset(self.remarks.get(_CONTINUED, ())),
            self.dialect.separator,
            spellings=self.spellings,
        )

    def _as_numbers(self, block: bytes, height: int) -> list[pl.Series] | None:
        """The fast way, in which Polars turns the plain columns straight into numbers."""
        if self.decimal != "point" and (self.decimal is None or b"." in block):
            return None
        columns = self._parsed(block, height, self.plain) if self.plain.any() else None
        if columns is None:
            return None
        return [column if plain else trimmed(column) for column, plain in zip(columns, self.plain, strict=True)]

    def _as_text(self, block: bytes, height: int) -> pl.Series | None:
        """All cells, column after column."""
        columns = self._parsed(block, height, np.zeros(self.width, dtype=bool))
        if columns is None:
            return None
        stacked = pl.concat(columns, rechunk=True)
        marks = [name for name in self.layout.header if name][:1]
        return None if stacked.is_in(marks).any() or stacked.head(height).str.contains("^[-=_`]{3}").any() else stacked

    def _parsed(self, block: bytes, height: int, numeric: np.ndarray) -> list[pl.Series] | None:
        """The block's columns, if each line is one full row."""
        if not self.dialect.is_regular(block):
            return None
        schema = {str(at): pl.Float64 if number else pl.String for at, number in enumerate(numeric)}
        spelling = next(iter(self.spellings), None)
        try:
            frame = pl.read_csv(
                block,
                has_header=False,
                schema=schema,
                separator=self.dialect.separator,
                quote_char=self.dialect.quote,
                decimal_comma=self.decimal == "comma",
                null_values={str(at): spelling for at in np.flatnonzero(numeric)}
                if spelling and numeric.any()
                else None,
            )
        except pl.exceptions.PolarsError:
            return None
        columns = frame.get_columns()
        # Polars pads a short row in silence, and drops an empty cell too many.
        may_be_ragged = columns[-1].has_nulls() or _ends_in(block, self.dialect.separator)
        if frame.height != height or (may_be_ragged and not self.dialect.is_full(block, self.width)):
            return None
        return [column.alias("") for column in columns]

    def _row_by_row(self, block: bytes, first_line: int) -> tuple[pl.Series, np.ndarray]:
        rows, lines = [], []
        for row in self.dialect.rows(block.decode().split("\n")[:-1], first_line, self.layout):
            if self._is_data(row):
                extent = len(row.cells)
                if not self.width - self._idle_at_end() <= extent <= self.width or row.is_broken:
                    self.ragged[row.line] = extent
                if row.is_broken:
                    self.broken.add(row.line)
                elif extent > self.width and not any(row.cells[self.width :]):
                    self.idle.add(row.line)
                if row.has_stray_quote:
                    self.remarks["Took a quote on {} as an ordinary character."].append(row.line)
                if row.last_line > row.line:
                    self.remarks[_CONTINUED] += range(row.line + 1, row.last_line + 1)
                rows.append(row.cells[: self.width] + [""] * (self.width - extent))
                lines.append(row.line)
        stacked = pl.Series(list(chain.from_iterable(zip(*rows, strict=True))), dtype=pl.String)
        return stacked, np.array(lines, dtype=np.int64)

    def _idle_at_end(self) -> int:
        """Whether the header ends in a separator, which the rows need not copy."""
        return int(self.layout.names[-1] in self.layout.unnamed[-1:])

    def _is_data(self, row: Row) -> bool:
        if row.is_blank:
            if row.filled:
                self.remarks["Skipped the rule drawn on {}."].append(row.line)
            return not row.filled and (len(row.cells) > 1 or self.width == 1)
        first = row.cells[0]
        if first.lstrip("\ufeff") in self.layout.header[:1] and row.cells[1:] == self.layout.header[1:]:
            self.remarks["Skipped the header repeated on {}."].append(row.line)
            return False
        if not first.startswith("#"):
            return True
        # Among labels, a full row is data whatever it starts with. Among numbers, it has been commented out.
        is_label = 0 not in self.layout.numeric and self.width > 1 and self.layout.fits(row.cells)
        is_prose = first == "#" or first.startswith("# ") or re.fullmatch(r"#-?\d*\.?\d+", first)
        if len(row.cells) != self.width or (is_prose and not is_label):
            self.remarks["Skipped the comment on {}."].append(row.line)
            return False
        if first.startswith("# "):
            self.remarks["Read {} as data, though # could start a comment. If it does, remove the line."].append(
                row.line
            )
        return True

    def _settled(self, stacked: pl.Series, height: int) -> list[pl.Series]:
        """Split the stacked cells into columns, as numbers where they still are plain."""
        if not self.columns and self.decimal is None:
            self.decimal = self.precedent.decimal_of(stacked, self.dialect.separator)
        text = stacked.str.replace(",", ".", literal=True) if self.decimal == "comma" else stacked
        numbers = text.cast(pl.Float64, strict=False)
        failed = (numbers.is_null() & stacked.is_not_null()).arg_true()
        spelt = stacked.gather(failed).str.to_lowercase().is_in(self.missing)
        padded = stacked.str.contains(ZERO_PADDED).arg_true()
        odd = [failed.filter(~spelt), _long_codes(text, numbers), padded]
        if self.decimal != "point":
            odd.append((stacked.str.contains(".", literal=True) & numbers.is_not_null()).arg_true())
        self.plain[pl.concat(odd).to_numpy() // height] = False
        missing = failed.filter(spelt)
        self.spellings |= dict.fromkeys(
            stacked.gather(missing.filter(self.plain[missing.to_numpy() // height])).unique(maintain_order=True)
        )
        # Text is copied, since a slice of it would keep the whole block alive.
        return [
            numbers.slice(at * height, height)
            if plain
            else pl.Series(stacked.slice(at * height, height).to_list(), dtype=pl.String)
            for at, plain in enumerate(self.plain)
        ]

    def _written(self, numbers: pl.Series) -> pl.Series:
        """Earlier blocks of a column that has turned out not to be plain."""
        text = numbers.cast(pl.String).str.strip_suffix(".0")
        return text.str.replace(".", ",", literal=True) if self.decimal == "comma" else text


def _long_codes(text: pl.Series, numbers: pl.Series) -> pl.Series:
    """The positions of whole numbers with more digits than a float keeps."""
    large = (numbers.abs() >= _EXACT).arg_true()
    return large.filter(text.gather(large).str.contains(r"^\d+$"))


def _is_plain(word: str) -> bool:
    return re.fullmatch(r"\s*[-+]?[\d.,]+\s*", word) is not None


def _size(text: pl.Series) -> int:
    return 16 * len(text) + int(text.estimated_size())


def _ends_in(block: bytes, separator: str) -> bool:
    """Looking behind each line end is several times as fast as a search, which stops at every separator."""
    codes = np.frombuffer(block, np.uint8)
    return bool((codes[np.flatnonzero(codes == ord("\n")) - 1] == ord(separator)).any())


def _report_ragged(cells: Cells, gathered: _Columns, ends_in_newline: bool, skips: bool, may_skip: bool) -> None:
    """Short rows are padded, as a spreadsheet would do, unless that could put values under the wrong name."""
    assert cells.lines is not None
    last, width = cells.lines[-1] if cells.rows else 0, gathered.width
    ragged = {line: extent for line, extent in gathered.ragged.items() if line <= last}
    if not ragged:
        return
    fault = None if skips else _fault(cells, gathered, ragged, ends_in_newline)
    if skips or (fault and may_skip):
        cells.keep(~np.isin(cells.lines, list(ragged)))
        cells.notes.append(f"Skipped {places('line', list(ragged))}, where the values do not fit the columns.")
        return
    if fault:
        raise DataError(fault)
    if short := [line for line, extent in ragged.items() if extent < width]:
        cells.notes.append(say("Too few values on {}: took the last ones to be missing.", places("line", short)))
    if long := [line for line, extent in ragged.items() if extent > width]:
        cells.notes.append(say("Too many separators on {}: took them to stand at the end.", places("line", long)))


def _fault(cells: Cells, gathered: _Columns, ragged: dict[int, int], ends_in_newline: bool) -> str | None:
    """What is wrong with the first of these lines that cannot be taken as a row."""
    assert cells.lines is not None
    last, width = cells.lines[-1], gathered.width
    # If rows may end in an empty cell, one with a separator too many has the look of a whole row.
    final = cells.columns.get(gathered.layout.names[-1])
    is_regular = ~np.isin(cells.lines, list(ragged)) & ~cells.empty_rows()
    may_shift = final is not None and final.filter(is_regular).has_nulls()
    for line, extent in ragged.items():
        found = f"line {line} has {count(extent, 'value')}, but the table has {width} columns."
        if line in gathered.broken:
            return (
                f"line {line} opens a quote that is not closed, or has a cell of more than {field_size_limit():,} "
                "characters. The file may be cut short." + SKIP_BAD_LINES
            )
        cell = None if final is None else final[int(np.searchsorted(cells.lines, line))]
        is_misplaced = is_number(str(cell)) != (width - 1 in gathered.layout.numeric)
        if extent > width and (line not in gathered.idle or (cell is not None and (may_shift or is_misplaced))):
            return found + TOO_MANY_VALUES + SKIP_BAD_LINES
        if extent < width and line == last and len(ragged) == 1 and not ends_in_newline:
            way_out = advice("Copy it again. Or, to leave the line out, {}.", remedy("skip_footer", 1))
            return f"{found} The file seems cut short." + way_out
        if gathered.dialect.separator == " ":
            return f"{found} Between blanks, a missing value must be written out, as NA." + SKIP_BAD_LINES
    return None
