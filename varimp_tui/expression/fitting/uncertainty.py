"""How well the rows fix a form's constants, from the linearised fit; and which of them they cannot tell apart."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.expression.fitting.objective import Objective
from varimp_tui.expression.fitting.squares import TIED, unit_columns

# A constant takes part in a tie if it has this much of a direction in which the fit does not change.
_INVOLVED = 1e-4
# Two estimates move as one from this correlation on.
_AS_ONE = 0.99


class Uncertainty(NamedTuple):
    """Constants go by their places."""

    # NaN for a constant that the rows do not fix.
    errors: Array
    # The rows, less the constants that they fix.
    freedom: int
    # Those that change nothing, and the sets in which one can make up for another entirely, or nearly.
    idle: list[int]
    tied: list[list[int]]
    blurred: list[list[int]]


def uncertainty(objective: Objective, values: Array) -> Uncertainty:
    with np.errstate(all="ignore"):
        # In extended precision, since rounding would blur the small residuals of a nearly exact fit.
        error = replace(objective, y=objective.y.astype(np.longdouble)).point(values.astype(np.longdouble)).error
        squares = objective.around(values)
        slopes, lengths = unit_columns(squares.jacobian(values))
        _, singular, right = np.linalg.svd(slopes, full_matrices=False)
        is_fixed, is_idle = singular > TIED, lengths == np.inf
        freedom = squares.rows - int(is_fixed.sum())
        loose = np.abs(right[~is_fixed].T @ right[~is_fixed]) > _INVOLVED**2
        spreads, sizes = unit_columns(right[is_fixed] / singular[is_fixed, None])
        errors = np.sqrt(objective.loss.dispersion(error, max(freedom, 1))) * sizes / lengths
        errors[loose.diagonal() | ~np.isfinite(errors)] = np.nan
        # A constant that may as well be 0 or double is not known. The cause is another, if that moves with it.
        is_unknown, is_open = errors > np.abs(values) / 2, ~np.isnan(errors)
        moves = (
            (np.abs(spreads.T @ spreads) > _AS_ONE) & (is_unknown | is_unknown[:, None]) & is_open & is_open[:, None]
        )
    return Uncertainty(errors, freedom, np.flatnonzero(is_idle).tolist(), _sets(loose & ~is_idle), _sets(moves))


def _sets(links: Array) -> list[list[int]]:
    """Of two or more that are linked, directly or not."""
    sets: list[set[int]] = []
    for line in links:
        own = set(np.flatnonzero(line).tolist())
        sets = [*(each for each in sets if not each & own), own.union(*(each for each in sets if each & own))]
    return sorted(sorted(each) for each in sets if len(each) > 1)
