"""The list of the open table's columns, where the target and the inputs are chosen."""

from collections.abc import Mapping
from typing import Any, ClassVar

from rich.cells import cell_len
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical

from varimp_tui.core.settings.data import KindRule
from varimp_tui.core.text import count, visible
from varimp_tui.data.profile import ColumnProfile
from varimp_tui.data.table import USABLE
from varimp_tui.tui.actions import action
from varimp_tui.tui.dialogs import matching
from varimp_tui.tui.form import Form
from varimp_tui.tui.panes.charting import column_charts
from varimp_tui.tui.panes.kinds import ask_kind
from varimp_tui.tui.panes.table import TablePane
from varimp_tui.tui.session import Session
from varimp_tui.tui.widgets.rows import Column, Rows
from varimp_tui.tui.widgets.search import SearchField
from varimp_tui.tui.widgets.view import View
from varimp_tui.views.layout.figures import brief
from varimp_tui.views.table.columns import spark
from varimp_tui.views.table.profile import missing_text


def _range(column: ColumnProfile) -> str:
    return ", ".join(column.levels) if column.low is None else f"{brief(column.low)} to {brief(column.high)}"


class ColumnsPane(TablePane):
    BINDINGS: ClassVar[list[BindingType]] = [
        action("enter", "target", "Target", "Make the column under the cursor the one to explain."),
        action("space", "toggle_input", "Input", "Use the column as an input, or leave it out."),
        action("slash", "search", "Search", "Show only the columns whose names hold some text."),
        action("a", "toggle_shown", "All", "Use all the columns in the list, or leave them all out.", show=False),
        action("c", "kind", "Kind", "Read the column as a number, a category, an ordinal or a date."),
        action("escape", "clear_search", "Clear", "Clear the search, and show all columns."),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._rows: Rows[ColumnProfile] = Rows([], "Columns", empty="No column's name holds that.")
        self._search = SearchField(self._rows, "Part of a name")
        self._charts = View("Column", fit=True, focus=False, classes="wide-only")
        self._basis: object = None
        self._target: str | None = None
        self._inputs: set[str] = set()
        self._open_dates: set[str] = set()

    def compose(self) -> ComposeResult:
        with Horizontal():
            with Vertical(id="listed"):
                yield self._rows
                yield self._search
            yield self._charts

    def update(self) -> None:
        if self._basis == (self.opened, self.session.given):
            return
        self._basis = self.opened, self.session.given
        settings, columns = self.session.settings(), self.opened.profile.columns
        first_time, before = not self._rows.columns, self._target
        self._target, self._inputs = self.opened.target(settings), self.opened.inputs(settings)
        self._open_dates = self.opened.open_dates(settings)
        self._rows.columns = self._columns(max(cell_len(column.name) for column in columns))
        # By custom the target comes last.
        numbers = [column.name for column in columns if column.kind == "number"]
        likely = self._target or (numbers[-1] if numbers else None)
        self._fill(likely if first_time or before != self._target else None)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return bool(self._search.value) if action == "clear_search" else True

    def on_input_changed(self) -> None:
        current = self._rows.current
        self._rows.cursor = 0
        self._fill(current.name if current and not self._search.value else None)
        self.refresh_bindings()

    def on_rows_moved(self) -> None:
        table, column, target = self.opened.table, self._rows.current, self._target
        if column is None or column.name not in table.kinds:
            self._charts.say("")
        else:
            self._charts.entitle(column.name)
            self._charts.show(lambda look: column_charts(table, column, target, look))

    def action_search(self) -> None:
        self._search.open()

    def action_clear_search(self) -> None:
        self._search.action_close()

    def action_target(self) -> None:
        if column := self._rows.current:
            self._change({"target": column.name})

    def action_toggle_input(self) -> None:
        if column := self._rows.current:
            self._choose(self._inputs ^ {column.name})
            self._rows.action_step(1)

    def action_toggle_shown(self) -> None:
        shown = [column for column in self._rows.items if isinstance(column, ColumnProfile)]
        usable = {column.name for column in shown if self.opened.table.is_usable(column.name)} - {self._target or ""}
        self._choose(
            self._inputs - {column.name for column in shown} if usable <= self._inputs else self._inputs | usable
        )

    def action_kind(self) -> None:
        if (column := self._rows.current) is None:
            return
        others = [rule for rule in self.session.settings().kind if KindRule.parse(rule).columns != column.name]

        ask_kind(
            self.app,
            self.opened.table,
            column.name,
            lambda rule: self._change({"kind": [*others, *filter(None, [rule])]}),
        )

    def _choose(self, inputs: set[str]) -> None:
        self._change(self.opened.choosing(inputs, self.session.settings()))

    def _change(self, changes: Mapping[str, Any]) -> None:
        self.session.change(changes)
        self.update()
        self.post_message(Form.Changed())

    def _fill(self, cursor_on: str | None) -> None:
        columns = self.opened.profile.columns
        shown = [columns[index] for index in matching(self._search.value, [column.name for column in columns])]
        self._rows.fill(shown, next((at for at, column in enumerate(shown) if column.name == cursor_on), None))
        found = f"{len(shown):,} of " if self._search.value else ""
        self._rows.entitle("Columns", found + count(len(columns), "column"))

    def _columns(self, longest_name: int) -> list[Column[ColumnProfile]]:
        return [
            Column("Use", self._use, 8),
            Column("Name", self._name_of, min(max(longest_name, 6), 28), min(longest_name, 60)),
            Column("Kind", lambda column: column.kind, 8, 10, muted=True),
            Column("Missing", lambda column: missing_text(column, self.look), 7, align="right"),
            Column("Values", self._shape, 8),
            Column("Range", _range, 13, 24),
            Column("Mean", lambda column: "" if column.mean is None else brief(column.mean), 9, align="right"),
            Column("Distinct", lambda column: f"{column.distinct:,}", 9, align="right"),
        ]

    def _use(self, column: ColumnProfile) -> Text:
        palette = self.look.palette
        if column.name == self._target:
            return Text("◆ target", f"bold {palette.accent}")
        if column.name in self._open_dates:
            return Text("◌ auto", palette.muted)
        return Text("● input", palette.success) if column.name in self._inputs else Text("○ out", palette.muted)

    def _name_of(self, column: ColumnProfile) -> Text:
        style = (
            "bold" if column.name == self._target else "" if column.name in self._inputs else self.look.palette.muted
        )
        return Text(visible(column.name), style)

    def _shape(self, column: ColumnProfile) -> Text:
        counts = column.histogram[:8] if column.levels else column.histogram
        return Text(spark(counts, 8) if column.kind in USABLE else "", self.look.palette.primary)
