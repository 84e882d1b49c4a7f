"""How a text file's lines split into cells."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from varimp_tui.core.errors import DataError
from varimp_tui.core.settings.data import QUOTES, SEPARATORS, ReadingSettings
from varimp_tui.data.names import quoted
from varimp_tui.data.read.header import Row, usual_width
from varimp_tui.data.read.notation import is_number, is_word
from varimp_tui.data.read.text import TextFile

# Where a file has one column, a character that is in no table.
_NO_SEPARATOR = "\x1f"
_SAMPLE_LINES, _SAMPLE_CHARACTERS, _CELLS_JUDGED = 300, 100_000, 30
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
    comment: str = "#"
    notes: tuple[str, ...] = ()

    def squeezed(self, block: bytes) -> bytes:
        return b"\n".join(b" ".join(line.split()) for line in block.split(b"\n")) if self.separator == " " else block

    def is_regular(self, block: bytes) -> bool:
        """Whether Polars would split these lines as `rows` does. Single bytes are sought first, for speed."""
        comment, quote = self.comment.encode(), self.quote.encode()
        if comment in block and (block.startswith(comment) or b"\n" + comment in block):
            return False
        return quote not in block or not (self.escape or (self.separator != " " and b" " + quote in block))

    def is_full(self, block: bytes, height: int, width: int) -> bool:
        """Whether these lines, of which none has too many cells, have all their cells."""
        quote = self.quote.encode()
        outside_quotes = b"".join(block.split(quote)[::2]) if quote in block else block
        return np.count_nonzero(np.frombuffer(outside_quotes, np.uint8) == ord(self.separator)) == height * (width - 1)

    def rows(self, lines: list[str], first_line: int, partial: bool = False) -> Iterator[Row]:
        """The records on these lines. If they are `partial`, a sample, broken quotes are let pass."""
        if self.separator == " ":
            lines = [re.sub(r"[ \t]+", " ", line).strip(" ") for line in lines]
        reader, done = self._reader(lines, strict=False), 0
        try:
            for cells in reader:
                if not partial and (reader.line_num > done + 1 or (cells and cells[-1].endswith("\n"))):
                    # A stray quote swallows the rows that follow, and only a strict reader notices.
                    list(self._reader(lines[done : reader.line_num], strict=True))
                yield Row(first_line + done, first_line + reader.line_num - 1, [cell.strip() for cell in cells])
                done = reader.line_num
        except csv.Error:
            if not partial:
                raise DataError(
                    f"line {first_line + done} opens a quote that is not closed, or has a cell of more than "
                    f"{csv.field_size_limit():,} characters. The file may be cut short."
                ) from None

    def _reader(self, lines: list[str], strict: bool) -> "csv.Reader":  # type: ignore[name-defined]
        return csv.reader(
            (line + "\n" for line in lines),
            delimiter=self.separator,
            quotechar=self.quote,
            escapechar=self.escape,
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
        return replace(quoting, separator=SEPARATORS.get(settings.separator, settings.separator))
    separator, notes = declared[1] if declared else _best_separator(quoting, lines), quoting.notes
    if separator == _NO_SEPARATOR and lines and re.search(r"\S\s\s+\S|\S[\t;|]\S", lines[0]):
        notes += ("No separator gives rows of one width: read each line as one cell (--separator).",)
    elif separator not in (",", _NO_SEPARATOR):
        names = {mark: f"{name}s" for name, mark in SEPARATORS.items()}
        notes += (f"Split at {names.get(separator, quoted(separator))} (--separator).",)
    return replace(quoting, separator=separator, notes=notes)


def _guess_quoting(lines: list[str]) -> Dialect:
    """Single quotes count only if every cell that starts with one ends with one: 't Hooft is a name."""
    sample = "\n".join(line for line in lines if not line.startswith("#"))
    if '"' in sample and _ESCAPED_QUOTE.search(sample):
        return Dialect(",", escape="\\", notes=('Read \\" as a quote inside a cell (--quote).',))
    if "'" in sample:
        rest, single = _SINGLE_QUOTED.subn("", sample)
        if single and not _OPENING_QUOTE.search(rest):
            return Dialect(",", "'", notes=("Read cells in single quotes (--quote).",))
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
    best = max(fits, key=lambda separator: fits[separator])
    words = [line for line in lines if is_word(line.strip())]
    one_column_of_decimals = best == "," and len(words) == 1 and "," not in words[0]
    return _NO_SEPARATOR if fits[best] < 0.7 or one_column_of_decimals else best


def _fit(dialect: Dialect, lines: list[str]) -> float:
    """The right separator gives rows of one width, cells that are numbers, and a header of that width."""
    rows = [row.cells for row in dialect.rows(lines, 1, partial=True) if not (row.is_blank or row.is_comment)]
    width = usual_width(rows)
    if width < 2:
        return 0.0
    full = [row for row in rows if len(row) == width]
    regularity = len(full) / max(len(rows) - rows.index(full[0]), len(rows) / 2)
    cells = [cell for row in full[-20:] for cell in row[:_CELLS_JUDGED] if cell]
    numbers = sum(map(is_number, cells)) / max(1, len(cells))
    has_header = not any(map(is_number, full[0][:_CELLS_JUDGED])) and (numbers > 0 or full[0] is rows[0])
    return regularity * (1 + numbers + 0.6 * has_header)
