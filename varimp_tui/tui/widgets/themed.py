"""What every widget that paints with the theme's colours shares."""

from rich.text import Text
from textual.widget import Widget

from varimp_tui.core.text import visible
from varimp_tui.views.layout.look import Look


class Themed(Widget):
    """Knows the app's look, and is redrawn when that changes. List it last: styles come from the first base only."""

    _titles: tuple[str, str] | None = None

    @property
    def look(self) -> Look:
        return self.app.look  # type: ignore[attr-defined]

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda _: self.redraw())

    def redraw(self) -> None:
        self.refresh()

    def entitle(self, title: str, subtitle: str = "") -> None:
        """Put the widget in a titled frame. A plain string there would be read as markup."""
        # Setting them repaints the whole widget, even if they are the same.
        if (title, subtitle) != self._titles:
            self._titles = title, subtitle
            self.add_class("panel")
            self.border_title = Text(visible(title))
            self.border_subtitle = Text(visible(subtitle))
