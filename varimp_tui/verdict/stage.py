"""The verdict as a stage of a run."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.responses import Classes
from varimp_tui.core.results.importance import ranking
from varimp_tui.core.results.report import Findings
from varimp_tui.core.results.symbolic import SymbolicReport
from varimp_tui.core.results.verdict import Conclusion, Judgement, Subset
from varimp_tui.core.settings.verdict import VerdictSettings
from varimp_tui.core.work import StageOutput, Stopped, Work
from varimp_tui.data.class_work import ClassWork
from varimp_tui.data.dataset import Dataset
from varimp_tui.verdict import wording
from varimp_tui.verdict.classes import merged
from varimp_tui.verdict.examiner import Examiner, joined
from varimp_tui.verdict.outcome import Outcome, decide
from varimp_tui.verdict.plan import Inputs, Plan
from varimp_tui.verdict.refits import rank_by_forest
from varimp_tui.verdict.roles import Roles
from varimp_tui.verdict.sample import Sample, sample_of
from varimp_tui.verdict.scorer import Scored, Scorer
from varimp_tui.verdict.search import Search
from varimp_tui.verdict.subsets import best_subsets, enough, search_by_forest
from varimp_tui.verdict.survey import survey, surveyed

FEWEST_ROWS = 10
MOST_FORMULAS, FAVOURITES = 5, 8


def run(
    data: Dataset, settings: VerdictSettings, work: Work, forest: StageOutput | None, symbolic: StageOutput | None
) -> StageOutput:
    """The engines only make suggestions: every test refits its own models, so either may be missing."""
    report = symbolic.findings.symbolic if symbolic else None
    if not isinstance(response := data.response, Classes) or len(data.classes) == 2:
        return _verdict(data, settings, work, forest, report)
    each = settings.model_copy(update={"alpha": settings.alpha / len(data.classes)})
    by_class: dict[int, Findings] = {}
    for label in response.order.tolist():
        own = ClassWork(work, data, label, lambda done: work.report(0.9 * (len(by_class) + done) / len(data.classes)))
        search = report.searches[label] if report else None
        by_class[label] = _verdict(data.against_rest(label), each, own, None, search, with_subsets=False).findings
    return StageOutput(merged(data, response, settings, work, by_class))


def _verdict(
    data: Dataset,
    settings: VerdictSettings,
    work: Work,
    forest: StageOutput | None,
    symbolic: SymbolicReport | None,
    with_subsets: bool = True,
) -> StageOutput:
    """Of a number, or of two classes."""
    plan = Plan(settings.seed, settings.folds, _formulas(symbolic))
    sample = sample_of(data, plan)
    if not _can_be_tested(sample):
        return StageOutput(_untested(sample))

    examiner = Examiner(work, plan, sample)
    shown_ranking = _forest_ranking(sample, forest)
    ranked = shown_ranking or np.argsort(-examiner.run(rank_by_forest, "ranking")["scores"], kind="stable").tolist()
    found = examiner.run(survey, "first look", joined(ranked[: min(FAVOURITES, sample.rows // 8)]))
    examiner.plan, guess = surveyed(plan, found), tuple(found["guess"].tolist())
    work.report(0.1)

    scorer, search = Scorer(examiner), Search(examiner, settings.alpha)
    searched = search_by_forest(scorer, ranked, guess) if examiner.plan.rough else []
    work.report(0.4 if searched else 0.15)
    drivers = search.drivers(enough(searched).inputs if searched else guess)
    work.report(0.7)

    outcome = decide(examiner, scorer, drivers, settings.alpha, _formula_loss(sample, symbolic, drivers))
    if outcome.name == "too-few-rows":
        return StageOutput(_untested(sample))
    roles = Roles(examiner, search, drivers, settings.alpha)
    errors, outliers = _errors(examiner, drivers)
    findings = Findings(
        outcome=outcome.name,
        verdict=roles.judgements(outcome.name == "diffuse", shown_ranking),
        warnings=wording.warnings(sample, errors, outliers),
    )
    findings.conclusion = _conclusion(examiner, outcome, wording.named(findings), None)
    work.report(0.8, lambda: findings)
    if not with_subsets:
        return StageOutput(findings)

    with suppress(Stopped):
        order = list(dict.fromkeys([*(sample.positions[name] for name in findings.drivers), *ranked]))
        scored = best_subsets(examiner, scorer, outcome, searched, order)
        findings.subsets = [_subset(sample, one, order) for one in scored]
        if scored:
            outcome = replace(outcome, best_loss=min(outcome.best_loss, min(scored).loss))
            recommended = _recommended(outcome, scored, outliers > 0 and not searched)
            findings.conclusion = _conclusion(examiner, outcome, wording.named(findings), recommended)
    return StageOutput(findings)


def _errors(examiner: Examiner, drivers: Inputs) -> tuple[Array, int]:
    """The clipped errors of the drivers' model, and how many rows lie far beyond the clipping."""
    fit = examiner.given(drivers)
    errors = fit["clean"] - fit["left_out"]
    excess = np.abs(examiner.sample.target(examiner.plan) - fit["clean"])
    # A few far rows are to be expected. They deserve a word once they hold much of the squared error.
    if not drivers or excess @ excess < max(errors @ errors, 0.01 * len(errors)):
        return errors, 0
    return errors, int((excess > 3 * errors.std()).sum())


def _recommended(outcome: Outcome, scored: list[Scored], has_outliers: bool) -> int:
    size = len(enough(scored).inputs)
    if outcome.name != "drivers":
        return size
    # Outliers swamp the differences between sets, which the tests still see.
    return len(outcome.drivers) if has_outliers else min(size, len(outcome.drivers))


def _subset(sample: Sample, scored: Scored, order: list[int]) -> Subset:
    chosen = set(scored.inputs)
    names = [sample.data.inputs[column].name for column in order if column in chosen]
    return Subset(inputs=names, rmse=sample.spread * scored.loss**0.5, model=scored.model)


def _conclusion(examiner: Examiner, outcome: Outcome, drivers: list[str], recommended: int | None) -> Conclusion:
    sample = examiner.sample
    return Conclusion(
        summary=wording.summary(sample.data.target, outcome, drivers, recommended),
        recommended=recommended,
        rmse=sample.spread * outcome.best_loss**0.5,
        r2=1 - outcome.best_loss,
        drivers_r2=1 - outcome.drivers_loss if drivers else None,
        rows=sample.rows,
        logarithmic=examiner.plan.logarithmic,
    )


def _formulas(report: SymbolicReport | None) -> tuple[str, ...]:
    """The chosen formula, and a few simpler ones from the front."""
    if report is None:
        return ()
    simpler = [model for model in report.front if 3 < model.size < report.chosen.size]
    models = [report.chosen, *simpler[:: -max(1, len(simpler) // (MOST_FORMULAS - 1))]][:MOST_FORMULAS]
    return tuple(model.formula for model in models if model.variables)


def _formula_loss(sample: Sample, report: SymbolicReport | None, drivers: Inputs) -> float:
    """Each fold has its own search, so this error is not flattered by the choice of inputs."""
    if report and report.r2 > 0 and all(sample.positions[name] in drivers for name in report.chosen.variables):
        return 1 - report.r2
    return np.inf


def _forest_ranking(sample: Sample, forest: StageOutput | None) -> list[int] | None:
    if forest is None or "forest.shuffle" not in forest.findings.importance:
        return None
    names = ranking(forest.findings.importance["forest.shuffle"])
    return [sample.positions[name] for name in names if name in sample.positions]


def _can_be_tested(sample: Sample) -> bool:
    groups = sample.data.groups
    return sample.rows >= FEWEST_ROWS and np.ptp(sample.data.y) > 0 and (groups is None or groups.max() > 0)


def _untested(sample: Sample) -> Findings:
    unknown = Judgement(role="undecided", p=1.0, effect=0.0, reason="There are too few rows to tell.")
    return Findings(
        outcome="too-few-rows",
        conclusion=Conclusion(summary=wording.too_few_rows(sample), rmse=np.nan, r2=np.nan, rows=sample.rows),
        verdict=dict.fromkeys(sample.data.names, unknown),
        subsets=[],
    )
