"""The terminal app. Its first screen is painted before NumPy, Polars, pydantic or plotext are imported."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any, ClassVar

from textual.binding import BindingType

from varimp_tui.core.errors import VarimpError
from varimp_tui.tui.actions import action
from varimp_tui.tui.background import imported, in_thread
from varimp_tui.tui.screens.open import OpenScreen
from varimp_tui.tui.watching import Glimpse
from varimp_tui.tui.widgets.bars import SECTIONS
from varimp_tui.tui.workbench import Workbench, page_class

if TYPE_CHECKING:
    from varimp_tui.core.settings.all import Settings
    from varimp_tui.data.dataset import Dataset


class VarimpApp(Workbench):
    BINDINGS: ClassVar[list[BindingType]] = [
        action("o", "browse", "Open", "Open a file or a built-in dataset."),
        *(
            action(str(number), f"go({section.name!r})", section.name.title(), section.help, show=False)
            for number, section in enumerate(SECTIONS, 1)
        ),
    ]

    def __init__(self, source: str | None = None, settings: Settings | None = None, ascii: bool = False) -> None:
        super().__init__(settings, ascii)
        self._source = source
        # The table and settings of the data in the inspector.
        self._inspected: tuple[str, Settings] | None = None

    def on_mount(self) -> None:
        self.install_screen(OpenScreen(self._source), "open")
        self.push_screen("open")
        self.watcher.ended.subscribe(self, self._run_ended)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return (
            not isinstance(self.screen, OpenScreen) if action == "browse" else super().check_action(action, parameters)
        )

    def action_go(self, name: str) -> None:
        if name != "inspector":
            self.page.attempt(self.go, "open" if name == "data" and self.session.opened is None else name)
        elif name != self.page.SECTION:
            self.action_inspect()

    def action_browse(self) -> None:
        self.action_go("open")

    def action_start(self) -> None:
        self.page.attempt(self.launch_opened)

    def action_inspect(self, formula: str | None = None) -> None:
        """Open the inspector on a formula: by default the chosen one of the run in view."""
        self.page.attempt(self._inspect, formula, group="inspect")

    def on_inspector_screen_evolve(self, message: Any) -> None:
        if self._inspected:
            source, settings = self._inspected
            methods = tuple(dict.fromkeys([*settings.methods, "symbolic"]))
            seeded = {**settings.model_dump(), "formula": (message.formula,), "methods": methods}
            self.page.attempt(lambda: self.launch(source, self.session.settings(seeded)))

    async def _inspect(self, formula: str | None) -> None:
        with self.page.status.busy("Opening the inspector…"):
            inspector = await page_class("inspector")
            data = await self._data_to_inspect()
        if formula is None and self.session.run:
            symbolic = self.watcher.runs[self.session.run.id].report.symbolic
            formula = symbolic.chosen.formula if symbolic else None
        await self.bring(inspector(formula or "", data))

    async def _data_to_inspect(self) -> Dataset | None:
        """That of the run in view, or else the open table if it has a target."""
        run, opened = self.session.run, self.session.opened
        self._inspected = None
        if run:
            await imported("varimp_tui.runs.storage")
            self._inspected = await in_thread(lambda: (run.manifest().source, run.settings()))
            return await in_thread(lambda: run.result().stored.data)
        if opened:
            launching, settings = await imported("varimp_tui.tui.launching"), self.session.settings()
            try:
                prepared = await in_thread(launching.prepared_for, opened.source, settings, opened)
            except VarimpError as error:
                if opened.target(settings):
                    self.notify(f"The inspector has no data. {error}", severity="warning")
            else:
                self._inspected = opened.source, settings
                return prepared.data
        return None

    def _run_ended(self, seen: Glimpse) -> None:
        in_view = self.session.run == seen.folder
        status = seen.progress.status
        if in_view and self.screen is self.page and self.page.SECTION == "progress":
            if status in ("finished", "stopped"):
                self.page.attempt(self.go, "results", True)
        elif not (in_view and self.page.SECTION == "results"):
            way = "Press 4 for its results." if in_view else "It is on the Runs page."
            self.notify(f"The run on {seen.report.data.target}: {status}. {way}")


def run_app(source: str | None, settings: Settings | None = None, ascii: bool = False) -> None:
    # While another thread computes, each of the UI thread's many system calls waits this long to go on.
    sys.setswitchinterval(0.001)
    app = VarimpApp(source, settings, ascii)
    app.run()
    if running := [run_id for run_id, seen in app.watcher.runs.items() if seen.running]:
        print("\n".join(f"Run {run_id} goes on. Follow it with: varimp watch {run_id}" for run_id in running))
    if app.return_code:
        sys.exit(app.return_code)
