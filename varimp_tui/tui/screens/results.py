"""The page that shows what a run found."""

from asyncio import shield
from collections.abc import Sequence
from functools import partial
from pathlib import PurePath
from typing import Any, ClassVar

from textual.binding import BindingType

from varimp_tui.api.result import Result
from varimp_tui.core.settings.all import make_settings
from varimp_tui.data.table import Table
from varimp_tui.runs.catalog import list_runs
from varimp_tui.runs.data import StoredRun
from varimp_tui.runs.folder import RunFolder
from varimp_tui.tui.actions import action
from varimp_tui.tui.advice import in_app
from varimp_tui.tui.background import imported, in_thread
from varimp_tui.tui.dialogs import Choice, pick
from varimp_tui.tui.panes.effects import EffectsPane
from varimp_tui.tui.panes.findings import AnswerPane, FormulasPane, RunNotesPane, SubsetsPane, VerdictPane
from varimp_tui.tui.panes.measures import MeasuresPane
from varimp_tui.tui.panes.models import FitPane, TreePane
from varimp_tui.tui.panes.row import RowPane
from varimp_tui.tui.panes.shown import AskWhy, OpenProfiler, Rerun, Shown
from varimp_tui.tui.remedies import AdvisedPage, remedied, remedy_keys
from varimp_tui.tui.screens.saving import ask_to_save
from varimp_tui.tui.widgets.tabs import Tabs
from varimp_tui.tui.widgets.view import View
from varimp_tui.tui.workbench import Inspect
from varimp_tui.views.reports.formats import FORMATS, REPORTS, export
from varimp_tui.views.result.status import table_facts, unfinished

_PANES = {
    "Answer": AnswerPane,
    "Verdict": VerdictPane,
    "Effects": EffectsPane,
    "Explain": RowPane,
    "Measures": MeasuresPane,
    "Formulas": FormulasPane,
    "Subsets": SubsetsPane,
    "Fit": FitPane,
    "Tree": TreePane,
    "Notes": RunNotesPane,
}
# Settings that name or count the inputs, and may not fit the drivers alone.
_FOR_ALL_INPUTS = ("exclude", "formula", "shuffle_group", "candidates")


class ResultsScreen(AdvisedPage):
    """The answer comes first, and the other views hold the evidence. A driver is needed to predict the target. A
    stand-in predicts it only because it follows a driver. Noise shows no effect. For an undecided input, more rows
    are needed to tell. On the answer, Enter explains how sure each driver is. Errors are measured on rows that a model
    was not fitted to, unless they say otherwise. If a warning names a key, that key takes its advice and runs again."""

    SECTION = "results"
    BINDINGS: ClassVar[list[BindingType]] = [
        action("e", "export", "Export", "Write a report, a table or the formula to a file."),
        action("b", "profile", "Tune", "Open the profiler, to move the settings and find the best."),
        action("w", "decide('ask_why')", "Why", "Say what one input does, driver or not."),
        action("s", "decide('ask_for_new_rows')", "Score", "Predict the rows of a file, and check the run on them."),
        action(
            "x", "decide('ask_for_experiments')", "Trials", "Write the experiments that would settle what is undecided."
        ),
        *remedy_keys(reruns=True),
        action("m", "measures", "Measures", "Show the importance measures, each with what it means."),
        action("i", "inspect", "Inspect", "Open the chosen formula in the inspector."),
        action("d", "drivers_only", "Rerun on drivers", "Run again with only the drivers as inputs."),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._shown: Shown | None = None

    def on_mount(self) -> None:
        self.app.watcher.changed.subscribe(self, lambda _: self._changed())

    def on_screen_resume(self) -> None:
        self._changed()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        report = self._shown.result.report if self._shown else None
        needs: dict[str, object] = {
            "drivers_only": report and report.drivers,
            "decide": report and report.verdict if parameters != ("ask_for_new_rows",) else report,
            "profile": report and (report.drivers if report.verdict else report.forest),
            "export": report,
            "inspect": report and report.symbolic,
            "measures": report,
        }
        if action == "go_to_line":
            return bool(self.lines())
        return bool(needs[action]) if action in needs else super().check_action(action, parameters)

    def messages(self) -> Sequence[str]:
        return [*report.warnings, *report.data.notes] if (report := self._shown and self._shown.result.report) else ()

    async def table(self) -> Table:
        assert self._shown is not None, "Only a run's messages lead here."
        await self.app.open_table_of(self._shown.folder)
        assert self.session.opened is not None
        return self.session.opened.table

    async def take(self, name: str, values: Sequence[Any]) -> None:
        """Run again. The open table, if it is the run's, keeps the change for later runs."""
        if self._shown:
            old, source = await in_thread(self._shown.folder.settings), await in_thread(self._shown.folder.source)
            await self.app.launch(source, make_settings(old.model_dump() | remedied(old, name, values)))
            if self.session.opened and self.session.opened.source == source:
                self.session.change(remedied(self.session.settings(), name, values))

    async def action_measures(self) -> None:
        await self.query_one(Tabs).show("Measures")

    def action_drivers_only(self) -> None:
        async def run_again(shown: Shown) -> None:
            report, old = shown.result.report, await in_thread(shown.folder.settings)
            kept = {name: value for name, value in old.model_dump().items() if name not in _FOR_ALL_INPUTS}
            required = [name for name in old.require if name in report.drivers]
            settings = make_settings(kept | {"inputs": report.drivers, "require": required})
            await self.app.launch(await in_thread(shown.folder.source), settings)

        self.attempt(run_again, self._shown)

    def action_decide(self, question: str, *about: str) -> None:
        async def ask(shown: Shown) -> None:
            getattr(await imported("varimp_tui.tui.screens.deciding"), question)(self.app, shown.result, *about)

        self.app.hold_keys(self.attempt(ask, self._shown))

    def action_profile(self, row: int | None = None, name: str = "") -> None:
        async def show(result: Result) -> None:
            with self.status.busy("Opening the profiler…"):
                module = await imported("varimp_tui.tui.screens.profiler")
                profiler = await in_thread(module.profiler_of, result)
            await self.app.push_screen(module.ProfilerScreen(result, profiler, row, name))

        if self._shown:
            self.app.hold_keys(self.attempt(show, self._shown.result))

    def on_open_profiler(self, message: OpenProfiler) -> None:
        self.action_profile(message.row, message.name)

    def on_ask_why(self, message: AskWhy) -> None:
        self.action_decide("show_why", message.name)

    def on_rerun(self, message: Rerun) -> None:
        self.attempt(self.take, "column", [message.column])

    def action_inspect(self) -> None:
        if self._shown and self._shown.result.formula:
            self.post_message(Inspect(self._shown.result.formula))

    def action_export(self) -> None:
        if self._shown is None:
            return
        result = self._shown.result
        stem = f"{PurePath(result.report.data.source).stem.strip('-') or 'run'}-{result.report.id}"
        offers = [(name, False) for name in FORMATS] + [(name, True) for name in REPORTS]

        def ask(index: int) -> None:
            name, rows = offers[index]
            suggestion = stem + "-reduced" * (name == "table") + "-rows" * rows + FORMATS[name].suffix
            ask_to_save(self.app, "Export to", suggestion, partial(export, result, name, rows))

        with_rows = "The report, with single rows' values"
        choices = [
            Choice(f"{name} with rows", with_rows) if rows else Choice(name, FORMATS[name].title)
            for name, rows in offers
        ]
        pick(self.app, "Export", choices, ask)

    def _changed(self) -> None:
        if self.is_active:
            self.attempt(self._update, group="update")

    async def _update(self) -> None:
        folder = self.session.run or await self._latest()
        if folder is None:
            self._shown, empty = None, View(focus=False)
            await shield(self.replace_body(empty))
            empty.say("There are no results yet. Open a table with o, choose its target, and press r.")
            self.status.describe("")
            return
        report, last = self.app.watcher.runs[folder.id].report, self._shown
        if last is None or last.folder != folder:
            self._shown = shown = Shown(folder, Result(report, StoredRun(folder)))
            await shield(self.replace_body(Tabs({name: partial(kind, shown) for name, kind in _PANES.items()})))
        elif last.result.report is not report:
            last.result = Result(report, StoredRun(folder))
            for tabs in self.query(Tabs):
                tabs.update()
        facts = [report.data.target, *table_facts(report), f"run {report.settings.get('name') or folder.id}"]
        self.status.describe(" · ".join(facts), "" if report.status == "finished" else f"Partial: {report.status}.")
        if report.error:
            self.status.complain(in_app(unfinished(report)[0]))
        self.refresh_bindings()

    async def _latest(self) -> RunFolder | None:
        for folder in (await in_thread(list_runs))[:1]:
            await self.app.watcher.follow(folder)
            self.session.run = folder
        return self.session.run
