"""How each driver acts, in words and as a small curve; and the pairs, in words."""

from collections.abc import Sequence

import numpy as np
from rich.cells import cell_len
from rich.text import Text

from varimp_tui.core.arrays import Array
from varimp_tui.core.messages import advice, command, say, setting
from varimp_tui.core.results.effects import LEVEL, Effect, Interaction, Place
from varimp_tui.core.results.report import Report
from varimp_tui.core.results.verdict import Slope
from varimp_tui.core.text import listing, visible
from varimp_tui.views.layout.figures import brief, number, percent
from varimp_tui.views.layout.lines import shorten
from varimp_tui.views.layout.look import Look
from varimp_tui.views.layout.tables import Column, words
from varimp_tui.views.result.status import absence

NOT_CAUSE = "This describes prediction, not cause: changing an input may not do the same."
_POINTS = "percentage points"
_LARGER = {"second": (60, "minute"), "minute": (60, "hour"), "hour": (24, "day"), "month": (12, "year")}
# After so many time constants, 86% of an effect has come.
_MOSTLY = 2
_HEIGHTS, _SPARK = "▁▂▃▄▅▆▇█", 6
# A phrase of this length keeps its room in a table, however long the names are.
_USUAL_PHRASE = 33


def subject(report: Report, label: str | None) -> str:
    """What rises or falls."""
    return report.data.target if label is None else f"P({report.data.event(label)})"


def leading(effect: Effect) -> tuple[str | None, Effect]:
    """The input's own effect, or the aspect of it that moves the target most."""
    options: list[tuple[str | None, Effect]] = [(None, effect), *(effect.aspects or {}).items()]
    return max(options, key=lambda option: (bool(option[1].legs), option[1].span))


def positions(places: Sequence[Place], axis: str) -> Array:
    """Along an axis: a level's place in the list, and a date in days."""
    if axis == "date":
        return np.array(places, "datetime64[s]").astype(float) / 86_400
    return np.arange(len(places), dtype=float) if axis == "level" else np.array(places, float)


def place_texts(places: Sequence[Place]) -> list[str]:
    """Numbers get the digits that tell them apart."""
    for digits in range(3, 17):
        texts = [shorten(place, 19) if isinstance(place, str) else brief(place, digits) for place in places]
        if len(set(texts)) == len(set(places)):
            break
    return texts


def amount(value: float) -> str:
    """A size is seldom known to more than two digits."""
    return number(float(f"{abs(value):.2g}"), 2)


def change_text(effect: Effect, change: float) -> str:
    """A bare size: of a probability, in percentage points."""
    return amount(change) if effect.label is None else brief(float(f"{100 * abs(change):.2g}"), 2)


def phrase(effect: Effect, what: str = "", is_brief: bool = False, points: str = _POINTS) -> str:
    """`150 → 195: strength falls by 10`. A brief one calls two legs a peak or a dip."""
    legs, what, unit = effect.legs, f"{what} " * bool(what), f" {points}" * (effect.label is not None)
    if not legs:
        return "no clear trend alone"

    def move(change: float) -> str:
        return f"{'rises' if change > 0 else 'falls'} by {change_text(effect, change)}"

    places, span = place_texts([legs[0].start, *(leg.end for leg in legs)]), change_text(effect, effect.span) + unit
    if len(legs) > 2:
        net = sum(leg.change for leg in legs)
        how = f"{move(net)}{unit} in waves" if abs(net) > effect.span / 2 else f"swings by {span}"
        return f"{places[0]} → {places[-1]}: {what}{how}"
    if len(legs) == 2 and is_brief:
        return f"{what}{'peaks' if legs[0].change > 0 else 'dips'} at {places[1]}, by {span}"
    return f"{' → '.join(places)}: {what}{', then '.join(move(leg.change) for leg in legs)}{unit}"


def sentence(report: Report, name: str, effect: Effect, aspect: str | None = None) -> str:
    """With the band of its size, and the inputs that change it."""
    partners = _partners(report, name) if aspect is None else []
    said = [f"{aspect_title(name, aspect)}{' ' if effect.legs else ' has '}{measured_phrase(report, effect, True)}."]
    if effect.legs and (odds := effect.odds_ratio):
        said.append(f"The odds ratio is {_ratio(odds.value)} ({_ratio(odds.low)} to {_ratio(odds.high)}).")
    said += differing_levels(effect)
    if effect.delay or effect.settling:
        said.append(timing_sentence(report, effect))
    said += [f"It seldom changes without {effect.tied_to}, so trust neither curve alone."] * bool(effect.tied_to)
    return " ".join(said + [f"Its effect depends on {listing(partners)}."] * bool(partners))


def lapse(report: Report, steps: float) -> str:
    """`6 hours`, or `2 days` where that is as true."""
    size, unit = steps * (report.data.step or 1), report.data.step_unit or "step"
    while unit in _LARGER and size >= 2 * _LARGER[unit][0]:
        size, unit = size / _LARGER[unit][0], _LARGER[unit][1]
    return f"{brief(size)} {unit}{'s' * (size != 1)}"


def timing(report: Report, effect: Effect) -> str:
    """`, 6 hours later`; empty for an input that acts at once."""
    if effect.delay:
        return f", {'from ' * bool(effect.settling)}{lapse(report, effect.delay)} later"
    return f", over {lapse(report, _MOSTLY * effect.settling)}" if effect.settling else ""


def timing_sentence(report: Report, effect: Effect) -> str:
    start = f"{lapse(report, effect.delay)} later" if effect.delay else "at once"
    if not effect.settling:
        return f"It acts {start}."
    settled = lapse(report, (effect.delay or 0) + _MOSTLY * effect.settling)
    return f"It begins to act {start}, and has done most of it after {settled}."


def slope_phrase(report: Report, slope: Slope) -> str:
    """`yield changes by -0.25 a unit (likely -0.45 to -0.05)`."""
    what, band = subject(report, report.data.positive), f"{brief(slope.low, 2)} to {brief(slope.high, 2)}"
    return f"{what} changes by {brief(slope.value, 2)} a unit (likely {band})"


def differing_levels(effect: Effect) -> list[str]:
    """Of a category with more than two: a sentence for those clearly above the average, and one for those below."""
    if effect.direction != "levels" or len(effect.curve) < 3 or not effect.legs:
        return []
    ranked = sorted(effect.curve, key=lambda point: -abs(point.value))
    sides = {
        "Above": [point.at for point in ranked if point.low > 0],
        "Below": [point.at for point in ranked if point.high < 0],
    }
    return [f"{side} the average: {listing(place_texts(levels))}." for side, levels in sides.items() if levels]


def odds_ratios(report: Report) -> list[str]:
    """`sex 13`, for each driver of two classes."""
    shown = ((name, leading(effect)[1]) for name, effect in (report.effects or {}).items())
    return [f"{name} ×{_ratio(effect.odds_ratio.value)}" for name, effect in shown if effect.odds_ratio and effect.legs]


def _ratio(value: float) -> str:
    return brief(float(f"{value:.{2 + (0.9 < value < 1.1)}g}"))


def _partners(report: Report, name: str) -> list[str]:
    pairs = (pair.inputs for pair in report.interactions or () if name in pair.inputs)
    return [other for inputs in pairs for other in inputs if other != name]


def measured_phrase(report: Report, effect: Effect, with_level: bool = False) -> str:
    """`150 → 195: strength falls by 10 (likely by 8 to 12)`."""
    said = phrase(effect, subject(report, effect.label))
    if effect.legs:
        longest = max(effect.legs, key=lambda leg: abs(leg.change))
        ends = sorted(max(end if longest.change > 0 else -end, 0) for end in (longest.low, longest.high))
        which = f"{'up' if longest.change > 0 else 'down'} by " if len(effect.legs) == 2 else "by "
        ends = [effect.size_low, effect.size_high] if len(effect.legs) > 2 else ends
        said += (
            f" ({which}{_band(effect, *ends)}, {LEVEL:.0%} sure)"
            if with_level
            else f" (likely {which}{_band(effect, *ends)})"
        )
    return said


def _band(effect: Effect, low: float, high: float) -> str:
    texts, scale = [change_text(effect, low), change_text(effect, high)], 1 if effect.label is None else 100
    return " to ".join(texts if texts[0] != texts[1] else [number(scale * low, 4), number(scale * high, 4)])


def aspect_title(name: str, aspect: str | None) -> str:
    return name if aspect is None else f"{name} ({aspect})"


def outline(effect: Effect, points: int) -> list[float]:
    """Heights from 0 to 1, evenly spaced and on a scale of its own. A category's levels are in rising order."""
    values = np.array([point.value for point in effect.curve])
    if not effect.legs or not np.ptp(values):
        return [0.15] * points
    values = (values - values.min()) / np.ptp(values)
    if effect.direction == "levels" or len(values) < _SPARK:
        values = np.sort(values) if effect.direction == "levels" else values
        heights = values[np.rint(np.linspace(0, len(values) - 1, points)).astype(int)]
    else:
        along = positions([point.at for point in effect.curve], effect.axis)
        heights = np.interp(np.linspace(along[0], along[-1], points), along, values)
    return heights.tolist()


def sparkline(effect: Effect) -> str:
    return "".join(_HEIGHTS[round(7 * height)] for height in outline(effect, _SPARK))


def phrases(report: Report, name: str) -> list[str]:
    """Of a driver with an effect, for a row of a table whose title names the target: the fullest first."""
    shown = leading(effect := (report.effects or {})[name])[1]
    if not shown.legs:
        partners = _partners(report, name)
        return [f"only together with {partners[0]}", "only in a pair"] if partners else [phrase(shown)]
    what = f"P({shorten(effect.label or '', 10)})" if effect.by_class else ""
    whole, terse = phrase(shown, what), phrase(shown, what, points="points")
    # The size matters more than where it starts and ends. But levels have no direction of their own.
    if shown.direction != "levels":
        short = phrase(shown, what, is_brief=True, points="points")
        return [each + timing(report, effect) for each in (whole, terse, short, short.rpartition(": ")[2])]
    size = f"{what} +{change_text(shown, shown.span)}{' points' * (shown.label is not None)}".strip()
    low, high = (shorten(str(level), 10) for level in (shown.legs[0].start, shown.legs[0].end))
    plus = [each.replace("rises by ", "+") for each in (whole, terse)]
    return [whole, *plus, f"{low} → {high}: {size}", f"{high}: {size}"]


def acting_title(report: Report) -> str:
    label = report.data.positive if len(report.data.classes or ()) == 2 else None
    return f"How {shorten(subject(report, label), 26)} responds"


def acting_column(report: Report, rows: Sequence[str], look: Look, room: int) -> list[Column]:
    """One column or, without effects, none. Each phrase is the fullest that fits in `room`, beside its curve."""
    effects, longest = report.effects or {}, max(_USUAL_PHRASE, room - _SPARK - 1)

    def cell(name: str) -> Text:
        aspect, shown = leading(effects[name])
        *fuller, shortest = (visible(f"({aspect}) " * bool(aspect) + each) for each in phrases(report, name))
        said = next((each for each in fuller if cell_len(each) <= longest), shortest)
        return Text.assemble((sparkline(shown), look.palette.success), " ", said)

    return [words(acting_title(report), [cell(name) if name in effects else "" for name in rows])] if effects else []


def pair_title(pair: Interaction) -> str:
    return " × ".join(pair.inputs)


def pair_sentence(report: Report, pair: Interaction) -> str:
    first, second = pair.inputs
    said = f"What {first} does to {subject(report, pair.label)} depends on {second}."
    said += f" That accounts for {percent(100 * pair.strength)} of the variation."
    return said + f" A curve of {pair.formula} does as well." * bool(pair.formula)


def column_flag(pair: Interaction) -> str:
    return setting("column", pair.column or "")


def interval_sentence(report: Report) -> str:
    said = [
        f"{amount(widths.width)} for the {model} (most lie from {amount(widths.narrow)} to {amount(widths.wide)})"
        for model, widths in (report.intervals or {}).items()
    ]
    return f"A {LEVEL:.0%} prediction interval is about this wide: {listing(said)}." if said else ""


def no_effects(report: Report) -> str:
    """Why there are none, and what to do about it."""
    if report.effects is not None:
        return "The verdict names no driver, so there are no effects."
    if "verdict" not in report.settings.get("methods", ["verdict"]):
        return absence(report, "verdict")
    if not report.settings.get("effects", True):
        return say("This run was made with {}.", setting("effects", False))
    if report.status == "running":
        return "The effects come after the verdict."
    return "This run has no effects yet." + advice("Add them {}", command("resume", report.id))
