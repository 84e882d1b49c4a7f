"""The best settings, with what they are expected to give."""

import math

from rich.text import Text

from varimp_tui.core.results.decisions import Optimum
from varimp_tui.core.results.effects import LEVEL, Place
from varimp_tui.core.results.report import Report
from varimp_tui.core.text import listing, visible
from varimp_tui.views.layout.figures import aligned, brief, fixed
from varimp_tui.views.layout.lines import Lines, View, shorten, stack, warning_lines, wrap
from varimp_tui.views.layout.look import Look
from varimp_tui.views.layout.tables import names, numbers, table, words
from varimp_tui.views.result.effects import amount, subject


def setting_text(place: Place) -> str:
    """With all the digits that it takes to set it."""
    return shorten(place, 24) if isinstance(place, str) else f"{place:z.10g}"


def expectation(report: Report, label: str | None, prediction: float, lower: float, upper: float) -> tuple[str, str]:
    """`strength 40.2` and `90% interval 33.1 to 47.5`."""
    figures = [prediction, lower, upper]
    value, low, high = aligned(figures) if label is None else [fixed(each, 3) for each in figures]
    interval = f"{LEVEL:.0%} interval {low} to {high}" * math.isfinite(lower)
    return f"{shorten(subject(report, label), 32)} {value}", interval


def optimum_view(report: Report, found: Optimum, look: Look) -> View:
    conditions = f", with {listing(found.conditions)}" * bool(found.conditions)
    title = f"The {'nearest' if found.unmet else 'best'} settings to {found.goal}{conditions}:"
    expected, interval = expectation(report, found.label, found.prediction, found.lower, found.upper)
    formula = found.goal.partition(" ")[2]
    said = [f"They should give {expected}{f' ({interval})' * bool(interval)}."]
    if formula not in (report.data.target, *found.at) and found.label is None:
        said.append(f"{formula} is then {brief(found.value, 4)}.")
    if found.at_edge:
        said.append(f"Better settings may lie beyond the edge of what was tried for {listing(found.at_edge)}.")
    cost = f"costs at most {amount(found.tolerance)} in {formula}" + ", and keeps the conditions" * bool(
        conditions and not found.unmet
    )
    key = f"Can move: alone, this far {cost}." + " The other inputs have no part in it." * (
        len(found.leeway) < len(found.at)
    )
    columns = [
        names("Input", list(found.leeway)),
        numbers("Set to", [Text(setting_text(found.at[name]), "bold") for name in found.leeway]),
        words("Can move", [_leeway(found, name) for name in found.leeway], least=12),
        words("", ["at the edge" * (name in found.at_edge) for name in found.leeway]),
    ]

    def draw(width: int, height: int | None) -> Lines:
        return stack(
            wrap(Text(visible(title), "bold"), width),
            [*table(columns, width, look), *wrap(Text(visible(key), look.palette.muted), width)],
            wrap(Text(visible(" ".join(said))), width),
            warning_lines(found.warnings, width, look),
        )

    return View(look, draw, may_overflow=True)


def _leeway(found: Optimum, name: str) -> str:
    places = found.leeway[name]
    if name in found.held:
        return "held"
    if len(set(places)) == 1:
        return "no"
    if name in found.categories:
        return "to " + listing([setting_text(place) for place in places if place != found.at[name]], 3)
    return " to ".join(map(setting_text, places))
