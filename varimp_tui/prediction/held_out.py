"""Predictions for the training rows that are as far off as those for new rows will be. NaN where there is none.

Bags and folds keep a group together, so their predictions serve as they are. Rows in time are instead predicted from
the rows before them, since new rows come later and drift is no error between two known stretches.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from varimp_tui.core.arrays import Array, Arrays
from varimp_tui.core.results.symbolic import SymbolicReport
from varimp_tui.core.settings.all import Settings
from varimp_tui.data.dataset import Dataset
from varimp_tui.expression.assessment import Yardstick, loss_of
from varimp_tui.model.sample import folds_ahead
from varimp_tui.syntax.parser import parse

# The most rows and trees that a forest of the past takes.
_MOST_ROWS, _TREES = 20_000, 50


def by_forest(data: Dataset, settings: Settings, arrays: Arrays) -> Array:
    if not data.ordered:
        return arrays["held_out"]
    from varimp_tui.forest.fit import fit_forest

    predicted = np.full(data.rows, np.nan)
    for _, past, rows in _forward(data, settings):
        kept = np.flatnonzero(past)[:: -(-data.rows // _MOST_ROWS)]
        forest = fit_forest(data, settings, trees=min(_TREES, len(arrays["sizes"])), rows=kept).forest
        predicted[rows] = forest.predict(data.x[rows], None if data.gaps is None else data.gaps[rows])
    return predicted


def by_formula(data: Dataset, settings: Settings, search: SymbolicReport, arrays: Arrays) -> Array:
    """By each fold's own formula, which has not seen its rows; a user's formula is refitted."""
    is_searched = search.chosen_by == "search"
    if is_searched and not data.ordered:
        return arrays["held_out"]
    chosen = parse(search.chosen.formula, data.names)
    yardstick = Yardstick.of(chosen, data, loss_of(search, settings.loss))
    if not data.ordered:
        return yardstick.held_out(chosen, data.folds(settings.folds, settings.seed))
    predicted = np.full(data.rows, np.nan)
    for fold, past, rows in _forward(data, settings):
        own = arrays["fold_formulas"][arrays["formula_folds"] == fold] if is_searched else []
        predicted[rows] = yardstick.refitted(parse(str(own[0]), data.names) if len(own) else chosen, past, rows)
    return predicted


def _forward(data: Dataset, settings: Settings) -> Iterator[tuple[int, Array, Array]]:
    """Each later fold, with masks of the rows before it and in it."""
    folds = data.folds(settings.folds, settings.seed)
    for fold in folds_ahead(folds):
        yield fold, folds < fold, folds == fold
