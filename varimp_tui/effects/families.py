"""How a sum of terms bears on a response. Each family turns a fit into the least-squares problem that improves it."""

from __future__ import annotations

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.losses import logistic
from varimp_tui.verdict.scales import POINT_MASS

# Errors are clipped at this many deviations, so that a wild cell bends no curve.
_CLIP = 4


class Additive:
    """The terms add up to the response."""

    # Whether the rows' weights change with the fit, and whether the errors have a known variance of 1.
    reweighs = is_scaled = is_logarithm = False

    def __init__(self, y: Array) -> None:
        self._is_clipped = np.unique(y, return_counts=True)[1].max() < POINT_MASS * len(y)
        self.centre = float(np.median(y))
        self.unit = float(np.quantile(np.abs(y - self.centre), 0.9) or np.abs(y - self.centre).max() or 1.0)
        self.y = (y - self.centre) / self.unit

    def start(self) -> Array:
        return np.zeros(len(self.y))

    def working(self, fitted: Array, precisions: Array) -> tuple[Array, Array]:
        """The response and the weights."""
        errors = self.y - fitted
        if self._is_clipped:
            limit = _CLIP * np.quantile(np.abs(errors) * precisions**0.5, 0.9) / 1.64 / precisions**0.5
            errors = np.clip(errors, -limit, limit)
        return fitted + errors, precisions

    def mean(self, fitted: Array) -> Array:
        """The expected response."""
        return self.centre + self.unit * fitted

    def log_stretch(self) -> Array:
        """For each row, the logarithm of the slope of `y` in the response: it makes likelihoods comparable."""
        return np.full(len(self.y), -np.log(self.unit))


class Multiplicative(Additive):
    """The terms add up to the logarithm of a positive response."""

    is_logarithm = True

    def __init__(self, y: Array) -> None:
        super().__init__(np.log(y))

    def mean(self, fitted: Array) -> Array:
        """The median of the response, which falls short of its mean by a factor."""
        return np.exp(super().mean(np.minimum(fitted, self.y.max() + 1)))

    def log_stretch(self) -> Array:
        return super().log_stretch() - super().mean(self.y)


class Logistic(Additive):
    """The terms add up to the log-odds that the response is 1."""

    reweighs = is_scaled = True

    def __init__(self, y: Array) -> None:
        self.y = y

    def start(self) -> Array:
        return np.full(len(self.y), np.log((self.y.sum() + 0.5) / ((1 - self.y).sum() + 0.5)))

    def working(self, fitted: Array, precisions: Array) -> tuple[Array, Array]:
        chances = logistic(fitted)
        # A row that is far off counts as less sure, so that no step overshoots. The fit ends in the same place.
        variances = np.maximum(chances * (1 - chances) + 1e-3, np.abs(self.y - chances) / _CLIP)
        return fitted + (self.y - chances) / variances, variances

    def mean(self, fitted: Array) -> Array:
        return logistic(fitted)

    def log_likelihoods(self, fitted: Array) -> Array:
        return self.y * fitted - np.logaddexp(0, fitted)


class Spread(Additive):
    """The terms add up to the logarithm of the mean size of an error, as in a gamma regression."""

    def __init__(self, errors: Array) -> None:
        sizes = np.abs(errors)
        self.unit = float(np.median(sizes[sizes > 0]))
        # An error of exactly 0 would ask for an interval of no width.
        self.y = np.maximum(sizes, np.quantile(sizes[sizes > 0], 0.02)) / self.unit

    def start(self) -> Array:
        return np.log(self.y)

    def working(self, fitted: Array, precisions: Array) -> tuple[Array, Array]:
        return fitted + np.minimum(self.y * np.exp(-fitted) - 1, _CLIP), precisions

    def mean(self, fitted: Array) -> Array:
        return self.unit * np.exp(fitted)
