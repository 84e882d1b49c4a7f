"""The verdict as a stage of a run. It stores the model of the drivers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from varimp_tui.core.arrays import Array, Arrays
from varimp_tui.core.results.importance import ranking
from varimp_tui.core.results.report import Findings
from varimp_tui.core.results.verdict import Conclusion, Judgement
from varimp_tui.core.settings.all import Settings
from varimp_tui.core.settings.verdict import VerdictSettings
from varimp_tui.core.work import StageOutput, Task, Work
from varimp_tui.data.dataset import Dataset
from varimp_tui.data.mixtures import fixed_sums
from varimp_tui.model.fitted import Model
from varimp_tui.model.formulas import formulas_of
from varimp_tui.model.odds import p_of
from varimp_tui.model.parts import parts_of
from varimp_tui.model.sample import CHOOSING_ROWS, MOST_CELLS, folds_ahead, rows_of, sample_of
from varimp_tui.symbolic.drivers import with_drivers_only
from varimp_tui.verdict import wording
from varimp_tui.verdict.choice import CHOICES, Choice, choose
from varimp_tui.verdict.roles import P_TO_DISMISS, Roles
from varimp_tui.verdict.standings import Standing, merged
from varimp_tui.verdict.trials import choose_again, named_by, predict_ahead, predict_by_all, train
from varimp_tui.verdict.validation import HeldOut, Validation

# With fewer rows than the smallest useful design nothing is tested. With fewer than the second, finding nothing says
# nothing.
FEWEST_ROWS, ROWS_TO_RULE_OUT = 8, 30
# The folds choose again if a refit would flatter the model by more R² than this.
MOST_OPTIMISM = 0.015
# A fold then lacks no more than this many rows' worth of a small table, since every row that it lacks costs it dearly.
_SMALL_TABLE, _MOST_FOLDS = 300, 16
# A log is cut into so many stretches, each later one predicted from those before. With fewer, the model that is scored
# would lack too much of what the final one has seen.
_ORIGINS = 8
_NOT_STORED = ("sizes", "without", "whole", "path", "shares", "forest_share")


def run(
    data: Dataset, settings: Settings, work: Work, forest: StageOutput | None, symbolic: StageOutput | None
) -> StageOutput:
    """The verdict fits its own model, so either engine may be missing."""
    sample = sample_of(data)
    folds = sample.folds(settings.folds, settings.seed)
    if sample.rows < FEWEST_ROWS or np.ptp(sample.y) == 0 or np.ptp(folds) == 0:
        return _untested(sample, [1.0] * len(sample.inputs))
    choices, by_all = _choices(data, settings, work, symbolic)
    drivers, variances = named_by(choices), np.ones(len(choices))
    if data.classes:
        variances = np.var(sample.y[:, None] == [choice.part for choice in choices], axis=0)
    standings = merged([one.standings for one in choices], [one.drivers for one in choices], variances)
    arrays, held_out = dict[str, Array](), HeldOut(by_all[0], [], [], by_all[0])
    if drivers:
        arrays, held_out = _trained(data, settings, work, symbolic, choices, standings)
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
    shuffle = forest.findings.importance.get("forest.shuffle", {}) if forest else {}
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
    if search and (cut := with_drivers_only(data, settings, search, findings)).symbolic:
        findings.verdict = roles.judgements(cut.symbolic.variables, ranking(shuffle))
        findings = findings.merged(cut)
    return StageOutput(findings, {name: array for name, array in arrays.items() if name not in _NOT_STORED})


def predict(output: StageOutput, data: Dataset) -> Array | None:
    return Model.from_arrays(output.arrays, data.inputs).predict(data.x, data.gaps) if output.arrays else None


def seconds(data: Dataset, settings: VerdictSettings, workers: int) -> float:
    """It depends most on the number of drivers, which is yet unknown."""
    searches = len(data.classes) if len(data.classes) > 2 else 1
    each = 0.3 + 3e-5 * min(data.rows, CHOOSING_ROWS) * min(len(data.inputs), 40) + 1e-6 * min(data.x.size, MOST_CELLS)
    return each * (1 + searches / min(workers, searches)) / 2


def _choices(
    data: Dataset, settings: VerdictSettings, work: Work, symbolic: StageOutput | None
) -> tuple[list[Choice], Array]:
    """And what all inputs predict. Each of many classes is told from the rest, at the level divided by their number."""
    parts = parts_of(data)
    alpha = settings.alpha / len(parts)
    tasks = [Task(choose, (part, formulas_of(symbolic, part, None), alpha), "choosing drivers") for part in parts]
    tasks.append(Task(predict_by_all, (settings.folds, settings.seed), "all inputs"))
    *chosen, by_all = _done(work, tasks, 0.0, 0.6)
    return [choice for one in chosen for choice in CHOICES.validate_json(str(one["choices"]))], by_all["predicted"]


def _trained(
    data: Dataset,
    settings: VerdictSettings,
    work: Work,
    symbolic: StageOutput | None,
    choices: list[Choice],
    standings: list[Standing],
) -> tuple[Arrays, HeldOut]:
    """The model's arrays, with a held-out prediction for each row of `data` that intervals can rest on."""
    sample, kept, choices = sample_of(data), rows_of(data).kept, [replace(one, standings=[]) for one in choices]
    tests = _tests(data, settings, choices) if max(choice.optimism for choice in choices) > MOST_OPTIMISM else {}
    kin = [[driver, *standings[driver].twins] for driver in named_by(choices)]
    tasks = [Task(train, (choices, not tests), "fitting the drivers")]
    for fold, test in tests.items():
        formulas = [formulas_of(symbolic, one.part, fold) if one.has_formula else () for one in choices]
        tasks.append(Task(choose_again, (choices, formulas, test, kin), f"choosing again, fold {fold + 1}"))
    folds = sample.folds(_ORIGINS, settings.seed)
    ahead = folds_ahead(folds) if data.ordered else []
    # Before a driver has moved at all, the rows would score a model without it.
    cells = sample.x[:, named_by(choices)]
    ahead = [fold for fold in ahead if np.ptp(cells[folds < fold], axis=0).all()] or ahead
    tasks += [Task(predict_ahead, (choices, _ORIGINS, fold), "predicting ahead") for fold in ahead]
    arrays, *results = _done(work, tasks, 0.6, 1.0)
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


def _done(work: Work, tasks: Sequence[Task], start: float, end: float) -> list[Arrays]:
    results = []
    for result in work.map(tasks):
        results.append(result)
        work.report(start + (end - start) * len(results) / len(tasks))
    return results


def _untested(sample: Dataset, ps: list[float]) -> StageOutput:
    unknown = Judgement(role="undecided", p=1.0, effect=0.0, reason="There are too few rows to tell.", stability=0.0)
    verdict = {name: unknown.model_copy(update={"p": p}) for name, p in zip(sample.names, ps, strict=True)}
    closest = f" {sample.names[int(np.argmin(ps))]} comes closest, but could be chance." * (min(ps) < P_TO_DISMISS)
    conclusion = Conclusion(summary=wording.too_few_rows(sample) + closest, rmse=np.nan, r2=np.nan, rows=sample.rows)
    return StageOutput(Findings(outcome="too-few-rows", conclusion=conclusion, verdict=verdict, subsets=[]))
