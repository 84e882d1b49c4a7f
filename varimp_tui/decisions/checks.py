"""Whether new rows bear a run out: tests of its errors there against its held-out ones, and of each input."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, kolmogorov, stdtrit

from varimp_tui.core.arrays import Array
from varimp_tui.core.autoregression import memory
from varimp_tui.data.dataset import Dataset
from varimp_tui.expression.residuals import design_effect

# The chance of a false alarm, which the tests of bias and of size share. The inputs share as much again.
FALSE_ALARMS = 0.02
# However sure, a bias under this share of the usual error does not matter. Errors must surely have grown by this
# factor, since those of a small table flatter its model by about as much.
_LEAST_BIAS, _LEAST_GROWTH = 0.25, 1.15
# Nor does a shift that moves less than this share of an input's rows.
_LEAST_SHIFT = 0.2
# With fewer rows than this, a fault of one usual error could well be missed.
ENOUGH_ROWS = 20


class Faults(NamedTuple):
    is_biased: bool
    has_grown: bool


def faults_in(data: Dataset, before: Array, now: Array, label: int) -> Faults:
    """Both have observed less predicted values: for each row of `data`, or NaN; and for the new rows, in their order.

    For classes they have a column for each, and bias is of the one at `label`.
    """
    known = np.isfinite(before.reshape(len(before), -1)[:, 0])
    old, before = data.take(known, []), before[known]
    unit = np.abs(before).max() or 1.0
    signed = [each[:, label] / unit if data.classes else each / unit for each in (before, now)]
    # By their sizes, since a few wild rows would decide their squares.
    sizes = [np.abs(each).reshape(len(each), -1).sum(axis=1) / unit for each in (before, now)]
    least = _LEAST_BIAS * np.sqrt(np.mean(signed[0] ** 2))
    is_biased = abs(signed[1].mean()) > max(least, _reach(old, signed[0], signed[1], FALSE_ALARMS / 4))
    # Roots of sizes are nearly normal.
    allowed, found = np.sqrt(_LEAST_GROWTH * sizes[0]), np.sqrt(sizes[1])
    lead = found.mean() - np.average(allowed, weights=old.weights)
    return Faults(bool(is_biased), bool(lead > _reach(old, allowed, found, FALSE_ALARMS / 2)))


def _reach(old: Dataset, before: Array, now: Array, chance: float) -> float:
    """The difference of the two means that is passed by chance this seldom. Rows that go together count as fewer."""
    centred = before - before.mean()
    crowding = design_effect(centred, old.alike(), old.weights)
    if old.ordered:
        crowding = max(crowding, _persistence(centred), _persistence(now))
    counts = np.maximum(np.array([len(before), len(now)]) / crowding, 1)
    variance = before.var(ddof=1) if len(now) < 3 else np.mean([before.var(ddof=1), max(now.var(ddof=1), before.var())])
    return float(stdtrit(max(counts[0] - 1, 2), 1 - chance) * np.sqrt(variance * np.sum(1 / counts))) + 1e-9


def _persistence(values: Array) -> float:
    """How many neighbouring rows tell as much of the mean as one would, if each follows from the one before."""
    centred = values - values.mean()
    carried = np.clip(centred[1:] @ centred[:-1] / (centred @ centred or 1.0), 0, 0.99)
    return float((1 + carried) / (1 - carried))


def shifted_inputs(data: Dataset, x: Array, gaps: Array | None, columns: Collection[int]) -> Iterator[int]:
    """Those of these inputs whose values in the new rows `x` are clearly spread otherwise than in `data`."""
    for column in columns:
        before = data.x[:, column] if data.gaps is None else data.x[~data.gaps[:, column], column]
        now = x[:, column] if gaps is None else x[~gaps[:, column], column]
        if data.inputs[column].kind == "category" and gaps is not None:
            # A level that the run never saw is a gap.
            before, now = (
                np.append(before, np.full(data.rows - len(before), -1)),
                np.where(gaps[:, column], -1, x[:, column]),
            )
        if data.inputs[column].is_time or not len(now) or not len(before):
            continue
        values, codes = np.unique(np.append(before, now), return_inverse=True)
        old, new = (np.bincount(each, minlength=len(values)) / len(each) for each in np.split(codes, [len(before)]))
        own = 1.0 * codes[: len(before)]
        crowding = design_effect(own - own.mean(), data.groups) if len(own) == data.rows else 1.0
        if data.ordered:
            crowding = max(crowding, _persistence(own), memory(own[None], own[None]))
        rows = 1 / (1 / len(before) + 1 / len(now)) / crowding
        if data.inputs[column].kind == "category":
            pooled = (len(before) * old + len(now) * new) / len(codes)
            moved = np.abs(old - new).sum() / 2
            p = chdtrc(max(len(values) - 1, 1), rows * np.sum((old - new) ** 2 / np.maximum(pooled, 1 / rows)))
        else:
            p = kolmogorov(rows**0.5 * (moved := np.abs(np.cumsum(old - new)).max()))
        if moved > _LEAST_SHIFT and p < FALSE_ALARMS / len(columns):
            yield column
