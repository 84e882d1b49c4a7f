"""Fitting a recipe to the training rows: how each column is coded, and what stands in for a missing cell."""

from __future__ import annotations

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.calendar import cycles_in
from varimp_tui.core.settings.all import Settings
from varimp_tui.core.settings.data import ReadingSettings, is_time_of_day
from varimp_tui.data.dataset import relative_weights
from varimp_tui.data.infer.dates import format_in, looks_like_dates
from varimp_tui.data.infer.derived import columns_in
from varimp_tui.data.infer.missing_codes import codes_beyond
from varimp_tui.data.meaning import Meaning
from varimp_tui.data.names import kind_rules
from varimp_tui.data.prepare.imputers import fit_imputers, sampled_rows
from varimp_tui.data.prepare.recipe import BLANK, InputRecipe, Recipe
from varimp_tui.data.prepare.selection import Selection
from varimp_tui.data.prepare.transform import coded, fill_groups, for_each_input, transform
from varimp_tui.data.table import Table, levels_of
from varimp_tui.syntax.conditions import parse_condition


def fit_recipe(table: Table, chosen: Selection, settings: Settings) -> Recipe:
    method, target = settings.impute, chosen.target
    levels = target.classes or table.orders.get(target.name, ())
    recipe = Recipe(
        target=target.name,
        target_levels=levels,
        inputs=tuple(coding_of(table, name, chosen.training, method == "auto") for name in chosen.inputs),
        response=InputRecipe(
            name=target.name,
            kind="category" if target.classes else "number",
            levels=levels,
            meaning=table.meaning(target.name) if levels else _meaning(table, target.name),
        ),
        columns=tuple(name for name in table.kinds if name not in table.sources),
        reading=table.settings.model_dump(
            mode="json", include=set(ReadingSettings.model_fields), exclude_defaults=True
        ),
        impute_by=chosen.impute_by,
        groups=levels_of(table.labels(chosen.impute_by).filter(chosen.training)) if chosen.impute_by else (),
        positions=() if table.has_header else tuple(name for name in table.kinds if name not in table.sources),
        keeps_gaps=method == "auto",
        weights=chosen.weighted_by,
        where=settings.where,
        separator=table.separator,
        encoding=table.encoding,
        has_decimal_commas=table.has_decimal_commas,
        sources=tuple(_reading(table, name) for name in _sources(table, settings.where, chosen)),
    )
    _learn_codes([*recipe.inputs, *recipe.sources, *filter(None, [recipe.response])], table, target.name)
    rows = slice(None) if chosen.training.all() else np.flatnonzero(chosen.training)
    weights = None if chosen.weights is None else relative_weights(chosen.weights[rows])
    groups = fill_groups(recipe, table)
    members = []
    if groups is not None:
        order = np.argsort(groups[rows], kind="stable")
        members = np.split(order, np.searchsorted(groups[rows][order], np.arange(len(recipe.groups))))[1:]

    def learn_fills(at: int) -> None:
        step = recipe.inputs[at]
        values = coded(step, table)[0][rows]
        if step.date_format and not is_time_of_day(step.date_format):
            step.cycles = cycles_in(values[np.isfinite(values)])
        step.fill = len(step.levels) - 1.0 if step.has_blank else _typical(step, values, weights, method, otherwise=0.0)
        step.group_fills = tuple(
            _typical(step, values[own], None if weights is None else weights[own], method, step.fill) for own in members
        )

    for_each_input(learn_fills, (table.rows, len(recipe.inputs)))
    if recipe.keeps_gaps and any(table.column(step.name).has_nulls() for step in recipe.inputs if not step.levels):
        sample = np.flatnonzero(chosen.training)
        sample = sample[:: -(-len(sample) // sampled_rows(len(recipe.inputs)))]
        x, gaps, _ = transform(recipe, table.take(sample), np.arange(len(sample)))
        fit_imputers(
            recipe.inputs, x, gaps, None if chosen.weights is None else relative_weights(chosen.weights[sample])
        )
    return recipe


def coding_of(table: Table, name: str, training: Array, keeps_gaps: bool) -> InputRecipe:
    """How a column becomes numbers."""
    kind = table.kinds[name]
    if table.is_numeric(name) and name not in table.wanted_dates:
        return InputRecipe(
            name=name,
            kind="ordinal" if kind == "ordinal" else "number",
            levels=table.orders.get(name, ()),
            meaning=_meaning(table, name),
        )
    labels = table.labels(name)
    if _holds_dates(table, name):
        return InputRecipe(name=name, date_format=format_in(table, name))
    levels = levels_of(used := labels.filter(training))
    if has_blank := keeps_gaps and bool(levels) and used.has_nulls():
        levels = (*(level for level in levels if level != BLANK), BLANK)
    return InputRecipe(
        name=name,
        kind="category" if levels else "number",
        levels=levels,
        has_blank=has_blank,
        meaning=table.meaning(name),
    )


def _meaning(table: Table, name: str) -> Meaning:
    """A column of plain numbers had the decimal mark of its file."""
    return table.meanings.get(name) or Meaning(has_decimal_commas=table.has_decimal_commas)


def _learn_codes(steps: list[InputRecipe], table: Table, target: str) -> None:
    """New rows may have a code for missing in a column that has had none so far."""
    known = {code for name in (target, *(step.name for step in steps)) for code in table.missing_codes.get(name, ())}
    ruled = kind_rules(table.settings, table.kinds)
    for step in steps if known else ():
        column, own = table.column(step.name), table.missing_codes.get(step.name, ())
        is_open = column.dtype.is_numeric() and step.name not in ruled and step.name not in table.sources
        step.missing_codes = tuple(sorted({*own, *(codes_beyond(column, known) if is_open else ())}))


def _holds_dates(table: Table, name: str) -> bool:
    labels = table.labels(name).drop_nulls()
    is_label = table.kinds[name] in ("category", "flag")
    return name in table.wanted_dates or (not is_label and looks_like_dates(labels, table.settings.date_format))


def _sources(table: Table, conditions: tuple[str, ...], chosen: Selection) -> list[str]:
    timelines = [lags.timeline for lags in (chosen.lags, table.lags) if lags]
    timing = [name for timeline in timelines for name in (*timeline.formats, *timeline.units)]
    tested = [name for text in conditions for name in columns_in(parse_condition(text, table.kinds))]
    used = dict.fromkeys([*tested, *(name for sources in table.sources.values() for name in sources), *timing])
    return [name for name in used if name not in table.sources]


def _reading(table: Table, name: str) -> InputRecipe:
    """How a column that formulas use is typed in new rows. Its labels need not be those of the run."""
    if name in table.orders:
        return InputRecipe(name=name, kind="ordinal", levels=table.orders[name])
    if table.column(name).dtype.is_numeric():
        return InputRecipe(name=name, meaning=_meaning(table, name))
    if _holds_dates(table, name):
        return InputRecipe(name=name, date_format=format_in(table, name))
    return InputRecipe(name=name, kind="category")


def _typical(step: InputRecipe, values: Array, weights: Array | None, method: str, otherwise: float) -> float:
    """A value that the column can hold: a category's commonest level, and an ordinal's middle one."""
    gaps = np.isnan(values)
    known, weights = values[~gaps] if gaps.any() else values, None if weights is None else weights[~gaps]
    if not len(known):
        return otherwise
    if step.kind == "category":
        return float(np.bincount(known.astype(np.int64), weights).argmax())
    if step.kind == "ordinal" or (method == "median" and weights is not None):
        return float(np.quantile(known, 0.5, method="inverted_cdf", weights=weights))
    return float(np.median(known) if method == "median" else np.average(known, weights=weights))
