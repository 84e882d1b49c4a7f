"""Noise that is uneven, shared by a group or carried on in time, and the filter that makes it white."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.statistics import sums_by

HIGHEST_ORDER = 16


@dataclass(frozen=True, eq=False)
class Noise:
    # For each row, one over the size of its noise; None if all are alike.
    roots: Array | None = None
    # The nats spent on describing those.
    cost: float = 0.0
    groups: Array | None = None
    # The correlation of errors within a group.
    intraclass: float = 0.0
    # The weights by which an error follows from those before it, the nearest first.
    autoregression: tuple[float, ...] = ()
    # The first rows have none before them. This is the size of a fresh error over the size of theirs.
    opening: float = 1.0

    @property
    def is_shared(self) -> bool:
        return bool(self.intraclass or self.autoregression)

    @property
    def is_white(self) -> bool:
        return self.roots is None and not self.is_shared

    def whiten(self, lines: Array) -> Array:
        """Along the last axis."""
        lines = lines if self.roots is None else lines * self.roots
        if not (order := len(self.autoregression)):
            return self._within_groups(lines)
        fresh = lines.copy()
        for lag, weight in enumerate(self.autoregression, 1):
            fresh[..., order:] -= weight * lines[..., order - lag : -lag]
        fresh[..., :order] *= self.opening
        return fresh

    def transposed(self, values: Array) -> Array:
        """Its product with any line is that of `values` with the whitened line."""
        found = self._within_groups(values).copy()
        found[: (order := len(self.autoregression))] *= self.opening
        for lag, weight in enumerate(self.autoregression, 1):
            found[order - lag : -lag] -= weight * values[order:]
        return found if self.roots is None else found * self.roots

    def log_slopes(self, rows: int) -> Array:
        """Each row's part of the logarithm of the filter's determinant."""
        found = np.zeros(rows) if self.roots is None else np.log(self.roots)
        found[: len(self.autoregression)] += np.log(self.opening)
        if self.intraclass and self.groups is not None:
            found += (np.log(self._kept_of_mean()) / np.bincount(self.groups))[self.groups]
        return found

    def shared_as(self, errors: Array, weights: Array, groups: Array | None) -> Noise:
        """With what these errors share within `groups` or, without any, in time. Rows of no weight are not heeded."""
        errors, known = errors if self.roots is None else errors * self.roots, weights > 0
        errors = errors - np.median(errors[known])
        # Wide, since clipping a drift would make it look like rest.
        limit = 5 * np.quantile(np.abs(errors[known]), 0.8) or np.inf
        errors = np.clip(errors, -limit, limit)
        errors = (errors - errors[known].mean()) / (errors[known].std() or 1.0)
        if groups is not None:
            return replace(self, groups=groups, intraclass=_intraclass(groups[known], errors[known]))
        autoregression, fresh = _autoregression(errors[known])
        return replace(self, autoregression=autoregression, opening=float(np.clip(fresh, 1e-3, 1)))

    def _kept_of_mean(self) -> Array:
        assert self.groups is not None
        return np.sqrt((1 - self.intraclass) / (1 - self.intraclass + self.intraclass * np.bincount(self.groups)))

    def _within_groups(self, lines: Array) -> Array:
        if not self.intraclass or self.groups is None:
            return lines
        order, starts, shared = self._grouping
        sums = np.add.reduceat(lines.take(order, axis=-1), starts, axis=-1)
        return lines - (sums * shared).take(self.groups, axis=-1)

    @cached_property
    def _grouping(self) -> tuple[Array, Array, Array]:
        """The rows group by group, where each starts, and the part of its sum that each of its rows loses."""
        assert self.groups is not None
        sizes = np.bincount(self.groups)
        return np.argsort(self.groups, kind="stable"), np.cumsum(sizes) - sizes, (1 - self._kept_of_mean()) / sizes


def _intraclass(groups: Array, errors: Array) -> float:
    """Of standardised errors."""
    sizes = np.unique(groups, return_counts=True)[1]
    if len(sizes) == len(errors):
        return 0.0
    within = errors @ errors - (sums_by(groups, errors) ** 2 / sizes).sum()
    return float(np.clip(1 - within / (len(errors) - len(sizes)), 0, 0.9999))


def _autoregression(errors: Array) -> tuple[tuple[float, ...], float]:
    """Of the order that Akaike's criterion picks, and the size of what it leaves."""
    longest = min(HIGHEST_ORDER, max(len(errors) // 20, 1))
    past = np.column_stack([errors[longest - lag : -lag] for lag in range(1, longest + 1)])
    now = errors[longest:]

    def left(weights: Array) -> float:
        return float(np.mean((now - past[:, : len(weights)] @ weights) ** 2)) + 1e-12

    fits = (np.linalg.lstsq(past[:, :order], now)[0] for order in range(longest + 1))
    weights = min(fits, key=lambda weights: len(now) * np.log(left(weights)) + 2 * len(weights))
    if weights.sum() > 0.5:
        # A short series understates how far it can drift, so the slowest changes are trusted half as much.
        weights = weights + (1 - weights.sum()) / 2 / len(weights)
    return tuple(weights.tolist()), left(weights) ** 0.5
