"""A run's formulas, for reading: rounded, and with what is known of their form, their constants and their errors."""

import math
from datetime import datetime, timedelta

from varimp_tui.core.errors import FormulaError
from varimp_tui.core.results.report import Report
from varimp_tui.core.results.symbolic import USUAL_DIGITS, Estimate, KnownShape, Model
from varimp_tui.core.text import count, visible
from varimp_tui.syntax.parser import parse
from varimp_tui.syntax.printing import number_text, to_text
from varimp_tui.views.layout.figures import brief, decimals_of, fixed, number, r_squared, scientific
from varimp_tui.views.page.blocks import Equation, Formula, Paragraph

# More constants than this are not worth naming, and more levels leave no room for errors.
_MOST_NAMED, _LEVELS_WITH_ERRORS = 6, 4
# In a terminal. Reports and JSON list them all.
_LEVELS_LISTED = 30
# In days since 1970, about the years 1000 and 3000.
_FIRST_DAY, _LAST_DAY = -354_000, 376_000


def rounded(formula: str, digits: int = 4) -> str:
    """One safe line. A formula that this release cannot read is shown as it was stored."""
    try:
        return visible(to_text(parse(formula), digits))
    except FormulaError:
        return visible(formula)


def form_of(model: Model) -> str:
    """With a name for each constant that differs by level."""
    return model.shape.form if model.shape and model.shape.by else model.formula


def shown(model: Model, digits: int = USUAL_DIGITS) -> str:
    """One safe line, with more digits if it would predict otherwise without them."""
    return rounded(form_of(model), max(digits, model.digits or 0))


def level_sentences(model: Model, most: float = math.inf) -> list[str]:
    """The values of each constant that differs by level; of more than `most` levels, only their range."""
    if not (shape := model.shape) or not shape.levels:
        return []
    if len(shape.levels) > most:
        spreads = ((each.name, sorted(value.value for value in each.values)) for each in shape.constants)
        return [
            visible(
                f"{name} by {shape.by}: {len(own)} values, from {number_text(own[0], 4)} to {number_text(own[-1], 4)}"
            )
            for name, own in spreads
            if len(own) > 1
        ]
    text = estimate_text if len(shape.levels) <= _LEVELS_WITH_ERRORS else lambda each: number_text(each.value, 8)
    return [
        visible(
            f"{name} by {shape.by}: "
            + ", ".join(f"{level} {text(each)}" for level, each in zip(shape.levels, values, strict=True))
        )
        for name, values in ((constant.name, constant.values) for constant in shape.constants)
        if len(values) > 1
    ]


def date_sentences(model: Model) -> list[str]:
    """Which dates its numbers stand for."""
    return [
        visible(f"{name} is in days: " + ", ".join(f"{number_text(day, 12)} is {_date_text(day)}" for day in days))
        for name, days in (model.dates or {}).items()
        if all(_FIRST_DAY < day < _LAST_DAY for day in days)
    ]


def _date_text(day: float) -> str:
    moment = datetime(1970, 1, 1) + timedelta(seconds=round(day * 86_400))
    return moment.isoformat(" ").removesuffix(" 00:00:00").removesuffix(":00")


def shape_sentence(shape: KnownShape, variables: list[str], is_exact: bool = False) -> str:
    """Its name, and its constants by theirs; empty for a form that has none."""
    if not shape.title:
        return ""
    shared = [(each.name, each.values[0]) for each in shape.constants if len(each.values) == 1]
    told = [f"{name} = {number_text(each.value, 8) if is_exact else estimate_text(each)}" for name, each in shared]
    said = f"The form is {shape.title}" + f" in {shape.along}" * (len(set(variables) - {shape.by}) > 1)
    return visible(f"{said}, with {', '.join(told)}." if 0 < len(told) <= _MOST_NAMED else f"{said}.")


def equation(target: str, model: Model) -> Equation:
    whole, short = (level_sentences(model, most) + date_sentences(model) for most in (math.inf, _LEVELS_LISTED))
    notes = [Paragraph(text, shorter=shorter) for text, shorter in zip(whole, short, strict=True)]
    return Equation(target, form_of(model), [shown(model, digits) for digits in (7, 5, 4)], model.digits, notes)


def chosen_equations(report: Report) -> list[Equation]:
    """The chosen formula, or that of each class."""
    searches = report.symbolic.searches if report.symbolic else []
    return [equation(report.for_class(search.label).formula_target, search.chosen) for search in searches]


def model_facts(model: Model, loss: str) -> str:
    fits = f"R² {'of relative errors ' * (loss == 'relative')}{r_squared(1 - model.error)} as fitted"
    if model.held_out_error is not None:
        fits += f", {r_squared(1 - model.held_out_error)} held out"
    return f"{count(model.size, 'node')} · {fits}"


def pattern_sentence(model: Model, is_at_noise: bool = False) -> str:
    """What kind of result the chosen formula is; empty for a run that did not say."""
    if model.kind == "exact" or not model.noise:
        return "Exact, to rounding." * (model.kind == "exact")
    if model.kind == "approximation":
        return "An approximation: its errors follow a pattern."
    return f"{'As good as the noise allows: its' if is_at_noise else 'Its'} errors show no pattern."


def noise_sentence(model: Model, loss: str) -> str:
    """The size of its errors as fitted; empty if it has none, or they are not in the target's units."""
    if model.kind == "exact" or loss == "log" or not (noise := model.noise):
        return ""
    size = number(noise.deviation, 2)
    if loss == "relative":
        size = f"{brief(100 * noise.deviation, 2)}%"
        if noise.floor:
            size += (
                f", or by {brief(noise.deviation * noise.floor, 2)} where the value is under {brief(noise.floor, 2)}"
            )
    far = f" That leaves out {count(noise.far_rows, 'outlier')}." * bool(noise.far_rows)
    return f"On the rows it was fitted to, it is typically off by {size}.{far}"


def kind_sentence(model: Model, loss: str) -> str:
    return f"{pattern_sentence(model)} {noise_sentence(model, loss)}".strip()


def estimate_text(estimate: Estimate) -> str:
    """A search has rounded its constants already, and they read as in its formula. A refit has not."""
    value, error, digits = estimate.value, estimate.error, 8
    if float(f"{value:.10g}") != value and 0 < error < math.inf:
        digits = max(2, min(digits, 2 + math.floor(math.log10(abs(value))) - math.floor(math.log10(error))))
    text, spread = number_text(value, digits), brief(error, 2)
    if 1e-7 <= error < 1e-3 and "e" not in text:
        spread = fixed(error, decimals_of(error, 2)).rstrip("0")
    elif "e" in text and 1000 <= error < math.inf:
        spread = scientific(error, 2)
    return text + f" ± {spread}" * math.isfinite(error)


def constants_sentence(model: Model, most: int = 100) -> str:
    """A known shape names its constants. Others are listed, unless they are exact or more than `most`."""
    form = shape_sentence(model.shape, model.variables, model.kind == "exact") if model.shape else ""
    is_named, constants = model.shape and model.shape.constants, model.constants or []
    if is_named or model.kind == "exact" or not 0 < len(constants) <= most:
        return form
    return f"{form} Constants ± standard error: {', '.join(map(estimate_text, constants))}.".strip()


def assessment(model: Model, loss: str) -> Formula:
    """All that is known of a formula, without the formula itself."""
    return Formula([], constants_sentence(model), [kind_sentence(model, loss)])
