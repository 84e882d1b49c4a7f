"""Reading new rows as a run's own were read."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

import numpy as np
import polars as pl

from varimp_tui.core.arrays import Array
from varimp_tui.core.errors import DataError, UsageError, did_you_mean
from varimp_tui.core.settings.data import ReadingSettings
from varimp_tui.core.text import count, visible
from varimp_tui.data.infer.columns import ColumnReader
from varimp_tui.data.names import nearly, quoted, quoted_list
from varimp_tui.data.prepare.recipe import InputRecipe, Recipe
from varimp_tui.data.prepare.transform import transform
from varimp_tui.data.read.cells import Cells
from varimp_tui.data.read.source import naming, read_cells, source_name
from varimp_tui.data.table import Table


def apply_recipe(
    recipe: Recipe, source: Any, needed: Collection[str] | None = None, reading: ReadingSettings | None = None
) -> tuple[Array, list[str]]:
    """One row of x for each row of `source`, with a column for each of the recipe's inputs; and notes.

    Only the inputs that are `needed` must be there, and the others hold their fill. The new file's dialect is
    found afresh, or given by `reading`; the flags that the run's own file took are tried only if that fails.
    """
    given = reading.model_dump(include=set(ReadingSettings.model_fields), exclude_defaults=True) if reading else {}
    steps = [step for step in recipe.inputs if needed is None or step.name in needed]
    learned = {name: value for name, value in recipe.reading.items() if name in ReadingSettings.model_fields}
    failures = []
    for carried in _ways_to_read(learned, once=isinstance(source, str) and source == "-"):
        merged = {**carried, **given, "kind": (), "na": (*learned.get("na", ()), *given.get("na", ()))}
        try:
            with naming(source):
                return _apply(recipe, steps, source, ReadingSettings(**merged))
        except (DataError, UsageError) as error:
            failures.append(error)
    raise next((error for error in failures if isinstance(error, DataError)), failures[0])


def _ways_to_read(learned: dict[str, Any], once: bool) -> list[dict[str, Any]]:
    """The settings to carry over from the run, in the order to try them. A pipe can be read only once."""
    dialect = {name: value for name, value in learned.items() if name not in ("na", "kind", "skip_footer")}
    ways = [{name: value for name, value in dialect.items() if name == "sheet"}, {}, dialect]
    return [way for at, way in enumerate(ways) if way not in ways[:at]][: 1 if once else None]


def _apply(recipe: Recipe, steps: list[InputRecipe], source: Any, settings: ReadingSettings) -> tuple[Array, list[str]]:
    cells = read_cells(source, settings)
    _name_columns(cells, recipe, [step.name for step in steps])
    reader = ColumnReader(cells, settings)
    columns = {step.name: _typed(reader, step) for step in steps}
    if recipe.impute_by in cells.columns and recipe.impute_by not in columns:
        columns[recipe.impute_by] = reader.labels(recipe.impute_by, keep=recipe.groups)
    frame = pl.DataFrame([column.alias(name) for name, column in columns.items()])
    table = Table(source_name(source), frame, dict.fromkeys(columns, ""), [], settings=settings)
    x, gaps, unseen = transform(recipe, table, np.ones(cells.rows, dtype=bool), {step.name for step in steps})
    notes = [
        f"{quoted(step.name)} holds {quoted_list(unseen[step.name])}, which the run never saw: treated as missing. "
        f"It knows {quoted_list(step.levels, 6)}."
        for step in steps
        if unseen[step.name]
    ]
    filled = [recipe.inputs[at].name for at in np.flatnonzero(gaps.any(axis=0))]
    if filled:
        absent = recipe.impute_by not in (None, *columns)
        ungrouped = f", without groups, as {quoted(recipe.impute_by or '')} is absent" if absent else ""
        notes.append(
            f"Filled {count(int(gaps.sum()), 'missing cell')} with the run's typical values{ungrouped}, "
            f"in {quoted_list(filled)}."
        )
    return x, [*cells.notes, *reader.notes(), *notes]


def _name_columns(cells: Cells, recipe: Recipe, needed: list[str]) -> None:
    """Give the columns the names that the run knows them by."""
    if recipe.positions and not cells.has_header:
        without_target = [name for name in recipe.positions if name != recipe.target]
        names = next((names for names in (recipe.positions, without_target) if len(names) == len(cells.columns)), None)
        if names is None:
            raise DataError(
                f"it has no header and {count(len(cells.columns), 'column')}, but the run's table had "
                f"{len(recipe.positions)}. Give them all, with or without the target, or add a header."
            )
        cells.columns = dict(zip(names, cells.columns.values(), strict=True))
    known = {recipe.target, *(step.name for step in recipe.inputs)}
    spare = [name for name in cells.columns if name not in known]
    for name in [*needed, *filter(None, [recipe.impute_by])]:
        if name not in cells.columns and len(found := nearly(name, spare)) == 1:
            cells.columns[name] = cells.columns[found[0]]
    if absent := [name for name in needed if name not in cells.columns]:
        hint = visible(did_you_mean(absent[0], spare)) if cells.has_header else " It seems to have no header."
        raise DataError(
            f"the model needs {count(len(absent), 'column')} that it lacks: {quoted_list(absent, 8)}.{hint}"
        )


def _typed(reader: ColumnReader, step: InputRecipe) -> pl.Series:
    """A column is of the kind that it was in the run, whatever it looks like here."""
    return reader.labels(step.name, keep=step.levels) if step.levels or step.date_format else reader.numbers(step.name)
