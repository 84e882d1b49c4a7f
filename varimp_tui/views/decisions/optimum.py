"""The best settings, with what they are expected to give."""

import math

from varimp_tui.core.results.decisions import Optimum
from varimp_tui.core.results.effects import LEVEL, Place
from varimp_tui.core.results.report import Report
from varimp_tui.core.text import listing
from varimp_tui.views.layout.figures import aligned, brief, fixed
from varimp_tui.views.layout.lines import shorten
from varimp_tui.views.page.blocks import Blocks, Cell, Column, Table, strong, warnings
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


def optimum_blocks(report: Report, found: Optimum) -> Blocks:
    conditions = f", with {listing(found.conditions)}" * bool(found.conditions)
    title = f"The {'nearest' if found.unmet else 'best'} settings to {found.goal}{conditions}:"
    expected, interval = expectation(report, found.label, found.prediction, found.lower, found.upper)
    formula = found.goal.partition(" ")[2]
    said = [f"They should give {expected}{f' ({interval})' * bool(interval)}."]
    if formula.strip("`") not in (report.data.target, *found.at) and found.label is None:
        said.append(f"{formula} is then {brief(found.value, 4)}.")
    if found.at_edge:
        said.append(f"Going beyond what was tried for {listing(found.at_edge)} may be better still.")
    kept = "the conditions fail or " * bool(conditions and not found.unmet)
    worse = f"{'rises' if found.goal.startswith('minimize') else 'falls'} by {amount(found.tolerance)}"
    whole = [name for name in found.whole if len(set(found.leeway[name])) == 1]
    notes = [
        f"Nearly as good: how far this input alone can move before {kept}{formula} {worse}.",
        f"Only whole numbers are tried for {listing(whole)}, as in the table." * bool(whole),
        "The other inputs are not in the model." * (len(found.leeway) < len(found.at)),
    ]
    columns = [
        Column("Input", "name", list(found.leeway)),
        Column("Set to", "number", [Cell(setting_text(found.at[name]), is_strong=True) for name in found.leeway]),
        Column("Nearly as good", "word", [_leeway(found, name) for name in found.leeway], least=14),
        Column("", "word", ["at the edge" * (name in found.at_edge) for name in found.leeway]),
    ]
    return [strong(title), Table(columns, [" ".join(filter(None, notes))]), " ".join(said), warnings(found.warnings)]


def _leeway(found: Optimum, name: str) -> str:
    places = found.leeway[name]
    if name in found.held:
        return "held"
    if len(set(places)) == 1:
        return "only this"
    if name in found.categories:
        return listing([setting_text(place) for place in places if place != found.at[name]], 3)
    return " to ".join(map(setting_text, places))
