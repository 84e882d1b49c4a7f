"""The one-line bars around a page: its sections above, and its status and keys below."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from rich.style import Style
from rich.text import Text
from textual.binding import Binding
from textual.screen import Screen

from varimp_tui.core.text import visible
from varimp_tui.tui.actions import available, is_printable, key_name, keys_of
from varimp_tui.tui.widgets.field import Field
from varimp_tui.tui.widgets.themed import Themed
from varimp_tui.views.layout.lines import clip, spread


class Section(NamedTuple):
    name: str
    help: str


# The keys 1 to 7, in order.
SECTIONS = (
    Section("data", "Look at the table, and choose the target and inputs."),
    Section("setup", "Change the settings of the next run."),
    Section("progress", "Watch the runs that are under way."),
    Section("results", "See what the run found."),
    Section("inspector", "Take a formula apart."),
    Section("runs", "Open, resume, compare or delete earlier runs."),
    Section("studies", "Start a study of many runs, and see its table."),
)


def clickable(action: str) -> Style:
    return Style.from_meta({"@click": action})


_ARROWS = {"left": "←", "right": "→", "up": "↑", "down": "↓"}


class Bar(Themed):
    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self.auto_links = False


class SectionBar(Bar):
    def __init__(self, current: str) -> None:
        super().__init__()
        self._current = current

    def render(self) -> Text:
        palette = self.look.palette
        line = Text(no_wrap=True, overflow="crop")
        if self.size.width >= 80:
            line.append(" varimp ", f"bold {palette.accent}")
        for number, section in enumerate(SECTIONS, 1):
            if section.name == self._current:
                entry = Text.assemble((f" {number} {section.name.title()} ", f"bold reverse {palette.primary}"))
            else:
                name = f" {section.name.title()}" if self.size.width >= 72 else ""
                entry = Text.assemble((f" {number}", palette.muted), f"{name} ")
            entry.stylize(clickable(f"app.go({section.name!r})"))
            line.append(entry)
        return line


class StatusBar(Bar):
    """What the page is about or, in its place, what is being waited for or what went wrong."""

    _subject = ""
    _advice = ""
    _problem = ""
    _waits: tuple[str, ...] = ()

    def describe(self, subject: str, advice: str = "") -> None:
        """`advice` says what to do next, and is the last to give way."""
        if (subject, advice) != (self._subject, self._advice):
            self._subject, self._advice = subject, advice
            self.refresh()

    def complain(self, problem: str) -> None:
        """An empty problem clears the last one."""
        if problem != self._problem:
            self._problem = problem
            self.refresh(layout=True)

    @contextmanager
    def busy(self, doing: str) -> Iterator[None]:
        self._waits += (doing,)
        self.refresh()
        try:
            yield
        finally:
            self._waits = self._waits[1:]
            self.refresh()

    def render(self) -> Text:
        palette = self.look.palette
        if self._problem:
            return Text.assemble((f"! {visible(self._problem)}", f"bold {palette.error}"))
        width = self.app.size.width - 2
        if self._waits:
            return clip(Text.assemble((visible(self._waits[-1]), f"bold {palette.warning}")), width)
        advice = Text.assemble((self._advice, f"bold {palette.accent}"))
        room = width - (advice.cell_len + 2 if advice else 0)
        return spread(clip(Text.assemble((visible(self._subject), palette.muted)), room), advice, width)


class KeyBar(Bar):
    """The keys that apply. Where they do not all fit the last give way, but never the key for help."""

    _shown: tuple[tuple[str, Binding], ...] = ()

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, self._update)
        self._update(self.screen)

    def _update(self, screen: Screen[object]) -> None:
        # A field takes the printable keys for itself, so an action is shown with its first key that still works.
        typing = isinstance(screen.focused, Field)
        shown = tuple(
            (keys[0], binding)
            for _, binding in available(screen)
            if binding.show and (keys := [key for key in keys_of(binding) if not (typing and is_printable(key))])
        )
        if shown != self._shown:
            self._shown = shown
            self.refresh()

    def render(self) -> Text:
        entries = {binding.action: self._entry(key, binding) for key, binding in self._shown}
        right = entries.pop("help", Text())
        line = Text(no_wrap=True)
        for entry in entries.values():
            if line.cell_len + entry.cell_len + right.cell_len <= self.size.width:
                line.append(entry)
        line.pad_right(self.size.width - line.cell_len - right.cell_len)
        return line + right

    def _entry(self, key: str, binding: Binding) -> Text:
        entry = Text.assemble(
            (f" {_ARROWS.get(key) or key_name(key)}", f"bold {self.look.palette.accent}"), f" {binding.description} "
        )
        entry.stylize(clickable(f"app.simulate_key({key!r})"))
        return entry
