"""Several panes behind one line of names. A pane is built when it is first shown."""

import asyncio
from collections.abc import Callable, Mapping
from itertools import pairwise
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
        room, current = self.size.width, self._tabs.current
        spacing = next((gap for gap in (3, 2) if sum(len(name) + gap for name in names) <= room), 1)
        # In a narrow terminal the first names give way, so that the current one is always in sight.
        while len(names) > 1 and sum(len(name) + spacing for name in names[: names.index(current) + 1]) >= room:
            del names[0]
        line = Text(no_wrap=True, overflow="ellipsis")
        for before, name in pairwise(["", *names]):
            if name == current:
                entry = Text.assemble((f"[{name}]", f"bold {palette.accent}"))
            else:
                # The brackets of the current name stand in the space beside it.
                gap = " " if spacing > 1 else "│" * (before not in ("", current))
                entry = Text.assemble((gap, palette.faint), (name + " " * (spacing > 1), palette.muted))
            entry.stylize(clickable(f"pick({name!r})"))
            line.append(entry + " " * (spacing > 2))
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

    def __init__(self, makers: Mapping[str, Callable[[], Widget]]) -> None:
        super().__init__()
        self.makers = makers
        self.current = next(iter(makers))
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
                    if not pane.is_mounted:
                        # The app is closing, or the page has given way to another.
                        return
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
