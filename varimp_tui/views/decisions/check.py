"""A run's errors on new rows, beside what it expected."""

import math

import numpy as np

from varimp_tui.core.results.decisions import Check, Course
from varimp_tui.core.results.report import Report
from varimp_tui.core.text import count, listing
from varimp_tui.views.charts.plots import Axis, Plot, Series
from varimp_tui.views.layout.figures import brief, number, percent, r_squared
from varimp_tui.views.page.blocks import Blocks, Column, Figure, Paragraph, Table, warnings
from varimp_tui.views.result.effects import amount, place_texts, subject

_MOST_SHIFTS = 6


def check_sentence(report: Report, found: Check, is_biased: bool, has_grown: bool) -> str:
    rows, now, before = count(found.rows, "new row"), amount(found.rmse), amount(found.promised.rmse)
    if found.holds:
        return f"The model still holds: on {rows} it is typically off by {now}, against the {before} expected."
    what, way = subject(report, report.data.positive), "above" if found.bias > 0 else "below"
    faults = [f"{what} runs {amount(found.bias)} {way} its predictions"] * is_biased
    faults += [f"it is typically off by {now}, against the {before} expected"] * has_grown
    return f"The model no longer holds: on {rows}, {', and '.join(faults)}."


def check_blocks(report: Report, found: Check, course: Course | None) -> Blocks:
    promised, rows = found.promised, [("Typical error (RMSE)", number(found.rmse), number(found.promised.rmse))]
    rows += [
        ("Bias (observed − predicted)", brief(found.bias), "0"),
        ("R²", r_squared(found.r2), r_squared(promised.r2)),
    ]
    if found.accuracy is not None and promised.accuracy is not None:
        rows.append(("Rows right", percent(100 * found.accuracy, 0), percent(100 * promised.accuracy, 0)))
    if math.isfinite(found.coverage):
        rows.append(
            (
                f"Inside the {promised.coverage:.0%} interval",
                percent(100 * found.coverage, 0),
                percent(100 * promised.coverage, 0),
            )
        )
    titles, now, before = zip(*rows, strict=True)
    columns = [
        Column("", "word", titles, least=12),
        Column("New rows", "number", now),
        Column("Expected", "number", before),
    ]
    shifts = [f"{name} ({_shift(each.before, each.now)})" for name, each in found.shifts.items()]
    said = [
        f"Inputs that have shifted: {listing(shifts, _MOST_SHIFTS)}." if shifts else "No input has shifted overall."
    ]
    if found.outside:
        said.append(
            f"{count(found.outside, 'new row')} {'lies' if found.outside == 1 else 'lie'} outside the earlier data."
        )
    said += ["Add the new rows to the table, and run again."] * (not found.holds)
    return [
        Paragraph(found.summary, "strong", "success" if found.holds else "warning"),
        Table(columns),
        " ".join(said),
        _over_time(report, course) if course else "",
        warnings([each for each in found.warnings if each != found.summary]),
    ]


def _shift(before: float | str, now: float | str) -> str:
    return "in its spread" if before == now else "typically " + " → ".join(place_texts([before, now]))


def _over_time(report: Report, course: Course) -> Figure:
    times, title = course.times, course.name
    if course.counts_days:
        start = np.datetime64(int(times[0]), "D")
        times, title = times - int(times[0]), f"days from {start}"
    series = [
        Series(times, np.zeros(len(times)), "line", "muted", band=course.band),
        Series(times, course.errors, "cloud"),
    ]
    return Figure("", Plot(series, Axis(title), Axis(f"Observed − predicted {subject(report, report.data.positive)}")))
