"""The views of a run that need only its report."""

from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType

from varimp_tui.core.results.report import Report
from varimp_tui.tui.actions import action
from varimp_tui.tui.advice import with_keys
from varimp_tui.tui.dialogs import Choice, pick
from varimp_tui.tui.panes.shown import AskWhy, ResultPane
from varimp_tui.tui.widgets.view import CursorView, View
from varimp_tui.tui.workbench import Choose, Inspect
from varimp_tui.views.layout import lines as layout
from varimp_tui.views.layout.look import Look
from varimp_tui.views.page.terminal import drawing, page_view, summary_view
from varimp_tui.views.result.answer_page import answer_blocks
from varimp_tui.views.result.curves import first_curves
from varimp_tui.views.result.details import note_blocks
from varimp_tui.views.result.front import chosen_index, entry_blocks, front_blocks
from varimp_tui.views.result.verdict import subset_blocks, verdict_blocks, verdict_order

# Charts are added to the answer if it leaves so many lines free.
_ROOM_FOR_CURVES = 10


def _answer_with_curves(report: Report, is_whole: bool, look: Look) -> layout.View:
    def draw(width: int, height: int | None) -> layout.Lines:
        answer = summary_view(answer_blocks(report, with_keys, explains=is_whole), look)
        lines = answer.lines(width, None if is_whole else height)
        spare = (height or 0) - len(lines) - 1
        curves = page_view([first_curves(report)], look).lines(width, spare) if spare >= _ROOM_FOR_CURVES else []
        return layout.stack(lines, curves)

    return layout.View(look, draw, may_overflow=True)


class AnswerPane(ResultPane):
    BINDINGS: ClassVar[list[BindingType]] = [
        action(
            "enter,down,j,pagedown",
            "whole(True)",
            "More",
            "Show all of the answer, and explain its terms.",
            priority=True,
        ),
        action("escape", "whole(False)", "Less", "Fit the answer to the screen again."),
    ]
    _is_whole = False

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return parameters != (self._is_whole,)

    def action_whole(self, is_whole: bool) -> None:
        self._is_whole = is_whole
        self._view.action_end(-1)
        self.update()
        self.refresh_bindings()

    def compose(self) -> ComposeResult:
        self._view = View(fit=True, id="answer")
        yield self._view

    def update(self) -> None:
        self._view.show(partial(_answer_with_curves, self.report, self._is_whole))


class VerdictPane(ResultPane):
    BINDINGS: ClassVar[list[BindingType]] = [
        action("enter", "why", "Details", "Say what the input under the cursor does, driver or not.")
    ]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return bool(self.report.verdict)

    def action_why(self) -> None:
        self.post_message(AskWhy(verdict_order(self.report)[self._verdict.cursor]))

    def compose(self) -> ComposeResult:
        self._verdict = CursorView("Every input")
        yield self._verdict

    def update(self) -> None:
        report = self.report
        self._verdict.walk(len(report.verdict or ()), lambda look, at: page_view(verdict_blocks(report, at), look))


class FormulasPane(ResultPane):
    BINDINGS: ClassVar[list[BindingType]] = [
        action("enter,i", "inspect", "Inspect", "Open the formula under the cursor in the inspector."),
        action("a", "adopt", "Adopt", "Make the formula under the cursor the run's, for predicting and exporting."),
        action("u", "undo", "Undo", "Give the run back the formula that it had before."),
        action("C", "choose_class", "Class", "Of more than two classes, choose whose formulas to show."),
        action("c", "copy", "Copy", "Copy the formula under the cursor to the clipboard.", show=False),
    ]
    _has_front = False
    _label: str | None = None

    def compose(self) -> ComposeResult:
        self._front = CursorView("Pareto front", id="front")
        self._entries = View("Where each input enters", fit=True, focus=False, classes="tall-only")
        yield from (self._front, self._entries)

    def update(self) -> None:
        report = self.report.for_class(self._label)
        self._front.entitle("Pareto front", report.formula_target if report.data.classes else "")
        if report.symbolic and not self._has_front:
            self._has_front, self._front.cursor = True, chosen_index(report.symbolic)
        size = len(report.symbolic.front) if report.symbolic else 0
        self._front.walk(size, lambda look, at: page_view(front_blocks(report, at), look))
        self._entries.show(drawing(entry_blocks, report))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        searches = self.report.symbolic.searches if self.report.symbolic else []
        needs = {"undo": any(search.chosen_by == "user" for search in searches), "choose_class": len(searches) > 1}
        return needs.get(action, self._formula is not None)

    def action_choose_class(self) -> None:
        classes = self.report.data.classes or []

        def use(index: int) -> None:
            self._label, self._has_front = classes[index], False
            self.update()

        pick(
            self.app,
            "Class",
            [*map(Choice, classes)],
            use,
            classes.index(self._label or self.report.data.positive or ""),
        )

    def action_adopt(self) -> None:
        self.post_message(Choose(self._front.cursor + 1, self._label))

    def action_undo(self) -> None:
        self.post_message(Choose(None, self._label))

    def action_inspect(self) -> None:
        self.post_message(Inspect(self._formula or "", self._label))

    def action_copy(self) -> None:
        self.app.copy_to_clipboard(self._formula or "")
        self.app.notify("The formula was sent to the terminal's clipboard.")

    @property
    def _formula(self) -> str | None:
        search = self.report.for_class(self._label).symbolic
        front = search.front if search else []
        return front[min(self._front.cursor, len(front) - 1)].formula if front else None


class SubsetsPane(ResultPane):
    def compose(self) -> ComposeResult:
        self._view = View("How few are enough", fit=True)
        yield self._view

    def update(self) -> None:
        self._view.show(drawing(subset_blocks, self.report))


class RunNotesPane(ResultPane):
    def compose(self) -> ComposeResult:
        self._view = View("Notes on the run")
        yield self._view

    def update(self) -> None:
        self._view.show(drawing(note_blocks, self.report, with_keys))
