"""The one way from a table's rows to the numbers that models take, be they training, held-out or new rows."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import polars as pl

from varimp_tui.core.arrays import Array
from varimp_tui.data.infer.dates import dates_in
from varimp_tui.data.infer.meanings import BOOLEANS
from varimp_tui.data.names import folded
from varimp_tui.data.prepare.imputers import imputed
from varimp_tui.data.prepare.recipe import BLANK, InputRecipe, Predictor, Recipe
from varimp_tui.data.table import Table, level_codes, levels_of

_ROWS_WORTH_A_THREAD = 100_000


class Transformed(NamedTuple):
    x: Array
    # The cells of `x` that were filled. A blank that has a level of its own is not among them.
    gaps: Array
    # For each input, the labels that its recipe does not know. They count as missing.
    unseen: dict[str, list[str]]


def transform(recipe: Recipe, table: Table, places: Array, needed: Collection[str] | None = None) -> Transformed:
    """The rows at these places, with a column for each input. One that is not `needed` is all gaps."""
    is_whole = len(places) == table.rows and bool(np.all(places[1:] > places[:-1]))
    rows, shape = slice(None) if is_whole else places, (len(places), len(recipe.inputs))
    x, gaps, unseen = np.empty(shape, order="F"), np.zeros(shape, dtype=bool, order="F"), {}
    groups = fill_groups(recipe, table)

    def fill(at: int) -> None:
        step, values = recipe.inputs[at], x[:, at]
        if needed is not None and step.name not in needed:
            values[:], gaps[:, at] = step.fill, True
            return
        codes, unseen[step.name] = coded(step, table)
        values[:] = codes[rows]
        gaps[:, at] = empty = np.isnan(values)
        if empty.any():
            values[empty] = (
                step.fill if groups is None else np.array([*step.group_fills, step.fill])[groups[rows][empty]]
            )

    for_each_input(fill, x.shape)
    positions = {step.name: at for at, step in enumerate(recipe.inputs)}

    def known(predictor: Predictor, rows: Array) -> Array:
        values = x[rows, positions[predictor.name]]
        values = values if predictor.level is None else values == predictor.level
        return np.where(gaps[rows, positions[predictor.name]], np.nan, values)

    for at, step in enumerate(recipe.inputs):
        if step.imputer and step.name in unseen and len(empty := np.flatnonzero(gaps[:, at])):
            values = imputed(step.imputer, np.array([known(each, empty) for each in step.imputer.predictors]))
            x[empty, at] = np.where(np.isnan(values), step.fill, values)
    return Transformed(x, gaps, unseen)


def coded(step: InputRecipe, table: Table) -> tuple[Array, list[str]]:
    """A column as numbers, with NaN for a gap; and the labels that are none of its levels."""
    if step.levels:
        labels = table.labels(step.name)
        return _matched(labels.fill_null(BLANK) if step.has_blank else labels, step.levels)
    if step.date_format:
        return dates_in(table, step.name, step.date_format), []
    return table.numbers(step.name), []


def fill_groups(recipe: Recipe, table: Table) -> Array | None:
    """Each row's place among the groups that have fills of their own, or -1."""
    if recipe.impute_by is None or recipe.impute_by not in table.kinds:
        return None
    return np.nan_to_num(_matched(table.labels(recipe.impute_by), recipe.groups)[0], nan=-1).astype(np.int64)


def for_each_input(work: Callable[[int], None], shape: tuple[int, ...]) -> None:
    """On one thread, copying a tall table takes as long as Polars took to parse it on several."""
    rows, inputs = shape
    threads = min(pl.thread_pool_size(), 1 + rows // _ROWS_WORTH_A_THREAD)
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(lambda first: list(map(work, range(first, inputs, threads))), range(threads)))


def _matched(labels: pl.Series, levels: tuple[str, ...]) -> tuple[Array, list[str]]:
    """Each label's position among the levels, be it written `1` for `true` or `1.0` for `01`; and the unseen."""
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
    if label.lower() in BOOLEANS:
        return float(BOOLEANS.index(label.lower()))
    if moment := re.fullmatch(r"(\d{4}-\d\d-\d\d)[ T]([\d:.]+?)(?:\.0+)?(?:Z|[-+]\d\d:?\d\d)?", label):
        return f"{moment[1]} {moment[2]}".removesuffix(" 00:00:00")
    if re.fullmatch(r"-?\d+\.\d{9,}", label) and float(single := np.float32(label)) == float(label):
        return float(str(single))
    try:
        return float(label.replace(",", ".")) if len(label) < 16 else folded(label)
    except ValueError:
        return folded(label)
