"""Weka's ARFF, by its own rules: either quote, `?` alone for missing, `%` comments, and a `{weight}` after a row."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from varimp_tui.core.errors import DataError
from varimp_tui.core.messages import places, see
from varimp_tui.core.settings.data import ReadingSettings
from varimp_tui.core.text import count
from varimp_tui.data.names import quoted
from varimp_tui.data.read.cells import Cells, unique_names
from varimp_tui.data.read.header import SKIP_BAD_LINES
from varimp_tui.data.read.text import TextFile
from varimp_tui.data.table import as_labels

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_ATTRIBUTE = re.compile(rf"(?i)\s*@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)")
_DATE = re.compile(rf"(?i)date\b\s*({_QUOTED}|[^\s%]*)")
_UP_TO_COMMENT = rf"^(?:{_QUOTED}|[^%])*"
_WEIGHT = r"[,\s]\s*\{\s*([^{}'\"]*)\}$"
# Java's letters for the parts of a date, longest first.
_DATE_PARTS = {
    "yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d", "d": "%d", "HH": "%H",
    "H": "%H", "hh": "%I", "h": "%I", "mm": "%M", "ss": "%S", "SSS": "%3f", "a": "%p", "EEEE": "%A", "EEE": "%a",
    "XXX": "%#z", "X": "%#z", "Z": "%#z",
}  # fmt: skip
_ISO_DATE = "yyyy-MM-dd'T'HH:mm:ss"


class _Attribute(NamedTuple):
    name: str
    kind: str


def is_arff(text: TextFile) -> bool:
    return re.match(r"(?i)(?:\s|%.*\n)*+@relation\b", text.head) is not None


def read_arff(text: TextFile, settings: ReadingSettings) -> Cells:
    attributes, notes = _attributes(text), list[str]()
    if re.match(r"(?:\s|%.*\n)*+\{", text.head):
        raise DataError(f"line {text.line} starts sparse ARFF, which cannot be read. Save it densely, or as CSV.")
    text.file.allowance.check(columns=len(attributes))
    parts, skipped = [], list[int]()
    # Blanks part values only in a file that has nothing else to.
    parting = ",\t" if re.search("[,\t]", text.head) or len(attributes) == 1 else ",\t "
    for first_line, block in text.blocks("\0"):
        lines = pl.Series(block.decode().split("\n")[:-1], dtype=pl.String)
        text.line = first_line + len(lines)
        parts.append(_rows(lines, first_line, parting, attributes, skipped if settings.skip_bad_lines else None))
        text.file.allowance.check(text.line / text.file.share_read(), len(attributes))
    if not parts:
        raise DataError("it has a header but no rows.")
    numbers, weights, *columns = (pl.concat(part) for part in zip(*parts, strict=True))
    *names, weight = unique_names([*(each.name for each in attributes), "weight"], notes if weights.count() else [])
    cells = Cells({}, notes, numbers.to_numpy())
    for name, (_, kind), column in zip(names, attributes, columns, strict=True):
        if kind.startswith("{"):
            cells.declared[name] = ()
        if date := _DATE.match(kind):
            cells.columns[name] = _dates(name, column, _unquoted(date[1]) or _ISO_DATE, cells)
        else:
            cells.columns[name] = _as_numbers(column, is_nominal=name in cells.declared)
    cells.literal = list(cells.declared)
    cells.spellings = dict.fromkeys("?" * any(column.has_nulls() for column in columns))
    if weights.count():
        cells.columns[weight], cells.weights = weights.fill_null("1"), weight
        cells.notes.append(f"Took the rows' own weights, as the column {quoted(weight)}" + see("weights"))
    if skipped:
        cells.notes.append(f"Skipped {places('line', skipped)}, with the wrong number of values.")
    if settings.skip_footer:
        cells.keep(np.arange(cells.rows) < cells.rows - settings.skip_footer)
    return cells


def _rows(
    lines: pl.Series, first_line: int, parting: str, attributes: list[_Attribute], skipped: list[int] | None
) -> list[pl.Series]:
    """Each row's line, its weight, and then the columns."""
    if lines.str.contains("%", literal=True).any():
        lines = lines.str.extract(_UP_TO_COMMENT, 0)
    lines = lines.str.strip_chars()
    numbers, lines = (lines != "").arg_true().cast(pl.Int64) + first_line, lines.filter(lines != "")
    weights = lines.str.extract(_WEIGHT)
    if weights.count():
        lines = lines.str.replace(_WEIGHT, "")
    is_plain = " " not in parting and not lines.str.contains("['\"\t]").any()
    values = lines.str.split(",") if is_plain else lines.str.extract_all(rf"{_QUOTED}|[^{parting}\s][^{parting}]*")
    fits = values.list.len() == len(attributes)
    if not fits.all():
        if skipped is None:
            at = (~fits).arg_true()[0]
            raise DataError(
                f"line {numbers[at]} has {count(len(values[at]), 'value')}, but there are {len(attributes)} "
                "attributes. Quote a value that holds a comma, and write ? for a missing one. If it is the last, the "
                "file may be cut short." + SKIP_BAD_LINES
            )
        skipped += numbers.filter(~fits).to_list()
        numbers, weights, values = numbers.filter(fits), weights.filter(fits), values.filter(fits)
    columns = [_column(values.list.get(at).str.strip_chars()) for at in range(len(attributes))]
    return [numbers, weights, *columns]


def _column(values: pl.Series) -> pl.Series:
    values = values.set(values.is_in(["?", ""]), None)
    if not (is_quoted := values.str.contains(rf"^(?:{_QUOTED})$")).any():
        return values
    inside = values.str.slice(1).str.head(-1).str.replace_many([r"\n", r"\t", r"\r"], ["\n", "\t", "\r"])
    return inside.str.replace_all(r"\\(.)", "$1").zip_with(is_quoted.fill_null(False), values)


def _as_numbers(column: pl.Series, is_nominal: bool) -> pl.Series:
    """If nothing is lost by that: 01 and 1 are two labels. Other columns are left to the usual guesses."""
    numbers = column.cast(pl.Float64, strict=False)
    is_plain = as_labels(numbers).equals(column) if is_nominal else not column.str.contains(r"^\d{16}").any()
    return numbers if is_plain and numbers.count() == column.count() else column


def _dates(name: str, column: pl.Series, pattern: str, cells: Cells) -> pl.Series:
    """As ISO 8601 writes them."""
    pieces = [match[0] for match in re.finditer(r"'[^']*'|([A-Za-z])\1*|.", pattern)]
    form = "".join(_DATE_PARTS.get(piece, piece.strip("'").replace("%", "%%")) for piece in pieces)
    if "%y" not in form.lower():
        return column
    # A date needs its month and day to be read.
    lacking = [part for part, own in (("%m", "%[mbB]"), ("%d", "%d")) if not re.search(own, form)]
    moments = (column + " 1" * len(lacking)).str.to_datetime(" ".join([form, *lacking]), time_unit="ms", strict=False)
    if len(odd := (moments.is_null() & column.is_not_null()).arg_true()):
        raise DataError(
            f"{quoted(name)} is declared as a date like {quoted(pattern)}, but {cells.place([odd[0]])} has "
            f"{quoted(column[odd[0]])}. Correct the cell or its @attribute line."
        )
    return moments.dt.to_string("%Y-%m-%d %H:%M:%S%.f" if re.search("%[HI]", form) else "%Y-%m-%d")


def _unquoted(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text[1:-1]) if re.fullmatch(_QUOTED, text) else text


def _attributes(text: TextFile) -> list[_Attribute]:
    """Leaves `text` at the first row."""
    attributes = []
    while text.head:
        lines = text.head.split("\n")[:-1]
        for passed, line in enumerate(lines, 1):
            if match := _ATTRIBUTE.match(line):
                attributes.append(_Attribute(_unquoted(match[1]), match[2]))
            elif attributes and line.strip().lower().startswith("@data"):
                text.skip(passed)
                return attributes
        text.skip(len(lines))
    raise DataError("this ARFF file has no @data line below its attributes. It may be cut short.")
