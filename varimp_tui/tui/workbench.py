"""The app as its pages know it: the session, the runs that are followed, and the ways from page to page."""

from __future__ import annotations

import asyncio
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from textual import getters
from textual.message import Message

from varimp_tui.core.errors import UsageError
from varimp_tui.tui.background import explained, imported, in_thread
from varimp_tui.tui.page import Page
from varimp_tui.tui.recent import remember_file
from varimp_tui.tui.session import Session
from varimp_tui.tui.shell import Shell
from varimp_tui.tui.watching import Watcher

if TYPE_CHECKING:
    from varimp_tui.core.settings.all import Settings
    from varimp_tui.runs.folder import RunFolder


async def page_class(name: str) -> Any:
    """`data` is `screens.data.DataScreen`. A page's module is imported only when it is needed."""
    return getattr(await imported(f"varimp_tui.tui.screens.{name}"), f"{name.title()}Screen")


@dataclass
class Inspect(Message):
    """Asks the app to open the inspector on a formula of the run in view; with none, as it was left."""

    formula: str | None
    # The class whose log-odds it gives; by default the positive one.
    label: str | None = None


@dataclass
class Choose(Message):
    """Asks the app to give the run in view a place on its front or a formula; with neither, the one it had before."""

    wanted: int | str | None
    label: str | None = None


class Workbench(Shell):
    def __init__(self, settings: Settings | None = None, ascii: bool = False) -> None:
        super().__init__(ascii)
        self.session = Session()
        self.watcher = Watcher(self)
        self._first_settings = settings
        self._has_settings = False
        self._moving = asyncio.Lock()
        self._launching = False
        # A page that was opened from one above it on the stack, and that one.
        self._way_back: tuple[Page, Page] | None = None

    @property
    def page(self) -> Page:
        """The page in view, or under the dialog that is."""
        return next(screen for screen in reversed(self.screen_stack) if isinstance(screen, Page))

    async def go(self, name: str, instead: bool = False) -> None:
        """Show a page, as it was left. Escape leads back to this one, unless the new one comes `instead` of it."""
        async with self._moving:
            await self.adopt_settings()
            if not self.is_screen_installed(name):
                self.install_screen((await page_class(name))(), name)
            await self.bring(self.get_screen(name, Page), instead)

    async def lead_to(self, name: str) -> None:
        """As `go`, but Escape leads back here even if that page was in view earlier."""
        origin = self.page
        await self.go(name)
        if origin not in self.screen_stack and self.is_screen_installed(origin):
            self._way_back = self.page, origin
            self.page.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return (action == "back" and self._way_back is not None) or super().check_action(action, parameters)

    async def action_back(self) -> None:
        if self._way_back and self._way_back[0] is self.screen:
            await self.bring(self._way_back[1])
        else:
            await super().action_back()

    async def bring(self, page: Page, instead: bool = False) -> None:
        if self._way_back and (instead or page in self.screen_stack or page is self._way_back[1]):
            self._way_back = None
        with self.batch_update():
            if page in self.screen_stack:
                while self.screen is not page:
                    await self.pop_screen()
                return
            while self.screen is not self.page:
                await self.pop_screen()
            await (self.switch_screen(page) if instead else self.push_screen(page))

    async def open_table(self, source: str) -> None:
        """Read `source`, or read it again with the present settings. If that fails, the last table stays."""
        await self.adopt_settings()
        reader = (await imported("varimp_tui.tui.opened")).Opened
        last = self.session.opened
        is_new = last is None or last.source != source
        changes = last.left_behind(self.session.settings()) if last and is_new else {}
        self.session.opened = await in_thread(reader.read, source, self.session.settings(changes))
        self.session.change(changes)
        if is_new:
            self.session.run = None
        await in_thread(remember_file, Path(source))

    async def open_table_of(self, run: RunFolder) -> None:
        """With the run's settings, unless it is open already."""
        source, opened = await in_thread(run.source), self.session.opened
        if opened is None or opened.source != source:
            launching, settings = await imported("varimp_tui.tui.launching"), await in_thread(run.settings)
            self.session.opened = await in_thread(launching.reopened, source, settings)
            self.session.given = {}
            self.session.change(settings.model_dump())

    async def launch(self, source: str, settings: Settings) -> None:
        """Start a run and watch it. A key that is held down starts only one."""
        if self._launching:
            return
        self._launching, page = True, self.page
        try:
            with page.status.busy("Starting the run…"):
                launching = await imported("varimp_tui.tui.launching")
                await self.show_run(await in_thread(launching.launch, source, settings, self.session.opened))
        finally:
            self._launching = False

    async def launch_opened(self) -> None:
        opened, settings = self.session.opened, self.session.settings()
        if opened is None:
            raise UsageError("There is no table to run on. Press o to open one.")
        if not settings.target and not opened.table.target:
            raise UsageError("First choose the column to explain: on the Data page, move to it and press Enter.")
        await self.launch(opened.source, settings)

    async def show_run(self, folder: RunFolder) -> None:
        """Its progress if it is running, else its results."""
        await self.watcher.follow(folder)
        self.session.run = folder
        seen = self.watcher.runs[folder.id]
        # The page may be in view already, with another run.
        self.watcher.changed.publish(seen)
        await self.lead_to("progress" if seen.running else "results")
        # It may have ended while its page was on the way.
        if seen.running and self.watcher.runs[folder.id].progress.status == "finished":
            await self.go("results", instead=self.page.SECTION == "progress")

    async def adopt_settings(self) -> None:
        """Those of the command line or else the environment. Not done at the start, since it needs pydantic."""
        if not self._has_settings:
            sources = await imported("varimp_tui.core.settings.sources")
            try:
                self.session.given = sources.changed(
                    self._first_settings or await in_thread(sources.gather_settings, {})
                )
            except UsageError as error:
                self.notify(f"{explained(error)} The defaults are used.", severity="warning", timeout=12)
            self._has_settings = True


class WorkbenchPage(Page):
    app = getters.app(Workbench)

    @property
    def session(self) -> Session:
        return self.app.session
