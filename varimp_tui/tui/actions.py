"""An action is declared once, and gives its key, its footer label, its palette entry and its help line."""

from typing import Any

from textual.actions import parse
from textual.binding import Binding, BindingType
from textual.dom import DOMNode
from textual.screen import Screen

_KEY_NAMES = {
    "question_mark": "?",
    "slash": "/",
    "colon": ":",
    "plus": "+",
    "equals_sign": "=",
    "left_square_bracket": "[",
    "right_square_bracket": "]",
    "minus": "-",
    "escape": "esc",
    "pagedown": "pgdn",
    "pageup": "pgup",
}


def action(keys: str, name: str, label: str, help: str, *, show: bool = True, priority: bool = False) -> BindingType:
    """Bind `keys` (a comma list, the best known first) to `action_<name>`. With `show`, the footer has `label`."""
    return Binding(keys, name, label, show=show, tooltip=help, priority=priority)


# For whatever has lines to move through.
MOVING: list[BindingType] = [
    action("down,j", "step(1)", "Down", "Move down.", show=False),
    action("up,k", "step(-1)", "Up", "Move up.", show=False),
    action("pagedown", "page(1)", "Page down", "Move down a page.", show=False),
    action("pageup", "page(-1)", "Page up", "Move up a page.", show=False),
    action("home,g", "end(-1)", "First", "Move to the first line.", show=False),
    action("end,G", "end(1)", "Last", "Move to the last line.", show=False),
]


def declared(kind: type) -> list[Binding]:
    """The actions of a class of widget, screen or app: its own first, then those it inherits."""
    found: dict[str, Binding] = {}
    for base in kind.__mro__:
        if not base.__module__.startswith("textual."):
            for binding in vars(base).get("BINDINGS", ()):
                if isinstance(binding, Binding) and binding.tooltip:
                    found.setdefault(binding.key, binding)
    return list(found.values())


def available(screen: Screen[Any]) -> list[tuple[DOMNode, Binding]]:
    """The actions that apply now, from the focused widget outward. Of two with the same first key, the inner wins."""
    found: dict[str, tuple[DOMNode, Binding]] = {}
    for node in (screen.focused or screen).ancestors_with_self:
        for binding in declared(type(node)):
            _, name, parameters = parse(binding.action)
            if node.check_action(name, parameters):
                found.setdefault(keys_of(binding)[0], (node, binding))
        if node.is_modal:
            break
    return list(found.values())


def keys_of(binding: Binding) -> list[str]:
    return binding.key.split(",")


def is_printable(key: str) -> bool:
    return key == "space" or len(key_name(key)) == 1


def key_name(key: str) -> str:
    """A key as people write it."""
    return key.upper() if key[0] == "f" and key[1:].isdigit() else _KEY_NAMES.get(key, key)
