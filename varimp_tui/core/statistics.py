"""Small statistics that preparation and several stages share."""

from __future__ import annotations

import numpy as np

from varimp_tui.core.arrays import Array


def ranks_of(values: Array) -> Array:
    """Between 0 and 1; equal values share a rank. Importing SciPy's `rankdata` would add half a second to every run."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    return ((np.cumsum(counts) - counts / 2) / len(values))[codes]


def ranks_of_lines(lines: Array) -> Array:
    """As `ranks_of`, for each of many lines."""
    order, places = np.argsort(lines, axis=1), np.arange(count := lines.shape[1])
    rising = np.take_along_axis(lines, order, axis=1)
    rises = np.pad(rising[:, 1:] != rising[:, :-1], ((0, 0), (1, 1)), constant_values=True)
    first = np.maximum.accumulate(np.where(rises[:, :-1], places, 0), axis=1)
    last = np.minimum.accumulate(np.where(rises[:, 1:], places, count)[:, ::-1], axis=1)[:, ::-1]
    ranks = np.empty(lines.shape)
    np.put_along_axis(ranks, order, (first + last + 1) / (2 * count), axis=1)
    return ranks


def effective_rows(weights: Array) -> float:
    """How many rows of equal weight would tell as much (Kish)."""
    return float(weights.sum() ** 2 / (weights @ weights))


def sums_by(units: Array | None, values: Array) -> Array:
    """The sum over each unit, along the last axis; the values themselves if rows stand alone."""
    if units is None:
        return values
    order = np.argsort(units, kind="stable")
    return np.add.reduceat(values[..., order], np.flatnonzero(np.diff(units[order], prepend=-1)), axis=-1)


def highest(values: Array, count: int, least: float = -np.inf) -> list[int]:
    """Their places, highest first. Of equal ones, the first."""
    values = values.ravel()
    bar = max(np.partition(values, -count)[-count], least) if len(values) > count else least
    places = np.flatnonzero((values >= bar) & (values > -np.inf))
    return places[np.argsort(-values[places], kind="stable")[:count]].tolist()
