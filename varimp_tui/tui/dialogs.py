"""Small questions asked over a page: pick one of a list, type a line, yes or no."""

from collections.abc import Awaitable, Callable, Sequence
from typing import ClassVar, NamedTuple, TypeVar

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.app import App, ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.geometry import Region
from textual.screen import ModalScreen
from textual.strip import Strip
from textual.widgets import Static

from varimp_tui.core.text import visible
from varimp_tui.tui.actions import action
from varimp_tui.tui.background import explained
from varimp_tui.tui.widgets.bars import KeyBar
from varimp_tui.tui.widgets.field import Field, PathField
from varimp_tui.tui.widgets.rows import Column, Rows

Answer = TypeVar("Answer")


class Dialog(ModalScreen[Answer | None]):
    """Escape answers None."""

    BINDINGS: ClassVar[list[BindingType]] = [action("escape", "answer", "Close", "Close the dialog.")]

    def __init__(self, title: str) -> None:
        super().__init__()
        self._heading = title
        self._behind = [strip.text for strip in self.app.screen._compositor.render_strips()]

    def render_lines(self, crop: Region) -> list[Strip]:
        """The page behind, as a faint still. Textual's translucency would cost a tenth of a second a repaint."""
        style = self.rich_style + Style(color=self.app.theme_variables["faint"])
        lines = (self._behind[y] if y < len(self._behind) else "" for y in crop.line_range)
        strips = [Strip([Segment(set_cell_size(line, crop.right), style)]).crop(crop.x) for line in lines]
        for each in self.app.get_line_filters():
            strips = [strip.apply_filter(each, self.styles.background) for strip in strips]
        return strips

    def compose(self) -> ComposeResult:
        with Vertical(id="dialog") as box:
            box.border_title = Text(visible(self._heading))
            yield from self.body()
        yield KeyBar()

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def action_answer(self, answer: Answer | None = None) -> None:
        # Keys typed ahead can reach a dialog that has already closed.
        if self.is_active:
            self.dismiss(answer)


class Choice(NamedTuple):
    name: str
    help: str = ""
    key: str = ""


def matching(query: str, texts: Sequence[str]) -> list[int]:
    """The positions of the texts that hold every word of the query: an exact match first, then those it begins."""
    query = query.casefold().strip()
    if not query:
        return list(range(len(texts)))
    folded = [text.casefold() for text in texts]
    found = [index for index, text in enumerate(folded) if all(word in text for word in query.split())]
    return sorted(found, key=lambda index: (folded[index] != query, not folded[index].startswith(query)))


class Picker(Dialog[int]):
    """Answers with the position of a choice. Typing narrows the list."""

    BINDINGS: ClassVar[list[BindingType]] = [
        action("enter", "choose", "Choose", "Take the choice under the cursor.", priority=True),
        action("down", "step(1)", "Down", "Move down.", show=False),
        action("up", "step(-1)", "Up", "Move up.", show=False),
    ]

    def __init__(self, title: str, choices: Sequence[Choice], current: int = 0, typed: str = "") -> None:
        super().__init__(title)
        self._field = Field(typed, "Type to search")
        self._choices = choices
        name_width = min(max((cell_len(choice.name) for choice in choices), default=1), 44)
        key_width = max((len(choice.key) for choice in choices), default=0)
        columns: list[Column[int]] = [
            Column("", lambda index: choices[index].name, name_width),
            Column("", lambda index: choices[index].help, 10, 200, muted=True),
        ]
        if key_width:
            columns.insert(1, Column("", lambda index: choices[index].key, key_width))
        self._rows = Rows(columns, empty="Nothing matches.")
        self._rows.can_focus = False
        self._rows.styles.height = min(max(len(choices), 2), 16)
        self._current = current

    def body(self) -> ComposeResult:
        yield self._field
        yield self._rows

    def on_mount(self) -> None:
        self._field.action_end()
        self.on_input_changed()

    def on_input_changed(self) -> None:
        typed = self._field.value
        by_name = matching(typed, [choice.name for choice in self._choices])
        by_help = matching(typed, [f"{choice.name} {choice.help}" for choice in self._choices])
        self._rows.fill(list(dict.fromkeys([*by_name, *by_help])), 0 if typed else self._current)

    def action_step(self, direction: int) -> None:
        self._rows.action_step(direction)

    def action_choose(self) -> None:
        if self._rows.current is not None:
            self.action_answer(self._rows.current)


def pick(
    app: App[None],
    title: str,
    choices: Sequence[Choice],
    use: Callable[[int], object],
    current: int = 0,
    typed: str = "",
) -> None:
    """Offer the choices, and call `use` with the position of the one taken, if one is."""

    def answered(index: int | None) -> None:
        if index is not None:
            use(index)

    app.push_screen(Picker(title, choices, current, typed), answered)


class Prompt(Dialog[str]):
    """Asks for a line and hands it to `use`. If that fails the dialog stays, and says why."""

    BINDINGS: ClassVar[list[BindingType]] = [action("enter", "accept", "Accept", "Use what is typed.", priority=True)]
    FIELD: ClassVar[type[Field]] = Field

    def __init__(
        self, title: str, value: str, use: Callable[[str], Awaitable[object]], hint: str = "", select: bool = False
    ) -> None:
        """With `select`, typing replaces the value."""
        super().__init__(title)
        self._field = self.FIELD(value)
        self._field.select_on_focus = select
        self._note = Static(Text(visible(hint)), classes="note")
        self._use = use

    def body(self) -> ComposeResult:
        yield self._field
        yield self._note

    def action_accept(self) -> None:
        if not any(worker.node is self for worker in self.workers):
            self.run_worker(self._try(self._field.value))

    async def _try(self, text: str) -> None:
        try:
            await self._use(text)
        except Exception as error:
            self._note.update(Text(f"! {explained(error)}"))
            self._note.add_class("problem")
        else:
            self.action_answer(text)


class PathPrompt(Prompt):
    FIELD = PathField


class Question(Dialog[bool]):
    BINDINGS: ClassVar[list[BindingType]] = [
        action("y", "answer(True)", "Yes", "Go ahead."),
        action("n", "answer(False)", "No", "Leave things as they are."),
    ]

    def __init__(self, title: str, question: str) -> None:
        super().__init__(title)
        self._question = question

    def body(self) -> ComposeResult:
        yield Static(Text(visible(self._question)))
        yield Static(Text("Press y for yes, or n for no."), classes="note")
