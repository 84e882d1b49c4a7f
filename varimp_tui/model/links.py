"""The scales on which a target's effects may add up, and the way back from a sum of terms to the target's mean."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import expit, logit, ndtri

from varimp_tui.core.arrays import Array
from varimp_tui.core.bounds import bounds_of
from varimp_tui.model.families import EXACT, Bernoulli, Counts, Family, Normal

# What a scale other than the target's own costs, in nats.
SCALE_COST = 2.0
# Counts that are typically larger than this are as well described by their logarithm.
SMALL_COUNT = 30
# Where one value fills this share of the target, the others are no outliers.
POINT_MASS = 0.3
# An error is wild beyond so many times the size that four in five stay under.
WILD = 6.0
_NOISE_POINTS = 21


@dataclass(frozen=True)
class Link:
    """The target is `base + unit × inverse(origin + stretch × sum)`."""

    scale: Literal["linear", "log", "logit"] = "linear"
    origin: float = 0.0
    stretch: float = 1.0
    base: float = 0.0
    unit: float = 1.0
    # Of a floor and of a cap: the sum at which it begins, and the target's value there.
    floor: tuple[float, float] | None = None
    cap: tuple[float, float] | None = None
    # The noise, as equally likely values that the mean is taken over.
    offsets: tuple[float, ...] = (0.0,)
    # No sum is believed beyond these.
    limits: tuple[float, float] = (-1e9, 1e9)

    @property
    def ends(self) -> tuple[float, float]:
        """The least and the greatest value that it can give."""
        low = -np.inf if self.scale == "linear" else self.base
        high = self.base + self.unit if self.scale == "logit" else np.inf
        return self.floor[1] if self.floor else low, self.cap[1] if self.cap else high

    def mean(self, sums: Array) -> Array:
        sums = np.clip(sums, *self.limits)
        return sum((self.value(sums + offset) for offset in self.offsets), np.zeros(len(sums))) / len(self.offsets)

    def value(self, sums: Array) -> Array:
        values = self.origin + self.stretch * sums
        if self.scale != "linear":
            values = np.exp(np.minimum(values, 600)) if self.scale == "log" else expit(values)
        values = self.base + self.unit * values
        if self.floor:
            values = np.where(sums < self.floor[0], self.floor[1], values)
        return np.where(sums > self.cap[0], self.cap[1], values) if self.cap else values

    def within(self, sums: Array, variance: float) -> Link:
        """For a fit with these sums and this noise. The closer it is, the further beyond them it is believed."""
        least, most = (0.25, 100) if self.scale == "linear" else (0.05, 1)
        reach = np.ptp(sums) * np.clip(least / (25 * max(variance, EXACT)), least, most)
        return replace(self, limits=(float(sums.min() - reach), float(sums.max() + reach)))

    def calibrated(self, y: Array, sums: Array, weights: Array, variance: float) -> Link:
        """For a fit of a number with normal noise of this variance, so that it predicts the mean."""
        weights = weights / weights.sum()
        if self.floor or self.cap or self.scale == "logit":
            points = ndtri((np.arange(_NOISE_POINTS) + 0.5) / _NOISE_POINTS)
            return replace(self, offsets=tuple((variance**0.5 * points / points.std()).tolist()))
        if self.scale == "log":
            # The ratio estimator of the mean, which a logarithm's mean falls short of.
            return replace(self, unit=self.unit * float(y @ weights / (self.mean(sums) @ weights)))
        # Under heavy tails a fit follows the bulk of the errors, and not their mean.
        return replace(self, base=float((y - self.mean(sums)) @ weights))


def pulled_in(y: Array, expected: Array) -> Array:
    """With wild values brought to the edge of the usual errors."""
    sizes = np.abs(y - expected)
    limit = WILD * max(np.quantile(sizes, 0.8), 0.05 * sizes.mean())
    return np.where(sizes > limit, expected + np.copysign(limit, y - expected), y)


class Reading(NamedTuple):
    """One way to model a target."""

    link: Link
    family: Family
    # What the family describes.
    y: Array
    # For each row, the logarithm of the slope of that by the target. It makes the readings' likelihoods comparable.
    log_slopes: Array
    cost: float = 0.0

    @property
    def name(self) -> tuple[str, str]:
        return self.link.scale, type(self.family).__name__


def readings(y: Array) -> Iterator[Reading]:
    """Those that the target's values allow, the plainest first."""
    values, bounds = np.unique(y), bounds_of(y)
    if len(values) <= 2:
        link = Link("logit", base=float(values[0]), unit=float(values[-1] - values[0]))
        yield Reading(link, Bernoulli(), 1.0 * (y > values[0]), np.zeros(len(y)))
        return
    sides = 1.0 * (y == bounds.cap) - (y == bounds.floor)
    inner = y[sides == 0]
    # Rounding shows in ties.
    step = float(np.diff(values).min()) if len(np.unique(inner)) < len(inner) else 0.0
    yield _normal(y, sides, step, "linear", float(np.abs(y).max()))
    if values[0] >= 0 and inner.min() > 0 and inner.max() > 1.5 * inner.min():
        yield _normal(y, sides, step, "log", float(values[-1]))
    if bounds.whole and (step or 0 < inner.min() <= inner.max() < bounds.whole):
        yield _normal(y, sides, step, "logit", bounds.whole)
    if values[0] >= 0 and not (values % 1).any() and np.median(y) <= SMALL_COUNT and values[-1] < 1e9:
        yield Reading(Link("log"), Counts(), y, np.zeros(len(y)), SCALE_COST)


def _normal(y: Array, sides: Array, step: float, scale: Literal["linear", "log", "logit"], unit: float) -> Reading:
    """A row on a floor or cap is only known to lie beyond all the others."""
    inside = sides == 0
    low, high = y[inside].min(), y[inside].max()
    # A rounded value stands for half a step on either side of it.
    z = np.clip(y, low - min(step, abs(low)) / 2, high + min(step, abs(unit - high)) / 2) / unit
    if scale == "logit" and (low == 0 or high == unit):
        # So none or all of some trials is short of certainty.
        z = np.clip(z, step / unit / 3, 1 - step / unit / 3)
    slopes = 1 / z if scale == "log" else 1 / (z * (1 - z)) if scale == "logit" else np.ones(len(z))
    z = np.log(z) if scale == "log" else logit(z) if scale == "logit" else z
    origin, stretch = float(np.median(z)), float(z.std())
    z, log_slopes = (z - origin) / stretch, (np.log(slopes) - np.log(stretch) - np.log(unit)) * inside
    floor, cap = ((float(z[sides == end][0]), float(y[sides == end][0])) if end in sides else None for end in (-1, 1))
    rounding = (step / unit * np.median(slopes[inside]) / stretch) ** 2 / 12
    family = Normal(sides=None if inside.all() else sides, least=max(float(rounding), EXACT))
    link = Link(scale, origin, stretch, unit=unit, floor=floor, cap=cap)
    return Reading(link, family, z, log_slopes, SCALE_COST * (scale != "linear"))
