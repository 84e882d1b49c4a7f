"""The answer in a terminal: one page, which gives up what matters least until it fits the screen."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from rich.console import Console, ConsoleOptions, RenderResult
from rich.text import Text

from varimp_tui.core.messages import without
from varimp_tui.core.results.report import Report, headline_measures
from varimp_tui.core.text import visible
from varimp_tui.views.layout.lines import (
    Lines,
    View,
    as_many_as_fit,
    shorten,
    spread,
    stack,
    titled,
    warning_lines,
    wrap,
)
from varimp_tui.views.layout.look import Look
from varimp_tui.views.layout.tables import bars, names, table, words
from varimp_tui.views.result import answer
from varimp_tui.views.result.accuracy import accuracy_view
from varimp_tui.views.result.agreement import compared_measures, methods_view
from varimp_tui.views.result.effects import acting_column, odds_ratios, pair_title
from varimp_tui.views.result.formula import chosen_lines, constant_lines, form_of
from varimp_tui.views.result.importance import group_lines, meaning_lines, side_by_side
from varimp_tui.views.result.roles import role
from varimp_tui.views.result.status import table_facts, unfinished

# Past this, lines of text are too long to take in.
_WIDEST = 120
_MOST_DRIVERS = 40
# The cells that how sure a driver is, and its share, want.
_FIGURES = 28
_LABEL = len("Stand-ins  ")


@dataclass(frozen=True)
class _Room:
    """How much of each part is shown."""

    # Empty lines, between the parts from the top down.
    gaps: int = 9
    inputs: int = 30
    formula_lines: int | None = None
    remark_lines: int = 9
    key: bool = True
    whole_warnings: bool = True


def _rooms() -> Iterator[_Room]:
    """Each gives up more than the one before."""
    steps: tuple[tuple[str, Sequence[Any]], ...] = (
        ("inputs", range(30, 9, -1)),
        ("gaps", (4, 3, 2, 1, 0)),
        ("formula_lines", (3,)),
        ("inputs", (9, 8, 7)),
        ("remark_lines", (1,)),
        ("inputs", (6,)),
        ("key", (False,)),
        ("whole_warnings", (False,)),
        ("inputs", (5,)),
        ("formula_lines", (2, 1)),
        ("inputs", (4,)),
    )
    room = _Room()
    for part, values in steps:
        for value in values:
            yield (room := replace(room, **{part: value}))


def answer_view(
    report: Report, look: Look, spell: Callable[[str], str] = str, title: bool = True, with_notes: bool = False
) -> View:
    """`spell` puts advice in the words of whoever is reading. What cannot be made to fit is drawn whole."""

    def draw(width: int, height: int | None) -> Lines:
        page = _Page(report, look, spell, min(width, _WIDEST), title, with_notes)
        if height is None:
            return page.lines(_Room(inputs=_MOST_DRIVERS))
        fitting = (lines for lines in map(page.lines, _rooms()) if len(lines) <= height)
        return next(fitting, None) or page.lines(_Room(gaps=2, inputs=10))

    return View(look, draw, may_overflow=True)


@dataclass(frozen=True)
class Screenful:
    """The answer in the shell, with a prompt under it. Only a comparison of further methods goes beyond."""

    report: Report
    look: Look
    # How commands find the run, if not by its id.
    reference: str = ""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        report, look, screen = self.report, self.look, options.height or options.max_height - 1

        def draw(width: int, height: int | None) -> Lines:
            run = shlex.quote(self.reference or report.id)
            more, export = f"More: varimp show {run} --full or --measures", f"; varimp export {run} -o report.html"
            more += export * (len(more + export) <= width)
            footer = [Text(visible(more), look.palette.muted)] * bool(report.id)
            lines = answer_view(report, look).lines(width, screen - len(footer))
            methods = methods_view(report, look).lines(width) if len(compared_measures(report)) > 2 else []
            lines = stack(lines, methods, accuracy_view(report, look).lines(width) if report.baselines else [])
            return [*lines, *footer] if len(lines) + len(footer) == screen else stack(lines, footer)

        return View(look, draw).__rich_console__(console, options)


@dataclass(frozen=True)
class _Page:
    report: Report
    look: Look
    spell: Callable[[str], str]
    width: int
    has_title: bool
    has_notes: bool

    def lines(self, room: _Room) -> Lines:
        blocks = [
            self._top,
            self._drivers(room) if self.report.conclusion else self._rankings(room),
            self._others,
            self._how_well,
            self._labelled("Formula", self._formula(room)),
            self._labelled("Beware", self._warnings(room), self.look.palette.warning),
            self._labelled("Notes", self._wrapped(*map(self.spell, self.report.data.notes * self.has_notes))),
        ]
        parted = ([Text()] * (0 < at <= room.gaps) + block for at, block in enumerate(filter(None, blocks)))
        return [line for block in parted for line in block]

    @cached_property
    def _top(self) -> Lines:
        report, width, look = self.report, self.width, self.look
        title = titled(shorten(report.data.target, width // 2), " · ".join(table_facts(report)), look)
        run = Text(visible(f"run {report.id}") if report.id else "", look.palette.muted)
        said = wrap(Text(visible(lead), "bold"), width) if (lead := answer.lead(report)) else []
        partial = warning_lines(map(self.spell, unfinished(report)), width, look)
        return [*[spread(title, run, width)] * self.has_title, *said, *partial]

    @cached_property
    def _others(self) -> Lines:
        return [*self._odds(), *self._pairs(), *self._roles(), *group_lines(self.report, self.width, self.look)]

    @cached_property
    def _how_well(self) -> Lines:
        return self._labelled("How well", self._wrapped(answer.how_well(self.report)))

    def _drivers(self, room: _Room) -> Lines:
        report, palette = self.report, self.look.palette
        if not (drivers := report.drivers):
            return []
        shown = drivers if len(drivers) <= room.inputs else drivers[: room.inputs - 1]
        (title, weights, _), sureness = answer.weights(report), [answer.sureness(report, name) for name in shown]
        figures = [weights[name] for name in shown]
        shares = bars(title, figures, [*map(answer.small_percent, figures)], palette.primary, most=24)
        named = names("Driver", shown, least=14)
        columns = [
            named,
            *acting_column(report, shown, self.look, self.width - named.most - _FIGURES),
            words("How sure", [Text(word, palette.warning if word == "less sure" else "") for word in sureness]),
            replace(shares, least=len("<0.1%"), style=""),
        ]
        lines = table(columns, self.width, self.look)
        if rest := drivers[len(shown) :]:
            start = f"and {len(rest)} more: "
            lines.append(Text(start + as_many_as_fit(rest, self.width - len(start), is_counted=False), palette.muted))
        return lines + wrap(Text(answer.short_key(report), palette.muted), self.width) * room.key

    def _rankings(self, room: _Room) -> Lines:
        if not (measures := headline_measures(self.report)):
            return []
        key = meaning_lines(measures, self.width, self.look) * room.key
        return [*side_by_side(self.report, self.look).lines(self.width, room.inputs + 1), *key]

    def _odds(self) -> Lines:
        ratios = odds_ratios(self.report)
        return self._labelled("Odds ratio", [Text(as_many_as_fit(ratios, self.width - _LABEL, 32))] * bool(ratios))

    def _pairs(self) -> Lines:
        titles, said = [pair_title(pair) for pair in self.report.interactions or ()], ": these act together."
        listed = as_many_as_fit(titles, self.width - _LABEL - len(said), longest=self.width // 2)
        return self._labelled("Pairs", [Text(listed + said)] * bool(titles))

    def _roles(self) -> Iterator[Text]:
        for others in answer.other_inputs(self.report):
            listed = as_many_as_fit(others.names, self.width - _LABEL - len(others.said) - 3, 48)
            color = getattr(self.look.palette, role(others.role).color)
            yield from self._labelled(others.title, self._wrapped(f"{listed}: {others.said}."), color)

    def _formula(self, room: _Room) -> Lines:
        report, width = self.report, self.width - _LABEL
        if not report.symbolic or not answer.has_formula(report):
            return []
        search = report.symbolic
        lines = chosen_lines(report, width, self.look, room.formula_lines, room.inputs)
        shown = "".join("".join(line.plain for line in lines).split())
        is_whole = all("".join(form_of(each.chosen).split()) in shown for each in search.searches)
        change = "Cut short here." if lines[-1].plain.endswith("…") else "" if is_whole else "Rounded here."
        if search.chosen.shape or (search.chosen.kind == "within-noise" and not search.by_class and room.key):
            lines += constant_lines(search.chosen, width, self.look, most=width // 20)
        remarks = [*answer.formula_remarks(report), *filter(None, [change])]
        shorter = (self._wrapped(" ".join(remarks[:kept])) for kept in range(len(remarks), 0, -1))
        return lines + next((each for each in shorter if len(each) <= room.remark_lines), self._wrapped(*remarks[:1]))

    def _warnings(self, room: _Room) -> Lines:
        whole = self.report.warnings
        shown = [self.spell(each if room.whole_warnings else without(each, "detail", "advice")) for each in whole]
        if len(shown) == 1:
            return self._wrapped(*shown)
        bullet = Text("• ", self.look.palette.warning)
        return [line for each in shown for line in wrap(Text(visible(each)), self.width - _LABEL, bullet)]

    def _wrapped(self, *texts: str) -> Lines:
        return [line for text in texts if text for line in wrap(Text(visible(text)), self.width - _LABEL)]

    def _labelled(self, label: str, lines: Lines, color: str = "") -> Lines:
        return [
            Text.assemble((("" if at else label).ljust(_LABEL), f"bold {color}"), line) for at, line in enumerate(lines)
        ]
