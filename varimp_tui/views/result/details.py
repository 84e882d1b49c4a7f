"""All of a report as one long page, for `varimp show --full`."""

from varimp_tui.core.results.report import Report
from varimp_tui.views.layout.lines import Lines, View, stack, titled, warning_lines, wrap
from varimp_tui.views.layout.look import Look
from varimp_tui.views.result.accuracy import accuracy_view
from varimp_tui.views.result.agreement import compared_measures, methods_view
from varimp_tui.views.result.front import choice_view, entries_view, front_view
from varimp_tui.views.result.importance import every_measure_view
from varimp_tui.views.result.status import cautions
from varimp_tui.views.result.verdict import subsets_view, verdict_view


def details(report: Report, look: Look) -> View:
    parts = [
        (title, view)
        for title, view, found in (
            ("Verdict", verdict_view, report.conclusion),
            ("How few are enough", subsets_view, report.subsets),
            ("Held-out error", accuracy_view, report.importance),
            ("Every measure", every_measure_view, report.forest or report.symbolic),
            ("How far the methods agree", methods_view, len(compared_measures(report)) > 1),
            ("", choice_view, report.symbolic),
            ("Pareto front", front_view, report.symbolic),
            ("Where each input enters the front", entries_view, report.symbolic),
        )
        if found
    ]

    def draw(width: int, height: int | None) -> Lines:
        # The verdict comes with them.
        warnings = [] if report.conclusion else warning_lines(cautions(report), width, look)
        blocks = ([*[titled(title, "", look)] * bool(title), *view(report, look).lines(width)] for title, view in parts)
        return stack(*blocks, warnings, wrap(titled("Command", report.command, look), width))

    return View(look, draw)
