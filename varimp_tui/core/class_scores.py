"""How good predicted probabilities are."""

from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.results.base import Accuracy, CalibrationBin

# No single row costs more log loss than this probability would.
_LEAST = 1e-15
_BINS, _FEWEST_IN_BIN = 10, 10


class Scored(NamedTuple):
    # Rows × classes: 1 for the row's class and 0 for the others, and what was predicted of that.
    observed: Array
    predicted: Array
    weights: Array

    def accuracy(self) -> Accuracy:
        shares = self._mean(self.observed)
        brier, chance = self._mean((self.observed - self.predicted) ** 2).sum(), shares @ (1 - shares)
        areas = [self._area(label) for label in range(len(shares)) if 0 < shares[label] < 1 - 1e-12]
        return Accuracy(
            rmse=float(np.sqrt(brier / len(shares))),
            r2=float(1 - brier / chance) if areas else np.nan,
            auc=float(np.mean(areas)) if areas else np.nan,
            accuracy=float(self._mean((self.observed * self._votes()).sum(axis=1))),
            majority=float(shares.max()),
            log_loss=float(self._mean(-np.log(np.maximum((self.observed * self.predicted).sum(axis=1), _LEAST)))),
        )

    def confusion(self) -> list[list[float]]:
        return np.einsum("r,ri,rj->ij", self.weights, self.observed, self._votes()).round(6).tolist()

    def calibration(self, classes: list[int]) -> list[CalibrationBin]:
        """By tenths of the probability of any of these classes. A thin tenth joins its neighbour."""
        predicted, observed = self.predicted[:, classes].ravel(), self.observed[:, classes].ravel()
        weights, tenths = np.repeat(self.weights, len(classes)), np.minimum(predicted * _BINS, _BINS - 1).astype(int)
        terms = (None, weights, weights * predicted, weights * observed)
        bins: list[Array] = []
        for sums in np.array([np.bincount(tenths, term, _BINS) for term in terms]).T:
            if bins and bins[-1][0] < _FEWEST_IN_BIN:
                bins[-1] += sums
            else:
                bins.append(sums)
        if len(bins) > 1 and bins[-1][0] < _FEWEST_IN_BIN:
            bins[-2:] = [bins[-2] + bins[-1]]
        return [
            CalibrationBin(predicted=said / mass, observed=seen / mass, rows=rows) for rows, mass, said, seen in bins
        ]

    def _mean(self, values: Array) -> Array:
        return np.average(values, axis=0, weights=self.weights)

    def _votes(self) -> Array:
        """Classes that tie for the highest probability share the row, so that their order does not matter."""
        leads = self.predicted == self.predicted.max(axis=1, keepdims=True)
        return leads / leads.sum(axis=1, keepdims=True)

    def _area(self, label: int) -> float:
        """Under the ROC curve of one class against the rest: how often one of its rows outranks another row.

        Importing scikit-learn's would add a second to every run.
        """
        _, steps = np.unique(self.predicted[:, label], return_inverse=True)
        own, rest = (
            np.bincount(steps, self.weights * side) for side in (self.observed[:, label], 1 - self.observed[:, label])
        )
        return float(own @ (np.cumsum(rest) - rest / 2) / (own.sum() * rest.sum()))
