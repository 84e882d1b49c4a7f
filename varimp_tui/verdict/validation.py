"""What held-out predictions say: how well the drivers do, what each adds, how few are enough, and if they suffice."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from varimp_tui.core.arrays import Array, Arrays
from varimp_tui.core.results.base import Accuracy
from varimp_tui.core.results.verdict import SHORTFALL, Subset
from varimp_tui.data.dataset import Dataset
from varimp_tui.model.odds import LINE_PRICE
from varimp_tui.verdict.scores import Scores


@dataclass
class HeldOut:
    """Predictions for every row."""

    by_drivers: Array
    # By the best one driver, the best two, and so on; and by all but each. They compare with `whole`.
    sizes: Sequence[Array]
    without: Sequence[Array]
    whole: Array
    # The drivers of each fold, if the folds chose again.
    named: list[set[int]] | None = None

    @classmethod
    def of(cls, arrays: Arrays) -> HeldOut:
        return cls(arrays["held_out"], list(arrays["sizes"]), list(arrays["without"]), arrays["whole"])

    @classmethod
    def of_folds(cls, results: Sequence[Arrays], tests: Sequence[Array]) -> HeldOut:
        order = np.argsort(np.concatenate(tests))
        axes = {"held_out": 0, "whole": 0, "sizes": 1, "without": 1}
        joined = {key: np.concatenate([one[key] for one in results], at).take(order, at) for key, at in axes.items()}
        found = cls.of(joined)
        found.named = [set(one["drivers"].tolist()) for one in results]
        return found


class Validation:
    """`by_all` has the predictions of the mean, and of a forest and ridge on all inputs."""

    def __init__(
        self, data: Dataset, drivers: list[int], held_out: HeldOut, by_all: Array, folds: Array, is_logarithmic: bool
    ) -> None:
        self._data, self._drivers, self._held_out, self._folds = data, drivers, held_out, folds
        self.by_drivers = held_out.by_drivers
        self.scores = Scores(data, self.by_drivers, is_logarithmic)
        self.stack, self._weights = self.scores.stacked(np.array([self.by_drivers, *by_all]), folds)

    def is_diffuse(self, alpha: float) -> bool:
        """Whether all inputs together predict what the drivers do not, in the rows that have the drivers."""
        data, scores, seen = self._data, self.scores, np.ones(self._data.rows, bool)
        if data.gaps is not None and 3 * (whole := ~data.gaps[:, self._drivers].any(axis=1)).sum() > data.rows:
            seen = np.asarray(whole)
        if len(self._drivers) == len(data.inputs) or scores.p_of_gain(self.by_drivers, self.stack, seen) > alpha:
            return False
        if not self._drivers:
            return scores.mean(scores.losses(self.stack)) < 1
        gains = scores.losses(self.by_drivers) - scores.losses(self.stack)
        return scores.mean(gains * seen) > SHORTFALL * scores.mean(seen)

    def ahead(self, predicted: Array) -> tuple[Accuracy, Accuracy]:
        """How the drivers do on the rows that were `predicted` from their past; and all inputs, in proportion."""
        rows = np.isfinite(predicted.reshape(len(predicted), -1)[:, 0])
        found = self._data.response.take(rows).accuracy(predicted[rows])
        gain = self.scores.accuracy(self.stack).rmse / (self.scores.accuracy(self.by_drivers).rmse or 1.0)
        return found, Accuracy(rmse=gain * found.rmse, r2=1 - gain**2 * (1 - found.r2))

    def effect(self, driver: int) -> tuple[float, Array]:
        """The R² lost without it, in all and for each class."""
        by_class = self.scores.gains_by_class(self._without(driver), self._held_out.whole)
        return float(np.clip(self.scores.mean(self._gains(driver)), 0, 1)), np.clip(by_class, 0, 1)

    def growth(self, driver: int) -> float:
        """How many times as large the errors are without it."""
        better = self.scores.mean(self.scores.losses(self._held_out.whole))
        worse = better + self.scores.mean(self._gains(driver))
        return (max(worse, 0) / max(better, 1e-100)) ** 0.5

    def stability(self, columns: Sequence[int], log_odds: float) -> float:
        """The share of the folds without which one of these inputs is chosen.

        Where the folds did not choose again, a driver loses the part of its evidence that a fold's rows hold.
        """
        if (named := self._held_out.named) is not None:
            return float(np.mean([bool(some.intersection(columns)) for some in named]))
        if (driver := next((column for column in columns if column in self._drivers), None)) is None:
            return 0.0
        gains = np.bincount(self._folds, self._gains(driver))
        kept = 1 - (gains / gains.sum() if gains.sum() > 0 else np.full(len(gains), 1 / len(gains)))
        return float(np.mean((log_odds + LINE_PRICE) * np.clip(kept, 0.5, 1) > LINE_PRICE))

    def enough(self) -> int:
        """The fewest drivers that come within a standard error of them all, or keep 99% of R² and 90% of the fit."""
        losses = self.scores.losses(self._held_out.whole)
        least = self.scores.mean(losses)
        for size, predicted in enumerate(self._held_out.sizes[:-1], 1):
            lost = self.scores.losses(predicted) - losses
            if self.scores.mean(lost) <= max(self.scores.standard_error(lost), min(0.1 * least, 0.01 * (1 - least))):
                return size
        return len(self._drivers)

    def subsets(self, path: list[int], forest_share: float) -> list[Subset]:
        """Of each size up to the drivers', and then of all inputs."""
        names, model = [self._data.names[column] for column in path], "forest" if forest_share > 0.5 else "terms"
        found = [
            Subset(inputs=names[:size], rmse=self.scores.accuracy(predicted).rmse, model=model)
            for size, predicted in enumerate([*self._held_out.sizes[:-1], self.by_drivers][: len(path)], 1)
        ]
        if len(path) < len(self._data.inputs):
            model = (model, "forest", "ridge")[int(self._weights[[0, 2, 3]].argmax())]
            every = list(dict.fromkeys([*names, *self._data.names]))
            found.append(Subset(inputs=every, rmse=self.scores.accuracy(self.stack).rmse, model=model))
        return found

    def _without(self, driver: int) -> Array:
        return self._held_out.without[self._drivers.index(driver)]

    def _gains(self, driver: int) -> Array:
        return self.scores.losses(self._without(driver)) - self.scores.losses(self._held_out.whole)
