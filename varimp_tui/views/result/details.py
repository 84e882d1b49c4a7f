"""The evidence behind the answer, section by section: `varimp show --full`, and a report's appendix."""

from collections.abc import Callable, Sequence

from varimp_tui import __version__
from varimp_tui.core.messages import without
from varimp_tui.core.paths import IN_MEMORY
from varimp_tui.core.results.report import Report
from varimp_tui.core.text import listing
from varimp_tui.pipeline.stages import stage_title
from varimp_tui.views.layout.figures import duration
from varimp_tui.views.page.blocks import Block, Blocks, Code, Figure, Folded, Group, Row, Section, bullets
from varimp_tui.views.result.accuracy import accuracy_table, scored_models
from varimp_tui.views.result.agreement import agreement_blocks
from varimp_tui.views.result.answer_page import answer_blocks, titled
from varimp_tui.views.result.classes import class_blocks, separations_table
from varimp_tui.views.result.curves import effect_blocks
from varimp_tui.views.result.effects import interval_sentence
from varimp_tui.views.result.fit import curve_figure
from varimp_tui.views.result.front import formula_blocks
from varimp_tui.views.result.importance import measure_blocks
from varimp_tui.views.result.roles import role_meanings
from varimp_tui.views.result.status import all_warnings
from varimp_tui.views.result.verdict import subset_blocks, verdict_blocks

_DEPENDENCE = "The forest's mean prediction as one input varies and the others keep their values, all on one scale."


def full_page(report: Report) -> Blocks:
    return [*titled(report, answer_blocks(report, explains=True)), *sections(report, repeats_advice=False)]


def sections(
    report: Report, fits: Sequence[Figure] = (), dependence: Sequence[Figure] = (), repeats_advice: bool = True
) -> list[Section]:
    """Those with something to say. `fits` and `dependence` are the figures that need the run's rows."""
    verdict = [*verdict_blocks(report), role_meanings(report), separations_table(report)] if report.verdict else []
    found = [
        Section("Verdict", verdict),
        Section("Effects", effect_blocks(report) if report.drivers else []),
        Section("Subsets", subset_blocks(report) if report.subsets else []),
        Section("Measures", measure_blocks(report) if report.importance else []),
        Section("Formulas", formula_blocks(report)),
        Section("Partial dependence", [Row(dependence, 3, _DEPENDENCE)] if dependence else []),
        Section("Fit", _fit(report, fits) if scored_models(report) else []),
        Section("Agreement", agreement_blocks(report)),
        Section("How this was made", _making(report, repeats_advice)),
    ]
    return [section for section in found if section.blocks]


def note_blocks(report: Report, spell: Callable[[str], str]) -> Blocks:
    """What the app has no other view for."""
    return [
        Folded("Beware", [bullets([*map(spell, all_warnings(report))])]),
        Folded("Error on unseen rows", [accuracy_table(report)]),
        separations_table(report),
        *_origins(report, spell),
    ]


def _fit(report: Report, fits: Sequence[Figure]) -> Blocks:
    trees = [curve_figure(report.forest)] if report.forest and len(report.forest.curve) > 1 else []
    return [
        "Each model is scored on rows that it was not fitted to.",
        accuracy_table(report),
        interval_sentence(report),
        Row(fits),
        *class_blocks(report),
        *[Folded("Whether the forest has enough trees", [Row(trees, is_extra=True)])] * bool(trees),
    ]


def _making(report: Report, repeats_advice: bool) -> Blocks:
    stages = [f"{stage_title(stage).lower()} {duration(seconds)}" for stage, seconds in report.seconds.items()]
    made = f"Written by varimp {__version__}" + f" from run {report.id}" * bool(report.id) + "."
    advice = [warning for warning in report.warnings if repeats_advice and without(warning, "advice") != warning]
    return [
        made + f" Time taken: {listing(stages)}." * bool(stages),
        Group(["What to do about the warnings:", bullets(advice)] * bool(advice)),
        *_origins(report, str),
    ]


def _origins(report: Report, spell: Callable[[str], str]) -> list[Block]:
    notes, can_repeat = [*map(spell, report.data.notes)], bool(report.command) and report.data.source != IN_MEMORY
    return [
        Group(["Notes from reading and preparing the table:", bullets(notes)] * bool(notes)),
        Group(["This command repeats the run:", Code(report.command)] * can_repeat),
    ]
