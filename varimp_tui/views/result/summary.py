"""The one screenful that a run ends with: the verdict, both rankings, each model's error and the formula."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

from rich.console import Console, ConsoleOptions, RenderResult
from rich.text import Text

from varimp_tui.core.results.report import Report, headline_measures
from varimp_tui.core.text import count, visible
from varimp_tui.views.layout.figures import duration
from varimp_tui.views.layout.lines import Lines, View, shorten, spread, stack, titled, warning_lines
from varimp_tui.views.layout.look import Look
from varimp_tui.views.layout.tables import Column, least_width, names, table
from varimp_tui.views.result.accuracy import accuracy_view, engine_errors
from varimp_tui.views.result.agreement import compared_measures, methods_view
from varimp_tui.views.result.classes import confusion_view, leading_model, separations, separations_view
from varimp_tui.views.result.effects import acting_column, pair_lines
from varimp_tui.views.result.formula import (
    assessment_lines,
    chosen_lines,
    formula_title,
    formula_variables,
    four_measures,
    measure_columns,
    model_facts,
)
from varimp_tui.views.result.importance import group_lines, joint_ranking, leaders, ranking_columns
from varimp_tui.views.result.status import cautions, table_facts
from varimp_tui.views.result.verdict import caution_openings, headline

_MOST_ROWS = 30
# Past this, lines of text and bars are too long to take in.
_WIDEST = 160


class _Squeeze(IntEnum):
    """What is given up to fit the screen, each step on top of those before it."""

    NONE = 0
    SPACING = 1
    # All but the first sentence of each.
    CAUTIONS = 2


# Rather than show fewer inputs than this, the next step is taken.
_FEWEST_ROWS = {_Squeeze.NONE: 6, _Squeeze.SPACING: 5, _Squeeze.CAUTIONS: 4}


@dataclass(frozen=True)
class Screenful:
    """Aims to fit the screen with a prompt under it. Only a comparison of further methods goes beyond."""

    report: Report
    look: Look

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        screen = options.height or options.max_height - 1
        view = View(self.look, lambda width, height: _lines(self.report, min(width, _WIDEST), screen, self.look))
        return view.__rich_console__(console, options)


def _lines(report: Report, width: int, height: int, look: Look) -> Lines:
    layouts = (_screenful(report, width, height, look, squeeze) for squeeze in _Squeeze)
    first = next((lines for lines in layouts if len(lines) <= height), None)
    methods = methods_view(report, look).lines(width) if len(compared_measures(report)) > 2 else []
    accuracies = accuracy_view(report, look).lines(width) if report.baselines else []
    # Where nothing fits, the screen scrolls anyway, and may as well hold everything.
    first = first or _screenful(report, width, height + 8, look, _Squeeze.NONE)
    for extra in _of_classes(report, width, look):
        first = stack(first, extra) if len(first) + len(extra) < height else first
    return stack(first, methods, accuracies)


def _of_classes(report: Report, width: int, look: Look) -> Iterator[Lines]:
    """What is shown if there is room to spare."""
    if separations(report):
        yield separations_view(report, look).lines(width)
    if leading := leading_model(report):
        yield confusion_view(leading[1], report.data.classes or [], look).lines(width)


def _screenful(report: Report, width: int, height: int, look: Look, squeeze: _Squeeze) -> Lines:
    gap = [Text()] * (squeeze < _Squeeze.SPACING)
    verdict = headline(report, width, look, list_lines=1 + len(gap))
    if squeeze < _Squeeze.CAUTIONS:
        verdict += warning_lines(cautions(report), width, look)
    else:
        verdict += caution_openings(report, width, look)
    top = [_title(report, width, look), *(gap + verdict if verdict else [])]
    errors = [
        *pair_lines(report, width, look),
        *group_lines(report, width, look),
        *([] if report.baselines else engine_errors(report, width, look)),
    ]
    errors = gap + errors if errors else []
    formula = _formula(report, width, look)
    room = height - len(stack(top, [Text(), *errors], formula)) + 1
    rankings, measures = _rankings(report, width, room, _FEWEST_ROWS[squeeze], look)
    return stack(top, rankings + errors, formula, measures)


def _title(report: Report, width: int, look: Look) -> Text:
    facts = table_facts(report) + ([duration(sum(report.seconds.values()))] if report.seconds else [])
    title = titled(shorten(report.data.target, width // 2), " · ".join(facts), look)
    return spread(title, Text(visible(f"run {report.id}") if report.id else "", look.palette.muted), width)


def _formula(report: Report, width: int, look: Look) -> Lines:
    if not report.symbolic:
        return []
    chosen, lines = report.symbolic.chosen, chosen_lines(report, width, look)
    if report.symbolic.by_class:
        return [titled("Formulas", "each class against the rest · rounded", look), *lines]
    whole = "".join(chosen.formula.split()) in "".join("".join(line.plain for line in lines).split())
    title = titled(formula_title(report.symbolic), model_facts(chosen) + ("" if whole else " · rounded"), look)
    return [title, *lines, *assessment_lines(chosen, report.symbolic.loss, width, look, most_constants=width // 20)]


def _rankings(report: Report, width: int, room: int, fewest: int, look: Look) -> tuple[Lines, Lines]:
    """The table of rankings, and that of the formula's measures. Short of lines, or when wide, they are one."""
    measures = headline_measures(report)
    order, variables = joint_ranking(report, measures), formula_variables(report) if four_measures(report) else []
    if not (order := order or report.drivers):
        return [], []

    def ranked(room: int, joined: bool = False) -> Lines:
        return _ranking_table(report, order, width, min(max(room - 1 - joined, fewest + 1), _MOST_ROWS), look, joined)

    apart = table([names("Share in the formula", variables), *measure_columns(report, variables, look)], width, look)
    if not variables:
        return ranked(room), []
    too_tall = min(len(order), 10) + len(apart) + 3 > room
    if report.effects:
        # How the drivers act comes first, and the formula's measures get what room is left.
        return (ranked(room), []) if too_tall else (ranked(room - len(apart) - 1), apart)
    candidates = order if len(order) <= _MOST_ROWS else leaders(report, measures, _MOST_ROWS)
    narrowest = [*ranking_columns(report, measures, candidates, look, False), *measure_columns(report, [], look)]
    if (too_tall or width >= 120) and least_width(narrowest) <= width:
        return ranked(room, joined=True), []
    return ranked(room - len(apart) - 1), apart


def _ranking_table(report: Report, order: list[str], width: int, rows: int, look: Look, joined: bool) -> Lines:
    shown = order if len(order) <= rows else leaders(report, headline_measures(report), rows - 1)
    if report.effects and len(shown) < len(order):
        shown = list(dict.fromkeys([*report.drivers, *shown]))[: len(shown)]
    extra: list[Column] = measure_columns(report, shown, look) if joined else []

    def columns_with(role_words: bool) -> list[Column]:
        ranked = ranking_columns(report, headline_measures(report), shown, look, role_words)
        return [*ranked[:2], *acting_column(report, shown, look), *ranked[2:], *extra]

    columns = columns_with(True)
    # The roles' words go before names or bars are squeezed; the headline is the key to their marks.
    if least_width(columns) + columns[0].most - columns[0].least + 16 > width:
        columns = columns_with(False)
    lines = table(columns, width, look)
    if joined:
        span = len(lines[0]) - lines[0].plain.rindex(extra[0].title)
        over = Text(" " * (lines[0].cell_len - span) + " Share in the formula ".center(span, "─"), look.palette.muted)
        lines.insert(0, over)
    if len(shown) < len(order):
        rest = f"and {count(len(order) - len(shown), 'more input')}"
        if joined and (hidden := set(formula_variables(report)).difference(shown)):
            rest += f", {len(hidden)} of them in the formula"
        lines.append(Text(rest, look.palette.muted))
    return lines
