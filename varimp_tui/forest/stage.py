"""The forest as a stage of a run."""

from itertools import tee

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.settings.forest import ForestSettings
from varimp_tui.core.work import SerialWork, StageOutput, Stopped, Task, Work
from varimp_tui.data.dataset import Dataset
from varimp_tui.forest.batches import batches_of, grow_trees
from varimp_tui.forest.checks import check_against_table, resolve_groups
from varimp_tui.forest.conditional import conditional_rises
from varimp_tui.forest.findings import Forests
from varimp_tui.forest.model import Forest
from varimp_tui.forest.plan import VISITS_A_SECOND, batch_size, tree_count, tree_effort, with_candidates

# About this share of the time goes to the forest itself, and the rest to the conditional shuffle.
_GROWING = 0.7


def run(data: Dataset, settings: ForestSettings, work: Work) -> StageOutput:
    check_against_table(data, settings)
    settings, groups = with_candidates(data, settings), resolve_groups(settings.shuffle_group, data.names)
    trees = tree_count(data.rows, len(data.inputs), settings)
    most = batch_size(data.rows, len(data.inputs), settings)
    to_grow, batches = tee((repeat, batch) for repeat in range(settings.repeats) for batch in batches_of(trees, most))
    growth = settings.shaping_trees()
    tasks = (
        Task(grow_trees, (growth, repeat, batch.start, batch.stop, list(groups.values())), _label(repeat, batch))
        for repeat, batch in to_grow
    )
    forests, may_stop = Forests(data, settings, groups), settings.trees is None and settings.repeats == 1
    growing = _GROWING if settings.conditional else 1.0

    def report(done: float) -> None:
        work.report(growing + (1 - growing) * done, forests.findings)

    try:
        for grown, (repeat, batch) in zip(work.map(tasks), batches, strict=True):
            forests.add(repeat, grown)
            work.report(growing * (repeat + batch.stop / trees) / settings.repeats, forests.findings)
            if may_stop and forests.is_grown():
                break
        if settings.conditional and np.isfinite(forests.rises()).all():
            forests.conditional = conditional_rises(data, settings, batch.stop, forests.rises(), work, report)
    except Stopped:
        if not forests:
            raise
    return StageOutput(forests.findings(), forests.arrays())


def predict(output: StageOutput, data: Dataset) -> Array:
    return Forest.from_arrays(output.arrays).predict(data.x, data.gaps)


def seconds(data: Dataset, settings: ForestSettings, workers: int) -> float:
    shape = data.rows, len(data.inputs), with_candidates(data, settings)
    return settings.repeats * tree_count(*shape) * tree_effort(*shape) / VISITS_A_SECOND / workers


def warm_up(settings: ForestSettings) -> None:
    """Compile or load every kernel."""
    x = np.arange(24.0).reshape(12, 2)
    data = Dataset.of(x, x[:, 0])
    predict(run(data, ForestSettings(trees=1, conditional=False), SerialWork(data)), data)


def _label(repeat: int, batch: range) -> str:
    trees = f"tree {batch.stop}" if len(batch) == 1 else f"trees {batch.start + 1} to {batch.stop}"
    return f"{trees} of repeat {repeat + 1}" if repeat else trees
