"""Where the table lies among the rows of a text file or sheet: its title lines, header, units and footer."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import polars as pl

from varimp_tui.core.errors import DataError
from varimp_tui.core.messages import advice, places, remedy, see, setting
from varimp_tui.core.settings.data import ReadingSettings
from varimp_tui.core.text import count
from varimp_tui.data.read.cells import Cells, unique_names
from varimp_tui.data.read.notation import is_number, is_word

_UNIT = re.compile(
    r"[\[(].*[\])]|.*[%°‰/^²³$€£].*|-|deg.*|.*[a-zA-Z]-\d|units?|pp[mb]|yyyy.*|hh:mm.*|years?|days?|[EU][US][RD]|pcs"
    r"|[kMGhcmµμun]?(m|g|s|[lL]|Pa|Wh?|V|A|J|N|Hz|mol|bar)[23]?|min|h|[CKF]|rpm|psi|lbs?|ft|in"
)
_RULER = re.compile(r"[-=+:|_ ]{3,}|```\w*")
_SUMMARY = re.compile(r"(?i)((grand|sub) ?)?(totals?|sum|mean|average|avg|median)\W*")
# These may as well be a person or a state, so they count only below a total or a gap.
_STATISTIC = re.compile(r"(?i)(min|max|minimum|maximum|count|std?\.? ?dev|std|sd)\W*")
_REMARK = re.compile(r"(?i)(sources?|notes?|end of|generated|exported|copyright)\b|[*©†]")
_LONGEST_FOOTER = 40
TOO_MANY_VALUES = advice(
    "Put quotes around a cell or number that holds the separator, or check {} and {}.",
    setting("separator"),
    setting("quote"),
)
SKIP_BAD_LINES = advice("To leave such lines out, {}.", remedy("skip_bad_lines", True))


class Row(NamedTuple):
    """One record, with trimmed cells. It spans several lines if a quoted cell does."""

    line: int
    last_line: int
    cells: list[str]
    # Whether a quote on its line had to be taken as an ordinary character, or could not be made sense of.
    has_stray_quote: bool = False
    is_broken: bool = False

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @property
    def is_blank(self) -> bool:
        """Empty, or only a rule drawn across the table."""
        return all(_RULER.fullmatch(cell) for cell in self.cells if cell)

    @property
    def is_comment(self) -> bool:
        """Not `#12`, `# 12` or `#N/A`, which are values."""
        first = self.cells[0] if self.cells else ""
        return first.startswith(("#", "% ", "//")) and not re.fullmatch(r"#( ?\d+|[0-9a-fA-F]{6}|N/A|\S+[!?])", first)


@dataclass
class Layout:
    names: list[str]
    # The last line that is not data.
    top: int
    # The header as it is written; empty if there is none.
    header: list[str]
    notes: list[str] = field(default_factory=list)
    unnamed: list[str] = field(default_factory=list)
    # The positions of the columns that hold numbers.
    numeric: list[int] = field(default_factory=list)
    # Whether a row that is skipped as units looks like data.
    skips_data: bool = False

    def has_numbers(self, cells: Sequence[str]) -> bool:
        return self.fits(cells) and any(is_number(cells[at].strip()) for at in self.numeric)

    def fits(self, cells: Sequence[str]) -> bool:
        """Whether these could be a row: as many as the names, with no word under numbers. A ditto mark is none."""
        return len(cells) == len(self.names) and not any(is_word(cells[at].strip().strip('"')) for at in self.numeric)


def usual_width(rows: Iterable[Sequence[str]]) -> int:
    """The number of cells in a row of the table. Wide rows count for more, since titles and remarks are narrow."""
    widths = Counter(map(len, rows))
    return max(widths, key=lambda width: (widths[width] * (width - 0.9), width), default=0)


class _Body:
    """What the data looks like, judged by the later rows of a sample, which are below any titles."""

    def __init__(self, rows: list[Row]) -> None:
        plain = [row for row in rows if not row.is_comment] or rows
        self.width = usual_width(row.cells for row in plain)
        fitting = [row for row in plain if len(row.cells) == self.width]
        fullest = max(len(row.filled) for row in fitting)
        fitting = [row for row in fitting if len(row.filled) > 1 or fullest == 1]
        self.rows = fitting[len(fitting) // 2 :][:50]
        self.columns = list(zip(*(row.cells for row in self.rows), strict=True))
        self.used = [at for at, cells in enumerate(self.columns) if any(cells)]
        self.numeric = [at for at in self.used if _mostly_numbers(self.columns[at])]

    def under_numbers(self, row: Row) -> list[str]:
        return [row.cells[at] for at in self.numeric if at < len(row.cells)]

    def is_data(self, row: Row) -> bool:
        cells = self.under_numbers(row)
        return not row.is_comment and _mostly_numbers(cells) and (len(row.filled) > 1 or len(self.used) == 1)

    def is_wordy(self, row: Row) -> bool:
        cells = self.under_numbers(row)
        return sum(map(is_word, cells)) > sum(map(is_number, cells))

    def is_title(self, row: Row) -> bool:
        """Too empty to be the header, and no data either. The first column may well have no name."""
        covered = sum(at < len(row.cells) and bool(row.cells[at]) for at in self.used)
        all_but_first = len(row.cells) == self.width - 1 > 1 or (len(row.cells) == self.width and not row.cells[0])
        if all_but_first and covered == len(self.used) - 1:
            return False
        is_gappy_data = len(row.cells) == self.width and not any(map(is_word, self.under_numbers(row)))
        return covered < 0.7 * len(self.used) and not (is_gappy_data and self.is_data(row))


def _mostly_numbers(cells: Sequence[str]) -> bool:
    numbers = sum(map(is_number, cells))
    return numbers == len(cells) > 0 or numbers > sum(map(is_word, cells))


def find_layout(sample: list[Row], settings: ReadingSettings) -> Layout:
    """Read the top of a table from its first rows, which begin after any `--skip-lines`."""
    rows = [row for row in sample if not row.is_blank]
    if not rows:
        raise DataError(
            "it has no rows" + (" below the skipped lines" + see("skip_lines") if settings.skip_lines else ".")
        )
    body = _Body(rows)
    start = _first_of_table(rows, body) if settings.skip_lines is None else 0
    while (
        start
        and 1 < (settings.header_rows or 0) <= len(rows) - start
        and body.is_data(rows[start + (settings.header_rows or 0) - 1])
    ):
        start -= 1
    titles, (first, *below) = rows[:start], rows[start:]
    header_rows = settings.header_rows
    if header_rows is None:
        header_rows = 1 + _count_units_rows(below, body) if _is_header(first, body) else 0
    notes: list[str] = (
        [f"Skipped {count(first.line - 1, 'line')} above the table" + see("skip_lines")] if titles else []
    )
    if not header_rows:
        if titles and settings.header_rows is None and len(titles[-1].filled) > 1 and not titles[-1].is_comment:
            raise _misfit(titles[-1], first)
        width = max(body.width, len(first.cells))
        notes.append(f"No header: the columns are x1 to x{width}" + see("header_rows"))
        return Layout([f"x{at + 1}" for at in range(width)], first.line - 1, [], notes, numeric=body.numeric)
    units = below[: header_rows - 1]
    if units:
        lines = places("line", [row.line for row in units])
        notes.append(f"Skipped {lines}, taken for units" + see("header_rows"))
    if body.is_data(first) and settings.header_rows is None:
        notes.append(f"Took line {first.line} for the header, though it holds numbers" + see("header_rows"))
    header = _aligned_header(first, body, notes)
    names = unique_names(header, notes)
    unnamed = [name for name, written in zip(names, header, strict=True) if not written]
    return Layout(
        names, [first, *units][-1].last_line, first.cells, notes, unnamed, body.numeric, any(map(body.is_data, units))
    )


def _first_of_table(rows: list[Row], body: _Body) -> int:
    """The position of the header, or of the first row if there is none."""
    start = next((at for at, row in enumerate(rows) if not (row.is_comment or body.is_title(row))), 0)
    # NumPy and gnuplot write the header as the last comment, and "#" or "# of rooms" may be a name.
    commented = start > 0 and rows[start - 1].is_comment and len(_uncommented(rows[start - 1], body)) == body.width
    if commented and (not _is_header(rows[start], body) if body.numeric else rows[start - 1].cells[0] == "#"):
        has_units = start > 1 and _is_commented_row(rows[start - 2], body) and _has_units(rows[start - 1])
        return start - 1 - has_units
    partly_named = start > 0 and len(rows[start - 1].cells) == body.width and len(rows[start - 1].filled) > 1
    if partly_named and not rows[start - 1].is_comment and not _is_header(rows[start], body):
        return start - 1
    for at in range(start + 1, len(rows) - 1):
        row, above = rows[at], rows[start:at]
        if len(above) > 3 and all(map(body.is_data, above[-3:])):
            break
        if body.is_wordy(row) and not (row.is_comment or body.is_title(row)) and _outranks(row, above, body):
            start = at
    return start


def _is_commented_row(row: Row, body: _Body) -> bool:
    return row.is_comment and len(_uncommented(row, body)) == body.width


def _has_units(row: Row) -> bool:
    return 3 * sum(bool(_UNIT.fullmatch(cell)) for cell in row.filled) >= len(row.filled)


def _outranks(row: Row, above: list[Row], body: _Body) -> bool:
    """Whether a row of words is a better header than the first of those above it."""
    first = above[0]
    if row.cells == first.cells or _looks_like_units(row):
        return False
    after_gap = row.line > above[-1].last_line + 1
    names_all = len(set(row.filled)) >= len(body.used) - 1 and not any(map(is_number, body.under_numbers(row)))
    if sum(map(body.is_data, above)) > len(above) // 3 and not body.is_title(above[-1]):
        return after_gap and names_all and (len(body.numeric) > 1 or body.is_data(first))
    better_names = len(set(row.filled)) > len(set(first.filled)) or first.filled[0].endswith(":")
    # A sentence, split at its blanks.
    better_names |= len(row.cells) == body.width < len(first.cells) and not any(map(body.is_data, above))
    # "Trial 3" above the names.
    better_names |= any(map(is_number, first.cells)) and len(row.filled) == len(first.filled) == len(body.numeric)
    below_a_list = len(above) > 2 and len(body.numeric) > 1
    return names_all and (after_gap or better_names or below_a_list)


def _is_header(row: Row, body: _Body) -> bool:
    cells = body.under_numbers(row)
    if not body.numeric or row.is_comment or any(map(is_word, cells)):
        return True
    if row in body.rows:
        return False
    # Numbers are names if they are years or wavelengths, unlike the values below them, or count the columns.
    pairs = [(_plain(row.cells[at]), at) for at in body.numeric if at < len(row.cells) and row.cells[at]]
    names = np.array([name for name, _ in pairs])
    below = np.array([[_plain(cell) for cell in body.columns[at]] for _, at in pairs])
    if not len(names) or not (np.all(np.diff(names) > 0) or np.all(np.diff(names) < 0)):
        return False
    low, high = np.fmin.reduce(below, axis=1), np.fmax.reduce(below, axis=1)
    if np.all((names % 1 == 0) & (names >= 1800) & (names <= 2100)):
        return not np.any((low >= 1500) & (high <= 2500)) and (len(names) > 1 or bool(np.any(below % 1 > 0)))
    far = np.maximum(low - names, names - high) > 5 * (high - low)
    return len(names) >= 3 and (
        np.array_equal(names, np.arange(len(names))) or (below.shape[1] >= 5 and bool(far.all()))
    )


def _plain(cell: str) -> float:
    return float(cell.replace(",", ".")) if re.fullmatch(r"-?\d+([.,]\d+)?([eE][-+]?\d+)?", cell) else np.nan


def _looks_like_units(row: Row) -> bool:
    return 2 * sum(bool(_UNIT.fullmatch(cell)) for cell in row.filled) > len(row.filled)


def _count_units_rows(below: list[Row], body: _Body) -> int:
    """Rows of words over the numbers. One with labels beside the words is a row of data with stray words."""
    for at, row in enumerate(below[:-1]):
        only_words = len(body.numeric) > 1 and len(row.filled) == sum(map(bool, body.under_numbers(row)))
        # A survey's questions, or the like: in a row of data, the stray words would repeat.
        words = {cell for cell in body.under_numbers(row) if is_word(cell)}
        is_label = len(words) == len(body.numeric) > 1 and all(map(is_word, row.cells))
        is_remark = row.is_comment and not (_is_commented_row(row, body) and _has_units(row))
        if is_remark or not body.is_wordy(row) or not (only_words or is_label or _looks_like_units(row)):
            return at
    return max(0, len(below) - 1)


def _uncommented(row: Row, body: _Body) -> list[str]:
    first, *rest = row.cells
    if (first == "#" or first.endswith(":")) and len(rest) == body.width:
        return rest
    return [re.sub(r"^#\s*(?=\S)(?!\s*of )", "", first), *rest]


def _aligned_header(row: Row, body: _Body, notes: list[str]) -> list[str]:
    header = _uncommented(row, body)
    if len(header) > max(body.used):
        if len(header) < body.width:
            notes.append(
                f"Line {row.line} has {count(len(header), 'name')}, but the rows have {body.width} cells, the last of "
                "them empty: took them to end in a separator. If the header is a name short, correct it."
            )
        return header + [""] * (body.width - len(header))
    labels = body.columns[0]
    counting = all(label.isdecimal() for label in labels) and bool(np.all(np.diff([*map(_plain, labels)]) > 0))
    # A last column that is mostly empty is likelier to be the one without a name.
    ends_filled = 2 * sum(map(bool, body.columns[-1])) > len(labels)
    if (
        ends_filled
        and len(header) == body.width - 1
        and len(set(labels)) == len(labels)
        and (counting or 0 not in body.numeric)
    ):
        notes.append("The header is one name short: took the first column for row names, as R writes them.")
        return ["", *header]
    raise _misfit(row, body.rows[0])


def _misfit(header: Row, row: Row) -> DataError:
    check = TOO_MANY_VALUES if len(row.cells) > len(header.cells) else advice("Check {}.", setting("separator"))
    skip = remedy("skip_lines", header.last_line)
    if len(header.filled) == len(row.cells):
        return DataError(
            f"line {header.line} has {count(len(header.cells), 'cell')}, of which some have no name, but line "
            f"{row.line} has {count(len(row.cells), 'value')}."
            + advice("Remove the extra separator from the header. Or, to do without names, {}.", skip)
        )
    return DataError(
        f"line {header.line} has {count(len(header.filled), 'name')}, but line {row.line} has "
        f"{count(len(row.cells), 'value')}." + check + advice("If line {} is a title, {}.", str(header.line), skip)
    )


def trim(cells: Cells, layout: Layout, settings: ReadingSettings, ragged: Collection[int] = ()) -> None:
    """Drop what lies below and beside the table. `ragged` are the lines with too few or too many cells."""
    empty = cells.empty_rows()
    filled = np.flatnonzero(~empty)
    footer = settings.skip_footer
    if footer is None:
        footer = _footer_length(cells, filled, ragged)
    kept = filled[: max(0, len(filled) - footer)]
    end = kept[-1] + 1 if len(kept) else 0
    if footer and len(kept) and settings.skip_footer is None:
        cells.notes.append(
            f"Skipped {cells.place(filled[-footer:])} below the table, as totals or remarks" + see("skip_footer")
        )
    if trailing := int(empty[end:].sum()):
        cells.notes.append(f"Skipped {count(trailing, 'empty row')} below the table.")
    if end < cells.rows:
        cells.keep(np.arange(cells.rows) < end)
    if blank := [name for name in layout.unnamed if not cells.columns[name].count()]:
        cells.notes.append(f"Skipped {count(len(blank), 'column')} with no name and no values.")
        for name in blank:
            del cells.columns[name]


def _text_row(cells: Cells, row: int) -> list[str]:
    return ["" if (cell := column[int(row)]) is None else str(cell) for column in cells.columns.values()]


def _footer_length(cells: Cells, filled: np.ndarray, ragged: Collection[int]) -> int:
    """How many of the last filled rows are totals or remarks."""
    assert cells.lines is not None
    columns = list(cells.columns.values())
    if not any(column.dtype != pl.String or column.head(20).str.contains(r"\d").any() for column in columns):
        return 0
    length = 0
    for above in range(1, min(_LONGEST_FOOTER, len(filled) - 1) + 1):
        row = filled[-above]
        written = [(cell, at) for at, cell in enumerate(_text_row(cells, row)) if cell]
        label, at = written[0]
        if _SUMMARY.fullmatch(label) and len(filled) > 3 and (columns[at].cast(pl.String) == label).sum() == 1:
            length = above
            continue
        has_numbers = any(is_number(cell) for cell, _ in written)
        if not is_word(label) or len(columns) == 1 or (has_numbers and not _STATISTIC.fullmatch(label)):
            break
        after_gap = cells.follows_gap(row, filled[-above - 1])
        among_numbers = len(written) == 1 and is_number(str(columns[at][int(filled[0])]))
        if after_gap or among_numbers or cells.lines[row] in ragged or _REMARK.match(label):
            length = above
    return length
