"""A forest grown in the calling thread, for use inside a task."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.settings.forest import ForestSettings
from varimp_tui.data.dataset import Dataset
from varimp_tui.forest.model import Forest
from varimp_tui.forest.permutation import Shuffle
from varimp_tui.forest.plan import make_plan, tree_count
from varimp_tui.forest.stream import tree_seeds


@dataclass(frozen=True)
class FittedForest:
    # Takes rows of the chosen columns only, in their order: `x[:, columns]`.
    forest: Forest
    # For each row of the dataset, its out-of-bag prediction; NaN if it was not chosen, or was in every bag.
    held_out: Array
    # For each chosen column, the mean rise in a tree's out-of-bag squared error; None unless asked for.
    shuffle: Array | None


def fit_forest(
    data: Dataset,
    settings: ForestSettings,
    *,
    trees: int | None = None,
    rows: Array | None = None,
    columns: Sequence[int] | Array | None = None,
    response: Array | None = None,
    seed: int | None = None,
    shuffle: bool = False,
) -> FittedForest:
    """Grow a forest on some `rows` (a mask or positions) and `columns`; by default, on all.

    `response` stands in for the target, and has a number for every row of `data`. `trees` and `seed` stand in for the
    settings. The columns are sorted once for each `Dataset`, so choose with `rows` and `columns`, not `data.take`.
    """
    plan = make_plan(data, settings, rows, columns, response)
    inputs = plan.table.inputs
    count = trees or tree_count(len(plan.bagging.rows), inputs, settings)
    seeds = tree_seeds((settings.seed if seed is None else seed, 0), range(count))
    batch = plan.grow(seeds)
    scores = plan.score(
        batch, Shuffle.of_each(inputs, settings.permutations) if shuffle else Shuffle.of_none(inputs), seeds
    )
    scored = np.isfinite(scores.error)
    scale = plan.coding.scale
    with np.errstate(invalid="ignore"):
        rise = scores.rise[scored].sum(axis=0) / scored.sum() * scale * scale
    x = data.x.T if columns is None else data.x.T[np.asarray(columns, dtype=np.intp)]
    x = x if rows is None else x.take(plan.bagging.rows, axis=1)
    forest = Forest(
        batch.trees, plan.table.levels, x.min(axis=1), x.max(axis=1), plan.coding, plan.table.aspect_table()
    )
    return FittedForest(forest, plan.coding.predictions(scores.total, scores.votes), rise if shuffle else None)
