"""R's data frames, with the values that R shows for each class of column."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl
import rdata

from varimp_tui.core.errors import DataError
from varimp_tui.core.messages import see
from varimp_tui.data.meaning import SECONDS_IN
from varimp_tui.data.names import find_sheet, quoted, quoted_list
from varimp_tui.data.read.cells import Cells
from varimp_tui.data.read.described import Described, cells_of, clock_or_duration, duration
from varimp_tui.data.read.frames import in_zone, series_of
from varimp_tui.data.read.precedent import Precedent

_Attributes = Mapping[str, Any]


class _Frame(list[tuple[str, Described]]):
    """Its columns by name."""


def read_r(content: bytes, is_one_object: bool, encoding: str | None, sheet: str | None, precedent: Precedent) -> Cells:
    parsed = rdata.parser.parse_data(content, extension=".rds" if is_one_object else ".rda")
    found = rdata.conversion.convert(parsed, _CLASSES, default_encoding=encoding or "utf-8")
    objects = found if isinstance(found, dict) else {"": found}
    frames = {str(name): one for name, one in objects.items() if isinstance(one, _Frame)}
    if not frames:
        raise DataError("it holds no data frame. Save the table with saveRDS(as.data.frame(x), ...).")
    names = list(frames)
    wanted = sheet or precedent.sheet_among(names)
    cells = cells_of(frames[find_sheet(wanted or names[0], names, "data frame", "file")])
    if len(names) > 1 and not wanted:
        cells.notes.append(f"Read the data frame {quoted(names[0])}, not {quoted_list(names[1:])}" + see("sheet"))
    return cells


def _frame(columns: Any, _: _Attributes) -> _Frame:
    named = columns.items() if isinstance(columns, dict) else (("", column) for column in columns)
    return _Frame(part for name, column in named for part in _parts(str(name), column))


def _parts(name: str, column: Any) -> Iterator[tuple[str, Described]]:
    """A column may be a matrix, as `scale` makes, or a frame of its own."""
    if isinstance(column, Described):
        yield name, column
    elif isinstance(column, _Frame):
        yield from ((f"{name}.{inner}", part) for inner, part in column)
    elif not hasattr(column, "ndim"):
        yield name, Described(_listed(column))
    elif column.ndim == 1 or column.size == len(column):
        yield name, Described(_series(column))
    else:
        matrix = _array(column).reshape(len(column), -1)
        labels = getattr(column, "coords", {}).get("dim_1", range(1, matrix.shape[1] + 1))
        for label, part in zip(np.asarray(labels), matrix.T, strict=False):
            yield f"{name}.{label}", Described(_series(part))


def _listed(cells: Any) -> pl.Series:
    """A list of single values is a column like any other. Any other list is left for the frame to skip."""
    cells = list(cells.values() if isinstance(cells, dict) else cells)
    if all(cell is None or getattr(cell, "size", 0) == 1 for cell in cells):
        return series_of("", np.array([None if cell is None else _series(cell).item() for cell in cells], object))
    return pl.Series([None] * len(cells), dtype=pl.Binary)


def _array(values: Any) -> Any:
    """Without the names that a vector may have."""
    return values if isinstance(values, np.ndarray) else np.asarray(values)


def _series(values: Any) -> pl.Series:
    values = _array(values).ravel()
    if values.dtype.kind == "b":
        return pl.Series(values.tolist(), dtype=pl.Boolean)
    series = series_of("", values)
    return series.fill_nan(None) if series.dtype.is_float() else series


def _numbers(values: Any) -> pl.Series:
    numbers = _series(values).cast(pl.Float64)
    return numbers.set(numbers.is_infinite().fill_null(False), None)


def _factor(is_ordered: bool) -> Callable[[Any, _Attributes], Described]:
    def convert(codes: Any, attributes: _Attributes) -> Described:
        # Under addNA, missing is one of the levels.
        levels = _series(attributes["levels"]).cast(pl.String)
        labels = levels.gather(_numbers(codes).cast(pl.Int64) - 1)
        return Described(
            labels.cast(pl.Enum(levels.drop_nulls().unique(maintain_order=True)) if is_ordered else pl.Categorical)
        )

    return convert


def _moments(seconds: Any, attributes: _Attributes) -> Described:
    """Without a zone R shows that of the machine, which the file does not tell. It is then UTC."""
    moments = duration(_numbers(seconds)).to_physical().cast(pl.Datetime("us"))
    with suppress(pl.exceptions.PolarsError):
        moments = in_zone(moments, str(attributes.get("tzone", [""])[0] or "UTC"))
    return Described(moments)


def _difference(values: Any, attributes: _Attributes) -> Described:
    unit = SECONDS_IN[str(attributes["units"][0])]
    return Described(duration(_numbers(values) * unit), counted_in=unit)


def _integer64(values: Any, _: _Attributes) -> Described:
    """Its bits lie in a double, and the least is missing."""
    whole = pl.Series(np.ascontiguousarray(values, np.float64).ravel().view(np.int64))
    return Described(whole.set(whole == -(2**63), None))


def _labelled(values: Any, attributes: _Attributes) -> Described:
    """As haven has them from SPSS, Stata and SAS."""
    column, labels = _series(values), attributes.get("labels")
    if "na_values" in attributes:
        column = column.set(
            column.is_in(_series(attributes["na_values"]).cast(column.dtype).to_list()).fill_null(False), None
        )
    if "na_range" in attributes:
        low, high = map(float, attributes["na_range"])
        column = column.set(column.is_between(low, high).fill_null(False), None)
    if labels is None or not hasattr(labels, "coords"):
        return Described(column)
    return Described(column, dict(zip(_series(labels), map(str, np.asarray(labels.coords["dim_0"])), strict=True)))


_CLASSES: dict[Any, Callable[[Any, _Attributes], Any]] = {
    "data.frame": _frame,
    "factor": _factor(is_ordered=False),
    "ordered": _factor(is_ordered=True),
    "Date": lambda days, _: Described(_numbers(days).floor().cast(pl.Int32, strict=False).cast(pl.Date)),
    "POSIXct": _moments,
    "difftime": _difference,
    **dict.fromkeys(("hms", "ITime"), lambda seconds, _: Described(clock_or_duration(_numbers(seconds)))),
    "integer64": _integer64,
    "haven_labelled": _labelled,
}
