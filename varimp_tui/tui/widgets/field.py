"""A line to type in."""

from textual.widgets import Input


class Field(Input):
    """One row high, and its cursor does not blink: an idle app sends nothing to the terminal."""

    def __init__(self, value: str = "", placeholder: str = "", *, id: str | None = None) -> None:
        super().__init__(value, placeholder, id=id, compact=True, select_on_focus=False)
        self.cursor_blink = False
