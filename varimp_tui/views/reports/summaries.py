"""A report as it may be sent on: no row's cells can be read back from it."""

import math
from collections.abc import Sequence

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.messages import without
from varimp_tui.core.results.effects import CurvePoint, Effect, Interaction, Leg, Place, Slice
from varimp_tui.core.results.report import Report
from varimp_tui.effects.variables import Variable, variables_of
from varimp_tui.pipeline.store import Analysis
from varimp_tui.views.reports.groups import FEWEST_ROWS, groups_of, mean_of_group
from varimp_tui.views.result.effects import positions

# Fewer than in a group, since designed experiments seldom have more and a level's effect is a model's estimate.
FEWEST_IN_LEVEL = 3
# With fewer groups than the first a curve would lose its shape, and is drawn at so many even steps.
_FEWEST_STOPS, _EVEN_STOPS = 8, 12


def summarised(result: Analysis) -> Report:
    report = result.report
    notes = [without(note, "private") for note in report.data.notes]
    update: dict[str, object] = {"data": report.data.model_copy(update={"notes": notes})}
    if report.effects:
        data = result.stored.data
        variables = {
            (name, variable.aspect): variable
            for name in report.effects
            for variable in variables_of(data, data.names.index(name))
        }
        effects = {name: _effect(effect, variables[name, None], variables) for name, effect in report.effects.items()}
        update["effects"] = {name: effect for name, effect in effects.items() if effect}
        update["interactions"] = [
            _pair(pair, *(variables[name, None] for name in pair.inputs)) for pair in report.interactions or ()
        ]
    return report.model_copy(update=update)


def stops(variable: Variable, knots: Array) -> Array:
    """Where to draw a curve whose `knots` are rows' values: at the means of the rows around them."""
    known, is_level = variable.values[variable.seen], _are_levels(variable, knots)
    if variable.labels or is_level.all():
        return knots[is_level]
    # A date's knots are stored to the second.
    slack = variable.is_date / 86_400
    known = known[(knots[0] - slack <= known) & (known <= knots[-1] + slack)]
    groups = groups_of(np.searchsorted(knots[:-1] / 2 + knots[1:] / 2, known))
    if len(groups) >= min(_FEWEST_STOPS, len(knots)):
        return np.array([mean_of_group(known[rows]) for rows in groups])
    if len(knots) < 2:
        return np.empty(0)
    step = _step(knots[-1] - knots[0])
    return np.linspace(math.ceil(knots[0] / step) * step, math.floor(knots[-1] / step) * step, _EVEN_STOPS)


def _are_levels(variable: Variable, values: Array) -> Array:
    """Whether enough rows share each value, be it a label or a factor's setting."""
    return np.array([np.count_nonzero(variable.values == value) >= FEWEST_IN_LEVEL for value in values], bool)


def _effect(effect: Effect, variable: Variable, variables: dict[tuple[str, str | None], Variable]) -> Effect | None:
    """None if it rests on levels with too few rows."""
    places = [point.at for point in effect.curve]
    if len(at := stops(variable, _numbers(variable, places))) < 2:
        return None
    curve = _curve(effect, variable, at)
    if variable.labels:
        legs = [moved for leg in effect.legs if (moved := _among(leg, curve, places, variable.is_category))]
        if effect.legs and not legs:
            return None
    else:
        legs = [
            leg.model_copy(update={end: _rounded(variable, getattr(leg, end)) for end in ("start", "end")})
            for leg in effect.legs
        ]
    update: dict[str, object] = {"curve": curve, "legs": legs, "rug": []}
    if variable.labels and legs != effect.legs:
        longest = max(legs, key=lambda leg: abs(leg.change))
        low, high = sorted([abs(longest.low), abs(longest.high)])
        update |= {"size": abs(longest.change), "size_low": low * (longest.low * longest.high > 0), "size_high": high}
        update["odds_ratio"] = None
    aspects = {
        aspect: _effect(own, variables[variable.name, aspect], variables)
        for aspect, own in (effect.aspects or {}).items()
    }
    update["aspects"] = {aspect: own for aspect, own in aspects.items() if own} or None
    # Of the other classes, only the curves are shown.
    update["by_class"] = effect.by_class and {
        label: own.model_copy(update={"curve": _curve(own, variable, at), "rug": []})
        for label, own in effect.by_class.items()
    }
    return effect.model_copy(update=update)


def _curve(effect: Effect, variable: Variable, at: Array) -> list[CurvePoint]:
    knots = _numbers(variable, [point.at for point in effect.curve])
    lines = np.array([(point.value, point.low, point.high) for point in effect.curve]).T
    return [
        CurvePoint(at=variable.place(place), value=value, low=low, high=high)
        for place, value, low, high in zip(at, *(np.interp(at, knots, line) for line in lines), strict=True)
    ]


def _pair(pair: Interaction, across: Variable, other: Variable) -> Interaction:
    slices = []
    for each in pair.slices:
        at = stops(across, knots := _numbers(across, each.at))
        if len(at) and (not other.labels or _are_levels(other, _numbers(other, [each.given]))[0]):
            given = each.given if other.labels else _rounded(other, each.given)
            values = np.interp(at, knots, each.values).tolist()
            slices.append(Slice(given=given, at=[*map(across.place, at)], values=values))
    return pair.model_copy(update={"slices": slices})


def _numbers(variable: Variable, places: Sequence[Place]) -> Array:
    if variable.labels:
        return np.array([variable.labels.index(str(place)) for place in places], float)
    return positions(places, variable.axis)


def _among(leg: Leg, curve: Sequence[CurvePoint], levels: list[Place], is_category: bool) -> Leg | None:
    """A leg that ends on a rare level, as it runs between the others."""
    if {leg.start, leg.end} <= {point.at for point in curve}:
        return leg
    if is_category:
        within = sorted(curve, key=lambda point: point.value)
    else:
        within = [each for each in curve if levels.index(leg.start) <= levels.index(each.at) <= levels.index(leg.end)]
    if len(within) < 2:
        return None
    start, end = within[0], within[-1]
    return Leg(
        start=start.at, end=end.at, change=end.value - start.value, low=end.low - start.high, high=end.high - start.low
    )


def _rounded(variable: Variable, place: Place) -> Place:
    """A value that has few rows at or beyond it is an extreme, and loses its last digits."""
    known, at = variable.values[variable.seen], _numbers(variable, [place])
    if min((known <= at).sum(), (known >= at).sum()) >= FEWEST_ROWS or _are_levels(variable, at)[0]:
        return place
    value, span = at[0], np.ptp(known)
    if variable.is_date:
        unit = "M" if span > 700 else "D" if span > 20 else "m" if span > 0.02 else "s"
        return str(np.datetime64(str(place)).astype(f"datetime64[{unit}]"))
    step = _step(min(abs(value) or span, span))
    return float(f"{round(value / step) * step:.15g}")


def _step(size: float) -> float:
    """The unit of its second digit."""
    return 10.0 ** (math.floor(math.log10(size)) - 1)
