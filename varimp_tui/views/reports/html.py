"""The report as one HTML file that needs nothing else: no scripts, fonts or links outward."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2
from markupsafe import Markup

from varimp_tui.core.results.report import Report, headline_measures
from varimp_tui.core.text import visible
from varimp_tui.views.layout.themes import shipped_themes
from varimp_tui.views.page.blocks import Blocks, Folded, Row
from varimp_tui.views.reports.fits import dependence_figures, fit_figures
from varimp_tui.views.reports.mathml import fits_typeset, to_mathml
from varimp_tui.views.reports.summaries import summarised
from varimp_tui.views.reports.svg import to_svg
from varimp_tui.views.reports.wording import in_report
from varimp_tui.views.result.answer_page import answer_blocks, notes_block
from varimp_tui.views.result.curves import curve_row
from varimp_tui.views.result.details import sections
from varimp_tui.views.result.importance import ranking_figure
from varimp_tui.views.result.status import report_facts

if TYPE_CHECKING:
    from varimp_tui.pipeline.store import Analysis


def to_html(result: Analysis, rows: bool = False) -> str:
    report = result.report if rows else summarised(result)
    appendix = sections(report, fit_figures(result, rows), dependence_figures(result, rows))
    return _rendered("page.html", report, answer_blocks(report, in_report, explains=True), sections=appendix)


def to_notebook(report: Report, spell: Callable[[str], str]) -> str:
    """The answer with its charts, in styles that reach nothing outside it. `spell` is as for `answer_blocks`."""
    blocks = [*answer_blocks(report, spell, explains=True)]
    if report.effects:
        blocks.append(curve_row(report))
    if report.conclusion and (measures := headline_measures(report)):
        rankings = Row([ranking_figure(report, name, 10) for name in measures])
        blocks.append(Folded("Measures", [rankings]) if report.effects else rankings)
    return _rendered("notebook.html", report, [*blocks, notes_block(report, spell)])


def _rendered(template: str, report: Report, answer: Blocks, **more: Any) -> str:
    themes = shipped_themes()
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.globals.update(svg=to_svg, mathml=to_mathml, fits_typeset=fits_typeset)
    templates.globals.update(unbroken=_unbroken, kind=lambda block: type(block).__name__)
    return templates.get_template(template).render(
        target=report.data.target,
        facts=report_facts(report),
        answer=answer,
        light=asdict(themes["light"].palette),
        dark=asdict(themes["dark"].palette),
        **more,
    )


def _unbroken(text: str) -> Markup:
    """A browser would break 2e-10 at its hyphen."""
    parts = enumerate(re.split(r"(\d[\d.]*e-\d+)", visible(text)))
    return Markup("").join(
        Markup('<span class="whole">{}</span>').format(part) if at % 2 else part for at, part in parts
    )


def _shown(value: Any) -> Any:
    return visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value
