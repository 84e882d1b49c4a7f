"""One column's role and effect, in words."""

from varimp_tui.core.results.decisions import Why
from varimp_tui.core.results.report import Report
from varimp_tui.core.text import listing
from varimp_tui.views.page.blocks import Block, Blocks, Group, bullets, muted, strong, warnings
from varimp_tui.views.result.effects import change_phrase, leading, on_cause, sentence, subject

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
    elif slope := found.slope:
        said = f"{held}, {what} {change_phrase(slope, is_chance)} for each {unit} of {name}."
        if effect and len(effect.legs) > 1:
            said += " That is an average over a curve that turns."
        effects.append(said + " The change may well be zero." * (found.role != "driver" and slope.low < 0 < slope.high))
    caveat = muted(on_cause(found.is_designed) * bool(effects))
    return [Group([strong(lead), reason]), Group(effects), warnings(found.warnings), caveat]
