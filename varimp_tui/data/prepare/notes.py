"""What preparation says of the rows that it has made."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.messages import advice, detail, remedy, say, see, setting
from varimp_tui.core.settings.all import Settings
from varimp_tui.core.settings.data import is_time_of_day
from varimp_tui.core.statistics import effective_rows
from varimp_tui.core.text import count, listing, visible
from varimp_tui.data.dataset import Dataset
from varimp_tui.data.names import quoted, quoted_list
from varimp_tui.data.prepare.recipe import BLANK, Recipe
from varimp_tui.data.prepare.selection import Selection
from varimp_tui.data.repeats import are_replicates, log_combinations, repeated_rows
from varimp_tui.data.table import Table

_FILLED_WITH = {
    "mean": "the mean",
    "median": "the median",
    "group-mean": "the mean of their group",
    "proximity": "the values of similar rows",
}


def filling_note(table: Table, chosen: Selection, settings: Settings) -> str:
    """How many cells `prepare` would fill, and with what."""
    gappy = (name for name in chosen.inputs if table.column(name).has_nulls())
    gaps = {name: cells for name in gappy if (cells := int(np.count_nonzero(table.missing(name) & chosen.training)))}
    is_auto = settings.impute == "auto"
    blank = [name for name in gaps if is_auto and not table.is_numeric(name) and name not in table.wanted_dates]
    how = "from other inputs, for formulas; the forest sees the gaps" if is_auto else None
    said = []
    for names, verb, way in (
        ([name for name in gaps if name not in blank], "Fills", how or f"with {_FILLED_WITH.get(settings.impute)}"),
        (blank, "Keeps", "as a level of their own"),
    ):
        total = count(sum(gaps[name] for name in names), "missing cell")
        said += [f"{verb} {total} in {quoted_list(names)} {way}."] * bool(names)
    if not is_auto and any(table.kinds[name] == "category" for name in gaps):
        said.append("A category gets a label in place of a number: the commonest.")
    return " ".join(said) or "No missing cell is left to fill."


def date_unit(date_format: str) -> str:
    return "hours since midnight" if is_time_of_day(date_format) else "days since 1970"


def input_notes(recipe: Recipe, gaps: Array, settings: Settings) -> Iterator[str]:
    for step in recipe.inputs:
        if step.date_format:
            unit = date_unit(step.date_format)
            cycles = f", with its {listing(step.cycles)}" if step.cycles else ""
            said = f"{quoted(step.name)} counts as {unit}{cycles}. Its format is {visible(step.date_format)}"
            yield said + see("date_format")
    if blank := [step.name for step in recipe.inputs if step.has_blank]:
        yield f"A blank is a level of its own, {BLANK}, in {quoted_list(blank)}" + see("impute")
    if filled := [recipe.inputs[at] for at in np.flatnonzero(gaps.any(axis=0))]:
        levels = " (in a category, its commonest level)" if any(step.kind == "category" for step in filled) else ""
        cells = count(int(np.count_nonzero(gaps)), "missing cell")
        place = f"in {quoted_list([step.name for step in filled])}"
        if recipe.keeps_gaps:
            said = f"The forest sees the {cells} {place} as gaps. Formulas get estimates from the other inputs"
            yield said + see("impute")
        else:
            yield f"Filled {cells} with {_FILLED_WITH[settings.impute]}{levels}, {place}" + see("impute")
    if settings.impute_by and not recipe.impute_by:
        yield say("Without {}, {} does nothing.", setting("impute", "group-mean"), setting("impute_by"))


def weight_notes(data: Dataset, recipe: Recipe) -> Iterator[str]:
    if data.weights is not None:
        effective = round(effective_rows(data.weights))
        yield f"Weighted by {quoted(recipe.weights or '')}, the rows tell about as much as {effective:,} equal ones."


def repeat_warnings(data: Dataset) -> Iterator[str]:
    """Of equal rows that are no units. A few flatter no model, nor do many in a table of few values."""
    if data.groups is not None:
        return
    repeats = len(repeated_rows(chain([data.y], data.x.T), data.rows))
    if repeats < max(2, 0.05 * data.rows) or are_replicates(data, repeats):
        return
    if log_combinations(data.x) < np.log(10 * data.rows) and len(np.unique(data.y)) <= 10:
        return
    # Equal rows have equal targets, so grouping by a many-valued target costs no input.
    by_target = len(np.unique(data.y)) > max(10, (data.rows - repeats) / 4)
    together = remedy("group_by", data.target) if by_target else remedy("group_by", example="COLUMN")
    yield (
        f"{repeats:,} of {data.rows:,} rows repeat an earlier row."
        + detail("If they are copies, the errors on unseen rows look smaller than they are.")
        + advice("Remove them. Or, to keep them together, {}.", together)
    )
