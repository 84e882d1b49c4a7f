"""The figures that need a run's rows as well as its report. Only with `rows` do they show single ones."""

from dataclasses import replace

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.results.report import headline_measures
from varimp_tui.data.dataset import Dataset
from varimp_tui.effects.variables import variables_of
from varimp_tui.pipeline.store import Analysis
from varimp_tui.views.charts.plots import Axis, Plot, Series
from varimp_tui.views.layout.figures import number, r_squared
from varimp_tui.views.page.blocks import Figure
from varimp_tui.views.reports.groups import FEWEST_ROWS, groups_of, mean_of_group, tamed
from varimp_tui.views.reports.summaries import stops
from varimp_tui.views.result.accuracy import method_color, model_title
from varimp_tui.views.result.fit import dependence_plot, errors_plot, predicted_plot
from varimp_tui.views.result.importance import joint_ranking

_MOST_EFFECTS, _MOST_GROUPS = 6, 20
_GROUPED = f"Each dot is the mean of {FEWEST_ROWS} or more rows, and the band a standard deviation of their errors."


def fit_figures(result: Analysis, rows: bool) -> list[Figure]:
    if result.report.data.classes:
        return []
    stored = {stage: result.stored.arrays(stage).get("held_out") for stage in ("forest", "symbolic")}
    predictions = {stage: each for stage, each in stored.items() if each is not None and np.isfinite(each).any()}
    plots = (
        {"predicted against observed": predicted_plot, "errors sorted by response": errors_plot}
        if rows
        else {"observed against predicted": _grouped_predictions, "errors by response": _grouped_errors}
    )
    return [
        Figure(f"{model_title(stage)}: {title}", drawn, "" if rows else _GROUPED)
        for title, plot in plots.items()
        for stage, predicted in predictions.items()
        if (drawn := plot(result.stored.data, predicted, stage))
    ]


def dependence_figures(result: Analysis, rows: bool) -> list[Figure]:
    """For a run without effects: partial dependence on the drivers, or else on the inputs that rank first."""
    report = result.report
    leading = report.drivers if report.verdict else joint_ranking(report, headline_measures(report))
    if report.effects or not report.forest or not leading or not (arrays := result.stored.arrays("forest")):
        return []
    from varimp_tui.forest.model import Forest

    forest, data, plots = Forest.from_arrays(arrays), result.stored.data, {}
    for name in leading[:_MOST_EFFECTS]:
        column = data.names.index(name)
        knots, values = forest.partial_dependence(data, column)
        at = knots if rows else stops(next(variables_of(data, column)), knots)
        if len(at):
            lines = [np.interp(at, knots, line) for line in np.atleast_2d(values.T)]
            plots[name] = dependence_plot(at, np.transpose(lines) if values.ndim > 1 else lines[0], data, column)
    heights = [height for plot in plots.values() for series in plot.series for height in series.y]
    span = (min(heights, default=0), max(heights, default=0))
    return [Figure(name, replace(plot, y=replace(plot.y, including=span))) for name, plot in plots.items()]


def _grouped_predictions(data: Dataset, predicted: Array, method: str) -> Plot | None:
    if not (series := _grouped(predicted, data.y, data.y - predicted, method)):
        return None
    accuracy, ends = data.response.accuracy(predicted), [series.x[0], series.x[-1]]
    label = f"RMSE {number(accuracy.rmse)}, R² {r_squared(accuracy.r2)}"
    exact = Series(ends, ends, "line", "faint", "exact")
    return Plot([exact, replace(series, label=label)], Axis(f"Predicted {data.target}"), Axis("Observed"))


def _grouped_errors(data: Dataset, predicted: Array, method: str) -> Plot | None:
    """A slope shows a pull to the mean."""
    errors = predicted - data.y
    if not (series := _grouped(data.y, errors, errors, method)):
        return None
    level = Series([series.x[0], series.x[-1]], [0, 0], "line", "faint")
    return Plot([level, series], Axis(f"Observed {data.target}"), Axis("Predicted − observed"))


def _grouped(x: Array, y: Array, errors: Array, method: str) -> Series | None:
    """By groups of about equal size along `x`. None if the rows do not make two."""
    x, y, errors = (each[np.isfinite(errors)] for each in (x, y, errors))
    groups = groups_of(np.searchsorted(np.sort(x), x) * _MOST_GROUPS // max(len(x), 1))
    if len(groups) < 2:
        return None
    across, up = (np.array([mean_of_group(each[rows]) for rows in groups]) for each in (x, y))
    # In units of the largest, since a square could overflow.
    unit = np.abs(errors).max() or 1.0
    spread = unit * np.array([tamed(errors[rows] / unit).std(ddof=1) for rows in groups])
    return Series(across, up, "linked", method_color(method), band=np.array([up - spread, up + spread]))
