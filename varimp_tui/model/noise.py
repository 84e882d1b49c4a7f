"""Noise that is uneven, shared by a group or carried on in time, and the filter that makes it white."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.autoregression import Autoregression, depths_in
from varimp_tui.core.statistics import sums_by
from varimp_tui.data.dataset import Dataset


@dataclass(frozen=True, eq=False)
class Noise:
    # For each row, one over the size of its noise; None if all are alike.
    roots: Array | None = None
    # The nats spent on describing those.
    cost: float = 0.0
    groups: Array | None = None
    # The correlation of errors within a group.
    intraclass: float = 0.0
    autoregression: Autoregression | None = None

    @property
    def is_shared(self) -> bool:
        return bool(self.intraclass or self.autoregression)

    @property
    def is_white(self) -> bool:
        return self.roots is None and not self.is_shared

    def whiten(self, lines: Array) -> Array:
        """Along the last axis."""
        lines = lines if self.roots is None else lines * self.roots
        return self.autoregression.whiten(lines) if self.autoregression else self._within_groups(lines)

    def transposed(self, values: Array) -> Array:
        """Its product with any line is that of `values` with the whitened line."""
        found = self.autoregression.transposed(values) if self.autoregression else self._within_groups(values)
        return found if self.roots is None else found * self.roots

    def log_slopes(self, rows: int) -> Array:
        """Each row's part of the logarithm of the filter's determinant."""
        found = np.zeros(rows) if self.roots is None else np.log(self.roots)
        if self.autoregression:
            found += np.log(self.autoregression.bands[0])
        if self.intraclass and self.groups is not None:
            found += (np.log(self._kept_of_mean()) / np.bincount(self.groups))[self.groups]
        return found

    def in_groups(self, errors: Array, weights: Array, groups: Array) -> Noise:
        """With what these errors share within `groups`. Rows of no weight are not heeded."""
        intraclass = _intraclass(groups[weights > 0], self._standardised(errors, weights > 0)[weights > 0])
        return replace(self, groups=groups, intraclass=intraclass, autoregression=None)

    def in_time(self, errors: Array, weights: Array, depths: Array) -> Noise:
        """With what they carry from row to row."""
        found = Autoregression.of(self._standardised(errors, weights > 0), depths, weights > 0)
        return replace(self, groups=None, intraclass=0.0, autoregression=found if len(found.weights) else None)

    def shared_as(self, errors: Array, weights: Array, data: Dataset) -> Noise:
        """In time or within groups, as the rows of `data` belong together."""
        if data.groups is not None and data.segments is None:
            return self.in_groups(errors, weights, data.groups)
        return self.in_time(
            errors, weights, np.arange(data.rows) if data.segments is None else depths_in(data.segments)
        )

    def _standardised(self, errors: Array, known: Array) -> Array:
        errors = errors if self.roots is None else errors * self.roots
        errors = errors - np.median(errors[known])
        # Wide, since clipping a drift would make it look like rest.
        limit = 5 * np.quantile(np.abs(errors[known]), 0.8) or np.inf
        errors = np.clip(errors, -limit, limit)
        return np.asarray((errors - errors[known].mean()) / (errors[known].std() or 1.0))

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
