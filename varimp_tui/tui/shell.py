"""The frame that every page stands in: themes, help, the command palette and going back."""

from pathlib import Path
from typing import Any, ClassVar

from rich.segment import Segment
from textual.binding import BindingType
from textual.color import Color
from textual.filter import LineFilter, NoColor
from textual.theme import Theme

from varimp_tui.core.errors import StoreError
from varimp_tui.core.text import visible
from varimp_tui.tui.actions import MOVING, action, available, key_name, keys_of
from varimp_tui.tui.dialogs import Choice, pick
from varimp_tui.tui.help import HelpScreen
from varimp_tui.tui.terminal import end_with_terminal
from varimp_tui.tui.typeahead import OrderedKeys
from varimp_tui.views.layout.look import Look
from varimp_tui.views.layout.themes import load_themes, remember_theme

# What Textual draws and the views do not: frames, scroll bars and toasts.
_FRAMES = {"+": "╭╮╰╯┌┐┘", "|": "▌▐▎▊▕", "#": "▉▋▍", "-": "▀▔", ">": "›"}
_PLAIN_FRAMES = str.maketrans({glyph: plain for plain, glyphs in _FRAMES.items() for glyph in glyphs})


class AsciiFilter(LineFilter):
    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        spell = Look(ascii=True).spell
        return [Segment(spell(text).translate(_PLAIN_FRAMES), style) for text, style, _ in segments]


class Shell(OrderedKeys, inherit_bindings=False):
    TITLE = "varimp"
    CSS_PATH = Path(__file__).with_name("style.tcss")
    # Textual's own palette reads names as markup and blinks; a Picker serves instead.
    ENABLE_COMMAND_PALETTE = False
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (110, "-wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "-short"), (30, "-tall")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        action("escape", "back", "Back", "Go back to the page before."),
        action("colon,ctrl+p", "palette", "Commands", "Search all that can be done from here."),
        action("q", "quit", "Quit", "Leave the app. Runs go on without it."),
        action("ctrl+c,ctrl+q", "quit", "Quit now", "Leave the app, even from a field.", show=False, priority=True),
        action("question_mark,f1", "help", "Help", "Explain this page and its keys."),
        action("T", "choose_theme", "Theme", "Choose a colour theme, which is remembered.", show=False),
    ]

    def __init__(self, ascii: bool = False) -> None:
        self._themes = load_themes()
        self._ascii = ascii
        self.look = self._themes.current.look(ascii)
        super().__init__()
        # Over a slow link an animation is only traffic.
        self.animation_level = "none"
        self._own_filters: list[LineFilter] = [AsciiFilter(self.look.ascii), NoColor(self.no_color)]
        for name, theme in self._themes.available.items():
            variables = {"muted": theme.palette.muted, "faint": theme.palette.faint}
            colors: dict[str, Any] = theme.app_colors
            self.register_theme(Theme(name, dark=theme.dark, variables=variables, **colors))
        self.theme = self._themes.current.name

    def get_theme_variable_defaults(self) -> dict[str, str]:
        return {"muted": self.look.palette.muted, "faint": self.look.palette.faint}

    def get_line_filters(self) -> list[LineFilter]:
        return [*super().get_line_filters(), *(each for each in self._own_filters if each.enabled)]

    def on_mount(self) -> None:
        end_with_terminal(self)
        for notice in self._themes.notices:
            self.notify(notice, severity="warning", timeout=12)

    def notify(self, message: str, **options: Any) -> None:
        """A message is literal text, never markup."""
        super().notify(visible(message), **{**options, "markup": False})

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return len(self.screen_stack) > 2 if action == "back" else True

    async def action_back(self) -> None:
        await self.pop_screen()

    def action_help(self) -> None:
        self.push_screen(HelpScreen(self.screen.__doc__ or "", available(self.screen)))

    def action_palette(self) -> None:
        actions = [pair for pair in available(self.screen) if pair[1] not in MOVING and pair[1].action != "palette"]
        choices = [Choice(each.description, each.tooltip, key_name(keys_of(each)[0])) for _, each in actions]

        def perform(index: int) -> None:
            node, binding = actions[index]
            self.call_later(self.run_action, binding.action, node)

        pick(self, "Commands", choices, perform)

    def action_choose_theme(self) -> None:
        names = list(self._themes.available)
        choices = [Choice(name) for name in names]
        pick(self, "Theme", choices, lambda index: self.use_theme(names[index]), names.index(self.theme))

    def use_theme(self, name: str) -> None:
        self.look = self._themes.available[name].look(self._ascii)
        self.theme = name
        try:
            remember_theme(name)
        except StoreError as error:
            self.notify(str(error), severity="warning")
