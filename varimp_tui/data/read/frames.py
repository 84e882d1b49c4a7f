"""Sources whose columns have types already: JSON, tables in memory, and what the readers of typed files give."""

import io
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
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
        text.line += block.count(b"\n")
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
    rows = list({row: None for part in document.values() if isinstance(part, dict) for row in part})
    columns = {name: [*map(part.get, rows)] if isinstance(part, dict) else part for name, part in document.items()}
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
        cells.columns[name] = (trimmed(column) if column.dtype == pl.String else column).alias("")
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
    if zone := getattr(getattr(values, "dtype", None), "tz", None):
        # A zone that Polars does not know goes on as text, with its offset.
        with suppress(pl.exceptions.PolarsError):
            return in_zone(pl.Series(np.asarray(values, dtype="datetime64[us]")), str(zone))
    if str(getattr(values, "dtype", "")).startswith(("period[M]", "period[Q-DEC]", "period[Y-DEC]", "period[D]")):
        values = getattr(values, "dt", values).start_time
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
    if array.dtype.kind == "b" and categories is None and not gaps.any():
        # In Python's spelling, which the classes of a target keep.
        return pl.Series(["False", "True"]).gather(array.astype(np.uint8))
    if array.dtype.kind in "fiumM" and categories is None:
        usual: Any = {"M": "datetime64[us]", "m": "timedelta64[us]"}.get(
            array.dtype.kind, array.dtype.newbyteorder("=")
        )
        series = pl.Series(array.astype(np.float64 if array.dtype.itemsize > 8 else usual, copy=False))
        return series.scatter(np.flatnonzero(gaps), None) if gaps.any() else series
    if categories is not None:
        return _categories(categories)
    cells = values.tolist() if hasattr(values, "tolist") else list(values)
    text = [None if gap or cell is None else str(cell) for cell, gap in zip(cells, gaps, strict=True)]
    return pl.Series(text, dtype=pl.String)


def _categories(categories: Any) -> pl.Series:
    values, codes = categories.categories, np.asarray(categories.codes)
    # NumPy prints a single-precision float at its shortest.
    levels = pl.Series([*map(str, np.asarray(values) if values.dtype.kind == "f" else values)], dtype=pl.String)
    labels = levels.gather(pl.Series(codes).replace(-1, None))
    return labels.cast(pl.Enum(levels) if categories.ordered else pl.Categorical)


def in_zone(moments: pl.Series, zone: str) -> pl.Series:
    """Of those that are given in UTC."""
    return moments.dt.replace_time_zone("UTC").dt.convert_time_zone(zone)


def _flattened(columns: list[tuple[str, pl.Series]]) -> Iterator[tuple[str, pl.Series]]:
    for name, column in columns:
        if isinstance(column.dtype, pl.Struct):
            yield from _flattened([(f"{name}.{part.name}", part) for part in column.struct.unnest()])
        else:
            yield name, column
