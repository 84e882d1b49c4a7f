"""Messages in the app's words: where the shell would name a flag or a command, a key."""

from typing import NamedTuple

from varimp_tui.core.messages import Command, Part, Setting, in_shell, worded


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
    "resume": "with r on the Runs page (6).",
    "watch": "on the Progress page (3).",
    "remove": "with d on the Runs page (6).",
    "stop": "with s on the Runs page (6).",
}


def has_key(part: Setting) -> bool:
    """A group's column can be asked for. Other remedies must be complete."""
    return part.use == "remedy" and part.name in REMEDIES and (not part.is_example or part.name == "group_by")


def in_app(message: str, with_remedies: bool = False, with_setup: bool = True) -> str:
    """`with_remedies` on a page that has their keys, and `with_setup` where the settings come from that page."""
    named: list[str] = []

    def wording(part: Part) -> str:
        if isinstance(part, Command) and part.name in _COMMANDS:
            return _COMMANDS[part.name]
        if not isinstance(part, Setting):
            return in_shell(part)
        field = part.name.replace("_", "-")
        value = ("yes" if part.value else "no") if isinstance(part.value, bool) else part.value
        match part:
            case _ if with_remedies and has_key(part):
                return f"press {REMEDIES[part.name].key}"
            case Setting("kind", use="remedy", is_example=True):
                return "press c on it among the Data page's columns"
            case Setting(use="subject"):
                return field if value is None else f"In '{value}'"
            case Setting(use="pointer"):
                return f" (see Setup: {field})" if with_setup else f" (the setting {field})"
            case Setting("where", str()):
                return f"the filter {value}"
        named.append(part.name)
        if part.use == "remedy":
            return f"set {field}" + f" to {value}" * (value is not None)
        return f"the setting {field}" if value is None else f"{field} set to {value}"

    said = worded(message, wording)
    return said + " Press 2 for the settings." * (with_setup and any(map(_is_in_setup, named)))


def with_keys(message: str) -> str:
    return in_app(message, with_remedies=True)


def in_study(message: str) -> str:
    """Its settings are in its plan."""
    return in_app(message, with_setup=False)


def _is_in_setup(name: str) -> bool:
    from varimp_tui.core.settings.all import Settings

    return name in Settings.model_fields
