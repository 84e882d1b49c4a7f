"""The target as the kernels see it, and the way back from what their leaves add up to."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array, Arrays
from varimp_tui.core.responses import Classes, Response
from varimp_tui.core.results.base import Accuracy
from varimp_tui.core.scoring import accuracy_of


class CodedTarget(NamedTuple):
    y: Array
    # Empty if all rows count alike.
    weights: Array
    # How many classes `y` numbers; 0 for a quantity, and for two classes, which are the quantities 0 and 1.
    classes: int


@dataclass(frozen=True)
class NumberCoding:
    """A leaf predicts `centre + scale * value`."""

    centre: float
    scale: float
    classes = 0

    def coded(self, response: Response) -> Array:
        return (response.y - self.centre) / self.scale

    def predictions(self, total: Array, votes: Array | int) -> Array:
        with np.errstate(invalid="ignore"):
            return self.centre + self.scale * (total / votes)

    def accuracy(self, response: Response, total: Array, votes: Array) -> Accuracy:
        with np.errstate(invalid="ignore"):
            scaled = accuracy_of(self.coded(response), total / votes, response.weights)
        return Accuracy(rmse=scaled.rmse * self.scale, r2=scaled.r2)

    def rmse(self, response: Response, total: Array, votes: Array) -> float:
        return self.accuracy(response, total, votes).rmse

    def arrays(self) -> Arrays:
        return {"response": np.array([self.centre, self.scale])}


@dataclass(frozen=True)
class ClassCoding:
    """The kernels number the classes as `order` lists them. `prior` is by class, as predictions are."""

    order: Array
    prior: Array
    scale = 1.0

    @property
    def classes(self) -> int:
        return len(self.order) if len(self.order) > 2 else 0

    def coded(self, response: Response) -> Array:
        return np.argsort(self.order)[response.y.astype(np.intp)].astype(np.float64)

    def sums(self, total: Array, votes: Array | int) -> Array:
        """Rows × classes."""
        ranked = total.reshape(-1, self.classes) if self.classes else np.column_stack([votes - total, total])
        return np.maximum(ranked[:, np.argsort(self.order)], 0)

    def predictions(self, total: Array, votes: Array | int) -> Array:
        """The prior votes as one more tree: that no tree has voted for a class does not make it impossible."""
        sums = self.sums(total, votes) + self.prior
        return np.where(np.reshape(votes, (-1, 1)) > 0, sums / sums.sum(axis=1, keepdims=True), np.nan)

    def accuracy(self, response: Response, total: Array, votes: Array) -> Accuracy:
        return response.accuracy(self.predictions(total, votes), in_detail=True)

    def rmse(self, response: Response, total: Array, votes: Array) -> float:
        return response.rmse(self.predictions(total, votes))

    def arrays(self) -> Arrays:
        return {"class_order": self.order, "prior": self.prior}


Coding = NumberCoding | ClassCoding


def coding_of(response: Response) -> Coding:
    if isinstance(response, Classes):
        return ClassCoding(response.order, response.shares)
    # The median, since an outlier would drag the mean away from the rest and cost their leaves precision.
    y = response.y
    centre = float(np.partition(y, len(y) // 2)[len(y) // 2])
    return NumberCoding(centre, float(np.abs(y - centre).max()) or 1.0)


def stored_coding(arrays: Arrays) -> Coding:
    if "prior" in arrays:
        return ClassCoding(np.array(arrays["class_order"]), np.array(arrays["prior"]))
    centre, scale = arrays["response"].tolist()
    return NumberCoding(centre, scale)
