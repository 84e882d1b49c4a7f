"""Two runs side by side: what was different, and what came of it."""

from typing import Any

import numpy as np

from varimp_tui.core.results.decisions import Comparison, Standing
from varimp_tui.core.results.importance import measure
from varimp_tui.core.results.report import Report, headline_measures
from varimp_tui.core.text import listing
from varimp_tui.views.layout.figures import ABSENT, duration, percent
from varimp_tui.views.page import blocks as page
from varimp_tui.views.page.blocks import Block, Blocks, Cell, Column, Group, Table
from varimp_tui.views.result.accuracy import score_text, scored_models
from varimp_tui.views.result.agreement import overlaps
from varimp_tui.views.result.effects import phrases
from varimp_tui.views.result.formula import chosen_equations
from varimp_tui.views.result.importance import joint_ranking, share_of
from varimp_tui.views.result.roles import by_role, role_cell, role_column
from varimp_tui.views.result.status import source_name, table_facts

_MOST_ROWS = 25


def comparison_of(first: Report, second: Report) -> Comparison:
    reports = first, second
    settings = {name: [each.settings.get(name) for each in reports] for name in first.settings | second.settings}
    drivers = {
        name: [_standing(each, name) for each in reports]
        for name in (*first.drivers, *second.drivers)
        if first.verdict and second.verdict
    }
    scores = dict[str, list[float | None]]()
    for at, report in enumerate(reports):
        for model in (model for model in scored_models(report) if model.rows != "holdout"):
            for figure in "r2", "rmse":
                scores.setdefault(f"{model.method}.{figure}", [None, None])[at] = getattr(model.accuracy, figure)
    return Comparison(
        runs=[first.id, second.id],
        settings={name: pair for name, pair in settings.items() if pair[0] != pair[1] and name != "name"},
        drivers={name: [a, b] for name, (a, b) in drivers.items() if (a.role, a.direction) != (b.role, b.direction)},
        scores=scores,
    )


def _standing(report: Report, name: str) -> Standing:
    judgement, effect = (report.verdict or {}).get(name), (report.effects or {}).get(name)
    return Standing(
        role=judgement and judgement.role, direction=effect and effect.direction, size=effect and effect.size
    )


def comparison_blocks(first: Report, second: Report) -> Blocks:
    """The settings that differ, each run's errors, drivers and formula, and the rankings that they share."""
    found = comparison_of(first, second)
    differing = [name for name in found.settings if name != "target"]
    facts = [_facts(report, differing) for report in (first, second)]
    labels = list({**facts[0], **facts[1]})
    overview, formulas = [Column("", "word", [Cell(label, "muted") for label in labels])], []
    for letter, report, told in zip("AB", (first, second), facts, strict=True):
        title = f"{letter}  {report.settings.get('name') or report.id}"
        overview.append(Column(title, "word", [told.get(label, ABSENT) for label in labels], least=12))
        if equations := chosen_equations(report):
            formulas.append(page.Labelled(f"Formula {letter}", [page.Formula(equations)]))
    rankings = [_rankings(first, second, name) for name in headline_measures(first) if name in second.importance]
    roles = {**by_role(first), **by_role(second)} if rankings else {}
    marks = page.Key([*map(role_cell, roles)])
    return [Table(overview), _drivers(first, second, found), Group(formulas), *rankings, marks]


def _facts(report: Report, settings: list[str]) -> dict[str, str]:
    facts = {"Target": report.data.target, "Table": source_name(report.data.source)}
    facts["Size"] = " · ".join(table_facts(report)[bool(report.data.source) :])
    facts |= {name.replace("_", "-"): _setting(report.settings.get(name)) for name in settings}
    if report.status != "finished":
        facts["Status"] = report.status
    for model in scored_models(report):
        facts[model.title + ", holdout" * (model.rows == "holdout")] = score_text(model.accuracy)
    return facts | {"Time": duration(sum(report.seconds.values()))}


def _drivers(first: Report, second: Report, found: Comparison) -> Block:
    """How each acts in each run. Those that differ come first."""
    if not (rows := list(dict.fromkeys([*found.drivers, *first.drivers, *second.drivers]))):
        return "Neither run names a driver." if first.outcome and second.outcome else ""

    def cell(report: Report, name: str) -> Cell:
        said = _standing(report, name).role or ABSENT
        if name in (report.effects or {}):
            said = next((each for each in phrases(report, name) if len(each) <= 30), phrases(report, name)[-1])
        return Cell(said, "warning" * (name in found.drivers))

    runs = {"A": first, "B": second}.items()
    columns = [Column(letter, "word", [cell(report, name) for name in rows], least=12) for letter, report in runs]
    differing = listing(list(found.drivers))
    said = f"They differ on {differing}." if differing else "They agree on the drivers and their directions."
    said = said if first.verdict and second.verdict else "Only one of them has a verdict."
    return Group([Table([Column("Driver", "name", rows), *columns]), said])


def _setting(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(str, value)) or "default"
    return "default" if value is None else str(value)


def _rankings(first: Report, second: Report, name: str) -> Block:
    rankings, drivers = (first.importance[name], second.importance[name]), {*first.drivers, *second.drivers}
    inputs = dict.fromkeys([*joint_ranking(first, [name]), *joint_ranking(second, [name])])
    order = sorted(inputs, key=lambda row: (row not in drivers, -max(share_of(scores, row) for scores in rankings)))
    shares = np.array([[share_of(scores, row) for row in order] for scores in rankings])
    columns = [Column("Input", "name", order)]
    for at, (letter, report, color) in enumerate([("A", first, "primary"), ("B", second, "secondary")]):
        labels = [percent(rankings[at][row].share) if row in rankings[at] else ABSENT for row in order]
        columns += [role_column(report, order)] * bool(report.verdict)
        columns.append(Column(letter, "bar", page.bar_cells(labels, shares[at].tolist(), shares.max(initial=0)), color))
    title = page.Heading(measure(name).title, f"the shares overlap by {percent(overlaps(shares)[0, 1], 0)}")
    return Group([title, Table(columns, first=_MOST_ROWS)])
