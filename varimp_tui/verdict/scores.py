"""Errors of held-out predictions, and comparisons between them."""

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.verdict.dependence import sums_by, whitened
from varimp_tui.verdict.plan import Plan
from varimp_tui.verdict.sample import Sample
from varimp_tui.verdict.scales import Scale
from varimp_tui.verdict.significance import log_p_of_gain
from varimp_tui.verdict.terms import clipping_limit


class Scores:
    """RMSE and R² count every row in full, in the target's units.

    A few rows would then decide every comparison. So those are on the plan's scale if that is the logarithm, with
    outliers pulled in towards the prediction `reference`.
    """

    def __init__(self, sample: Sample, plan: Plan, reference: Array) -> None:
        self._sample, self._plan, self._scale = sample, plan, Scale(sample, plan)
        self._observed = np.array([sample.target(label) for label in sample.labels])
        self._clean, self.outliers = self._scale.transformed(self._observed), 0
        if plan.label is None and not self._scale.has_point_mass:
            errors = self._errors(reference)
            limit = clipping_limit(errors[0])
            excess = errors - np.clip(errors, -limit, limit)
            self._clean = self._clean - excess
            # A few far rows are to be expected. They deserve a word once they hold much of the squared error.
            if (excess**2).mean() > max(((errors - excess) ** 2).mean(), 0.01 * self._clean.var()):
                self.outliers = int((np.abs(excess) > limit).sum())
        self._variances = np.maximum(self._means(self._centred(self._clean) ** 2), 1e-100)

    def rmse(self, predicted: Array) -> float:
        return self._sample.unit * float(self._means((self._observed - predicted) ** 2).mean()) ** 0.5

    def r2(self, predicted: Array) -> float:
        unexplained, total = (
            self._means(errors**2) for errors in (self._observed - predicted, self._centred(self._observed))
        )
        return float(1 - unexplained.sum() / total.sum())

    def losses(self, predicted: Array) -> Array:
        """Each row's squared error, as a share of the variance."""
        return (self._errors(predicted) ** 2).sum(axis=0) / self._variances.sum()

    def gains_by_label(self, worse: Array, better: Array) -> Array:
        return self._means(self._errors(worse) ** 2 - self._errors(better) ** 2) / self._variances

    def gain(self, worse: Array, better: Array) -> float:
        return self._sample.mean(self.losses(worse) - self.losses(better))

    def log_p_of_gain(self, worse: Array, better: Array, rows: Array) -> float:
        before, after = (whitened(self._sample, self._plan, self._errors(each)) ** 2 for each in (worse, better))
        return log_p_of_gain(self._sample, (before - after).sum(axis=0) * rows)

    def standard_error(self, losses: Array) -> float:
        """Of their mean, with rows of one unit counted together."""
        sample = self._sample
        deviations = (losses - sample.mean(losses)) * (1.0 if sample.weights is None else sample.weights)
        return float(np.linalg.norm(sums_by(sample.units, deviations))) / sample.rows

    def stacked(self, predictions: Array, folds: Array) -> tuple[Array, Array]:
        """Breiman's stacking, with each fold's weights from the other folds; and the weights' mean."""
        # Here, since importing it takes as long as a small run.
        from scipy.optimize import nnls

        roots = np.sqrt(self._scale.weights / self._sample.rows / self._variances.sum())
        errors = np.array([self._errors(predicted) * roots for predicted in predictions])
        stack, found = np.empty(predictions.shape[1:]), []
        for fold in np.unique(folds):
            design = np.vstack([errors[..., folds != fold].reshape(len(errors), -1).T, np.ones(len(errors))])
            weights = nnls(design, np.arange(len(design))[::-1] == 0, maxiter=1000)[0]
            found.append(weights / weights.sum() if weights.any() else np.full(len(weights), 1 / len(weights)))
            stack[:, folds == fold] = np.tensordot(found[-1], predictions[..., folds == fold], 1)
        return stack, np.mean(found, axis=0)

    def residual(self, predicted: Array) -> Array:
        return self._errors(predicted)[0]

    def _errors(self, predicted: Array) -> Array:
        errors = self._clean - self._scale.transformed(predicted)
        # The logarithm of a mean lies above the mean of logarithms.
        return self._centred(errors) if self._plan.scale == "log" else errors

    def _means(self, values: Array) -> Array:
        return np.average(values, axis=1, weights=self._sample.weights)

    def _centred(self, values: Array) -> Array:
        return values - self._means(values)[:, None]
