"""What every baseline takes, a standardised matrix, and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.data.dataset import Dataset

# These methods settle long before a tall table ends, and their cost does not.
MOST_CELLS = 4_000_000
MOST_ROWS = 20_000
MOST_LEVELS = 30


@dataclass(frozen=True)
class Design:
    """Columns and response with mean 0 and deviation 1. A category has a column for each common level."""

    x: Array
    y: Array
    # For each column, the input that it comes from.
    owner: Array
    inputs: int

    def by_input(self, values: Array) -> Array:
        """Add up a value for each column into one for each input."""
        return np.bincount(self.owner, values, minlength=self.inputs)

    def effect_sizes(self, weights: Array) -> Array:
        """The deviation of each input's part of a linear fit: the size of a number's standardised coefficient."""
        sizes = self.by_input(np.abs(weights))
        for column in np.flatnonzero(np.bincount(self.owner) > 1):
            own = self.owner == column
            sizes[column] = np.std(self.x[:, own] @ weights[own])
        return sizes


def sampled_rows(data: Dataset, seed: int) -> Array:
    most = min(MOST_ROWS, max(1000, MOST_CELLS // len(data.inputs)))
    return np.sort(np.random.default_rng(seed).permutation(data.rows)[:most])


def design_of(data: Dataset, rows: Array) -> Design:
    blocks = [_columns(data.x[rows, index], column.kind) for index, column in enumerate(data.inputs)]
    owner = np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])
    return Design(_standardised(np.hstack(blocks)), _standardised(data.y[rows]), owner, len(blocks))


def _columns(values: Array, kind: str) -> Array:
    if kind != "category":
        return values[:, None]
    levels, counts = np.unique(values, return_counts=True)
    common = levels[np.argsort(-counts, kind="stable")[:MOST_LEVELS]]
    return (values[:, None] == common).astype(np.float64)


def _standardised(values: Array) -> Array:
    centred = values - values.mean(axis=0)
    varies = np.ptp(values, axis=0) > 0
    return np.where(varies, centred / np.where(varies, centred.std(axis=0), 1.0), 0.0)


class BaselineFit(NamedTuple):
    # For each of the method's measures, a score for each input.
    scores: dict[str, Array]
    # From standardised columns to the standardised response; None for a method that ignores the target.
    predict: Callable[[Array], Array] | None


# The arguments are the training rows and a seed.
Method = Callable[[Design, int], BaselineFit]
