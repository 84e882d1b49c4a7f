"""A run's errors on new rows, beside what it promised."""

import math

import numpy as np
from rich.text import Text

from varimp_tui.core.results.decisions import Check, Course
from varimp_tui.core.results.report import Report
from varimp_tui.core.text import count, listing, visible
from varimp_tui.views.charts.plots import Axis, Plot, Series
from varimp_tui.views.layout.figures import brief, number, percent, r_squared
from varimp_tui.views.layout.lines import Lines, View, stack, warning_lines, wrap
from varimp_tui.views.layout.look import Look
from varimp_tui.views.layout.tables import numbers, table, words
from varimp_tui.views.result.effects import amount, place_texts, subject

_CHART_HEIGHT, _MOST_SHIFTS = 12, 6


def check_sentence(report: Report, found: Check, is_biased: bool, has_grown: bool) -> str:
    rows, now, before = count(found.rows, "new row"), amount(found.rmse), amount(found.promised.rmse)
    if found.holds:
        return f"The run still holds: on {rows} it is typically off by {now}, where it promised {before}."
    what, way = subject(report, report.data.positive), "above" if found.bias > 0 else "below"
    faults = [f"{what} runs {amount(found.bias)} {way} its predictions"] * is_biased
    faults += [f"it is typically off by {now}, where it promised {before}"] * has_grown
    return f"The run no longer holds: on {rows}, {', and '.join(faults)}."


def check_view(report: Report, found: Check, course: Course | None, look: Look) -> View:
    promised, rows = found.promised, [("Typical error (RMSE)", number(found.rmse), number(found.promised.rmse))]
    rows += [
        ("Bias (observed less predicted)", brief(found.bias), "0"),
        ("R²", r_squared(found.r2), r_squared(promised.r2)),
    ]
    if found.accuracy is not None and promised.accuracy is not None:
        rows.append(("Rows right", percent(100 * found.accuracy, 0), percent(100 * promised.accuracy, 0)))
    if math.isfinite(found.coverage):
        rows.append(("Inside the interval", percent(100 * found.coverage, 0), percent(100 * promised.coverage, 0)))
    titles, now, before = zip(*rows, strict=True)
    columns = [words("", titles, least=12), numbers("New rows", now), numbers("Promised", before)]
    shifts = [f"{name} ({_shift(each.before, each.now)})" for name, each in found.shifts.items()]
    said = [f"Inputs that have shifted: {listing(shifts, _MOST_SHIFTS)}." if shifts else "No input has shifted."]
    said += [f"{found.outside:,} of the new rows {'is' if found.outside == 1 else 'are'} unlike the run's."] * bool(
        found.outside
    )
    said += ["Add the new rows to the table, and run again."] * (not found.holds)
    color = look.palette.success if found.holds else look.palette.warning

    def draw(width: int, height: int | None) -> Lines:
        return stack(
            wrap(Text(visible(found.summary), f"bold {color}"), width),
            table(columns, width, look),
            wrap(Text(visible(" ".join(said))), width),
            _over_time(report, course, look).lines(width, _CHART_HEIGHT) if course else [],
            warning_lines([each for each in found.warnings if each != found.summary], width, look),
        )

    return View(look, draw, may_overflow=True)


def _shift(before: float | str, now: float | str) -> str:
    return "in its spread" if before == now else "typically " + " → ".join(place_texts([before, now]))


def _over_time(report: Report, course: Course, look: Look) -> View:
    from varimp_tui.views.charts.terminal import chart

    times, title = course.times, course.name
    if course.counts_days:
        start = np.datetime64(int(times[0]), "D")
        times, title = times - int(times[0]), f"days from {start}"
    series = [
        Series(times, np.zeros(len(times)), "line", "muted", band=course.band),
        Series(times, course.errors, "cloud"),
    ]
    return chart(Plot(series, Axis(title), Axis(f"{subject(report, report.data.positive)} less its prediction")), look)
