"""Each model's error on rows that it did not train on."""

import math
from typing import NamedTuple

from rich.text import Text

from varimp_tui.core.results.base import Accuracy
from varimp_tui.core.results.report import Findings
from varimp_tui.core.text import visible
from varimp_tui.runs.upgrade import accuracy_of_a_refit
from varimp_tui.views.layout.figures import aligned, fixed, number, percent, r_squared, r_squared_column
from varimp_tui.views.layout.lines import Lines, View, flow
from varimp_tui.views.layout.look import Look
from varimp_tui.views.layout.tables import bars, numbers, table, words

_TITLES = {"symbolic": "Formula", "verdict": "Drivers", "pls": "PLS", "pca": "PCA", "elastic-net": "Elastic net"}
CLASS_TITLES = ("AUC", "Accuracy", "Majority", "Log loss")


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


def accuracy_text(accuracy: Accuracy, look: Look) -> Text:
    muted = look.palette.muted
    if accuracy.auc is None:
        return Text.assemble(("RMSE ", muted), number(accuracy.rmse), ("  R² ", muted), r_squared(accuracy.r2))
    auc, right, majority, log_loss = class_figures(accuracy)
    rest = (("  accuracy ", muted), right, (f" (majority {majority})  log loss ", muted), log_loss)
    return Text.assemble(("AUC ", muted), auc, *rest)


def class_figures(accuracy: Accuracy) -> list[str]:
    """Under `CLASS_TITLES`."""
    figures = (accuracy.auc, accuracy.accuracy, accuracy.majority, accuracy.log_loss)
    auc, right, majority, log_loss = (math.nan if figure is None else figure for figure in figures)
    return [fixed(auc, 3), percent(100 * right), percent(100 * majority), fixed(log_loss, 3)]


def engine_errors(findings: Findings, width: int, look: Look) -> Lines:
    """The engines' errors, on one line if they fit; and those on the holdout, with the verdict's, on another."""
    lines = []
    models = [model for model in scored_models(findings) if model.method in ("forest", "symbolic", "verdict")]
    has_classes = any(model.accuracy.auc is not None for model in models)
    labels = ("Held out", "Holdout ") if has_classes else ("Held-out error", "On the holdout")
    for label, holdout in zip(labels, (False, True), strict=True):
        pieces = [
            Text.assemble(
                (f"{model.title} ".ljust(9 * has_classes), getattr(look.palette, method_color(model.method))),
                accuracy_text(model.accuracy, look),
            )
            for model in models
            if (model.rows == "holdout") == holdout
        ]
        if pieces:
            gap = "  " if has_classes else "   "
            whole = flow([Text(label, "bold"), *pieces], width, gap)
            under = [Text.assemble(" " * len(label), gap, piece) for piece in pieces[1:]]
            aligned = [Text.assemble((label, "bold"), gap, pieces[0]), *under]
            lines += aligned if len(whole) > 1 and all(line.cell_len <= width for line in aligned) else whole
    return lines


def error_columns(models: list[Scored]) -> dict[str, list[str]]:
    """What stands beside R² in a table of models."""
    if all(model.accuracy.auc is None for model in models):
        return {"RMSE": aligned([model.accuracy.rmse for model in models])}
    rows = [class_figures(model.accuracy) for model in models]
    return {title: [row[at] for row in rows] for at, title in enumerate(CLASS_TITLES)}


def accuracy_view(findings: Findings, look: Look) -> View:
    """A row for every model that predicts."""
    models = scored_models(findings)
    r2 = [model.accuracy.r2 for model in models]
    columns = [
        words("Model", [model.title for model in models]),
        words("Scored on", [Text(model.rows, look.palette.muted) for model in models], optional=True),
        *(numbers(title, cells) for title, cells in error_columns(models).items()),
        bars("R²", r2, r_squared_column(r2), look.palette.accent, top=1.0, most=46),
    ]
    return View(look, lambda width, height: table(columns, width, look) if models else [])
