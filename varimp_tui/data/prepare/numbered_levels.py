"""Whole numbers that only name things, as postcodes do: their levels explain the target, and no curve through them."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Iterator
from functools import cache

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.statistics import ranks_of
from varimp_tui.data.infer.kinds import is_named_like_a_step
from varimp_tui.data.prepare.glance import LEAST_SHARE, SURE, Glance, deviate, harmonics

_CODE_NAME = re.compile(r"(?i:(^|[\W_])(id|no|nr|zip|plz|type)[\W_]*$|(zip|post)\W?code|code[\W_]*$)|[a-z](ID|Id|No)$")
# Some curve goes through any four points. Each level needs so many rows on average.
_FEWEST_LEVELS, _ROWS_FOR_LEVEL = 5, 3
# The share of the levels' differences that every curve must leave: of any column, and of one that is named like a code.
_LEFT, _LEFT_OF_A_CODE = 0.4, 0.1
# An input of which the levels explain this share may be what they stand for.
_TRAIT = 0.7


def numbered_levels(glance: Glance, columns: Collection[int], padded: Collection[str]) -> Iterator[int]:
    """Those of these number `columns`. The `padded` were written with leading zeros."""
    if not (whole := [column for column in columns if _may_be_codes(glance, column)]):
        return
    sure = math.sqrt(SURE**2 + 2 * math.log(len(whole)))
    by_unit = cache(glance.by_unit)
    for column in whole:
        name = glance.data.inputs[column].name
        is_code = name in padded or bool(_CODE_NAME.search(name))
        # The rows of a unit only repeat what its traits tell.
        if _are_labels(by_unit() if _is_a_trait_of_units(glance, column) else glance, column, is_code, sure):
            yield column


def _are_labels(glance: Glance, column: int, is_code: bool, sure: float) -> bool:
    name, values = glance.data.inputs[column].name, glance.x[column]
    # Most columns are settled by what the leading inputs leave, which is worked out once for all that do not lead.
    left = glance.residuals([column]) if column in glance.leaders else glance.rest
    if glance.explained(values, left, sure) * glance.share_of(left) < LEAST_SHARE / 2:
        return False
    if not is_code and ((len(name) > 1 and is_named_like_a_step(name)) or _has_traits(glance, column)):
        return False
    # A curve in the target itself counts too, since inputs that follow this one take some of it away.
    seen = [left, *[glance.scores] * bool(glance.explained(values, glance.scores))]
    return all(_Levels(glance, column, lines).follow_no_curve(_LEFT_OF_A_CODE if is_code else _LEFT) for lines in seen)


def _is_a_trait_of_units(glance: Glance, column: int) -> bool:
    groups = glance.data.groups
    return groups is not None and _cases(glance, column, groups) == len(np.unique(groups[glance.rows]))


def _cases(glance: Glance, column: int, groups: Array) -> int:
    """How many pairs of a unit and a value there are."""
    return len(np.unique(groups[glance.rows] + 1j * glance.x[column]))


def _may_be_codes(glance: Glance, column: int) -> bool:
    if (glance.data.x[:20, column] % 1).any() and not (
        glance.data.gaps is not None and glance.data.gaps[:20, column].any()
    ):
        return False
    values = glance.x[column][_known(glance, column)]
    if (values % 1).any() or (values < 0).any():
        return False
    # Levels with one unit each differ as the units do.
    cases = len(values) if (groups := glance.data.groups) is None else _cases(glance, column, groups)
    return _FEWEST_LEVELS <= len(np.unique(values)) <= cases / _ROWS_FOR_LEVEL


def _known(glance: Glance, column: int) -> Array:
    gaps = glance.data.gaps
    return np.ones(len(glance.rows), bool) if gaps is None else ~gaps[glance.rows, column]


def _has_traits(glance: Glance, column: int) -> bool:
    """As the amounts in a recipe have: each of them then tells the recipe, and so all the rest."""
    others = (other for other in glance.leaders if other != column and glance.data.inputs[other].kind != "category")
    return any(glance.explained(glance.x[column], ranks_of(glance.x[other])[None]) > _TRAIT for other in others)


class _Levels:
    """The mean of some lines at each value of a column, in rising order."""

    def __init__(self, glance: Glance, column: int, lines: Array) -> None:
        known = _known(glance, column)
        self._values, codes = np.unique(glance.x[column][known], return_inverse=True)
        lines, weights = lines[:, known], glance.weights[known]
        masses = np.bincount(codes, weights)
        self._means = np.array([np.bincount(codes, weights * line) / masses for line in lines])
        self._within = len(codes) - len(masses)
        noise = np.sum(weights * (lines - self._means[:, codes]) ** 2) / self._within
        # Each mean counts by the inverse of its own noise, so that a sum of squares is about 1 for each by chance.
        self._weights = masses**2 / np.bincount(codes, weights**2) / max(noise / weights.mean(), 1e-12)

    def follow_no_curve(self, least_left: float) -> bool:
        count = len(self._values)
        total = self._left(np.empty((0, count))) / (count - 1)
        for left, free in self._curves():
            if left / free < least_left * total or deviate(left / free, free, self._within) < SURE / 2:
                return False
        return True

    def _curves(self) -> Iterator[tuple[float, int]]:
        """For each: the sum of squares that it leaves, and its degrees of freedom. A search uses up several."""
        values, count = self._values, len(self._values)
        line = (values - values[0])[None] / np.ptp(values)
        yield self._left(line), count - 2
        for most in np.unique(np.geomspace(1, max(count // 4, 1), 5).astype(int)):
            yield self._left(harmonics(values, most)), count - 1 - most
        yield min(self._left(1.0 * (values > cut)[None]) for cut in values[: -1 : -(-count // 50)]), count - 3
        if count <= 100:
            yield self._left_by_a_hump(), max(count // 3, 2)
        if count >= 2 * _FEWEST_LEVELS:
            turns = np.linspace(0, np.pi / np.median(np.diff(values)), min(4 * count, 200))[1:, None] * (
                values - values[0]
            )
            yield min(self._left(np.vstack([line, np.sin(turn), np.cos(turn)])) for turn in turns), count // 3

    def _left(self, curves: Array) -> float:
        root = np.sqrt(self._weights)
        design, means = np.vstack([root, curves * root]).T, (self._means * root).T
        return float(np.sum((means - design @ np.linalg.lstsq(design, means)[0]) ** 2))

    def _left_by_a_hump(self) -> float:
        """By anything that rises and then falls, or falls and then rises."""

        def left(line: Array) -> float:
            rising, falling = _left_by_rising(line, self._weights), _left_by_rising(line[::-1], self._weights[::-1])
            return float(np.min(rising + falling[::-1]))

        return sum(min(left(line), left(-line)) for line in self._means)


def _left_by_rising(values: Array, weights: Array) -> Array:
    """For none, one, two, ... of the first values: what the best rising sequence leaves, by pooling those that fall."""
    pools: list[tuple[float, float]] = []
    left = [0.0]
    for mean, mass in zip(values.tolist(), weights.tolist(), strict=True):
        left.append(left[-1])
        while pools and pools[-1][0] > mean:
            other, its_mass = pools.pop()
            left[-1] += (other - mean) ** 2 * mass * its_mass / (mass + its_mass)
            mean, mass = (mean * mass + other * its_mass) / (mass + its_mass), mass + its_mass
        pools.append((mean, mass))
    return np.array(left)
