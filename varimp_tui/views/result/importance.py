"""The pages of the importance measures: one with its quartiles, or several side by side."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

from varimp_tui.core.results.importance import Importance, measure, ranking
from varimp_tui.core.results.report import Findings, headline_measures
from varimp_tui.core.text import listing
from varimp_tui.views.charts.plots import Bar, Ranking
from varimp_tui.views.layout.figures import number, percent
from varimp_tui.views.page.blocks import Block, Blocks, Column, Figure, Folded, Group, Row, Table, bar_cells, muted
from varimp_tui.views.result.accuracy import method_color
from varimp_tui.views.result.roles import role_column, role_tally

NO_RANKING = "No method has ranked the inputs yet."
SHARES = "Each input's share of a measure. A stand-in can rank high, so take the drivers from the verdict."
_NEGATIVE = "A score below zero is chance: the input did no better than noise."
_MOST_ROWS, _LEADERS, _ACROSS = 40, 10, 3


def share_of(importance: Importance, name: str) -> float:
    return importance[name].share if name in importance and importance[name].share > 0 else 0.0


def joint_ranking(findings: Findings, measures: Sequence[str]) -> list[str]:
    """The inputs by their mean share over `measures`, with the drivers ahead of the rest."""
    rankings, drivers = [findings.importance[name] for name in measures], set(findings.drivers)
    inputs = dict.fromkeys([*(name for scores in rankings for name in ranking(scores)), *(findings.verdict or {})])
    return sorted(inputs, key=lambda name: (name not in drivers, -sum(share_of(scores, name) for scores in rankings)))


def meanings(measures: Sequence[str]) -> list[str]:
    return [": ".join(measure(name)) for name in measures]


def ranking_figure(findings: Findings, name: str, most: int | None = None, cursor: int | None = None) -> Figure:
    """Largest first. An input with a negative score has no share, so its label says what it has instead."""
    scores = ((each, findings.importance[name][each]) for each in ranking(findings.importance[name]))
    bars = [
        Bar(each, own.share, "<0" if own.score < 0 else percent(own.share), own.quartiles and own.quartiles[::2])
        for each, own in scores
    ]
    shown = bars[:most]
    key = [
        measure(name).meaning,
        "Whiskers span the quartiles." * any(bar.spread for bar in shown),
        _NEGATIVE * any(bar.label == "<0" for bar in shown),
        f"The first {most} of {len(bars):,}." * (len(bars) > len(shown)),
    ]
    return Figure(measure(name).title, Ranking(shown, method_color(name)), " ".join(filter(None, key)), cursor=cursor)


def one_measure(findings: Findings, name: str, cursor: int | None = None) -> Blocks:
    return [ranking_figure(findings, name, cursor=cursor), group_table(findings) if name == "forest.shuffle" else ""]


def group_table(findings: Findings) -> Block:
    """The groups of inputs that were shuffled together, if any were."""
    groups = findings.forest.groups if findings.forest else {}
    columns = [
        Column("Shuffled together", "name", list(groups)),
        Column("Rise in error", "number", [number(group.score) for group in groups.values()]),
        Column("Inputs", "word", [listing(group.inputs, 12) for group in groups.values()], least=8, optional=True),
    ]
    return Table(columns) if groups else ""


def side_by_side(findings: Findings, cursor: int | None = None, explains: bool = True) -> Block:
    """The forest's ranking and the search's or, failing those, other methods'."""
    if not (measures := headline_measures(findings)):
        return muted(NO_RANKING)
    table = _shares(findings, measures, joint_ranking(findings, measures))
    return replace(table, notes=table.notes if explains else (), marked=cursor, first=_MOST_ROWS)


def measure_blocks(findings: Findings) -> Blocks:
    """Every measure with its meaning, a few to a table."""
    methods: dict[str, list[str]] = {}
    for name in findings.importance:
        method = name.partition(".")[0]
        methods.setdefault(method if method in ("forest", "symbolic", "formula") else "", []).append(name)
    if not methods:
        return [muted(NO_RANKING)]
    tables = []
    for own in methods.values():
        parts = -(-len(own) // _ACROSS)
        for part in range(parts):
            measures = own[len(own) * part // parts : len(own) * (part + 1) // parts]
            tables.append(_shares(findings, measures, _leaders_first(findings, measures)))
    first = headline_measures(findings)
    others = [ranking_figure(findings, name, _LEADERS) for name in findings.importance if name not in first]
    return [
        Group([SHARES, role_tally(findings)]),
        Row([ranking_figure(findings, name, 15) for name in first], is_extra=True),
        Folded("The shares under every measure", tables),
        group_table(findings),
        *[Folded("The other measures as charts", [Row(others, is_extra=True)])] * bool(others),
    ]


def _leaders_first(findings: Findings, measures: Sequence[str]) -> list[str]:
    """The leaders are the top of each ranking and the strongest drivers, taken in turn."""
    tops = [ranking(findings.importance[name])[:_LEADERS] for name in measures]
    turns = (name for turn in zip_longest(*tops, findings.drivers) for name in turn if name is not None)
    leaders = list(dict.fromkeys(turns))[:_LEADERS]
    return sorted(joint_ranking(findings, measures), key=lambda name: name not in leaders)


def _shares(findings: Findings, measures: Sequence[str], rows: list[str]) -> Table:
    """Names, the roles' marks and each measure's bars, all on one scale."""
    shares = {name: [share_of(findings.importance[name], row) for row in rows] for name in measures}
    top = max((share for own in shares.values() for share in own), default=0.0)
    # Measures of one method differ in their last word, not their first.
    one_method = len(measures) > 1 and len({name.partition(".")[0] for name in measures}) == 1
    columns = [Column("Input", "name", rows, least=16), *[role_column(findings, rows)] * bool(findings.verdict)]
    for name, own in shares.items():
        cells, shorter = bar_cells([*map(percent, own)], own, top), name.partition(".")[2] * one_method
        columns.append(Column(measure(name).title, "bar", cells, method_color(name), shorter))
    return Table(columns, meanings(measures), first=_LEADERS)
