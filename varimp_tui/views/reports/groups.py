"""Rows in groups, each of so many that its figures give none of them away."""

import numpy as np

from varimp_tui.core.arrays import Array

FEWEST_ROWS = 5


def groups_of(keys: Array) -> list[Array]:
    """The rows of each key, lowest first. A key with too few joins the next, and the last the one before it."""
    order = np.argsort(keys, kind="stable")
    cuts = [0]
    for cut in np.flatnonzero(np.diff(keys[order])) + 1:
        if cuts[-1] + FEWEST_ROWS <= cut <= len(keys) - FEWEST_ROWS:
            cuts.append(int(cut))
    return np.split(order, cuts[1:]) if len(keys) >= FEWEST_ROWS else []


def tamed(values: Array) -> Array:
    """A group's values, with a far one drawn in: their mean and spread would tell its size."""
    low, high = np.sort(values)[[1, -2]]
    return np.clip(values, low - (high - low), high + (high - low))


def mean_of_group(values: Array) -> float:
    # Divided first, since the sum could overflow.
    return float(np.sum(tamed(values) / len(values)))
