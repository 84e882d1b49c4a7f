"""The formats that a result can be taken away in. Each writer is imported when asked for."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from varimp_tui.core.errors import UsageError, did_you_mean

if TYPE_CHECKING:
    from varimp_tui.pipeline.store import Analysis


class Format(NamedTuple):
    title: str
    suffix: str


FORMATS = {
    "html": Format("Report with charts, as one HTML file", ".html"),
    "markdown": Format("Report in Markdown", ".md"),
    "csv": Format("Each input's role and importances, as CSV", ".csv"),
    "json": Format("The whole result, as JSON", ".json"),
    "python": Format("The formula in Python", ".py"),
    "latex": Format("The formula in LaTeX", ".tex"),
    "c": Format("The formula in C", ".c"),
    "spreadsheet": Format("The formula for a spreadsheet", ".txt"),
    "table": Format("The table reduced to the drivers, as CSV", ".csv"),
}
REPORTS = ("html", "markdown")


def implied_by(output: Path | None) -> str | None:
    """The format that a file's name suggests."""
    return next((name for name, each in FORMATS.items() if output and output.suffix.lower() == each.suffix), None)


def export(result: Analysis, format: str, rows: bool = False) -> str:
    """The text of the file. A report holds only summaries, unless it is asked for single `rows`."""
    if format not in FORMATS:
        hint = did_you_mean(format, FORMATS) or f" Choose from {', '.join(FORMATS)}."
        raise UsageError(f'There is no format "{format}".{hint}')
    if rows and format not in REPORTS:
        raise UsageError(f"Single rows are a choice only in the formats {' and '.join(REPORTS)}, not in {format}.")
    match format:
        case "html":
            from varimp_tui.views.reports.html import to_html

            return to_html(result, rows)
        case "markdown":
            from varimp_tui.views.reports.markdown import to_markdown
            from varimp_tui.views.reports.summaries import summarised

            return to_markdown(result.report if rows else summarised(result))
        case "csv":
            from varimp_tui.views.reports.delimited import inputs_csv

            return inputs_csv(result.report)
        case "table":
            from varimp_tui.views.reports.delimited import reduced_csv

            return reduced_csv(result)
        case "json":
            return json.dumps(result.report.to_json(), indent=2, allow_nan=False) + "\n"
    return _formula(result, format)


def _formula(result: Analysis, language: str) -> str:
    from varimp_tui.core.responses import Classes
    from varimp_tui.expression import export as languages
    from varimp_tui.expression.columns import Exported, Odds
    from varimp_tui.pipeline.delays import for_formulas
    from varimp_tui.syntax.parser import parse
    from varimp_tui.views.result.status import absence

    if not (search := result.report.symbolic):
        raise UsageError(f"There is no formula to export. {absence(result.report, 'symbolic')}")
    data = (stored := for_formulas(result).stored).data
    model: Exported = parse(search.chosen.formula, data.names)
    if isinstance(response := data.response, Classes):
        trees = {each.label or "": parse(each.chosen.formula, data.names) for each in search.searches}
        model = Odds(trees, tuple(data.classes[place] for place in response.order))
    return languages.export(model, language, data.inputs, stored.recipe)
