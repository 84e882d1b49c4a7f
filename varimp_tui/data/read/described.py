"""Columns with what a statistical program says of them: labels for their codes, and units."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import polars as pl

from varimp_tui.core.messages import advice, setting
from varimp_tui.data.names import quoted, quoted_list
from varimp_tui.data.read.cells import Cells
from varimp_tui.data.read.frames import from_columns
from varimp_tui.data.remarks import Remark


class Described(NamedTuple):
    """A column with what its file says of it."""

    values: pl.Series
    labels: Mapping[Any, str] = {}
    is_ordered: bool = False
    # As in `Cells`.
    codes: pl.Series | None = None
    counted_in: float = 1.0


def cells_of(columns: Sequence[tuple[str, Described]]) -> Cells:
    """A column whose values all have labels becomes those labels."""
    shown, kept, labelled, remarks = [], {}, [], []
    for name, (column, labels, is_ordered, behind, _) in columns:
        codes = column.drop_nulls().unique().sort().to_list() if labels else []
        named = [code for code in codes if code in labels]
        if named and (len(named) == len(codes) or column.dtype == pl.String):
            behind, column = column, _with_labels(column, codes, labels, is_ordered)
            labelled.append(name)
        elif named:
            said = (
                f"Read {quoted(name)} as numbers, since only some values have labels ({named[-1]:g} is "
                f"{quoted(labels[named[-1]])})."
            ) + advice("If one stands for a missing value, give it to {}.", setting("na"))
            remarks.append(Remark(said, name, "Only some values have labels in {} too."))
        if behind is not None and behind.dtype.is_numeric():
            kept[name] = behind.alias("")
        shown.append((name, column))
    cells = from_columns(shown)
    if labelled:
        cells.notes.append(f"Read the value labels of {quoted_list(labelled)}.")
    cells.remarks += remarks
    cells.codes, cells.counted_in = kept, {name: column.counted_in for name, column in columns}
    return cells


def clock_or_duration(seconds: pl.Series) -> pl.Series:
    """These programs have one type for both. It is a time of day if every value can be one."""
    if seconds.is_between(0, 86400, closed="left").all():
        return ((seconds * 1e6).round().cast(pl.Int64) * 1000).cast(pl.Time)
    return duration(seconds)


def duration(seconds: pl.Series) -> pl.Series:
    return (seconds * 1e6).round().cast(pl.Int64, strict=False).cast(pl.Duration("us"))


def _with_labels(column: pl.Series, codes: list[Any], labels: Mapping[Any, str], is_ordered: bool) -> pl.Series:
    names = [labels.get(code, code).strip() or str(code) for code in codes]
    # Codes that share a label are still told apart.
    names = [name if names.count(name) == 1 else f"{name} ({code})" for name, code in zip(names, codes, strict=True)]
    text = column.replace_strict(codes, names, default=None, return_dtype=pl.String)
    return text.cast(pl.Enum(names) if is_ordered else pl.Categorical)
