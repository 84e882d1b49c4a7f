"""Small statistics that preparation and several stages share."""

import numpy as np

from varimp_tui.core.arrays import Array


def ranks_of(values: Array) -> Array:
    """Between 0 and 1; equal values share a rank."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    return ((np.cumsum(counts) - counts / 2) / len(values))[codes]


def effective_rows(weights: Array) -> float:
    """How many rows of equal weight would tell as much (Kish)."""
    return float(weights.sum() ** 2 / (weights @ weights))
