"""A table as it was read: every column typed and given a kind, nothing dropped or filled."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from varimp_tui.core.arrays import Array
from varimp_tui.core.messages import places
from varimp_tui.core.settings.data import ReadingSettings
from varimp_tui.data.lags import Lags
from varimp_tui.data.meaning import PLAIN, Meaning
from varimp_tui.data.remarks import Remark, worded

# The kinds that are inputs unless excluded. The others are date, text, identifier, constant and empty.
USABLE = ("number", "category", "ordinal", "flag")


@dataclass(frozen=True, eq=False)
class Table:
    """A column of `frame` holds finite numbers or text (dates too), with null for a missing value.

    Take one with `column`, `numbers` or `labels`: Polars reads a name such as `*` or `^a$` as a pattern.
    """

    source: str
    frame: pl.DataFrame
    kinds: dict[str, str]
    remarks: list[Remark]
    # A built-in table's own target.
    target: str | None = None
    # For each ordinal of words, its levels from low to high.
    orders: dict[str, tuple[str, ...]] = field(default_factory=dict)
    has_header: bool = True
    # Each row's line in the file; None for a source that has no lines.
    lines: Array | None = None
    # For each column that `--column` made, the others that it comes from, directly or not.
    sources: dict[str, tuple[str, ...]] = field(default_factory=dict)
    # The columns that `--kind` called dates, and so asked for as inputs.
    wanted_dates: frozenset[str] = frozenset()
    settings: ReadingSettings = field(default_factory=ReadingSettings)
    # The column that the source itself calls the rows' weights.
    weights: str | None = None
    # Of the columns that hold more than plain numbers.
    meanings: dict[str, Meaning] = field(default_factory=dict)
    # For each column of Booleans, how it spells 0 and 1.
    booleans: dict[str, tuple[str, str]] = field(default_factory=dict)
    # Of new rows, how the run's dates were written.
    date_formats: dict[str, str] = field(default_factory=dict)
    has_decimal_commas: bool = False
    separator: str | None = None
    # Of a text file that is not Unicode.
    encoding: str | None = None
    # For each column, the numbers that were read as missing.
    missing_codes: dict[str, tuple[float, ...]] = field(default_factory=dict)
    # For each column of numbers that was written with leading zeros, its digits.
    padded: dict[str, int] = field(default_factory=dict)
    # What `lag` in a derived column has looked back with.
    lags: Lags | None = None

    @property
    def notes(self) -> list[str]:
        return worded(self.remarks)

    @property
    def rows(self) -> int:
        return self.frame.height

    def take(self, rows: Array) -> Table:
        return replace(self, frame=self.frame[rows], lines=None if self.lines is None else self.lines[rows])

    def with_columns(self, columns: Mapping[str, pl.Series]) -> Table:
        """In place of those of the same names."""
        own = (columns[column.name].alias(column.name) if column.name in columns else column for column in self.frame)
        booleans = {name: words for name, words in self.booleans.items() if name not in columns}
        return replace(self, frame=pl.DataFrame(list(own)), booleans=booleans) if columns else self

    def with_kinds(self, kinds: Mapping[str, str]) -> Table:
        """Numbers that become labels get their leading zeros back."""
        padded = [name for name in kinds if kinds[name] == "category" and name in self.padded]
        return replace(
            self.with_columns({name: self.labels(name).str.zfill(self.padded[name]) for name in padded}),
            kinds={**self.kinds, **kinds},
            wanted_dates=self.wanted_dates | {name for name in kinds if kinds[name] == "date"},
        )

    def column(self, name: str) -> pl.Series:
        return self.frame.get_column(name).alias("")

    def is_numeric(self, name: str) -> bool:
        """Whether the column holds quantities or ranks, as against names of things."""
        return name in self.orders or (
            self.column(name).dtype.is_numeric() and self.kinds[name] not in ("category", "flag")
        )

    def is_usable(self, name: str) -> bool:
        return self.kinds[name] in USABLE or name in self.wanted_dates

    def numbers(self, name: str) -> Array:
        """A numeric column, NaN where missing. It may be a read-only view."""
        if name in self.orders:
            return level_codes(self.labels(name), self.orders[name])
        return self.column(name).cast(pl.Float64).to_numpy()

    def labels(self, name: str) -> pl.Series:
        column = self.column(name)
        if name in self.booleans:
            return pl.Series(self.booleans[name]).gather(column.cast(pl.UInt32))
        return as_labels(column)

    def meaning(self, name: str) -> Meaning:
        return self.meanings.get(name, PLAIN)

    def place(self, rows: Array) -> str:
        """`line 7`, for a mask of rows."""
        return places("row" if self.lines is None else "line", self.origins[rows].tolist())

    @property
    def origins(self) -> Array:
        return np.arange(1, self.rows + 1) if self.lines is None else self.lines

    def missing(self, name: str) -> Array:
        column = self.column(name)
        return column.is_null().to_numpy() if column.has_nulls() else np.zeros(self.rows, dtype=bool)


def as_labels(column: pl.Series) -> pl.Series:
    """A column as text, in which the number 1.0 is `1`."""
    return column.cast(pl.String).str.strip_suffix(".0") if column.dtype.is_float() else column.cast(pl.String)


def levels_of(labels: pl.Series) -> tuple[str, ...]:
    """The labels in order of first appearance."""
    return tuple(labels.drop_nulls().unique(maintain_order=True))


def level_codes(labels: pl.Series, levels: tuple[str, ...]) -> Array:
    """Each label's position in `levels`; NaN for one that is missing or not among them."""
    return labels.cast(pl.Enum(levels), strict=False).to_physical().cast(pl.Float64).to_numpy()


def group_numbers(columns: Iterable[Array]) -> Array:
    """For the rows that agree in all these columns, from 0 up in order of first appearance."""
    groups: Array = np.zeros(1)
    for column in columns:
        _, first_rows, groups = np.unique(groups + 1j * column, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first_rows))[groups]


def label_groups(table: Table, names: list[str]) -> Array:
    """A row with a gap stands alone."""
    codes = (level_codes(labels, levels_of(labels)) for labels in map(table.labels, names))
    return group_numbers(np.where(np.isnan(column), -1.0 - np.arange(table.rows), column) for column in codes)
