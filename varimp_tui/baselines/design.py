"""What every baseline takes, a standardised matrix, and what it returns."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.calendar import cycle_terms
from varimp_tui.data.dataset import Dataset, Input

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
    weights: Array | None = None
    # As `Dataset.units`.
    units: Array | None = None

    def take(self, rows: Array) -> Design:
        weights, units = (None if each is None else each[rows] for each in (self.weights, self.units))
        return replace(self, x=self.x[rows], y=self.y[rows], weights=weights, units=units)

    def unweighted(self) -> Design:
        """Rows of equal weight with the same means and covariances, for the methods that take no weights.

        Each row's distance from the means is scaled by the root of its weight, and given once in each direction.
        """
        if self.weights is None:
            return self
        cells = np.column_stack([self.x, self.y])
        means = np.average(cells, axis=0, weights=self.weights)
        spans = (cells - means) * np.sqrt(self.weights / self.weights.mean())[:, None]
        cells = means + np.vstack([spans, -spans])
        return replace(self, x=cells[:, :-1], y=cells[:, -1], weights=None, units=None)

    def by_input(self, values: Array) -> Array:
        """Add up a value for each column into one for each input."""
        return np.bincount(self.owner, values, minlength=self.inputs)

    def effect_sizes(self, weights: Array) -> Array:
        """The deviation of each input's part of a linear fit: the size of a number's standardised coefficient."""
        sizes = self.by_input(np.abs(weights))
        for column in np.flatnonzero(np.bincount(self.owner) > 1):
            own = self.owner == column
            sizes[column] = np.sqrt(np.cov(self.x[:, own] @ weights[own], aweights=self.weights, ddof=0))
        return sizes


def sampled_rows(data: Dataset, seed: int) -> Array:
    most = min(MOST_ROWS, max(1000, MOST_CELLS // len(data.inputs)))
    return np.sort(np.random.default_rng(seed).permutation(data.rows)[:most])


def design_of(data: Dataset, rows: Array) -> Design:
    blocks = [_columns(data.x[rows, index], column) for index, column in enumerate(data.inputs)]
    owner = np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])
    weights, units = (None if each is None else each[rows] for each in (data.weights, data.units()))
    x, y = _standardised(np.hstack(blocks), weights), _standardised(data.y[rows], weights)
    return Design(x, y, owner, len(blocks), weights, units)


def _columns(values: Array, column: Input) -> Array:
    if column.kind != "category":
        return np.column_stack([values, *cycle_terms(values, column.cycles)]) if column.cycles else values[:, None]
    levels, counts = np.unique(values, return_counts=True)
    common = levels[np.argsort(-counts, kind="stable")[:MOST_LEVELS]]
    return (values[:, None] == common).astype(np.float64)


def _standardised(values: Array, weights: Array | None) -> Array:
    centred = values - np.average(values, axis=0, weights=weights)
    varies = np.ptp(values, axis=0) > 0
    return np.where(
        varies, centred / np.where(varies, np.sqrt(np.average(centred**2, axis=0, weights=weights)), 1.0), 0.0
    )


class BaselineFit(NamedTuple):
    # For each of the method's measures, a score for each input.
    scores: dict[str, Array]
    # From standardised columns to the standardised response; None for a method that ignores the target.
    predict: Callable[[Array], Array] | None
    # Scores that take further fits, and so are left out for a fold.
    dear_scores: Callable[[], dict[str, Array]] = dict


# The arguments are the training rows and a seed.
Method = Callable[[Design, int], BaselineFit]
