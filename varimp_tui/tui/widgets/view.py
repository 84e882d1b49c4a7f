"""A widget that shows any Rich renderable at its own size, and builds it off the UI thread."""

import io
from collections.abc import Callable
from typing import ClassVar

from rich.align import Align
from rich.console import Console, RenderableType
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.binding import BindingType
from textual.geometry import Region, Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from varimp_tui.core.text import visible
from varimp_tui.tui.actions import MOVING
from varimp_tui.tui.background import explained, in_thread
from varimp_tui.tui.widgets.strips import changed_cells, economical
from varimp_tui.tui.widgets.themed import Themed
from varimp_tui.views.layout.look import Look

Build = Callable[[Look], RenderableType]
_BLANK = Strip([])
# An empty view says that it is working once its first drawing has taken this long.
_SLOW_SECONDS = 0.3


class View(ScrollView, Themed, inherit_bindings=False):
    """With `fit`, the renderable is told the height as well as the width. Whatever is taller scrolls."""

    BINDINGS: ClassVar[list[BindingType]] = MOVING

    def __init__(
        self, title: str = "", *, fit: bool = False, focus: bool = True, id: str | None = None, classes: str = ""
    ) -> None:
        super().__init__(id=id, classes=classes)
        self.can_focus = focus
        self._fit = fit
        self._build: Build | None = None
        self._lines: list[Strip] = []
        self._drawn: tuple[Build, Look, Size] | None = None
        self._drawing = False
        self._base, self._full_width = Style(), 0
        if title:
            self.entitle(title)

    def show(self, build: Build) -> None:
        """`build` runs on another thread, again whenever the size or theme changes. Its error is shown in place."""
        self._build = build
        self.redraw()

    def say(self, message: str) -> None:
        """Show a sentence in the middle: an empty state, or what is being waited for."""
        self.show(lambda look: _centred(visible(message), look.palette.muted))

    def redraw(self) -> None:
        if not self._drawing and self._wanted() not in (None, self._drawn):
            self._drawing = True
            self.run_worker(self._draw(), group="draw")

    def action_step(self, steps: int) -> None:
        self.scroll_to(y=self.scroll_offset.y + steps, animate=False)

    def action_page(self, direction: int) -> None:
        self.action_step(direction * max(self.size.height - 2, 1))

    def action_end(self, direction: int) -> None:
        self.action_step(direction * len(self._lines))

    def on_resize(self) -> None:
        self.redraw()

    def _wanted(self) -> tuple[Build, Look, Size] | None:
        # The scroll bar's column is always kept free, or its coming and going would change the width for ever.
        if self._build is None or not self.is_attached or self.size.width < 2:
            return None
        height = self.size.height if self._fit else self.app.size.height
        return self._build, self.look, Size(self.size.width - 1, max(height, 1))

    async def _draw(self) -> None:
        """Draw the latest request only: those that came and went during a drawing are skipped."""
        notice = self.set_timer(_SLOW_SECONDS, self._ask_for_patience)
        try:
            while (wanted := self._wanted()) is not None and wanted != self._drawn:
                lines = await in_thread(_rendered, *wanted, self._fit)
                self._drawn = wanted
                self._replace(lines)
        finally:
            notice.stop()
            self._drawing = False

    def _ask_for_patience(self) -> None:
        if self._drawn is None:
            self._replace([Strip([Segment("Working…", Style.parse(self.look.palette.muted))])])

    def _replace(self, lines: list[Strip]) -> None:
        before, self._lines = self._lines, lines
        self.virtual_size = Size(0, len(lines))
        top = self.scroll_offset.y
        for y in range(self.size.height):
            old, new = (each[top + y] if top + y < len(each) else _BLANK for each in (before, lines))
            if old != new:
                start, end = changed_cells(old, new)
                self.refresh(Region(start, y, max(end - start, 1), 1))

    def render_lines(self, crop: Region) -> list[Strip]:
        # Too slow to work out again for every line.
        self._base, self._full_width = self.rich_style, self.size.width
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        y += self.scroll_offset.y
        line = self._lines[y] if y < len(self._lines) else _BLANK
        return line.apply_style(self._base).adjust_cell_length(self._full_width, self._base)


class CursorView(View):
    """For a renderable that draws a cursor of its own among its items."""

    def __init__(self, title: str = "", *, id: str | None = None) -> None:
        super().__init__(title, fit=True, id=id)
        self.cursor = 0
        self._count = 0
        self._build_at: Callable[[Look, int], RenderableType] = lambda look, cursor: ""

    def walk(self, count: int, build: Callable[[Look, int], RenderableType]) -> None:
        self._count, self._build_at = count, build
        self.action_step(0)

    def action_step(self, steps: int) -> None:
        self.cursor = cursor = max(0, min(self.cursor + steps, self._count - 1))
        build = self._build_at
        self.show(lambda look: build(look, cursor))

    def action_end(self, direction: int) -> None:
        self.action_step(direction * self._count)

    def on_mouse_scroll_down(self) -> None:
        self.action_step(1)

    def on_mouse_scroll_up(self) -> None:
        self.action_step(-1)


def _centred(message: str, style: str) -> RenderableType:
    return Align.center(Text(f"\n{message}", style, justify="center"))


def _rendered(build: Build, look: Look, size: Size, fit: bool) -> list[Strip]:
    console = Console(
        file=io.StringIO(), width=size.width, height=size.height, color_system="truecolor", markup=False, emoji=False
    )
    options = console.options.update(height=size.height if fit else None, highlight=False)
    try:
        segments = list(console.render(build(look), options))
    except Exception as error:
        segments = list(console.render(_centred(explained(error), look.palette.error), options))
    return [economical(line) for line in Segment.split_and_crop_lines(segments, size.width, include_new_lines=False)]
