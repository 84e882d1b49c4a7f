"""All of a report as one long page, for `varimp show --full`."""

from varimp_tui.core.results.report import Report
from varimp_tui.views.layout.lines import Lines, View, stack, titled, wrap
from varimp_tui.views.layout.look import Look
from varimp_tui.views.result.accuracy import accuracy_view, model_title
from varimp_tui.views.result.agreement import compared_measures, methods_view
from varimp_tui.views.result.answer_page import answer_view
from varimp_tui.views.result.classes import (
    calibration_view,
    confusion_view,
    leading_model,
    separations,
    separations_view,
)
from varimp_tui.views.result.curves import all_effects_view
from varimp_tui.views.result.front import choice_view, entries_view, front_view
from varimp_tui.views.result.importance import every_measure_view
from varimp_tui.views.result.verdict import subsets_view, verdict_view


def details(report: Report, look: Look) -> View:
    parts = [
        (title, view(report, look))
        for title, view, found in (
            ("Verdict", verdict_view, report.conclusion),
            ("Effects", all_effects_view, report.drivers),
            ("Which classes each driver separates", separations_view, separations(report)),
            ("Subsets: how few are enough", subsets_view, report.subsets),
            ("Held-out error", accuracy_view, report.importance),
        )
        if found
    ]
    if leading := leading_model(report):
        method, accuracy = leading
        parts += [
            (f"{model_title(method)}: confusion matrix", confusion_view(accuracy, report.data.classes or [], look)),
            (f"{model_title(method)}: calibration", calibration_view(report, accuracy, method, look)),
        ]
    if report.importance:
        parts.append(("Measures", every_measure_view(report, look)))
    if len(compared_measures(report)) > 1:
        parts.append(("How far the methods agree", methods_view(report, look)))
    for search in report.symbolic.searches if report.symbolic else []:
        parts.append(("", choice_view(report.for_class(search.label), look)))
    if report.symbolic:
        parts += [
            ("Pareto front", front_view(report, look)),
            ("Where each input enters the front", entries_view(report, look)),
        ]

    def draw(width: int, height: int | None) -> Lines:
        blocks = ([*[titled(title, "", look)] * bool(title), *view.lines(width)] for title, view in parts)
        return stack(
            answer_view(report, look).lines(width), *blocks, wrap(titled("Command", report.command, look), width)
        )

    return View(look, draw)
