"""The views of the open table, other than its list of columns."""

from functools import partial
from typing import ClassVar

from rich.cells import cell_len
from rich.console import Group, RenderableType
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal

from varimp_tui.core.settings.all import Settings, fields_of
from varimp_tui.core.settings.data import PreparingSettings, ReadingSettings
from varimp_tui.core.text import count, visible
from varimp_tui.data.prepare.notes import filling_note
from varimp_tui.data.prepare.selection import select
from varimp_tui.data.prepare.training_rows import kept
from varimp_tui.data.profile import ColumnProfile, correlations
from varimp_tui.data.table import USABLE, Table
from varimp_tui.tui.actions import action
from varimp_tui.tui.advice import with_keys
from varimp_tui.tui.form import Form
from varimp_tui.tui.opened import Opened
from varimp_tui.tui.panes.charting import column_charts
from varimp_tui.tui.session import Session
from varimp_tui.tui.widgets.rows import Column, Rows
from varimp_tui.tui.widgets.tabs import Pane
from varimp_tui.tui.widgets.themed import Themed
from varimp_tui.tui.widgets.view import View
from varimp_tui.views.charts.shades import heat_map
from varimp_tui.views.layout import lines as layout
from varimp_tui.views.layout.lines import bullets
from varimp_tui.views.layout.look import Look
from varimp_tui.views.table.profile import findings_view

# More columns than the widest terminal shows at once.
WINDOW = 80


class TablePane(Pane, Themed):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session

    @property
    def opened(self) -> Opened:
        assert self.session.opened is not None, "The Data page is shown only once a table is open."
        return self.session.opened

    @property
    def target(self) -> str | None:
        return self.opened.target(self.session.settings())


class PlotPane(TablePane):
    def compose(self) -> ComposeResult:
        self._rows: Rows[ColumnProfile] = Rows([Column("", lambda column: column.name, 4, 60)], "Column", id="names")
        self._charts = View("Plot", fit=True, focus=False)
        yield Horizontal(self._rows, self._charts)

    def update(self) -> None:
        columns = [column for column in self.opened.profile.columns if column.kind in USABLE]
        self._rows.fit_width(max((cell_len(column.name) for column in columns), default=0))
        self._rows.fill(columns)

    def on_rows_moved(self) -> None:
        table, column, target = self.opened.table, self._rows.current, self.target
        if column is not None and column.name in table.kinds:
            self._charts.entitle(column.name, "" if target else "Choose a target to plot against it")
            self._charts.show(lambda look: column_charts(table, column, target, look))


class CorrelationsPane(TablePane):
    BINDINGS: ClassVar[list[BindingType]] = [
        action("n", "shift(1)", "Next columns", "Show the next columns."),
        action("p", "shift(-1)", "Previous columns", "Show the previous columns.", show=False),
    ]
    _first = 0

    def compose(self) -> ComposeResult:
        self._map = View("Correlations", fit=True, id="heat")
        self._findings = View("What may mislead a ranking", focus=False, classes="wide-only")
        yield Horizontal(self._map, self._findings)

    def update(self) -> None:
        opened, target, others = self.opened, self.target, self._others()
        self._first = min(self._first, max(len(others) - 1, 0))
        names = [*filter(None, [target]), *others[self._first : self._first + WINDOW]]
        names = [name for name in names if opened.table.is_numeric(name)]
        self._map.entitle("Correlations", f"from input {self._first + 1:,} of {len(others):,}; alike ones together")
        if len(names) < 2:
            self._map.say("Correlations need two columns of numbers.")
        else:
            self._map.show(partial(_correlation_map, opened.table, names))
        self._findings.show(partial(_findings, opened, target))

    def action_shift(self, direction: int) -> None:
        first = self._first + direction * max(1, _names_that_fit(self._map.size.width - 1, self._map.size.height) - 1)
        self._first = max(first, 0) if first < len(self._others()) else self._first
        self.update()

    def _others(self) -> list[str]:
        """The inputs that hold numbers, with each strongly correlated group together."""
        profile, inputs = self.opened.profile, self.opened.inputs(self.session.settings())
        grouped = (name for group in profile.correlated for name in group.columns)
        numeric = (column.name for column in profile.columns if column.kind in ("number", "ordinal"))
        return [name for name in dict.fromkeys([*grouped, *numeric]) if name in inputs]


def _names_that_fit(width: int, height: int) -> int:
    """A name takes up to a quarter of the width, and a cell at least two columns."""
    return max(2, min(height - 2, (width - width // 4 - 4) // 2))


def _correlation_map(table: Table, names: list[str], look: Look) -> layout.View:
    def draw(width: int, height: int | None) -> layout.Lines:
        shown = names[: _names_that_fit(width, height or WINDOW)]
        return heat_map(shown, correlations(table, shown), look).lines(width, height)

    return layout.View(look, draw)


def _findings(opened: Opened, target: str | None, look: Look) -> RenderableType:
    profile = opened.profile_for(target)
    if profile.correlated or profile.near_target or profile.duplicate_rows:
        return findings_view(profile, look)
    return Text("No columns are strongly correlated, and no rows repeat.", look.palette.muted)


class MissingPane(TablePane):
    def compose(self) -> ComposeResult:
        rules = [name for name in fields_of(PreparingSettings) if name not in ("target", "inputs", "exclude")]
        rules.sort(key=lambda name: name in ("task", "positive", "weights", "where"))
        self._form = Form(self.session, {"": rules}, "Missing values, held-out rows, classes and weights")
        self._kept = View("What these rules keep and fill", focus=False)
        yield from (self._form, self._kept)

    def update(self) -> None:
        self._form.reload()
        self._count(self.session.settings())

    def on_form_tried(self, event: Form.Tried) -> None:
        self._count(event.settings)

    def _count(self, settings: Settings) -> None:
        table = self.opened.table

        def said(look: Look) -> RenderableType:
            (rows, inputs), chosen = kept(table, settings), select(table, settings)
            asked = len(self.opened.inputs(settings))
            counts = f"{rows:,} of {count(table.rows, 'row')} and {inputs:,} of {count(asked, 'input')}"
            notes = [filling_note(table, chosen, settings), *map(with_keys, chosen.notes_in(table))]
            return Group(Text(counts, f"bold {look.palette.accent}"), bullets(notes, look))

        if self.target:
            self._kept.show(said)
        else:
            self._kept.say("Choose the target first: press t.")


class ReadingPane(TablePane):
    def compose(self) -> ComposeResult:
        self._form = Form(self.session, {"": fields_of(ReadingSettings)}, "Override the guesses")
        self._notes = View("How it was read", focus=False)
        yield from (self._form, self._notes)

    def update(self) -> None:
        table = self.opened.table
        self._form.reload()
        size = f"{visible(table.source)}: {count(table.rows, 'row')} and {count(len(table.kinds), 'column')}"
        self._notes.show(lambda look: Group(Text(size, "bold"), bullets([*map(with_keys, table.notes)], look)))


class NotesPane(TablePane):
    def compose(self) -> ComposeResult:
        self._view = View("Notes on the table")
        yield self._view

    def update(self) -> None:
        opened, target = self.opened, self.target

        def noted(look: Look) -> RenderableType:
            findings, notes = _findings(opened, target, look), [*map(with_keys, opened.profile.notes)]
            return Group(bullets(notes, look), Text(), findings) if notes else findings

        self._view.show(noted)
