"""The rows that a model is chosen on. They do not depend on the seed, so neither do the drivers."""

from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.losses import off_scale
from varimp_tui.data.dataset import Dataset
from varimp_tui.data.repeats import copies_in

# The drivers are chosen on so many rows, since more would show only effects that are too small to name. The model is
# then fitted on more.
CHOOSING_ROWS, MOST_ROWS = 8000, 25_000
# A wide table has fewer, but however wide it is, it keeps the last number.
MOST_CELLS, ENOUGH_ROWS = 5_000_000, 1000
# With fewer rows than the smallest useful design nothing is tested.
FEWEST_ROWS = 8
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
        if not (data.ordered or data.serial):
            rows = np.sort(np.random.default_rng(0).choice(data.rows, count, replace=False))
        slipped = np.zeros(count, bool) if data.classes else off_scale(data.y[rows])
        repeats = copies_in(data.take(rows[~slipped]))
        return Rows(np.delete(rows[~slipped], repeats), rows[slipped], len(repeats))

    return data.derived(("model rows", count), choose)


def sample_of(data: Dataset, most: int = MOST_ROWS) -> Dataset:
    kept = rows_of(data, most).kept
    return data.derived(("model sample", len(kept)), lambda: data.take(kept))


def is_testable(data: Dataset) -> bool:
    sample = sample_of(data)
    return bool(sample.rows >= FEWEST_ROWS and np.ptp(sample.y) and np.ptp(sample.folds(2, 0)))


def folds_ahead(folds: Array) -> list[int]:
    """Of rows in time: the later folds. New rows come later still, so only the past may predict these."""
    before = np.cumsum(sizes := np.bincount(folds)) - sizes
    return np.flatnonzero((before >= min(_PAST * len(folds), before.max())) & (sizes > 0) & (before > 0)).tolist()
