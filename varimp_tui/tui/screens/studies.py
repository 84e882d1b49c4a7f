"""The page of studies: grids of many runs."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType

from varimp_tui.core.results.study import StudyReport
from varimp_tui.core.text import count
from varimp_tui.studies.catalog import STUDIES
from varimp_tui.studies.folder import NOT_STARTED, StudyFolder
from varimp_tui.studies.launch import open_study, start_study
from varimp_tui.tui.actions import action
from varimp_tui.tui.advice import in_study
from varimp_tui.tui.background import in_thread
from varimp_tui.tui.dialogs import PathPrompt
from varimp_tui.tui.widgets.rows import Column, Rows
from varimp_tui.tui.widgets.view import View
from varimp_tui.tui.workbench import WorkbenchPage
from varimp_tui.views.studies import study_view

_SECONDS_BETWEEN_LOOKS = 1
_LONGEST_TITLE = max(len(study.title) for study in STUDIES.values())


def _started_studies() -> dict[str, StudyReport]:
    """Of the built-in studies that need no file."""
    reports = {name: open_study(name).report() for name, study in STUDIES.items() if not study.needs_file}
    return {name: report for name, report in reports.items() if report.status != NOT_STARTED}


class StudyScreen(WorkbenchPage):
    """A study is a process of its own, and goes on if you leave. Starting it again skips the runs that are done."""

    SECTION = "studies"
    BINDINGS: ClassVar[list[BindingType]] = [
        action("r", "start", "Start", "Start the study, or resume it."),
        action("s", "stop", "Stop", "Stop the study, and keep the runs that are done."),
    ]

    def __init__(self, folder: StudyFolder) -> None:
        super().__init__()
        self._folder = folder
        self._view = View(folder.id)
        self._report: StudyReport | None = None

    def body(self) -> ComposeResult:
        yield self._view

    def on_mount(self) -> None:
        self.attempt(self._look, group="look")
        self.set_interval(_SECONDS_BETWEEN_LOOKS, self._look_again)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return {"start": not self._is_going, "stop": self._is_going}.get(action, True)

    def action_start(self) -> None:
        async def start() -> None:
            await in_thread(start_study, self._folder)
            await self._look()

        self.attempt(start)

    def action_stop(self) -> None:
        self.attempt(in_thread, self._folder.request_stop)
        self.app.notify("The study was asked to stop.")

    @property
    def _is_going(self) -> bool:
        return self._report is not None and self._report.status == "running"

    def _look_again(self) -> None:
        if self._is_going:
            self.attempt(self._look, group="look")

    async def _look(self) -> None:
        report = await in_thread(self._folder.report)
        if report.status == NOT_STARTED:
            self._view.say(f"This study of {count(report.total, 'run')} is not yet started. Press r to start it.")
        elif report != self._report:
            self._view.show(lambda look: study_view(report, look, in_study))
        self._report = report
        unfinished = report.status not in (NOT_STARTED, "running", "finished")
        self.status.describe(f"{report.title} · {report.status}", "Press r to resume." * unfinished)
        self.refresh_bindings()


class StudiesScreen(WorkbenchPage):
    """A study runs a grid of datasets, targets, settings and seeds, and sets the results in one table. The built-in
    ones repeat the experiments of Minnebo and Stijven's thesis. Write your own as a TOML plan."""

    SECTION = "studies"
    BINDINGS: ClassVar[list[BindingType]] = [
        action("enter", "open", "Show", "Open the study under the cursor, to start it or see its table."),
        action("p", "plan", "Own plan", "Open a study from a plan of your own."),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._rows: Rows[str] = Rows(
            [
                Column("Study", str, max(map(len, STUDIES))),
                Column("Reproduces", lambda name: STUDIES[name].title, 30, _LONGEST_TITLE),
                Column("Status", self._status_of, 12, muted=True),
            ],
            "Studies",
            id="studies",
        )
        self._preview = View("Table", focus=False)
        self._started: dict[str, StudyReport] = {}

    def body(self) -> ComposeResult:
        yield from (self._rows, self._preview)

    def on_mount(self) -> None:
        self._rows.fill(list(STUDIES))
        self.status.describe("The thesis's experiments, repeated.")

    def on_screen_resume(self) -> None:
        async def look() -> None:
            self._started = await in_thread(_started_studies)
            self._rows.fill(list(STUDIES))

        self.attempt(look, group="look")

    def on_rows_moved(self) -> None:
        name = self._rows.current or ""
        if report := self._started.get(name):
            self._preview.show(lambda look: study_view(report, look, in_study))
        elif needed := STUDIES[name].needs_file:
            self._preview.say(f"This study runs on {needed}. Press Enter to give the file.")
        else:
            self._preview.say("This study has not been run. Press Enter to open it.")

    def action_open(self) -> None:
        name = self._rows.current or ""
        if needed := STUDIES[name].needs_file:
            source = self.session.opened.source if self.session.opened else ""
            self._ask("File", source, f"This study runs on {needed}.", name)
        else:
            self.attempt(self._open, name)

    def action_plan(self) -> None:
        self._ask("Plan", "plan.toml", "A TOML file. The manual's page on studies has one to start from.", None)

    def _status_of(self, name: str) -> str:
        return self._started[name].status if name in self._started else "needs a file" * bool(STUDIES[name].needs_file)

    async def _open(self, name: str) -> None:
        await self.app.bring(StudyScreen(await in_thread(open_study, name)))

    def _ask(self, title: str, suggestion: str, hint: str, study: str | None) -> None:
        """For the file of a built-in `study`, or else for a plan."""
        found: list[StudyFolder] = []

        async def check(path: str) -> None:
            found.append(await in_thread(open_study, *((study, path) if study else (path,))))

        def answered(path: str | None) -> None:
            if path is not None:
                self.app.push_screen(StudyScreen(found[-1]))

        self.app.push_screen(PathPrompt(title, suggestion, check, hint), answered)
