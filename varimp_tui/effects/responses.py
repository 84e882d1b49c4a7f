"""What the terms predict for rows with a driver put elsewhere, and how that would change with their coefficients.

A forest's share of a prediction has no posterior, and its detail is that of single rows. It is left out of the effects.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from varimp_tui.core.arrays import Array
from varimp_tui.core.calendar import YEAR
from varimp_tui.data.dataset import Dataset
from varimp_tui.effects.variables import MISSING, Variable
from varimp_tui.model.fitted import Model, TermSum
from varimp_tui.model.terms import Cells

# A step in a sum of terms that is small beside its curves, and wide enough to ride over a floor's corners.
_NUDGE = 0.05
# A day that has each month, weekday or hour. The fifth of January 1970 was a Monday.
_DAYS = {"season": lambda at: (at + 0.5) * YEAR / 12, "weekday": lambda at: at + 4.0, "hour": lambda at: at / 24}


class Predicted(NamedTuple):
    values: Array
    # Coefficients × rows.
    slopes: Array


class Responses:
    """Of the target, or of the probability of the class at `label`. `data` has only the rows to look at."""

    def __init__(self, model: Model, data: Dataset, label: int | None) -> None:
        self.model, self.data, self.label = model, data, label
        # The sums that move it: of many classes, only its own.
        self.sums = model.sums[label : label + 1] if label is not None and len(model.sums) > 1 else model.sums
        self.terms = [term for each in self.sums for term in each.form.terms]
        self.root = block_diag(*(each.root for each in self.sums))
        self.weights = np.ones(data.rows) if data.weights is None else data.weights

    def cells(self, rows: Array, *moves: tuple[Variable, Array | float]) -> Cells:
        """These rows, with each variable put at those places."""
        data = self.data
        cells = self.model.cells(data.x.T[:, rows].T, None if data.gaps is None else data.gaps[rows])
        for variable, places in moves:
            column, places = variable.column, np.broadcast_to(places, len(rows))
            if variable.aspect in _DAYS:
                cells.cycle_days[column, variable.aspect] = _DAYS[variable.aspect](places)
                continue
            if cells.gaps is not None:
                cells.gaps[:, column] = places if variable.aspect == MISSING else False
            if variable.aspect is None:
                # A date's trend is told apart from its cycles.
                cells.cycle_days |= {(column, cycle): data.x[rows, column] for cycle in data.inputs[column].cycles}
                cells.x[:, column] = places
            elif data.gaps is not None and np.ptp((values := data.x[:, column])[gaps := data.gaps[:, column]]) == 0:
                # Where all gaps got one fill, a cell that is present is any of those that are.
                cells.x[:, column] = np.where(places, values[gaps][0], np.resize(values[~gaps], data.rows)[rows])
        return cells

    def predicted(self, cells: Cells) -> Predicted:
        designs = {each: each.design(cells) for each in self.sums}
        sums = {one: one.coefficients @ designs[one] if one in designs else one.sums(cells) for one in self.model.sums}

        def at(moved: TermSum | None, shift: float) -> Array:
            return self._own(self.model.expected([values + shift * (each is moved) for each, values in sums.items()]))

        slopes = [design * ((at(each, _NUDGE) - at(each, -_NUDGE)) / (2 * _NUDGE)) for each, design in designs.items()]
        return Predicted(at(None, 0), np.concatenate(slopes))

    def values(self, cells: Cells) -> Array:
        return self._own(self.model.expected([each.sums(cells) for each in self.model.sums]))

    def _own(self, predicted: Array) -> Array:
        return predicted if self.label is None else predicted[:, self.label]


class LogOdds(Responses):
    """Of the class at `label`, which is one of two."""

    def predicted(self, cells: Cells) -> Predicted:
        slopes = self.sums[0].design(cells) * (1 if self.label else -1)
        return Predicted(self.sums[0].coefficients @ slopes, slopes)
