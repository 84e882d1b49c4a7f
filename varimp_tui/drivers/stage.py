"""The choice of drivers as a stage of a run. The search takes its bearings from it, and the verdict goes on from it."""

from collections.abc import Callable

import numpy as np

from varimp_tui.core.arrays import Arrays
from varimp_tui.core.results.report import Findings
from varimp_tui.core.settings.verdict import VerdictSettings
from varimp_tui.core.work import StageOutput, Task, Work, all_done
from varimp_tui.data.dataset import Dataset
from varimp_tui.drivers.choice import choose, choose_by_terms, named_by, outcome_in
from varimp_tui.model.parts import parts_of
from varimp_tui.model.sample import CHOOSING_ROWS, FEWEST_ROWS, MOST_CELLS


def run(data: Dataset, settings: VerdictSettings, work: Work) -> StageOutput:
    texts = np.array([result["outcome"] for result in all_done(work, _tasks(choose, data, settings)) if result], str)
    choices = [choice for text in texts.tolist() for choice in outcome_in(text).choices]
    arrays = {"outcomes": texts, "names": np.array([data.names[column] for column in named_by(choices, True)], str)}
    if len(choices) == 1 and (error := choices[0].typical_error) and choices[0].is_settled:
        arrays["typical_error"] = np.array(error)
    return StageOutput(Findings(), arrays)


def preview(data: Dataset, settings: VerdictSettings, work: Work) -> list[str]:
    """The drivers as far as they can be told without a forest, which has yet to be compiled."""
    tasks = _tasks(choose_by_terms, data, settings)
    named = (column for result in work.map(tasks) if result for column in result["drivers"].tolist())
    return [data.names[column] for column in dict.fromkeys(named)]


def _tasks(function: Callable[..., Arrays], data: Dataset, settings: VerdictSettings) -> list[Task]:
    """Each of many classes is told from the rest, at the level divided by their number."""
    parts = parts_of(data) if data.rows >= FEWEST_ROWS else []
    return [Task(function, (part, settings.alpha / len(parts)), "choosing drivers", is_urgent=True) for part in parts]


def seconds(data: Dataset, settings: VerdictSettings, workers: int) -> float:
    """It depends most on the number of drivers, which is yet unknown."""
    searches = len(parts_of(data))
    each = 0.2 + 2e-5 * min(data.rows, CHOOSING_ROWS) * min(len(data.inputs), 40) + 1e-6 * min(data.x.size, MOST_CELLS)
    return each * searches / min(workers, searches)
