"""A table with a cursor. Only the lines in sight are drawn, so 5000 rows cost no more than 20."""

import textwrap
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Literal, TypeVar

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual import events
from textual.binding import BindingType
from textual.geometry import Offset, Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from varimp_tui.core.text import visible
from varimp_tui.tui.actions import MOVING
from varimp_tui.tui.widgets.strips import economical
from varimp_tui.tui.widgets.themed import Themed
from varimp_tui.views.layout.lines import start_of

Item = TypeVar("Item")
GAP = 2


@dataclass(frozen=True)
class Column(Generic[Item]):
    title: str
    # A Text has one style for all of it.
    cell: Callable[[Item], str | Text]
    # The least width. Columns are left out from the right until the rest fit.
    width: int
    # Spare room goes to the columns from left to right, each up to this width.
    most: int = 0
    align: Literal["left", "right"] = "left"
    muted: bool = False


@dataclass(frozen=True)
class Heading:
    """A line between items, which the cursor passes over."""

    text: str


def widths_of(columns: Sequence[Column[Any]], room: int) -> list[int]:
    """The widths of as many columns as fit."""
    widths = [column.width for column in columns]
    while len(widths) > 1 and sum(widths) + GAP * (len(widths) - 1) > room:
        widths.pop()
    spare = room - sum(widths) - GAP * (len(widths) - 1)
    for index, column in enumerate(columns[: len(widths)]):
        more = min(spare, max(column.most - column.width, 0))
        widths[index] += more
        spare -= more
    return widths


class Rows(ScrollView, Themed, Generic[Item], can_focus=True, inherit_bindings=False):
    BINDINGS: ClassVar[list[BindingType]] = MOVING

    class Moved(Message):
        """The cursor is on another item, or the items have changed."""

    def __init__(
        self, columns: Sequence[Column[Item]], title: str = "", *, empty: str = "", id: str | None = None
    ) -> None:
        super().__init__(id=id)
        self.columns = columns
        self.empty = empty
        self.items: Sequence[Item | Heading] = ()
        self.cursor = 0
        self._widths: list[int] = []
        self._base, self._full_width = Style(), 0
        if title:
            self.entitle(title)

    @property
    def current(self) -> Item | None:
        item = self.items[self.cursor] if self.items else None
        return None if isinstance(item, Heading) else item

    @property
    def header_height(self) -> int:
        return int(any(column.title for column in self.columns))

    def fill(self, items: Sequence[Item | Heading], cursor: int | None = None) -> None:
        self.items = items
        self.virtual_size = Size(0, len(items) + self.header_height)
        self.move(self.cursor if cursor is None else cursor)
        self.refresh()

    def move(self, index: int, direction: int = 1) -> None:
        """Put the cursor on the item nearest to `index`, looking first in `direction`."""
        self.refresh_line(self.cursor + self.header_height)
        index = max(0, min(index, len(self.items) - 1))
        onward, back = range(index, len(self.items)), range(index, -1, -1) if self.items else ()
        order = (place for side in (onward, back)[::direction] for place in side)
        self.cursor = next((place for place in order if not isinstance(self.items[place], Heading)), 0)
        self.refresh_line(self.cursor + self.header_height)
        self._reveal()
        self.post_message(self.Moved())

    def fit_width(self, longest: int) -> None:
        """For a list of names beside a chart: as wide as they need, within the stylesheet's limits."""
        self.styles.width = longest + GAP + 3

    def place_of(self, column: int) -> Offset:
        """Where on the screen the cursor's cell in this column begins; if that is left out, the last one shown."""
        before = widths_of(self.columns, self.room)[:-1][:column]
        y = self.cursor + self.header_height - self.scroll_offset.y
        return self.content_region.offset + Offset(GAP + sum(before) + GAP * len(before), y)

    def action_step(self, direction: int) -> None:
        self.move(self.cursor + direction, direction)

    def action_page(self, direction: int) -> None:
        self.move(self.cursor + direction * max(self.size.height - 2, 1), direction)

    def action_end(self, direction: int) -> None:
        self.move(direction * len(self.items), direction)

    def on_resize(self) -> None:
        self.call_after_refresh(self._reveal)

    def on_focus(self) -> None:
        # Of several lists, only the one that the keys move shows its cursor.
        self.screen.query(Rows).refresh()

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is not None and offset.y >= self.header_height:
            self.move(offset.y + self.scroll_offset.y - self.header_height)
            if event.chain == 2:
                self.app.simulate_key("enter")

    def _reveal(self) -> None:
        # One line more above the cursor, so that a heading shows with its first item.
        top = max(min(self.scroll_offset.y, self.cursor - 1), self.cursor + self.header_height - self.size.height + 1)
        if self.size.height and top != self.scroll_offset.y:
            self.scroll_to(y=max(top, 0), animate=False, force=True)

    @property
    def room(self) -> int:
        """Less the cursor's mark, and the scroll bar's column."""
        return self.size.width - GAP - 1

    def render_lines(self, crop: Region) -> list[Strip]:
        # Too slow to work out again for every line.
        self._widths, self._base = widths_of(self.columns, self.room), self.rich_style
        self._full_width = self.size.width
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        line = economical(Segment(text, self._base + Style.parse(style)) for text, style in self._pieces(y))
        return line.adjust_cell_length(self._full_width, self._base)

    def _pieces(self, y: int) -> list[tuple[str, str]]:
        """The texts of a line, each with its style."""
        palette = self.look.palette
        index = y + self.scroll_offset.y - self.header_height
        if not self.items:
            lines = textwrap.wrap(self.empty, max(self.room, 1))
            return [(line.center(self._full_width), palette.muted) for line in lines[y - 1 : y]]
        if y < self.header_height:
            return [(text, f"bold {palette.muted}") for text, _ in self._cells(each.title for each in self.columns)]
        if index >= len(self.items):
            return []
        if isinstance(item := self.items[index], Heading):
            return [(f" {visible(item.text)}", f"bold {palette.accent}")]
        pieces = self._cells(column.cell(item) for column in self.columns)
        if index == self.cursor and (self.has_focus or not isinstance(self.screen.focused, Rows)):
            # Reverse video and a mark, so that the cursor shows without colour too.
            line = "›" + "".join(text for text, _ in pieces)[1:]
            return [(set_cell_size(line, self._full_width - 1), f"reverse {palette.primary}")]
        return pieces

    def _cells(self, cells: Iterable[str | Text]) -> list[tuple[str, str]]:
        pieces = []
        for width, column, cell in zip(self._widths, self.columns, cells, strict=False):
            text, style = (cell.plain, str(cell.style)) if isinstance(cell, Text) else (visible(cell), "")
            if cell_len(text) > width:
                text = start_of(text, width - 1) + "…"
            padding = " " * (width - cell_len(text))
            text = padding + text if column.align == "right" else text + padding
            pieces.append((" " * GAP + text, style or (self.look.palette.muted if column.muted else "")))
        return pieces
