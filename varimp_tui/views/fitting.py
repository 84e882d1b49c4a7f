"""A fit of named constants: their table, and the curve and its residuals over the rows."""

import math
from collections.abc import Callable, Iterator
from itertools import cycle

import numpy as np
from rich.text import Text

from varimp_tui.core.arrays import Array
from varimp_tui.core.results.fit import FitReport, FittedConstant
from varimp_tui.core.text import count, listing, visible
from varimp_tui.expression.evaluation import evaluate
from varimp_tui.expression.fitting.named import NamedFit, Part, expected
from varimp_tui.syntax.printing import leaf_text, number_text
from varimp_tui.syntax.tree import Variable
from varimp_tui.views.charts.plots import LINE_COLORS, Axis, Plot, Series
from varimp_tui.views.charts.terminal import chart
from varimp_tui.views.layout import tables
from varimp_tui.views.layout.figures import ABSENT, brief, number, p_value, r_squared
from varimp_tui.views.layout.formulas import formula_text
from varimp_tui.views.layout.lines import GUTTER, Lines, View, beside, bullets, flow, less, stack, warning_lines, wrap
from varimp_tui.views.layout.look import Look

# Up to so many rows are drawn as large marks.
_FEW_ROWS, _GRID = 40, 300
_HEIGHT, _LEAST_HEIGHT = 14, 9


def fitting_view(found: NamedFit, look: Look, with_formula: bool = True) -> View:
    """The charts take the height that the figures leave, and are scrolled to if that is too little."""
    summary, charts = summary_view(found.report, look, with_formula=with_formula), _rows_view(found, look)

    def draw(width: int, height: int | None) -> Lines:
        figures = summary.lines(width)
        return stack(figures, charts.lines(width, max(less(height, figures, 1) or _HEIGHT, _LEAST_HEIGHT)))

    return View(look, draw, may_overflow=True)


def summary_view(
    report: FitReport,
    look: Look,
    spell: Callable[[str], str] = str,
    with_notes: bool = False,
    with_formula: bool = True,
) -> View:
    def draw(width: int, height: int | None) -> Lines:
        of_class = f"{report.gives} of {report.target} = {report.positive}: " if report.positive else ""
        lead = Text(visible(of_class or f"{report.target} = "), "bold")
        heading = wrap(Text.assemble(lead, formula_text(visible(report.formula), look)), width) * (
            with_formula or bool(of_class)
        )
        constants = _groups(report, width, look) if report.groups else _constants(report, width, look)
        notes = bullets([*map(spell, report.notes)] * with_notes, look).lines(width)
        warnings = warning_lines(map(spell, report.warnings), width, look)
        return stack(heading + flow(_facts(report, look), width), constants, warnings + notes)

    return View(look, draw)


def _facts(report: FitReport, look: Look) -> Iterator[Text]:
    muted = look.palette.muted
    yield Text("converged", look.palette.success) if report.converged else Text("did not converge", look.palette.error)
    yield Text(count(report.rows, "row") + f", {report.left_out:,} left out" * bool(report.left_out))
    share = "R²" + " of relative errors" * (report.loss == "relative")
    for title, figure in ("RMSE", number(report.rmse)), (share, r_squared(report.r2)), ("RSS", number(report.rss, 5)):
        yield Text.assemble((f"{title} ", muted), figure)
    if report.loss != "squared":
        yield Text.assemble(("loss ", muted), report.loss)


def _rounded(value: float, constant: FittedConstant) -> str:
    """To the second digit of its error, so that an origin in Unix time keeps the digits that matter."""
    if not (0 < constant.error < math.inf and value and math.isfinite(value)):
        return number_text(value, 9 if constant.error else 12) if math.isfinite(value) else ABSENT
    digits = min(max(2 + math.floor(math.log10(abs(value))) - math.floor(math.log10(constant.error)), 2), 12)
    if digits == 12 or 1e7 <= abs(value) < 10.0 ** (digits + 1):
        return number_text(value, digits)
    return number(value, digits).replace(",", "")


def _constants(report: FitReport, width: int, look: Look) -> Lines:
    constants = report.constants.values()
    intervals = [
        f"{_rounded(each.low, each)} to {_rounded(each.high, each)}" if each.error >= 0 else ABSENT
        for each in constants
    ]
    columns = [
        tables.names("Constant", list(report.constants)),
        tables.numbers("Value", [Text(_rounded(each.value, each), "bold") for each in constants]),
        tables.numbers("Std. error", [number(each.error, 2) for each in constants]),
        tables.words(f"{brief(100 * report.interval, 5)}% interval", intervals, optional=True),
    ]
    return tables.table(columns, width, look)


def _groups(report: FitReport, width: int, look: Look) -> Lines:
    """A line for each group. Constants that do not fit beside the others go on in a further table."""
    assert report.groups and report.group_fits and report.p
    lines, sizes = [*report.groups.values(), report.constants], [fit.rows for fit in report.group_fits.values()]
    labels = tables.names(visible(report.by or ""), [*report.groups, "(all rows)", "p of a difference"])
    blocks = [[labels, tables.numbers("Rows", [*(f"{size:,}" for size in (*sizes, report.rows)), ""])]]
    for name, chance in report.p.items():
        cells = [f"{_rounded(line[name].value, line[name])} ± {number(line[name].error, 2)}" for line in lines]
        verdict = Text(p_value(chance), "bold" if name in (report.differ or ()) else look.palette.muted)
        column = tables.numbers(visible(name), [*cells, verdict])
        if tables.least_width([*blocks[-1], column]) > width:
            blocks.append([labels])
        blocks[-1].append(column)
    return stack(*(tables.table(block, width, look) for block in blocks), wrap(Text(_differences(report)), width))


def _differences(report: FitReport) -> str:
    differ = report.differ or []
    others, pooled = [name for name in report.constants if name not in differ], number(report.pooled_rss, 5)
    said = f"{listing(differ, 10)} differ{'s' * (len(differ) == 1)} by {report.by}. " * bool(differ)
    said += f"The rows show no difference in {listing(others, 10)}. " * bool(others)
    return visible(f"{said}One curve for all would have an RSS of {pooled}, against {number(report.rss, 5)}.")


def _rows_view(found: NamedFit, look: Look) -> View:
    """The fit beside its residuals."""
    curve, residuals = (chart(plot, look) for plot in _plots(found))

    def draw(width: int, height: int | None) -> Lines:
        left = (width - GUTTER) * 4 // 7
        return beside(curve.lines(left, height), residuals.lines(width - GUTTER - left, height), left)

    return View(look, draw)


def _plots(found: NamedFit) -> tuple[Plot, Plot]:
    """Along the one input that moves within the groups; with several, along the fitted value."""
    data, report = found.data, found.report
    moving = [at for at, x in enumerate(data.x.T) if any(np.ptp(x[part.rows]) for part in found.parts)]
    along = moving[0] if len(moving) == 1 and not data.inputs[moving[0]].levels else None
    x = found.predicted if along is None else data.x[:, along]
    title = "fitted" if along is None else leaf_text(Variable(data.names[along], data.inputs[along].delay))
    across, loss = Axis(title, log=_is_skewed(x)), found.parts[0].fit.objective.loss
    is_relative = report.loss == "relative"
    misses = loss.scaled(data.y) - loss.scaled(found.predicted) if is_relative else data.y - found.predicted
    ends = np.array([x.min(), x.max()])
    lines, marks, residuals = list[Series](), list[Series](), [Series(ends, np.zeros(2), "line", "faint")]
    for part, color in zip(found.parts, cycle(LINE_COLORS)):
        label = part.label * (len(found.parts) <= len(LINE_COLORS))
        for series, y, name in (marks, data.y, label), (residuals, misses, ""):
            is_few = data.rows <= _FEW_ROWS or bool(label and data.rows <= 2 * _FEW_ROWS)
            series.append(Series(x[part.rows], y[part.rows], "points" if is_few else "cloud", color, name))
        if along is not None:
            lines.append(Series(*_curve(found, part, along, across.log), "line", color if report.by else "secondary"))
    lines = lines or [Series(ends, ends, "line", "secondary")]
    up = Axis(report.target, log=across.log and _is_skewed(data.y))
    # Marks are drawn over a line, but a dense cloud would hide it.
    curve = Plot([*lines, *marks] if marks[0].shape == "points" else [*marks, *lines], across, up)
    return curve, Plot(residuals, across, Axis("relative residual" if is_relative else "residual"))


def _curve(found: NamedFit, part: Part, along: int, is_log: bool) -> tuple[Array, Array]:
    """It breaks off where it leaves the rows far behind, as at a pole."""
    data = found.data
    own, x = data.x[part.rows, along], np.tile(data.x[part.rows[0]], (_GRID, 1))
    x[:, along] = (np.geomspace if is_log else np.linspace)(own.min(), own.max(), _GRID)
    y = expected(evaluate(found.form.filled(part.fit.values), x, data.inputs), found.report.gives)
    low, high = (end(np.append(data.y, found.predicted)) for end in (np.min, np.max))
    return x[:, along], np.where(np.abs(y - (low / 2 + high / 2)) <= high - low, y, np.nan)


def _is_skewed(values: Array) -> bool:
    """Whether half the rows would crowd into the first twentieth of a plain axis."""
    return bool(values.min() > 0 and np.median(values) < values.max() / 20)
