"""The kinds of constant that a shape has. Each takes its starting values and its limits from the rows."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array

# An input is far from zero if that is this many times its range away.
_FAR = 3.0
_FEWEST_VALUES = 4
# A wave must come round this often within the rows, and is sought up to so many times.
_FEWEST_CYCLES, _MOST_CYCLES = 1.25, 100


def can_bear_a_shape(x: Array) -> bool:
    return len(np.unique(x)) >= _FEWEST_VALUES and 1e-30 < np.ptp(x) < 1e30


class Axis:
    """The values of one input."""

    def __init__(self, x: Array) -> None:
        self.distinct = np.unique(x)
        self.low, self.high = float(self.distinct[0]), float(self.distinct[-1])
        self.span = self.high - self.low
        self.origin = _origin(self.low, self.span) if min(abs(self.low), abs(self.high)) > _FAR * self.span else 0.0

    def quantiles(self, count: int) -> Array:
        return self.distinct[np.linspace(0, len(self.distinct) - 1, count).round().astype(int)]

    @cached_property
    def step(self) -> float:
        """From a typical value to the next."""
        return float(np.median(np.diff(self.distinct)))

    @cached_property
    def lengths(self) -> Array:
        """From that between the nearest values to several times the range."""
        return np.geomspace(max(float(np.diff(self.quantiles(20)[[0, 2]])[0]), 1e-3 * self.span) / 2, 5 * self.span, 8)


def _origin(low: float, span: float) -> float:
    """The roundest number at or just below the least value."""
    digits = -math.ceil(math.log10(span)) - 1
    while low - (origin := round(math.floor(low * 10.0**digits) / 10.0**digits, digits)) > span / 10:
        digits += 1
    return origin


class Range(NamedTuple):
    guesses: Array
    # A fit that ends on one of these is not this shape.
    low: float = -math.inf
    high: float = math.inf
    # How far it could be expected to lie from its value. With none, it moves by factors of its distance from `anchor`.
    width: float = 0.0
    anchor: float = 0.0


# From the axis, some rows' values on it, and what is still to be explained on those rows.
Start = Callable[[Axis, Array, Array], Range]


def rate(axis: Axis, x: Array, y: Array) -> Range:
    return Range(1 / axis.lengths, 1e-3 / axis.span)


def signed_rate(axis: Axis, x: Array, y: Array) -> Range:
    rates = 1 / axis.lengths[:-2]
    return Range(np.concatenate([rates, -rates]))


def level_of_input(axis: Axis, x: Array, y: Array) -> Range:
    """Such as the dose of half the effect."""
    positive = axis.distinct[axis.distinct > 0]
    if not len(positive):
        return Range(np.empty(0))
    return Range(np.geomspace(positive[0], 4 * axis.high, 8), positive[0] / 20, 20 * axis.high)


def midpoint(axis: Axis, x: Array, y: Array) -> Range:
    """The rows must show the curve turn."""
    return Range(axis.quantiles(9)[1:-1], axis.low, axis.high, axis.span)


def knee(axis: Axis, x: Array, y: Array) -> Range:
    """With three values on either side, since any two are on a line."""
    inner = axis.distinct[2:-2]
    if len(inner) < 2:
        return Range(np.empty(0))
    return Range(np.quantile(inner, np.linspace(0.02, 0.98, 24)), inner[0], inner[-1], axis.span)


def centre(axis: Axis, x: Array, y: Array) -> Range:
    """The rows must show both flanks."""
    guesses = np.append(axis.quantiles(12)[1:-1], x[[y.argmin(), y.argmax()]])
    return Range(guesses, axis.distinct[1], axis.distinct[-2], axis.span)


def positive_centre(axis: Axis, x: Array, y: Array) -> Range:
    return centre(axis, x, y)._replace(width=0.0)


def width(axis: Axis, x: Array, y: Array) -> Range:
    """A peak that is narrower than the rows are apart is one stray row."""
    return Range(np.geomspace(1.5 * axis.step, axis.span / 2.5, 6), axis.step, axis.span)


def period(axis: Axis, x: Array, y: Array) -> Range:
    """The highest peaks of the periodogram."""
    cycles = np.arange(_FEWEST_CYCLES, min(_MOST_CYCLES, len(axis.distinct) / 3), 0.2)
    angles = np.outer(2 * math.pi * cycles, (x - axis.low) / axis.span).astype(np.float32)
    power = np.pad(np.hypot(np.cos(angles) @ (y - y.mean()), np.sin(angles) @ (y - y.mean())), 1)
    peaks = np.flatnonzero((power[1:-1] >= power[:-2]) & (power[1:-1] >= power[2:]))
    highest = peaks[np.argsort(-power[peaks + 1], kind="stable")[:2]]
    return Range(axis.span / cycles[highest], 2.5 * axis.span / len(axis.distinct), axis.span / _FEWEST_CYCLES)


def phase(axis: Axis, x: Array, y: Array) -> Range:
    return Range(np.linspace(-math.pi, math.pi, 8, endpoint=False) + 0.1, width=2 * math.pi)


def power(axis: Axis, x: Array, y: Array) -> Range:
    return Range(np.array([-3, -1.5, -0.6, 0.3, 0.7, 1.5, 3, 5]), -12, 12, 4.0)


def steepness(axis: Axis, x: Array, y: Array) -> Range:
    return Range(np.array([0.6, 1.5, 4]), 0.05, 12, 4.0)


def offset(axis: Axis, x: Array, y: Array) -> Range:
    """Which keeps x + offset above zero."""
    return Range(axis.span * np.geomspace(0.02, 10, 7) - axis.low, high=50 * axis.span - axis.low, anchor=-axis.low)


def activation(axis: Axis, x: Array, y: Array) -> Range:
    sizes = max(axis.high, axis.span) * np.geomspace(0.1, 100, 9)
    return Range(np.concatenate([sizes, -sizes]))


def divisor_weight(degree: int, *guesses: float) -> Start:
    """Of a power of the input, beside a 1. The guesses are that term's size at the far end of the rows."""

    def start(axis: Axis, x: Array, y: Array) -> Range:
        reach = np.float64(max(axis.low - axis.origin, axis.high - axis.origin, key=abs)) ** degree
        # Beyond the limits the 1 no longer counts, and all constants can grow together.
        unit = float(1 / abs(reach))
        return Range(np.array(guesses) / reach, -1e4 * unit, 1e4 * unit, 30 * unit)

    return start
