"""Fitting a typed formula's named constants on the inspector's rows."""

import numpy as np

from varimp_tui.data.dataset import Dataset
from varimp_tui.data.prepare.as_given import GivenRows, Grouping
from varimp_tui.expression.fitting.form import Form
from varimp_tui.expression.fitting.named import Asked, NamedFit, fit_named
from varimp_tui.syntax.printing import number_text
from varimp_tui.syntax.tree import variables

# A column of numbers is offered as groups if it has no more values than this.
_MOST_VALUES = 50


def group_columns(data: Dataset) -> list[str]:
    """Categories first."""
    few = (
        column
        for column, values in zip(data.inputs, data.x.T, strict=True)
        if column.levels or len(np.unique(values[:10_000])) <= min(_MOST_VALUES, data.rows // 3)
    )
    return [column.name for column in sorted(few, key=lambda column: not column.levels)]


def fit_on(data: Dataset, form: Form, by: str | None, loss: str) -> NamedFit:
    """Rows whose cells were filled in for the run are left out, as `varimp fit` leaves out their gaps."""
    used = [data.names.index(name) for name in variables(form.tree) if name in data.names]
    needed = used + ([data.names.index(by)] if by else [])
    filled = data.missing if data.gaps is None else data.gaps
    is_whole = np.ones(data.rows, dtype=bool) if filled is None else np.asarray(~filled[:, needed].any(axis=1))
    grouping = None
    if by:
        levels, (values, codes) = (
            data.inputs[needed[-1]].levels,
            np.unique(data.x[is_whole, needed[-1]], return_inverse=True),
        )
        grouping = Grouping(by, tuple(levels[int(each)] if levels else number_text(each) for each in values), codes)
    given = GivenRows(data.take(is_whole, used), grouping, int(np.count_nonzero(~is_whole)), [])
    return fit_named(form, given, Asked(loss=loss, columns=data.names))
