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
from varimp_tui.data.cells import Cells
from varimp_tui.data.columns import ColumnReader
from varimp_tui.data.dates import date_numbers, find_format
from varimp_tui.data.filling import fill_gaps
from varimp_tui.data.names import folded, nearly, quoted, quoted_list
from varimp_tui.data.recipe import InputRecipe, Recipe
from varimp_tui.data.sources import naming, read_cells
from varimp_tui.data.table import as_labels, level_codes, levels_of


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
    reader, notes = ColumnReader(cells, settings), list[str]()
    groups = None
    if recipe.impute_by in cells.columns:
        groups, _ = _matched(reader.labels(recipe.impute_by, keep=recipe.groups), recipe.groups)
    x = np.empty((cells.rows, len(recipe.inputs)), order="F")
    x[:] = [step.fill for step in recipe.inputs]
    position = {step.name: at for at, step in enumerate(recipe.inputs)}
    filled = {}
    for step in steps:
        column = x[:, position[step.name]]
        column[:] = _coded(reader, step, notes)
        if gaps := int(fill_gaps(step, column, groups).sum()):
            filled[step.name] = gaps
    if filled:
        ungrouped = (
            f", without groups, as {quoted(recipe.impute_by)} is absent" if recipe.impute_by and groups is None else ""
        )
        notes.append(
            f"Filled {count(sum(filled.values()), 'missing cell')} with the run's typical values{ungrouped}, "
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


def _coded(reader: ColumnReader, step: InputRecipe, notes: list[str]) -> Array:
    if step.date_format:
        dates = as_labels(reader.labels(step.name))
        return date_numbers(dates, find_format(step.name, dates, reader.settings.date_format or step.date_format))
    if not step.levels:
        return reader.numbers(step.name).cast(pl.Float64).to_numpy()
    codes, unseen = _matched(reader.labels(step.name, keep=step.levels), step.levels)
    if unseen:
        notes.append(
            f"{quoted(step.name)} holds {quoted_list(unseen)}, which the run never saw: treated as missing. "
            f"It knows {quoted_list(step.levels, 6)}."
        )
    return codes


def _matched(column: pl.Series, levels: tuple[str, ...]) -> tuple[Array, list[str]]:
    """Each label's position among the levels, be it written `TRUE` for `true` or `1.0` for `01`; and the unseen."""
    labels = as_labels(column)
    written = levels_of(labels)
    exact = {level: at for at, level in enumerate(levels)}
    loose: dict[str | float, int | None] = {}
    for level, at in exact.items():
        loose[_gist(level)] = None if _gist(level) in loose else at
    found = [exact.get(label, loose.get(_gist(label))) for label in written]
    codes = np.array([*found, None], dtype=np.float64)
    rows = np.nan_to_num(level_codes(labels, written), nan=-1).astype(np.int64)
    return codes[rows], [label for label, at in zip(written, found, strict=True) if at is None]


def _gist(label: str) -> str | float:
    try:
        return float(label.replace(",", ".")) if len(label) < 16 else folded(label)
    except ValueError:
        return folded(label)
