"""The views of a run that need only its report."""

from functools import partial
from typing import ClassVar

from rich.console import Group, RenderableType
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType

from varimp_tui.core.paths import IN_MEMORY
from varimp_tui.core.results.report import Report
from varimp_tui.core.text import visible
from varimp_tui.tui.actions import action
from varimp_tui.tui.advice import with_keys
from varimp_tui.tui.dialogs import Choice, pick
from varimp_tui.tui.panes.shown import ResultPane
from varimp_tui.tui.widgets.view import CursorView, View
from varimp_tui.tui.workbench import Choose, Inspect
from varimp_tui.views.layout import lines as layout
from varimp_tui.views.layout.lines import bullets
from varimp_tui.views.layout.look import Look
from varimp_tui.views.result.accuracy import accuracy_view
from varimp_tui.views.result.answer_page import answer_view
from varimp_tui.views.result.classes import separations, separations_view
from varimp_tui.views.result.curves import small_curves
from varimp_tui.views.result.front import chosen_index, entries_view, front_view
from varimp_tui.views.result.status import all_warnings
from varimp_tui.views.result.verdict import subsets_view, verdict_view

# Charts are added to the answer if it leaves so many lines free.
_ROOM_FOR_CURVES = 10


def _answer_with_curves(report: Report, is_whole: bool, look: Look) -> layout.View:
    def draw(width: int, height: int | None) -> layout.Lines:
        lines = answer_view(report, look, with_keys, title=False).lines(width, None if is_whole else height)
        spare = (height or 0) - len(lines) - 1
        return layout.stack(lines, small_curves(report, look, width, spare) if spare >= _ROOM_FOR_CURVES else [])

    return layout.View(look, draw, may_overflow=True)


class AnswerPane(ResultPane):
    BINDINGS: ClassVar[list[BindingType]] = [
        action("enter,down,j,pagedown", "whole", "Show all", "Show what was cut to fit the screen.", priority=True)
    ]
    _is_whole = False

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return not self._is_whole

    def action_whole(self) -> None:
        self._is_whole = True
        self.update()
        self.refresh_bindings()

    def compose(self) -> ComposeResult:
        self._view = View(fit=True, id="answer")
        yield self._view

    def update(self) -> None:
        self._view.show(partial(_answer_with_curves, self.report, self._is_whole))


class VerdictPane(ResultPane):
    def compose(self) -> ComposeResult:
        self._verdict = CursorView("Every input")
        yield self._verdict

    def update(self) -> None:
        self._verdict.walk(len(self.report.verdict or ()), partial(verdict_view, self.report))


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
        self._front.walk(len(report.symbolic.front) if report.symbolic else 0, partial(front_view, report))
        self._entries.show(partial(entries_view, report))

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
        self._view.show(partial(subsets_view, self.report))


class RunNotesPane(ResultPane):
    def compose(self) -> ComposeResult:
        self._view = View("Notes on the run")
        yield self._view

    def update(self) -> None:
        self._view.show(partial(_notes, self.report))


def _notes(report: Report, look: Look) -> RenderableType:
    command = Text(visible(report.command), look.palette.secondary, overflow="fold")
    parts: dict[str, RenderableType | None] = {
        "Beware": bullets([*map(with_keys, all_warnings(report))], look) if all_warnings(report) else None,
        "Held-out error": accuracy_view(report, look),
        "Which classes each driver separates": separations_view(report, look) if separations(report) else None,
        "The data": bullets([*map(with_keys, report.data.notes)], look) if report.data.notes else None,
        "The command that repeats this run": None if report.data.source == IN_MEMORY else command,
    }
    blocks = ([Text(), Text(title, "bold"), part] for title, part in parts.items() if part is not None)
    return Group(*[piece for block in blocks for piece in block][1:])
