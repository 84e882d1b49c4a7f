"""Which rows a cascade breeds on (thesis §4.2.4 and §4.2.5)."""

import math

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.symbolic.kernels.layout import BLOCK, Sample

_LARGEST = 16 * BLOCK
_NEIGHBOURS = 3


def subset_size(cascade: int, error: float) -> int:
    """It grows with every cascade, as far as the noise calls for: a few rows tell good fits apart."""
    wanted = min(2 + cascade, 1 + 40 * math.sqrt(error))
    return min(int(wanted) * BLOCK, _LARGEST)


def informative_rows(sample: Sample, count: int) -> Array:
    """The rows that hold as large a share of the information as `count` is of the rows, most informative first."""
    information = information_of(sample)
    order = np.argsort(-information, kind="stable")
    held = np.cumsum(information[order])
    return order[: max(np.searchsorted(held, held[-1] * count / len(held)) + 1, BLOCK // 2)]


def information_of(sample: Sample) -> Array:
    """A row's information is its mean distance to its nearest neighbours, among the first few hundred rows, in the
    space of standardised inputs and response, where the response weighs as much as all inputs together.
    """
    points = np.vstack([sample.x, sample.y])
    spread = points.std(axis=1, keepdims=True)
    points = (points - points.mean(axis=1, keepdims=True)) / np.where(spread > 0, spread, 1.0)
    points[-1] *= math.sqrt(len(sample.x))
    squares = np.sum(points**2, axis=0)
    distances = squares[:, None] + squares[:256] - 2 * points.T @ points[:, :256]
    np.fill_diagonal(distances, np.inf)
    neighbours = min(_NEIGHBOURS, distances.shape[1] - 1)
    return np.sqrt(np.abs(np.partition(distances, neighbours, axis=1)[:, :neighbours])).sum(axis=1)
