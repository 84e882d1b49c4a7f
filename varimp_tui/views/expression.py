"""One formula from every side: as mathematics, as a tree, under the four measures, and against the data."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from rich.text import Text

from varimp_tui.core.arrays import Array
from varimp_tui.core.results.importance import Importance, measure, ranking
from varimp_tui.core.text import count, visible
from varimp_tui.data.dataset import Dataset
from varimp_tui.expression.behaviour import Fit, bounds, contributions, ranges_of, response, sample_of
from varimp_tui.expression.editing import Step
from varimp_tui.expression.error_functions import error_function
from varimp_tui.expression.typeset import typeset
from varimp_tui.syntax.operators import OPERATORS
from varimp_tui.syntax.printing import leaf_text, to_text
from varimp_tui.syntax.tree import Apply, Expression, complexity, size
from varimp_tui.views.charts.plots import Axis, Plot, Series
from varimp_tui.views.charts.terminal import HEIGHT, chart
from varimp_tui.views.layout import tables
from varimp_tui.views.layout.figures import fixed, number, percent, r_squared
from varimp_tui.views.layout.formulas import formula_text
from varimp_tui.views.layout.lines import GUTTER, Lines, View, beside, flow, less, message, shorten, stack, titled, wrap
from varimp_tui.views.layout.look import Look
from varimp_tui.views.result.classes import calibration_plot
from varimp_tui.views.result.fit import predicted_plot
from varimp_tui.views.result.importance import meanings

# The thesis's four and, where there is room, Derive free of units; each with its colour.
_MEASURES = {
    "formula.derive": "primary",
    "formula.mean": "secondary",
    "formula.eliminate": "warning",
    "formula.shuffle": "success",
    "formula.derive-scaled": "accent",
}
_MOST_TREE_LINES = 400
# Deeper branches are not indented further, or a long sum would leave no room for its first terms.
_MOST_INDENT = 33


def mathematics_view(tree: Expression, look: Look) -> View:
    def draw(width: int, height: int | None) -> Lines:
        return [Text(f"  {line}") for line in typeset(tree, width - 2, look.ascii).split("\n")]

    return View(look, draw)


def facts_view(tree: Expression, fit: Fit | None, look: Look, before: Fit | None = None) -> View:
    """Complexity and error on one line, with the error `before` the last change if that differs."""
    muted = look.palette.muted
    facts = [
        Text.assemble(("complexity ", muted), f"{complexity(tree):,}"),
        Text.assemble(("size ", muted), f"{size(tree):,}"),
    ]
    if fit:
        rmse = Text.assemble(("RMSE ", muted), (number(fit.errors["rmse"]), "bold"))
        if before and number(before.errors["rmse"]) != number(fit.errors["rmse"]):
            better = fit.errors["rmse"] < before.errors["rmse"]
            change = f" {'↓' if better else '↑'} from {number(before.errors['rmse'])}"
            rmse.append(change, look.palette.success if better else look.palette.warning)
        facts += [rmse, Text.assemble(("R² ", muted), (r_squared(1 - fit.errors["r2"]), "bold"))]
        if (rescaled := r_squared(1 - fit.errors["correlation"])) != r_squared(1 - fit.errors["r2"]):
            facts.append(Text.assemble(("R² if rescaled ", muted), (rescaled, "bold")))
        if fit.undefined:
            facts.append(Text(f"undefined on {count(fit.undefined, 'row')}", look.palette.warning))
    return View(look, lambda width, height: flow(facts, width))


def choices_view(key: str, options: Sequence[str], current: int | None, look: Look) -> View:
    """One line: the key that steps through the options, and as many as fit, with the current one in brackets."""

    def draw(width: int, height: int | None) -> Lines:
        entries = [
            Text(f"[{name}]", f"bold {look.palette.accent}") if index == current else Text(f" {name} ")
            for index, name in enumerate(shorten(option, width // 2) for option in options)
        ]
        lead = Text(f"{key} ▸ " if options else "", look.palette.muted)
        room, first = width - lead.cell_len - 1, current or 0
        while first and sum(entry.cell_len for entry in entries[first - 1 : (current or 0) + 1]) <= room:
            first -= 1
        return [Text.assemble(lead, *entries[first : first + width])]

    return View(look, draw)


def steps_view(steps: Sequence[Step], look: Look) -> View:
    """What was done to the formula, the latest first."""
    steps = steps[::-1]
    columns = [
        tables.names("Step", [step.title for step in steps]),
        tables.numbers("Complexity", [f"{complexity(step.tree):,}" for step in steps], optional=True),
    ]
    if any(step.fit for step in steps):
        columns.append(
            tables.numbers("RMSE", [number(step.fit.errors["rmse"] if step.fit else None) for step in steps])
        )
    columns.append(
        tables.words("Formula", [formula_text(visible(to_text(step.tree, 4)), look) for step in steps], least=20)
    )
    return View(look, lambda width, height: tables.table(columns, width, look, cursor=0))


def tree_view(tree: Expression, data: Dataset | None, look: Look) -> View:
    """A line for each node. With data, beside it is the R² lost when its subtree is held at its mean."""
    nodes = size(tree)
    branches = [line for line, _ in zip(_branches(tree, look), range(_MOST_TREE_LINES), strict=False)]
    columns = [tables.words("Tree", branches, least=48)]
    if data:
        lost = contributions(tree, data)[: len(branches)]
        labels = ["" if value is None else fixed(value, 3) if abs(value) < 100 else number(value) for value in lost]
        values = [value or 0.0 for value in lost]
        columns.append(tables.bars("R² lost if held at its mean", values, labels, look.palette.secondary, most=40))
    rest = [Text(f"and {count(nodes - len(branches), 'more node')}", look.palette.muted)] * (nodes > len(branches))
    return View(look, lambda width, height: tables.table(columns, width, look) + rest)


def _branches(tree: Expression, look: Look) -> Iterator[Text]:
    straight, fork, corner = ("|  ", "|- ", "`- ") if look.ascii else ("│  ", "├─ ", "└─ ")
    pending = [(tree, "", "")]
    while pending:
        node, stem, joint = pending.pop()
        guide = (stem if len(stem) <= _MOST_INDENT else "…" + stem[1 - _MOST_INDENT :]) + joint
        if not isinstance(node, Apply):
            yield Text.assemble((guide, look.palette.faint), formula_text(visible(leaf_text(node, 6)), look))
            continue
        operator = OPERATORS[node.operator]
        yield Text.assemble((guide, look.palette.faint), (operator.symbol or operator.name, "bold"))
        stem += {"": "", fork: straight, corner: "   "}[joint]
        pending += zip(reversed(node.operands), [stem, stem], [corner, fork], strict=False)


def measures_view(measures: Mapping[str, Importance], names: Sequence[str], error: str, look: Look) -> View:
    """The shares of these variables under the four measures, on one scale."""
    if not names:
        return message("The formula has no variable to measure.", look)
    order = ranking({name: measures["formula.shuffle"][name] for name in names})
    top = max(measures[key][name].share for key in _MEASURES for name in names)
    columns = [tables.names("", order, least=20)]
    for key, color in _MEASURES.items():
        shares = [measures[key][name].share for name in order]
        labels = [percent(share).rjust(6) for share in shares]
        column = tables.bars(measure(key).title, shares, labels, getattr(look.palette, color), top, most=30)
        columns.append(replace(column, short_title=measure(key).title.partition(" ")[2]))
    columns[-1] = replace(columns[-1], optional=True)
    heading = titled("Measures", f"shares of the total, under {error_function(error).title}", look)
    is_negative = any(measures[key][name].score < 0 for key in _MEASURES for name in names)
    notes = (
        meanings(list(_MEASURES)) + ["A change that lowers the error counts as 0. Try refitting first."] * is_negative
    )

    def draw(width: int, height: int | None) -> Lines:
        key = [line for note in notes for line in wrap(Text(note, look.palette.muted), width)]
        return stack([heading, *tables.table(columns, width, look)], key)

    return View(look, draw)


def fit_view(tree: Expression, fit: Fit, data: Dataset, look: Look) -> View:
    """Predicted against observed, or calibration; and what interval arithmetic says of the places between the rows."""
    if fit.undefined == data.rows:
        return message("The formula is undefined on every row.", look)
    if data.classes:
        accuracy = data.response.accuracy(np.column_stack([1 - fit.predicted, fit.predicted]), in_detail=True)
        cloud = chart(calibration_plot(accuracy, data.classes[1], "symbolic"), look)
    else:
        cloud = chart(predicted_plot(data, _drawable(fit.predicted), "symbolic"), look)
    if span := bounds(tree, ranges_of(data)):
        words = f"Within the inputs' ranges it stays between {number(span.low)} and {number(span.high)}."
    else:
        words = "Within the inputs' ranges it may have a pole or be undefined."
    note = Text(words, look.palette.muted if span else look.palette.warning)
    return View(look, lambda width, height: [*cloud.lines(width, less(height, 1)), note])


def response_view(tree: Expression, data: Dataset, name: str, look: Look, is_slope: bool = False) -> View:
    """The formula along one input and, since importance is local (§2.1), its slope there; or only what `is_slope`."""
    along, rows, position = response(tree, data, name), sample_of(data), data.names.index(name)
    levels = data.inputs[position].levels
    axis = Axis(name, levels=levels)
    series = [
        Series(rows.x[:, position], rows.y, "cloud", "faint", "rows"),
        Series(
            along.grid,
            _drawable(data.response.expected(along.values)),
            "points" if levels else "line",
            "secondary",
            "formula",
        ),
    ]
    left = chart(Plot(series, axis, Axis(f"Probability of {data.classes[1]}" if data.classes else data.target)), look)
    right = None
    if is_slope:
        left = chart(Plot([replace(series[1], y=_drawable(along.values), label="")], axis, Axis("derivative")), look)
    elif along.slopes is not None:
        slopes = Series(along.grid, _drawable(along.slopes), "linked" if levels else "line", "accent")
        right = chart(Plot([slopes], axis, Axis("local derivative" + " of the log-odds" * bool(data.classes))), look)

    def draw(width: int, height: int | None) -> Lines:
        heading = titled(f"Along {shorten(name, width // 3)}", "other inputs at their median or commonest level", look)
        room, half = less(height, 1) or HEIGHT, (width - GUTTER) // 2
        if right is None:
            return [heading, *left.lines(width, room)]
        return [heading, *beside(left.lines(half, room), right.lines(half, room), half)]

    return View(look, draw)


def _drawable(values: Array) -> Array:
    """An axis cannot span the whole range of a float."""
    return np.clip(values, -1e300, 1e300)
