"""The report as one HTML file that needs nothing else: no scripts, fonts or links outward."""

from __future__ import annotations

from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import jinja2
import numpy as np
from markupsafe import Markup

from varimp_tui.core.results.report import Report, headline_measures
from varimp_tui.core.text import visible
from varimp_tui.pipeline.stages import stage_title
from varimp_tui.views.layout.figures import number, r_squared
from varimp_tui.views.layout.themes import shipped_themes
from varimp_tui.views.reports.blocks import Figure
from varimp_tui.views.reports.contents import sections
from varimp_tui.views.reports.mathml import to_mathml
from varimp_tui.views.reports.svg import to_svg
from varimp_tui.views.result.accuracy import class_figures, method_color, scored_models
from varimp_tui.views.result.fit import dependence_plot, errors_plot, predicted_plot
from varimp_tui.views.result.importance import joint_ranking
from varimp_tui.views.result.roles import role
from varimp_tui.views.result.status import cautions, table_facts
from varimp_tui.views.result.verdict import recommended

if TYPE_CHECKING:
    from varimp_tui.pipeline.store import Analysis

_MOST_EFFECTS = 6


class Card(NamedTuple):
    """One headline figure."""

    title: str
    figure: str
    aside: str
    color: str


def to_html(result: Analysis) -> str:
    report, themes = result.report, shipped_themes()
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.globals.update(svg=to_svg, mathml=to_mathml, role=role, kind=lambda block: type(block).__name__)
    return templates.get_template("page.html").render(
        report=report,
        facts=table_facts(report),
        cautions=cautions(report),
        cards=_cards(report),
        sections=sections(report, _fits(result), _dependence(result)),
        light=asdict(themes["light"].palette),
        dark=asdict(themes["dark"].palette),
    )


def _shown(value: Any) -> Any:
    return visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _cards(report: Report) -> list[Card]:
    cards, inputs = [], f"of {len(report.data.inputs):,} inputs"
    if report.verdict:
        cards.append(Card("Drivers", f"{len(report.drivers):,}", inputs, "success"))
    if enough := recommended(report):
        cards.append(
            Card("Inputs that are enough", f"{len(enough.inputs):,}", f"RMSE {number(enough.rmse)}", "success")
        )
    for model in scored_models(report)[: 4 - len(cards)]:
        name, figure, aside = "R²", r_squared(model.accuracy.r2), f"RMSE {number(model.accuracy.rmse)}"
        if report.data.classes:
            figure, right, majority, _ = class_figures(model.accuracy)
            name, aside = "AUC", f"accuracy {right}, majority {majority}"
        cards.append(Card(f"{model.title} {name}, {model.rows}", figure, aside, method_color(model.method)))
    return cards


def _fits(result: Analysis) -> list[Figure]:
    if result.report.data.classes:
        return []
    stored = {stage: result.stored.arrays(stage).get("held_out") for stage in ("forest", "symbolic")}
    predictions = {stage: rows for stage, rows in stored.items() if rows is not None and np.isfinite(rows).any()}
    plots = {"predicted against observed": predicted_plot, "errors sorted by response": errors_plot}
    return [
        Figure(f"{stage_title(stage)}: {title}", plot(result.stored.data, rows, stage))
        for title, plot in plots.items()
        for stage, rows in predictions.items()
    ]


def _dependence(result: Analysis) -> list[Figure]:
    """For a run without effects: partial dependence on the drivers, or else on the inputs that rank first."""
    report = result.report
    leading = report.drivers if report.verdict else joint_ranking(report, headline_measures(report))
    if report.effects or not report.forest or not leading or not (arrays := result.stored.arrays("forest")):
        return []
    from varimp_tui.forest.model import Forest

    forest, data, plots = Forest.from_arrays(arrays), result.stored.data, {}
    for name in leading[:_MOST_EFFECTS]:
        column = data.names.index(name)
        plots[name] = dependence_plot(*forest.partial_dependence(data, column), data, column)
    heights = np.concatenate([series.y for plot in plots.values() for series in plot.series])
    span = (heights.min(), heights.max())
    return [Figure(name, replace(plot, y=replace(plot.y, including=span))) for name, plot in plots.items()]
