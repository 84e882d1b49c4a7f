"""The open table's rows: sorted, searched, and as the run's filter leaves them."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

import numpy as np
import polars as pl
from rich.cells import cell_len
from textual.app import ComposeResult
from textual.binding import BindingType

from varimp_tui.core.arrays import Array
from varimp_tui.core.errors import VarimpError
from varimp_tui.core.text import count
from varimp_tui.data.infer.derived import truth_of
from varimp_tui.data.table import Table, as_labels
from varimp_tui.tui.actions import action
from varimp_tui.tui.background import explained, in_thread
from varimp_tui.tui.dialogs import Choice, pick
from varimp_tui.tui.panes.table import WINDOW, TablePane
from varimp_tui.tui.session import Session
from varimp_tui.tui.widgets.rows import Column, Rows, widths_of
from varimp_tui.tui.widgets.search import SearchField

# The rows that decide how wide a column of numbers is.
_MEASURED_ROWS = 10_000


class Listing(NamedTuple):
    """Which rows to show, and in what order."""

    where: tuple[str, ...] = ()
    search: str = ""
    sort: str | None = None
    descending: bool = False

    def rows_of(self, table: Table) -> Array:
        """Missing values sort last, and equal ones keep the file's order."""
        kept = np.ones(table.rows, dtype=bool)
        for condition in self.where:
            kept &= truth_of(table, condition) == 1
        if self.search:
            kept &= _holding(table, self.search.lower())
        if self.sort not in table.kinds:
            return np.flatnonzero(kept)
        values = pl.Series(table.numbers(self.sort), nan_to_null=True) if self.sort in table.orders else None
        frame = (table.column(self.sort) if values is None else values).to_frame("value").with_row_index()
        order = frame.sort("value", descending=self.descending, nulls_last=True, maintain_order=True)["index"]
        return order.filter(kept[order.to_numpy()]).to_numpy()


def _holding(table: Table, text: str) -> Array:
    found, may_be_number = np.zeros(table.rows, dtype=bool), re.fullmatch(r"[-+.e\d]*\d[-+.e\d]*", text)
    for name in table.kinds:
        if may_be_number or not table.column(name).dtype.is_numeric():
            holds = table.labels(name).str.to_lowercase().str.contains(text, literal=True)
            found |= holds.fill_null(False).to_numpy()
    return found


class RowsPane(TablePane):
    BINDINGS: ClassVar[list[BindingType]] = [
        action("slash", "search", "Search", "Show only the rows in which some cell holds a text."),
        action("s", "sort", "Sort", "Sort the rows by a column."),
        action("v", "reverse", "Reverse", "Sort them the other way."),
        action("f", "screen.filter", "Filter", "Show, and run on, only the rows that meet a condition."),
        action("n", "shift(1)", "Next columns", "Show the next columns."),
        action("p", "shift(-1)", "Previous columns", "Show the previous columns.", show=False),
        action("escape", "clear_search", "Clear", "Clear the search."),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._rows: Rows[int] = Rows([], "Rows", empty="No row matches.")
        self._search = SearchField(self._rows, "Part of any cell")
        self._listing, self._first = Listing(), 0
        self._listed: tuple[Table, Listing] | None = None
        self._earlier: list[int] = []

    def compose(self) -> ComposeResult:
        yield from (self._rows, self._search)

    def update(self) -> None:
        if self.session.line is not None and self._search.value:
            self._search.action_close()
        self._listing = self._listing._replace(where=self.session.settings().where, search=self._search.value)
        self._show_columns()
        self.run_worker(self._list(self.opened.table, self._listing), group="list", exclusive=True)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return bool({"reverse": self._listing.sort, "clear_search": self._search.value}.get(action, True))

    def on_input_changed(self) -> None:
        self.update()

    def action_search(self) -> None:
        self._search.open()

    def action_clear_search(self) -> None:
        self._search.action_close()

    def action_sort(self) -> None:
        names = list(self.opened.table.kinds)

        def use(index: int) -> None:
            self._listing = self._listing._replace(sort=names[index - 1] if index else None, descending=False)
            self.update()

        pick(self.app, "Sort by", [Choice("(as in the file)"), *map(Choice, names)], use)

    def action_reverse(self) -> None:
        self._listing = self._listing._replace(descending=not self._listing.descending)
        self.update()

    def action_shift(self, direction: int) -> None:
        onward = self._first + self._columns_in_view()
        if direction > 0 and onward < len(self._paged()):
            self._earlier.append(self._first)
            self._first = onward
        elif direction < 0 and self._earlier:
            self._first = self._earlier.pop()
        self.update()

    def _columns_in_view(self) -> int:
        return max(1, len(widths_of(self._rows.columns, self._rows.room)) - 1 - len(self._pinned()))

    def _pinned(self) -> list[str]:
        """The columns that stay in view: the target, and the one that is sorted by."""
        return [
            name
            for name in dict.fromkeys([self.target, self._listing.sort])
            if name and name in self.opened.table.kinds
        ]

    def _paged(self) -> list[str]:
        pinned = self._pinned()
        return [name for name in self.opened.table.kinds if name not in pinned]

    def _show_columns(self) -> None:
        table, listing = self.opened.table, self._listing
        self._first = max(0, min(self._first, len(self._paged()) - 1))
        origins, title = table.origins, "Row" if table.lines is None else "Line"
        width = max(len(title), len(str(origins[-1])))
        number: Column[int] = Column(title, lambda row: str(origins[row]), width, align="right", muted=True)
        mark = " ↓" if listing.descending else " ↑"
        names = [*self._pinned(), *self._paged()[self._first : self._first + WINDOW]]
        if self._listed and self._listed[0] is not table:
            self._rows.fill([])
        self._rows.columns = [number, *(_cells(table, name, mark * (name == listing.sort)) for name in names)]
        self._rows.refresh()

    async def _list(self, table: Table, listing: Listing) -> None:
        line, shown = self.session.line, listing
        if line is not None or self._listed != (table, listing):
            try:
                rows = await in_thread(listing.rows_of, table)
                wanted = None if line is None else bisect_left(table.origins, line)
                if wanted is not None and wanted not in rows:
                    rows = await in_thread((shown := listing._replace(where=())).rows_of, table)
            except VarimpError as error:
                self._rows.empty, rows, wanted = explained(error), np.empty(0, dtype=int), None
            self._listed, self.session.line = (table, shown), None
            self._rows.fill(items := rows.tolist(), items.index(wanted) if wanted in items else 0)
        self._rows.entitle("Rows", _about(table, self._listed[1], self._rows.items, self._first))
        self.refresh_bindings()


def _about(table: Table, listing: Listing, rows: Sequence[object], first: int) -> str:
    some = f"{len(rows):,} of " * (len(rows) < table.rows) + count(table.rows, "row")
    return f"{some}{', filtered' * bool(listing.where)} · from column {first + 1:,} of {len(table.kinds):,}"


def _cells(table: Table, name: str, mark: str) -> Column[int]:
    values = table.column(name)

    def cell(row: int) -> str:
        value = values[row]
        # Cut early, since a cell may hold a whole document.
        return "·" if value is None else repr(value).removesuffix(".0") if isinstance(value, float) else str(value)[:80]

    title = min(cell_len(name), 24) + len(mark)
    if values.dtype.is_numeric():
        # Sorting brings the extremes into view, and a number is never cut.
        ends = [len(cell(row)) for row in (values.arg_min(), values.arg_max()) if row is not None]
        width = max(title, *ends, *as_labels(values.head(_MEASURED_ROWS)).str.len_chars().drop_nulls().unique(), 1)
        return Column(name + mark, cell, width, align="right")
    width = max(title, *(cell_len(cell(row)) for row in range(min(table.rows, 200))))
    return Column(name + mark, cell, min(max(width, 6), 26), min(width, 60))
