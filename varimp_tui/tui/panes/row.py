"""The view of one row: what each input adds to its prediction."""

from __future__ import annotations

from functools import lru_cache, partial
from threading import Lock
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from rich.console import RenderableType
from textual.app import ComposeResult
from textual.binding import BindingType

from varimp_tui.api.result import Result
from varimp_tui.core.errors import UsageError
from varimp_tui.core.results.effects import ExplainedRow
from varimp_tui.core.results.report import Report, headline_measures
from varimp_tui.data.names import quoted
from varimp_tui.tui.actions import action
from varimp_tui.tui.background import import_alone, in_thread
from varimp_tui.tui.dialogs import Choice, Prompt, pick
from varimp_tui.tui.panes.shown import OpenProfiler, ResultPane, cause_note
from varimp_tui.tui.widgets.view import CursorView, View
from varimp_tui.views.layout.lines import message
from varimp_tui.views.layout.look import Look
from varimp_tui.views.result.importance import joint_ranking
from varimp_tui.views.result.row import row_view
from varimp_tui.views.result.status import absence

if TYPE_CHECKING:
    from varimp_tui.api.explained_rows import ExplainedRows

_WORKING = Lock()


@lru_cache(maxsize=1)
def _rows(result: Result) -> ExplainedRows:
    return import_alone("varimp_tui.api.explained_rows").ExplainedRows(result)


@lru_cache(maxsize=8)
def _explained(result: Result, row: int, label: int | None) -> ExplainedRow:
    with _WORKING:
        return _rows(result).explain(row % result.report.data.rows, label)


class RowPane(ResultPane):
    BINDINGS: ClassVar[list[BindingType]] = [
        action("enter", "profile", "Change", "Open the profiler at this row, to change its values."),
        action("n", "turn(1)", "Next row", "Explain the next row."),
        action("p", "turn(-1)", "Previous row", "Explain the previous row.", show=False),
        action("slash", "go_to", "Go to", "Explain the row on a given line of the file."),
        action("C", "choose_class", "Class", "Choose the class whose probability is explained."),
    ]
    _row = 0
    _label: int | None = None
    # What is on screen.
    _latest: ExplainedRow | None = None

    def compose(self) -> ComposeResult:
        self._view, self._note = CursorView("One row"), View(focus=False, classes="footnote")
        yield from (self._view, self._note)

    def update(self) -> None:
        result, report = self.shown.result, self.report
        self._order = order = _explained_inputs(report)
        wanted = (result, self._row, self._label)

        def drawn(look: Look, cursor: int) -> RenderableType:
            if not (result.stored.arrays("verdict") or result.stored.arrays("forest")):
                return message(absence(report, "forest"), look)
            self._latest = _explained(*wanted)
            return row_view(report, self._latest, order, cursor, look)

        self._view.walk(len(order), drawn)
        self._note.show(partial(cause_note, result))
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        needs = {"choose_class": len(self.report.data.classes or ()) > 2}
        return bool(self.report.forest or _has_model(self.report)) and needs.get(action, True)

    def action_turn(self, direction: int) -> None:
        self._row += direction
        self.update()

    def action_choose_class(self) -> None:
        def use(index: int) -> None:
            self._label = index
            self.update()

        if self._latest and (classes := self.report.data.classes):
            pick(self.app, "Class", [*map(Choice, classes)], use, classes.index(self._latest.label or ""))

    def action_go_to(self) -> None:
        async def go(typed: str) -> None:
            self._row = await in_thread(_row_at, self.shown.result, typed)
            self.update()

        self.app.push_screen(Prompt("Go to line", "", go, "The row's line in the file or, without lines, its number."))

    def action_profile(self) -> None:
        self.post_message(OpenProfiler(self._row % self.report.data.rows, self._order[self._view.cursor]))


def _has_model(report: Report) -> bool:
    return bool(report.conclusion and report.conclusion.by_drivers)


def _explained_inputs(report: Report) -> list[str]:
    """The drivers' model explains a row. Without one, the forest does, by all inputs."""
    ranked = [*joint_ranking(report, headline_measures(report)), *report.data.inputs]
    return report.drivers if _has_model(report) else list(dict.fromkeys(ranked))


def _row_at(result: Result, typed: str) -> int:
    data = result.stored.data
    origins, noun = data.origins_of(np.arange(data.rows)), "line" if data.has_lines else "row"
    if not (digits := typed.replace(",", "").strip()).isdecimal() or not len(
        found := np.flatnonzero(origins == int(digits))
    ):
        raise UsageError(
            f"The run has no {noun} {quoted(typed)}. Its rows lie from {origins.min():,} to {origins.max():,}."
        )
    return int(found[0])
