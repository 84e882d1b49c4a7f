"""Keys that arrive together, as they do over a slow link, take effect one after another."""

import asyncio
import time
from contextlib import suppress

from textual import events
from textual.app import App
from textual.dom import DOMNode
from textual.worker import Worker

# A widget that is being removed never answers.
_PATIENCE = 0.5
_PAGE_PATIENCE = 3


class OrderedKeys(App[None]):
    """Textual sends each key at once to the focused widget, though the key before may be about to move the focus.

    So `/gdp` typed ahead would lose its letters. Here a key waits until the last one has been handled.
    """

    def __init__(self) -> None:
        super().__init__()
        self._typed: asyncio.Queue[events.Event] = asyncio.Queue()
        self._awaited: Worker[None] | None = None

    def on_mount(self) -> None:
        self._passing = asyncio.create_task(self._pass_keys())

    def on_unmount(self) -> None:
        self._passing.cancel()

    def hold_keys(self, worker: Worker[None]) -> None:
        """Let the next key wait for the worker, which is about to show the page that the key is meant for."""
        self._awaited = worker

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self._typed.put_nowait(event)
        else:
            await super().on_event(event)

    async def _pass_keys(self) -> None:
        while True:
            key = await self._typed.get()
            if self._awaited is not None:
                await self._page_shown(self._awaited)
            self.call_later(super().on_event, key)
            await self._caught_up(self)
            # Once for the key to rise to its binding, and once for the messages that this sends.
            for _ in range(2):
                for node in (self.focused or self.screen).ancestors_with_self:
                    await self._caught_up(node)

    async def _page_shown(self, worker: Worker[None]) -> None:
        deadline = time.monotonic() + _PAGE_PATIENCE
        while not worker.is_finished and time.monotonic() < deadline:
            await asyncio.sleep(0.01)
        self._awaited = None
        await self._caught_up(self.screen)

    async def _caught_up(self, node: DOMNode) -> None:
        done = asyncio.Event()
        if node.call_later(done.set):
            with suppress(TimeoutError):
                await asyncio.wait_for(done.wait(), _PATIENCE)
