"""Messages in the app's words: where the shell would name a flag or a command, a key."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from varimp_tui.core.settings.mentions import Mention


class Remedy(NamedTuple):
    key: str
    label: str
    help: str


# For each setting that a note or a warning may advise, the key that takes the advice.
REMEDIES = {
    "exclude": Remedy("X", "Exclude", "leave out the column that restates the target"),
    "kind": Remedy("K", "Use column", "use the column that was set aside, as the kind that suits it"),
    "group_by": Remedy("B", "Group", "keep the rows of one batch or subject together"),
    "ordered": Remedy("O", "Ordered", "take the rows to follow in time"),
    "task": Remedy("C", "Classes", "take the target's numbers for classes"),
    "column": Remedy("A", "Add column", "add the column that says where a value is missing"),
    "na": Remedy("N", "As missing", "read a code such as -999 as missing"),
}
_COMMANDS = {
    r"with:? varimp resume( [\w-]+)?": "with r on the Runs page (6)",
    r"with: varimp watch [\w-]+": "on the Progress page (3)",
    r"with: varimp remove [\w-]+": "with d on the Runs page (6)",
    ", within single quotes for the shell": "",
    r": varimp stop [\w-]+": ": s on the Runs page (6)",
}


def is_remedy(mention: Mention) -> bool:
    """A group's column can be asked for. Other advice must be complete."""
    is_complete = mention.is_concrete or mention.name == "group_by"
    return bool(mention.verb) and mention.name in REMEDIES and is_complete


def in_app(message: str, with_remedies: bool = False) -> str:
    """`with_remedies` on a page that has their keys."""
    for command, keys in _COMMANDS.items():
        message = re.sub(command, keys, message)
    if "--" not in message:
        return message
    from varimp_tui.core.settings.mentions import respelt

    in_setup = []

    def spell(mention: Mention) -> str:
        press, set_ = ("Press", "Set") if mention.verb.istitle() else ("press", "set")
        name, value = mention.name.replace("_", "-"), mention.value
        if with_remedies and is_remedy(mention):
            return f"{press} {REMEDIES[mention.name].key}"
        if mention.verb and value == "COLUMN=KIND":
            return f"{press} c on it among the Data page's columns"
        if message[mention.end :].startswith(":") and not mention.start:
            return name
        if mention.name == "where" and value:
            return f"the filter {value}"
        if (opening := message.rfind("(", 0, mention.start)) > message.rfind(")", 0, mention.start):
            return f"see Setup: {name}" if opening + 1 == mention.start else name
        in_setup.append(name)
        shown = ("yes" if value else "no") if isinstance(value, bool) else value
        if mention.verb:
            return f"{set_} {name}" + f" to {shown}" * (value is not None)
        return f"the setting {name}" if value is None else f"{name} set to {shown}"

    return respelt(message, spell) + " Press 2 for the settings." * bool(in_setup)


def with_keys(message: str) -> str:
    return in_app(message, with_remedies=True)
