"""A table with a cursor. Only the lines in sight are drawn, so 5000 rows cost no more than 20."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Literal, TypeVar

from rich.style import Style
from rich.text import Text
from textual import events
from textual.binding import BindingType
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from varimp_tui.core.text import visible
from varimp_tui.tui.actions import MOVING
from varimp_tui.tui.widgets.themed import Themed

Item = TypeVar("Item")
GAP = 2


@dataclass(frozen=True)
class Column(Generic[Item]):
    title: str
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

    def place_of(self, column: int) -> Region:
        """Where on the screen the cursor's cell in this column is."""
        widths = widths_of(self.columns, self.room)
        y = self.cursor + self.header_height - self.scroll_offset.y
        return Region(GAP + sum(widths[:column]) + GAP * column, y, widths[column], 1).translate(
            self.content_region.offset
        )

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

    def render_line(self, y: int) -> Strip:
        palette = self.look.palette
        index = y + self.scroll_offset.y - self.header_height
        if not self.items:
            lines = Text(visible(self.empty)).wrap(self.app.console, max(self.room, 1), justify="center")
            line = Text.assemble("  ", lines[y - 1] if 0 < y <= len(lines) else "", style=palette.muted)
        elif y < self.header_height:
            line = self._line([column.title for column in self.columns], "  ")
            line.stylize(f"bold {palette.muted}")
        elif index >= len(self.items):
            line = Text()
        elif isinstance(item := self.items[index], Heading):
            line = Text.assemble(" ", (visible(item.text), f"bold {palette.accent}"))
        elif index == self.cursor and (self.has_focus or not isinstance(self.screen.focused, Rows)):
            # Reverse video and a mark, so that the cursor shows without colour too.
            plain = self._line([column.cell(item) for column in self.columns], "› ").plain
            line = Text.assemble((plain.ljust(self.size.width - 1), Style(color=palette.primary, reverse=True)))
        else:
            line = self._line([column.cell(item) for column in self.columns], "  ")
        return Strip(line.render(self.app.console)).adjust_cell_length(self.size.width).apply_style(self.rich_style)

    def _line(self, cells: list[str | Text], mark: str) -> Text:
        texts = []
        for column, cell, width in zip(self.columns, cells, widths_of(self.columns, self.room), strict=False):
            text = cell.copy() if isinstance(cell, Text) else Text(visible(cell))
            text.truncate(max(width, 1), overflow="ellipsis")
            text.align(column.align, width)
            if column.muted:
                text.stylize_before(self.look.palette.muted)
            texts.append(text)
        return Text(mark) + Text(" " * GAP).join(texts)
