"""How a text file's lines split into cells."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from varimp_tui.core.messages import see
from varimp_tui.core.settings.data import QUOTES, SEPARATORS, ReadingSettings
from varimp_tui.data.names import quoted
from varimp_tui.data.read.header import Layout, Row, usual_width
from varimp_tui.data.read.notation import is_number, is_word
from varimp_tui.data.read.text import TextFile

# Where a file has one column, a character that is in no table.
_NO_SEPARATOR = "\x1f"
_SAMPLE_LINES, _SAMPLE_CHARACTERS, _CELLS_JUDGED = 300, 100_000, 30
# So many further lines of a quoted cell do not have a row's number of separators by chance.
_TOO_LONG_FOR_CHANCE = 3
# Not in "C:\temp\", where the quote ends the cell, nor before a doubled quote.
_ESCAPED_QUOTE = re.compile(r'\\"\w')
_OPENING_QUOTE = re.compile(r"""(?<![^\s,;|])['"]""")
_SINGLE_QUOTED = re.compile(r"(?m)(?:^|(?<=[,;|\t])|(?<=[,;|'\d] ))'(?:[^'\n]|'')*+'(?![^\s,;|])")


@dataclass(frozen=True)
class Dialect:
    """A separator of one blank stands for any run of blanks and tabs."""

    separator: str
    quote: str = '"'
    escape: str | None = None
    notes: tuple[str, ...] = ()

    def squeezed(self, block: bytes) -> bytes:
        return b"\n".join(b" ".join(line.split()) for line in block.split(b"\n")) if self.separator == " " else block

    def is_regular(self, block: bytes) -> bool:
        """Whether Polars would split these lines as `rows` does. Single bytes are sought first, for speed."""
        quote = self.quote.encode()
        if b"#" in block and (block.startswith(b"#") or b"\n#" in block):
            return False
        return quote not in block or not (self.escape or (self.separator != " " and b" " + quote in block))

    def is_full(self, block: bytes, width: int) -> bool:
        """Whether each of these lines has so many cells."""
        quote = self.quote.encode()
        outside = np.frombuffer(b"".join(block.split(quote)[::2]) if quote in block else block, np.uint8)
        ends = np.flatnonzero(outside == ord("\n"))
        separators = np.add.reduceat(outside == ord(self.separator), np.append(0, ends[:-1] + 1), dtype=np.int32)
        return bool(len(ends) and (separators == width - 1).all())

    def rows(self, lines: list[str], first_line: int, layout: Layout | None = None) -> Iterator[Row]:
        """The records on these lines. Without a `layout` they are a sample, whose last quote may be left open.

        A stray quote would swallow the lines that follow. So a line that is a whole row by itself stays one.
        """
        if self.separator == " ":
            lines = [re.sub(r"[ \t]+", " ", line).strip(" ") for line in lines]
        done = 0
        while done < len(lines):
            reader, start = self._reader((lines[at] for at in range(done, len(lines))), strict=False), done
            with suppress(csv.Error):
                for cells in reader:
                    end = start + reader.line_num
                    is_open = end > done + 1 or bool(cells and cells[-1].endswith("\n"))
                    if is_open or (layout and len(cells) != len(layout.names) and self.quote in lines[done]):
                        break
                    yield Row(first_line + done, first_line + done, [cell.strip() for cell in cells])
                    done = end
            if done < len(lines):
                row = self._with_odd_quotes(lines, done, layout)
                yield row._replace(line=first_line + row.line, last_line=first_line + row.last_line)
                done = row.last_line + 1

    def _with_odd_quotes(self, lines: list[str], at: int, layout: Layout | None) -> Row:
        """The record that starts at this position, which its `line` and `last_line` count in."""
        try:
            reader = self._reader((lines[place] for place in range(at, len(lines))), strict=True)
            whole, last = [cell.strip() for cell in next(reader)], at + reader.line_num - 1
        except csv.Error:
            whole, last = None, at
        for cells in self._splits(lines[at]):
            is_row = layout.fits(cells) if layout else at > 0 and len(cells) in map(len, self._splits(lines[at - 1]))
            if is_row and (
                not whole or len(whole) != len(cells) or self._are_rows(lines[at : last + 1], cells, layout)
            ):
                return Row(at, at, [cell.strip() for cell in cells], has_stray_quote=True)
        if whole is not None:
            return Row(at, last, whole)
        cells = [cell.strip() for cell in next(self._splits(lines[at]))]
        return Row(at, at, cells, is_broken=lines[at].count(self.quote) % 2 == 1)

    def _are_rows(self, lines: list[str], first: list[str], layout: Layout | None) -> bool:
        """Of lines that could as well be one record. Prose has commas too, so it takes more than their number."""

        def is_row(line: str, by_numbers: bool) -> bool:
            fitting = (cells for cells in self._splits(line) if len(cells) == len(first))
            return any(not by_numbers or (layout and layout.has_numbers(cells)) for cells in fitting)

        rest = [line for line in lines[1:] if line]
        by_numbers = len(rest) < _TOO_LONG_FOR_CHANCE and self.quote not in map(str.strip, first)
        return is_row(lines[0], by_numbers) and 2 * sum(is_row(line, by_numbers) for line in rest) > len(rest)

    def _splits(self, line: str) -> Iterator[list[str]]:
        """The ways to split one line: as it should be, with a backslash before quotes, and with stray ones."""
        for dialect in (self, replace(self, escape="\\")):
            with suppress(csv.Error):
                yield next(dialect._reader([line], strict=True))
        mark, quote = re.escape(self.separator), re.escape(self.quote)
        proper = rf"{quote}(?:[^{quote}]|{quote}{quote})+{quote}(?={mark}|$)"
        cells = re.findall(rf"(?:^|(?<={mark}))({proper}|[^{mark}]*)", line)
        yield [cell[1:-1].replace(2 * self.quote, self.quote) if re.fullmatch(proper, cell) else cell for cell in cells]
        yield line.split(self.separator)

    def _reader(self, lines: Iterable[str], strict: bool) -> "csv.Reader":  # type: ignore[name-defined]
        return csv.reader(
            (line + "\n" for line in lines),
            delimiter=self.separator,
            quotechar=self.quote,
            # Where a backslash parts the cells, it escapes nothing.
            escapechar=None if self.escape == self.separator else self.escape,
            skipinitialspace=True,
            strict=strict,
        )


def sample_lines(text: str) -> list[str]:
    """Enough first lines to see past the titles and comments; fewer if they are long."""
    lines, counted, size = text.split("\n")[:-1], 0, 0
    for end, line in enumerate(lines):
        if counted >= _SAMPLE_LINES or (counted >= 12 and size > _SAMPLE_CHARACTERS):
            return lines[:end]
        if line and not line.startswith("#"):
            counted, size = counted + 1, size + len(line)
    return lines


def find_dialect(text: TextFile, settings: ReadingSettings) -> Dialect:
    """The separator that the user gives, else that of Excel's `sep=;` line, else the one that fits best."""
    declared = re.match(r'"?sep=([\t -~])"?[,;]*\n', text.head)
    if declared:
        text.skip(1)
    lines = sample_lines(text.head)
    quoting = Dialect(",", QUOTES[settings.quote]) if settings.quote else _guess_quoting(lines)
    if settings.separator:
        return _parted_by(quoting, SEPARATORS.get(settings.separator, settings.separator))
    separator, notes = declared[1] if declared else _best_separator(quoting, lines), quoting.notes
    if separator == _NO_SEPARATOR and lines and re.search(r"\S\s\s+\S|\S[\t;|]\S", lines[0]):
        notes += ("No separator splits all lines alike, so each line was read as one cell" + see("separator"),)
    elif separator not in (",", _NO_SEPARATOR):
        names = {mark: f"{name}s" for name, mark in SEPARATORS.items()}
        notes += (f"Split at {names.get(separator, quoted(separator))}" + see("separator"),)
    return _parted_by(replace(quoting, notes=notes), separator)


def _parted_by(quoting: Dialect, separator: str) -> Dialect:
    """One character cannot both part cells and quote them."""
    quote = next(mark for mark in (quoting.quote, *QUOTES.values()) if mark != separator)
    return replace(quoting, separator=separator, quote=quote)


def _guess_quoting(lines: list[str]) -> Dialect:
    """Single quotes count only if every cell that starts with one ends with one: 't Hooft is a name."""
    sample = "\n".join(line for line in lines if not line.startswith("#"))
    if '"' in sample and _ESCAPED_QUOTE.search(sample):
        return Dialect(",", escape="\\", notes=('Read \\" as a quote inside a cell' + see("quote"),))
    if "'" in sample:
        rest, single = _SINGLE_QUOTED.subn("", sample)
        if single and not _OPENING_QUOTE.search(rest):
            return Dialect(",", "'", notes=("Read cells in single quotes" + see("quote"),))
    return Dialect(",")


def _best_separator(quoting: Dialect, lines: list[str]) -> str:
    # A blank stands for tabs too.
    sample = "".join(lines).replace("\t", "\t ")
    fits = {
        separator: _fit(replace(quoting, separator=separator), lines) if separator in sample else 0.0
        for separator in "\t;|, "
    }
    # Blanks also stand inside cells, so they must fit clearly better.
    fits[" "] -= 0.3
    # Tabs hardly ever do.
    fits["\t"] *= 1.5
    best = max(fits, key=lambda separator: fits[separator])
    words = [line for line in lines if is_word(line.strip())]
    one_column_of_decimals = best == "," and len(words) == 1 and "," not in words[0]
    return _NO_SEPARATOR if fits[best] < 0.7 or one_column_of_decimals else best


def _fit(dialect: Dialect, lines: list[str]) -> float:
    """The right separator gives rows of one width, cells that are numbers, and a header of that width."""
    rows = [row.cells for row in dialect.rows(lines, 1) if not (row.is_blank or row.is_comment)]
    width = usual_width(rows)
    if width < 2:
        return 0.0
    full = [row for row in rows if len(row) == width]
    regularity = len(full) / max(len(rows) - rows.index(full[0]), len(rows) / 2)
    cells = [cell for row in full[-20:] for cell in row[:_CELLS_JUDGED] if cell]
    numbers = sum(map(is_number, cells)) / max(1, len(cells))
    has_header = not any(map(is_number, full[0][:_CELLS_JUDGED])) and (numbers > 0 or full[0] is rows[0])
    return regularity * (1 + numbers + 0.6 * has_header)
