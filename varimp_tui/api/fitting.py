"""`varimp.fit`: the named constants of the user's own formula."""

from __future__ import annotations

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from varimp_tui.api.arguments import described, public
from varimp_tui.api.matrix import with_values
from varimp_tui.api.wording import in_python
from varimp_tui.core.arrays import Array
from varimp_tui.core.errors import UsageError
from varimp_tui.core.messages import about
from varimp_tui.core.results.fit import FitReport, FittedConstant
from varimp_tui.core.settings.all import Settings, fields_of
from varimp_tui.core.settings.data import ReadingSettings
from varimp_tui.data.infer.table import read_table
from varimp_tui.data.names import find_column, quoted
from varimp_tui.data.prepare.as_given import rows_as_given
from varimp_tui.data.prepare.target import IDLE_LOSS, find_target
from varimp_tui.expression.fitting.named import Asked, NamedFit, fit_named
from varimp_tui.expression.fitting.naming import form_of
from varimp_tui.syntax.parser import parse_form

_SETTINGS = {"task", "positive", "weights", "where", *fields_of(ReadingSettings)}
_TEXT_WIDTH = 100


class Fit:
    """What `fit` found. `print` shows it, and `report` has all that `varimp fit --json` prints, as attributes."""

    def __init__(self, found: NamedFit) -> None:
        self._found = found
        self.report: FitReport = found.report
        # By name, each with `value`, `error`, `low` and `high`. With `by`, those of all rows together.
        self.constants: dict[str, FittedConstant] = found.report.constants
        # With `by`: the constants of each label, the names of those that differ, and the error without groups.
        self.groups: dict[str, dict[str, FittedConstant]] = found.report.groups or {}
        self.differ: list[str] = found.report.differ or []
        self.pooled_rss: float | None = found.report.pooled_rss
        self.rss: float = found.report.rss
        self.converged: bool = found.report.converged
        self.warnings: list[str] = [in_python(warning) for warning in found.report.warnings]
        # With numbers for its constants.
        self.formula: str = found.report.fitted
        # For each row that was fitted: its line in the file or number in the table, and its value or probability.
        self.lines: Array = found.data.origins_of(np.arange(found.data.rows))
        self.predicted: Array = found.predicted
        self.residuals: Array = found.data.y - found.predicted

    def to_json(self) -> dict[str, Any]:
        """What `varimp fit --json` prints."""
        return self.report.to_json()

    def __repr__(self) -> str:
        return f"Fit(formula={self.formula!r}, rss={self.rss!r}, converged={self.converged})"

    def __str__(self) -> str:
        from varimp_tui.views.fitting import summary_view
        from varimp_tui.views.layout.lines import as_text
        from varimp_tui.views.layout.look import Look

        return as_text(summary_view(self.report, Look(), in_python, with_notes=True), _TEXT_WIDTH)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))


@public
def fit(
    table: Any,
    formula: str,
    target: Any = None,
    *,
    by: str | None = None,
    start: Mapping[str, float] | None = None,
    loss: str = "squared",
    interval: float = 0.9,
    **settings: Any,
) -> Fit:
    """Fit the constants of your own formula, such as `Vmax*c/(K + c)`.

    Parameters
    ----------
    table, target
        As for `analyze`.
    formula : str
        Each name in it that is no column, function or `pi` is a constant. Numbers stay as written.
    by : str
        A column: each of its labels gets constants of its own, and each constant is tested for differing.
    start : dict
        First guesses for some or all constants. None is needed.
    loss : "squared", "relative", "robust" or "auto"
        The noise to fit under.
    interval : float
        The share that the constants' intervals are to cover.
    **settings
        `where`, `weights`, `task`, `positive`, and the flags for reading a file, with underscores.

    Returns
    -------
    Fit
        Print it for the constants. Look at its `converged` and `warnings`.

    Raises
    ------
    VarimpError
        For a bad table, formula or argument.
    """
    if not isinstance(formula, str):
        raise UsageError(f"formula: {described(formula)} will not do. It must be text, such as 'a*x + b'.")
    if not isinstance(by, str | None):
        raise UsageError(f"by: {described(by)} will not do. It must be the name of a column.")
    if not isinstance(start, Mapping | None):
        raise UsageError(f"start: {described(start)} will not do. It must be a dict of names and numbers.")
    source, chosen, _ = with_values(table, {**settings, "target": target, "loss": loss})
    for name in settings.keys() - _SETTINGS:
        raise UsageError(f"{name}: it is a setting of analyze, and has no meaning for fit.")
    return Fit(fit_table(source, formula, chosen, by, start or {}, interval))


def fit_table(
    source: Any, formula: str, settings: Settings, by: str | None, start: Mapping[str, Any], interval: Any
) -> NamedFit:
    if not (isinstance(interval, Real) and 0 < float(interval) < 1):
        raise UsageError(
            about("interval", f"{described(interval)} will not do. It must lie between 0 and 1, as 0.95 does.")
        )
    for name, value in start.items():
        if not (isinstance(name, str) and isinstance(value, Real) and math.isfinite(value)):
            raise UsageError(
                about("start", f"{described(value)} will not do for {quoted(str(name))}. It must be a number.")
            )
    table = read_table(source, settings)
    columns, target = list(table.kinds), find_target(table, settings).name
    form = form_of(parse_form(formula, columns), columns, target)
    if (by := by and find_column(by, columns, "by")) == target:
        raise UsageError(about("by", f"{quoted(target)} is the target. Name another column."))
    given = rows_as_given(table, form.tree, by, settings)
    if given.data.classes and settings.loss != "squared":
        given.notes.append(IDLE_LOSS)
    return fit_named(form, given, Asked(start, settings.loss, float(interval), columns))
