"""Constants that cancel a large term, as a does in exp(a - t/tau) when t is Unix time.

The least change of tau then needs a vast one of a, along a curve that no straight step can follow. So a descent steps
the level of the whole sum, and the offset follows.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.expression.evaluation import Columns
from varimp_tui.expression.fitting.form import Form, chain_of
from varimp_tui.syntax.tree import Apply, Variable, postfix

# An offset is large beside the range of its sum from this ratio on.
_LARGE = 3.0


class Offset(NamedTuple):
    place: int
    sign: int
    # The sum that it stands in, and the row at which that is held.
    total: Form
    row: Columns

    def level(self, values: Array) -> float:
        return float(self.total.predicted(self.row, values, 1)[0])

    def follow(self, values: Array, before: Array) -> None:
        """Change it in `values`, so that the sum has moved from `before` only by this constant's own step."""
        others = values.copy()
        others[self.place] = before[self.place]
        values[self.place] -= self.sign * (self.level(others) - self.level(before))

    def chained(self, slopes: Array, values: Array) -> Array:
        """The slopes of a formula in which it follows."""
        pulls = self.sign * self.total.slopes(self.row, values, 1)
        pulls[:, self.place] = 0.0
        return slopes - slopes[:, [self.place]] * pulls


def offsets_of(form: Form, columns: Columns, values: Array, rows: int) -> list[Offset]:
    """Inner ones first."""
    everywhere, found = form.constants_in(form.tree), dict[int, Offset]()
    for node in postfix(form.tree):
        if not (isinstance(node, Apply) and node.operator in ("add", "sub")):
            continue
        own, total = [form.constants.index(each) for each in form.constants_in(node)], Form(node, form.constants)
        if len(own) < 2 or form.is_linear[own].any():
            continue
        for term, sign in chain_of(node, "add", "sub", "neg"):
            if isinstance(term, Variable) and everywhere.count(term) == 1:
                place, sums = form.constants.index(term), total.predicted(columns, values, rows)
                if abs(values[place]) > _LARGE * np.ptp(sums) > 0:
                    middle = np.argsort(sums)[rows // 2]
                    row = {leaf: column[middle] if np.ndim(column) else column for leaf, column in columns.items()}
                    found[place] = Offset(place, sign, total, row)
    return list(found.values())
