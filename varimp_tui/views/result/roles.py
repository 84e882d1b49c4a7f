"""How each role is named and marked. A mark or a word always goes with its colour."""

from typing import NamedTuple

from rich.text import Text

from varimp_tui.core.results.importance import ranking
from varimp_tui.core.results.report import Findings
from varimp_tui.core.results.verdict import ROLES
from varimp_tui.core.text import visible
from varimp_tui.views.layout.look import Look


class Role(NamedTuple):
    mark: str
    # The name of one of the palette's colours.
    color: str
    plural: str
    meaning: str


_ROLES = {
    "driver": Role("●", "success", "drivers", "It adds to the other drivers, by more than chance would."),
    "adjusted": Role("◆", "primary", "adjusted", "It is held in the model, whatever the evidence."),
    "stand-in": Role("◐", "warning", "stand-ins", "It is a twin of a driver, or follows one and adds little."),
    "undecided": Role("?", "accent", "undecided", "These rows show no effect for sure, and rule none out."),
    "noise": Role("○", "muted", "noise", "These rows rule out all but a very small effect."),
}


def role(name: str) -> Role:
    return _ROLES.get(name, Role("?", "muted", name, ""))


def role_text(name: str, look: Look, words: str | None = None) -> Text:
    """The role's mark, and then its name or other `words`."""
    shown = role(name)
    return Text(
        f"{shown.mark} {visible(name) if words is None else words}".rstrip(), getattr(look.palette, shown.color)
    )


def role_count(name: str, members: int) -> str:
    return f"{members:,} {name if members == 1 else role(name).plural}"


def by_role(findings: Findings) -> dict[str, list[str]]:
    """The inputs of each role that has any. Drivers go by share, the rest as the first measure ranks them."""
    verdict = findings.verdict or {}
    groups: dict[str, list[str]] = {name: [] for name in ROLES}
    ranked = (name for name in ranking(next(iter(findings.importance.values()), {})) if name in verdict)
    for name in dict.fromkeys([*findings.drivers, *ranked, *verdict]):
        groups.setdefault(verdict[name].role, []).append(name)
    return {name: members for name, members in groups.items() if members}


def role_cells(findings: Findings, names: list[str], look: Look, words: str | None = None) -> list[Text]:
    verdict = findings.verdict or {}
    return [role_text(verdict[name].role, look, words) if name in verdict else Text() for name in names]
