"""Filling missing cells from similar rows (thesis §8.2).

Each column gets a forest of its own, grown on the other inputs. A missing cell becomes the mean, or for a category
the vote, of the known cells, weighted by how often their rows share a leaf with its row. The target is never read,
so nothing of it can leak into the rows that models are later scored on.
"""

from dataclasses import replace

import numpy as np

from varimp_tui.core.arrays import Array, Arrays
from varimp_tui.core.results.report import Findings
from varimp_tui.core.settings.forest import ForestSettings
from varimp_tui.core.work import StageOutput, Task, Work
from varimp_tui.data.dataset import Dataset
from varimp_tui.forest.fit import fit_forest
from varimp_tui.forest.partners import partners_of

_FOREST = ForestSettings(trees=50)
_MOST_ROWS = 20_000
# A category is filled with one of its commonest levels.
_MOST_LEVELS = 12
_ROWS_IN_TASK = 10_000


def run(data: Dataset, settings: ForestSettings, work: Work) -> StageOutput:
    """New values for the cells of `data.missing`, which hold some first guess already."""
    x, missing = np.array(data.x, order="F"), data.missing
    assert missing is not None
    gaps = [(column, np.flatnonzero(mask)) for column, mask in enumerate(missing.T) if mask.any() and not mask.all()]
    size = max(1, _ROWS_IN_TASK // data.rows)
    parts = [gaps[start : start + size] for start in range(0, len(gaps), size)] if len(data.inputs) > 1 else []
    for done, filled in enumerate(work.map(Task(fill_gaps, (part, settings.seed), "filling cells") for part in parts)):
        for column, rows in parts[done]:
            x[rows, column] = filled[f"column{column}"]
        work.report((done + 1) / len(parts))
    return StageOutput(Findings(), {"values": x[missing]})


def revise(data: Dataset, arrays: Arrays) -> Dataset:
    x = np.array(data.x, order="F")
    x[data.missing] = arrays["values"]
    return replace(data, x=x, missing=None)


def fill_gaps(data: Dataset, gaps: list[tuple[int, Array]], seed: int) -> Arrays:
    return {f"column{column}": _filled(data, column, rows, seed) for column, rows in gaps}


def _filled(data: Dataset, column: int, rows: Array, seed: int) -> Array:
    known = np.delete(np.arange(data.rows), rows)
    if len(known) > _MOST_ROWS:
        known = np.sort(np.random.default_rng([seed, column]).choice(known, _MOST_ROWS, replace=False))
    partners, values = partners_of(data, column), data.x[:, column]
    asked = data.x.T[np.ix_(partners, rows)].T

    def weighted_mean(response: Array) -> Array:
        return fit_forest(data, _FOREST, rows=known, columns=partners, response=response, seed=seed).forest.predict(
            asked
        )

    kind = data.inputs[column].kind
    if kind == "number":
        return weighted_mean(values)
    seen, counts = np.unique(values[known], return_counts=True)
    if kind == "ordinal":
        return seen[np.searchsorted(seen[:-1] / 2 + seen[1:] / 2, weighted_mean(values))]
    common = seen[np.argsort(-counts, kind="stable")[:_MOST_LEVELS]]
    return common[np.argmax([weighted_mean(values == level) for level in common], axis=0)]
