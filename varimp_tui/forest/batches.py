"""The forest's task, a batch of trees, and the tally that batches are merged into."""

from collections.abc import Iterator

import numpy as np

from varimp_tui.core.arrays import Array, Arrays
from varimp_tui.core.settings.forest import ForestSettings
from varimp_tui.data.dataset import Dataset
from varimp_tui.forest.model import pack
from varimp_tui.forest.permutation import Scores, Shuffle
from varimp_tui.forest.plan import make_plan
from varimp_tui.forest.stream import tree_seeds


def batches_of(trees: int, most: int) -> Iterator[range]:
    """Batches start at a sixteenth of `most` and double, which gives the error curve its early points."""
    start, least = 0, max(1, min(most, trees) // 16)
    while start < trees:
        end = min(trees, start + min(max(least, start), most))
        yield range(start, end)
        start = end


def grow_trees(
    data: Dataset, settings: ForestSettings, repeat: int, start: int, end: int, groups: list[list[int]]
) -> Arrays:
    """Sums over trees `start` to `end` of one repeat, in the kernels' scale. The first repeat's trees are kept."""
    plan = make_plan(data, settings)
    inputs, seeds = len(data.inputs), tree_seeds((settings.seed, repeat), range(start, end))
    batch = plan.grow(seeds)
    scores = plan.score(batch, Shuffle.of_each(inputs, settings.permutations), seeds)
    rises = rises_of(scores, settings)
    together = np.zeros(len(groups))
    for place, columns in enumerate(groups):
        group_of = np.ones(inputs, np.uint32)
        group_of[columns] = 0
        together[place] = rises_of(
            plan.score(batch, Shuffle(group_of, 1, settings.permutations), seeds), settings
        ).sum()
    return {
        # Narrow types, since every batch is checkpointed and these two are as long as the table.
        "total": scores.total.astype(np.float32),
        "votes": scores.votes.astype(np.uint8),
        "trees": np.array(len(seeds)),
        "scored_trees": np.array(len(rises)),
        "gains": batch.gains,
        "splits": batch.splits,
        "rises": rises.sum(axis=0),
        "squared_rises": np.einsum("tg,tg->g", rises, rises),
        "group_rises": together,
        **(pack(batch.trees, plan.table.levels) if repeat == 0 else {}),
    }


def rises_of(scores: Scores, settings: ForestSettings) -> Array:
    """For each tree that has rows out of its bag, and each group, the rise in the chosen error (§5.3.1)."""
    scored = slice(None) if (known := np.isfinite(scores.error)).all() else known
    error, rise = scores.error[scored, None], scores.rise[scored]
    return rise if settings.shuffle_error == "sse" else np.sqrt(np.maximum(error + rise, 0)) - np.sqrt(error)


def rise_unit(scale: float, settings: ForestSettings) -> float:
    """What a rise of 1 in the kernels' scale is in the units of the response."""
    return scale * scale if settings.shuffle_error == "sse" else scale


class Tally:
    """The batches of one forest, added up. Means are NaN while there is nothing to take them of."""

    _SUMMED = ("total", "votes", "trees", "scored_trees", "gains", "splits", "rises", "squared_rises", "group_rises")

    def __init__(self) -> None:
        self._sums: Arrays = {}

    def add(self, batch: Arrays) -> None:
        self._sums = {name: self._sums.get(name, 0) + batch[name].astype(np.float64) for name in self._SUMMED}

    @property
    def trees(self) -> int:
        return int(self._sums.get("trees", 0))

    def votes(self) -> tuple[Array, Array]:
        """The sum of each row's out-of-bag predictions, and their number."""
        return self._sums["total"], self._sums["votes"]

    def gains(self) -> Array:
        return self._mean("gains", "trees")

    def splits(self) -> Array:
        return self._mean("splits", "trees")

    def rises(self) -> Array:
        return self._mean("rises", "scored_trees")

    def group_rises(self) -> Array:
        return self._mean("group_rises", "scored_trees")

    def rise_errors(self) -> Array:
        """The standard error of each input's mean rise, over trees."""
        variance = np.maximum(self._mean("squared_rises", "scored_trees") - self.rises() ** 2, 0)
        return np.sqrt(variance / max(1, int(self._sums["scored_trees"]) - 1))

    def _mean(self, total: str, count: str) -> Array:
        with np.errstate(invalid="ignore"):
            return self._sums[total] / self._sums[count]
