"""How the models fit: predictions against the truth, and what the forest has learnt."""

from dataclasses import replace

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.calendar import YEAR
from varimp_tui.core.results.forest import ForestReport
from varimp_tui.data.dataset import Dataset
from varimp_tui.views.charts.plots import LINE_COLORS, Axis, Plot, Series
from varimp_tui.views.layout.figures import number, r_squared
from varimp_tui.views.layout.lines import shorten
from varimp_tui.views.page.blocks import Figure
from varimp_tui.views.result.accuracy import method_color


def predicted_plot(data: Dataset, predicted: Array, method: str = "forest") -> Plot:
    """`method` is "forest" or "symbolic", and sets the colour."""
    observed, target = data.y, data.target
    accuracy, ends = data.response.accuracy(predicted), [observed.min(), observed.max()]
    shown, omitted = _within_reach(observed, predicted)
    label = f"RMSE {number(accuracy.rmse)}, R² {r_squared(accuracy.r2)}"
    series = [
        Series(ends, ends, "line", "faint", "exact"),
        Series(observed, shown, "cloud", method_color(method), label),
    ]
    return Plot(series, Axis(f"Observed {target}"), Axis(f"Predicted{omitted}"))


def errors_plot(data: Dataset, predicted: Array, method: str = "forest") -> Plot:
    """Each row's error, with the rows sorted by their response (Fig. 6.13): a slope shows a pull to the mean."""
    observed, target = data.y, data.target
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


def dependence_plot(grid: Array, values: Array, data: Dataset, column: int) -> Plot:
    """The forest's mean prediction with one input set to each value of `grid`. Of many classes, those it moves most."""
    source = data.inputs[column]
    across = Axis(source.name, levels=[source.levels[int(code)] for code in grid] if source.levels else ())
    if source.levels:
        grid = np.arange(len(grid))
    elif "season" in source.cycles:
        grid, across = 1970 + grid / YEAR, Axis(f"{source.name} (year)")
    line = Series(grid, values, "points" if source.levels else "linked" if len(grid) <= 8 else "line")
    if not data.classes:
        return Plot([line], across, Axis(f"Mean predicted {data.target}"))
    if len(data.classes) == 2:
        title = f"Mean probability of {data.classes[data.positive]}"
        return Plot([replace(line, y=values[:, data.positive])], across, Axis(title))
    moved = np.sort(np.argsort(-np.ptp(values, axis=0), kind="stable")[: len(LINE_COLORS)])
    series = [
        replace(line, y=values[:, place], color=color, label=shorten(data.classes[place], 10))
        for place, color in zip(moved, LINE_COLORS, strict=False)
    ]
    return Plot(series, across, Axis("Probability"))


def curve_figure(forest: ForestReport) -> Figure:
    label = {True: "the ranking has settled", False: "more trees may change the ranking", None: ""}[forest.settled]
    series = Series([trees for trees, _ in forest.curve], [rmse for _, rmse in forest.curve], label=label)
    plot = Plot([series], Axis("Trees", whole=True, from_zero=True), Axis("Out-of-bag RMSE"))
    return Figure("Error against the number of trees", plot)
