"""Nested cross-validation: every figure comes from rows that a fold's own choice of inputs, and its fit, never saw."""

from collections.abc import Sequence

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.results.verdict import SHORTFALL, Subset
from varimp_tui.verdict.plan import without
from varimp_tui.verdict.refits import Choice, Refits
from varimp_tui.verdict.sample import Sample
from varimp_tui.verdict.scores import Scores
from varimp_tui.verdict.selection import Selection

# The curve has every size up to this one, and then the whole table. Past the drivers, only `SIZES` are refitted.
MOST_SIZES, SIZES = 30, (1, 2, 3, 5, 8, 12, 20, 30)


class Validation:
    def __init__(self, sample: Sample, whole: Selection, refits: Refits) -> None:
        self._sample, self._whole, self._refits, self._size = sample, whole, refits, len(whole.drivers)
        self._chosen = refits.first(self._size)
        dropping = [self._without(column) for column in whole.drivers]
        refits.refit([self._chosen, *map(refits.first, range(1, self._size)), *dropping])
        self.by_drivers = refits.pooled(self._chosen)
        self.scores = Scores(sample, whole.plan, self.by_drivers)
        self.stack, weights = self.scores.stacked(np.array([self.by_drivers, *refits.by_all]), refits.folds)
        self._stack_model = (refits.model(self._chosen), "forest", "ridge")[int(weights[[0, 2, 3]].argmax())]

    def is_diffuse(self, alpha: float) -> bool:
        """Whether all inputs together predict what the drivers do not, in the rows that have the drivers."""
        scores, seen = self.scores, self._sample.seen(self._whole.drivers)
        if self._size == self._sample.width or scores.log_p_of_gain(self.by_drivers, self.stack, seen) > np.log(alpha):
            return False
        if not self._size:
            return self._sample.mean(scores.losses(self.stack)) < 1
        gains = (scores.losses(self.by_drivers) - scores.losses(self.stack)) * seen
        return self._sample.mean(gains) > SHORTFALL * self._sample.mean(seen)

    def effect(self, driver: int) -> tuple[float, Array]:
        """The R² lost without it, in all and for each label. A fold that chose neither it nor a twin loses nothing."""
        reduced = self._refits.pooled(self._without(driver))
        by_label = self.scores.gains_by_label(reduced, self.by_drivers)
        return float(np.clip(self.scores.gain(reduced, self.by_drivers), 0, 1)), np.clip(by_label, 0, 1)

    def growth(self, driver: int) -> float:
        """How many times as large the errors are without it."""
        reduced = self._refits.pooled(self._without(driver))
        worse, better = (self._sample.mean(self.scores.losses(each)) for each in (reduced, self.by_drivers))
        return (worse / max(better, 1e-100)) ** 0.5

    def stability(self, columns: Sequence[int]) -> float:
        """The share of the folds that name one of these inputs as a driver."""
        return float(
            np.mean([any(column in one.strengths for column in columns) for one in self._refits.by_fold.values()])
        )

    def enough(self) -> int:
        """The fewest drivers that come within a standard error of them all, or keep 99% of R² and 90% of the fit."""
        losses = self.scores.losses(self.by_drivers)
        least = self._sample.mean(losses)
        for size in range(1, self._size):
            lost = self.scores.losses(self._refits.pooled(self._refits.first(size))) - losses
            if self._sample.mean(lost) <= max(self.scores.standard_error(lost), min(0.1 * least, 0.01 * (1 - least))):
                return size
        return self._size

    def subsets(self, diffuse: bool) -> list[Subset]:
        """A size that was not refitted has the error of the one before it: a model may ignore an input."""
        width = self._sample.width
        refitted = [*range(1, self._size + 1), *(size for size in SIZES if diffuse and self._size < size < width)]
        if refitted:
            self._refits.refit([self._refits.first(size) for size in reversed(refitted)])
        found: list[Subset] = []
        for size in range(1, max(min(MOST_SIZES, width - 1), self._size) + 1):
            if size in refitted:
                rmse, model = (
                    self.scores.rmse(self._refits.pooled(self._refits.first(size))),
                    self._refits.model(self._refits.first(size)),
                )
            found.append(Subset(inputs=self._names(size), rmse=rmse, model=model))
        everything = Subset(inputs=self._names(width), rmse=self.scores.rmse(self.stack), model=self._stack_model)
        return found if self._size == width else [*found, everything]

    def _names(self, size: int) -> list[str]:
        return [self._sample.data.names[column] for column in self._whole.path[:size]]

    def _without(self, driver: int) -> Choice:
        twins = self._whole.standings[driver].twins
        stands_for_it = (
            [driver] if driver in chosen else [one for one in twins if one in chosen][:1] for chosen in self._chosen
        )
        return [without(chosen, *own) for chosen, own in zip(self._chosen, stands_for_it, strict=True)]
