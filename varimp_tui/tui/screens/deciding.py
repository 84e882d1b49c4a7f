"""What the Results page leads to: why an input matters, the next experiments, and the scores of a new file."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import PurePath
from typing import ClassVar

from textual.app import App, ComposeResult
from textual.binding import BindingType

from varimp_tui.api.checking import check
from varimp_tui.api.decisions import goal_of
from varimp_tui.api.prediction import predict_table
from varimp_tui.api.reasons import why
from varimp_tui.api.result import Result
from varimp_tui.api.suggestions import suggest
from varimp_tui.core.errors import NoIntervalError, UsageError
from varimp_tui.core.messages import joined
from varimp_tui.core.paths import typed_path
from varimp_tui.core.results.decisions import Why
from varimp_tui.core.results.effects import LEVEL
from varimp_tui.data.prepare.new_rows import NoTargetError
from varimp_tui.decisions.goal import Goal
from varimp_tui.tui.actions import action
from varimp_tui.tui.advice import in_app
from varimp_tui.tui.background import in_thread
from varimp_tui.tui.dialogs import Choice, PathPrompt, Prompt, pick
from varimp_tui.tui.screens.saving import ask_to_save
from varimp_tui.tui.widgets.view import Build, View
from varimp_tui.tui.workbench import WorkbenchPage
from varimp_tui.views.decisions.check import check_blocks
from varimp_tui.views.decisions.why import why_blocks
from varimp_tui.views.layout.lines import message
from varimp_tui.views.page.terminal import drawing
from varimp_tui.views.reports.delimited import csv_like, safe_csv


class FindingScreen(WorkbenchPage):
    """The answer to one question about the run. A 90% interval holds the true value nine times in ten."""

    SECTION = "results"
    BINDINGS: ClassVar[list[BindingType]] = [
        action("e", "save", "Save predictions", "Write the predictions and their intervals to a file.")
    ]

    def __init__(self, title: str, build: Build, save: Callable[[], None] | None = None) -> None:
        super().__init__()
        self._view, self._save = View(title), save
        self._view.show(build)

    def body(self) -> ComposeResult:
        yield self._view

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "save" or self._save is not None

    def action_save(self) -> None:
        if self._save:
            self._save()


def ask_why(app: App[None], result: Result) -> None:
    report = result.report
    verdict = report.verdict or {}
    names = list(dict.fromkeys([*report.drivers, *report.data.inputs]))

    choices = [Choice(name, verdict[name].role if name in verdict else "") for name in names]
    pick(app, "Why", choices, lambda at: show_why(app, result, names[at]))


def show_why(app: App[None], result: Result, name: str) -> None:
    app.push_screen(FindingScreen("Why", drawing(lambda: why_blocks(result.report, _why(result, name)))))


def _why(result: Result, name: str) -> Why:
    found = why(result, name)
    return found.model_copy(update={"reason": in_app(found.reason)})


def ask_for_experiments(app: App[None], result: Result, goal: Goal | None = None) -> None:
    made: list[str] = []

    async def choose(typed: str) -> None:
        if not typed.strip().isdecimal():
            raise UsageError("Type a whole number, such as 4.")
        table, notes = await in_thread(suggest, result, int(typed), goal or goal_of(result, None, None, (), False))
        app.notify(" ".join(notes), timeout=20)
        made.append(csv_like(result.stored.recipe, table))

    def save(answer: str | None) -> None:
        if answer is not None:
            ask_to_save(app, "Write the experiments to", "next-runs.csv", lambda: made[-1])

    hint = f"To {goal.in_full}." if goal else "To settle what is undecided. For a goal, ask in the profiler."
    app.push_screen(Prompt("How many experiments", "4", choose, hint, select=True), save)


def ask_for_new_rows(app: App[None], result: Result) -> None:
    """With the target they are checked. Their predictions can be written either way."""
    report, pages = result.report, list[FindingScreen]()

    def scored(file: str) -> tuple[Build, str]:
        try:
            table, notes = predict_table(result, file, interval=LEVEL)
        except NoIntervalError:
            table, notes = predict_table(result, file)
        try:
            found, course = check(result, file)
            found.warnings = [*map(in_app, found.warnings)]
            build: Build = drawing(check_blocks, report, found, course)
        except NoTargetError:
            said = [f"The file has no {report.data.target} to check against. Press e to write its predictions.", *notes]
            build = partial(message, in_app(joined(said)))
        return build, safe_csv(table.to_dict())

    async def score(typed: str) -> None:
        if not typed.strip():
            raise UsageError("Type the name of a file.")
        build, text = await in_thread(scored, file := str(typed_path(typed.strip())))
        name = f"{PurePath(file).stem}-predicted.csv"
        pages.append(
            FindingScreen(PurePath(file).name, build, partial(ask_to_save, app, "Export to", name, lambda: text, file))
        )

    def show(answer: str | None) -> None:
        if answer is not None:
            app.push_screen(pages[-1])

    app.push_screen(PathPrompt("Score a file", "", score, "New rows, with or without the target."), show)
