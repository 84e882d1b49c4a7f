"""Messages for a report's reader, who has no command line and cannot act on advice."""

from varimp_tui.core.messages import Part, Setting, in_shell, without, worded


def in_report(message: str) -> str:
    return worded(without(message, "advice"), _wording)


def _wording(part: Part) -> str:
    if not isinstance(part, Setting):
        return in_shell(part)
    if part.use == "pointer":
        return ""
    value = ("yes" if part.value else "no") if isinstance(part.value, bool) else part.value
    return f"the setting {part.name.replace('_', '-')}" + f" ({value})" * (value is not None)
