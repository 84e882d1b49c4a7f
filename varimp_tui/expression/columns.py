"""What exported code must know about the columns of its formula."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from varimp_tui.core.delay import AT_ONCE, Delay
from varimp_tui.data.dataset import Input
from varimp_tui.data.meaning import PLAIN, Meaning
from varimp_tui.data.prepare.recipe import InputRecipe, Recipe
from varimp_tui.syntax.tree import Expression, Level, delays_in, subtrees, variables


class Odds(NamedTuple):
    """A model of classes: the log-odds of each against the rest or, of two, of only one."""

    trees: dict[str, Expression]
    # Commonest first, which settles a tie.
    classes: tuple[str, ...]


Exported = Expression | Odds


def trees_of(model: Exported) -> list[Expression]:
    return list(model.trees.values()) if isinstance(model, Odds) else [model]


class CodeColumn(NamedTuple):
    name: str
    # What the code calls it.
    identifier: str
    # The labels that it is known to hold, lowest first for an ordinal; none for numbers.
    levels: tuple[str, ...]
    # How a run read it, and filled its gaps.
    step: InputRecipe | None
    # If it is derived, its formula.
    formula: str | None = None
    # The numbers that stand for a missing cell.
    codes: tuple[float, ...] = ()
    # Whether the formula came with a table that has it.
    is_measured: bool = False
    date_format: str | None = None
    delay: Delay = AT_ONCE
    meaning: Meaning = PLAIN

    def as_cell(self, value: float) -> float | str:
        return self.levels[int(value)] if self.levels else value

    @property
    def fill(self) -> float | str | None:
        return self.as_cell(self.step.fill) if self.step else None

    @property
    def fill_varies(self) -> bool:
        """Whether a gap's value depends on other cells of the table, which only Python is given."""
        step = self.step
        return any(self.delay) or bool(step and (step.imputer or set(step.group_fills) - {step.fill}))


Columns = dict[str, CodeColumn]


def describe_columns(model: Exported, inputs: Sequence[Input], recipe: Recipe | None) -> Columns:
    known = {column.name: column for column in inputs}
    steps = {step.name: step for step in recipe.inputs} if recipe else {}
    trees, derived = trees_of(model), recipe.derived if recipe else {}
    tested = [node for tree in trees for node in subtrees(tree) if isinstance(node, Level)]
    columns, delays = dict[str, CodeColumn](), delays_in(*trees)
    for name in dict.fromkeys(name for tree in trees for name in variables(tree)):
        # The prefix keeps a name clear of every keyword, function and macro.
        identifier = "x_" + re.sub("[^A-Za-z0-9]+", "_", name).strip("_")[:40]
        while any(column.identifier == identifier for column in columns.values()):
            identifier += "_"
        own, step = known.get(name, Input(name)), steps.get(name)
        levels = own.levels or tuple(dict.fromkeys(node.level for node in tested if node.name == name))
        codes, read = missing_codes(step, recipe) if recipe and step else (), step or own
        columns[name] = CodeColumn(
            name,
            identifier,
            levels,
            step,
            derived.get(name),
            codes,
            name in known,
            read.date_format,
            delays.get(name, AT_ONCE),
            read.meaning,
        )
    return columns


def gist(word: str) -> float | str:
    """A word of `--na` as the number that it is, if it is one."""
    with suppress(ValueError):
        if math.isfinite(number := float(word.replace(",", "."))):
            return number
    return " ".join(word.casefold().split())


def missing_codes(step: InputRecipe, recipe: Recipe) -> tuple[float, ...]:
    """The numbers that stand for a gap in this column."""
    if step.levels or step.date_format or step.name in recipe.derived:
        return ()
    given = (code for code in map(gist, recipe.reading.get("na", ())) if isinstance(code, float))
    return (*given, *step.missing_codes)
