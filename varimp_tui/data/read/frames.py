"""Sources whose columns have types already: JSON, tables in memory, and what the readers of typed files give."""

import io
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import polars as pl

from varimp_tui.core.errors import DataError
from varimp_tui.data.names import quoted, quoted_list
from varimp_tui.data.read.cells import Cells, trimmed, unique_names
from varimp_tui.data.read.limits import Allowance
from varimp_tui.data.read.text import TextFile

# Python writes NaN into JSON. Strings are matched so as to be passed over.
_NOT_FINITE = re.compile(rb'("(?:\\.|[^"\\])*")|NaN|-?Infinity')


def read_json(text: TextFile) -> Cells:
    """JSON Lines, one array of objects, or one object of columns."""
    read = pl.read_json if text.head.lstrip().startswith("[") else pl.read_ndjson
    gathered = io.BytesIO()
    for _, block in text.blocks("\0"):
        gathered.write(
            _NOT_FINITE.sub(lambda found: found[1] or b"null", block) if re.search(b"NaN|Infinity", block) else block
        )
        text.file.allowance.check(size=2 * gathered.tell() / text.file.share_read())
    content = gathered.getvalue()
    if columns := _in_one_object(content):
        return from_memory(columns)
    try:
        return from_memory(read(content, infer_schema_length=None))
    except pl.exceptions.PolarsError:
        raise DataError(f'{_bad_json(content)} Each row must be one object, as in {{"x": 1}}.') from None


def _in_one_object(content: bytes) -> dict[str, Any] | None:
    """The columns, if the file is one object that maps names to lists, or to `{row: cell}` as pandas writes them."""
    if re.search(rb"\A\s*\[|}\s*\n\s*{", content):
        return None
    try:
        document = json.loads(content)
    except (ValueError, RecursionError):
        return None
    columns = {name: list(part.values()) if isinstance(part, dict) else part for name, part in document.items()}
    lists = [cells for cells in columns.values() if isinstance(cells, list)]
    if any(isinstance(cell, list | dict) for cells in lists for cell in cells):
        keys = quoted_list(document)
        raise DataError(f"it is one JSON object, with the keys {keys}. Save only its rows, as one object for each.")
    return columns if len(lists) == len(columns) else None


def _bad_json(content: bytes) -> str:
    for number, line in enumerate([] if content.lstrip().startswith(b"[") else content.splitlines(), 1):
        try:
            json.loads(line.strip() or "{}")
        except (ValueError, RecursionError):
            return f"line {number} is not valid JSON."
    return "it is not a table in JSON, or is cut short."


def from_memory(table: Any) -> Cells:
    """A Polars or pandas frame, a mapping of names to arrays, or a matrix."""
    cells = from_columns(named_columns(table))
    cells.has_header = not (isinstance(table, list | tuple) or (isinstance(table, np.ndarray) and table.ndim == 2))
    return cells


def from_columns(columns: list[tuple[str, pl.Series]]) -> Cells:
    given, cells = list(_flattened(columns)), Cells({})
    unreadable = []
    for name, (_, column) in zip(unique_names([name for name, _ in given], cells.notes), given, strict=True):
        if len(column) != len(given[0][1]):
            raise DataError(
                f"{quoted(name)} has {len(column)} values, but {quoted(given[0][0])} has {len(given[0][1])}."
            )
        if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Object):
            unreadable.append(name)
            continue
        if isinstance(column.dtype, pl.Enum | pl.Categorical):
            cells.declared[name] = tuple(column.dtype.categories) if isinstance(column.dtype, pl.Enum) else ()
        cells.columns[name] = _number_or_text(column.alias(""))
    if unreadable and not cells.columns:
        raise DataError("its cells hold lists or bytes. Each must hold one number or label.")
    if unreadable:
        cells.notes.append(f"Skipped, as they hold lists or bytes: {quoted_list(unreadable)}.")
    Allowance().check(cells.rows, len(cells.columns))
    return cells


def named_columns(table: Any) -> list[tuple[str, pl.Series]]:
    if isinstance(table, pl.LazyFrame):
        table = table.collect()
    if isinstance(table, pl.DataFrame):
        return [(column.name, column) for column in table]
    if isinstance(table, list | tuple):
        table = np.array(table, dtype=object)
    if isinstance(table, np.ndarray) and table.dtype.names:
        table = {name: table[name] for name in table.dtype.names}
    elif isinstance(table, np.ndarray) and table.ndim == 2:
        matrix = np.asarray(table) if isinstance(table, np.matrix) else table
        table = {f"x{at}": column for at, column in enumerate(matrix.T, 1)}
    if isinstance(table, Mapping) or (hasattr(table, "iloc") and table.ndim == 2):
        return [(str(name), series_of(str(name), values)) for name, values in table.items()]
    if hasattr(table, "toarray"):
        raise DataError("a sparse matrix will not do. Make it dense with .toarray().")
    if len(shape := getattr(table, "shape", (0, 0))) != 2:
        raise DataError(f"it has the shape {shape}, and must have two dimensions: rows of equal length, and columns.")
    raise DataError(
        f"its type is {type(table).__name__}. Give a path, a Polars or pandas frame, a dict of arrays or a 2-D array."
    )


def series_of(name: str, values: Any) -> pl.Series:
    """Any column as a series. Polars's own way from pandas refuses a column of mixed cells."""
    if isinstance(values, pl.Series):
        return values
    try:
        array = np.asarray(values)
    except ValueError:
        array = np.empty((0, 0))
    if array.dtype.kind == "S":
        values = array = np.char.decode(array, "utf-8", "replace")
    if array.ndim != 1 or array.dtype.kind == "c":
        raise DataError(f"{quoted(name)} must be one column of real numbers or labels.")
    gaps = np.asarray(values.isna()) if hasattr(values, "isna") else np.ma.getmaskarray(values)
    categories = getattr(values, "cat", None)
    if array.dtype.kind in "fiumM" and categories is None:
        wide: Any = {"f": np.float64, "M": "datetime64[us]", "m": "timedelta64[us]"}.get(array.dtype.kind, array.dtype)
        series = pl.Series(array.astype(wide, copy=False))
        return series.set(pl.Series(gaps), None) if gaps.any() and array.dtype.kind in "fiu" else series
    cells = values.tolist() if hasattr(values, "tolist") else list(values)
    text = pl.Series(
        [None if gap or cell is None else str(cell) for cell, gap in zip(cells, gaps, strict=True)], dtype=pl.String
    )
    if categories is None:
        return text
    return text.cast(pl.Enum([str(level) for level in categories.categories]) if categories.ordered else pl.Categorical)


def _flattened(columns: list[tuple[str, pl.Series]]) -> Iterator[tuple[str, pl.Series]]:
    for name, column in columns:
        if isinstance(column.dtype, pl.Struct):
            yield from _flattened([(f"{name}.{part.name}", part) for part in column.struct.unnest()])
        else:
            yield name, column


def _number_or_text(column: pl.Series) -> pl.Series:
    if isinstance(column.dtype, pl.Duration):
        return column.dt.total_seconds(fractional=True)
    if column.dtype.is_integer() and column.count() and np.abs(column.cast(pl.Float64).drop_nulls()).max() >= 2**53:
        return column
    return column.cast(pl.Float64) if column.dtype.is_numeric() else trimmed(column.cast(pl.String))
