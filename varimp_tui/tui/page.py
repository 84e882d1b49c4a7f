"""What every full screen of the app shares."""

from collections.abc import Awaitable, Callable
from typing import Any, ClassVar

from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.screen import Screen
from textual.widget import Widget
from textual.worker import Worker

from varimp_tui.tui.background import explained
from varimp_tui.tui.widgets.bars import KeyBar, SectionBar, StatusBar
from varimp_tui.tui.widgets.field import Field


class Page(Screen[None]):
    """A subclass gives `SECTION`, and `body` or calls to `replace_body`. Its docstring opens its help."""

    SECTION: ClassVar[str] = ""

    def __init__(self) -> None:
        super().__init__()
        self.status = StatusBar()
        self._body = Vertical(id="body")

    def compose(self) -> ComposeResult:
        yield SectionBar(self.SECTION)
        with self._body:
            yield from self.body()
        yield self.status
        yield KeyBar()

    def body(self) -> ComposeResult:
        return ()

    async def replace_body(self, widget: Widget) -> None:
        async with self._body.batch():
            await self._body.remove_children()
            await self._body.mount(widget)

    def on_key(self, event: events.Key) -> None:
        # A complaint about what is being typed stays while it is put right.
        if event.key == "enter" or not isinstance(self.focused, Field):
            self.status.complain("")

    def attempt(self, job: Callable[..., Awaitable[object]], *arguments: Any, group: str = "") -> Worker[None]:
        """Do `job` while keys go on being answered; if it fails, say why here. A later job of a group ends the last."""

        async def guarded() -> None:
            try:
                await job(*arguments)
            except Exception as error:
                self.status.complain(explained(error))

        # The app owns the worker, since a job may outlast the page by leading away from it.
        return self.app.run_worker(guarded, group=f"{id(self)} {group}", exclusive=bool(group))
