"""A line that narrows a list while it is typed in."""

from typing import Any, ClassVar

from textual.binding import BindingType

from varimp_tui.tui.actions import action
from varimp_tui.tui.widgets.field import Field
from varimp_tui.tui.widgets.rows import Rows


class SearchField(Field):
    """Out of sight until it is opened. The list's owner refills the list on `Field.Changed`."""

    BINDINGS: ClassVar[list[BindingType]] = [
        action("enter", "keep", "To the list", "Keep the search, and go on in the list."),
        action("escape", "close", "Clear", "Clear the search."),
        action("down", "step(1)", "Down", "Move down in the list.", show=False),
        action("up", "step(-1)", "Up", "Move up in the list.", show=False),
    ]

    def __init__(self, rows: Rows[Any], placeholder: str) -> None:
        super().__init__(placeholder=placeholder)
        self._rows = rows
        self.display = False

    def open(self) -> None:
        self.display = True
        self.screen.set_focus(self, scroll_visible=False)

    def action_keep(self) -> None:
        self.screen.set_focus(self._rows, scroll_visible=False)
        self.display = bool(self.value)

    def action_close(self) -> None:
        self.value = ""
        self.action_keep()

    def action_step(self, direction: int) -> None:
        self._rows.action_step(direction)
