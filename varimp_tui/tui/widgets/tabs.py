"""Several panes behind one line of names. A pane is built when it is first shown."""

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

    def compose(self) -> ComposeResult:
        yield self._bar

    async def on_mount(self) -> None:
        await self.show(self.current)

    async def show(self, name: str) -> None:
        self.current = name
        with self.app.batch_update():
            if name not in self.panes:
                self.panes[name] = self.makers[name]()
                await self.mount(self.panes[name])
            for other, pane in self.panes.items():
                pane.display = other == self.current
            widgets = self.panes[self.current].walk_children(Widget, with_self=True)
            self.screen.set_focus(next((widget for widget in widgets if widget.can_focus), None), scroll_visible=False)
            self._bar.refresh()

    async def action_step(self, direction: int) -> None:
        names = list(self.makers)
        await self.show(names[(names.index(self.current) + direction) % len(names)])
