"""What is said of classes: which are taken for which, whether the probabilities hold, and what tells them apart."""

from collections.abc import Sequence

from rich.text import Text

from varimp_tui.core.results.base import Accuracy
from varimp_tui.core.results.report import Report
from varimp_tui.views.charts.plots import Axis, Plot, Series
from varimp_tui.views.charts.terminal import chart
from varimp_tui.views.layout.figures import fixed, percent
from varimp_tui.views.layout.lines import Lines, View, less, message, remainder, shorten_all, window
from varimp_tui.views.layout.look import Look
from varimp_tui.views.layout.tables import names, numbers, table
from varimp_tui.views.result.accuracy import method_color

_LABEL_WIDTH = 12
_UNSCORED = "No row was left out of this model, so it could not be scored."


def leading_model(report: Report) -> tuple[str, Accuracy] | None:
    """The first method that has a confusion matrix."""
    models = {"forest": report.forest, "symbolic": report.symbolic}
    return next(((method, model) for method, model in models.items() if model and model.confusion), None)


def confusion_rows(confusion: Sequence[Sequence[float]]) -> list[list[str]]:
    """For each class, how many of its rows went to each class, and then the share that was right."""
    return [
        [*(fixed(rows, 0) for rows in line), percent(100 * line[place] / (sum(line) or float("nan")), 0)]
        for place, line in enumerate(confusion)
    ]


def confusion_view(accuracy: Accuracy, classes: Sequence[str], look: Look) -> View:
    if not accuracy.confusion:
        return message(_UNSCORED, look)
    rows, palette = confusion_rows(accuracy.confusion), look.palette

    def cell(line: int, column: int) -> Text:
        text = rows[line][column]
        return Text(text, f"bold {palette.success}" if line == column else palette.faint if text == "0" else "")

    def draw(width: int, height: int | None) -> Lines:
        shown = window(len(classes), less(height, 1))
        titles = shorten_all(classes, max(4, min(_LABEL_WIDTH, (width - 28) // len(classes) - 2)))
        counts = [numbers(title, [cell(line, at) for line in shown], optional=True) for at, title in enumerate(titles)]
        right = numbers("Right", [rows[line][-1] for line in shown])
        columns = [names("Is ↓  Predicted →", classes[: shown.stop], least=17), *counts, right]
        return table(columns, width, look) + remainder(len(classes), shown, look)

    return View(look, draw)


def calibration_plot(accuracy: Accuracy, label: str | None, method: str) -> Plot:
    """`label` is the class that the probabilities are of; None for all classes together."""
    bins = accuracy.calibration or []
    series = [
        Series([0, 1], [0, 1], "line", "faint", "exact"),
        Series([each.predicted for each in bins], [each.observed for each in bins], "linked", method_color(method)),
    ]
    return Plot(series, Axis(f"Predicted probability of {label or 'a class'}"), Axis("How often it was so"))


def report_calibration(report: Report, accuracy: Accuracy, method: str) -> Plot:
    return calibration_plot(accuracy, report.data.positive if len(report.data.classes or ()) == 2 else None, method)


def calibration_view(report: Report, accuracy: Accuracy, method: str, look: Look) -> View:
    return (
        chart(report_calibration(report, accuracy, method), look) if accuracy.calibration else message(_UNSCORED, look)
    )


def separations(report: Report) -> dict[str, list[str]]:
    """For each driver and class: what it adds to telling that class from the rest, or nothing."""
    found = {name: (report.verdict or {})[name].separates for name in report.drivers}
    return {
        name: [percent(100 * effects[label]) if label in effects else "" for label in report.data.classes or ()]
        for name, effects in found.items()
        if effects
    }


def separations_view(report: Report, look: Look) -> View:
    found, unused = separations(report), Text("·", look.palette.faint)
    columns = [
        numbers(title, [cells[at] or unused for cells in found.values()], optional=True)
        for at, title in enumerate(shorten_all(report.data.classes or [], _LABEL_WIDTH))
    ]
    drivers = names("Adds, against the rest", list(found), least=22)
    return View(look, lambda width, height: table([drivers, *columns], width, look))
