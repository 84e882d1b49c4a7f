"""Further columns behind an input. A tree that draws the input tries them all, and the input gets the credit.

An input with gaps is also tried with its gaps below all values and above all (Twala, Jones and Hand's "missing
incorporated in attributes"), and a date by each of its cycles. A table of aspects has a row for each: the input, and
a position in `ASPECTS`.
"""

from __future__ import annotations

import sys

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.calendar import CYCLES
from varimp_tui.data.dataset import Dataset

# Stored forests refer to these by position.
ASPECTS = ("gap low", "gap high", "season", "weekday", "hour")
GAP_LOW, GAP_HIGH, ITSELF = 0, 1, -1
NO_ASPECTS = np.empty((0, 2), np.int64)
# Finite, so that a threshold can lie halfway to it.
FAR = sys.float_info.max


def aspects_of(data: Dataset) -> Array:
    gappy = np.zeros(len(data.inputs), bool) if data.gaps is None else np.asarray(data.gaps.any(axis=0))
    found = [
        (at, ASPECTS.index(name))
        for at, column in enumerate(data.inputs)
        for name in (*ASPECTS[:2] * bool(gappy[at] and column.kind != "category"), *column.cycles)
    ]
    return np.array(found, np.int64).reshape(-1, 2)


def aspect_lines(x: Array, gaps: Array | None, aspects: Array) -> Array:
    """Aspects × rows."""
    lines = np.array(x.T[aspects[:, 0]], dtype=np.float64, order="C")
    for line, (column, aspect) in zip(lines, aspects.tolist(), strict=True):
        if aspect > GAP_HIGH:
            line[:] = CYCLES[ASPECTS[aspect]](line)
        elif gaps is not None:
            line[gaps[:, column]] = FAR if aspect == GAP_HIGH else -FAR
    return lines
