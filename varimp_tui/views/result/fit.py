"""How the models fit: predictions against the truth, and what the forest has learnt."""

from collections.abc import Sequence

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.results.forest import ForestReport
from varimp_tui.core.results.report import Report
from varimp_tui.core.scoring import accuracy_of
from varimp_tui.views.charts.plots import Axis, Plot, Series
from varimp_tui.views.charts.terminal import chart
from varimp_tui.views.layout.figures import number, r_squared
from varimp_tui.views.layout.lines import View, message
from varimp_tui.views.layout.look import Look
from varimp_tui.views.result.accuracy import method_color
from varimp_tui.views.result.status import absence


def predicted_plot(observed: Array, predicted: Array, target: str, method: str = "forest") -> Plot:
    """`method` is "forest" or "symbolic", and sets the colour."""
    accuracy, ends = accuracy_of(observed, predicted), [observed.min(), observed.max()]
    shown, omitted = _within_reach(observed, predicted)
    label = f"RMSE {number(accuracy.rmse)}, R² {r_squared(accuracy.r2)}"
    series = [
        Series(ends, ends, "line", "faint", "exact"),
        Series(observed, shown, "cloud", method_color(method), label),
    ]
    return Plot(series, Axis(f"Observed {target}"), Axis(f"Predicted{omitted}"))


def errors_plot(observed: Array, predicted: Array, target: str, method: str = "forest") -> Plot:
    """Each row's error, with the rows sorted by their response (Fig. 6.13): a slope shows a pull to the mean."""
    shown, omitted = _within_reach(observed, predicted)
    order, rows = np.argsort(observed, kind="stable"), np.arange(1, len(observed) + 1)
    series = [
        Series([1, len(observed)], [0, 0], "line", "faint"),
        Series(rows, (shown - observed)[order], "cloud", method_color(method)),
    ]
    return Plot(series, Axis(f"Rows, by rising {target}", whole=True), Axis(f"Predicted − observed{omitted}"))


def _within_reach(observed: Array, predicted: Array) -> tuple[Array, str]:
    """The predictions without any wild few that would flatten the rest, and a remark that counts those."""
    span = np.ptp(observed)
    wild = (predicted < observed.min() - span) | (predicted > observed.max() + span)
    if not 0 < wild.mean() <= 0.1:
        return predicted, ""
    return np.where(wild, np.nan, predicted), f" ({wild.sum():,} off scale)"


def dependence_plot(grid: Array, values: Array, name: str, target: str, levels: Sequence[str] = ()) -> Plot:
    """The forest's mean prediction with the input `name` set to each value of `grid`: codes, if it has `levels`."""
    series = Series(grid, values, "points" if levels else "linked" if len(grid) <= 8 else "line")
    return Plot([series], Axis(name, levels=levels), Axis(f"Mean predicted {target}"))


def curve_plot(forest: ForestReport) -> Plot:
    label = {True: "the ranking has settled", False: "more trees may change the ranking", None: ""}[forest.settled]
    series = Series([trees for trees, _ in forest.curve], [rmse for _, rmse in forest.curve], label=label)
    return Plot([series], Axis("Trees", whole=True, from_zero=True), Axis("Out-of-bag RMSE"))


def curve_view(report: Report, look: Look) -> View:
    """Out-of-bag error against the number of trees."""
    if not report.forest or not report.forest.curve:
        return message(absence(report, "forest"), look)
    return chart(curve_plot(report.forest), look)
