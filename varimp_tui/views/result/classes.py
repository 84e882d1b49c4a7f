"""What is said of classes: which are taken for which, whether the probabilities hold, and what tells them apart."""

from varimp_tui.core.results.base import Accuracy
from varimp_tui.core.results.report import Report
from varimp_tui.views.charts.plots import Axis, Plot, Series
from varimp_tui.views.layout.figures import fixed, percent
from varimp_tui.views.layout.lines import shorten_all
from varimp_tui.views.page.blocks import Block, Blocks, Cell, Column, Figure, Group, Heading, Row, Table, muted
from varimp_tui.views.result.accuracy import method_color, model_title

_LABEL_WIDTH = 12
_UNSCORED = "No row was left out of this model, so it could not be scored."


def class_blocks(report: Report) -> Blocks:
    """The confusion matrix and the calibration of each model that has them."""
    blocks: list[Block] = []
    for method, accuracy in ("forest", report.forest), ("symbolic", report.symbolic):
        if accuracy and accuracy.confusion:
            table, figure = confusion_table(report, accuracy), calibration_figure(report, accuracy, method)
            blocks += [Heading(f"{model_title(method)}: confusion matrix"), table]
            blocks += [Row([figure])] if isinstance(figure, Figure) else []
    return blocks


def confusion_table(report: Report, accuracy: Accuracy) -> Block:
    """For each class, how many of its rows went to each class, and then the share that was right."""
    if not (confusion := accuracy.confusion):
        return muted(_UNSCORED)

    def cell(line: int, column: int) -> Cell:
        text = fixed(confusion[line][column], 0)
        return Cell(text, "success" if line == column else "faint" * (text == "0"), line == column)

    classes = report.data.classes or []
    titles = enumerate(
        zip(classes, shorten_all(classes, max(4, min(_LABEL_WIDTH, 48 // len(classes) - 2))), strict=True)
    )
    counts = [
        Column(label, "number", [cell(line, at) for line in range(len(classes))], shorter=short, optional=True)
        for at, (label, short) in titles
    ]
    right = [percent(100 * line[at] / (sum(line) or float("nan")), 0) for at, line in enumerate(confusion)]
    return Table([Column("Is ↓  Predicted →", "name", classes, least=17), *counts, Column("Right", "number", right)])


def calibration_plot(accuracy: Accuracy, label: str | None, method: str) -> Plot:
    """`label` is the class that the probabilities are of; None for all classes together."""
    bins = accuracy.calibration or []
    series = [
        Series([0, 1], [0, 1], "line", "faint", "exact"),
        Series([each.predicted for each in bins], [each.observed for each in bins], "linked", method_color(method)),
    ]
    return Plot(series, Axis(f"Predicted probability of {label or 'a class'}"), Axis("How often it was so"))


def calibration_figure(report: Report, accuracy: Accuracy, method: str) -> Block:
    plot = calibration_plot(accuracy, report.data.positive if len(report.data.classes or ()) == 2 else None, method)
    return Figure(f"{model_title(method)}: calibration", plot) if accuracy.calibration else muted(_UNSCORED)


def separations_table(report: Report) -> Block:
    """For each driver and class: what it adds to telling that class from the rest."""
    found = {name: effects for name in report.drivers if (effects := (report.verdict or {})[name].separates)}
    classes = report.data.classes or []
    columns = [Column("Driver", "name", list(found))]
    for label, short in zip(classes, shorten_all(classes, _LABEL_WIDTH), strict=True):
        cells = [Cell(percent(100 * own[label])) if label in own else Cell("·", "faint") for own in found.values()]
        columns.append(Column(label, "number", cells, shorter=short))
    table = Table(columns, ["A figure is the R² that the driver adds in telling that class from the rest."], labels=1)
    return Group([Heading("Which classes each driver separates"), table]) if found else ""
