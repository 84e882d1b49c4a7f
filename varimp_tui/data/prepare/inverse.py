"""Undoing preparation: a run's columns with every row, label and gap that the table had."""

from collections.abc import Collection

import numpy as np
import polars as pl

from varimp_tui.core.arrays import Array, Arrays
from varimp_tui.core.delay import AT_ONCE
from varimp_tui.data.dataset import Dataset
from varimp_tui.data.infer.dates import date_text
from varimp_tui.data.prepare.recipe import InputRecipe, Recipe
from varimp_tui.data.prepare.transform import coded
from varimp_tui.data.table import Table, level_codes, levels_of


def omitted_from(table: Table, original: Table, recipe: Recipe, used: Array, target: Array, gaps: Array) -> Arrays:
    """That of `Prepared`. `used` has the positions of the training rows, and `original` has no delays."""
    omitted = {"cells": np.flatnonzero(gaps.T)}
    for at, step in enumerate(recipe.inputs):
        omitted |= {f"undelayed_{at}": original.numbers(step.name)} if step.delay != AT_ONCE else {}
    if not len(rows := np.delete(np.arange(table.rows), used)):
        return omitted
    rest, columns = table.take(rows), []
    for at, step in enumerate(recipe.inputs):
        if step.kind == "category":
            levels = tuple(dict.fromkeys(step.levels + levels_of(rest.labels(step.name))))
            omitted[f"levels_{at}"] = np.array(levels[len(step.levels) :], dtype=str)
            columns.append(level_codes(rest.labels(step.name), levels))
        else:
            columns.append(coded(step, rest)[0])
    return omitted | {"rows": rows, "values": np.array([*columns, target[rows]]).T}


def whole_column(data: Dataset, omitted: Arrays, position: int, learned_from: Array) -> Array:
    """An input, or after the last the target, in every row of the table: coded, undelayed, and with NaN for a gap."""
    nowhere = np.empty(0, dtype=np.int64)
    left_out, filled = omitted.get("rows", nowhere), omitted.get("cells", nowhere)
    used = omitted.get("order", np.delete(np.arange(data.rows + len(left_out)), left_out))
    values = np.empty(len(used) + len(left_out))
    values[used] = learned_from
    values[used[filled[filled // data.rows == position] % data.rows]] = np.nan
    if len(left_out):
        values[left_out] = omitted["values"][:, position]
    return omitted.get(f"undelayed_{position}", values)


def restored(data: Dataset, recipe: Recipe, omitted: Arrays, names: Collection[str]) -> dict[str, pl.Series]:
    """The inputs of these `names`, in the table's order, and then the target. `omitted` is that of `Prepared`."""

    def column(step: InputRecipe, position: int, learned_from: Array) -> pl.Series:
        values = whole_column(data, omitted, position, learned_from)
        if step.has_blank:
            values[values == step.fill] = np.nan
        return _decoded(values, (*step.levels, *omitted.get(f"levels_{position}", ())), step.date_format)

    inputs = {step.name: column(step, at, data.x[:, at]) for at, step in enumerate(recipe.inputs) if step.name in names}
    target = InputRecipe(name=recipe.target, levels=recipe.target_levels)
    return inputs | {recipe.target: column(target, len(recipe.inputs), data.y)}


def cells_of(step: InputRecipe, values: Array) -> pl.Series:
    """Coded values as they could be typed."""
    return _decoded(values, step.levels, step.date_format)


def cell_text(step: InputRecipe, value: float) -> str:
    return str(cells_of(step, np.array([value]))[0])


def _decoded(values: Array, levels: tuple[str, ...], date_format: str | None) -> pl.Series:
    numbers = pl.Series(values, nan_to_null=True)
    if levels:
        return pl.Series(map(str, levels)).gather(numbers.cast(pl.Int64))
    if date_format:
        return date_text(numbers, date_format)
    is_whole = ((numbers == numbers.round()) & (numbers.abs() < 2**53)).all()
    return numbers.cast(pl.Int64) if is_whole else numbers
