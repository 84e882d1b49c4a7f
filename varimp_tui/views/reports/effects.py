"""A report's section on how the drivers act."""

from varimp_tui.core.results.effects import LEVEL
from varimp_tui.core.results.report import Report
from varimp_tui.views.reports.blocks import Block, Bullets, Code, Figure, Row
from varimp_tui.views.result import effects as words
from varimp_tui.views.result.curves import delayed, effect_plot, every_curve, pair_plot, response_plot


def curve_figures(report: Report) -> Row:
    figures = [
        Figure(words.aspect_title(name, aspect), effect_plot(report, name, effect, aspect))
        for name, aspect, effect in every_curve(report)
    ]
    ticks = " The ticks show where the rows lie." * any(effect.rug for *_, effect in every_curve(report))
    return Row(figures, across=3, note=f"All on one scale, with a {LEVEL:.0%} band.{ticks}")


def effect_blocks(report: Report) -> list[Block]:
    if not (curves := list(every_curve(report))):
        return []
    blocks: list[Block] = [
        "Each driver from its 5th to its 95th percentile, step by step among the rows that lie there.",
        Bullets([words.sentence(report, name, effect, aspect) for name, aspect, effect in curves]),
        curve_figures(report),
    ]
    if late := delayed(report):
        figures = [Figure(name, response_plot(report, effect)) for name, effect in late.items()]
        blocks.append(Row(figures, across=3, note="The response in time, after a lasting change."))
    if not (pairs := report.interactions):
        return blocks + ["These rows show no pair of drivers that acts together."] * (len(report.drivers) > 1)
    blocks += [
        "Pairs that act together, strongest first:",
        Bullets([words.pair_sentence(report, pair) for pair in pairs]),
        Row([Figure(words.pair_title(pair), pair_plot(report, pair)) for pair in pairs if pair.slices]),
    ]
    if flags := [words.column_flag(pair) for pair in pairs if pair.column]:
        blocks += ["To try their formulas as columns, add to the command:", Code(" ".join(flags))]
    return blocks
