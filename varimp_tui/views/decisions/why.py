"""One column's role and effect, in words."""

from rich.text import Text

from varimp_tui.core.results.decisions import Why
from varimp_tui.core.results.effects import LEVEL
from varimp_tui.core.results.report import Report
from varimp_tui.core.results.verdict import Slope
from varimp_tui.core.text import listing, visible
from varimp_tui.views.layout.figures import brief
from varimp_tui.views.layout.lines import Lines, View, stack, warning_lines, wrap
from varimp_tui.views.layout.look import Look
from varimp_tui.views.result.effects import NOT_CAUSE, leading, sentence, subject

_ROLES = {
    "driver": "{} drives {}.",
    "adjusted": "{} is held in the model of {}.",
    "stand-in": "{} only stands in for a driver of {}.",
    "undecided": "The rows cannot tell whether {} drives {}.",
    "noise": "{} has no effect on {} to speak of.",
    "unused": "{} was not tried as a driver of {}.",
}


def why_view(report: Report, found: Why, look: Look) -> View:
    name, what = found.input, subject(report, found.label)
    held = (
        "With the other drivers held"
        if found.role == "driver"
        else "With the drivers held"
        if report.drivers
        else "In these rows"
    )
    lead, reason, effects = _ROLES[found.role].format(name, report.data.target), found.reason, []
    if found.through and found.role != "driver":
        lead, reason = (
            f"{name} acts on {report.data.target} through {listing(found.through)}.",
            f"Beside that: {reason}",
        )
    unit = "day" if (own := (report.effects or {}).get(name)) and own.axis == "date" else "unit"
    if (effect := (report.effects or {}).get(name)) and not found.levels and found.label in (None, effect.label):
        aspect, shown = leading(effect)
        effects.append(sentence(report, name, shown, aspect))
    if found.levels:
        effects.append(f"{held}, and beside {found.against}:")
        effects += [f"  {level}: {what} {_change(found, slope)}" for level, slope in found.levels.items()]
    elif found.slope:
        effects.append(f"{held}, one {unit} more of {name} means that {what} {_change(found, found.slope)} on average.")
        effects[-1] += " That may well be no change at all." * (
            found.role != "driver" and found.slope.low < 0 < found.slope.high
        )

    def draw(width: int, height: int | None) -> Lines:
        return stack(
            [*wrap(Text(visible(lead), "bold"), width), *wrap(Text(visible(reason)), width)],
            [line for text in effects for line in wrap(Text(visible(text)), width)],
            warning_lines(found.warnings, width, look),
            wrap(Text(NOT_CAUSE, look.palette.muted), width) if effects else [],
        )

    return View(look, draw, may_overflow=True)


def _change(found: Why, slope: Slope) -> str:
    scale, unit = (1, "") if found.label is None else (100, " percentage points")
    value, low, high = (
        "+" * (each > 0) + brief(float(f"{scale * each:.3g}")) for each in (slope.value, slope.low, slope.high)
    )
    return f"changes by {value}{unit} ({LEVEL:.0%} interval {low} to {high})"
