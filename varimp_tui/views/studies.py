"""A study: the comparison of its runs or, for a built-in one, each experiment beside the thesis's findings."""

import math
from collections import defaultdict
from collections.abc import Callable
from statistics import fmean

import numpy as np
from rich.text import Text

from varimp_tui.core.results.importance import Importance, Score
from varimp_tui.core.results.study import CellReport, Finding, Section, StudyReport
from varimp_tui.core.text import count, listing, visible
from varimp_tui.views.charts.shades import picture
from varimp_tui.views.charts.terminal import chart
from varimp_tui.views.layout import figures
from varimp_tui.views.layout.lines import (
    GUTTER,
    Lines,
    View,
    beside,
    clip,
    remainder,
    stack,
    titled,
    warning_lines,
    wrap,
)
from varimp_tui.views.layout.look import Look
from varimp_tui.views.layout.tables import Column, bar, bars, names, numbers, table, words
from varimp_tui.views.result.front import front_plot
from varimp_tui.views.targets import targets_blocks

_MOST_INPUTS = 14
_PICTURE_WIDTHS = range(36, 61)


def study_view(report: StudyReport, look: Look, spell: Callable[[str], str] = str) -> View:
    """`spell` puts an error in the reader's words."""
    problems = [*map(spell, _problems(report))]

    def draw(width: int, height: int | None) -> Lines:
        if report.status == "running":
            return [*_progress(report, width, look), *warning_lines(problems, width, look)[:6]]
        body = [_section(section, width, look) for section in report.sections]
        body = body or (targets_blocks if report.inputs else _comparison)(report, width, look)
        return stack([_heading(report, look)], *body, warning_lines(problems, width, look), _tally(report, width))

    return View(look, draw)


def _heading(report: StudyReport, look: Look) -> Text:
    failed = f", {len(report.failed):,} failed" if report.failed else ""
    return titled(report.title, f"{report.status}, {report.done} of {count(report.total, 'run')}{failed}", look)


def _label(cell: CellReport) -> str:
    return " · ".join(filter(None, [cell.dataset, cell.target, cell.variant, f"seed {cell.seed}"]))


def _progress(report: StudyReport, width: int, look: Look) -> Lines:
    room = min(width, 60)
    done = bar(report.done, report.total, room)
    meter = Text.assemble((done, look.palette.primary), ("─" * (room - len(done)), look.palette.faint))
    running = [Text(visible(_label(cell)), look.palette.muted) for cell in report.cells if cell.status == "running"]
    return [_heading(report, look), meter, *running]


def _problems(report: StudyReport) -> list[str]:
    causes = defaultdict(list)
    for cell in report.failed:
        causes[cell.error or ""].append(_label(cell))
    failures = [f"{listing(labels, 2)} failed: " + cause for cause, labels in causes.items()]
    return [*failures, *([report.error["message"]] if report.error else [])]


def _tally(report: StudyReport, width: int) -> Lines:
    every = [finding for section in report.sections for finding in section.findings]
    tested = [finding.held for finding in every if not finding.by_construction]
    certain = [finding.held for finding in every if finding.by_construction]
    searched = [(finding.held, finding.default.held) for finding in every if finding.default]
    lines = [Text(f"{sum(tested)} of the thesis's {count(len(tested), 'finding')} held.", "bold")] * bool(tested)
    if searched:
        own, default = map(sum, zip(*searched, strict=True))
        said = f"Of the {len(searched)} on symbolic regression, {own} held with its own search"
        lines.append(Text(f"{said}, and {default} with the default one."))
    if certain:
        lines.append(Text(f"Apart from those, {sum(certain)} of {len(certain)} hold by construction."))
    return [line for text in lines for line in wrap(text, width)]


def _comparison(report: StudyReport, width: int, look: Look) -> list[Lines]:
    """For each dataset and target: a line for each run, then the variants' errors as bars."""
    problems = defaultdict(list)
    for cell in report.cells:
        problems[cell.dataset, cell.target].append(cell)
    return [
        stack([titled(dataset, target or "", look), *_runs(cells, width, look)], _errors(cells, width, look))
        for (dataset, target), cells in problems.items()
    ]


def _models(cells: list[CellReport]) -> list[str]:
    return list(dict.fromkeys(model for cell in cells for model in cell.rmse))


def _runs(cells: list[CellReport], width: int, look: Look) -> Lines:
    columns = [names("variant", [cell.variant for cell in cells])] if any(cell.variant for cell in cells) else []
    columns.append(numbers("seed", [str(cell.seed) for cell in cells]))
    for index, model in enumerate(_models(cells)):
        errors = figures.aligned([cell.rmse.get(model, math.nan) for cell in cells])
        columns.append(numbers(f"{model} RMSE", errors, optional=index > 1))
    times = [figures.duration(cell.seconds) if cell.seconds else "–" for cell in cells]
    columns.append(numbers("time", times, optional=True))
    found = [
        cell.status if cell.status != "finished" else ", ".join(cell.drivers or []) or cell.outcome or ""
        for cell in cells
    ]
    if any(found):
        columns.append(words("drivers" if any(cell.drivers for cell in cells) else "", found, least=12))
    return table(columns, width, look)


def _errors(cells: list[CellReport], width: int, look: Look) -> Lines:
    variants = defaultdict(list)
    for cell in cells:
        variants[cell.variant].append(cell)
    if not _models(cells):
        return []
    means = {
        model: [
            fmean([cell.rmse[model] for cell in own if model in cell.rmse] or [math.nan]) for own in variants.values()
        ]
        for model in _models(cells)[:3]
    }
    top = max((mean for row in means.values() for mean in row if math.isfinite(mean)), default=None)
    columns = [names("mean held-out RMSE", [variant or "all seeds" for variant in variants], least=18)]
    for (model, row), colour in zip(means.items(), _colours(look), strict=False):
        columns.append(bars(model, row, figures.aligned(row), colour, top, most=40))
    return table(columns, width, look)


def _colours(look: Look) -> list[str]:
    return [look.palette.primary, look.palette.secondary, look.palette.accent, look.palette.success]


def _section(section: Section, width: int, look: Look) -> Lines:
    rows = list(zip(*section.table, strict=True))
    columns = [(numbers if index else words)(title, cells) for index, (title, *cells) in enumerate(rows)]
    return [
        Text(visible(section.title), f"bold {look.palette.accent}"),
        *stack(
            _rankings(section, width, look) if section.rankings else [],
            table(columns, width, look) if columns else [],
            _pictures(section, width, look),
            chart(front_plot(section.search), look).lines(min(width, 100)) if section.search else [],
            wrap(Text(visible(section.note), look.palette.muted), width) if section.note else [],
            [line for finding in section.findings for line in _finding(finding, width, look)],
        ),
    ]


def _rankings(section: Section, width: int, look: Look) -> Lines:
    rankings = section.rankings
    inputs = list(next(iter(rankings.values())))
    leading = sorted(inputs, key=lambda name: -max(scores[name].share for scores in rankings.values()))
    shown = inputs if len(inputs) <= _MOST_INPUTS else leading[:_MOST_INPUTS]
    top = max(scores[name].share for scores in rankings.values() for name in shown)
    columns = [names("", shown, least=24 if len(rankings) < 4 else 12)]
    for (title, scores), colour in zip(rankings.items(), _colours(look), strict=False):
        columns += _shares(title, scores, shown, colour, top, look)
    if section.roles:
        columns.append(words("verdict", [section.roles.get(name, "") for name in shown]))
    return [*table(columns, width, look), *remainder(len(inputs), range(len(shown)), look)]


def _shares(title: str, scores: Importance, shown: list[str], colour: str, top: float, look: Look) -> list[Column]:
    def quartiles(score: Score) -> Text:
        text = f"{score.quartiles[0]:.0f}–{score.quartiles[2]:.0f}" if score.quartiles and score.share >= 0.5 else ""
        return Text(text, look.palette.muted)

    shares = [scores[name].share for name in shown]
    column = bars(title, shares, [figures.fixed(share, 1) for share in shares], colour, top, most=30)
    if not any(scores[name].quartiles for name in shown):
        return [column]
    return [column, numbers("Q1–Q3", [quartiles(scores[name]) for name in shown], optional=True)]


def _pictures(section: Section, width: int, look: Look) -> Lines:
    if not section.pictures:
        return []
    across = max(1, min(len(section.pictures), (width + GUTTER) // (_PICTURE_WIDTHS[0] + GUTTER)))
    side = min(_PICTURE_WIDTHS[-1], (width + GUTTER) // across - GUTTER)
    blocks = [
        [clip(Text(label, look.palette.muted), side), *picture(np.array(rows), look, (0, 1)).lines(side, side // 2)]
        for label, rows in section.pictures.items()
    ]
    strips = []
    for first in range(0, len(blocks), across):
        strip = blocks[first]
        for place, block in enumerate(blocks[first + 1 : first + across], 1):
            strip = beside(strip, block, place * (side + GUTTER) - GUTTER)
        strips.append(strip)
    return stack(*strips)


def _finding(finding: Finding, width: int, look: Look) -> Lines:
    verdict, colour = ("held", look.palette.success) if finding.held else ("NOT HELD", look.palette.warning)
    aside = f" {'By construction' if finding.by_construction else 'Ours'}: {finding.ours}."
    if default := finding.default:
        aside += f" Default search, {'held' if default.held else 'not held'}: {default.ours}."
    text = Text.assemble(visible(finding.thesis), (visible(aside), look.palette.muted))
    return wrap(text, width, Text(f"{verdict:<10}", f"bold {colour}"))
