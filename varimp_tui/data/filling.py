"""What stands in for a missing cell: learned from the training rows, and applied to any."""

from __future__ import annotations

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.data.recipe import InputRecipe


def learn_fills(step: InputRecipe, values: Array, method: str, groups: Array | None, group_count: int) -> None:
    """Record in `step` the typical value, and that of each group. `groups` is NaN for a row that has none."""
    step.fill = _typical(step, values, method, otherwise=0.0)
    if groups is not None:
        order = np.argsort(groups, kind="stable")
        parts = np.split(values[order], np.searchsorted(groups[order], np.arange(1, group_count + 1)))
        step.group_fills = tuple(_typical(step, part, method, otherwise=step.fill) for part in parts[:-1])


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


def fill_gaps(step: InputRecipe, values: Array, groups: Array | None) -> Array:
    """Fill the NaNs of `values` in place, and return where they were."""
    gaps = np.isnan(values)
    if gaps.any():
        fills = np.array([*step.group_fills, step.fill])
        values[gaps] = step.fill if groups is None else fills[np.nan_to_num(groups[gaps], nan=-1).astype(np.int64)]
    return gaps
