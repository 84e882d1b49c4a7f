"""The page of the effects: each driver's curve with its band, and each pair as a few curves."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.calendar import YEAR
from varimp_tui.core.delay import Delay
from varimp_tui.core.results.effects import LEVEL, Effect, Interaction, Place
from varimp_tui.core.results.report import Report
from varimp_tui.views.charts.plots import LINE_COLORS, Axis, Plot, Series
from varimp_tui.views.layout.lines import shorten
from varimp_tui.views.page.blocks import Block, Blocks, Code, Figure, Group, Row, muted
from varimp_tui.views.result import effects as words


def every_curve(report: Report) -> Iterator[tuple[str, str | None, Effect]]:
    """Each driver's name with its effect, and then with each aspect's."""
    for name, effect in (report.effects or {}).items():
        yield name, None, effect
        yield from ((name, aspect, own) for aspect, own in (effect.aspects or {}).items())


def _heights(effect: Effect) -> Array:
    """The curve and its band, in three lines: changes of a number, or probabilities."""
    found = np.array([(point.value, point.low, point.high) for point in effect.curve]).T
    return found if effect.label is None else np.clip(effect.mean + found, 0, 1)


def _common_span(report: Report) -> tuple[float, float]:
    heights = np.concatenate([_heights(effect).ravel() for *_, effect in every_curve(report)])
    return heights.min(), heights.max()


def _across(title: str, places: Sequence[Place], axis: str) -> tuple[Axis, Array, Callable[[Array], Array]]:
    """With the places along it, and what puts other values there. Dates are in years, days or hours."""
    along = words.positions(places, axis)
    if axis != "date":
        return Axis(title, levels=[str(place) for place in places] if axis == "level" else ()), along, np.asarray
    start, scale, unit = -1970 * YEAR, 1 / YEAR, "year"
    if (span := np.ptp(along)) < YEAR:
        start, scale = math.floor(along.min()), 24 if span < 3 else 1
        unit = f"{'hours' if span < 3 else 'days'} from {np.datetime64(start, 'D')}"
    return Axis(f"{title} ({unit})"), (along - start) * scale, lambda days: (days - start) * scale


def effect_figure(report: Report, name: str, effect: Effect, aspect: str | None = None) -> Figure:
    """On the scale of all drivers. Of many classes, it shows those that the input moves most."""
    is_ranked, title = effect.direction == "levels", words.aspect_title(name, aspect)
    kept = np.argsort(_heights(effect)[0], kind="stable") if is_ranked else np.arange(len(effect.curve))
    across, along, placed = _across(title, [effect.curve[at].at for at in kept], effect.axis)
    shown = sorted((effect.by_class or {"": effect}).values(), key=lambda each: -each.span)
    series = [
        Series(
            along,
            _heights(each)[0, kept],
            "points" if each.direction == "levels" else "linked" if effect.by_class or len(kept) <= 8 else "line",
            color,
            shorten(each.label or "", 10) if effect.by_class else "",
            band=_heights(each)[1:, kept] if each is shown[0] else None,
        )
        for each, color in zip(shown[:4], LINE_COLORS, strict=False)
    ]
    measured = f"Change in {report.data.target}" if effect.label is None else words.subject(report, effect.label)
    up = Axis("Probability" if effect.by_class else measured, including=_common_span(report))
    rug = placed(np.array([] if effect.axis == "level" else effect.rug))
    plot = Plot(series, replace(across, is_ranked=is_ranked and bool(across.levels)), up, rug)
    return Figure(title, plot, finding=words.sentence(report, name, effect, aspect))


def delayed(report: Report) -> dict[str, Effect]:
    return {name: effect for name, effect in (report.effects or {}).items() if effect.delay or effect.settling}


def response_figure(report: Report, name: str, effect: Effect) -> Figure:
    """How much of its effect has come, after an input has changed and stayed there."""
    delay = Delay(effect.delay or 0, effect.settling or 0)
    done = np.pad(np.cumsum(np.pad(delay.weights, (delay.steps, 0))), (0, delay.reach // 3 + 2), "edge")
    later = np.arange(len(done)) * (report.data.step or 1)
    across = Axis(f"{(report.data.step_unit or 'step').capitalize()}s later", from_zero=True)
    plot = Plot(
        [Series(later, 100 * done, "linked" if len(done) <= 20 else "line")],
        across,
        Axis("% of the effect", including=(0, 100)),
    )
    return Figure(name, plot, finding=f"The response after a step in {name}. {words.timing_sentence(report, effect)}")


def pair_figure(report: Report, pair: Interaction, offer: str = "") -> Figure:
    """`offer` says how to add the pair's formula as a column."""
    first, second = pair.inputs
    places = [place for each in pair.slices for place in each.at]
    places = list(dict.fromkeys(places)) if pair.axis == "level" else places
    across, along, _ = _across(first, places, pair.axis)
    where, givens = dict(zip(places, along, strict=True)), words.place_texts([each.given for each in pair.slices])
    series: list[Series] = []
    for each, given, color in zip(pair.slices, givens, LINE_COLORS, strict=False):
        x = np.array([where[place] for place in each.at])
        label = shorten(given, 12) if series else f"{shorten(second, 16)} {shorten(given, 12)}"
        series.append(Series(np.sort(x), np.array(each.values)[np.argsort(x)], "linked", color, label))
    plot, said = Plot(series, across, Axis(words.subject(report, pair.label))), words.pair_sentence(report, pair)
    return Figure(words.pair_title(pair), plot, finding=f"{said} {offer * bool(pair.column)}".strip())


def first_curves(report: Report) -> Row:
    """One for each driver."""
    leading = ((name, *words.leading(effect)) for name, effect in (report.effects or {}).items())
    return Row([effect_figure(report, name, effect, aspect) for name, aspect, effect in leading])


def curve_row(report: Report) -> Row:
    curves = list(every_curve(report))
    ticks = " Ticks along the foot show where the rows lie." * any(effect.rug for *_, effect in curves)
    key = f"The curves are on one scale, each with a {LEVEL:.0%} band.{ticks}"
    return Row([effect_figure(report, name, effect, aspect) for name, aspect, effect in curves], 3, key)


def effect_blocks(report: Report) -> Blocks:
    if not report.effects:
        return [muted(words.no_effects(report))] * (report.effects is None)
    pairs = report.interactions or []
    blocks: list[Block] = [
        "A size is the change as the driver goes from its 5th to its 95th percentile, with the other drivers held.",
        curve_row(report),
        Row([response_figure(report, name, effect) for name, effect in delayed(report).items()], 3),
        *(words.pair_sentence(report, pair) for pair in pairs if not pair.slices),
        Row([pair_figure(report, pair) for pair in pairs if pair.slices]),
        "No two drivers were found to interact." * (len(report.drivers) > 1 and not pairs),
    ]
    flags = " ".join(words.column_flag(pair) for pair in pairs if pair.column)
    return [*blocks, Group(["To try a pair's formula as a column, run again with:", Code(flags)] * bool(flags))]
