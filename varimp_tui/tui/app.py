"""The terminal app. Its first screen is painted before NumPy, Polars, pydantic or plotext are imported."""

from __future__ import annotations

import gc
import sys
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from textual.binding import BindingType

from varimp_tui.core.text import visible
from varimp_tui.runs.standby import standing_by
from varimp_tui.tui.actions import action
from varimp_tui.tui.background import imported, in_thread
from varimp_tui.tui.screens.open import OpenScreen
from varimp_tui.tui.terminal import read_keys_as_typed
from varimp_tui.tui.watching import Glimpse
from varimp_tui.tui.widgets.bars import SECTIONS
from varimp_tui.tui.workbench import Choose, Inspect, Workbench, page_class

if TYPE_CHECKING:
    from varimp_tui.core.settings.all import Settings
    from varimp_tui.runs.folder import RunFolder
    from varimp_tui.tui.inspecting import Subject
    from varimp_tui.tui.screens.inspector import InspectorScreen


class Inspection(NamedTuple):
    page: InspectorScreen
    subject: Subject | None
    # The run, or the table and settings, that the subject came from.
    basis: object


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
        self._inspection: Inspection | None = None

    def on_mount(self) -> None:
        self.install_screen(OpenScreen(self._source), "open")
        self.push_screen("open")
        self.watcher.ended.subscribe(self, self._run_ended)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "browse":
            return not isinstance(self.screen, OpenScreen)
        return super().check_action(action, parameters)

    def action_go(self, name: str) -> None:
        if name == "data" and self.session.opened is None:
            name = "open"
        if name != "inspector":
            self.hold_keys(self.page.attempt(self.go, name))
        elif name != self.page.SECTION:
            self.on_inspect(Inspect(None))

    def action_browse(self) -> None:
        self.action_go("open")

    def action_start(self) -> None:
        self.page.attempt(self.launch_opened)

    def on_inspect(self, message: Inspect) -> None:
        self.hold_keys(self.page.attempt(self._inspect, message.formula, message.label, group="inspect"))

    def on_choose(self, message: Choose) -> None:
        async def choose(folder: RunFolder) -> None:
            choice = await imported("varimp_tui.api.choice")
            with self.page.status.busy("Changing the run's formula…"):
                if message.wanted is None:
                    notes = await in_thread(choice.undo_choice, folder) or []
                else:
                    notes = await in_thread(choice.choose, folder, message.wanted, message.label)
                await self.watcher.follow(folder)
            self.watcher.changed.publish(seen := self.watcher.runs[folder.id])
            if symbolic := seen.report.for_class(message.label).symbolic:
                self.notify(" ".join([f"The run's formula is now {visible(symbolic.chosen.formula)}.", *notes]))

        if self.session.run is None:
            self.page.status.complain("There is no run in view to give a formula to.")
        else:
            self.hold_keys(self.page.attempt(choose, self.session.run))

    def on_inspector_screen_evolve(self, message: InspectorScreen.Evolve) -> None:
        async def evolve(subject: Subject) -> None:
            await self.launch(subject.source(), subject.seeded_with(message.formula))

        if self._inspection and self._inspection.subject:
            self.page.attempt(evolve, self._inspection.subject)

    async def _inspect(self, formula: str | None, label: str | None) -> None:
        """Unless there is a new formula or new data, the inspector comes back as it was left."""
        session, last = self.session, self._inspection
        basis = session.run or (session.opened, session.given)
        if last and last.basis == basis and formula is None:
            await self.bring(last.page)
            return
        with self.page.status.busy("Opening the inspector…"):
            await self.adopt_settings()
            inspector, inspecting = await page_class("inspector"), await imported("varimp_tui.tui.inspecting")
            subject = await in_thread(inspecting.subject_of, session.run, session.opened, session.settings(), label)
        page = (
            inspector(formula or subject.formula, subject.data, subject.loss, subject.recipe)
            if subject
            else inspector()
        )
        self.install_screen(page, f"inspector {id(page)}")
        self._inspection = Inspection(page, subject, basis)
        await self.bring(page)
        if last and last.page not in self.screen_stack:
            self.uninstall_screen(last.page)
            await last.page.remove()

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
    # A full collection stops everything for some tenths of a second, so let it be rare.
    gc.set_threshold(20_000, 10, 50)
    read_keys_as_typed()
    app = VarimpApp(source, settings, ascii)
    # The engines load, or compile, while the user chooses a table and a target.
    with standing_by(detached=True):
        app.run()
    if running := [run_id for run_id, seen in app.watcher.runs.items() if seen.running]:
        print("\n".join(f"Run {run_id} goes on. Follow it with: varimp watch {run_id}" for run_id in running))
    if app.return_code:
        sys.exit(app.return_code)
