"""The noise in a target: the losses that describe it, and which of them a fit's residual supports.

Both sides of a fit are put on a scale where the noise has one size (Carroll and Ruppert's "transform both sides").
For noise that grows with the value that scale is arcsinh(y / unit), which is a logarithm above the unit, a line below
it, and takes both signs. Heavy tails are a few far rows beside normal noise. Each possibility is a code for the
target, and the shortest code wins. Two classes have one kind of noise only, and its code is the log loss.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array

# Beyond this many units a value is as good as infinite, and its square still is a number.
_FARTHEST = 1e100
# Residuals smaller than this are rounding, and count as equal.
ROUNDING = 3e-11
# The quantiles of |y| that are tried as the size below which proportional noise levels off.
_FLOORS = (0.0, 0.05, 0.25, 0.6)
# Log-odds beyond this are as good as certain.
_CERTAIN = 30.0
# Fewer than this many rows to spare, and a formula could fit anything.
_FEWEST_SPARE = 2
# From this mean on, the logarithm of a Poisson count falls short of that of its mean by less than 5%.
_SMALL_COUNT = 10


def mean_of(values: Array, weights: Array | None = None) -> float:
    """Also of values whose sum would overflow."""
    return float(np.sum(values / len(values) if weights is None else values * (weights / weights.sum())))


def root_mean_square(values: Array, weights: Array | None = None) -> float:
    """Also of values whose squares would overflow or vanish."""
    largest = float(np.max(np.abs(values)))
    if not 0 < largest < math.inf:
        return largest
    return largest * math.sqrt(np.average((values / largest) ** 2, weights=weights))


def logistic(log_odds: Array) -> Array:
    # Not at the top, where it would cost every command a sixth of a second.
    from scipy.special import expit

    return expit(log_odds)


def _unexplained(observed: Array, predicted: Array, weights: Array | None) -> float:
    variance = np.average((observed - np.average(observed, weights=weights)) ** 2, weights=weights)
    return float(np.average((observed - predicted) ** 2, weights=weights) / (variance or math.nan))


class SquaredLoss(NamedTuple):
    """Squared error, on a scale."""

    unit: float
    is_relative: bool = False

    def scaled(self, values: Array) -> Array:
        with np.errstate(over="ignore"):
            units = np.clip(values / self.unit, -_FARTHEST, _FARTHEST)
        return np.arcsinh(units) if self.is_relative else units

    def slope(self, values: Array) -> Array:
        """Of the scale, times `unit`."""
        with np.errstate(over="ignore"):
            return 1 / np.hypot(np.minimum(np.abs(values / self.unit), _FARTHEST) * self.is_relative, 1.0)

    def residuals(self, y: Array, predicted: Array) -> Array:
        return self.scaled(y) - self.scaled(predicted)

    def misfit(self, scaled: Array, predicted: Array, multipliers: Array) -> tuple[Array, float]:
        """The residuals that a Gauss–Newton step would remove, and the error that a fit is to lower."""
        residuals = multipliers * (scaled - self.scaled(predicted))
        return residuals, float(residuals @ residuals)

    def dispersion(self, error: float, freedom: int) -> float:
        """The variance of one of those residuals."""
        return error / freedom

    def unexplained(self, y: Array, predicted: Array, weights: Array | None = None) -> float:
        """1 − R² on this scale; NaN if a prediction is."""
        return _unexplained(self.scaled(y), self.scaled(predicted), weights)


class LogLoss(NamedTuple):
    """Of log-odds, for a target of 0 and 1. These count as `low` and `high`, so that a clean cut has a finite slope."""

    low: float
    high: float
    unit: float = 1.0
    is_relative: bool = False

    @classmethod
    def of(cls, y: Array) -> LogLoss:
        """Platt's targets, which are Laplace's rule of succession within each class."""
        return cls(1 / (float(np.sum(1 - y)) + 2), 1 - 1 / (float(y.sum()) + 2))

    def scaled(self, values: Array) -> Array:
        return self.low + (self.high - self.low) * values

    def slope(self, values: Array) -> Array:
        """The standard deviation of a row that has these log-odds."""
        return 0.5 / np.cosh(np.clip(values, -_CERTAIN, _CERTAIN) / 2)

    def residuals(self, y: Array, predicted: Array) -> Array:
        return self.scaled(y) - logistic(predicted)

    def nats(self, scaled: Array, predicted: Array) -> Array:
        with np.errstate(invalid="ignore"):
            return np.logaddexp(0, predicted) - scaled * predicted

    def misfit(self, scaled: Array, predicted: Array, multipliers: Array) -> tuple[Array, float]:
        """Pearson's residuals, which make the step one of Fisher scoring; and the deviance."""
        residuals = multipliers * (scaled - logistic(predicted)) / self.slope(predicted)
        return residuals, float(2 * multipliers**2 @ self.nats(scaled, predicted))

    def dispersion(self, error: float, freedom: int) -> float:
        return 1.0

    def unexplained(self, y: Array, predicted: Array, weights: Array | None = None) -> float:
        """1 − R² of the probabilities."""
        return _unexplained(y, logistic(predicted), weights)


Loss = SquaredLoss | LogLoss


class Noise(NamedTuple):
    """What a fit leaves unexplained."""

    loss: Loss
    # A mask of the rows that it is cheaper to name and spell out than to explain as part of the same noise.
    far: Array
    # Of the other rows, on the loss's scale.
    deviation: float
    # The length of the code for the target, given the fit.
    nats: float


class NoiseModels:
    """The kinds of noise that `--loss NAME` leaves open for a target.

    A row counts toward the noise by its `noisiness`. Else rows on a cap, which a formula hits exactly, would make the
    noise of the others look small.
    """

    def __init__(
        self, y: Array, name: str = "auto", weights: Array | None = None, noisiness: Array | None = None
    ) -> None:
        self.y, self._weights = y, np.ones(len(y)) if weights is None else weights / weights.mean()
        self._counts = self._weights if noisiness is None else self._weights * noisiness
        self._count = len(y) if noisiness is None else float(self._counts.sum())
        constant = [SquaredLoss(_spread(y))] * (name != "relative")
        # Their noise is large and skewed: a relative loss, or setting the high rows aside, would fit below the mean.
        has_counts = name == "auto" and _are_small_counts(y)
        self.losses = constant + (_relative_losses(y) if name in ("auto", "relative") and not has_counts else [])
        # Counting values and not rows keeps a formula from fitting the zeros of a sparse target and no more.
        self.most_far = 0 if name == "squared" else (len(np.unique(y)) + 2) // 10
        if has_counts:
            self.most_far = min(self.most_far, int(off_scale(y).sum()))
        self._scaled = np.array([loss.scaled(y) for loss in self.losses])
        jacobians = np.array([math.log(loss.unit) - np.log(loss.slope(y)) for loss in self.losses])
        self._far_nats = (_alone_nats(y) - jacobians) * self._counts
        jacobians *= self._counts
        # Half the prior belief goes to constant noise, and a quarter to purely proportional noise.
        priors = np.log(2.0) * np.array([1, 2, 4, 4, 4])[: len(self.losses)]
        # How many rows are far, and which.
        counts = np.arange(self.most_far + 1)
        choices = np.cumsum(np.log(np.append(1, (len(y) - counts[:-1]) / counts[1:])))
        self._base_nats = (jacobians.sum(axis=1) + priors)[:, None] + choices + np.log((counts + 1) * (counts + 2))

    def estimate(self, predicted: Array, constants: int = 0) -> Noise:
        """The likeliest noise, for a fit that spent this many `constants` on the rows."""
        rows, most, each = len(self.y), self.most_far, np.arange(len(self.losses))[:, None]
        squares = (self._scaled - [loss.scaled(predicted) for loss in self.losses]) ** 2
        squares[np.isnan(squares)] = np.inf
        worst = np.argpartition(-squares, most, axis=1)[:, :most]
        worst = worst[each, np.argsort(-squares[each, worst], axis=1, kind="stable")]
        squares *= self._weights
        largest, squares[each, worst] = squares[each, worst], 0.0
        # For each loss, with none, one, two ... of the worst rows set aside.
        sums = np.cumsum(np.column_stack([squares.sum(axis=1), largest[:, ::-1]]), axis=1)[:, ::-1]
        kept = self._count - np.cumsum(np.column_stack([np.zeros(len(each)), self._counts[worst]]), axis=1)
        spare = kept - constants
        variances = np.maximum(sums / np.maximum(spare, 1), ROUNDING**2)
        nats = kept / 2 * np.log(2 * math.pi * variances) + spare / 2 + self._base_nats
        nats[:, 1:] += np.cumsum(self._far_nats[each, worst], axis=1)
        nats[spare < min(_FEWEST_SPARE, rows - 1)] = np.inf
        which, count = divmod(int(nats.argmin()), most + 1)
        far = np.zeros(rows, dtype=bool)
        far[worst[which, :count]] = True
        return Noise(self.losses[which], far, math.sqrt(variances[which, count]), float(nats[which, count]))


class BernoulliNoise:
    """As `NoiseModels`, for a target of 0 and 1. No row is far: an unlikely class is what a probability allows for."""

    most_far = 0

    def __init__(self, y: Array, weights: Array | None = None) -> None:
        self.y, self._weights = y, np.ones(len(y)) if weights is None else weights / weights.mean()
        self.losses = [LogLoss.of(y)]

    def estimate(self, predicted: Array, constants: int = 0) -> Noise:
        loss = self.losses[0]
        nats = float(self._weights @ loss.nats(loss.scaled(self.y), predicted))
        deviation = root_mean_square(self.y - logistic(predicted), self._weights)
        is_described = nats < math.inf and len(self.y) - constants >= min(_FEWEST_SPARE, len(self.y) - 1)
        return Noise(loss, np.zeros(len(self.y), dtype=bool), deviation, nats if is_described else math.inf)


def _are_small_counts(y: Array) -> bool:
    return bool(y.min() >= 0 and (y == np.rint(y)).all() and np.median(y) < _SMALL_COUNT)


def _spread(values: Array) -> float:
    """Half the interquartile range or, where most values are equal, the typical step away from them."""
    low, middle, high = np.quantile(values / 2, [0.25, 0.5, 0.75])
    others = np.abs(values / 2 - middle)[values / 2 != middle]
    return float(high - low) or (float(np.median(others)) if len(others) else 1.0)


def _relative_losses(y: Array) -> list[SquaredLoss]:
    sizes = np.abs(y[y != 0]) if y.any() else np.ones(1)
    floors = np.quantile(sizes, _FLOORS)
    # Well below every value, the scale is a plain logarithm.
    floors[0] /= 1 if (y == 0).any() else 30
    least = max(float(np.median(sizes)) * 1e-60, 1e-307)
    return [SquaredLoss(floor, is_relative=True) for floor in dict.fromkeys(np.maximum(floors, least).tolist())]


def _alone_nats(y: Array) -> Array:
    """What each value costs with no formula's help, under a Cauchy law that is wide enough for any slip."""
    loss = SquaredLoss(float(np.median(np.abs(y[y != 0]))) if y.any() else 1.0, is_relative=True)
    scaled = loss.scaled(y)
    width = _spread(scaled)
    offsets = (scaled - np.median(scaled)) / width
    return np.log(math.pi * width * (1 + offsets**2)) + math.log(loss.unit) - np.log(loss.slope(y))


def off_scale(y: Array) -> Array:
    """A mask of the few values that lie a hundred times as far from the median as all others: slips, under any fit."""
    distances = np.abs(y / 2 - np.median(y / 2))
    farthest = np.unique(distances)[::-1]
    farthest = farthest[: len(farthest) // 10 + 1]
    gaps = np.flatnonzero(farthest[:-1] / 100 > farthest[1:])
    return distances >= (farthest[gaps[-1]] if len(gaps) else np.inf)


def cauchy_weights(residuals: Array) -> Array:
    """Multipliers of residuals, under which least squares heeds the bulk of the rows before the far ones are known."""
    typical = max(float(np.median(np.abs(residuals))), ROUNDING)
    return 1 / np.hypot(1.0, residuals / (3 * typical))
