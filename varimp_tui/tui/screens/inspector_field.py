"""The line on which a formula is typed."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from rich.highlighter import Highlighter
from rich.text import Text
from textual.binding import BindingType

from varimp_tui.core.text import visible
from varimp_tui.data.dataset import Input
from varimp_tui.expression.editing import Completions, complete
from varimp_tui.tui.actions import action
from varimp_tui.tui.widgets.field import Field


class _Marker(Highlighter):
    """Underlines a mistake, and shows a name's control characters as question marks, which keeps every position."""

    mistake: int | None = None

    def highlight(self, text: Text) -> None:
        text.plain = "".join(mark if visible(mark) == mark else "?" for mark in text.plain)
        if self.mistake is not None:
            text.stylize("bold underline", self.mistake, self.mistake + 1)


class FormulaField(Field):
    BINDINGS: ClassVar[list[BindingType]] = [
        action("enter", "submit", "Accept", "Inspect the formula that is typed."),
        action("tab", "complete(1)", "Complete", "Complete the name at the cursor; again for the next match."),
        action("shift+tab", "complete(-1)", "Previous match", "Complete with the previous match.", show=False),
        action("escape", "screen.leave_field", "Cancel", "Stop editing, and keep the formula as it was."),
    ]

    def __init__(self, inputs: Callable[[], Sequence[Input]]) -> None:
        super().__init__(placeholder="Type a formula, such as a*x^2 + sin(b)")
        self.highlighter = self._marker = _Marker()
        self._inputs = inputs
        # While Tab goes round the matches: those matches, which one is in place, and the line as that left it.
        self._round: tuple[Completions, int, tuple[str, int]] | None = None

    def matches(self) -> tuple[Completions, int | None]:
        """What Tab offers at the cursor, and which of them it has put there."""
        if self._round and self._round[2] == (self.value, self.cursor_position):
            return self._round[:2]
        return complete(self.value[: self.cursor_position], self._inputs()), None

    def action_complete(self, direction: int) -> None:
        found, current = self.matches()
        if found.options:
            chosen = (min(direction, 0) if current is None else current + direction) % len(found.options)
            self.replace(found.options[chosen], found.start, self.cursor_position)
            self._round = found, chosen, (self.value, self.cursor_position)

    def point_at(self, mistake: int | None) -> None:
        self._marker.mistake = mistake
        if mistake is not None:
            self.cursor_position = mistake
        self.refresh()
