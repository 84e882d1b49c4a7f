"""The help of the page in view, made from its docstring and its actions."""

from collections.abc import Sequence
from inspect import cleandoc
from typing import ClassVar

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.dom import DOMNode

from varimp_tui.tui.actions import MOVING, action, key_name, keys_of
from varimp_tui.tui.dialogs import Dialog
from varimp_tui.tui.widgets.view import View
from varimp_tui.views.layout.look import Look


class HelpScreen(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        action("question_mark,f1,q", "answer", "Close", "Close the help.", show=False)
    ]

    def __init__(self, about: str, actions: Sequence[tuple[DOMNode, Binding]]) -> None:
        super().__init__("Help")
        self._about = " ".join(cleandoc(about).split())
        self._groups: dict[str, list[Binding]] = {"Here": [], "Everywhere": [], "Moving": []}
        for node, binding in actions:
            group = "Everywhere" if isinstance(node, App) else "Moving" if binding in MOVING else "Here"
            self._groups[group].append(binding)

    def body(self) -> ComposeResult:
        self._view = View()
        yield self._view

    def on_mount(self) -> None:
        self._view.show(self._text)

    def _text(self, look: Look) -> RenderableType:
        parts: list[RenderableType] = [Text(self._about)]
        for title, bindings in self._groups.items():
            table = Table.grid(padding=(0, 2))
            table.add_column(style=f"bold {look.palette.accent}", width=18)
            table.add_column()
            for binding in bindings:
                table.add_row(Text("  " + " ".join(map(key_name, keys_of(binding)))), Text(binding.tooltip))
            if bindings:
                parts += [Text(f"\n{title}", f"bold {look.palette.primary}"), table]
        return Group(*parts)
