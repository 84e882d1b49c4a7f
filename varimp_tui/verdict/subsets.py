"""How few inputs are enough: the best set found of each size, and its held-out error."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from varimp_tui.core.text import count
from varimp_tui.core.work import Task
from varimp_tui.verdict.examiner import Examiner, joined, without
from varimp_tui.verdict.plan import Inputs
from varimp_tui.verdict.refits import score_forests, score_terms, tree_count

# The curve has every size up to this one, and then the whole table.
MOST_SIZES = 30
# The forest's search tries so many inputs, for sets up to this size; so many sets of a size get a second look.
POOL, SEARCHED_SIZES, FINALISTS = 30, 10, 4
# Trees × rows that one task grows.
TASK_SIZE = 500_000


class Scored(NamedTuple):
    # Held-out squared error as a share of the target's variance.
    loss: float
    inputs: Inputs
    model: str


class Scorer:
    """Held-out errors of refits, each worked out once."""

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


def search_by_forest(scorer: Scorer, ranking: Sequence[int], seed: Inputs) -> list[Scored]:
    """The best sets of 1, 2, ... inputs: add the input that helps most, and see whether another can then go.

    `seed` is a guess, which may hold inputs that help only together.
    """
    pool = list(dict.fromkeys([*ranking[:POOL], *seed]))
    starts = [joined(ranking[:size]) for size in range(1, min(SEARCHED_SIZES, len(pool)) + 1)]
    found: list[Scored] = []
    for start in starts:
        last = found[-1].inputs if found else ()
        found.append(_race(scorer, [start, *(joined(last, column) for column in pool if column not in last)]))
        for size in range(len(found) - 1, 1, -1):
            larger = found[size].inputs
            smaller = _race(scorer, [without(larger, column) for column in larger], finalists=1)
            if smaller >= found[size - 1]:
                break
            found[size - 1] = smaller
        if len(found) > 3 and min(found[-2:]).loss > 0.985 * min(found[:-2]).loss:
            break
    return found


def _race(scorer: Scorer, sets: list[Inputs], finalists: int = FINALISTS) -> Scored:
    sets = list(dict.fromkeys(sets))
    if len(sets) > finalists:
        sets = [sets[index] for index in np.argsort(scorer.forest(sets, 1 / 6), kind="stable")[:finalists]]
    return min(scorer.best(sets))


def forward_sets(examiner: Examiner, most: int) -> list[Inputs]:
    """Sets of 1 to `most` inputs, each adding the input that explains most of what the one before leaves."""
    sets: list[Inputs] = [()]
    while len(sets) <= most and (shares := examiner.given(sets[-1])["share"]).any():
        sets.append(joined(sets[-1], int(shares.argmax())))
    return sets[1:]


def curve(scorer: Scorer, candidates: Sequence[Inputs], ranking: Sequence[int], drivers_suffice: bool) -> list[Scored]:
    """The best candidate of each size; past the largest, the inputs of `ranking` join one by one.

    Where the drivers suffice, the term model is free to ignore further inputs, and so keeps its error.
    """
    best: dict[int, Scored] = {}
    for scored in sorted(scorer.best(candidates)):
        best.setdefault(len(scored.inputs), scored)
    largest = best[max(best)]
    rest = [column for column in ranking if column not in largest.inputs]
    sizes = [size for size in range(1, len(rest) + 1) if size + max(best) <= MOST_SIZES or size == len(rest)]
    larger = [joined(largest.inputs, *rest[:size]) for size in sizes]
    if drivers_suffice and largest.model == "terms":
        beyond = [largest._replace(inputs=inputs) for inputs in larger]
    else:
        beyond = [Scored(loss, inputs, "forest") for inputs, loss in zip(larger, scorer.forest(larger), strict=True)]
    return [*(best[size] for size in sorted(best)), *beyond]


def enough(scored: Sequence[Scored]) -> Scored:
    """The smallest set whose squared error is within a tenth of the least, and that keeps 99% of the best R²."""
    least = min(scored).loss
    limit = least + min(0.1 * least, 0.01 * max(1 - least, 0)) + 1e-9
    return next(one for one in scored if one.loss <= limit)
