"""A source's rows under its column names: what every format's reader gives, before columns get their kinds."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from unicodedata import normalize

import numpy as np
import polars as pl

from varimp_tui.core.arrays import Array
from varimp_tui.core.messages import places
from varimp_tui.core.text import count
from varimp_tui.data.names import quoted_list
from varimp_tui.data.remarks import Remark


@dataclass
class Cells:
    """A column has the type that its source gives it: what that means is not the reader's to say. Text is trimmed.

    Columns stay apart and unnamed while they are worked on, since Polars takes a name such as `^a$` for a pattern.
    """

    columns: dict[str, pl.Series]
    notes: list[str] = field(default_factory=list)
    # Each row's line in the file; None for a source that has no lines.
    lines: Array | None = None
    # The decimal mark of text that does not show its own; None if nothing tells.
    decimal: str | None = "point"
    has_header: bool = True
    # The lines that hold the rest of a quoted cell.
    continued: frozenset[int] = frozenset()
    # Of a text file.
    separator: str | None = None
    encoding: str | None = None
    # The columns that the source itself calls categories, each with its order if it has one.
    declared: dict[str, tuple[str, ...]] = field(default_factory=dict)
    # The categories whose labels are to be taken exactly as they are, and the columns that the source calls no inputs.
    literal: list[str] = field(default_factory=list)
    aside: list[str] = field(default_factory=list)
    # The column that the source itself calls the rows' weights.
    weights: str | None = None
    # The spellings of missing that were met in columns which are numbers already, as an ordered set.
    spellings: dict[str, None] = field(default_factory=dict)
    # What tells of a column's cells, as `notes` may not.
    remarks: list[Remark] = field(default_factory=list)
    # The numbers that the source keeps behind a column's labels or months.
    codes: dict[str, pl.Series] = field(default_factory=dict)
    # The seconds in the unit that the source counts a column's durations in, where that is not 1.
    counted_in: dict[str, float] = field(default_factory=dict)
    # The columns of numbers that the source shows as percentages.
    percentages: set[str] = field(default_factory=set)

    @property
    def rows(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def keep(self, rows: Array) -> None:
        """Keep only the rows of this mask."""
        mask = pl.Series(rows)
        self.columns = {name: column.filter(mask) for name, column in self.columns.items()}
        self.codes = {name: column.filter(mask) for name, column in self.codes.items()}
        self.lines = None if self.lines is None else self.lines[rows]

    def rename(self, names: Mapping[str, str]) -> None:
        self.columns = {names.get(name, name): column for name, column in self.columns.items()}
        self.codes = {names.get(name, name): column for name, column in self.codes.items()}
        self.counted_in = {names.get(name, name): unit for name, unit in self.counted_in.items()}
        self.percentages = {names.get(name, name) for name in self.percentages}

    def empty_rows(self) -> Array:
        empty = np.ones(self.rows, dtype=bool)
        for column in sorted(self.columns.values(), key=pl.Series.null_count):
            empty &= column.is_null().to_numpy()
            if not empty.any():
                break
        return empty

    def follows_gap(self, row: int, before: int) -> bool:
        """Whether some line that is not of the row `before` lies just above this one."""
        assert self.lines is not None
        return bool(self.lines[row] > self.lines[before] + 1) and self.lines[row] - 1 not in self.continued

    def place(self, rows: Sequence[int] | Array) -> str:
        """`line 7`, or `rows 2, 5 and 9 more`."""
        numbers = np.asarray(rows) + 1 if self.lines is None else self.lines[rows]
        return places("row" if self.lines is None else "line", numbers.tolist())


def trimmed(text: pl.Series) -> pl.Series:
    """Text without padding, and null where nothing is left."""
    text = text.str.strip_chars(" \t\r\n\0\xa0\u202f\u3000\u200b\ufeff")
    return text.set((text == "").fill_null(False), None)


def unique_names(header: Sequence[str], notes: list[str]) -> list[str]:
    """A name for every column: `column3` for one that has none, and `mass_2` for a second `mass`."""
    given = [normalize("NFC", " ".join(name.splitlines()).strip()) for name in header]
    taken, names, renamed = set(given), {}, []
    copies: dict[str, int] = {}
    for position, name in enumerate(given, 1):
        stem = new = name or f"column{position}"
        if not name or name in names:
            while new in taken:
                copies[stem] = copies.get(stem, 1) + 1
                new = f"{stem}_{copies[stem]}"
            renamed += [new] if name else []
        taken.add(new)
        names[new] = position
    if renamed:
        notes.append(f"Renamed {count(len(renamed), 'column')} whose name was taken: {quoted_list(renamed)}.")
    return list(names)
