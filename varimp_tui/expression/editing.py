"""What an editor of formulas needs: its steps, and the completion of names."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from varimp_tui.data.dataset import Input
from varimp_tui.expression.behaviour import Fit
from varimp_tui.expression.fitting.named import NamedFit
from varimp_tui.syntax.operators import FUNCTIONS
from varimp_tui.syntax.printing import leaf_text
from varimp_tui.syntax.tree import Expression, Level, Variable

# Text falls into names in backticks, labels, words and single marks. The last of them may be unfinished.
_PIECE = re.compile(r'`[^`]*`?|"(?:[^"\\]|\\.)*"?|[\w.]+|.', re.DOTALL)


class Step(NamedTuple):
    """A formula, how it came about, and how well it fits if there is data."""

    title: str
    tree: Expression
    fit: Fit | None
    # It is a slope, or was made from one, and so is no prediction of the target.
    is_derivative: bool = False
    # If it was typed with named constants: their fit, whose numbers for all rows stand in `tree`.
    named: NamedFit | None = None


class Completions(NamedTuple):
    # Where the text that they replace begins.
    start: int
    options: list[str]


def complete(before_cursor: str, inputs: Sequence[Input]) -> Completions:
    """Inputs that begin with the word being typed, then functions that do, then inputs that hold it."""
    last = ["", *_PIECE.findall(before_cursor)][-1]
    typed = "" if last in " +-*/^(," else last
    word = typed.removeprefix("`").casefold()
    if typed[:1].isdigit():
        return Completions(len(before_cursor), [])
    begun = [column for column in inputs if column.name.casefold().startswith(word)]
    holding = [column for column in inputs if column.name.casefold().find(word) > 0]
    calls = [f"{name}(" for name, op in FUNCTIONS.items() if name == op.name and name.startswith(typed.casefold())]
    return Completions(len(before_cursor) - len(typed), [*_spellings(begun), *calls, *_spellings(holding)])


def _spellings(inputs: Sequence[Input]) -> Iterator[str]:
    # A category's many levels would push the other inputs out of sight.
    for column in sorted(inputs, key=lambda column: column.kind == "category"):
        if column.kind == "category":
            yield from (leaf_text(Level(column.name, level)) for level in column.levels)
        else:
            yield leaf_text(Variable(column.name, column.delay))
