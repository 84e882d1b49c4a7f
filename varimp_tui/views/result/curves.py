"""The charts of the effects: each driver's curve with its band, and each pair as a few curves."""

from collections.abc import Iterator, Sequence

import numpy as np
from rich.text import Text

from varimp_tui.core.arrays import Array
from varimp_tui.core.calendar import YEAR
from varimp_tui.core.delay import Delay
from varimp_tui.core.results.effects import LEVEL, Effect, Interaction, Place
from varimp_tui.core.results.report import Report
from varimp_tui.core.text import visible
from varimp_tui.views.charts.plots import LINE_COLORS, Axis, Plot, Series
from varimp_tui.views.charts.terminal import chart
from varimp_tui.views.layout.figures import aligned
from varimp_tui.views.layout.lines import GUTTER, Lines, View, beside, less, message, shorten, stack, wrap
from varimp_tui.views.layout.look import Look
from varimp_tui.views.layout.tables import Column, names, numbers, table
from varimp_tui.views.result import effects as words

# Of a category, a chart shows so many levels: the highest and the lowest.
_MOST_LEVELS = 8
_FULL_HEIGHT, _SMALL_WIDTH = 12, 36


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


def _across(title: str, places: Sequence[Place], axis: str) -> tuple[Axis, Array]:
    along = words.positions(places, axis)
    if axis == "date":
        return Axis(f"{title} (year)"), 1970 + along / YEAR
    return Axis(title, levels=[str(place) for place in places] if axis == "level" else ()), along


def _shown_levels(effect: Effect, most: int) -> Array:
    """Positions in the curve; of a category, in rising order and without the middle ones of too many."""
    if effect.direction != "levels":
        return np.arange(len(effect.curve))
    order = np.argsort(_heights(effect)[0], kind="stable")
    return order if len(order) <= most else np.append(order[: most // 2], order[most // 2 - most :])


def effect_plot(report: Report, name: str, effect: Effect, aspect: str | None = None) -> Plot:
    """On the scale of all drivers. Of many classes, it shows those that the input moves most."""
    kept = _shown_levels(effect, _MOST_LEVELS)
    across, along = _across(words.aspect_title(name, aspect), [effect.curve[at].at for at in kept], effect.axis)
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
    title = f"Change in {report.data.target}" if effect.label is None else words.subject(report, effect.label)
    rug = np.array([] if effect.axis == "level" else effect.rug)
    up = Axis("Probability" if effect.by_class else title, including=_common_span(report))
    return Plot(series, across, up, 1970 + rug / YEAR if effect.axis == "date" else rug)


def delayed(report: Report) -> dict[str, Effect]:
    return {name: effect for name, effect in (report.effects or {}).items() if effect.delay or effect.settling}


def response_plot(report: Report, effect: Effect) -> Plot:
    """How much of its effect has come, after an input has changed and stayed there."""
    delay = Delay(effect.delay or 0, effect.settling or 0)
    done = np.pad(np.cumsum(np.pad(delay.weights, (delay.steps, 0))), (0, delay.reach // 3 + 2), "edge")
    later = np.arange(len(done)) * (report.data.step or 1)
    across = Axis(f"{(report.data.step_unit or 'step').capitalize()}s later", from_zero=True)
    return Plot(
        [Series(later, 100 * done, "linked" if len(done) <= 20 else "line")],
        across,
        Axis("% of the effect", including=(0, 100)),
    )


def response_view(report: Report, name: str, effect: Effect, look: Look) -> View:
    caption = f"After a lasting change in {name}. {words.timing_sentence(report, effect)}"
    return _captioned(caption, chart(response_plot(report, effect), look, height=_FULL_HEIGHT), look)


def pair_plot(report: Report, pair: Interaction) -> Plot:
    first, second = pair.inputs
    places = [place for each in pair.slices for place in each.at]
    places = list(dict.fromkeys(places)) if pair.axis == "level" else places
    across, along = _across(first, places, pair.axis)
    where, givens = dict(zip(places, along, strict=True)), words.place_texts([each.given for each in pair.slices])
    series: list[Series] = []
    for each, given, color in zip(pair.slices, givens, LINE_COLORS, strict=False):
        x = np.array([where[place] for place in each.at])
        label = shorten(given, 12) if series else f"{shorten(second, 16)} {shorten(given, 12)}"
        series.append(Series(np.sort(x), np.array(each.values)[np.argsort(x)], "linked", color, label))
    return Plot(series, across, Axis(words.subject(report, pair.label)))


def effect_view(report: Report, name: str, effect: Effect, aspect: str | None, look: Look) -> View:
    is_listed = effect.direction == "levels" and not effect.by_class
    drawn = (
        _levels_view(report, effect, look)
        if is_listed
        else chart(effect_plot(report, name, effect, aspect), look, height=_FULL_HEIGHT)
    )
    return _captioned(words.sentence(report, name, effect, aspect), drawn, look)


def pair_view(report: Report, pair: Interaction, look: Look, offer: str | None = None) -> View:
    """`offer` says how to add the pair's formula as a column; by default, the flag stands on a line of its own."""
    caption = words.pair_sentence(report, pair) + f" {offer or 'To try it, add:'}" * bool(pair.column)
    drawn = chart(pair_plot(report, pair), look, height=_FULL_HEIGHT)
    if offer or not pair.column:
        return _captioned(caption, drawn, look)
    flag = Text(visible(words.column_flag(pair)), look.palette.secondary)
    return _captioned(caption, View(look, lambda width, height: [*wrap(flag, width), *drawn.lines(width)]), look)


def all_effects_view(report: Report, look: Look) -> View:
    """Every curve and pair, one under another."""
    views = [effect_view(report, name, effect, aspect, look) for name, aspect, effect in every_curve(report)]
    views += [response_view(report, name, effect, look) for name, effect in delayed(report).items()]
    views += [pair_view(report, pair, look) for pair in report.interactions or ()]
    key = f"Bands hold the curve {LEVEL:.0%} of the time, and ┴ marks where the rows lie. {words.NOT_CAUSE}"
    views = [message(key if views else words.no_effects(report), look), *views]
    return View(look, lambda width, height: stack(*(view.lines(min(width, 100)) for view in views)))


def small_curves(report: Report, look: Look, width: int, height: int) -> Lines:
    """The first drivers' curves, side by side."""
    effects = list((report.effects or {}).items())[: max(1, width // _SMALL_WIDTH)]
    each = (width + GUTTER) // max(2, len(effects)) - GUTTER
    lines: Lines = []
    for at, (name, effect) in enumerate(effects):
        aspect, shown = words.leading(effect)
        drawn = chart(effect_plot(report, name, shown, aspect), look).lines(each, min(height, _FULL_HEIGHT))
        lines = beside(lines, drawn, at * (each + GUTTER) - GUTTER) if at else drawn
    return lines


def _captioned(caption: str, drawn: View, look: Look) -> View:
    def draw(width: int, height: int | None) -> Lines:
        head = wrap(Text(visible(caption), "bold"), width)
        return [*head, *drawn.lines(width, less(height, head))]

    return View(look, draw)


def _levels_view(report: Report, effect: Effect, look: Look) -> View:
    """A line for each level, the highest first."""
    least, most = _common_span(report)

    def draw(width: int, height: int | None) -> Lines:
        kept = _shown_levels(effect, max(less(height, 2) or 20, 2))[::-1]
        heights = _heights(effect)[:, kept]

        def whiskers(room: int) -> list[Text]:
            cells = np.rint((heights - least) / (most - least or 1) * (room - 1)).astype(int).T.tolist()
            return [
                Text.assemble(
                    " " * low,
                    ("─" * (at - low), look.palette.muted),
                    ("●", look.palette.primary),
                    ("─" * (high - at), look.palette.muted),
                )
                for at, low, high in cells
            ]

        title = "Change" if effect.label is None else shorten(words.subject(report, effect.label), 14)
        columns = [
            names("Level", [str(effect.curve[at].at) for at in kept]),
            numbers(title, aligned(heights[0].tolist(), 2)),
            Column("", whiskers, 8, 80),
        ]
        hidden = len(effect.curve) - len(kept)
        return table(columns, width, look) + [Text(f"and {hidden} between", look.palette.muted)] * bool(hidden)

    return View(look, draw)
