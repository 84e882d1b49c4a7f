"""A report's first page, for someone who has never seen varimp."""

from collections.abc import Callable

from varimp_tui.core.results.effects import LEVEL
from varimp_tui.core.results.report import Report, headline_measures
from varimp_tui.core.text import count, listing
from varimp_tui.views.reports.blocks import Block, Bullets, Cell, Equation, Labelled, Row, Sheet
from varimp_tui.views.reports.mathml import fits_typeset
from varimp_tui.views.reports.rankings import ranking_figure
from varimp_tui.views.result import answer
from varimp_tui.views.result import effects as words
from varimp_tui.views.result.formula import constants_sentence, form_of

_MOST_DRIVERS, _MOST_NAMED, _MOST_CONSTANTS = 10, 8, 6


def answer_blocks(report: Report, spell: Callable[[str], str], has_appendix: bool = True) -> list[Block]:
    """`spell` puts the advice in a warning in the reader's words, or leaves it out."""
    warnings = [*map(spell, report.warnings), *[words.NOT_CAUSE] * bool(report.drivers)]
    pairs = [words.pair_title(pair) for pair in report.interactions or ()]
    together = f"{listing(pairs, _MOST_NAMED)} act together: what one does depends on the other."
    parts: dict[str, list[Block]] = {
        "Odds ratio": [f"{listing(ratios, _MOST_NAMED)}."] if (ratios := words.odds_ratios(report)) else [],
        "Pairs": [together] if pairs else [],
        **{each.title: [f"{listing(each.names, _MOST_NAMED)}: {each.said}."] for each in answer.other_inputs(report)},
        "How well": [*filter(None, [answer.how_well(report)])],
        "Formula": _formula(report, has_appendix),
        "Beware": [Bullets(warnings)] if len(warnings) > 1 else [*warnings],
    }
    rankings = [] if report.conclusion else [ranking_figure(report, name, 15) for name in headline_measures(report)]
    return [*_drivers(report), Row(rankings), *(Labelled(label, blocks) for label, blocks in parts.items() if blocks)]


def _drivers(report: Report) -> list[Block]:
    if not (drivers := report.drivers):
        return []
    verdict, shown = report.verdict or {}, drivers if len(drivers) <= _MOST_DRIVERS + 2 else drivers[:_MOST_DRIVERS]
    title, weights, meaning = answer.weights(report)
    top = max(weights.values()) or 1.0
    rows = [
        [
            Cell(name, "name"),
            *_acting(report, name),
            Cell(answer.sureness(report, name), "word"),
            Cell(answer.small_percent(weights[name]), "number", bar=weights[name] / top),
        ]
        for name in shown
    ]
    heads = ["Driver", *["", words.acting_title(report)] * bool(report.effects), "How sure", title]
    rest = drivers[len(shown) :]
    notes = [
        f"And {count(len(rest), 'more driver')}: {listing(rest, 30)}." * bool(rest),
        (
            "An arrow follows the driver from a low value to a high one, or from one label to another, while the other "
            f"drivers stay as they are. Likely means {LEVEL:.0%} sure."
        )
        * bool(report.effects),
        meaning,
        answer.SURENESS,
        answer.TWINS * any(verdict[name].interchangeable for name in shown),
    ]
    return [Sheet(heads, rows, " ".join(filter(None, notes)))]


def _acting(report: Report, name: str) -> list[Cell]:
    if not report.effects:
        return []
    if not (effect := report.effects.get(name)):
        return [Cell(""), Cell("not shown: it rests on too few rows")]
    aspect, shown = words.leading(effect)
    said = (
        words.measured_phrase(report, shown) + words.timing(report, effect)
        if shown.legs
        else words.phrases(report, name)[0]
    )
    curve = Cell(words.sparkline(shown), curve=words.outline(shown, 24))
    return [curve, Cell(f"({aspect}) {said}" if aspect else said)]


def _formula(report: Report, has_appendix: bool) -> list[Block]:
    if not report.symbolic or not answer.has_formula(report):
        return []
    searches, chosen = report.symbolic.searches, report.symbolic.chosen
    blocks: list[Block] = [
        Equation(report.for_class(one.label).formula_target, form_of(one.chosen), one.chosen.digits) for one in searches
    ]
    said = [" ".join(answer.formula_remarks(report))]
    if has_appendix and not all(fits_typeset(form_of(search.chosen)) for search in searches):
        return [f"{said[0]} It is too long to take in, and stands in the appendix.".strip()]
    if chosen.shape:
        said.insert(0, constants_sentence(chosen))
    elif len(searches) == 1 and chosen.kind == "within-noise" and 0 < len(chosen.constants or ()) <= _MOST_CONSTANTS:
        said.append(constants_sentence(chosen))
    if report.data.classes:
        said.append("Log-odds of 0 are an even chance, 1 is about 73%, and −1 about 27%.")
    return [*blocks, *filter(None, [" ".join(said).strip()])]
