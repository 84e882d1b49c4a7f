"""A report's appendix, section by section. A section with nothing to say is left out."""

from collections.abc import Iterator, Sequence

from varimp_tui import __version__
from varimp_tui.core.messages import without
from varimp_tui.core.paths import IN_MEMORY
from varimp_tui.core.results.importance import measure
from varimp_tui.core.results.report import Report
from varimp_tui.core.results.symbolic import SymbolicReport
from varimp_tui.core.text import listing
from varimp_tui.pipeline.stages import stage_title
from varimp_tui.views.layout.figures import aligned, duration, p_value, r_squared, r_squared_column
from varimp_tui.views.reports.blocks import (
    Block,
    Bullets,
    Cell,
    Code,
    Equation,
    Figure,
    Folded,
    Row,
    Section,
    Sheet,
    long_sheet,
    numeral,
)
from varimp_tui.views.reports.effects import effect_blocks
from varimp_tui.views.reports.rankings import agreement_blocks, measure_blocks, share_rows
from varimp_tui.views.result.accuracy import error_columns, model_title, scored_models
from varimp_tui.views.result.answer import adds_meaning
from varimp_tui.views.result.classes import confusion_rows, report_calibration, separations
from varimp_tui.views.result.effects import interval_sentence
from varimp_tui.views.result.fit import curve_plot
from varimp_tui.views.result.formula import (
    constants_sentence,
    form_of,
    formula_variables,
    four_measures,
    kind_sentence,
    model_facts,
    shown,
)
from varimp_tui.views.result.front import chosen_index, entry_order, front_plot, held_out_column
from varimp_tui.views.result.roles import by_role, role
from varimp_tui.views.result.verdict import (
    relevant_sentence,
    subset_changes,
    subsets_plot,
    verdict_figures,
    verdict_order,
)


def sections(report: Report, fits: Sequence[Figure] = (), dependence: Sequence[Figure] = ()) -> list[Section]:
    """`fits` and `dependence` are the figures that need the run's rows as well as its report."""
    shapes = "The forest's mean prediction as one input varies and the others keep their values, all on one scale."
    found = [
        Section("Verdict", _verdict(report)),
        Section("Effects", effect_blocks(report)),
        Section("Subsets", _subsets(report)),
        Section("Measures", measure_blocks(report)),
        Section("Formulas", _formulas(report)),
        Section("Partial dependence", [shapes, Row(dependence, across=3)] if dependence else []),
        Section("Fit", _accuracy(report, fits)),
        Section("Agreement", agreement_blocks(report)),
        Section("How this was made", _making(report)),
    ]
    return [section for section in found if section.blocks]


def _verdict(report: Report) -> list[Block]:
    verdict = report.verdict
    if not verdict:
        return []
    top = max((judgement.effect for judgement in verdict.values() if judgement.effect > 0), default=1.0)
    rows = []
    for name in verdict_order(report):
        judgement = verdict[name]
        effect, stability = verdict_figures(judgement)
        rows.append(
            [
                Cell(f"└ {name}" if judgement.follows else name, "name"),
                Cell(judgement.role, "role"),
                Cell(effect, "number", bar=judgement.effect / top if judgement.effect > 0 else 0),
                numeral(stability),
                numeral(p_value(judgement.p)),
                Cell(judgement.reason),
            ]
        )
    note = (
        f"{adds_meaning(report)} Of another input, the most that it could add. Stable: how often it, or a twin, is "
        "chosen when a part of the rows is left out. p: how often chance gives such evidence, corrected for the number "
        "of inputs, though not for selection."
    )
    last_driver = max(map(verdict_order(report).index, report.drivers), default=0)
    first = min(max(last_driver + 5, 8), 40)
    meanings = [f"{name.capitalize()}: {role(name).meaning}" for name in by_role(report)]
    sheets = long_sheet(["Input", "Role", "Adds", "Stable", "p", "Reason"], rows, first, note)
    if found := separations(report):
        rows = [[Cell(name, "name"), *map(numeral, cells)] for name, cells in found.items()]
        note = "Which classes each driver separates: what it adds to telling a class from the rest."
        sheets.append(Sheet(["Driver", *(report.data.classes or ())], rows, note))
    return [Bullets(meanings), *sheets]


def _subsets(report: Report) -> list[Block]:
    subsets, enough = report.subsets, report.enough
    if not subsets:
        return []
    errors = aligned([subset.rmse for subset in subsets])
    rows = [
        [numeral(str(len(subset.inputs))), numeral(error), Cell(change)]
        for subset, error, change in zip(subsets, errors, subset_changes(subsets), strict=True)
    ]
    at = subsets.index(enough) if enough else None
    shown = max(10, (at or 0) + 3)
    sheet = Sheet(
        ["Inputs", "RMSE", "Change"], rows[:shown], "The JSON export has every size." * (len(rows) > shown), at
    )
    both = Row([Figure("Error of the best subset of each size", subsets_plot(report)), sheet])
    said = "The error on unseen rows, as inputs are added in the order that helps most."
    if enough:
        said += f" It hardly falls beyond the first {len(enough.inputs)}."
    return [said, both, *filter(None, [relevant_sentence(report, 400)])]


def _formulas(report: Report) -> list[Block]:
    if not report.symbolic or not report.symbolic.by_class:
        return _formula(report, report.symbolic) if report.symbolic else []
    blocks: list[Block] = ["Each class against the rest. For probabilities, their chances are scaled to a sum of 1."]
    details: list[Block] = []
    for label, search in report.symbolic.by_class.items():
        own = report.for_class(label).model_copy(update={"importance": {}})
        blocks.append(Equation(own.formula_target, search.chosen.formula))
        details.append(Folded(f"The search for {label}", _formula(own, search)))
    return blocks + details


def _formula(report: Report, symbolic: SymbolicReport) -> list[Block]:
    four, entries = four_measures(report), entry_order(symbolic)
    chosen = symbolic.chosen
    origins = {"user": "The formula that the user chose", "drivers": "A formula from the front, cut to the drivers"}
    origin = origins.get(symbolic.chosen_by, "The formula chosen from the front")
    blocks: list[Block] = [
        f"{origin}: {model_facts(chosen, symbolic.loss).replace(' · ', ', ')}.",
        Equation(report.formula_target, form_of(chosen), chosen.digits),
        *filter(None, [kind_sentence(chosen, symbolic.loss)]),
    ]
    if chosen.shape or (chosen.constants and chosen.kind != "exact"):
        blocks.append(constants_sentence(chosen))
    blocks.append(Row([Figure("The Pareto front", front_plot(symbolic), "The best formula found at each complexity.")]))
    if four and (variables := formula_variables(report)):
        rows = share_rows(report, four, variables)
        meanings = " ".join(": ".join(measure(name)) for name in four)
        blocks.append(Sheet(["Input", *(measure(name).title for name in four)], rows, meanings))
    fits = r_squared_column([1 - model.error for model in symbolic.front])
    models = [
        [numeral(f"{model.complexity:,}"), numeral(fit), numeral(held_out), Cell(shown(model), "code")]
        for model, fit, held_out in zip(symbolic.front, fits, held_out_column(symbolic.front), strict=True)
    ]
    marked = at if symbolic.front[at := chosen_index(symbolic)].formula == chosen.formula else None
    entering = [[Cell(name, "name"), numeral(f"{complexity:,}")] for name, complexity in entries.items()]
    return [
        *blocks,
        Folded("Every formula on the front", [Sheet(["Complexity", "R²", "Held out", "Formula"], models, "", marked)]),
        Folded("Where each input enters the front", [Sheet(["Input", "Complexity"], entering)]),
    ]


def _accuracy(report: Report, fits: Sequence[Figure]) -> list[Block]:
    models = scored_models(report)
    if not models:
        return []
    errors = error_columns(models)
    rows = [
        [
            Cell(model.title, "name"),
            Cell(model.rows),
            *(numeral(cells[at]) for cells in errors.values()),
            Cell(r_squared(model.accuracy.r2), "number", bar=model.accuracy.r2 if model.accuracy.r2 > 0 else 0),
        ]
        for at, model in enumerate(models)
    ]
    blocks: list[Block] = [
        "These are different models. Each is scored on rows that it did not train on.",
        Sheet(["Model", "Scored on", *errors, "R²"], rows, "R² is of the probabilities." * bool(report.data.classes)),
        *filter(None, [interval_sentence(report)]),
        Row(fits),
        *_classes(report),
    ]
    if report.forest and len(report.forest.curve) > 1:
        curve = Figure("Error against the number of trees", curve_plot(report.forest))
        blocks.append(Folded("Whether the forest has trees enough", [Row([curve])]))
    return blocks


def _classes(report: Report) -> Iterator[Block]:
    labels = report.data.classes or []
    for method, accuracy in (("forest", report.forest), ("symbolic", report.symbolic)):
        if accuracy and accuracy.confusion:
            counts, title = confusion_rows(accuracy.confusion), model_title(method)
            rows = [[Cell(label, "name"), *map(numeral, line)] for label, line in zip(labels, counts, strict=True)]
            sheet = Sheet(["Class", *labels, "Right"], rows, f"{title}: each class's rows, by the class predicted.")
            yield Row([sheet, Figure(f"{title}: calibration", report_calibration(report, accuracy, method))])


def _making(report: Report) -> list[Block]:
    stages = [f"{stage_title(stage).lower()} {duration(seconds)}" for stage, seconds in report.seconds.items()]
    made = f"Written by varimp {__version__}" + f" from run {report.id}" * bool(report.id) + "."
    blocks: list[Block] = [made + f" Time taken: {listing(stages)}." * bool(stages)]
    if report.command and report.data.source != IN_MEMORY:
        blocks += ["This command repeats it:", Code(report.command)]
    if advice := [warning for warning in report.warnings if without(warning, "advice") != warning]:
        blocks += ["What to do about the warnings:", Bullets(advice)]
    if report.data.notes:
        blocks += ["Notes from reading and preparing the table:", Bullets(report.data.notes)]
    return blocks
