"""`analyze(X, y)`: values that are given beside a table become columns of it."""

import os
from collections.abc import Mapping, Sized
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from varimp_tui.api.arguments import described
from varimp_tui.core.errors import DataError, UsageError
from varimp_tui.core.settings.all import Settings, make_settings
from varimp_tui.core.text import count
from varimp_tui.data.prepare.recipe import Prepared
from varimp_tui.data.prepare.training_rows import load
from varimp_tui.data.read.cells import unique_names
from varimp_tui.data.read.frames import named_columns, series_of
from varimp_tui.data.read.source import naming

# The settings that take values in place of a column's name, and what such a column is called unless it has a name.
_BESIDE = {"target": "y", "weights": "weight", "group_by": "group"}
# What scikit-learn calls these settings, which its users will try first.
_OURS = {
    "random_state": "seed", "n_jobs": "workers", "n_estimators": "trees", "max_features": "candidates",
    "sample_weight": "weights", "groups": "group_by", "y": "target",
}  # fmt: skip


def prepared_from(table: Any, given: Mapping[str, Any]) -> tuple[Prepared, Settings]:
    source, settings, positions = with_values(table, given)
    prepared = load(source, settings)
    if not positions:
        return prepared, settings
    # So that new rows without names are matched by position.
    return replace(prepared, recipe=prepared.recipe.model_copy(update={"positions": positions})), settings


def with_values(table: Any, given: Mapping[str, Any]) -> tuple[Any, Settings, tuple[str, ...]]:
    """The table with the values that were given beside it, the settings, and if there were any, its own columns."""
    for name in given.keys() & _OURS:
        raise UsageError(f'{name}: there is no such setting. Did you mean "{_OURS[name]}"?')
    values = {name: given[name] for name in _BESIDE if _holds_values(given.get(name), table)}
    plain = {name: _plain(value) for name, value in given.items() if name not in values}
    settings = make_settings(plain)
    if not values:
        return table, settings, ()
    if isinstance(table, str | os.PathLike):
        raise UsageError(f"{next(iter(values))}: beside a file, give the name of one of its columns, not values.")
    with naming(table):
        own = named_columns(table)
    inputs = unique_names([name for name, _ in own], [])
    columns = dict(zip(inputs, (column for _, column in own), strict=True))
    for setting, given_values in values.items():
        plain[setting] = _attach(columns, setting, given_values)
    return columns, make_settings(plain), tuple(inputs)


def _holds_values(value: Any, table: Any) -> bool:
    """As against the name of a column, or a list of such names."""
    if isinstance(value, list | tuple):
        numbered = [name for name in getattr(table, "columns", ()) if not isinstance(name, str)]
        may_be_names = all(isinstance(item, str) or (type(item) is int and item in numbered) for item in value)
        first = next(iter(table.values()), ()) if isinstance(table, Mapping) else table
        return not may_be_names or (
            isinstance(first, Sized) and not isinstance(first, str) and len(first) == len(value)
        )
    return hasattr(value, "__array__") and not np.isscalar(value)


def _plain(value: Any) -> Any:
    """NumPy's numbers, and lists of names such as `frame.columns[:3]`, as Python's own."""
    value = value.tolist() if hasattr(value, "tolist") else value
    return [str(item) if type(item) is int else item for item in value] if isinstance(value, list | tuple) else value


def _attach(columns: dict[str, pl.Series], setting: str, values: Any) -> str:
    """Add the values as a column, unless they are one already, and return its name."""
    name, column = _column(setting, values)
    if len(column) != (rows := len(next(iter(columns.values()), ()))):
        raise DataError(f"{setting}: it has {count(len(column), 'value')}, but the table has {count(rows, 'row')}.")
    if name not in columns or not columns[name].equals(column):
        name = name if name and name not in columns else _BESIDE[setting]
        name = unique_names([*columns, name], [])[-1]
        columns[name] = column
    return name


def _column(setting: str, values: Any) -> tuple[str, pl.Series]:
    """With its own name, if it has one."""
    shape: tuple[int, ...] = getattr(values, "shape", ())
    if len(shape) == 2 and shape[1] == 1:
        values = np.asarray(values)[:, 0] if not hasattr(values, "columns") else values[values.columns[0]]
    try:
        column = series_of(setting, values)
    except DataError:
        what = f"an array of shape {shape}" if shape else described(values)
        raise UsageError(f"{setting}: {what} will not do. Give a column's name, or one value for each row.") from None
    return name_of(values), column


def name_of(values: Any) -> str:
    """That of a series; empty for an array, and for a pandas name that is no text."""
    return name if isinstance(name := getattr(values, "name", None), str) else ""
