"""The verdict as a stage of a run."""

from __future__ import annotations

from contextlib import suppress

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.results.importance import ranking
from varimp_tui.core.results.report import Findings
from varimp_tui.core.results.verdict import Conclusion, Judgement
from varimp_tui.core.settings.verdict import VerdictSettings
from varimp_tui.core.work import StageOutput, Stopped, Task, Work
from varimp_tui.data.dataset import Dataset
from varimp_tui.verdict import wording
from varimp_tui.verdict.models import term_model
from varimp_tui.verdict.plan import Plan, joined
from varimp_tui.verdict.prediction import predict_fresh
from varimp_tui.verdict.refits import Refits
from varimp_tui.verdict.roles import Roles
from varimp_tui.verdict.sample import MOST_CELLS, MOST_ROWS, Sample, folds_of, rows_of, sample_of
from varimp_tui.verdict.scales import Scale
from varimp_tui.verdict.selection import Selection, merged, select, select_without
from varimp_tui.verdict.suggestions import formulas_of
from varimp_tui.verdict.validation import Validation

# With fewer rows than the first nothing is tested, and with fewer than the second finding nothing says nothing.
FEWEST_ROWS, ROWS_TO_RULE_OUT = 10, 30


def run(
    data: Dataset, settings: VerdictSettings, work: Work, forest: StageOutput | None, symbolic: StageOutput | None
) -> StageOutput:
    """The verdict refits its own models, so either engine may be missing."""
    sample, folds = sample_of(data, settings.seed), folds_of(data, settings.seed, settings.folds)
    if sample.rows < FEWEST_ROWS or np.ptp(sample.data.y) == 0 or np.ptp(folds) == 0:
        return _untested(sample)
    whole, refits = _selections(data, settings, work, symbolic)
    validation = Validation(sample, whole, refits)
    work.report(0.95)
    diffuse, scores = validation.is_diffuse(settings.alpha), validation.scores
    outcome = "diffuse" if diffuse else "drivers" if whole.drivers else "nothing"
    groups = sample.rows if sample.data.groups is None else sample.data.groups.max() + 1
    if outcome == "nothing" and min(sample.rows, 5 * groups, 3 * sample.unusual_rows) < ROWS_TO_RULE_OUT:
        return _untested(sample)

    search = symbolic.findings.symbolic if symbolic else None
    used = search.variables if search else []
    shuffle = forest.findings.importance.get("forest.shuffle", {}) if forest else {}
    ranked = [sample.positions[name] for name in ranking(shuffle) if name in sample.positions]
    verdict = Roles(sample, whole, validation, diffuse).judgements(used, ranked)
    conclusion = Conclusion(
        summary="",
        recommended=validation.enough() if outcome == "drivers" else None,
        rmse=scores.rmse(validation.stack),
        r2=scores.r2(validation.stack),
        drivers_r2=scores.r2(validation.by_drivers) if whole.drivers else None,
        rows=sample.rows,
        logarithmic=whole.plan.scale == "log",
        relevant=[
            name
            for name, standing in zip(data.names, whole.standings, strict=True)
            if standing.is_related or verdict[name].role == "driver" or verdict[name].follows
        ],
    )
    findings = Findings(
        outcome=outcome,
        conclusion=conclusion,
        verdict=verdict,
        warnings=[
            *wording.row_warnings(data, rows_of(data, settings.seed)),
            *wording.error_warnings(
                sample, scores.residual(validation.by_drivers), scores.outliers * bool(whole.drivers)
            ),
        ],
    )
    with suppress(Stopped):
        findings.subsets = [] if outcome == "nothing" else validation.subsets(diffuse)
    conclusion.summary = wording.summary(data.target, findings, conclusion, whole.plan.intraclass)
    return StageOutput(findings, whole.to_arrays() if whole.drivers else {})


def refit(output: StageOutput, data: Dataset, fresh: Dataset) -> Array | None:
    if not output.arrays:
        return None
    selection = Selection.from_arrays(output.arrays)
    return predict_fresh(data, selection.plan, joined(selection.drivers), fresh)


def seconds(data: Dataset, settings: VerdictSettings, workers: int) -> float:
    """It depends most on the number of drivers, which is yet unknown."""
    searches = len(data.classes) if len(data.classes) > 2 else 1
    each = 2e-5 * min(data.rows, MOST_ROWS) * min(len(data.inputs), 40) ** 1.2 + 1e-6 * min(data.x.size, MOST_CELLS)
    return each * (searches * (settings.folds + 3) / min(workers, 3 * searches))


def warm_up(settings: VerdictSettings) -> None:
    """Compile or load the kernels."""
    x = np.linspace(0, 1, 24)
    sample, plan = Sample(Dataset.of(x[:, None], (x > 0.5) + np.cos(99 * x) / 9)), Plan(settings.seed)
    term_model(sample, plan, Scale(sample, plan), (0,))


def _selections(
    data: Dataset, settings: VerdictSettings, work: Work, symbolic: StageOutput | None
) -> tuple[Selection, Refits]:
    """On all rows, and without each fold. Each of many classes is tested at the level divided by their number."""
    sample, folds = sample_of(data, settings.seed), np.unique(folds_of(data, settings.seed, settings.folds)).tolist()
    labels, alpha = sample.labels, settings.alpha / len(sample.labels)

    def plan(label: int | None, fold: int | None) -> Plan:
        return Plan(settings.seed, label, formulas_of(symbolic, label, fold))

    tasks = [
        Task(select_without, (plan(label, fold), alpha, settings.folds, fold), f"choosing drivers, fold {fold + 1}")
        for fold in folds
        for label in labels
    ]
    found = []
    for result in work.map(tasks):
        found.append(Selection.from_arrays(result))
        work.report(0.65 * len(found) / len(tasks))
    tasks = [
        Task(select, (plan(label, None), alpha, found[at :: len(labels)]), "choosing drivers")
        for at, label in enumerate(labels)
    ]
    variances = [float(sample.target(label).var()) for label in labels]
    others = [merged(found[at : at + len(labels)], variances) for at in range(0, len(found), len(labels))]
    refits = Refits(
        work, folds_of(data, settings.seed, settings.folds), settings.folds, dict(zip(folds, others, strict=True))
    )
    whole = merged([*map(Selection.from_arrays, refits.beside(tasks))], variances)
    work.report(0.9)
    return whole, refits


def _untested(sample: Sample) -> StageOutput:
    unknown = Judgement(role="undecided", p=1.0, effect=0.0, reason="There are too few rows to tell.", stability=0.0)
    conclusion = Conclusion(summary=wording.too_few_rows(sample), rmse=np.nan, r2=np.nan, rows=sample.rows)
    verdict = dict.fromkeys(sample.data.names, unknown)
    return StageOutput(Findings(outcome="too-few-rows", conclusion=conclusion, verdict=verdict, subsets=[]))
