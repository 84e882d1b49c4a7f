"""One column's role and effect, in words."""

from varimp_tui.core.results.decisions import Why
from varimp_tui.core.results.effects import Effect
from varimp_tui.core.results.report import Report
from varimp_tui.core.text import listing
from varimp_tui.views.page.blocks import Block, Blocks, Group, bullets, muted, strong, warnings
from varimp_tui.views.result.effects import change_phrase, leading, on_cause, positions, sentence, subject

# A mean slope agrees with a curve if it gives the curve's change to within this share.
_AGREES = 0.2
_ROLES = {
    "driver": "{} drives {}.",
    "adjusted": "{} is held in the model of {}.",
    "stand-in": "{} is a stand-in, and is not needed to predict {}.",
    "undecided": "The rows cannot tell whether {} drives {}.",
    "noise": "{} does not drive {}.",
    "unused": "{} was not tried as a driver of {}.",
}


def why_blocks(report: Report, found: Why) -> Blocks:
    name, what = found.input, subject(report, found.label)
    held = (
        "With the other drivers held"
        if found.role == "driver"
        else "With the drivers held"
        if report.drivers
        else "In these rows"
    )
    lead, reason, effects = _ROLES[found.role].format(name, report.data.target), found.reason, list[Block]()
    if found.through and found.role != "driver":
        lead, reason = (
            f"{name} acts on {report.data.target} through {listing(found.through)}.",
            f"Apart from that: {reason}",
        )
    unit = "day" if found.is_date else "unit"
    if (effect := (report.effects or {}).get(name)) and not found.levels and found.label in (None, effect.label):
        aspect, shown = leading(effect)
        effects.append(sentence(report, name, shown, aspect))
    is_chance = found.label is not None
    if found.levels:
        changes = [f"{level}: {what} {change_phrase(slope, is_chance)}" for level, slope in found.levels.items()]
        effects += [f"{held}, and compared with {found.against}:", bullets(changes)]
    elif (slope := found.slope) and not (effects and effect and effect.legs and len(effect.curve) == 2):
        said = f"{held}, {what} {change_phrase(slope, is_chance)} for each {unit} of {name}."
        said += _beside_its_curve(effect, slope.value) if effect else ""
        effects.append(said + " The change may well be zero." * (found.role != "driver" and slope.low < 0 < slope.high))
    caveat = muted(on_cause(found.is_designed) * bool(effects))
    return [Group([strong(lead), reason]), Group(effects), warnings(found.warnings), caveat]


def _beside_its_curve(effect: Effect, slope: float) -> str:
    """Why the slope is not the change along the curve, divided by its length."""
    if aspect := leading(effect)[0]:
        return f" That is apart from the {aspect} effect."
    if len(effect.legs) != 1:
        return " That is an average over a curve that turns." * bool(effect.legs)
    (leg,) = effect.legs
    start, end = positions([leg.start, leg.end], effect.axis)
    differs = effect.axis != "level" and abs(slope * (end - start) - leg.change) > _AGREES * abs(leg.change)
    return " That is an average over all rows, and the slope differs much between them." * bool(differs)
