"""The rows that a model is chosen on. They do not depend on the seed, so neither do the drivers."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.losses import off_scale
from varimp_tui.data.dataset import Dataset
from varimp_tui.data.repeats import repeated_rows

# The drivers are chosen on so many rows, since more would show only effects that are too small to name. The model is
# then fitted on more.
CHOOSING_ROWS, MOST_ROWS = 8000, 25_000
# A wide table has fewer, but however wide it is, it keeps the last number.
MOST_CELLS, ENOUGH_ROWS = 5_000_000, 1000
# A row may recur by chance if independent columns would give it in this share of tables. Real ones are not independent.
_BY_CHANCE, _FEWEST_PASTED = 1e-7, 8
# The share of a series that is only learnt from.
_PAST = 0.35


class Rows(NamedTuple):
    """All rows of a small table, or some of a large one."""

    kept: Array
    # Left out, because the target is off the scale of all other rows.
    slips: Array
    # How many were left out as copies.
    repeats: int


def rows_of(data: Dataset, most: int = MOST_ROWS) -> Rows:
    count = min(data.rows, most, max(ENOUGH_ROWS, MOST_CELLS // len(data.inputs)))

    def choose() -> Rows:
        rows = np.arange(count) * data.rows // count
        if not data.ordered:
            rows = np.sort(np.random.default_rng(0).choice(data.rows, count, replace=False))
        slipped = np.zeros(count, bool) if data.classes else off_scale(data.y[rows])
        repeats = _copies(data.take(rows[~slipped]))
        return Rows(np.delete(rows[~slipped], repeats), rows[slipped], len(repeats))

    return data.derived(("model rows", count), choose)


def sample_of(data: Dataset, most: int = MOST_ROWS) -> Dataset:
    kept = rows_of(data, most).kept
    return data.derived(("model sample", len(kept)), lambda: data.take(kept))


def stretches_ahead(folds: Array) -> list[tuple[int, int]]:
    """Of rows in time: where each later fold starts and ends. New rows come later, so only the past may predict it."""
    ends = [*(np.flatnonzero(np.diff(folds)) + 1).tolist(), len(folds)]
    return [(start, end) for start, end in pairwise(ends) if start >= _PAST * len(folds)]


def _copies(data: Dataset) -> Array:
    """The rows that repeat an earlier one as copies. Those of common values may be different cases, and all count.

    If every row comes so many times, the table was pasted in that often.
    """
    columns = [data.y, *data.x.T]
    if data.weights is not None or not len(repeats := repeated_rows(columns, data.rows)):
        return np.empty(0, int)
    distinct, which, counts = np.unique(np.transpose(columns), axis=0, return_inverse=True, return_counts=True)
    expected = data.rows * np.prod([_shares_of_others(values) for values in distinct.T], axis=0)
    times = np.gcd.reduce(counts) if len(counts) >= _FEWEST_PASTED else 1
    order = np.argsort(which, kind="stable")
    turns = np.empty(data.rows, int)
    turns[order] = np.arange(data.rows) - np.repeat(np.cumsum(counts) - counts, counts)
    return repeats[(expected[which[repeats]] < _BY_CHANCE) | (turns[repeats] % times > 0)]


def _shares_of_others(values: Array) -> Array:
    """For each value, the share of the others that equal it."""
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (counts[which] - 1) / len(values)
