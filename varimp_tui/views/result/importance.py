"""Importances: one measure with its quartiles, or several side by side."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

from rich.text import Text

from varimp_tui.core.results.importance import Importance, measure, ranking
from varimp_tui.core.results.report import Findings, headline_measures
from varimp_tui.core.text import visible
from varimp_tui.views.charts.terminal import Bar, bar_chart
from varimp_tui.views.layout.figures import number, percent
from varimp_tui.views.layout.lines import Lines, View, flow, less, message, remainder, stack, window, wrap
from varimp_tui.views.layout.look import Look
from varimp_tui.views.layout.tables import Column, bars, least_width, names, table, words
from varimp_tui.views.result.accuracy import method_color
from varimp_tui.views.result.roles import by_role, role_cells, role_text

NO_RANKING = "No method has ranked the inputs yet."
SHARES = "Each input's share of a measure. A ranking can favour a stand-in, and does not say where to cut."
NEGATIVE = "A score below zero is chance: the input did no better than noise."
_MOST_ROWS, _LEADERS = 40, 10


def share_of(importance: Importance, name: str) -> float:
    return importance[name].share if name in importance and importance[name].share > 0 else 0.0


def joint_ranking(findings: Findings, measures: Sequence[str]) -> list[str]:
    """The inputs by their mean share over `measures`, with the drivers ahead of the rest."""
    rankings, drivers = [findings.importance[name] for name in measures], set(findings.drivers)
    inputs = dict.fromkeys([*(name for scores in rankings for name in ranking(scores)), *(findings.verdict or {})])
    return sorted(inputs, key=lambda name: (name not in drivers, -sum(share_of(scores, name) for scores in rankings)))


def leaders(findings: Findings, measures: Sequence[str], most: int) -> list[str]:
    """The top of each ranking and the strongest drivers, taken in turn, in the order of `joint_ranking`."""
    tops = [ranking(findings.importance[name])[:most] for name in measures]
    turns = (name for turn in zip_longest(*tops, findings.drivers) for name in turn if name is not None)
    chosen = list(dict.fromkeys(turns))[:most]
    return [name for name in joint_ranking(findings, measures) if name in chosen]


def importance_bars(importance: Importance) -> list[Bar]:
    """Most important first. An input with a negative score has no share, so its label says what it has instead."""
    scores = ((name, importance[name]) for name in ranking(importance))
    return [
        Bar(
            name,
            score.share,
            "<0" if score.score < 0 else percent(score.share),
            score.quartiles and score.quartiles[::2],
        )
        for name, score in scores
    ]


def importance_view(findings: Findings, name: str, look: Look, cursor: int | None = None) -> View:
    """The shares under the measure `name`, largest first. `cursor` is a position in that ranking."""
    if name not in findings.importance:
        return message(f'This run has no measure "{name}".' if findings.importance else NO_RANKING, look)
    ranked, described = importance_bars(findings.importance[name]), measure(name)
    drawn = bar_chart(ranked, look, getattr(look.palette, method_color(name)), "%", cursor)
    asides = [described.meaning]
    if any(bar.spread for bar in ranked):
        asides.append("├─┤ spans the quartiles.")
    if ranked and ranked[-1].label == "<0":
        asides.append(NEGATIVE)

    def draw(width: int, height: int | None) -> Lines:
        title = Text.assemble((visible(described.title), "bold"), ("  " + " ".join(asides), look.palette.muted))
        head = wrap(title, width)
        groups = group_lines(findings, width, look) if name == "forest.shuffle" else []
        return stack(head, drawn.lines(width, less(height, head, groups, 1 + bool(groups))), groups)

    return View(look, draw)


def group_lines(findings: Findings, width: int, look: Look) -> Lines:
    """The groups of inputs that were shuffled together, if any were."""
    groups = findings.forest.groups if findings.forest else {}
    scores = [Text(f"{visible(name)} {number(group.score)}") for name, group in groups.items()]
    return flow([Text("Rise in error, shuffled together", "bold"), *scores], width) if scores else []


def ranking_columns(findings: Findings, measures: Sequence[str], rows: list[str], look: Look) -> list[Column]:
    """Names, the roles' marks and each measure's bars, all on one scale."""
    rankings = [findings.importance[name] for name in measures]
    top = max((score.share for scores in rankings for score in scores.values()), default=0.0)
    one_method = len(measures) > 1 and len({name.partition(".")[0] for name in measures}) == 1
    columns = [names("Input", rows, least=16)]
    if findings.verdict:
        columns.append(words("", role_cells(findings, rows, look, "")))
    for name, scores in zip(measures, rankings, strict=True):
        shares = [share_of(scores, row) for row in rows]
        style = getattr(look.palette, method_color(name))
        column = bars(measure(name).title, shares, [percent(share) for share in shares], style, top)
        # Measures of one method differ in their last word, not their first.
        columns.append(replace(column, short_title=name.partition(".")[2]) if one_method else column)
    return columns


def every_measure_view(findings: Findings, look: Look) -> View:
    """The leading inputs under each measure, a few measures to a table, and what each of them means."""
    methods: dict[str, list[str]] = {}
    for name in findings.importance:
        method = name.partition(".")[0]
        methods.setdefault(method if method in ("forest", "symbolic", "formula") else "", []).append(name)

    def draw(width: int, height: int | None) -> Lines:
        blocks, across = [], max(2, (width - 16) // 20)
        for own in methods.values():
            parts = -(-len(own) // across)
            for part in range(parts):
                measures = own[len(own) * part // parts : len(own) * (part + 1) // parts]
                rows = leaders(findings, measures, _LEADERS)
                lines = table(ranking_columns(findings, measures, rows, look), width, look)
                blocks.append([*lines, *meaning_lines(measures, width, look)])
        marks = flow([role_text(name, look) for name in by_role(findings)], width)
        return stack([*wrap(Text(SHARES), width), *marks], *blocks)

    return View(look, draw) if methods else message(NO_RANKING, look)


def meaning_lines(measures: Sequence[str], width: int, look: Look) -> Lines:
    meanings = (Text(visible(": ".join(measure(name))), look.palette.muted) for name in measures)
    return [line for meaning in meanings for line in wrap(meaning, width)]


def side_by_side(findings: Findings, look: Look, measures: Sequence[str] = (), cursor: int | None = None) -> View:
    """A row for each input, as `joint_ranking` orders them; by default for the forest and the symbolic search."""
    measures = [name for name in measures if name in findings.importance] or headline_measures(findings)
    if not measures:
        return message(NO_RANKING, look)
    order = joint_ranking(findings, measures)

    def draw(width: int, height: int | None) -> Lines:
        shown = window(len(order), less(height, 1) or _MOST_ROWS, cursor)
        rows = order[shown.start : shown.stop]
        columns = ranking_columns(findings, measures, rows, look)
        if least_width(columns) + 8 > width:
            columns = ranking_columns(findings, measures, rows, look)
        lines = table(columns, width, look, None if cursor is None else cursor - shown.start)
        return lines + remainder(len(order), shown, look)

    return View(look, draw)
