"""Which names of a typed formula are constants, and what is wrong with those that look like a slip."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from difflib import get_close_matches

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.errors import FormulaError, UsageError, did_you_mean
from varimp_tui.core.messages import about, advice, command
from varimp_tui.core.text import visible
from varimp_tui.data.names import folded, quoted, quoted_list
from varimp_tui.expression.fitting.form import Form
from varimp_tui.syntax.tree import Apply, Expression, Level, Variable, subtrees, variables

# Shorter names resemble one another by chance.
_SHORTEST, _ALIKE, _ALL_BUT = 3, 0.75, 0.8
_MOST_CONSTANTS = 60


def form_of(tree: Expression, columns: Collection[str], target: str) -> Form:
    """Each name that is no column is a constant."""
    names = variables(tree)
    others = [name for name in columns if name != target]
    if target in names:
        raise FormulaError(f"{quoted(target)} is the target, so the formula cannot use it.")
    for node in subtrees(tree):
        if (isinstance(node, Level) or (isinstance(node, Variable) and any(node.delay))) and node.name not in columns:
            raise FormulaError(f"There is no column {quoted(node.name)}.{visible(did_you_mean(node.name, others))}")
    constants = [name for name in names if name not in columns]
    if not constants:
        raise FormulaError(
            "The formula has no constant to fit. Write a name for each, as a and b in a*x + b."
            + advice("Or fit the numbers that it has {}", command("expr", "--refit"))
        )
    if len(constants) == len(names):
        near = [
            f" Did you mean {quoted(meant)} for {quoted(name)}?" for name, meant in slips(constants, others).items()
        ]
        hint = near[0] if near else f" The columns are {quoted_list(others, 8)}." * bool(others)
        raise FormulaError(f"The formula uses no column, only the constants {quoted_list(constants)}.{hint}")
    if len(constants) > _MOST_CONSTANTS:
        raise FormulaError(f"The formula has {len(constants)} constants, and may have {_MOST_CONSTANTS} at most.")
    return Form(tree, tuple(map(Variable, constants)))


def slips(constants: Collection[str], columns: Collection[str], likeness: float = _ALIKE) -> dict[str, str]:
    """The constants whose names are nearly those of columns, each with that column."""
    plain = {folded(column): column for column in columns}
    found = dict[str, str]()
    for name in constants:
        near = get_close_matches(folded(name), plain, n=1, cutoff=likeness if len(name) >= _SHORTEST else 1.0)
        found |= {name: plain[near[0]]} if near else {}
    return found


def refuse_typos(form: Form, columns: Collection[str], target: str, meant: Collection[str]) -> None:
    """A longer name that is all but an unused column's. One that adds to it, like dose50, is a constant's."""
    unused = [column for column in columns if column not in (target, *variables(form.tree))]
    for name, column in slips([name for name in form.names if name not in meant], unused, _ALL_BUT).items():
        if len(name) > _SHORTEST and not (len(name) > len(column) and folded(column) in folded(name)):
            raise FormulaError(
                f"There is no column {quoted(name)}. Did you mean {quoted(column)}? If it is a constant, rename it."
            )


def has_bare_e(form: Form) -> bool:
    """Whether a constant called e is raised to a power."""
    bases = (node.operands[0] for node in subtrees(form.tree) if isinstance(node, Apply) and node.operator == "pow")
    return "e" in form.names and Variable("e") in bases


def start_of(form: Form, given: Mapping[str, float], columns: Collection[str]) -> Array:
    """NaN for a constant that has none."""
    for name in given:
        if name not in form.names:
            what = "a column, not a constant" if name in columns else "not in the formula"
            raise UsageError(
                about("start", f"{quoted(name)} is {what}. The constants are {quoted_list(form.names, 10)}.")
            )
    return np.array([given.get(name, np.nan) for name in form.names], dtype=float)
