"""A target's values with their kind and their weights. Engines and views ask it for scores and predictions."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from varimp_tui.core import class_scores
from varimp_tui.core.arrays import Array
from varimp_tui.core.losses import BernoulliNoise, NoiseModels, logistic
from varimp_tui.core.results.base import Accuracy
from varimp_tui.core.scoring import accuracy_of


@dataclass(frozen=True, eq=False)
class Numbers:
    """A prediction is a number for each row."""

    y: Array
    # With a mean of 1; None if all rows count alike.
    weights: Array | None = None

    def take(self, rows: Array | slice) -> Self:
        return replace(self, y=self.y[rows], weights=None if self.weights is None else self.weights[rows])

    def accuracy(self, predicted: Array, in_detail: bool = False) -> Accuracy:
        """Over the rows that have a prediction."""
        return accuracy_of(self.y, predicted, self.weights)

    def rmse(self, predicted: Array) -> float:
        return self.accuracy(predicted).rmse

    def expected(self, values: Array) -> Array:
        """What a formula's values say of `y`."""
        return values

    def predictions(self, values: Array) -> Array:
        """From the values of the formulas, which have a line each."""
        return values[0]

    def noise_models(self, loss: str) -> NoiseModels | BernoulliNoise:
        return NoiseModels(self.y, loss, self.weights)


@dataclass(frozen=True, eq=False)
class Classes(Numbers):
    """`y` has positions in `labels`, and a prediction is a probability for each row and class.

    A formula gives the log-odds of one class against the rest: of the `positive` one if there are only two.
    """

    labels: tuple[str, ...] = ()
    positive: int = 1

    @cached_property
    def indicators(self) -> Array:
        return (self.y[:, None] == np.arange(len(self.labels))).astype(np.float64)

    @cached_property
    def shares(self) -> Array:
        return np.average(self.indicators, axis=0, weights=self.weights)

    @cached_property
    def order(self) -> Array:
        """The classes, commonest first. Engines take them so, and therefore never depend on their labels."""
        return np.lexsort((self.indicators.argmax(axis=0), -self.indicators.sum(axis=0)))

    @property
    def ranks(self) -> Array:
        """For each row, its class's place in `order`."""
        return np.argsort(self.order)[self.y.astype(np.intp)]

    @property
    def modelled(self) -> list[int]:
        """The classes that get a formula."""
        return [self.positive] if len(self.labels) == 2 else list(range(len(self.labels)))

    def accuracy(self, predicted: Array, in_detail: bool = False) -> Accuracy:
        known = np.isfinite(predicted).all(axis=1)
        if not known.any():
            return Accuracy(rmse=np.nan, r2=np.nan, auc=np.nan, accuracy=np.nan, majority=np.nan, log_loss=np.nan)
        weights = np.ones(known.sum()) if self.weights is None else self.weights[known]
        scored = class_scores.Scored(self.indicators[known], predicted[known], weights)
        found = scored.accuracy()
        if in_detail:
            found.confusion, found.calibration = scored.confusion(), scored.calibration(self.modelled)
        return found

    def rmse(self, predicted: Array) -> float:
        known = np.isfinite(predicted[:, 0])
        weights = known if self.weights is None else known * self.weights
        squares = np.where(known, np.mean((self.indicators - predicted) ** 2, axis=1), 0.0)
        return float(np.sqrt(np.average(squares, weights=weights))) if known.any() else np.nan

    def expected(self, values: Array) -> Array:
        return logistic(values)

    def predictions(self, values: Array) -> Array:
        if len(self.labels) == 2:
            return logistic(np.outer(values[0], [1, -1] if self.positive == 0 else [-1, 1]))
        # In logarithms, since every class may think a row unlikely.
        with np.errstate(invalid="ignore"):
            logs = -np.logaddexp(0, -np.transpose(values))
        odds = np.exp(logs - logs.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def likeliest(self, predicted: Array) -> Array:
        """Each row's label, and None if it has no prediction. A tie goes to the commoner class."""
        places = np.where(np.isnan(predicted).any(axis=1), -1, self.order[predicted[:, self.order].argmax(axis=1)])
        return np.array([*self.labels, None], dtype=object)[places]

    def noise_models(self, loss: str) -> BernoulliNoise:
        return BernoulliNoise(self.y, self.weights)


Response = Numbers | Classes
