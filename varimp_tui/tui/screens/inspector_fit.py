"""Fitting a typed formula's named constants on the inspector's rows."""

from collections.abc import Callable

import numpy as np
from textual.app import App

from varimp_tui.core.errors import FormulaError
from varimp_tui.data.dataset import Dataset
from varimp_tui.data.prepare.as_given import GivenRows, Grouping
from varimp_tui.expression.behaviour import fit_of
from varimp_tui.expression.editing import Step
from varimp_tui.expression.evaluation import columns_of
from varimp_tui.expression.fitting.form import Form
from varimp_tui.expression.fitting.named import Asked, NamedFit, fit_named
from varimp_tui.expression.fitting.naming import form_of
from varimp_tui.syntax.parser import parse, parse_form
from varimp_tui.syntax.printing import number_text
from varimp_tui.syntax.tree import Expression, variables
from varimp_tui.tui.dialogs import Choice, pick

# A column of numbers is offered as groups if it has no more values than this.
_MOST_VALUES = 50


def read_typed(text: str, data: Dataset | None) -> Expression | Form:
    """A form if it has names that are no columns."""
    if not data:
        return parse(text)
    tree = parse_form(text, data.names)
    if not set(variables(tree)) <= set(data.names):
        return form_of(tree, data.names, data.target)
    # For its error, if a level is unknown or a category stands as a number.
    columns_of(tree, data.x[:0], data.inputs)
    return tree


def ask_groups(app: App[None], data: Dataset, named: NamedFit, use: Callable[[str | None], object]) -> None:
    names = [None, *_group_columns(data)]
    if len(names) == 1:
        raise FormulaError("No input is a category or has few values, so there are no groups to fit.")
    choices = [Choice(name or "(none)", "" if name else "One set of constants for all rows") for name in names]
    pick(app, "Fit by", choices, lambda index: use(names[index]), int(named.report.by is None))


def fitted_step(data: Dataset, form: Form, by: str | None, loss: str) -> Step:
    named = _fit_on(data, form, by, loss)
    tree = parse(named.report.fitted, data.names)
    return Step(f"Fitted by {by}" if by else "Fitted", tree, fit_of(tree, data), named=named)


def _group_columns(data: Dataset) -> list[str]:
    """Categories first."""
    few = (
        column
        for column, values in zip(data.inputs, data.x.T, strict=True)
        if column.levels or len(np.unique(values[:10_000])) <= min(_MOST_VALUES, data.rows // 3)
    )
    return [column.name for column in sorted(few, key=lambda column: not column.levels)]


def _fit_on(data: Dataset, form: Form, by: str | None, loss: str) -> NamedFit:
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
