"""What casts doubt on a fit, in words."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.losses import SquaredLoss
from varimp_tui.core.messages import places
from varimp_tui.data.dataset import Dataset
from varimp_tui.data.names import quoted, quoted_list
from varimp_tui.expression.evaluation import values_of
from varimp_tui.expression.fitting.fitter import Fitted
from varimp_tui.expression.fitting.objective import Objective
from varimp_tui.expression.fitting.uncertainty import Uncertainty
from varimp_tui.syntax.printing import name_text, number_text
from varimp_tui.syntax.tree import Apply, subtrees

UNCONVERGED = (
    "The fit did not converge, so these constants are not the best, and perhaps none are. "
    "Start from others, or simplify the formula."
)
_SEPARATED = "The fit did not converge: the formula parts the classes perfectly, so ever steeper ones fit better."
WORSE_THAN_MEAN = "The fitted formula is further from the rows than their mean is, so it does not describe them."
# An input is far from zero if that lies so many times its range away.
_FAR = 10
_NO_DEVIANCE = 1e-3


def about_fit(fit: Fitted, known: Uncertainty) -> Iterator[str]:
    objective, names = fit.objective, fit.objective.form.names

    def listed(chosen: list[int]) -> str:
        return quoted_list([names[place] for place in chosen], 8)

    if not fit.converged:
        is_split = not isinstance(objective.loss, SquaredLoss) and objective.point(fit.values).error < _NO_DEVIANCE
        yield _SEPARATED if is_split else UNCONVERGED
    if _has_pole(objective, fit.values):
        yield "The fitted formula divides by zero between two rows, so it may be chasing single rows."
    if known.idle:
        yield f"The fit does not change with {listed(known.idle)}, so any value would do."
    for tied in known.tied:
        yield (
            f"{listed(tied)} cannot be told apart: other values of them fit just as well. "
            "Write a number for one, or simplify the formula."
        )
    for blurred in known.blurred if fit.converged else ():
        yield f"{listed(blurred)} can hardly be told apart on these rows: a change in one makes up for another."


def _has_pole(objective: Objective, values: Array) -> bool:
    """Whether a divisor that the constants shape takes both signs."""
    form, bound = objective.form, objective.form.bound(objective.columns, values)
    divisors = (node.operands[1] for node in subtrees(form.tree) if isinstance(node, Apply) and node.operator == "div")
    sums = (node for node in divisors if isinstance(node, Apply) and node.operator in ("add", "sub"))
    found = (values_of(node, bound, len(objective.y)) for node in sums if form.constants_in(node))
    return any((each < 0).any() and (each > 0).any() for each in found)


def about_origins(data: Dataset) -> Iterator[str]:
    """For a fit that is in trouble."""
    for column, values in zip(data.inputs, data.x.T, strict=True):
        low, span = float(values.min()), float(np.ptp(values))
        if 0 < _FAR * span < np.abs(values).min():
            origin = round(low, -int(np.floor(np.log10(span))))
            shifted = f"({name_text(column.name)} {'-' if origin > 0 else '+'} {number_text(abs(origin))})"
            yield f"{quoted(column.name)} lies far from zero. It may help to write {shifted} in its place."


def rows_named(data: Dataset, rows: Array, leads: bool = False) -> str:
    """With a capital if it `leads` a sentence."""
    noun = "line" if data.has_lines else "row"
    return places(noun.capitalize() if leads else noun, data.origins_of(rows).tolist())
