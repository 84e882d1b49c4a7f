"""The page of the answer, and the screenful that it makes in the shell."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, RenderResult
from rich.text import Text

from varimp_tui.core.messages import without
from varimp_tui.core.results.report import Report
from varimp_tui.core.text import visible
from varimp_tui.views.layout.lines import Lines, View, stack
from varimp_tui.views.layout.look import Look
from varimp_tui.views.page import blocks as page
from varimp_tui.views.page.blocks import Block, Blocks, Cell, Column, Group, Labelled, Names, Paragraph
from varimp_tui.views.page.terminal import page_view, summary_view
from varimp_tui.views.result import answer, effects
from varimp_tui.views.result.accuracy import accuracy_table
from varimp_tui.views.result.agreement import agreement_blocks, compared_measures
from varimp_tui.views.result.formula import chosen_equations, constants_sentence
from varimp_tui.views.result.importance import group_table, side_by_side
from varimp_tui.views.result.roles import role
from varimp_tui.views.result.status import table_facts, unfinished

_ARROWS = "An arrow leads from a driver's low value to its high one, or from its lowest label to its highest."
_LOG_ODDS = "Log-odds of 0 are an even chance, 1 is about 73%, and −1 about 27%."


def answer_blocks(report: Report, spell: Callable[[str], str] = str, explains: bool = False) -> Blocks:
    """`spell` puts advice in the reader's words. It `explains` its terms where it has more room than a screen."""
    warnings = [Paragraph(spell(each), shorter=spell(without(each, "detail", "advice"))) for each in report.warnings]
    ratios, pairs = effects.odds_ratios(report), [effects.pair_title(pair) for pair in report.interactions or ()]
    others = [
        Labelled("Odds ratio", [Names(ratios)] * bool(ratios)),
        Labelled("Pairs", [Names(pairs, after=": these interact.")] * bool(pairs)),
        *(
            Labelled(each.title, [Names(each.names, after=f": {each.said}.")], role(each.role).color)
            for each in answer.other_inputs(report)
        ),
    ]
    return [
        Group([page.strong(answer.lead(report)), page.warnings([*map(spell, unfinished(report))])]),
        _drivers(report, explains) if report.conclusion else side_by_side(report) if report.importance else "",
        Group(others),
        group_table(report),
        Labelled("How well", [*filter(None, [answer.how_well(report)])]),
        Labelled("Formula", _formula(report, explains)),
        Labelled("Beware", [page.Bullets(warnings)] if len(warnings) > 1 else warnings, "warning"),
    ]


def titled(report: Report, blocks: Blocks) -> Blocks:
    """For a terminal, whose first line says what was run."""
    title = page.Heading(report.data.target, " · ".join(table_facts(report)), f"run {report.id}" if report.id else " ")
    return [Group([title, blocks[0]]), *blocks[1:]]


def notes_block(report: Report, spell: Callable[[str], str]) -> Block:
    return Labelled("Notes", [*map(spell, report.data.notes)])


def _drivers(report: Report, explains: bool) -> Block:
    if not (drivers := report.drivers):
        return ""
    title, weights, meaning = answer.weights(report)
    shares, sureness = [weights[name] for name in drivers], [answer.sureness(report, name) for name in drivers]
    acting = Column(effects.acting_title(report), "phrase", [effects.acting_cell(report, name) for name in drivers])
    columns = [
        Column("Driver", "name", drivers, least=14),
        *[acting] * bool(report.effects),
        Column("How sure", "word", [Cell(word, "warning" * (word == "less sure")) for word in sureness]),
        Column(title, "bar", page.bar_cells([*map(answer.small_percent, shares)], shares), least=5, most=24),
    ]
    terms = [_ARROWS * bool(report.effects), answer.SURENESS, answer.TWINS * ("or a twin" in sureness)]
    notes = [f"{meaning} A driver need not be a cause.", *[" ".join(filter(None, terms))] * explains]
    return page.Table(columns, notes, first=10, is_whole=True)


def _formula(report: Report, explains: bool) -> Blocks:
    if not (search := report.symbolic) or not answer.has_formula(report):
        return []
    is_law = search.chosen.kind == "within-noise" and not search.by_class
    constants = constants_sentence(search.chosen, (6 if explains else 3) * (is_law or bool(search.chosen.shape)))
    remarks = answer.formula_remarks(report) + [_LOG_ODDS] * (explains and bool(report.data.classes))
    return [page.Formula(chosen_equations(report), constants, remarks)]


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
            lines = summary_view(titled(report, answer_blocks(report)), look).lines(width, screen - len(footer))
            methods = [*agreement_blocks(report)] if len(compared_measures(report)) > 2 else []
            methods += [accuracy_table(report)] if report.baselines else []
            lines = stack(lines, page_view(methods, look).lines(width))
            return [*lines, *footer] if len(lines) + len(footer) == screen else stack(lines, footer)

        return View(look, draw).__rich_console__(console, options)
