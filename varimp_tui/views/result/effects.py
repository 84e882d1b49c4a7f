"""How each driver acts, in words and as a small curve; and the pairs, in words."""

import re
from collections.abc import Sequence

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.messages import advice, command, say, setting
from varimp_tui.core.results.effects import LEVEL, Effect, Interaction, Place
from varimp_tui.core.results.report import Report
from varimp_tui.core.results.verdict import Slope
from varimp_tui.core.text import listing
from varimp_tui.views.layout.figures import SPARK, brief, number, percent, with_interval
from varimp_tui.views.layout.lines import shorten
from varimp_tui.views.page.blocks import Cell
from varimp_tui.views.result.status import absence

NOT_CAUSE = "This shows prediction, not cause. Confirm an effect by a trial."
_CAUSE = "The table looks like a designed experiment, so its effects should be causal."
_POINTS, _NO_TREND = "percentage points", "no clear trend alone"
_LARGER = {"second": (60, "minute"), "minute": (60, "hour"), "hour": (24, "day"), "month": (12, "year")}
# After so many time constants, 86% of an effect has come.
_MOSTLY = 2
_OUTLINE = 4 * (SPARK - 1) + 1
_MOMENT = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d")


def on_cause(is_designed: bool) -> str:
    return _CAUSE if is_designed else NOT_CAUSE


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
    """Numbers get the digits that tell them apart. Times of one day go without their date."""
    moments = [place for place in places if isinstance(place, str) and _MOMENT.fullmatch(place)]
    if len(moments) == len(places) > 1 and len({each[:10] for each in moments}) == 1:
        return [each[11 : 16 if len({each[:16] for each in moments}) == len(moments) else None] for each in moments]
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


def _stops(effect: Effect) -> list[str]:
    """Where its legs start and end; of waves, only the first and the last."""
    places = place_texts([effect.legs[0].start, *(leg.end for leg in effect.legs)])
    return places if len(places) <= 3 else [places[0], places[-1]]


def _moves(effect: Effect, points: str = _POINTS, is_measured: bool = False) -> str:
    """`rises by 7.6, then falls by 3.0`. If it `is_measured`, the largest change has its interval."""
    legs, unit, scale = effect.legs, f" {points}" * (effect.label is not None), 1 if effect.label is None else 100

    def size(change: float, unit: str, band: Sequence[float] = ()) -> str:
        if is_measured and band and band[0] <= abs(change) <= band[1]:
            value, low, high = with_interval(scale * abs(change), scale * band[0], scale * band[1], own_digits=2)
            if low != high:
                return f"{value}{unit} ({LEVEL:.0%} interval {low} to {high})"
        return change_text(effect, change) + unit

    if len(legs) > 2:
        net, swing = sum(leg.change for leg in legs), size(effect.span, unit, (effect.size_low, effect.size_high))
        if abs(net) <= effect.span / 2:
            return f"swings by {swing}"
        is_wider = is_measured and change_text(effect, net) != change_text(effect, effect.span)
        return f"{_way(net)} by {size(net, unit)} in waves" + f", and swings by {swing}" * is_wider
    longest = max(legs, key=lambda leg: abs(leg.change))
    band = sorted(max(end if longest.change > 0 else -end, 0) for end in (longest.low, longest.high))
    sizes = (size(leg.change, unit * (leg is legs[0]), band * (leg is longest)) for leg in legs)
    return ", then ".join(f"{_way(leg.change)} by {each}" for leg, each in zip(legs, sizes, strict=True))


def _way(change: float) -> str:
    return "rises" if change > 0 else "falls"


def _turn(effect: Effect) -> list[str]:
    """Two legs in a few words, and in fewer: `rises by 7.6 to a peak near 234`."""
    (first, second), at, unit = effect.legs, _stops(effect)[1], " points" * (effect.label is not None)
    noun, verb = ("a peak", "peaks") if first.change > 0 else ("a low", "dips")
    if abs(first.change) >= abs(second.change):
        said = f"{_way(first.change)} by {change_text(effect, first.change)}{unit} to {noun} near {at}"
    else:
        said = f"{verb} near {at}, then {_way(second.change)} by {change_text(effect, second.change)}{unit}"
    return [said, f"{verb} near {at}"]


def sentence(report: Report, name: str, effect: Effect, aspect: str | None = None) -> str:
    """With the interval of its size, and the inputs that change it."""
    partners, title = _partners(report, name) if aspect is None else [], aspect_title(name, aspect)
    said = [f"{title} has {_NO_TREND}."]
    if effect.legs:
        course, what = " to ".join(_stops(effect)), subject(report, effect.label)
        said = [f"As {title} goes from {course}, {what} {_moves(effect, is_measured=True)}."]
    if effect.legs and (odds := effect.odds_ratio):
        said.append(f"The odds ratio is {_ratio(odds.value)} ({_ratio(odds.low)} to {_ratio(odds.high)}).")
    said += differing_levels(effect)
    if effect.delay or effect.settling:
        said.append(timing_sentence(report, effect))
    said += [f"It nearly always changes with {effect.tied_to}, so their effects are hard to tell apart."] * bool(
        effect.tied_to
    )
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
        return f", {'starting ' * bool(effect.settling)}{lapse(report, effect.delay)} later"
    return f", over {lapse(report, _MOSTLY * effect.settling)}" if effect.settling else ""


def timing_sentence(report: Report, effect: Effect) -> str:
    start = f"{lapse(report, effect.delay)} later" if effect.delay else "at once"
    if not effect.settling:
        return f"It acts {start}."
    settled = lapse(report, (effect.delay or 0) + _MOSTLY * effect.settling)
    return f"It begins to act {start}, and has most of its effect after {settled}."


def change_phrase(slope: Slope, is_chance: bool = False) -> str:
    """`changes by -0.25 (90% interval -0.45 to -0.05)`."""
    figures = [(100 if is_chance else 1) * each for each in (slope.value, slope.low, slope.high)]
    texts = with_interval(figures[0], figures[1], figures[2], digits=2)
    value, low, high = ("+" * (text[0].isdigit() and bool(text.strip("0."))) + text for text in texts)
    return f"changes by {value}{f' {_POINTS}' * is_chance} ({LEVEL:.0%} interval {low} to {high})"


def slope_phrase(report: Report, slope: Slope) -> str:
    label = report.data.positive
    return f"for one unit more, {subject(report, label)} {change_phrase(slope, label is not None)}"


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


def aspect_title(name: str, aspect: str | None) -> str:
    return name if aspect is None else f"{name} ({aspect})"


def _outline(effect: Effect, points: int = _OUTLINE) -> list[float]:
    """Heights from 0 to 1, evenly spaced and on a scale of its own. A category's levels are in rising order."""
    values = np.array([point.value for point in effect.curve])
    if not effect.legs or not np.ptp(values):
        return [0.15] * points
    values = (values - values.min()) / np.ptp(values)
    if effect.direction == "levels" or len(values) < SPARK:
        values = np.sort(values) if effect.direction == "levels" else values
        heights = values[np.rint(np.linspace(0, len(values) - 1, points)).astype(int)]
    else:
        along = positions([point.at for point in effect.curve], effect.axis)
        heights = np.interp(np.linspace(along[0], along[-1], points), along, values)
    return heights.tolist()


def phrases(report: Report, name: str) -> list[str]:
    """Of a driver with an effect, for a row of a table whose title names the target: the fullest first."""
    shown = leading(effect := (report.effects or {})[name])[1]
    if not shown.legs:
        partners = _partners(report, name)
        return [f"only together with {partners[0]}"] * 2 + ["only in a pair"] if partners else [_NO_TREND]
    what = f"P({shorten(effect.label or '', 10)}) " * bool(effect.by_class)
    moves = [_moves(shown, is_measured=True), _moves(shown), _moves(shown, "points")]
    said = [f"{' → '.join(_stops(shown))}: {what}{each}" for each in moves]
    # The size matters more than where it starts and ends. But levels have no direction of their own.
    if shown.direction != "levels":
        said += [what + each for each in (_turn(shown) if len(shown.legs) == 2 else moves[-1:])]
        return [each + timing(report, effect) for each in said]
    size = f"{what}+{change_text(shown, shown.span)}{' points' * (shown.label is not None)}"
    low, high = (shorten(str(level), 10) for level in (shown.legs[0].start, shown.legs[0].end))
    plus = [each.replace("rises by ", "+") for each in said[1:]]
    # Few levels are all named, so that none seems forgotten.
    rising = place_texts([point.at for point in sorted(shown.curve, key=lambda point: point.value)])
    if len(rising) == 3 and [rising[0], rising[-1]] == _stops(shown):
        said = [f"{' → '.join(rising)}: {what}{each}" for each in moves[:2]]
        plus.insert(0, f"{' → '.join(rising)}: {size} in all")
    return [*said[:2], *plus, f"{low} → {high}: {size}", f"{high}: {size}"]


def acting_title(report: Report) -> str:
    label = report.data.positive if len(report.data.classes or ()) == 2 else None
    return f"How {shorten(subject(report, label), 26)} responds"


def acting_cell(report: Report, name: str) -> Cell:
    if not (effect := (report.effects or {}).get(name)):
        return Cell("not shown: too few rows")
    aspect, shown = leading(effect)
    whole, *shorter = (f"({aspect}) " * bool(aspect) + each for each in phrases(report, name))
    return Cell(whole, curve=_outline(shown), shorter=shorter)


def pair_title(pair: Interaction) -> str:
    return " × ".join(pair.inputs)


def pair_sentence(report: Report, pair: Interaction) -> str:
    first, second = pair.inputs
    said = f"What {first} does to {subject(report, pair.label)} depends on {second}."
    said += f" This interaction explains {percent(100 * pair.strength)} of the variation."
    return said + f" The two act together through {pair.formula}." * bool(pair.formula)


def column_flag(pair: Interaction) -> str:
    return setting("column", pair.column or "")


def interval_sentence(report: Report) -> str:
    said = []
    for model, widths in (report.intervals or {}).items():
        usual, narrow, wide = map(amount, (widths.width, widths.narrow, widths.wide))
        said.append(f"{usual} wide for the {model}" + f" (mostly {narrow} to {wide})" * (narrow != wide))
    return f"A {LEVEL:.0%} prediction interval is typically {listing(said)}." if said else ""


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
