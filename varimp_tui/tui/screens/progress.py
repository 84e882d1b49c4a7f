"""The page that watches runs as they go."""

from itertools import cycle
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical

from varimp_tui.core.results.report import Report
from varimp_tui.runs.catalog import list_runs
from varimp_tui.runs.folder import RunFolder
from varimp_tui.tui.actions import action
from varimp_tui.tui.advice import in_app
from varimp_tui.tui.background import in_thread
from varimp_tui.tui.watching import Glimpse
from varimp_tui.tui.widgets.view import View
from varimp_tui.tui.workbench import WorkbenchPage, page_class
from varimp_tui.views.layout import lines as layout
from varimp_tui.views.layout.look import Look
from varimp_tui.views.page.terminal import drawing
from varimp_tui.views.result.front import front_chart
from varimp_tui.views.result.importance import side_by_side
from varimp_tui.views.result.progress import stages_view, workers_view
from varimp_tui.views.result.status import table_facts, unfinished

# From this width the workers stand beside the stages.
_BESIDE = 104
# The two charts take turns, since a repaint of both at once is too much for a slow link.
_SECONDS_BETWEEN_CHARTS = 1.0


def _work_view(seen: Glimpse, screen_height: int, look: Look) -> layout.View:
    stages, workers = stages_view(seen.progress, look), workers_view(seen.progress, look)

    def draw(width: int, height: int | None) -> layout.Lines:
        if width >= _BESIDE:
            left = width // 2
            return layout.beside(
                stages.lines(left), workers.lines(width - left - layout.GUTTER, screen_height // 3), left
            )
        return [*stages.lines(width), *workers.lines(width, screen_height // 5)]

    return layout.View(look, draw)


def _runs_line(runs: list[Glimpse], current: Glimpse, look: Look) -> Text:
    """The run in view comes first, so that it is never cut off."""
    at = runs.index(current)
    line = Text(no_wrap=True, overflow="ellipsis")
    for seen in [*runs[at:], *runs[:at]]:
        stages = seen.progress.stages
        done = sum(1.0 if stage.state == "done" else stage.done for stage in stages) / max(len(stages), 1)
        label = f"{layout.shorten(seen.report.data.target, 16)} {seen.folder.id[:4]} "
        label += f"{done:.0%}" if seen.running else seen.progress.status
        line.append(*((f"[{label}] ", f"bold {look.palette.accent}") if seen is current else (f" {label}  ", "")))
    return line


class ProgressScreen(WorkbenchPage):
    """A run is a process of its own: leave this page, or the app, and it goes on. The rankings and the Pareto front
    are the best so far. Stopping keeps them, and a stopped run can be resumed from the Runs page."""

    SECTION = "progress"
    BINDINGS: ClassVar[list[BindingType]] = [
        action("enter", "results", "Results", "See the results so far."),
        action("s", "stop", "Stop", "Stop the run, and keep what it has found."),
        action("tab,right,l,down,j", "switch(1)", "Next run", "Watch the next of the runs under way."),
        action("shift+tab,left,h,up,k", "switch(-1)", "Previous run", "Watch the previous run.", show=False),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._others = View(focus=False, id="others")
        self._work = View("Run", focus=False, id="work")
        self._rankings = View("Provisional ranking", fit=True, focus=False, id="rankings")
        self._front = View("Pareto front", fit=True, focus=False, id="live-front")
        self._watched: RunFolder | None = None
        self._drawn: dict[View, Report] = {}
        self._stopping: set[str] = set()

    def body(self) -> ComposeResult:
        with Vertical(classes="filled"):
            yield from (self._others, self._work, Horizontal(self._rankings, self._front))
        empty = View(focus=False, classes="empty")
        empty.say("No run is under way. Open a table with o, choose its target, and press r.")
        yield empty

    def on_mount(self) -> None:
        self.app.watcher.changed.subscribe(self, lambda _: self._update())
        charts = cycle([self._rankings, self._front])
        self.set_interval(_SECONDS_BETWEEN_CHARTS, lambda: self._draw(next(charts)))
        self.attempt(page_class, "results")

    def on_screen_resume(self) -> None:
        self._update()
        self.attempt(self._find_running, group="find")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "stop":
            return self._current is not None and self._current.running
        return len(self._runs) > 1 if action == "switch" else True

    def action_results(self) -> None:
        self.app.hold_keys(self.attempt(self.app.lead_to, "results"))

    def action_stop(self) -> None:
        async def stop(seen: Glimpse) -> None:
            await in_thread(seen.folder.request_stop)
            self._stopping.add(seen.folder.id)
            self._update()

        self.attempt(stop, self._current)

    def action_switch(self, direction: int) -> None:
        if self._current:
            runs = self._runs
            self.session.run = runs[(runs.index(self._current) + direction) % len(runs)].folder
            self._update()

    @property
    def _current(self) -> Glimpse | None:
        return self.app.watcher.runs.get(self.session.run.id) if self.session.run else None

    @property
    def _runs(self) -> list[Glimpse]:
        return [seen for seen in self.app.watcher.runs.values() if seen.running or seen is self._current]

    async def _find_running(self) -> None:
        """Those that were started elsewhere, or by an earlier app."""
        for folder in await in_thread(lambda: [run for run in list_runs() if run.status() == "running"]):
            if all(seen.folder != folder for seen in self._runs if seen.running):
                await self.app.watcher.follow(folder)
            if not (self._current and self._current.running):
                self.session.run = folder
        self._update()

    def _draw(self, chart: View) -> None:
        if self._current and self.is_active and self._drawn.get(chart) is not self._current.report:
            self._drawn[chart] = report = self._current.report
            chart.show(
                drawing(lambda: front_chart(report) if chart is self._front else [side_by_side(report, explains=False)])
            )

    def _update(self) -> None:
        seen, runs, height = self._current, self._runs, self.app.size.height
        self.set_class(seen is None, "-empty")
        if seen is None or not self.is_active:
            return
        report = seen.report
        self._others.display = len(runs) > 1
        self._others.show(lambda look: _runs_line(runs, seen, look))
        self._work.entitle(report.data.target, f"run {seen.folder.id}")
        self._work.show(lambda look: _work_view(seen, height, look))
        # A ranking may lead with stand-ins, so the drivers come first.
        is_choosing = any(stage.name == "drivers" and stage.state != "done" for stage in seen.progress.stages)
        self._rankings.visible = not (seen.running and is_choosing)
        self._front.display = "symbolic" in report.settings.get("methods", ())
        if not seen.running or seen.folder != self._watched:
            self._watched = seen.folder
            self._draw(self._rankings)
            self._draw(self._front)
        if not seen.running:
            self._stopping.discard(seen.folder.id)
        advice = "Stopping…" if seen.folder.id in self._stopping else "" if seen.running else "Press Enter for results."
        self.status.describe(" · ".join([*table_facts(report), seen.progress.status]), advice)
        if seen.progress.status in ("failed", "interrupted"):
            self.status.complain(in_app(unfinished(report)[0]))
        self.refresh_bindings()
