"""Reading new rows as a run's own were read."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from varimp_tui.core.arrays import Array
from varimp_tui.core.delay import AT_ONCE
from varimp_tui.core.errors import DataError, UsageError, did_you_mean
from varimp_tui.core.messages import say, setting
from varimp_tui.core.settings.data import ReadingSettings
from varimp_tui.core.text import count, visible
from varimp_tui.data.infer.columns import ColumnReader
from varimp_tui.data.infer.derived import columns_in, truth_of, with_derived
from varimp_tui.data.infer.missing_codes import blanked, code_remarks
from varimp_tui.data.infer.timeline import lags_of
from varimp_tui.data.names import find_columns, nearly, quoted, quoted_list
from varimp_tui.data.prepare.logs import with_delays
from varimp_tui.data.prepare.recipe import BLANK, InputRecipe, Recipe
from varimp_tui.data.prepare.transform import transform
from varimp_tui.data.read.cells import Cells
from varimp_tui.data.read.notation import is_number
from varimp_tui.data.read.precedent import Precedent
from varimp_tui.data.read.source import naming, read_cells, source_name
from varimp_tui.data.remarks import Remark, worded
from varimp_tui.data.table import Table
from varimp_tui.syntax.conditions import parse_condition

_NAMES_SOUGHT = 20


class NoTargetError(DataError):
    """New rows that were to be checked lack the target."""


class NewRows(NamedTuple):
    # A row for each of the source's, and a column for each of the recipe's inputs.
    x: Array
    # As `Dataset.gaps`.
    gaps: Array | None
    # A mask of the rows that the run's --where would have left out, or that lack the history which a delay needs.
    filtered: Array
    # A mask of the rows in which a needed input has a label that the run never saw.
    unseen: Array
    # The inputs that were read.
    names: set[str]
    notes: list[str]
    # The columns that were to be kept, as the source has them.
    kept: dict[str, pl.Series]


def apply_recipe(
    recipe: Recipe,
    source: Any,
    needed: Collection[str] | None = None,
    reading: ReadingSettings | None = None,
    welcome: Collection[str] = (),
    keep: Sequence[str] = (),
) -> NewRows:
    """Only the inputs that are `needed` must be there, and those `welcome` may be. The others hold their fill.

    The new file is read by the flags in `reading`. What they and the file leave open is as it was in the run's file.
    """
    given = reading.model_dump(include=set(ReadingSettings.model_fields), exclude_defaults=True) if reading else {}
    steps = [step for step in recipe.inputs if needed is None or step.name in needed]
    flags = ReadingSettings(
        **{name: recipe.reading[name] for name in recipe.reading.keys() & ReadingSettings.model_fields}
    )
    settings = ReadingSettings(**given | {"kind": (), "column": (), "na": (*flags.na, *given.get("na", ()))})
    names = (recipe.target, *(step.name for step in (*steps, *recipe.sources)))
    decimal = flags.decimal or ("comma" if recipe.has_decimal_commas else None)
    precedent = Precedent(flags, names[:_NAMES_SOUGHT], decimal, recipe.separator, recipe.encoding or flags.encoding)
    with naming(source):
        cells = read_cells(source, settings, precedent)
        _name_columns(cells, recipe)
        kept = {name: cells.columns[name] for text in keep for name in find_columns(text, cells.columns, "keep")}
        return _apply(recipe, steps, cells, settings, welcome, source_name(source))._replace(kept=kept)


def with_target(
    recipe: Recipe, source: Any, needed: Collection[str], reading: ReadingSettings | None = None
) -> tuple[NewRows, Array]:
    """With all the inputs that are there; and the target, coded as the run's was, with NaN where it is unknown."""
    response = recipe.response or InputRecipe(name=recipe.target, levels=recipe.target_levels)
    wider = recipe.model_copy(update={"inputs": (*recipe.inputs, response), "keeps_gaps": True})
    new = apply_recipe(wider, source, needed, reading, [step.name for step in wider.inputs])
    if recipe.target not in new.names:
        raise NoTargetError(f"{visible(source_name(source))}: it lacks the target, {quoted(recipe.target)}.")
    assert new.gaps is not None
    target = np.where(new.gaps[:, -1], np.nan, new.x[:, -1])
    return new._replace(x=new.x[:, :-1], gaps=new.gaps[:, :-1] if recipe.keeps_gaps else None), target


def _apply(
    recipe: Recipe,
    steps: list[InputRecipe],
    cells: Cells,
    settings: ReadingSettings,
    welcome: Collection[str],
    source: str,
) -> NewRows:
    _check_columns(cells, recipe, [step.name for step in steps])
    # What is not needed may still help to impute what is.
    helpers = {each.name for step in steps if step.imputer for each in step.imputer.predictors}
    names = {step.name for step in steps} | {
        name for name in (*helpers, *welcome) if not _lacking(recipe, name, cells.columns)
    }
    reader = ColumnReader(cells, settings)
    table = _typed_table(reader, recipe, names, source)
    table, lacking = _lined_up(table, cells.rows, recipe, names, {step.name for step in steps})
    x, gaps, unseen = transform(recipe, table, np.arange(cells.rows), names)
    notes = [
        f"{quoted(step.name)} holds {quoted_list(unseen[step.name])}, which the run never saw: treated as missing. "
        f"It knows {quoted_list(step.levels, 6)}."
        for step in steps
        if unseen[step.name]
    ]
    has_unseen = np.zeros(cells.rows, dtype=bool)
    for name in (step.name for step in steps if unseen[step.name]):
        has_unseen |= table.labels(name).is_in(unseen[name]).fill_null(False).to_numpy()
    wanted = {step.name for step in steps}
    filled = {
        step.name: total
        for step, total in zip(recipe.inputs, gaps.sum(axis=0).tolist(), strict=True)
        if total and step.name in wanted
    }
    if filled:
        absent = recipe.impute_by not in (None, *table.kinds)
        ungrouped = f", without groups, as {quoted(recipe.impute_by or '')} is absent" if absent else ""
        how = "as the run did" if recipe.keeps_gaps else f"with the run's typical values{ungrouped}"
        notes.append(f"Filled {count(sum(filled.values()), 'missing cell')} {how}, in {quoted_list(filled)}.")
    filtered = lacking
    if lacking.any():
        short = f"{count(int(lacking.sum()), 'row')} without enough history for a delay"
        said = "Marked as outside: {} ({}). Put the rows that came before into the file."
        notes.append(say(said, short, cells.place(np.flatnonzero(lacking)), kind="outside"))
    for condition in recipe.where:
        # It may ask for a column, such as the target, that new rows need not have.
        with suppress(UsageError):
            if (failed := truth_of(table, condition, strict=False) == 0).any():
                filtered |= failed
                rows = count(int(failed.sum()), "row")
                notes.append(
                    say("Marked as outside: {} not meeting {}.", rows, setting("where", condition), kind="outside")
                )
    notes[:0] = worded([*reader.remarks(), *table.remarks])
    return NewRows(x, gaps if recipe.keeps_gaps else None, filtered, has_unseen, names, notes, {})


def _lined_up(table: Table, rows: int, recipe: Recipe, names: set[str], needed: set[str]) -> tuple[Table, Array]:
    """With the inputs of these `names` delayed as the run's were; and a mask of the rows that lack the history."""
    is_lagged = table.lags and any(name in recipe.derived for name in needed)
    lacking = table.lags.lacking.copy() if table.lags and is_lagged else np.zeros(rows, bool)
    delays = {step.name: step.delay for step in recipe.inputs if step.name in names and step.delay != AT_ONCE}
    if not (recipe.history and delays):
        return table, lacking
    lags = lags_of(table, recipe.history.timeline, recipe.history)
    steps = max((delay.steps for name, delay in delays.items() if name in needed), default=0)
    return with_delays(table, lags, delays), lacking | ~lags.clock.has_history(steps)[:rows]


def _typed_table(reader: ColumnReader, recipe: Recipe, names: set[str], source: str) -> Table:
    """The inputs of these names, and all that is there of what derived columns and conditions use."""
    given, derived = reader.cells.columns, recipe.derived
    made = [name for name in derived if not _lacking(recipe, name, given.keys() - {name})]
    steps = [*recipe.sources, *(step for step in recipe.inputs if step.name in names)]
    by_name = {step.name: step for step in steps}
    columns = {name: _typed(reader, step) for name, step in by_name.items() if name in given and name not in made}
    if recipe.impute_by in given and recipe.impute_by not in (*columns, *made):
        columns[recipe.impute_by] = reader.labels(recipe.impute_by, keep=recipe.groups)
    columns |= {name: reader.typed(name) for name in derived if name in given and name not in (*columns, *made)}
    remarks: list[Remark] = []
    for step in (step for step in by_name.values() if step.name in columns):
        if (column := columns[step.name]).dtype.is_numeric():
            remarks += code_remarks(step.name, column, step.missing_codes)
            columns[step.name] = blanked(column, step.missing_codes)
    frame = pl.DataFrame([column.alias(name) for name, column in columns.items()])
    dates = {step.name: step.date_format for step in recipe.sources if step.date_format}
    table = Table(
        source,
        frame,
        {name: "date" if name in dates else "" for name in columns},
        remarks,
        orders={step.name: step.levels for step in recipe.sources if step.levels},
        settings=reader.settings,
        meanings=reader.meanings,
        booleans=reader.booleans,
        date_formats=dates,
    )
    if recipe.lag_history and made:
        table = replace(table, lags=lags_of(table, recipe.lag_history.timeline, recipe.lag_history))
    rules = [rule for name, rule in zip(derived, recipe.reading.get("column", ()), strict=True) if name in made]
    return with_derived(table, rules, {}, strict=False)


def _lacking(recipe: Recipe, name: str, columns: Collection[str]) -> list[str]:
    """The columns that it would take to have this one, which may be derived."""
    if name in columns:
        return []
    if name not in (derived := recipe.derived):
        return [name]
    used = columns_in(parse_condition(derived[name], [*derived, *(step.name for step in recipe.sources)]))
    return [absent for each in used for absent in _lacking(recipe, each, columns)]


def _name_columns(cells: Cells, recipe: Recipe) -> None:
    """Give the columns the names that the run knows them by."""
    if recipe.positions and not cells.has_header:
        without_target = [name for name in recipe.positions if name != recipe.target]
        names = next((names for names in (recipe.positions, without_target) if len(names) == len(cells.columns)), None)
        if names is None:
            raise DataError(
                f"it has no header and {count(len(cells.columns), 'column')}, but the run's table had "
                f"{len(recipe.positions)}. Give them all, with or without the target, or add a header."
            )
        cells.rename(dict(zip(cells.columns, names, strict=True)))
    spare = _spare(cells, recipe)
    wanted = [*(step.name for step in (*recipe.inputs, *recipe.sources)), *filter(None, [recipe.impute_by])]
    absent = (name for name in wanted if spare and name not in cells.columns)
    cells.rename({found[0]: name for name in absent if len(found := nearly(name, spare)) == 1})


def _spare(cells: Cells, recipe: Recipe) -> list[str]:
    known = {recipe.target, *(step.name for step in (*recipe.inputs, *recipe.sources))}
    return [name for name in cells.columns if name not in known]


def _check_columns(cells: Cells, recipe: Recipe, needed: Iterable[str]) -> None:
    if absent := list(dict.fromkeys(each for name in needed for each in _lacking(recipe, name, cells.columns))):
        hint = (
            visible(did_you_mean(absent[0], _spare(cells, recipe)))
            if cells.has_header
            else " It seems to have no header."
        )
        raise DataError(
            f"the model needs {count(len(absent), 'column')} that it lacks: {quoted_list(absent, 8)}.{hint}"
        )


def _typed(reader: ColumnReader, step: InputRecipe) -> pl.Series:
    """A column is of the kind that it was in the run, whatever it looks like here."""
    if step.date_format:
        return reader.dates(step.name, step.meaning, step.date_format)
    if not (step.levels or step.kind == "category"):
        return reader.numbers(step.name, step.meaning)
    if step.meaning.holds == "durations" or (step.levels and step.name in reader.cells.codes and _are_codes(step)):
        return reader.numbers(step.name, step.meaning)
    return reader.labels(step.name, step.levels, step.meaning)


def _are_codes(step: InputRecipe) -> bool:
    """Whether the run knew a column by its numbers, and not by the labels that a file gives them."""
    return all(is_number(level) for level in step.levels if level != BLANK)
