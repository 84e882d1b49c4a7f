"""The parts in which a target is modelled, each by a sum of terms of its own."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.statistics import effective_rows
from varimp_tui.data.dataset import Dataset
from varimp_tui.model.families import Normal
from varimp_tui.model.links import Reading, readings

# A number as a whole; a class against the rest, by its position; or the two parts of a hurdle: whether a number is
# above its floor, as a claim or a sale is above 0, and how large it then is.
Part = int | Literal["above", "size"] | None
HURDLE: tuple[Part, ...] = ("above", "size")
# A hurdle is tried if so many rows lie on the floor, and as many above it.
_FEWEST_FOR_HURDLE = 20


def parts_of(data: Dataset) -> list[Part]:
    return [None] if not data.classes else [1] if len(data.classes) == 2 else [*range(len(data.classes))]


def may_be_hurdle(data: Dataset, reading: Reading) -> bool:
    above = data.y[data.y > data.y.min()]
    return bool(reading.link.floor) and min(len(above), data.rows - len(above)) >= _FEWEST_FOR_HURDLE


def readings_of(data: Dataset, part: Part) -> Iterator[Reading]:
    above = data.y > data.y.min()
    if part == "above":
        yield from readings(np.where(above, data.y.max(), data.y.min()))
    elif part != "size":
        yield from readings(data.y if part is None else 1.0 * (data.y == part))
    else:
        for reading in readings(data.y[above]):
            if isinstance(family := reading.family, Normal):
                y, log_slopes, sides = np.zeros((3, data.rows))
                y[above], log_slopes[above] = reading.y, reading.log_slopes
                sides[above] = 0 if family.sides is None else family.sides
                # With `sides` its noise is not filtered, which would draw on the rows of the floor.
                yield reading._replace(family=replace(family, sides=sides), y=y, log_slopes=log_slopes)


def row_weights(data: Dataset, part: Part = None, train: Array | None = None) -> Array:
    """They sum to the number of equal rows that would tell as much."""
    weights = (np.ones(data.rows) if data.weights is None else data.weights) * (1 if train is None else train)
    weights = weights * effective_rows(weights) / weights.sum()
    return weights * (data.y > data.y.min()) if part == "size" else weights
