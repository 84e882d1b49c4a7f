"""A report's sections on the importance measures, and on how far they agree."""

from collections.abc import Sequence

from varimp_tui.core.results.importance import measure
from varimp_tui.core.results.report import Report, headline_measures
from varimp_tui.core.text import listing
from varimp_tui.views.layout.figures import number, percent
from varimp_tui.views.reports.blocks import Block, Cell, Figure, Folded, Ranking, Row, Sheet, long_sheet, numeral
from varimp_tui.views.result.accuracy import method_color
from varimp_tui.views.result.agreement import OVERLAP, agreement
from varimp_tui.views.result.importance import SHARES, importance_bars, joint_ranking, share_of

_FIRST_ROWS = 15


def ranking_figure(report: Report, name: str, most: int) -> Figure:
    ranked, described = importance_bars(report.importance[name]), measure(name)
    caption = described.meaning + " Whiskers span the quartiles." * any(bar.spread for bar in ranked)
    caption += f" The first {most} of {len(ranked):,}." * (len(ranked) > most)
    return Figure(described.title, Ranking(ranked[:most], method_color(name)), caption)


def share_rows(report: Report, measures: Sequence[str], inputs: Sequence[str]) -> list[list[Cell]]:
    shares = [[share_of(report.importance[name], row) for name in measures] for row in inputs]
    top = max((share for row in shares for share in row), default=0.0) or 1.0
    return [
        [Cell(name, "name"), *(Cell(percent(share), "number", shade=share / top) for share in row)]
        for name, row in zip(inputs, shares, strict=True)
    ]


def measure_blocks(report: Report) -> list[Block]:
    first = headline_measures(report)
    if not first:
        return []
    own = [name for name in report.importance if name.startswith(("forest.", "symbolic.")) or name in first]
    others = [name for name in report.importance if name not in first and not name.startswith("formula.")]
    rows = share_rows(report, own, joint_ranking(report, first))
    heads = ["Input", *(measure(name).title for name in own)]
    blocks: list[Block] = [
        SHARES,
        Row([ranking_figure(report, name, _FIRST_ROWS) for name in first]),
    ]
    if report.forest and report.forest.groups:
        groups = report.forest.groups.items()
        scores = [[Cell(name, "name"), numeral(number(g.score)), Cell(listing(g.inputs, 12))] for name, g in groups]
        blocks.append(Sheet(["Shuffled together", "Rise in error", "Inputs"], scores))
    if others:
        blocks.append(Folded("The other measures", [Row([ranking_figure(report, name, 10) for name in others])]))
    return [*blocks, Folded("The shares as a table", long_sheet(heads, rows, 30))]


def agreement_blocks(report: Report) -> list[Block]:
    found = agreement(report)
    if not found or len(found.measures) < 3:
        return []
    titles = [measure(name).title for name in found.measures]
    shares = share_rows(report, found.measures, joint_ranking(report, found.measures))
    totals = {"Overlap with the others": found.with_others, "Share on the drivers": found.on_drivers}
    known = {head: values for head, values in totals.items() if values}
    methods = [
        [Cell(title, "name"), *(Cell(percent(v[index], 0), "number", bar=v[index] / 100) for v in known.values())]
        for index, title in enumerate(titles)
    ]
    return [
        found.summary,
        *long_sheet(["Input", *titles], shares, _FIRST_ROWS),
        Sheet(["Ranking", *known], methods, OVERLAP),
    ]
