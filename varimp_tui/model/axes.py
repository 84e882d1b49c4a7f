"""What the training rows say of one input, so that its shapes are free of units and the same on new rows."""

from __future__ import annotations

import sys
from dataclasses import dataclass

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.data.dataset import MOST_LEVELS

# A cell is wild if it lies this many times as far out as all the others.
FENCE = 5
_KNOTS = 17


@dataclass(frozen=True)
class Axis:
    distinct: int
    # A cell beyond a fence would pin any line through it, and counts as `middle`.
    fences: tuple[float, float] = (0.0, 0.0)
    middle: float = 0.0
    low: float = 0.0
    high: float = 0.0
    # Of `along`.
    mean: float = 0.0
    deviation: float = 1.0
    knots: tuple[float, ...] = ()
    ranks: tuple[float, ...] = ()
    # Whether all its gaps got one fill, which then says nothing. A shape is 0 there.
    is_blank_in_gaps: bool = False
    # Of a category: its commonest levels, the commonest first, with their shares of the rows.
    levels: tuple[float, ...] = ()
    shares: tuple[float, ...] = ()
    # Of units: for some inputs, each level's mean, standardised. Their levels may follow those freely, so an input's
    # own effect is the one within units (Mundlak).
    profiles: tuple[tuple[float, ...], ...] = ()

    @classmethod
    def of_category(cls, codes: Array) -> Axis:
        levels, counts = np.unique(codes, return_counts=True)
        common = np.argsort(-counts, kind="stable")[:MOST_LEVELS]
        shares = counts[common] / len(codes)
        return cls(len(levels), levels=tuple(levels[common].tolist()), shares=tuple(shares.tolist()))

    @classmethod
    def of_number(cls, values: Array) -> Axis:
        rising = np.sort(values)[None]
        below, middle, above = (float(each[0, 0]) for each in fences_of(rising))
        rising = rising[(below <= rising) & (rising <= above)]
        along = (rising / 2 - rising[0] / 2) / (rising[-1] / 2 - rising[0] / 2 or 1.0)
        knots = np.unique(along[np.arange(_KNOTS) * (len(along) - 1) // (_KNOTS - 1)])
        ranks = np.searchsorted(along, knots) + np.searchsorted(along, knots, "right")
        return cls(
            distinct=int(np.count_nonzero(np.diff(rising))) + 1,
            fences=(below, above),
            middle=middle,
            low=float(rising[0]),
            high=float(rising[-1]),
            mean=float(along.mean()),
            deviation=float(along.std()) or 1.0,
            knots=tuple(knots.tolist()),
            ranks=tuple(((ranks - ranks[0]) / (ranks[-1] - ranks[0] or 1)).tolist()),
        )

    def tame(self, values: Array) -> Array:
        return np.where((values < self.fences[0]) | (values > self.fences[1]), self.middle, values)

    def along(self, values: Array) -> Array:
        """0 at the least training value, and 1 at the greatest."""
        with np.errstate(over="ignore"):
            return np.clip((self.tame(values) / 2 - self.low / 2) / (self.high / 2 - self.low / 2 or 1.0), -1e9, 1e9)

    def line(self, values: Array) -> Array:
        return (self.along(values) - self.mean) / self.deviation

    def rank(self, values: Array) -> Array:
        return np.interp(self.along(values), self.knots, self.ranks)

    def places(self, values: Array) -> Array:
        """From 0 to 1, halfway between value and rank: a curve then has detail where the rows are, and in a tail."""
        return (np.clip(self.along(values), 0, 1) + self.rank(values)) / 2


def fences_of(rising: Array) -> tuple[Array, Array, Array]:
    """For each sorted line: its lower fence, its median and its upper fence. A long, unbroken tail stays inside."""
    last = rising.shape[1] - 1
    low, middle, high = (rising[:, [round(share * last)]] / 2 for share in (0.03, 0.5, 0.97))

    def reach(distances: Array) -> Array:
        with np.errstate(over="ignore"):
            usual = FENCE * (high - low)
            limit = np.maximum(usual, FENCE * np.where(distances <= usual, distances, 0).max(axis=1, keepdims=True))
        return np.where((high > low) & (distances.max(axis=1, keepdims=True) > limit), limit, np.inf)

    far = sys.float_info.max / 2
    below, above = middle - reach(middle - rising / 2), middle + reach(rising / 2 - middle)
    return 2 * np.maximum(below, -far), 2 * middle, 2 * np.minimum(above, far)
