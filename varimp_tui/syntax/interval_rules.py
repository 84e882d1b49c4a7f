"""Interval arithmetic: bounds on an operator's result, or None where it may be undefined within its operands'."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np


class Interval(NamedTuple):
    low: float
    high: float

    def holds(self, value: float) -> bool:
        return self.low <= value <= self.high


Rule = Callable[..., Interval | None]


def _spanning(*values: float) -> Interval | None:
    return None if any(math.isnan(value) for value in values) else Interval(float(min(values)), float(max(values)))


def at_corners(function: Callable[..., Any]) -> Rule:
    """The rule of a function that is monotone in each operand and whose domain has no holes."""

    def rule(*operands: Interval) -> Interval | None:
        return _spanning(*function(*np.ix_(*operands)).ravel())

    return rule


def divide(a: Interval, b: Interval) -> Interval | None:
    return None if b.holds(0) else at_corners(np.divide)(a, b)


def power(base: Interval, exponent: Interval) -> Interval | None:
    whole = exponent.low == exponent.high and exponent.low % 1 == 0
    if (base.low < 0 and not whole) or (base.holds(0) and exponent.low < 0):
        return None
    even = whole and exponent.low % 2 == 0
    return at_corners(np.power)(absolute(base) if even else base, exponent)


def absolute(a: Interval) -> Interval:
    return Interval(max(a.low, -a.high, 0.0), max(-a.low, a.high))


def logarithm(a: Interval) -> Interval | None:
    return at_corners(np.log)(a) if a.low > 0 else None


def _reaches(a: Interval, point: float, period: float) -> bool:
    return bool(np.ceil((a.low - point) / period) <= np.floor((a.high - point) / period))


def wave(function: np.ufunc, crest: float) -> Rule:
    def rule(a: Interval) -> Interval | None:
        turns = [value for at, value in ((crest, 1.0), (crest + math.pi, -1.0)) if _reaches(a, at, math.tau)]
        return _spanning(*function(a), *turns)

    return rule


def tangent(a: Interval) -> Interval | None:
    return None if _reaches(a, math.pi / 2, math.pi) else at_corners(np.tan)(a)
