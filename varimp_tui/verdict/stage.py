"""The verdict as a stage of a run. It stores the model of the drivers."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from varimp_tui.core.arrays import Array, Arrays
from varimp_tui.core.results.importance import ranking
from varimp_tui.core.results.report import Findings
from varimp_tui.core.results.symbolic import SymbolicReport
from varimp_tui.core.results.verdict import Conclusion, Judgement
from varimp_tui.core.settings.all import Settings
from varimp_tui.core.settings.verdict import VerdictSettings
from varimp_tui.core.work import Later, StageOutput, Task, Work, all_done
from varimp_tui.data.dataset import Dataset
from varimp_tui.data.mixtures import fixed_sums
from varimp_tui.drivers import stage as drivers_stage
from varimp_tui.drivers.choice import Choice, Outcome, choose_by_formula, named_by, outcome_in
from varimp_tui.drivers.standings import Standing, merged
from varimp_tui.model.anova import quadratic
from varimp_tui.model.basis import basis_of
from varimp_tui.model.fitted import Model
from varimp_tui.model.formulas import formulas_of, monomials_of
from varimp_tui.model.odds import p_of
from varimp_tui.model.parts import parts_of
from varimp_tui.model.sample import CHOOSING_ROWS, folds_ahead, is_testable, rows_of, sample_of
from varimp_tui.symbolic.drivers import with_drivers_only
from varimp_tui.symbolic.surface import as_a_surface
from varimp_tui.verdict import wording
from varimp_tui.verdict.roles import P_TO_DISMISS, Roles
from varimp_tui.verdict.trials import choose_again, predict_ahead, predict_by_all, train
from varimp_tui.verdict.validation import HeldOut, Validation

# With fewer rows, finding nothing says nothing.
ROWS_TO_RULE_OUT = 30
# A small table gets more folds, since every row that a fold lacks costs it dearly.
_SMALL_TABLE, _MOST_FOLDS = 300, 16
# A log is cut into so many stretches, each later one predicted from those before. With fewer, the model that is scored
# would lack too much of what the final one has seen.
_ORIGINS = 8
_NOT_STORED = ("sizes", "without", "whole", "path", "shares", "forest_share")


def run(
    data: Dataset, settings: Settings, work: Work, chosen: StageOutput, later_forest: Later, later_search: Later
) -> StageOutput:
    """The verdict fits its own model, so either engine may be missing."""
    sample = sample_of(data)
    if not is_testable(data):
        return _untested(sample, [1.0] * len(sample.inputs))
    folds, outcomes = (
        sample.folds(settings.folds, settings.seed),
        [*map(outcome_in, chosen.arrays["outcomes"].tolist())],
    )
    choices, trained = [choice for outcome in outcomes for choice in outcome.choices], None
    if any(choice.is_noisy for choice in choices) and all(choice.is_settled for choice in choices):
        # A formula seldom wins here, so the model is fitted while the search goes on.
        trained = _trained(data, settings, work, None, choices)
    (result,) = work.map([Task(predict_by_all, (settings.folds, settings.seed), "all inputs")])
    by_all, symbolic = result["predicted"], later_search()
    if rivals := _by_formulas(data, settings, work, symbolic, outcomes):
        choices, trained = rivals, None
    drivers, standings = named_by(choices), _standings(data, choices)
    arrays, held_out = dict[str, Array](), HeldOut(by_all[0], [], [], by_all[0])
    if drivers:
        arrays, held_out = trained or _trained(data, settings, work, symbolic, choices)
    is_logarithmic = choices[0].reading == ("log", "Normal") and bool(sample.y.min() > 0)
    validation = Validation(sample, drivers, held_out, by_all, folds, is_logarithmic)
    diffuse, scores = validation.is_diffuse(settings.alpha), validation.scores
    adjusted = [column for column in drivers if data.inputs[column].is_adjusted]
    outcome = "diffuse" if diffuse else "drivers" if len(drivers) > len(adjusted) else "nothing"
    groups = sample.rows if sample.groups is None else sample.groups.max() + 1
    if outcome == "nothing" and min(sample.rows, 5 * groups, 3 * wording.unusual_rows(sample)) < ROWS_TO_RULE_OUT:
        return _untested(sample, [p_of(standing.log_odds) for standing in standings])

    by_drivers, by_stack = scores.accuracy(validation.by_drivers), scores.accuracy(validation.stack)
    if outcome == "nothing" and choices[0].wanders:
        # Whatever the inputs seem to predict of a wandering target, they share no change with it.
        by_stack = by_drivers
    if drivers and data.ordered:
        by_drivers, by_stack = validation.ahead(arrays["held_out"][rows_of(data).kept])
    shares = dict(zip(drivers, (arrays["shares"] * by_drivers.r2).tolist(), strict=True)) if drivers else {}
    search = symbolic.findings.symbolic if symbolic else None
    shuffle = forest.findings.importance.get("forest.shuffle", {}) if (forest := later_forest()) else {}
    sums = list(fixed_sums(sample, drivers))
    roles = Roles(sample, shares, standings, validation, diffuse, {part for parts, _ in sums for part in parts})
    verdict = roles.judgements(search.variables if search else [], ranking(shuffle))
    conclusion = Conclusion(
        summary="",
        recommended=validation.enough() if outcome == "drivers" and not adjusted else None,
        rmse=by_stack.rmse,
        r2=by_stack.r2,
        drivers_r2=by_drivers.r2 if drivers else None,
        by_drivers=by_drivers if drivers else None,
        rows=len(rows_of(data, CHOOSING_ROWS).kept),
        logarithmic=is_logarithmic,
        wanders=choices[0].wanders or None,
        relevant=[
            name
            for name, standing in zip(data.names, standings, strict=True)
            if standing.is_related or verdict[name].role == "driver" or verdict[name].follows
        ],
    )
    findings = Findings(
        outcome=outcome,
        conclusion=conclusion,
        verdict=verdict,
        subsets=[],
        warnings=[
            *wording.row_warnings(data, rows_of(data, CHOOSING_ROWS)),
            *wording.error_warnings(sample, scores.outliers * bool(drivers)),
            *wording.sum_warnings(sample, drivers, sums),
        ],
    )
    if outcome != "nothing":
        path = arrays["path"].tolist() if drivers else []
        findings.subsets = validation.subsets(path, float(arrays.get("forest_share", 0)))
    conclusion.summary = wording.summary(data, findings, conclusion, choices[0])
    if search and (cut := _better_formula(data, settings, search, findings, outcomes)).symbolic:
        findings.verdict = roles.judgements(cut.symbolic.variables, ranking(shuffle))
        findings = findings.merged(cut)
    return StageOutput(findings, {name: array for name, array in arrays.items() if name not in _NOT_STORED})


def predict(output: StageOutput, data: Dataset) -> Array | None:
    return Model.from_arrays(output.arrays, data.inputs).predict(data.x, data.gaps) if output.arrays else None


def seconds(data: Dataset, settings: VerdictSettings, workers: int) -> float:
    return drivers_stage.seconds(data, settings, workers) / 2


def _by_formulas(
    data: Dataset, settings: VerdictSettings, work: Work, symbolic: StageOutput | None, outcomes: list[Outcome]
) -> list[Choice]:
    """The choices once the search's formulas have had their say; none if that changed nothing."""
    parts = parts_of(data) if symbolic else []
    tasks = [
        Task(
            choose_by_formula,
            (part, formulas_of(symbolic, part, None), replace(terms, choices=[]), settings.alpha / len(parts)),
            "trying the formulas",
        )
        for part, terms in zip(parts, outcomes, strict=False)
    ]
    if not any(results := list(work.map(tasks))):
        return []
    kept = (outcome_in(str(new["outcome"])) if new else old for new, old in zip(results, outcomes, strict=True))
    return [choice for outcome in kept for choice in outcome.choices]


def _better_formula(
    data: Dataset, settings: Settings, search: SymbolicReport, verdict: Findings, outcomes: list[Outcome]
) -> Findings:
    """Nothing, if the search's stands."""
    choice = outcomes[0].choices[0]
    if choice.part is None and verdict.outcome == "drivers":
        basis = basis_of(sample_of(data))
        monomials = monomials_of(basis, quadratic(basis, choice.drivers) if choice.is_surface else ())
        monomials = monomials or monomials_of(basis, (term for term, _ in choice.terms))
        if (surface := as_a_surface(data, settings, search, verdict, monomials, choice.is_surface)).symbolic:
            return surface
    return with_drivers_only(data, settings, search, verdict)


def _standings(data: Dataset, choices: list[Choice]) -> list[Standing]:
    variances = np.ones(len(choices))
    if data.classes:
        variances = np.var(sample_of(data).y[:, None] == [choice.part for choice in choices], axis=0)
    return merged([one.standings for one in choices], [one.drivers for one in choices], variances)


def _trained(
    data: Dataset, settings: VerdictSettings, work: Work, symbolic: StageOutput | None, choices: list[Choice]
) -> tuple[Arrays, HeldOut]:
    """The model's arrays, with a held-out prediction for each row of `data` that intervals can rest on."""
    standings = _standings(data, choices)
    sample, kept, choices = sample_of(data), rows_of(data).kept, [replace(one, standings=[]) for one in choices]
    tests = {} if all(choice.is_settled for choice in choices) else _tests(data, settings, choices)
    kin = [[driver, *standings[driver].twins] for driver in named_by(choices)]
    tasks = [Task(train, (choices, not tests), "fitting the drivers", is_urgent=True)]
    for fold, test in tests.items():
        formulas = [formulas_of(symbolic, one.part, fold) if one.has_formula else () for one in choices]
        tasks.append(Task(choose_again, (choices, formulas, test, kin), f"choosing again, fold {fold + 1}"))
    folds = sample.folds(_ORIGINS, settings.seed)
    ahead = folds_ahead(folds) if data.ordered else []
    # Before a driver has moved at all, the rows would score a model without it.
    cells = sample.x[:, named_by(choices)]
    ahead = [fold for fold in ahead if np.ptp(cells[folds < fold], axis=0).all()] or ahead
    tasks += [Task(predict_ahead, (choices, _ORIGINS, fold), "predicting ahead") for fold in ahead]
    arrays, *results = all_done(work, tasks, 0.0, 0.9)
    held_out = HeldOut.of_folds(results[: len(tests)], list(tests.values())) if tests else HeldOut.of(arrays)
    by_row = np.full((data.rows, *held_out.by_drivers.shape[1:]), np.nan)
    if not ahead:
        by_row[kept] = held_out.by_drivers
    for fold, result in zip(ahead, results[len(tests) :], strict=True):
        by_row[kept[folds == fold]] = result["held_out"]
    return arrays | {"held_out": by_row}, held_out


def _tests(data: Dataset, settings: VerdictSettings, choices: list[Choice]) -> dict[int, Array]:
    """The rows of each fold. A formula comes from the search's own folds, so those are kept."""
    sample, count = sample_of(data), settings.folds
    if any(choice.has_formula for choice in choices):
        folds = data.folds(count, settings.seed)[rows_of(data).kept]
    else:
        more = _MOST_FOLDS if sample.rows <= 2 * _MOST_FOLDS else 2 * count if sample.rows <= _SMALL_TABLE else count
        folds = sample.folds(max(count, min(more, _MOST_FOLDS)), settings.seed)
    return {fold: np.flatnonzero(folds == fold) for fold in np.unique(folds).tolist()}


def _untested(sample: Dataset, ps: list[float]) -> StageOutput:
    unknown = Judgement(role="undecided", p=1.0, effect=0.0, reason="There are too few rows to tell.", stability=0.0)
    verdict = {name: unknown.model_copy(update={"p": p}) for name, p in zip(sample.names, ps, strict=True)}
    closest = f" {sample.names[int(np.argmin(ps))]} comes closest, but could be chance." * (min(ps) < P_TO_DISMISS)
    conclusion = Conclusion(summary=wording.too_few_rows(sample) + closest, rmse=np.nan, r2=np.nan, rows=sample.rows)
    return StageOutput(Findings(outcome="too-few-rows", conclusion=conclusion, verdict=verdict, subsets=[]))
