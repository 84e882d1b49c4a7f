"""Keys that arrive together, as they do over a slow link, take effect one after another."""

import asyncio
from contextlib import suppress

from textual import events
from textual.app import App
from textual.dom import DOMNode

# A widget that is being removed never answers.
_PATIENCE = 0.5


class OrderedKeys(App[None]):
    """Textual sends each key at once to the focused widget, though the key before may be about to move the focus.

    So `/gdp` typed ahead would lose its letters. Here a key waits until the last one has been handled.
    """

    def __init__(self) -> None:
        super().__init__()
        self._typed: asyncio.Queue[events.Event] = asyncio.Queue()

    def on_mount(self) -> None:
        self._passing = asyncio.create_task(self._pass_keys())

    def on_unmount(self) -> None:
        self._passing.cancel()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self._typed.put_nowait(event)
        else:
            await super().on_event(event)

    async def _pass_keys(self) -> None:
        while True:
            self.call_later(super().on_event, await self._typed.get())
            await self._caught_up(self)
            # Once for the key to rise to its binding, and once for the messages that this sends.
            for _ in range(2):
                for node in (self.focused or self.screen).ancestors_with_self:
                    await self._caught_up(node)

    async def _caught_up(self, node: DOMNode) -> None:
        done = asyncio.Event()
        if node.call_later(done.set):
            with suppress(TimeoutError):
                await asyncio.wait_for(done.wait(), _PATIENCE)
