"""Messages in Python's words: an argument where the shell has a flag."""

import json
from collections.abc import Mapping

from varimp_tui.core.messages import Part, Setting, Source, in_shell, worded
from varimp_tui.core.paths import IN_MEMORY
from varimp_tui.core.text import visible


def in_python(message: str, renamed: Mapping[str, str] | None = None) -> str:
    """`renamed` has the caller's own names for what may be to blame: a setting, or the table in memory."""
    names = renamed or {}

    def wording(part: Part) -> str:
        match part:
            case Setting(name, None, "subject"):
                return names.get(name, name)
            case Setting(use="remedy"):
                return f"pass {_argument(part)}"
            case Setting(use="pointer"):
                return f" ({'undo with ' * (part.value is not None)}{_argument(part)})"
            case Setting():
                return _argument(part)
            case Source(name) if name == IN_MEMORY:
                return names.get(name, name)
        return in_shell(part)

    return worded(message, wording)


def _argument(part: Setting) -> str:
    if part.value is None:
        return f"`{part.name}`"
    value = visible(json.dumps(part.value, ensure_ascii=False)) if isinstance(part.value, str) else part.value
    return f"{part.name}={value}"
