"""The pages of the formulas: the chosen one, the Pareto front, and where each input enters it."""

import math

from varimp_tui.core.results.report import Report
from varimp_tui.core.results.symbolic import Model, SymbolicReport
from varimp_tui.views.charts.plots import Axis, Plot, Series
from varimp_tui.views.layout.figures import r_squared_column
from varimp_tui.views.layout.tables import BAR
from varimp_tui.views.page import blocks as page
from varimp_tui.views.page.blocks import Block, Blocks, Column, Figure, Folded, Formula, Group, Heading, Table
from varimp_tui.views.result.formula import assessment, equation, model_facts, shown
from varimp_tui.views.result.status import absence

_COMPLEXITY = "Complexity grows with a formula's length, and with how deeply its parts are nested."
# An error this small is rounding, and on a log axis would squeeze every other model against the top.
_EXACT = 1e-12
# Dominated models are drawn up to this multiple of the front's complexity.
_BEYOND = 1.5
_ORIGINS = {"user": "Your formula", "drivers": "Formula of the drivers"}


def chosen_index(symbolic: SymbolicReport) -> int:
    """Where the chosen model stands on the front or, if it is the user's own, the nearest to it."""
    chosen = symbolic.chosen
    gaps = [(model.formula != chosen.formula, abs(model.complexity - chosen.complexity)) for model in symbolic.front]
    return gaps.index(min(gaps)) if gaps else 0


def formula_blocks(report: Report) -> Blocks:
    """The chosen formula and its front; of more than two classes, each one's."""
    searches = report.symbolic.searches if report.symbolic else []
    together = "Each formula tells one class from the rest. Their chances are then scaled to a sum of 1."
    blocks: list[Block] = [together] * (len(searches) > 1)
    for search in searches:
        own = report.for_class(search.label)
        found: Blocks = [
            page.Row([_front_figure(search)]),
            Folded("Every formula on the front", [_front_table(search, _chosen_place(search), 4)]),
            Folded("Where each input enters the front", entry_blocks(own)),
        ]
        blocks += choice_blocks(own)
        blocks += [Folded(f"The search for {search.label}", found)] if len(searches) > 1 else found
    return blocks


def choice_blocks(report: Report, with_front: bool = False, with_warning: bool = False) -> Blocks:
    """The run's formula with all that is known of it, under the front to choose from."""
    if not (symbolic := report.symbolic):
        return [page.muted(absence(report, "symbolic"))]
    chosen, noise = symbolic.chosen, symbolic.chosen.noise
    title = Heading(_ORIGINS.get(symbolic.chosen_by, "Formula"), model_facts(chosen, symbolic.loss))
    formula = assessment(chosen, symbolic.loss)._replace(equations=[equation(report.formula_target, chosen)])
    far = page.warnings([noise.warning] if with_warning and noise and noise.warning else [])
    return [_front_table(symbolic, _chosen_place(symbolic), 5) if with_front else "", Group([title, formula, far])]


def front_chart(report: Report) -> Blocks:
    symbolic = report.symbolic
    return [_front_figure(symbolic) if symbolic and symbolic.front else page.muted(absence(report, "symbolic"))]


def front_blocks(report: Report, cursor: int) -> Blocks:
    """The chart, a list of the models where there is room, and the formula at `cursor`."""
    if not (symbolic := report.symbolic) or not (front := symbolic.front):
        return front_chart(report)

    def told(at: int) -> Block:
        title = f"Formula {at + 1} of {len(front)}" + ", chosen" * (front[at].formula == symbolic.chosen.formula)
        facts = Heading(title, model_facts(front[at], symbolic.loss))
        return Group([facts, Formula([equation(report.formula_target, front[at])])])

    figure = _front_figure(symbolic)._replace(cursor=_point(front[cursor]))
    return [page.Row([figure, _front_table(symbolic, cursor, 3)]), page.Selected(told(cursor), told(len(front) - 1))]


def entry_blocks(report: Report) -> Blocks:
    """Which variables enter at which complexity, and which of the front's models go on to use them."""
    if not (symbolic := report.symbolic) or not (front := symbolic.front):
        return front_chart(report)
    found = {name: model.complexity for model in reversed(front) for name in model.variables}
    if not (entries := dict(sorted((symbolic.entries or found).items(), key=lambda entry: entry[1]))):
        return [page.muted("No formula on the front uses any input.")]
    errors = [min((each.error for each in front if each.complexity <= at), default=1.0) for at in entries.values()]
    uses = ["".join(BAR if name in model.variables else "·" for model in front) for name in entries]
    columns = [
        Column("Input", "name", list(entries)),
        Column("Enters at", "number", [f"{complexity:,}" for complexity in entries.values()]),
        Column("R² there", "number", r_squared_column([1 - error for error in errors]), optional=True),
        Column("Formulas, simple to complex", "marks", uses),
    ]
    return [Table(columns)]


def _chosen_place(symbolic: SymbolicReport) -> int | None:
    formulas = [model.formula for model in symbolic.front]
    return formulas.index(symbolic.chosen.formula) if symbolic.chosen.formula in formulas else None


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


def _front_figure(symbolic: SymbolicReport) -> Figure:
    return Figure("The Pareto front", front_plot(symbolic), "The best formula found at each complexity.")


def _front_table(symbolic: SymbolicReport, marked: int | None, digits: int) -> Table:
    front = symbolic.front
    unseen = [math.nan if model.held_out_error is None else 1 - model.held_out_error for model in front]
    fits = r_squared_column([1 - model.error for model in front])
    columns = [
        Column("N", "number", [str(place + 1) for place in range(len(front))]),
        Column("Complexity", "number", [f"{model.complexity:,}" for model in front], optional=True),
        Column("Rel. R²" if symbolic.loss == "relative" else "R²", "number", fits),
        Column("Unseen R²", "number", r_squared_column(unseen)),
        Column("Formula", "formula", [shown(model, digits) for model in front], least=18, optional=True),
    ]
    return Table(columns, [_COMPLEXITY], marked=marked)
