"""A curve whose constants may differ between the levels of a category, and the nats that its constants cost."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.symbolic.shapes.curves import DAMPINGS, Curve, Moves, Points, descend, fitted, started, values_of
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

    def on_a_baseline(self) -> Family:
        """Which the levels share, and which starts at zero."""
        curve = self.curve
        own = len(curve.shapes) - (others := curve.shapes.count(OTHER_TERM))
        at, shapes = len(curve.constants) - others, (*curve.shapes[:own], BASELINE, *curve.shapes[own:])
        raised = curve._replace(shapes=shapes, constants=np.insert(curve.constants, at, 0.0))
        return Family(raised, np.insert(self.table, at, 0.0, axis=1), np.insert(self.differs, at, False))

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


def damped_steps(slopes: Array, residuals: Array, members: Array, differs: Array) -> Array:
    """Levenberg–Marquardt's, as dampings × levels × constants. `members` is levels × rows, with 1 for a level's own.

    A level's own constants touch only its rows, so each level is eliminated by itself (Schur's complement).
    """
    squares = members @ slopes.T**2
    lengths = np.sqrt(np.where(differs, squares, squares.sum(axis=0)))
    lengths[~((lengths > 0) & (lengths < np.inf))] = np.inf
    lines = np.vstack([slopes / lengths[members.argmax(axis=0)].T, residuals])
    # Each level's products of its slopes, with the residual last.
    grams = (members @ (lines[:, None] * lines).reshape(-1, len(residuals)).T).reshape(-1, len(lines), len(lines))
    own, rest, dampings = np.append(differs, False), np.append(~differs, True), DAMPINGS[:, None, None]
    mixed = grams[:, own][:, :, rest]
    solved = np.linalg.solve(grams[:, own][:, :, own] + dampings[:, None] * np.eye(own.sum()), mixed)
    left = (grams[:, rest][:, :, rest] - mixed.mT @ solved).sum(axis=1)
    shared = np.linalg.solve(left[:, :-1, :-1] + dampings * np.eye(rest.sum() - 1), left[:, :-1, -1:])
    steps = np.empty((len(DAMPINGS), *lengths.shape))
    steps[:, :, ~differs] = shared.mT
    steps[:, :, differs] = (solved[..., -1:] - solved[..., :-1] @ shared[:, None])[..., 0]
    return steps / lengths


def refitted(family: Family, points: Points, codes: Array) -> Family | None:
    """None if a level's constant ends on a limit."""
    moves, members = _moves(family), 1.0 * (codes == np.arange(len(family.table))[:, None])
    residuals = (points.y - family.values(points, codes)) * points.emphasis

    def step() -> float:
        nonlocal family, residuals
        steps = damped_steps(_slopes(family, points, codes, moves), residuals, members, family.differs)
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


def fitted_apart(curve: Curve, points: Points, codes: Array, levels: int) -> Family:
    """Each level from its own best start, as peaks in different places need. One that has none keeps the curve's."""
    family = Family.of(curve, levels)
    for level, line in enumerate(family.table):
        own = points.take(codes == level)
        for start in started(curve.shapes, own)[:1] if len(own.y) > len(line) else ():
            if (found := fitted(start, own)).error < math.inf:
                line[:] = found.constants
    return family._replace(differs=~family.differs)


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
