"""Each fold's predictions of its own rows, by sets of inputs. A set is refitted once, when it is first wanted."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from statistics import median_high

import numpy as np

from varimp_tui.core.arrays import Array, Arrays
from varimp_tui.core.work import Task, Work
from varimp_tui.verdict.plan import Inputs, joined, without
from varimp_tui.verdict.prediction import LEAST_WEIGHT, predict_by_all, predict_sets
from varimp_tui.verdict.selection import Selection

# A set of inputs for every fold.
Choice = list[Inputs]


class Refits:
    def __init__(self, work: Work, folds: Array, count: int, by_fold: Mapping[int, Selection]) -> None:
        """`folds` has each row's fold, out of `count`."""
        self._work, self._count, self.folds, self.by_fold = work, count, folds, by_fold
        self._predicted: dict[tuple[int, Inputs], Array] = {}
        self._forest_weights: dict[tuple[int, Inputs], float] = {}
        # By the mean, and by a forest and ridge on all inputs.
        self.by_all = np.empty(0)

    def first(self, size: int) -> Choice:
        """A fold stands for a set of k inputs with the first k of its own path."""
        return [joined(one.path[:size]) for one in self.by_fold.values()]

    def beside(self, tasks: Sequence[Task]) -> list[Arrays]:
        """Do these tasks, and meanwhile the refits that will be wanted if the drivers are as many as most folds'."""
        size = median_high(len(one.drivers) for one in self.by_fold.values())
        dropping = [
            [without(chosen, *chosen[place : place + 1]) for chosen in self.first(size)] for place in range(size)
        ]
        wanted = self._missing([self.first(size), *map(self.first, range(1, size)), *dropping])
        by_all = [
            Task(predict_by_all, (one.plan, self._count, fold), f"all inputs, fold {fold + 1}")
            for fold, one in self.by_fold.items()
        ]
        results = list(self._work.map([*tasks, *self._tasks(wanted, {}), *by_all]))
        self._keep(wanted, results[len(tasks) : -len(by_all)])
        self.by_all = self._in_rows([result["predicted"] for result in results[-len(by_all) :]])
        return results[: len(tasks)]

    def refit(self, choices: Sequence[Choice]) -> None:
        """In each fold, the first choice decides whether forests take part in the others."""
        weights = {key[0]: self._forest_weights.get(key) for key in zip(self.by_fold, choices[0], strict=True)}
        decided = {fold: bool(weight >= LEAST_WEIGHT) for fold, weight in weights.items() if weight is not None}
        wanted = self._missing(choices)
        self._keep(wanted, list(self._work.map(self._tasks(wanted, decided))))

    def pooled(self, choice: Choice) -> Array:
        return self._in_rows([self._predicted[key] for key in zip(self.by_fold, choice, strict=True)])

    def model(self, choice: Choice) -> str:
        weights = [self._forest_weights[key] for key in zip(self.by_fold, choice, strict=True)]
        return "forest" if np.mean(weights) > 0.5 else "terms"

    def _missing(self, choices: Sequence[Choice]) -> dict[int, list[Inputs]]:
        wanted = {
            fold: [inputs for inputs in dict.fromkeys(sets) if (fold, inputs) not in self._predicted]
            for fold, *sets in zip(self.by_fold, *choices, strict=True)
        }
        return {fold: sets for fold, sets in wanted.items() if sets}

    def _tasks(self, wanted: dict[int, list[Inputs]], with_forest: dict[int, bool]) -> list[Task]:
        return [
            Task(
                predict_sets,
                (self.by_fold[fold].plan, self._count, fold, sets, with_forest.get(fold)),
                f"scoring fold {fold + 1}",
            )
            for fold, sets in wanted.items()
        ]

    def _keep(self, wanted: dict[int, list[Inputs]], results: list[Arrays]) -> None:
        for (fold, sets), result in zip(wanted.items(), results, strict=True):
            for inputs, predicted, weight in zip(sets, result["predicted"], result["forest"], strict=True):
                self._predicted[fold, inputs], self._forest_weights[fold, inputs] = predicted, weight

    def _in_rows(self, parts: list[Array]) -> Array:
        """The folds' predictions, in the order of the sample's rows."""
        return np.concatenate(parts, axis=-1)[..., np.argsort(np.argsort(self.folds, kind="stable"))]
