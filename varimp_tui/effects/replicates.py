"""Rows that repeat one setting of all drivers but one, as a mix does that is tested at several ages.

They share what the model misses about that setting. Taken as independent, they would have the curves follow each one.
"""

from __future__ import annotations

from functools import partial

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.effects.model import Model, Rows
from varimp_tui.verdict.dependence import intraclass_of, within_groups

# Fewer settings than this could not show a pair among themselves.
_FEWEST_SETTINGS = 20
# In standard errors.
_CLEAR = 4


def by_setting(model: Model, own: list[int]) -> Rows | None:
    """The model's rows in units, if its errors clearly go by settings. `own` has the drivers' variables."""
    rows, errors = model.rows, model.residual / (model.residual.std() or 1.0)
    codes = np.array([np.unique(rows.values[at], return_inverse=True)[1] for at in own])
    # Random weights give equal sums only to equal settings.
    marks = codes * np.random.default_rng(0).integers(1, 1 << 40, (len(own), 1))
    best: tuple[float, Array] | None = None
    for mark in marks:
        _, groups, sizes = np.unique(marks.sum(axis=0) - mark, return_inverse=True, return_counts=True)
        if _FEWEST_SETTINGS <= len(sizes) < len(errors):
            sums = np.bincount(groups, errors) ** 2 - np.bincount(groups, errors**2)
            score = sums.sum() / (np.linalg.norm(sums) or 1.0)
            best = (score, groups) if score > (best[0] if best else _CLEAR) else best
    if best is None:
        return None
    groups = best[1]
    whiten = partial(within_groups, groups, intraclass_of(groups, errors))
    folds = np.random.default_rng(0).permutation(groups.max() + 1)[groups] % (rows.folds.max() + 1)
    return Rows(rows.values, rows.weights, groups, folds, whiten)
