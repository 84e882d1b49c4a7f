"""The views of a run that need only its report."""

from functools import partial
from typing import ClassVar

from rich.console import Group, RenderableType
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical

from varimp_tui.core.results.importance import measure
from varimp_tui.core.results.report import Report
from varimp_tui.core.text import count, visible
from varimp_tui.tui.actions import action
from varimp_tui.tui.panes.shown import ResultPane
from varimp_tui.tui.widgets.rows import Column, Rows
from varimp_tui.tui.widgets.view import CursorView, View
from varimp_tui.tui.workbench import Choose, Inspect
from varimp_tui.views.layout import lines as layout
from varimp_tui.views.layout.lines import bullets
from varimp_tui.views.layout.look import Look
from varimp_tui.views.result.accuracy import accuracy_view, engine_errors
from varimp_tui.views.result.agreement import methods_view
from varimp_tui.views.result.classes import separations, separations_view
from varimp_tui.views.result.formula import assessment_lines, chosen_lines
from varimp_tui.views.result.front import chosen_index, entries_view, front_view
from varimp_tui.views.result.importance import NO_RANKING, importance_view, side_by_side
from varimp_tui.views.result.status import cautions
from varimp_tui.views.result.verdict import subsets_view, verdict_view

# The columns, and the lines beyond the inputs', that it takes to show the evidence with a verdict that has effects.
_ROOM_BESIDE_EFFECTS, _ROOM_UNDER_INPUTS = 170, 34


def _models_view(report: Report, most_lines: int, look: Look) -> layout.View:
    def draw(width: int, height: int | None) -> layout.Lines:
        symbolic = report.symbolic
        if symbolic and symbolic.by_class:
            return [*chosen_lines(report, width, look, 1, most_lines + 2), *engine_errors(report, width, look)]
        formula = chosen_lines(report, width, look, most_lines)
        kind = assessment_lines(symbolic.chosen, symbolic.loss, width, look, 0)[:1] if symbolic else []
        return [*formula, *kind, *engine_errors(report, width, look)]

    return layout.View(look, draw)


class VerdictPane(ResultPane):
    def compose(self) -> ComposeResult:
        self._verdict = CursorView("Verdict", id="verdict")
        self._rankings = View("Forest against symbolic regression", fit=True, focus=False, classes="lofty-only")
        self._subsets = View("How few are enough", fit=True, focus=False)
        self._models = View("Best models", focus=False, id="models")
        yield Horizontal(self._verdict, Vertical(self._rankings, self._subsets, id="evidence", classes="wide-only"))
        yield self._models

    def update(self) -> None:
        report = self.report
        # On a short screen the cautions would leave no room for the inputs.
        put_off = len(report.warnings) if self.screen.has_class("-short") else 0
        brief = report.model_copy(update={"warnings": []}) if put_off else report
        is_stacked, size = bool(report.effects) and self.app.size.width < _ROOM_BESIDE_EFFECTS, self.app.size
        self.set_class(is_stacked, "-stacked")
        self.set_class(is_stacked and size.height < _ROOM_UNDER_INPUTS + min(len(report.data.inputs), 14), "-crowded")
        self._verdict.entitle("Verdict", f"! {count(put_off, 'caution')} under Notes" if put_off else "")
        self._verdict.walk(len(report.verdict or ()), partial(verdict_view, brief))
        self._rankings.show(partial(side_by_side, report))
        self._subsets.show(partial(subsets_view, report))
        self._models.display = bool(report.forest or report.symbolic)
        self._models.show(lambda look: _models_view(report, max(1, self.app.size.height // 8 - 2), look))

    def on_resize(self) -> None:
        self.update()


class ImportancePane(ResultPane):
    BINDINGS: ClassVar[list[BindingType]] = [
        action("n", "scroll_inputs(1)", "Next inputs", "Show less important inputs."),
        action("p", "scroll_inputs(-1)", "Previous inputs", "Show more important inputs.", show=False),
    ]
    _page = 0

    def compose(self) -> ComposeResult:
        self._measures: Rows[str] = Rows([Column("", lambda name: measure(name).title, 4, 30)], "Measure", id="names")
        self._chart = View("Share of the importance", fit=True, focus=False)
        yield Horizontal(self._measures, self._chart)

    def update(self) -> None:
        names = list(self.report.importance)
        self._measures.fit_width(max((len(measure(name).title) for name in names), default=8))
        self._measures.fill(names)

    def on_rows_moved(self) -> None:
        self._page = 0
        self.action_scroll_inputs(0)

    def action_scroll_inputs(self, direction: int) -> None:
        report, name = self.report, self._measures.current
        if name not in report.importance:
            self._chart.say(NO_RANKING)
            return
        step, last = max(1, self._chart.size.height - 8), len(report.importance[name]) - 1
        self._page = max(0, min(self._page + direction, last // step))
        # The chart centres on its cursor.
        cursor = min(self._page * step + step // 2, last) if self._page else None
        self._chart.show(lambda look: importance_view(report, name, look, cursor))


class ComparePane(ResultPane):
    BINDINGS: ClassVar[list[BindingType]] = [
        action("n,p", "switch", "Bars or table", "Switch between the two rankings as bars, and a table of all methods.")
    ]
    _as_table = False

    def compose(self) -> ComposeResult:
        self._view = CursorView()
        yield self._view

    def update(self) -> None:
        report = self.report
        drawn = methods_view if self._as_table else side_by_side
        self._view.entitle("Every method" if self._as_table else "Side by side")
        self._view.walk(len(report.data.inputs), lambda look, cursor: drawn(report, look, cursor=cursor))

    def action_switch(self) -> None:
        self._as_table = not self._as_table
        self.update()


class FormulasPane(ResultPane):
    BINDINGS: ClassVar[list[BindingType]] = [
        action("enter,i", "inspect", "Inspect", "Open the formula under the cursor in the inspector."),
        action("a", "adopt", "Adopt", "Make the formula under the cursor the run's, for predicting and exporting."),
        action("u", "undo", "Undo", "Give the run back the formula that it had before."),
        action("n", "next_class(1)", "Next class", "Of more than two classes, show the formulas for the next."),
        action("p", "next_class(-1)", "Previous class", "Show the formulas for the previous class.", show=False),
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
        needs = {"undo": any(search.chosen_by == "user" for search in searches), "next_class": len(searches) > 1}
        return needs.get(action, self._formula is not None)

    def action_next_class(self, direction: int) -> None:
        classes = self.report.data.classes or []
        at = classes.index(self._label or self.report.data.positive or "")
        self._label, self._has_front = classes[(at + direction) % len(classes)], False
        self.update()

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


class HowFewPane(ResultPane):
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
    parts: dict[str, RenderableType | None] = {
        "Cautions": bullets(cautions(report), look) if cautions(report) else None,
        "Held-out error": accuracy_view(report, look),
        "Which classes each driver separates": separations_view(report, look) if separations(report) else None,
        "The data": bullets(report.data.notes, look) if report.data.notes else None,
        "The command that repeats this run": Text(visible(report.command), look.palette.secondary, overflow="fold"),
    }
    blocks = ([Text(), Text(title, "bold"), part] for title, part in parts.items() if part is not None)
    return Group(*[piece for block in blocks for piece in block][1:])
