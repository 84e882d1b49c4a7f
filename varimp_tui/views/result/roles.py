"""How each role is named and marked. A mark or a word always goes with its colour."""

from typing import NamedTuple

from varimp_tui.core.results.importance import ranking
from varimp_tui.core.results.report import Findings
from varimp_tui.core.results.verdict import ROLES
from varimp_tui.views.page.blocks import Block, Cell, Column, Key, bullets


class Role(NamedTuple):
    mark: str
    # The name of one of the palette's colours.
    color: str
    plural: str
    meaning: str


_ROLES = {
    "driver": Role("●", "success", "drivers", "It improves the prediction by more than chance would."),
    "adjusted": Role("◆", "primary", "adjusted", "You asked for it to be held in the model."),
    "stand-in": Role("◐", "warning", "stand-ins", "It follows a driver, and adds little or nothing to it."),
    "undecided": Role("?", "accent", "undecided", "These rows neither show an effect nor rule one out."),
    "noise": Role("○", "muted", "noise", "No effect was found. If there is one, it is very small."),
}


def role(name: str) -> Role:
    return _ROLES.get(name, Role("?", "muted", name, ""))


def role_cell(name: str, words: str | None = None) -> Cell:
    """The role's mark, and then its name or other `words`."""
    return Cell(f"{role(name).mark} {name if words is None else words}".rstrip(), role(name).color)


def by_role(findings: Findings) -> dict[str, list[str]]:
    """The inputs of each role that has any. Drivers go by share, the rest as the first measure ranks them."""
    verdict = findings.verdict or {}
    groups: dict[str, list[str]] = {name: [] for name in ROLES}
    ranked = (name for name in ranking(next(iter(findings.importance.values()), {})) if name in verdict)
    for name in dict.fromkeys([*findings.drivers, *ranked, *verdict]):
        groups.setdefault(verdict[name].role, []).append(name)
    return {name: members for name, members in groups.items() if members}


def role_column(findings: Findings, names: list[str], title: str = "") -> Column:
    """Without a `title`, only the marks."""
    verdict = findings.verdict or {}
    cells = [role_cell(verdict[name].role, None if title else "") if name in verdict else Cell("") for name in names]
    return Column(title, "role", cells)


def role_tally(findings: Findings) -> Key:
    """How many inputs have each role."""
    sizes = {name: len(members) for name, members in by_role(findings).items()}
    return Key(
        [role_cell(name, f"{size:,} {name if size == 1 else role(name).plural}") for name, size in sizes.items()]
    )


def role_meanings(findings: Findings) -> Block:
    return bullets([f"{name.capitalize()}: {role(name).meaning}" for name in by_role(findings)])
