"""From a table to the dataset that the engines take (§6.1). Everything is learned from the training rows alone."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from varimp_tui.core.arrays import Array, Arrays
from varimp_tui.core.errors import DataError
from varimp_tui.core.settings.all import Settings
from varimp_tui.core.settings.data import is_time_of_day
from varimp_tui.core.statistics import effective_rows
from varimp_tui.core.text import count, listing, visible
from varimp_tui.data.dataset import Dataset, relative_weights
from varimp_tui.data.infer.table import read_table
from varimp_tui.data.names import quoted, quoted_list
from varimp_tui.data.prepare.fit import fit_recipe
from varimp_tui.data.prepare.gaps import with_telling_gaps
from varimp_tui.data.prepare.glance import Glance
from varimp_tui.data.prepare.recipe import BLANK, Prepared, Recipe
from varimp_tui.data.prepare.second_look import second_look
from varimp_tui.data.prepare.selection import Selection, left_out, select
from varimp_tui.data.prepare.target import check_classes, positive_class, target_notes
from varimp_tui.data.prepare.transform import coded, transform
from varimp_tui.data.remarks import worded
from varimp_tui.data.repeats import log_combinations, repeated_rows
from varimp_tui.data.table import Table, level_codes, levels_of

FEWEST_ROWS = 3
_FILLED_WITH = {
    "mean": "the mean",
    "median": "the median",
    "group-mean": "the mean of their group",
    "proximity": "the values of similar rows",
}


def load(source: Any, settings: Settings) -> Prepared:
    return prepare(read_table(source, settings), settings)


def kept(table: Table, settings: Settings) -> tuple[int, int]:
    """How many training rows and inputs `prepare` would keep. Raises as it does for a wrong name or target."""
    chosen = _select_varying(table, settings)
    return int(chosen.training.sum()), len(chosen.inputs)


def prepare(table: Table, settings: Settings) -> Prepared:
    chosen = _select_varying(table, settings)
    _check_enough(table, chosen, settings)
    target, positive = chosen.target, 1
    warnings = check_classes(table, target, chosen.training, settings.methods)
    if target.classes:
        positive = positive_class(target, chosen.training, settings.positive)
    recipe = fit_recipe(table, chosen, settings)
    data, gaps = _dataset(table, chosen, recipe, chosen.training, settings.ordered, positive)
    looked, doubts = second_look(table, chosen, glance := Glance(data), settings)
    if looked is not table:
        table, recipe = looked, fit_recipe(looked, chosen, settings)
        data, gaps = _dataset(table, chosen, recipe, chosen.training, settings.ordered, positive)
        glance = Glance(data)
    private = left_out(table, settings, target.name)
    notes = worded(remark for remark in table.remarks if remark.column not in private)
    notes += [*chosen.notes_in(table), *target_notes(table, target, chosen.training, positive, settings)]
    notes += [*_weight_notes(data, recipe), *_input_notes(recipe, gaps, settings)]
    data, about_gaps = with_telling_gaps(glance)
    warnings += [*doubts, *about_gaps, *_repeat_warnings(data)]
    holdout = None
    if chosen.held.any():
        holdout, _ = _dataset(table, chosen, recipe, chosen.held, settings.ordered, positive)
        notes.append(f"Held out {'the last ' if settings.ordered else ''}{count(holdout.rows, 'row')} to score on.")
    if settings.impute == "proximity" and gaps.any():
        data = replace(data, missing=gaps)
    return Prepared(table.source, data, recipe, notes, holdout, _omitted(table, chosen, recipe, gaps), warnings)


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


def _select_varying(table: Table, settings: Settings) -> Selection:
    """The selection, less the inputs that have one value left in its training rows."""
    chosen = select(table, settings)
    if FEWEST_ROWS <= chosen.training.sum() < table.rows:
        varied = (name for name in chosen.inputs if table.kinds[name] not in ("constant", "empty"))
        constant = [name for name in varied if not _varies(table, name, chosen, settings)]
        chosen.drop_inputs(constant, "constant in the rows used")
    return chosen


def _varies(table: Table, name: str, chosen: Selection, settings: Settings) -> bool:
    column = table.column(name)
    # The first rows nearly always settle it.
    parts = (column.head(rows).filter(chosen.training[:rows]) for rows in (50, table.rows))
    gaps_count = settings.impute == "auto"
    return any(part.min() != part.max() or (gaps_count and 0 < part.null_count() < len(part)) for part in parts)


def _check_enough(table: Table, chosen: Selection, settings: Settings) -> None:
    target = chosen.target.name
    place, rows = visible(table.source), int(chosen.training.sum())
    why = "".join(f" {note}" for note in chosen.notes_in(table) if note.startswith(("Dropped", "Set aside")))
    if rows < FEWEST_ROWS:
        had = f"has only {count(rows, 'row')}" if rows == table.rows else f"has {count(rows, 'row')} left to learn from"
        raise DataError(f"{place} {had}, and at least {FEWEST_ROWS} are needed.{why if rows < table.rows else ''}")
    if np.ptp(chosen.target.values[chosen.training] / 2) == 0:
        value = table.labels(target).filter(chosen.training)[0] or "blank"
        what = f"the class {quoted(value)}" if chosen.target.classes else visible(value)
        raise DataError(
            f"{place}: the target {quoted(target)} is constant ({what} in every row), so there is nothing to explain."
        )
    if not any(_varies(table, name, chosen, settings) for name in chosen.inputs):
        raise DataError(f"{place} has no usable input beside the target {quoted(target)}.{why}")
    if chosen.groups is not None and np.ptp(chosen.groups[chosen.training]) == 0:
        raise DataError("--group-by: the rows to learn from all fall in one group, so none can be left out to test on.")


def _dataset(
    table: Table, chosen: Selection, recipe: Recipe, rows: Array, ordered: bool, positive: int
) -> tuple[Dataset, Array]:
    """The rows of a mask, and the cells that were filled."""
    x, gaps, _ = transform(recipe, table, rows)
    data = Dataset(
        x,
        chosen.target.values[rows],
        tuple(step.as_input() for step in recipe.inputs),
        chosen.target.name,
        groups=None if chosen.groups is None else np.unique(chosen.groups[rows], return_inverse=True)[1],
        ordered=ordered,
        origins=table.origins[rows],
        has_lines=table.lines is not None,
        classes=chosen.target.classes,
        positive=positive,
        weights=None if chosen.weights is None else relative_weights(chosen.weights[rows]),
        gaps=gaps if recipe.keeps_gaps and gaps.any() else None,
    )
    return data, gaps


def _omitted(table: Table, chosen: Selection, recipe: Recipe, gaps: Array) -> Arrays:
    omitted = {"cells": np.flatnonzero(gaps.T)}
    rows = np.flatnonzero(~chosen.training)
    if not len(rows):
        return omitted
    rest, columns = table.take(rows), []
    for at, step in enumerate(recipe.inputs):
        if step.kind == "category":
            levels = tuple(dict.fromkeys(step.levels + levels_of(rest.labels(step.name))))
            omitted[f"levels_{at}"] = np.array(levels[len(step.levels) :], dtype=str)
            columns.append(level_codes(rest.labels(step.name), levels))
        else:
            columns.append(coded(step, rest)[0])
    return omitted | {"rows": rows, "values": np.array([*columns, chosen.target.values[rows]]).T}


def _input_notes(recipe: Recipe, gaps: Array, settings: Settings) -> Iterator[str]:
    for step in recipe.inputs:
        if step.date_format:
            unit = "hours since midnight" if is_time_of_day(step.date_format) else "days since 1970"
            cycles = f", with its {listing(step.cycles)}" if step.cycles else ""
            yield f"{quoted(step.name)} enters as {unit}{cycles}, read as {visible(step.date_format)} (--date-format)."
    if blank := [step.name for step in recipe.inputs if step.has_blank]:
        yield f"A blank is a level of its own, {BLANK}, in {quoted_list(blank)} (--impute)."
    if filled := [recipe.inputs[at] for at in np.flatnonzero(gaps.any(axis=0))]:
        levels = " (in a category, its commonest level)" if any(step.kind == "category" for step in filled) else ""
        cells = count(int(np.count_nonzero(gaps)), "missing cell")
        place = f"in {quoted_list([step.name for step in filled])} (--impute)"
        if recipe.keeps_gaps:
            yield f"The forest sees the {cells} as gaps, and formulas get values imputed from other inputs, {place}."
        else:
            yield f"Filled {cells} with {_FILLED_WITH[settings.impute]}{levels}, {place}."
    if settings.impute_by and not recipe.impute_by:
        yield "--impute-by does nothing without --impute group-mean."


def _weight_notes(data: Dataset, recipe: Recipe) -> Iterator[str]:
    if data.weights is not None:
        effective = round(effective_rows(data.weights))
        yield f"Weighted by {quoted(recipe.weights or '')}, the rows tell about as much as {effective:,} equal ones."


def _repeat_warnings(data: Dataset) -> Iterator[str]:
    """Of equal rows that are no units. A few flatter no model, nor do many in a table of few values."""
    if data.groups is not None:
        return
    repeats = len(repeated_rows(chain([data.y], data.x.T), data.rows))
    if repeats < max(2, 0.05 * data.rows):
        return
    if log_combinations(data.x) < np.log(10 * data.rows) and len(np.unique(data.y)) <= 10:
        return
    # Equal rows have equal targets, so grouping by a many-valued target costs no input.
    by_target = len(np.unique(data.y)) > max(10, (data.rows - repeats) / 4)
    yield (
        f"{repeats:,} of {data.rows:,} rows repeat an earlier row. If they are copies, held-out error is too hopeful. "
        f"Remove them or, to keep them together, pass --group-by {quoted(data.target) if by_target else 'COLUMN'}."
    )
