"""What is left in a formula's residuals: a pattern, or a likeness between the rows of one unit."""

from __future__ import annotations

from statistics import NormalDist

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.losses import root_mean_square
from varimp_tui.core.statistics import ranks_of_lines

# The chance that pure noise is said to hold a pattern.
_LEVEL = 0.01
_WAVES = 5
_FEWEST_REPLICATES = 5
_MOST_ROWS, _MOST_NEIGHBOURS, _MOST_COLUMNS = 5_000, 600, 200


def has_pattern(residuals: Array, x: Array, used: list[int], predicted: Array) -> bool:
    """Whether the residuals follow any input or the fit, or resemble those of their neighbours in the `used` inputs.

    Neyman's smooth test along each order, and Moran's on nearest neighbours, with Bonferroni's bound. Each sum is
    scaled by its own terms, so that noise of uneven size raises no alarm.
    """
    rows = np.arange(0, len(residuals), -(-len(residuals) // _MOST_ROWS))
    others = [column for column in range(min(x.shape[1], _MOST_COLUMNS)) if column not in used]
    bar = -NormalDist().inv_cdf(_LEVEL / 2 / (_WAVES * (len(used) + 1 + len(others)) + bool(used)))
    centred = residuals[rows] - residuals[rows].mean()
    ranks = ranks_of_lines(np.vstack([x.T[used], predicted])[:, rows])
    if _by_neyman(centred, ranks) > bar or (used and _by_moran(centred, ranks[:-1]) > bar):
        return True
    return bool(others) and _by_neyman(centred, ranks_of_lines(x.T[others][:, rows])) > bar


def _by_neyman(centred: Array, ranks: Array) -> float:
    """The largest score along any of these orders."""
    # In single precision, in which cosines take a tenth of the time.
    waves = np.cos((np.pi * np.arange(1, _WAVES + 1)[:, None, None] * ranks).astype(np.float32))
    waves = waves.reshape(-1, len(centred))
    terms = (waves - waves.mean(axis=1, keepdims=True)) * centred
    sizes = np.sqrt(np.einsum("ij,ij->i", terms, terms))
    return float(np.max(np.abs(terms.sum(axis=1)) / np.where(sizes > 0, sizes, 1.0)))


def _by_moran(centred: Array, ranks: Array) -> float:
    """Fitting leaves neighbours a little unlike, so only likeness counts."""
    some = np.arange(0, len(centred), -(-len(centred) // _MOST_NEIGHBOURS))
    points = ranks[:, some]
    distances = np.sum(points**2, axis=0) - 2 * points.T @ points
    np.fill_diagonal(distances, np.inf)
    pairs = np.unique(np.sort([np.arange(len(some)), distances.argmin(axis=1)], axis=0), axis=1)
    products = centred[some][pairs].prod(axis=0)
    return float(products.sum() / (np.linalg.norm(products) or 1.0))


def between_replicates(x: Array, y: Array) -> float | None:
    """The standard deviation of the target among equal rows of `x`, which no formula can explain."""
    x, y = x[:_MOST_ROWS], y[:_MOST_ROWS]
    _, cells, counts = np.unique(x, axis=0, return_inverse=True, return_counts=True)
    if (freedom := len(y) - len(counts)) < _FEWEST_REPLICATES:
        return None
    return root_mean_square(y - np.bincount(cells, y / counts[cells])[cells]) * (len(y) / freedom) ** 0.5


def design_effect(residuals: Array, units: Array | None, weights: Array | None = None) -> float:
    """How many rows it takes to tell as much as one independent row of the mean weight would (Kish)."""
    if (units is None and weights is None) or not residuals.any():
        return 1.0
    scores = residuals if weights is None else residuals * weights / weights.mean()
    return max(
        1.0, float(np.sum((scores if units is None else np.bincount(units, scores)) ** 2) / (scores @ residuals))
    )
