"""A line to type in."""

from collections.abc import Callable
from pathlib import Path
from typing import ClassVar

from rich.cells import cell_len
from rich.segment import Segment
from textual.binding import BindingType
from textual.strip import Strip
from textual.widgets import Input

from varimp_tui.tui.actions import action
from varimp_tui.tui.browsing import completed
from varimp_tui.views.layout.lines import start_of


class Field(Input):
    """One row high, and its cursor does not blink: an idle app sends nothing to the terminal."""

    def __init__(self, value: str = "", placeholder: str = "", *, id: str | None = None) -> None:
        super().__init__(value, placeholder, id=id, compact=True, select_on_focus=False)
        self.cursor_blink = False

    def render_line(self, y: int) -> Strip:
        """An ellipsis marks each end at which the text goes on, unless the cursor is there."""
        line, width, left = super().render_line(y), self.scrollable_content_region.width, self.scroll_offset.x
        cursor = cell_len(self.value[: self.cursor_position]) - left if self.has_focus else -1
        mark = Strip([Segment("…", self.rich_style)])
        if cell_len(self.value) > left + width and cursor < width - 1:
            shown = width - 1 if self.has_focus or left else cell_len(start_of(self.value, width - 1))
            line = (line.crop(0, shown) + mark).extend_cell_length(width + 1, self.rich_style)
        return mark + line.crop(1) if left and cursor else line


class PathField(Field):
    BINDINGS: ClassVar[list[BindingType]] = [action("tab", "complete", "Complete", "Complete the path.")]
    # What a relative path starts from.
    folder: Callable[[], Path] = Path

    def action_complete(self) -> None:
        self.value = completed(self.value, self.folder())
        self.action_end()
