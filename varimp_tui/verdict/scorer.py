"""Held-out errors of refits on sets of inputs."""

from collections.abc import Sequence
from typing import NamedTuple

from varimp_tui.core.text import count
from varimp_tui.core.work import Task
from varimp_tui.verdict.examiner import Examiner
from varimp_tui.verdict.plan import Inputs
from varimp_tui.verdict.refits import score_forests, score_terms, tree_count

# Trees × rows that one task grows.
TASK_SIZE = 500_000


class Scored(NamedTuple):
    # Held-out squared error as a share of the target's variance.
    loss: float
    inputs: Inputs
    model: str


class Scorer:
    """Works each error out once."""

    def __init__(self, examiner: Examiner) -> None:
        self._examiner = examiner
        # Whether the term model is worth fitting beside the forest.
        self.tries_terms = not examiner.plan.rough
        self._trees = 2 * tree_count(examiner.sample.rows)
        self._forests: dict[tuple[Inputs, int], float] = {}
        self._terms: dict[Inputs, float] = {}

    def forest(self, sets: Sequence[Inputs], effort: float = 1.0) -> list[float]:
        examiner, trees = self._examiner, max(8, int(effort * self._trees))
        new = [inputs for inputs in dict.fromkeys(sets) if (inputs, trees) not in self._forests]
        step = max(1, TASK_SIZE // (trees * examiner.sample.rows))
        batches = [new[start : start + step] for start in range(0, len(new), step)]
        tasks = [
            Task(score_forests, (examiner.plan, batch, trees), f"forests on {count(len(batch[0]), 'input')}")
            for batch in batches
        ]
        for batch, result in zip(batches, examiner.work.map(tasks), strict=True):
            self._forests.update(zip(((inputs, trees) for inputs in batch), result["loss"].tolist(), strict=True))
        return [self._forests[inputs, trees] for inputs in sets]

    def terms(self, sets: Sequence[Inputs]) -> list[float]:
        examiner, new = self._examiner, [inputs for inputs in dict.fromkeys(sets) if inputs not in self._terms]
        tasks = [
            Task(score_terms, (examiner.plan, inputs), f"terms of {count(len(inputs), 'input')}") for inputs in new
        ]
        self._terms.update(zip(new, (float(result["loss"]) for result in examiner.work.map(tasks)), strict=True))
        return [self._terms[inputs] for inputs in sets]

    def best(self, sets: Sequence[Inputs]) -> list[Scored]:
        """Each set under the better model."""
        scored = [Scored(loss, inputs, "forest") for inputs, loss in zip(sets, self.forest(sets), strict=True)]
        if not self.tries_terms:
            return scored
        return [min(one, Scored(loss, one.inputs, "terms")) for one, loss in zip(scored, self.terms(sets), strict=True)]
