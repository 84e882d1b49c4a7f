"""Fitting a recipe to the training rows: how each column is coded, and what stands in for a missing cell."""

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.settings.data import ReadingSettings
from varimp_tui.data.infer.dates import find_format, looks_like_dates
from varimp_tui.data.prepare.recipe import InputRecipe, Recipe
from varimp_tui.data.prepare.selection import Selection
from varimp_tui.data.prepare.transform import coded, fill_groups, for_each_input
from varimp_tui.data.table import Table, levels_of


def fit_recipe(table: Table, chosen: Selection, method: str) -> Recipe:
    recipe = Recipe(
        target=chosen.target,
        target_levels=table.orders.get(chosen.target, ()),
        inputs=tuple(_coding(table, name, chosen.training) for name in chosen.inputs),
        reading=table.settings.model_dump(
            mode="json", include=set(ReadingSettings.model_fields), exclude_defaults=True
        ),
        impute_by=chosen.impute_by,
        groups=levels_of(table.labels(chosen.impute_by).filter(chosen.training)) if chosen.impute_by else (),
        positions=() if table.has_header else tuple(table.kinds),
    )
    rows = slice(None) if chosen.training.all() else np.flatnonzero(chosen.training)
    groups = fill_groups(recipe, table)
    members = []
    if groups is not None:
        order = np.argsort(groups[rows], kind="stable")
        members = np.split(order, np.searchsorted(groups[rows][order], np.arange(len(recipe.groups))))[1:]

    def learn_fills(at: int) -> None:
        step = recipe.inputs[at]
        values = coded(step, table)[0][rows]
        step.fill = _typical(step, values, method, otherwise=0.0)
        step.group_fills = tuple(_typical(step, values[own], method, otherwise=step.fill) for own in members)

    for_each_input(learn_fills, (table.rows, len(recipe.inputs)))
    return recipe


def _coding(table: Table, name: str, training: Array) -> InputRecipe:
    """How a column becomes numbers."""
    kind = table.kinds[name]
    if table.is_numeric(name):
        return InputRecipe(
            name=name, kind="ordinal" if kind == "ordinal" else "number", levels=table.orders.get(name, ())
        )
    labels = table.labels(name)
    if kind != "category" and looks_like_dates(labels.drop_nulls(), table.settings.date_format):
        return InputRecipe(name=name, date_format=find_format(name, labels, table.settings.date_format))
    levels = levels_of(labels.filter(training))
    return InputRecipe(name=name, kind="category" if levels else "number", levels=levels)


def _typical(step: InputRecipe, values: Array, method: str, otherwise: float) -> float:
    """A value that the column can hold: a category's commonest level, and an ordinal's middle one."""
    gaps = np.isnan(values)
    known = values[~gaps] if gaps.any() else values
    if not len(known):
        return otherwise
    if step.kind == "category":
        return float(np.bincount(known.astype(np.int64)).argmax())
    if step.kind == "ordinal":
        return float(np.quantile(known, 0.5, method="lower"))
    return float(np.median(known) if method == "median" else known.mean())
