"""Each model's error on rows that it did not train on."""

from typing import NamedTuple

from rich.text import Text

from varimp_tui.core.results.base import Accuracy
from varimp_tui.core.results.report import Findings
from varimp_tui.core.text import visible
from varimp_tui.views.layout.figures import aligned, number, r_squared, r_squared_column
from varimp_tui.views.layout.lines import Lines, View, flow
from varimp_tui.views.layout.look import Look
from varimp_tui.views.layout.tables import bars, numbers, table, words

_TITLES = {"pls": "PLS", "pca": "PCA", "elastic-net": "Elastic net"}


class Scored(NamedTuple):
    method: str
    # Which rows the error is of.
    rows: str
    accuracy: Accuracy

    @property
    def title(self) -> str:
        return _TITLES.get(self.method, visible(self.method).capitalize())


def method_color(name: str) -> str:
    """The palette's colour for a method, or for one of its measures."""
    return {"forest": "primary", "symbolic": "secondary", "formula": "secondary"}.get(name.partition(".")[0], "accent")


def scored_models(findings: Findings) -> list[Scored]:
    engines = [("forest", "out of bag", findings.forest), ("symbolic", "held-out folds", findings.symbolic)]
    return [
        *(Scored(method, rows, accuracy) for method, rows, accuracy in engines if accuracy),
        *(Scored(method, "holdout", accuracy) for method, accuracy in (findings.holdout or {}).items()),
        *(Scored(method, "held-out folds", accuracy) for method, accuracy in (findings.baselines or {}).items()),
    ]


def accuracy_text(accuracy: Accuracy, look: Look) -> Text:
    muted = look.palette.muted
    return Text.assemble(("RMSE ", muted), number(accuracy.rmse), ("  R² ", muted), r_squared(accuracy.r2))


def engine_errors(findings: Findings, width: int, look: Look) -> Lines:
    """The forest's and the search's errors, on one line if they fit; and those on the holdout on another."""
    lines = []
    models = [model for model in scored_models(findings) if model.method in ("forest", "symbolic")]
    for label, holdout in (("Held-out error", False), ("On the holdout", True)):
        pieces = [
            Text.assemble(
                (f"{model.title} ", getattr(look.palette, method_color(model.method))),
                accuracy_text(model.accuracy, look),
            )
            for model in models
            if (model.rows == "holdout") == holdout
        ]
        if pieces:
            whole = flow([Text(label, "bold"), *pieces], width)
            under = [Text.assemble(" " * (len(label) + 3), piece) for piece in pieces[1:]]
            lines += whole if len(whole) != 2 or (under[:1] and under[0].cell_len > width) else [whole[0], *under]
    return lines


def accuracy_view(findings: Findings, look: Look) -> View:
    """A row for every model that predicts."""
    models = scored_models(findings)
    r2 = [model.accuracy.r2 for model in models]
    columns = [
        words("Model", [model.title for model in models]),
        words("Scored on", [Text(model.rows, look.palette.muted) for model in models], optional=True),
        numbers("RMSE", aligned([model.accuracy.rmse for model in models])),
        bars("R²", r2, r_squared_column(r2), look.palette.accent, top=1.0, most=46),
    ]
    return View(look, lambda width, height: table(columns, width, look) if models else [])
