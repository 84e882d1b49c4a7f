"""The page for looking at the open table and choosing its target and inputs."""

from asyncio import shield
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, ClassVar

from textual.binding import BindingType

from varimp_tui.core.errors import VarimpError
from varimp_tui.core.text import count
from varimp_tui.data.prepare.training_rows import kept
from varimp_tui.data.table import Table
from varimp_tui.tui.actions import action
from varimp_tui.tui.background import imported, in_thread
from varimp_tui.tui.dialogs import Choice, Prompt, pick
from varimp_tui.tui.opened import Opened
from varimp_tui.tui.panes.cells import RowsPane
from varimp_tui.tui.panes.columns import ColumnsPane
from varimp_tui.tui.panes.table import CorrelationsPane, MissingPane, NotesPane, PlotPane, ReadingPane
from varimp_tui.tui.remedies import AdvisedPage, remedied, remedy_keys
from varimp_tui.tui.widgets.tabs import Tabs
from varimp_tui.views.result.status import source_name

_PANES = {
    "Columns": ColumnsPane,
    "Plot": PlotPane,
    "Rows": RowsPane,
    "Correlations": CorrelationsPane,
    "Missing": MissingPane,
    "Reading": ReadingPane,
    "Notes": NotesPane,
}


class DataScreen(AdvisedPage):
    """Move to the column that you want explained and press Enter, then press r to run. Every other usable column is an
    input unless you leave it out. The other views show the table, and set how it is read and its gaps are filled."""

    SECTION = "data"
    BINDINGS: ClassVar[list[BindingType]] = [
        action("r", "app.start", "Run", "Start a run on the open table."),
        action("t", "find_target", "Find target", "Choose the target by typing its name."),
        action("plus,equals_sign", "add_column", "Derive", "Add a column that is a formula of others.", show=False),
        action("f", "filter", "Filter", "Use only the rows that meet a condition.", show=False),
        *remedy_keys(reruns=False),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._shown: Opened | None = None

    def on_screen_resume(self) -> None:
        self._changed()

    def on_form_changed(self) -> None:
        self._changed()

    def messages(self) -> Sequence[str]:
        return self._shown.profile.notes if self._shown else ()

    async def table(self) -> Table:
        assert self.session.opened is not None, "The Data page is shown only once a table is open."
        return self.session.opened.table

    async def take(self, name: str, values: Sequence[Any]) -> None:
        self.session.change(remedied(self.session.settings(), name, values))
        self._changed()

    def action_find_target(self) -> None:
        if self._shown:
            table = self._shown.table
            names = [name for name in table.kinds if table.is_numeric(name) or table.is_usable(name)]
            pick(self.app, "Target", [Choice(name) for name in names], lambda index: self._use_target(names[index]))

    def action_add_column(self) -> None:
        def changes(rule: str) -> dict[str, Any]:
            return {"column": [*self.session.settings().column, rule]}

        self._ask("Add a column", "", changes, "As in bmi = weight/height^2. Remove one under Reading.")

    def action_filter(self) -> None:
        conditions = self.session.settings().where
        present = " and ".join(f"({each})" if len(conditions) > 1 else each for each in conditions)
        hint = 'As in age > 28 and sex == "M". Leave it empty for all rows.'
        self._ask("Use the rows where", present, lambda text: {"where": [text] if text.strip() else None}, hint)

    def _ask(self, title: str, value: str, changes: Callable[[str], dict[str, Any]], hint: str) -> None:
        """The dialog stays until the table accepts what is typed."""

        async def use(text: str) -> None:
            if self._shown:
                await in_thread(self._shown.check, self.session.settings(changes(text)))
                self.session.change(changes(text))

        self.app.push_screen(Prompt(title, value, use, hint))

    def _use_target(self, name: str) -> None:
        self.session.change({"target": name})
        self._changed()

    def _changed(self) -> None:
        self.status.complain("")
        self.attempt(self._update, group="update")

    async def _update(self) -> None:
        await self._show()
        settings = self.session.settings()
        if self._shown is None:
            return
        if not self._shown.is_read_as(settings):
            with self.status.busy(f"Reading {source_name(self._shown.source)} again…"):
                await self.app.open_table(self._shown.source)
            await self._show()
        table, name = self._shown.table, source_name(self._shown.source)
        whole = f"{name} · {count(table.rows, 'row')} · {count(len(table.kinds), 'column')}"
        if not settings.target and not table.target:
            self.status.describe(whole, "Press Enter on the column to explain.")
            return
        try:
            rows, inputs = await in_thread(kept, table, settings)
        except VarimpError:
            self.status.describe(whole, "Not ready to run.")
            raise
        subject = f"{self._shown.target(settings)} from {count(inputs, 'input')} · {count(rows, 'row')} of {name}"
        self.status.describe(subject, "Press r to run.")
        self.refresh_bindings()
        await imported("varimp_tui.tui.launching")

    async def _show(self) -> None:
        last, self._shown = self._shown, self.session.opened
        if self._shown and (last is None or last.source != self._shown.source):
            await shield(self.replace_body(Tabs({name: partial(kind, self.session) for name, kind in _PANES.items()})))
        for tabs in self.query(Tabs):
            if self.session.line is None:
                tabs.update()
            else:
                await shield(tabs.show("Rows"))
