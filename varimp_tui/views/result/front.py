"""The Pareto front: its models' errors against their complexity, and where each variable enters."""

import math

from rich.text import Text

from varimp_tui.core.results.report import Report
from varimp_tui.core.results.symbolic import Model, SymbolicReport
from varimp_tui.views.charts.plots import Axis, Plot, Series
from varimp_tui.views.charts.terminal import chart, chart_with_table
from varimp_tui.views.layout.figures import r_squared_column
from varimp_tui.views.layout.lines import (
    Lines,
    View,
    less,
    message,
    remainder,
    stack,
    titled,
    warning_lines,
    window,
    wrap,
)
from varimp_tui.views.layout.look import Look
from varimp_tui.views.layout.tables import Column, names, numbers, table, words
from varimp_tui.views.result.formula import (
    assessment_lines,
    formula_lines,
    formula_text,
    formula_title,
    model_facts,
    shown,
)
from varimp_tui.views.result.status import absence

# An error this small is rounding, and on a log axis would squeeze every other model against the top.
_EXACT = 1e-12
# Dominated models are drawn up to this multiple of the front's complexity.
_BEYOND = 1.5


def chosen_index(symbolic: SymbolicReport) -> int:
    """Where the chosen model stands on the front or, if it is the user's own, the nearest to it."""
    chosen = symbolic.chosen
    gaps = [(model.formula != chosen.formula, abs(model.complexity - chosen.complexity)) for model in symbolic.front]
    return gaps.index(min(gaps)) if gaps else 0


def _point(model: Model) -> tuple[float, float]:
    return model.complexity, 0.0 if model.error < _EXACT else model.error


def front_plot(symbolic: SymbolicReport) -> Plot:
    points, chosen = [_point(model) for model in symbolic.front], _point(symbolic.chosen)
    behind = [(size, 0.0 if error < _EXACT else error) for size, error in symbolic.dominated]
    behind = [point for point in behind if point[0] <= _BEYOND * max(x for x, _ in [*points, chosen])]
    series = [
        *[Series([x for x, _ in behind], [y for _, y in behind], "cloud", "muted", "dominated")] * bool(behind),
        Series([x for x, _ in points], [y for _, y in points], "linked", "secondary"),
        Series([chosen[0]], [chosen[1]], "points", "success", "chosen"),
    ]
    return Plot(series, Axis("Complexity", whole=True), Axis("Error (1 − R²)", log=True))


def front_chart(report: Report, look: Look, cursor: int | None = None) -> View:
    """The chart alone. `cursor` is a position in `report.symbolic.front`."""
    if not report.symbolic or not report.symbolic.front:
        return message(absence(report, "symbolic"), look)
    return chart(front_plot(report.symbolic), look, None if cursor is None else _point(report.symbolic.front[cursor]))


def held_out_column(front: list[Model]) -> list[str]:
    return r_squared_column([math.nan if model.held_out_error is None else 1 - model.held_out_error for model in front])


def _listed(symbolic: SymbolicReport, look: Look, at: int | None, digits: int = 3) -> View:
    front = symbolic.front
    fits, held_out = r_squared_column([1 - model.error for model in front]), held_out_column(front)

    def draw(width: int, height: int | None) -> Lines:
        places = window(len(front), less(height, 1), at)
        models = front[places.start : places.stop]
        formulas = [formula_text(shown(model, digits), look) for model in models]
        columns = [
            numbers("N", [str(place + 1) for place in places]),
            numbers("Complexity", [f"{model.complexity:,}" for model in models], optional=True),
            numbers("Rel. R²" if symbolic.loss == "relative" else "R²", fits[places.start : places.stop]),
            numbers("Held out", held_out[places.start : places.stop]),
            words("Formula", formulas, least=18, optional=True),
        ]
        cursor = None if at is None else at - places.start
        return table(columns, width, look, cursor) + remainder(len(front), places, look)

    return View(look, draw)


def choice_view(report: Report, look: Look, with_front: bool = False) -> View:
    """The run's formula with all that is known of it, under the front to choose from."""
    symbolic = report.symbolic
    if not symbolic:
        return message(absence(report, "symbolic"), look)
    chosen, at = symbolic.chosen, chosen_index(symbolic)
    listed = _listed(symbolic, look, at if symbolic.front[at].formula == chosen.formula else None, digits=5)

    def draw(width: int, height: int | None) -> Lines:
        title = titled(formula_title(symbolic), model_facts(chosen, symbolic.loss), look)
        formula = [*wrap(title, width), *formula_lines(report.formula_target, chosen, width, look)]
        formula += assessment_lines(chosen, symbolic.loss, width, look)
        formula += warning_lines([chosen.noise.warning] if chosen.noise and chosen.noise.warning else [], width, look)
        return stack(listed.lines(width) if with_front else [], formula)

    return View(look, draw)


def front_view(report: Report, look: Look, cursor: int | None = None) -> View:
    """The chart, a list of the models where there is room, and the formula at `cursor`; by default the chosen one."""
    symbolic = report.symbolic
    if not symbolic or not symbolic.front:
        return message(absence(report, "symbolic"), look)
    front, chosen = symbolic.front, chosen_index(symbolic)
    at = chosen if cursor is None else cursor

    def draw(width: int, height: int | None) -> Lines:
        # The longest formula sets the room for all, so the chart keeps still as the cursor moves.
        room = height and min(max(1, height // 4), len(formula_lines(report.formula_target, front[-1], width, look)))
        formula = formula_lines(report.formula_target, front[at], width, look, room)
        is_chosen = front[at].formula == symbolic.chosen.formula
        title = titled(
            f"Formula {at + 1} of {len(front)}{', chosen' * is_chosen}", model_facts(front[at], symbolic.loss), look
        )
        both = chart_with_table(front_chart(report, look, at), _listed(symbolic, look, at), look)
        titles = wrap(title, width)
        above = both.lines(width, less(height, room or 1, 2 + (symbolic.loss == "relative" and width < 110)))
        return [*above, Text(), *titles, *formula]

    return View(look, draw)


def entry_order(symbolic: SymbolicReport) -> dict[str, int]:
    """The complexity at which each variable first appears on the front, earliest first."""
    found = {name: model.complexity for model in reversed(symbolic.front) for name in model.variables}
    return dict(sorted((symbolic.entries or found).items(), key=lambda entry: entry[1]))


def entries_view(report: Report, look: Look) -> View:
    """Which variables enter at which complexity, and which of the front's models go on to use them."""
    symbolic = report.symbolic
    if not symbolic or not symbolic.front:
        return message(absence(report, "symbolic"), look)
    front, entries = symbolic.front, entry_order(symbolic)
    if not entries:
        return message("No formula on the front uses any input.", look)

    def draw(width: int, height: int | None) -> Lines:
        shown = window(len(entries), less(height, 1))
        rows = list(entries)[: shown.stop]

        def presence(room: int) -> list[Text]:
            cell = min(3, max(1, room // len(front)))
            columns = min(len(front), room)
            models = [front[round(step * (len(front) - 1) / max(1, columns - 1))] for step in range(columns)]
            used, unused = ("▇" * cell, look.palette.secondary), ("·".center(cell), look.palette.faint)
            return [Text.assemble(*(used if name in model.variables else unused for model in models)) for name in rows]

        fits = [
            min((model.error for model in front if model.complexity <= entries[name]), default=1.0) for name in rows
        ]
        title = "Formulas, simple to complex"
        columns = [
            names("Input", rows),
            numbers("Enters at", [f"{entries[name]:,}" for name in rows]),
            numbers("R² there", r_squared_column([1 - error for error in fits]), optional=True),
            Column(title, presence, len(title), max(len(title), 3 * len(front))),
        ]
        return table(columns, width, look) + remainder(len(entries), shown, look)

    return View(look, draw)
