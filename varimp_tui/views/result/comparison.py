"""Two runs side by side: what was different, and what came of it."""

from typing import Any

import numpy as np
from rich.text import Text

from varimp_tui.core.results.base import Accuracy
from varimp_tui.core.results.decisions import Comparison, Standing
from varimp_tui.core.results.importance import measure
from varimp_tui.core.results.report import Report, headline_measures
from varimp_tui.core.text import listing, visible
from varimp_tui.views.layout.figures import ABSENT, duration, number, percent, r_squared
from varimp_tui.views.layout.lines import Lines, View, less, remainder, stack, titled, window, wrap
from varimp_tui.views.layout.look import Look
from varimp_tui.views.layout.tables import Column, bars, names, table, words
from varimp_tui.views.result.accuracy import class_figures, scored_models
from varimp_tui.views.result.agreement import overlaps
from varimp_tui.views.result.effects import phrases
from varimp_tui.views.result.formula import chosen_lines
from varimp_tui.views.result.importance import joint_ranking, share_of
from varimp_tui.views.result.roles import role_cells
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


def comparison_view(first: Report, second: Report, look: Look) -> View:
    """The settings that differ, each run's errors, drivers and formula, and the rankings that they share."""
    found = comparison_of(first, second)
    differing = [name for name in found.settings if name != "target"]
    facts = [_facts(report, differing) for report in (first, second)]
    labels = list({**facts[0], **facts[1]})
    overview = [
        words("", [Text(label, look.palette.muted) for label in labels]),
        *(
            words(
                visible(f"{letter}  {report.settings.get('name') or report.id}"),
                [told.get(label, ABSENT) for label in labels],
                least=12,
            )
            for letter, report, told in zip("AB", (first, second), facts, strict=True)
        ),
    ]
    shared = [name for name in headline_measures(first) if name in second.importance]

    def draw(width: int, height: int | None) -> Lines:
        drivers = _drivers(first, second, found, width, look)
        head = stack(table(overview, width, look), drivers, _formulas(first, second, width, look))
        room = less(height, head)
        # One ranking with enough rows to read is worth more than two without.
        measures = shared if room is None or room >= 16 else shared[:1]
        each = room // len(measures) - 1 if room and measures else _MOST_ROWS
        return stack(head, *(_rankings(first, second, name, width, each, look) for name in measures))

    return View(look, draw, may_overflow=True)


def _facts(report: Report, settings: list[str]) -> dict[str, str]:
    facts = {"Target": report.data.target, "Table": source_name(report.data.source)}
    facts["Size"] = " · ".join(table_facts(report)[bool(report.data.source) :])
    facts |= {visible(name.replace("_", "-")): _setting(report.settings.get(name)) for name in settings}
    if report.status != "finished":
        facts["Status"] = report.status
    for model in scored_models(report):
        facts[model.title + ", holdout" * (model.rows == "holdout")] = _score(model.accuracy)
    return facts | {"Time": duration(sum(report.seconds.values()))}


def _score(accuracy: Accuracy) -> str:
    if accuracy.auc is None:
        return f"R² {r_squared(accuracy.r2)}  RMSE {number(accuracy.rmse)}"
    return "AUC {}  accuracy {}".format(*class_figures(accuracy))


def _drivers(first: Report, second: Report, found: Comparison, width: int, look: Look) -> Lines:
    """How each acts in each run. Those that differ come first."""
    if not (rows := list(dict.fromkeys([*found.drivers, *first.drivers, *second.drivers]))):
        return [Text("Neither run names a driver.")] if first.outcome and second.outcome else []

    def cell(report: Report, name: str) -> Text:
        said = phrases(report, name)[-1] if name in (report.effects or {}) else _standing(report, name).role
        return Text(visible(said or ABSENT), look.palette.warning if name in found.drivers else "")

    columns = [
        words(letter, [cell(report, name) for name in rows], least=12)
        for letter, report in (("A", first), ("B", second))
    ]
    differing = [visible(name) for name in found.drivers]
    said = f"They differ on {listing(differing)}." if differing else "They agree on the drivers and their directions."
    said = said if first.verdict and second.verdict else "Only one of them has a verdict."
    return [*table([names("Driver", rows), *columns], width, look), *wrap(Text(said), width)]


def _formulas(first: Report, second: Report, width: int, look: Look) -> Lines:
    """A column would cut them off, so one stands above the other."""
    own = {letter: chosen_lines(report, width - 3, look) for letter, report in zip("AB", (first, second), strict=True)}
    lines = [
        Text.assemble(("   " if at else f"{letter}  ", "bold"), line)
        for letter, block in own.items()
        for at, line in enumerate(block or [Text(ABSENT)])
    ]
    return [Text("Formula", look.palette.muted), *lines] if any(own.values()) else []


def _setting(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(str, value)) or "default"
    return "default" if value is None else str(value)


def _rankings(first: Report, second: Report, name: str, width: int, height: int, look: Look) -> Lines:
    rankings, drivers = (first.importance[name], second.importance[name]), {*first.drivers, *second.drivers}
    inputs = dict.fromkeys([*joint_ranking(first, [name]), *joint_ranking(second, [name])])
    order = sorted(inputs, key=lambda row: (row not in drivers, -max(share_of(scores, row) for scores in rankings)))
    shares = np.array([[share_of(scores, row) for row in order] for scores in rankings])
    shown = window(len(order), max(2, height - 2))
    rows = order[: shown.stop]
    columns: list[Column] = [names("Input", rows)]
    colors = (look.palette.primary, look.palette.secondary)
    for letter, report, scores, own, color in zip("AB", (first, second), rankings, shares, colors, strict=True):
        if report.verdict:
            columns.append(words("", role_cells(report, rows, look, None if width >= 76 else "")))
        labels = [percent(scores[row].share) if row in scores else ABSENT for row in rows]
        columns.append(bars(letter, own[: shown.stop].tolist(), labels, color, shares.max(initial=0)))
    title = titled(measure(name).title, f"the shares overlap by {percent(overlaps(shares)[0, 1], 0)}", look)
    return [title, *table(columns, width, look), *remainder(len(order), shown, look)]
