"""Errors of held-out predictions, and comparisons between them."""

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.results.base import Accuracy
from varimp_tui.core.statistics import sums_by
from varimp_tui.data.dataset import Dataset
from varimp_tui.model.links import pulled_in
from varimp_tui.model.noise import Noise
from varimp_tui.model.odds import p_of_gain


class Scores:
    """RMSE and R² count every row in full, in the target's units.

    A few rows would then decide every comparison. So those are of the logarithm if the model is, with outliers pulled
    in towards the prediction `reference`.
    """

    def __init__(self, data: Dataset, reference: Array, is_logarithmic: bool) -> None:
        self._data, self._is_logarithmic, self.outliers = data, is_logarithmic, 0
        self._unit = 1.0 if data.classes else float(np.abs(data.y).max())
        self._clean = self._lines(1.0 * (data.y[:, None] == np.arange(len(data.classes))) if data.classes else data.y)
        if len(np.unique(data.y)) > 2 and not data.classes:
            observed, expected = self._clean[0], self._lines(reference)[0]
            self._clean = pulled_in(observed, expected)[None]
            excess, errors = observed - self._clean[0], self._clean[0] - expected
            # A few far rows are to be expected. They deserve a word once they hold much of the squared error.
            if (excess**2).mean() > max((errors**2).mean(), 0.01 * self._clean.var()):
                self.outliers = int(np.count_nonzero(excess))
        self._variances = np.maximum(self._means(self._centred(self._clean) ** 2), 1e-100)

    def accuracy(self, predicted: Array) -> Accuracy:
        return self._data.response.accuracy(predicted)

    def mean(self, values: Array) -> float:
        return float(np.average(values, weights=self._data.weights))

    def losses(self, predicted: Array) -> Array:
        """Each row's squared error, as a share of the variance."""
        return (self.errors(predicted) ** 2).sum(axis=0) / self._variances.sum()

    def gains_by_class(self, worse: Array, better: Array) -> Array:
        return self._means(self.errors(worse) ** 2 - self.errors(better) ** 2) / self._variances

    def p_of_gain(self, worse: Array, better: Array, rows: Array) -> float:
        """In these rows, and of what the errors do not share within a group or in time."""
        data, noise = self._data, Noise()
        if data.alike() is not None:
            noise = noise.shared_as(self.errors(worse)[0], np.ones(data.rows), data)
        before, after = (noise.whiten(self.errors(each)) ** 2 for each in (worse, better))
        return p_of_gain(data, (before - after).sum(axis=0) * rows, data.alike())

    def standard_error(self, losses: Array) -> float:
        """Of their mean, with rows of one unit counted together."""
        deviations = (losses - self.mean(losses)) * (1.0 if self._data.weights is None else self._data.weights)
        return float(np.linalg.norm(sums_by(self._data.units(), deviations))) / self._data.rows

    def stacked(self, predictions: Array, folds: Array) -> tuple[Array, Array]:
        """Breiman's stacking, with each fold's weights from the other folds; and the weights' mean."""
        roots = np.sqrt(1.0 if self._data.weights is None else self._data.weights)
        errors = np.array([self.errors(predicted) * roots for predicted in predictions])
        mixes = np.indices([11] * len(errors)).reshape(len(errors), -1).T[::-1]
        mixes, stack, found = mixes[mixes.sum(axis=1) == 10] / 10, np.empty(predictions.shape[1:]), []
        for fold in np.unique(folds):
            lines = errors[..., folds != fold].reshape(len(errors), -1)
            found.append(mixes[((mixes @ (lines @ lines.T)) * mixes).sum(axis=1).argmin()])
            stack[folds == fold] = np.tensordot(found[-1], predictions[:, folds == fold], 1)
        return stack, np.mean(found, axis=0)

    def errors(self, predicted: Array) -> Array:
        """A line for a number, or for each class."""
        errors = self._clean - self._lines(predicted)
        # The logarithm of a mean lies above the mean of logarithms.
        return self._centred(errors) if self._is_logarithmic else errors

    def _lines(self, predicted: Array) -> Array:
        if self._is_logarithmic:
            return np.log(np.maximum(predicted, self._data.y.min() / 2))[None]
        return np.atleast_2d(predicted.T) / self._unit

    def _means(self, values: Array) -> Array:
        return np.average(values, axis=1, weights=self._data.weights)

    def _centred(self, values: Array) -> Array:
        return values - self._means(values)[:, None]
