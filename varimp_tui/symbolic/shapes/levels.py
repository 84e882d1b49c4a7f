"""A curve whose constants may differ between the levels of a category, and the nats that its constants cost."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.symbolic.shapes.curves import Curve, Moves, Points, damped_steps, descend, values_of
from varimp_tui.symbolic.shapes.starts import Range
from varimp_tui.symbolic.shapes.vocabulary import BASELINE, OTHER_TERM

# The sign and rough size of a constant. It is half of what the search pays, since the rows suggest where to look.
_CONSTANT = 1.2
# One more shape in a sum.
_FURTHER = 2.5
# That a constant differs between levels, and by roughly how much.
_DIFFERING = 2.0


class Family(NamedTuple):
    """One curve for each level. Without a category there is one level."""

    curve: Curve
    # Levels × constants.
    table: Array
    # For each constant, whether the levels have their own.
    differs: Array

    @classmethod
    def of(cls, curve: Curve, levels: int = 1) -> Family:
        return cls(curve, np.tile(curve.constants, (levels, 1)), np.zeros(len(curve.constants), dtype=bool))

    @property
    def constant_count(self) -> int:
        return len(self.differs) + (len(self.table) - 1) * int(self.differs.sum())

    def differing_in(self, differs: Array) -> Family:
        return Family(self.curve, np.where(differs, self.table, np.median(self.table, axis=0)), differs)

    def values(self, points: Points, codes: Array) -> Array:
        return values_of(self.curve, points, self.table[codes].T)


def _moves(family: Family) -> Moves:
    """A weight is expected to be about as large as it is."""
    sizes = np.abs(family.table[:, len(family.curve.ranges) :]).mean(axis=0)
    return Moves([*family.curve.ranges, *(Range(np.empty(0), width=size or 1.0) for size in sizes.tolist())])


def _slopes(family: Family, points: Points, codes: Array, moves: Moves) -> Array:
    """Constants × rows, by the constant that each row's level has."""
    own, count = family.table[codes], len(family.differs)
    nudged = np.where(np.eye(count, dtype=bool)[:, :, None], moves.nudged(own).T[:, None], own.T[:, None])
    return moves.slopes((values_of(family.curve, points, nudged) - family.values(points, codes)) * points.emphasis)


def _by_level(slopes: Array, codes: Array, levels: int) -> Array:
    """Each line of `slopes` as one line for each level."""
    return (slopes[:, None] * (codes == np.arange(levels)[:, None])).reshape(-1, len(codes))


def refitted(family: Family, points: Points, codes: Array) -> Family | None:
    """None if a level's constant ends on a limit."""
    moves, differs, levels = _moves(family), family.differs, len(family.table)
    shared, residuals = int((~differs).sum()), (points.y - family.values(points, codes)) * points.emphasis

    def step() -> float:
        nonlocal family, residuals
        slopes = _slopes(family, points, codes, moves)
        flat = damped_steps(np.vstack([slopes[~differs], _by_level(slopes[differs], codes, levels)]), residuals)
        steps = np.empty((len(flat), *family.table.shape))
        steps[:, :, ~differs], steps[:, :, differs] = (
            flat[:, None, :shared],
            flat[:, shared:].reshape(len(flat), -1, levels).mT,
        )
        tables = moves.moved(family.table, steps)
        misses = (points.y - values_of(family.curve, points, np.moveaxis(tables[:, codes], 2, 0))) * points.emphasis
        errors = np.nan_to_num(np.sum(misses**2, axis=1), nan=np.inf)
        if errors[best := errors.argmin()] < residuals @ residuals:
            family, residuals = family._replace(table=tables[best]), misses[best]
        return float(residuals @ residuals)

    if not (error := float(residuals @ residuals)) < np.inf:
        return None
    descend(error, len(codes), step)
    return family if moves.holds(family.table) else None


def name_nats(curve: Curve) -> float:
    """Of its shapes, and of its constants before their digits."""
    own = [shape for shape in curve.shapes if shape is not OTHER_TERM]
    kinds = dict.fromkeys(own)
    repeats, further = len(own) - len(kinds), sum(shape is not BASELINE for shape in kinds) - 1
    constants = sum(len(shape.constants) for shape in own)
    return sum(shape.nats for shape in kinds) + _FURTHER * (repeats + further) + _CONSTANT * constants


def description_nats(family: Family, points: Points, codes: Array) -> float:
    """With the digits that the fit needs of each constant: the Occam factor, as in the search's own description.

    A constant that differs is a shared one, and for each level a normal deviation of the size that they show.
    """
    moves, differs, (levels, _) = _moves(family), family.differs, family.table.shape
    slopes, residuals = (
        _slopes(family, points, codes, moves),
        (points.y - family.values(points, codes)) * points.emphasis,
    )
    rounding = 1e-21 * float(np.sum((points.y * points.emphasis) ** 2))
    variance = max(float(residuals @ residuals), rounding) / max(len(codes) - family.constant_count, 1)
    is_own = np.array([family.curve.shapes[place] is not OTHER_TERM for place, _ in family.curve.names])
    widths = np.abs(moves.slopes(moves.nudged(family.table) - family.table))[codes].T
    spreads = family.table.std(axis=0, ddof=levels > 1)[:, None] / widths
    lines = np.vstack([slopes[is_own] / math.sqrt(2 * math.pi), _by_level((slopes * spreads)[differs], codes, levels)])
    information = lines @ lines.T / variance
    if not np.isfinite(information).all():
        return math.inf
    digits = float(np.log1p(np.linalg.eigvalsh(information).clip(0)).sum()) / 2
    return name_nats(family.curve) + digits + int(differs.sum()) * (_DIFFERING + (levels - 1) / 2)
