"""What a report says, section by section. A section with nothing to say is left out."""

from collections.abc import Iterator, Sequence

from varimp_tui import __version__
from varimp_tui.core.results.importance import measure
from varimp_tui.core.results.report import Report, headline_measures
from varimp_tui.core.results.symbolic import SymbolicReport
from varimp_tui.core.text import count, listing
from varimp_tui.pipeline.stages import stage_title
from varimp_tui.views.layout.figures import aligned, duration, number, p_value, percent, r_squared, r_squared_column
from varimp_tui.views.reports.blocks import (
    Block,
    Bullets,
    Cell,
    Code,
    Equation,
    Figure,
    Folded,
    Ranking,
    Row,
    Section,
    Sheet,
)
from varimp_tui.views.reports.effects import effect_blocks
from varimp_tui.views.result.accuracy import error_columns, method_color, scored_models
from varimp_tui.views.result.agreement import OVERLAP, agreement
from varimp_tui.views.result.classes import confusion_rows, report_calibration, separations
from varimp_tui.views.result.effects import acting_title, interval_sentence, leading, short_phrase, sparkline
from varimp_tui.views.result.fit import curve_plot
from varimp_tui.views.result.formula import (
    estimate_text,
    formula_variables,
    four_measures,
    kind_sentence,
    model_facts,
    rounded,
)
from varimp_tui.views.result.front import chosen_index, entry_order, front_plot, held_out_column
from varimp_tui.views.result.importance import importance_bars, joint_ranking, share_of
from varimp_tui.views.result.roles import by_role, role
from varimp_tui.views.result.verdict import (
    effect_decimals,
    recommended,
    relevant_sentence,
    subset_changes,
    subsets_plot,
    verdict_figures,
    verdict_order,
)

# Rows in view, and rows in all. The CSV export has every input.
_FIRST_ROWS, _MOST_ROWS = 15, 300


def sections(report: Report, fits: Sequence[Figure] = (), dependence: Sequence[Figure] = ()) -> list[Section]:
    """`fits` and `dependence` are the figures that need the run's rows as well as its report."""
    shapes = "The forest's mean prediction as one input varies and the others keep their values, all on one scale."
    found = [
        Section("Verdict", _verdict(report)),
        Section("How the drivers act", effect_blocks(report)),
        Section("How few are enough", _subsets(report)),
        Section("Rankings", _rankings(report)),
        Section("Formula", _formulas(report)),
        Section("Shape of each effect", [shapes, Row(dependence, across=3)] if dependence else []),
        Section("Accuracy", _accuracy(report, fits)),
        Section("Agreement", _agreement(report)),
        Section("How this was made", _making(report)),
    ]
    return [section for section in found if section.blocks]


def _figure(text: str) -> Cell:
    return Cell(text, "number")


def _long_sheet(heads: Sequence[str], rows: Sequence[Sequence[Cell]], first: int, note: str = "") -> list[Block]:
    """The first rows, with the rest folded away unless they are very few."""
    if len(rows) <= first + 3:
        return [Sheet(heads, rows, note)]
    beyond = f"The CSV export also has the other {len(rows) - _MOST_ROWS:,}." if len(rows) > _MOST_ROWS else ""
    rest = Folded(count(len(rows) - first, "more input"), [Sheet(heads, rows[first:_MOST_ROWS], beyond)])
    return [Sheet(heads, rows[:first], note), rest]


def _verdict(report: Report) -> list[Block]:
    verdict = report.verdict
    if not verdict:
        return []
    top = max((judgement.effect for judgement in verdict.values() if judgement.effect > 0), default=1.0)
    decimals = effect_decimals(report)
    rows = []
    for name in verdict_order(report):
        judgement = verdict[name]
        effect, stability = verdict_figures(judgement, decimals)
        rows.append(
            [
                Cell(f"└ {name}" if judgement.follows else name, "name"),
                Cell(judgement.role, "role"),
                *_acting(report, name),
                Cell(effect, "number", bar=judgement.effect / top if judgement.effect > 0 else 0),
                _figure(stability),
                _figure(p_value(judgement.p)),
                Cell(judgement.reason),
            ]
        )
    logarithm = " of the target's logarithm" if report.conclusion and report.conclusion.logarithmic else ""
    note = (
        f"Effect is the held-out R²{logarithm} that a driver adds to the others, or the most that another input could "
        "add. Stable is the share of the folds that choose it or a twin. Each p is corrected for the number of inputs, "
        "but comes after selection." + " A driver predicts the target; it need not cause it." * (not report.effects)
    )
    last_driver = max(map(verdict_order(report).index, report.drivers), default=0)
    first = min(max(last_driver + 5, 8), 40)
    meanings = [f"{name.capitalize()}: {role(name).meaning}" for name in by_role(report)]
    sheets = _long_sheet(
        ["Input", "Role", *[acting_title(report)] * bool(report.effects), "Effect", "Stable", "p", "Reason"],
        rows,
        first,
        note,
    )
    if found := separations(report):
        rows = [[Cell(name, "name"), *map(_figure, cells)] for name, cells in found.items()]
        note = "Which classes each driver separates: the held-out R² that it adds to telling a class from the rest."
        sheets.append(Sheet(["Driver", *(report.data.classes or ())], rows, note))
    return [*sheets, Folded("What the roles mean", [Bullets(meanings)])]


def _acting(report: Report, name: str) -> list[Cell]:
    if not report.effects:
        return []
    effect = report.effects.get(name)
    return [Cell(f"{sparkline(leading(effect)[1])} {short_phrase(effect)}" if effect else "")]


def _subsets(report: Report) -> list[Block]:
    subsets, enough = report.subsets, recommended(report)
    if not subsets:
        return []
    errors = aligned([subset.rmse for subset in subsets])
    rows = [
        [_figure(str(len(subset.inputs))), _figure(error), Cell(change)]
        for subset, error, change in zip(subsets, errors, subset_changes(subsets), strict=True)
    ]
    at = subsets.index(enough) if enough else None
    shown = max(10, (at or 0) + 3)
    sheet = Sheet(
        ["Inputs", "RMSE", "Change"], rows[:shown], "The JSON export has every size." * (len(rows) > shown), at
    )
    both = Row([Figure("Error of the best subset of each size", subsets_plot(report)), sheet])
    said = f"{listing(enough.inputs, 20)} will do, at a held-out RMSE of {number(enough.rmse)}." if enough else ""
    return [*filter(None, [said, relevant_sentence(report, 400)]), both]


def _ranking_figure(report: Report, name: str, most: int) -> Figure:
    ranked, described = importance_bars(report.importance[name]), measure(name)
    caption = described.meaning + " Whiskers span the quartiles." * any(bar.spread for bar in ranked)
    caption += f" The first {most} of {len(ranked):,}." * (len(ranked) > most)
    return Figure(described.title, Ranking(ranked[:most], method_color(name)), caption)


def _shares(report: Report, measures: Sequence[str], inputs: Sequence[str]) -> list[list[Cell]]:
    shares = [[share_of(report.importance[name], row) for name in measures] for row in inputs]
    top = max((share for row in shares for share in row), default=0.0) or 1.0
    return [
        [Cell(name, "name"), *(Cell(percent(share), "number", shade=share / top) for share in row)]
        for name, row in zip(inputs, shares, strict=True)
    ]


def _rankings(report: Report) -> list[Block]:
    first = headline_measures(report)
    if not first:
        return []
    own = [name for name in report.importance if name.startswith(("forest.", "symbolic.")) or name in first]
    others = [name for name in report.importance if name not in first and not name.startswith("formula.")]
    rows = _shares(report, own, joint_ranking(report, first))
    heads = ["Input", *(measure(name).title for name in own)]
    blocks: list[Block] = [
        "Each input's share of the importance. A ranking can favour a stand-in, and does not say where to cut.",
        Row([_ranking_figure(report, name, _FIRST_ROWS) for name in first]),
    ]
    if report.forest and report.forest.groups:
        groups = report.forest.groups.items()
        scores = [[Cell(name, "name"), _figure(number(g.score)), Cell(listing(g.inputs, 12))] for name, g in groups]
        blocks.append(Sheet(["Shuffled together", "Rise in error", "Inputs"], scores))
    if others:
        blocks.append(Folded("The other measures", [Row([_ranking_figure(report, name, 10) for name in others])]))
    return [*blocks, Folded("The shares as a table", _long_sheet(heads, rows, 30))]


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
    origin = "The formula that the user chose" if symbolic.chosen_by == "user" else "The model chosen from the front"
    blocks: list[Block] = [
        f"{origin}: {model_facts(chosen).replace(' · ', ', ')}.",
        Equation(report.formula_target, chosen.formula),
        *filter(None, [kind_sentence(chosen, symbolic.loss)]),
    ]
    if chosen.constants and chosen.kind != "exact":
        blocks.append(f"Its constants, with standard errors: {'; '.join(map(estimate_text, chosen.constants))}.")
    beside: list[Block] = [Figure("The Pareto front", front_plot(symbolic), "The best model found at each complexity.")]
    if four and (variables := formula_variables(report)):
        rows = _shares(report, list(four.values()), variables)
        meanings = " ".join(f"{title}: {measure(name).meaning}" for title, name in four.items())
        beside.insert(0, Sheet(["Share in the formula", *four], rows, meanings))
    fits = r_squared_column([1 - model.error for model in symbolic.front])
    models = [
        [_figure(f"{model.complexity:,}"), _figure(fit), _figure(held_out), Cell(rounded(model.formula), "code")]
        for model, fit, held_out in zip(symbolic.front, fits, held_out_column(symbolic.front), strict=True)
    ]
    marked = at if symbolic.front[at := chosen_index(symbolic)].formula == chosen.formula else None
    entering = [[Cell(name, "name"), _figure(f"{complexity:,}")] for name, complexity in entries.items()]
    return [
        *blocks,
        Row(beside),
        Folded("Every model on the front", [Sheet(["Complexity", "R²", "Held out", "Formula"], models, "", marked)]),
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
            *(_figure(cells[at]) for cells in errors.values()),
            Cell(r_squared(model.accuracy.r2), "number", bar=model.accuracy.r2 if model.accuracy.r2 > 0 else 0),
        ]
        for at, model in enumerate(models)
    ]
    blocks: list[Block] = [
        "Every error here is on rows that the model did not train on.",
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
            counts, title = confusion_rows(accuracy.confusion), stage_title(method)
            rows = [[Cell(label, "name"), *map(_figure, line)] for label, line in zip(labels, counts, strict=True)]
            sheet = Sheet(["Class", *labels, "Right"], rows, f"{title}: each class's rows, by the class predicted.")
            yield Row([sheet, Figure(f"{title}: calibration", report_calibration(report, accuracy, method))])


def _agreement(report: Report) -> list[Block]:
    found = agreement(report)
    if not found or len(found.measures) < 3:
        return []
    titles = [measure(name).title for name in found.measures]
    shares = _shares(report, found.measures, joint_ranking(report, found.measures))
    totals = {"Overlap with the others": found.with_others, "Share on the drivers": found.on_drivers}
    known = {head: values for head, values in totals.items() if values}
    methods = [
        [Cell(title, "name"), *(Cell(percent(v[index], 0), "number", bar=v[index] / 100) for v in known.values())]
        for index, title in enumerate(titles)
    ]
    return [
        found.summary,
        *_long_sheet(["Input", *titles], shares, _FIRST_ROWS),
        Sheet(["Ranking", *known], methods, OVERLAP),
    ]


def _making(report: Report) -> list[Block]:
    stages = [f"{stage_title(stage).lower()} {duration(seconds)}" for stage, seconds in report.seconds.items()]
    made = f"Written by varimp {__version__}" + f" from run {report.id}" * bool(report.id) + "."
    blocks: list[Block] = [made + f" Time taken: {listing(stages)}." * bool(stages)]
    if report.command:
        blocks += ["This command repeats it:", Code(report.command)]
    if report.data.notes:
        blocks += ["Notes from reading and preparing the table:", Bullets(report.data.notes)]
    return blocks
