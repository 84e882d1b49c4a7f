"""The page of stored runs."""

import asyncio
import shlex
from functools import partial
from typing import ClassVar, NamedTuple

from rich.console import RenderableType
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType

from varimp_tui.core.errors import UsageError
from varimp_tui.core.settings.all import flag
from varimp_tui.core.settings.sources import flags_of
from varimp_tui.core.text import count
from varimp_tui.runs.catalog import list_runs, remove_run
from varimp_tui.runs.folder import RunFolder, Summary
from varimp_tui.runs.resume import resume
from varimp_tui.tui.actions import action
from varimp_tui.tui.background import in_thread
from varimp_tui.tui.dialogs import Choice, Prompt, Question, pick
from varimp_tui.tui.form import as_text
from varimp_tui.tui.widgets.rows import Column, Rows
from varimp_tui.tui.widgets.view import View
from varimp_tui.tui.workbench import WorkbenchPage
from varimp_tui.views.layout.look import Look
from varimp_tui.views.page.terminal import drawing, summary_view
from varimp_tui.views.reports.wording import in_report
from varimp_tui.views.result.answer_page import answer_blocks, titled
from varimp_tui.views.result.comparison import comparison_blocks
from varimp_tui.views.result.status import source_name

_STATUS_COLORS = {"finished": "success", "running": "accent", "stopped": "warning"}
_SECONDS_BETWEEN_LOOKS = 2


class Stored(NamedTuple):
    folder: RunFolder
    summary: Summary

    @property
    def about(self) -> str:
        return f"{self.summary.target} in {source_name(self.summary.source)}, {self.summary.created:%Y-%m-%d %H:%M}"

    @property
    def flags(self) -> str:
        return shlex.join(flags_of(self.summary.settings))

    def beside(self, other: "Stored") -> str:
        """What tells it from the other: on one table, its settings."""
        if self.summary.source != other.summary.source or "unreadable" in (self.summary.status, other.summary.status):
            return self.about
        own, theirs = self.folder.settings(), other.folder.settings()
        differing = (
            f"{flag(name)[2:]} {as_text(name, value) or '-'}" for name, value in own if value != getattr(theirs, name)
        )
        return f"{self.summary.created:%d %b %H:%M}, {'; '.join(differing) or 'the same settings'}"


def _answer(folder: RunFolder, look: Look) -> RenderableType:
    report = folder.report()
    return summary_view(titled(report, answer_blocks(report, in_report)), look)


class ComparisonScreen(WorkbenchPage):
    """Two runs side by side: the settings that differ, their errors and formulas, and their rankings."""

    SECTION = "runs"

    def __init__(self, first: RunFolder, second: RunFolder) -> None:
        super().__init__()
        self._folders = first, second

    def body(self) -> ComposeResult:
        first, second = self._folders
        view = View("Two runs compared")
        view.show(drawing(lambda: comparison_blocks(first.report(), second.report())))
        yield view


class RunsScreen(WorkbenchPage):
    """Every stored run, newest first, whether it was started here or by varimp run. Opening a run that is still going
    watches it. Resuming goes on with a stopped run, or gives a finished one a longer search."""

    SECTION = "runs"
    BINDINGS: ClassVar[list[BindingType]] = [
        action("enter", "open", "Show", "Show the run's results, or watch it if it is running."),
        action("r", "resume", "Resume", "Go on with a stopped run, or search longer in a finished one."),
        action("s", "stop", "Stop", "Stop the run, and keep what it has found."),
        action("c", "compare", "Compare", "Set the run beside another."),
        action("d,delete", "delete", "Delete", "Delete the run, after asking."),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._runs: list[Stored] | None = None
        # Or a slow look could see a run half deleted, and be shown after the look that follows the deletion.
        self._looking = asyncio.Lock()
        self._rows: Rows[Stored] = Rows(
            [
                Column("Run", lambda run: run.summary.name or run.summary.id, 8, 16, muted=True),
                Column("Status", self._status_of, 11),
                Column("Target", lambda run: run.summary.target, 12, 28),
                Column("Table", lambda run: source_name(run.summary.source), 12, 28),
                Column("Started", lambda run: f"{run.summary.created:%d %b %H:%M}", 12, muted=True),
                Column("Outcome", lambda run: run.summary.outcome or "", 7, 12),
                Column("Settings", lambda run: run.flags, 8, 60, muted=True),
            ],
            "Runs",
            empty="There are no runs yet. Open a table with o, choose its target, and press r.",
            id="runs",
        )
        self._preview = View("Answer", fit=True, focus=False, id="preview")

    def body(self) -> ComposeResult:
        yield from (self._rows, self._preview)

    def on_mount(self) -> None:
        self.set_interval(_SECONDS_BETWEEN_LOOKS, self._look_again)

    def on_screen_resume(self) -> None:
        # The next key must not act on a list that is out of date.
        self.app.hold_keys(self.attempt(self._list, group="list"))

    def on_rows_moved(self) -> None:
        run = self._rows.current
        self._preview.display = run is not None
        self._preview.show(lambda look: _answer(run.folder, look) if run else "")
        self._describe()
        self.refresh_bindings()

    def _describe(self) -> None:
        """With the settings of the run under the cursor, which a narrow list has no room for."""
        runs, current = self._runs or [], self._rows.current
        going = sum(run.summary.status == "running" for run in runs)
        facts = [count(len(runs), "run") + f", {going} running" * bool(going), current.flags if current else ""]
        self.status.describe(" · ".join(filter(None, facts)))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        run = self._rows.current
        running = run is not None and run.summary.status == "running"
        applies = {"open": True, "stop": running, "resume": not running, "delete": not running}
        applies["compare"] = len(self._rows.items) > 1
        return action not in applies or (run is not None and applies[action])

    def action_open(self) -> None:
        self.attempt(self.app.show_run, self._run.folder)

    def action_stop(self) -> None:
        self.attempt(in_thread, self._run.folder.request_stop)
        self.app.notify(f"Run {self._run.folder.id} was asked to stop.")

    def action_resume(self) -> None:
        self.attempt(self._ask_for_more if self._run.summary.status == "finished" else self._resume, self._run.folder)

    def action_compare(self) -> None:
        first = self._run
        others = [run for run in self._runs or [] if run is not first]

        def compare(index: int) -> None:
            self.app.push_screen(ComparisonScreen(first.folder, others[index].folder))

        async def ask() -> None:
            choices = await in_thread(
                lambda: [Choice(run.summary.name or run.folder.id, run.beside(first)) for run in others]
            )
            pick(self.app, f"Compare {first.folder.id} with", choices, compare)

        self.app.hold_keys(self.attempt(ask))

    def action_delete(self) -> None:
        run = self._run

        def answered(yes: bool | None) -> None:
            if yes:
                self.attempt(self._delete, run.folder)

        question = f"Delete run {run.folder.id} ({run.about})? It cannot be brought back."
        self.app.push_screen(Question("Delete", question), answered)

    @property
    def _run(self) -> Stored:
        assert self._rows.current is not None, "The actions apply only to a run."
        return self._rows.current

    def _status_of(self, run: Stored) -> Text:
        status = run.summary.status
        return Text(status, getattr(self.app.look.palette, _STATUS_COLORS.get(status, "error")))

    def _look_again(self) -> None:
        if self.is_active and any(run.summary.status == "running" for run in self._runs or []):
            self.attempt(self._list, group="list")

    async def _list(self) -> None:
        async with self._looking:
            runs = await in_thread(lambda: [Stored(folder, folder.summary()) for folder in list_runs()])
        if runs != self._runs:
            is_new = len(runs) > len(self._runs or ()) and self.session.run
            wanted = self.session.run if is_new else self._rows.current and self._rows.current.folder
            self._runs = runs
            self._rows.fill(runs, next((at for at, run in enumerate(runs) if run.folder == wanted), None))
        self._describe()

    async def _resume(self, folder: RunFolder) -> None:
        await in_thread(resume, folder)
        await self.app.show_run(folder)

    async def _ask_for_more(self, folder: RunFolder) -> None:
        symbolic = (await in_thread(folder.report)).symbolic
        if symbolic is None:
            raise UsageError("This run is finished, and has no symbolic search to make longer.")

        def answered(total: str | None) -> None:
            if total is not None:
                self.attempt(self.app.show_run, folder)

        async def extend(total: str) -> None:
            await in_thread(partial(resume, folder, {"cascades": total}))

        hint = f"The search has run {count(symbolic.cascades, 'cascade')} of work. Give the new total."
        self.app.push_screen(Prompt("Cascades", str(2 * symbolic.cascades), extend, hint), answered)

    async def _delete(self, folder: RunFolder) -> None:
        async with self._looking:
            await in_thread(remove_run, folder)
        self.app.watcher.runs.pop(folder.id, None)
        if self.session.run == folder:
            self.session.run = None
        await self._list()
