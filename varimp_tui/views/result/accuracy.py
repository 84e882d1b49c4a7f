"""Each model's error on rows that it did not train on."""

import math
from typing import NamedTuple

from varimp_tui.core.results.base import Accuracy
from varimp_tui.core.results.report import Findings
from varimp_tui.core.text import visible
from varimp_tui.runs.upgrade import accuracy_of_a_refit
from varimp_tui.views.layout.figures import aligned, fixed, number, percent, r_squared, r_squared_column
from varimp_tui.views.page.blocks import Cell, Column, Table, bar_cells

_TITLES = {"symbolic": "Formula", "verdict": "Drivers", "pls": "PLS", "pca": "PCA", "elastic-net": "Elastic net"}
_CLASS_TITLES = ("AUC", "Accuracy", "Majority", "Log loss")


class Scored(NamedTuple):
    method: str
    # Which rows the error is of.
    rows: str
    accuracy: Accuracy

    @property
    def title(self) -> str:
        return model_title(self.method)


def model_title(method: str) -> str:
    return _TITLES.get(method, visible(method).capitalize())


def method_color(name: str) -> str:
    """The palette's colour for a method, or for one of its measures."""
    return {"forest": "primary", "symbolic": "secondary", "formula": "secondary"}.get(name.partition(".")[0], "accent")


def drivers_accuracy(findings: Findings) -> Accuracy | None:
    return (findings.conclusion and findings.conclusion.by_drivers) or accuracy_of_a_refit(findings)


def scored_models(findings: Findings) -> list[Scored]:
    engines: list[tuple[str, str, Accuracy | None]] = [
        ("forest", "out of bag", findings.forest),
        ("symbolic", "held-out folds", findings.symbolic),
    ]
    by_drivers = drivers_accuracy(findings)
    if (by_drivers and by_drivers.auc is not None) or all(
        not accuracy or accuracy.auc is None for *_, accuracy in engines
    ):
        engines.insert(0, ("verdict", "held-out rows", by_drivers))
    return [
        *(Scored(method, rows, accuracy) for method, rows, accuracy in engines if accuracy),
        *(Scored(method, "holdout", accuracy) for method, accuracy in (findings.holdout or {}).items()),
        *(Scored(method, "held-out folds", accuracy) for method, accuracy in (findings.baselines or {}).items()),
    ]


def class_figures(accuracy: Accuracy) -> list[str]:
    """Under `_CLASS_TITLES`."""
    figures = (accuracy.auc, accuracy.accuracy, accuracy.majority, accuracy.log_loss)
    auc, right, majority, log_loss = (math.nan if figure is None else figure for figure in figures)
    return [fixed(auc, 3), percent(100 * right), percent(100 * majority), fixed(log_loss, 3)]


def score_text(accuracy: Accuracy) -> str:
    if accuracy.auc is None:
        return f"R² {r_squared(accuracy.r2)}  RMSE {number(accuracy.rmse)}"
    return "AUC {}  accuracy {}".format(*class_figures(accuracy))


def accuracy_table(findings: Findings) -> Table:
    """A row for every model that predicts."""
    models = scored_models(findings)
    r2, figures = [model.accuracy.r2 for model in models], [class_figures(model.accuracy) for model in models]
    errors = [Column(title, "number", [row[at] for row in figures]) for at, title in enumerate(_CLASS_TITLES)]
    of_classes = any(model.accuracy.auc is not None for model in models)
    columns = [
        Column("Model", "name", [model.title for model in models]),
        Column("Scored on", "word", [Cell(model.rows, "muted") for model in models], optional=True),
        *(errors if of_classes else [Column("RMSE", "number", aligned([model.accuracy.rmse for model in models]))]),
        Column("R²", "bar", bar_cells(r_squared_column(r2), r2, 1.0), "accent", most=46),
    ]
    key = "Majority: the accuracy of always naming the commonest class. R² is of the probabilities."
    return Table(columns, [key] * of_classes)
