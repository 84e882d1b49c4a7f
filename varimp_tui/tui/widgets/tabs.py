"""Several panes behind one line of names. A pane is built when it is first shown."""

import asyncio
from collections.abc import Callable, Mapping
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.widget import Widget

from varimp_tui.tui.actions import action
from varimp_tui.tui.widgets.bars import Bar, clickable


class TabBar(Bar):
    def __init__(self, tabs: "Tabs") -> None:
        super().__init__()
        self._tabs = tabs

    def render(self) -> Text:
        palette, names = self.look.palette, list(self._tabs.makers)
        room = self.size.width
        # In a narrow terminal the first names give way, so that the current one is always in sight.
        while len(names) > 1 and sum(len(name) + 2 for name in names[: names.index(self._tabs.current) + 1]) > room:
            del names[0]
        gap = " " if sum(len(name) + 3 for name in names) <= room else ""
        line = Text(no_wrap=True, overflow="crop")
        for name in names:
            if name == self._tabs.current:
                entry = Text.assemble((f"[{name}]", f"bold {palette.accent}"), gap)
            else:
                entry = Text.assemble((f" {name} ", palette.muted), gap)
            entry.stylize(clickable(f"pick({name!r})"))
            line.append(entry)
        return line

    async def action_pick(self, name: str) -> None:
        await self._tabs.show(name)


class Pane(Vertical):
    def update(self) -> None:
        """Show things as they now are. Called whenever the pane comes into view, and when its page has news."""
        raise NotImplementedError


class Tabs(Vertical):
    BINDINGS: ClassVar[list[BindingType]] = [
        action("tab,right,l", "step(1)", "Next view", "Show the next view of this page."),
        action("shift+tab,left,h", "step(-1)", "Previous view", "Show the previous view of this page.", show=False),
    ]

    def __init__(self, makers: Mapping[str, Callable[[], Widget]], first: str | None = None) -> None:
        super().__init__()
        self.makers = makers
        self.current = first or next(iter(makers))
        self.panes: dict[str, Widget] = {}
        self._bar = TabBar(self)
        self._showing = asyncio.Lock()

    def compose(self) -> ComposeResult:
        yield self._bar

    async def on_mount(self) -> None:
        await self.show(self.current)

    async def show(self, name: str) -> None:
        async with self._showing:
            with self.app.batch_update():
                if name not in self.panes:
                    pane = self.makers[name]()
                    await self.mount(pane)
                    self.panes[name] = pane
                self.current = name
                for other, pane in self.panes.items():
                    pane.display = other == name
                self.update()
                widgets = self.panes[name].walk_children(Widget, with_self=True)
                focus = next((each for each in widgets if each.can_focus and each.display), None)
                self.screen.set_focus(focus, scroll_visible=False)
                self._bar.refresh()

    def update(self) -> None:
        if isinstance(pane := self.panes.get(self.current), Pane):
            pane.update()

    async def action_step(self, direction: int) -> None:
        names = list(self.makers)
        await self.show(names[(names.index(self.current) + direction) % len(names)])
