"""`why`: one column's role, and what it does to the target."""

from __future__ import annotations

from typing import Any

from varimp_tui.api.arguments import described
from varimp_tui.api.decisions import outlook_of
from varimp_tui.core.errors import UsageError
from varimp_tui.core.messages import Unused, found_in, joined
from varimp_tui.core.results.decisions import Why
from varimp_tui.core.results.report import Report
from varimp_tui.data.designs import is_designed
from varimp_tui.data.names import find_class, find_column, quoted
from varimp_tui.decisions.region import Region
from varimp_tui.decisions.slopes import common_levels, of_a_driver, of_another
from varimp_tui.pipeline.store import Analysis
from varimp_tui.views.result.status import absence


def why(result: Analysis, name: Any, label: str | None = None) -> Why:
    report, data = result.report, result.stored.data
    if not isinstance(name, str):
        raise UsageError(f"input: {described(name)} will not do. It must be the name of a column.")
    known = dict.fromkeys([*data.names, data.target, *result.stored.recipe.columns])
    if (name := find_column(name, known, "input")) == data.target:
        raise UsageError(f"{quoted(name)} is the target. Name one of the other columns.")
    if name not in data.names:
        return Why(input=name, role="unused", reason=_why_unused(report, name))
    if not report.verdict:
        raise UsageError(absence(report, "verdict"))
    if label is None and len(data.classes) > 2 and name in (report.effects or {}):
        label = (report.effects or {})[name].label
    place = (
        data.positive if label is None else data.classes.index(find_class(label, data.classes, data.target, "label"))
    )
    judgement, column = report.verdict[name], data.names.index(name)
    outlook = outlook_of(result) if "model" in result.stored.arrays("verdict") else None
    if outlook and column in outlook.settings:
        slopes = of_a_driver(outlook, column, place)
    elif judgement.slope and place == data.positive:
        slopes = [judgement.slope]
    else:
        held = [data.names.index(each) for each in (*report.drivers, *report.adjusted) if each != name]
        by_terms = outlook.model.by_terms(data.x, data.gaps) if outlook and outlook.model else None
        predicted = by_terms[:, place] if by_terms is not None and data.classes else by_terms
        slopes = of_another(data, column, held, predicted, place)
    found = Why(input=name, role=judgement.role, reason=judgement.reason, is_designed=is_designed(data))
    found.is_date = data.inputs[column].is_date
    found.label = data.classes[place] if data.classes else None
    region = Region(data, result.stored.recipe, [])
    made = (each for each in report.drivers if each != name and column in region.sources([data.names.index(each)]))
    found.through = list(made) or None
    if not slopes:
        found.warnings.append("It does not vary while the drivers are held, so these rows cannot show its own effect.")
    elif data.inputs[column].kind == "category":
        found.against, *others = (data.inputs[column].levels[level] for level in common_levels(data, column))
        found.levels = dict(zip(others, slopes, strict=True))
        found.slope = max(slopes, key=lambda slope: abs(slope.value))
    else:
        found.slope = slopes[0]
    return found


def _why_unused(report: Report, name: str) -> str:
    data = report.data
    if name == data.weights:
        return "It holds the weights of the rows."
    notes = [note for note in data.notes if any(name in part.names for part in found_in(note, Unused))]
    return joined(notes) or ("It gives the order of the rows." if name == data.order else "It is not among the inputs.")
