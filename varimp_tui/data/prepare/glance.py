"""A first look at the target, by a plain sum of curves: enough to decide how columns are read, before any model."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator
from functools import cached_property

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.responses import Classes
from varimp_tui.core.statistics import highest, ranks_of, ranks_of_lines
from varimp_tui.data.dataset import Dataset

# A normal deviate with a tail of 1 in 10,000, and the least share of the variance that is worth acting on.
SURE, LEAST_SHARE = 3.7, 0.02
_MOST_ROWS, _MOST_CELLS = 5000, 5_000_000
_MOST_INPUTS, _MOST_LEVELS, _HARMONICS = 15, 40, 4
# The curves may use up one in so many rows.
_ROWS_FOR_COLUMN = 5


class Glance:
    """On some `rows` of the data: the first, if they must be `in_order`.

    `scores` has the target's ranks, or a line for each class.
    """

    def __init__(self, data: Dataset, ignored: Collection[int] = (), in_order: bool = False) -> None:
        self._ignored = list(ignored)
        count = min(data.rows, _MOST_ROWS, max(500, _MOST_CELLS // len(data.inputs)))
        # At random, since even steps may keep time with a cycle in the rows.
        self.rows = np.arange(count) if in_order else np.sort(np.random.default_rng(0).choice(data.rows, count, False))
        self.data, response = data, data.response.take(self.rows)
        self.weights = np.ones(len(self.rows)) if response.weights is None else response.weights
        scores = response.indicators.T if isinstance(response, Classes) else ranks_of(response.y)[None]
        self.scores = scores - np.average(scores, axis=1, weights=self.weights, keepdims=True)

    @cached_property
    def x(self) -> Array:
        """Inputs × rows."""
        return self.data.x.T[:, self.rows]

    @cached_property
    def leaders(self) -> list[int]:
        """The inputs that tell most of the target alone, the first most."""
        ranks = ranks_of_lines(self.x)
        waves = [(wave := np.cos(np.pi * times * ranks)) - wave.mean(axis=1, keepdims=True) for times in (1, 2)]
        told = sum(np.sum((wave @ self.scores.T) ** 2, axis=1) / (np.sum(wave**2, axis=1) + 1e-9) for wave in waves)
        shares = np.asarray(told) / max(np.sum(self.scores**2), 1e-300)
        for at, column in enumerate(self.data.inputs):
            if column.kind == "category":
                shares[at] = self.explained(self.x[at], self.scores, sure=0)
        shares[self._ignored] = -np.inf
        return highest(shares, 2 * _MOST_INPUTS)

    @cached_property
    def rest(self) -> Array:
        return self.residuals()

    def without(self, columns: Collection[int]) -> Glance:
        return Glance(self.data, columns) if columns else self

    def by_unit(self) -> Glance:
        """On one row of each group."""
        assert self.data.groups is not None
        return Glance(self.data.take(np.sort(np.unique(self.data.groups, return_index=True)[1])), self._ignored)

    def curves(self, column: int) -> Array:
        """Lines in which this input may act."""
        values = self.x[column]
        if self.data.inputs[column].kind != "category":
            return harmonics(values, _HARMONICS)
        levels, counts = np.unique(values, return_counts=True)
        return 1.0 * (values == levels[np.argsort(-counts, kind="stable")[:_MOST_LEVELS], None])

    def residuals(self, without: Collection[int] = (), beside: Collection[Array] = ()) -> Array:
        """What the leading inputs leave of the scores, with further blocks of lines `beside` them."""
        blocks, room = [*beside], len(self.rows) // _ROWS_FOR_COLUMN
        for column in [column for column in self.leaders if column not in without][:_MOST_INPUTS]:
            if len(block := self.curves(column)) <= room:
                blocks.append(block)
                room -= len(block)
        return self.left_by(blocks, self.scores)

    def left_by(self, blocks: Collection[Array], lines: Array) -> Array:
        design = np.vstack([np.ones(len(self.rows)), *blocks])
        gram = (weighed := design * self.weights) @ design.T
        return lines - np.linalg.solve(gram + 1e-9 * len(self.rows) * np.eye(len(gram)), weighed @ lines.T).T @ design

    def share_of(self, lines: Array) -> float:
        """Of the scores' variance."""
        return float(np.sum(self.weights * lines**2) / max(np.sum(self.weights * self.scores**2), 1e-300))

    def explained(self, groups: Array, lines: Array, sure: float = SURE) -> float:
        return explained(groups, lines, self.weights, sure)


def harmonics(values: Array, most: int) -> Array:
    return np.cos(np.pi * np.arange(1, min(most + 1, len(np.unique(values))))[:, None] * ranks_of(values))


def stretches(values: Array) -> Iterator[Array]:
    for count in (4, 16):
        yield np.where(np.isnan(values), np.nan, np.floor(ranks_of(values) * count))


def explained(groups: Array, lines: Array, weights: Array, sure: float = SURE) -> float:
    """The adjusted R² of the groups' means, if an F test is `sure` of it; else 0."""
    _, codes, sizes = np.unique(np.nan_to_num(groups, nan=-1), return_inverse=True, return_counts=True)
    # A group of one says nothing, and all such rows make one group.
    codes = np.unique(np.where(sizes[codes] > 1, codes, -1), return_inverse=True)[1]
    masses, centred = np.bincount(codes, weights), lines - np.average(lines, axis=1, weights=weights, keepdims=True)
    total = float(np.sum(weights * centred**2))
    between, within = len(masses) - 1, len(codes) - len(masses)
    if not (between and within and total):
        return 0.0
    share = sum(float(np.sum(np.bincount(codes, weights * line) ** 2 / masses)) for line in centred) / total
    # What chance alone gives: between / (rows − 1), if the rows count alike.
    own = weights @ weights / weights.sum()
    chance = (np.sum(np.bincount(codes, weights**2) / masses) - own) / (weights.sum() - own)
    ratio = share / chance * (1 - chance) / max(1 - share, 1e-12)
    return float((share - chance) / (1 - chance)) if deviate(ratio, between, within) > sure else 0.0


def deviate(ratio: float, between: int, within: int) -> float:
    """The normal deviate that is as rare as this F ratio (Paulson)."""
    root, a, b = max(ratio, 0) ** (1 / 3), 2 / (9 * between), 2 / (9 * within)
    return float(((1 - b) * root - (1 - a)) / math.sqrt(a + b * root**2))
