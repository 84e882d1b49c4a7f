"""How a target scatters about a sum of terms. Each family turns a fit into the least-squares problem that improves it.

`sums` has the sum of terms for each row, and `spread` is the one number that a family fits beside them. Small counts
may be negative binomial. A pile of rows at the least or greatest value is censored there or, at a floor, is a hurdle.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, gammaln, log_ndtr

from varimp_tui.core.arrays import Array

# Heavy tails are normal up to so many deviations, and then fall as the fourth power. Up to a quarter may be wild.
TAIL = 2.0
# The least variance of the noise in a standardised target. Below it, sums of squares lose their digits.
EXACT = 1e-9
_LOG_NORMAL = math.log(math.tau) / 2
_CORE = math.sqrt(math.tau) * math.erf(TAIL / math.sqrt(2))
_LOG_TAILED = math.log(_CORE + 2 * math.exp(-(TAIL**2) / 2) * TAIL / (TAIL**2 - 1))


class Family:
    # The variance of the noise on the scale of the sum, which a term's variance is measured by.
    noise = 1.0
    # Where rows can be fitted to perfection, a term would grow without end.
    largest_variance = 100.0

    def start(self, y: Array) -> Array:
        raise NotImplementedError

    def log_likelihoods(self, y: Array, sums: Array, spread: float) -> Array:
        raise NotImplementedError

    def slopes(self, y: Array, sums: Array, spread: float) -> tuple[Array, Array]:
        """Of each row's log likelihood by its sum: the slope, and the curvature. Both times the noise's variance."""
        raise NotImplementedError

    def spread(self, y: Array, sums: Array, weights: Array, penalty: float, before: float) -> float:
        return before

    def variance(self, spread: float) -> float:
        return self.noise

    def is_free(self, spread: float) -> bool:
        """Whether the noise's variance would follow the errors."""
        return False


@dataclass(frozen=True, eq=False)
class Normal(Family):
    """Its spread is the noise's variance."""

    has_tails: bool = False
    # For each row, −1 if it lies on a floor and 1 if on a cap, so that its true value is only known to lie beyond.
    sides: Array | None = None
    # The variance of the target's own rounding.
    least: float = EXACT
    largest_variance = math.inf

    def start(self, y: Array) -> Array:
        return np.full(len(y), np.median(y))

    def log_likelihoods(self, y: Array, sums: Array, spread: float) -> Array:
        squares = (y - sums) ** 2 / spread
        if self.has_tails:
            squares = np.minimum(squares, TAIL**2) + TAIL**2 * np.log(np.maximum(squares / TAIL**2, 1))
        found = -squares / 2 - math.log(spread) / 2 - (_LOG_TAILED if self.has_tails else _LOG_NORMAL)
        if self.sides is not None:
            found[self.sides != 0] = log_ndtr(self._beyond(y, sums, spread)[0])
        return found

    def slopes(self, y: Array, sums: Array, spread: float) -> tuple[Array, Array]:
        errors = y - sums
        curvatures = 1 / np.maximum(errors**2 / (TAIL**2 * spread), 1) if self.has_tails else np.ones(len(y))
        slopes = curvatures * errors
        if self.sides is not None:
            (margins, hazards), ends = self._beyond(y, sums, spread), self.sides != 0
            slopes[ends] = self.sides[ends] * hazards * math.sqrt(spread)
            curvatures[ends] = np.clip(hazards * (hazards + margins), 1e-9, 1)
        return slopes, curvatures

    def spread(self, y: Array, sums: Array, weights: Array, penalty: float, before: float) -> float:
        inside = weights if self.sides is None else weights * (self.sides == 0)
        squares, rows = (y - sums) ** 2, max(inside.sum() - 1, 1)
        for _ in range(1 if self.sides is None and not self.has_tails else 4):
            counted = np.minimum(squares, TAIL**2 * before) if self.has_tails else squares
            total, count = penalty + inside @ counted, rows
            if self.sides is not None:
                pulls = np.prod(self._beyond(y, sums, before), axis=0) * weights[self.sides != 0]
                total, count = total - before * pulls[pulls < 0].sum(), count + pulls[pulls > 0].sum()
            before = max(float(total / count), self.least)
        return before

    def variance(self, spread: float) -> float:
        return spread

    def is_free(self, spread: float) -> bool:
        return spread > self.least

    def _beyond(self, y: Array, sums: Array, spread: float) -> tuple[Array, Array]:
        """Of the rows on a floor or cap: how many deviations their sum lies beyond it, and the hazard there."""
        assert self.sides is not None
        margins = np.maximum((self.sides * (sums - y))[self.sides != 0] / math.sqrt(spread), -1e4)
        return margins, np.exp(-(margins**2) / 2 - _LOG_NORMAL - log_ndtr(margins))


class Bernoulli(Family):
    """The sum is the log-odds of a 1."""

    # That of the logistic distribution.
    noise = math.pi**2 / 3

    def start(self, y: Array) -> Array:
        return np.full(len(y), np.log((y.sum() + 0.5) / ((1 - y).sum() + 0.5)))

    def log_likelihoods(self, y: Array, sums: Array, spread: float) -> Array:
        # Several times as fast as `logaddexp`.
        return y * sums - np.maximum(sums, 0) - np.log1p(np.exp(-np.abs(sums)))

    def slopes(self, y: Array, sums: Array, spread: float) -> tuple[Array, Array]:
        chances = expit(sums)
        return self.noise * (y - chances), self.noise * np.maximum(chances * (1 - chances), 1e-9)


class Counts(Family):
    """Negative binomial. The sum is the logarithm of the mean m, and the variance is m + spread × m²."""

    noise = 0.5

    def start(self, y: Array) -> Array:
        return np.full(len(y), np.log(y.mean()))

    def log_likelihoods(self, y: Array, sums: Array, spread: float) -> Array:
        size, sums = 1 / spread, np.minimum(sums, 50)
        ways = gammaln(y + size) - gammaln(size) - gammaln(y + 1)
        return ways + y * (sums + math.log(spread)) - (y + size) * np.log1p(spread * np.exp(sums))

    def slopes(self, y: Array, sums: Array, spread: float) -> tuple[Array, Array]:
        means = np.exp(np.clip(sums, -20, 50))
        shares = self.noise / (1 + spread * means)
        return shares * (y - means), shares * means * (1 + spread * y) / (1 + spread * means)

    def spread(self, y: Array, sums: Array, weights: Array, penalty: float, before: float) -> float:
        means = np.exp(np.clip(sums, -20, 50))
        weights = weights / (1 + before * means) ** 2
        return float(np.clip(weights @ ((y - means) ** 2 - means) / (weights @ means**2), 1e-4, 100))


class Sizes(Family):
    """The sum is the logarithm of the mean size of an error, as in a gamma regression."""

    # The squared coefficient of variation of an error's size. It is 0.57 if errors are normal, and more with tails.
    noise = 0.8

    def start(self, y: Array) -> Array:
        return np.full(len(y), np.log(y.mean()))

    def log_likelihoods(self, y: Array, sums: Array, spread: float) -> Array:
        return -(sums + y * np.exp(-np.maximum(sums, -50))) / self.noise

    def slopes(self, y: Array, sums: Array, spread: float) -> tuple[Array, Array]:
        return y * np.exp(-np.maximum(sums, -50)) - 1, np.ones(len(y))
