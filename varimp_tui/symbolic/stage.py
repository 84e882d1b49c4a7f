"""The symbolic stage: independent evolutions that each leave out a fold, merged into one report."""

import numpy as np

from varimp_tui.core.arrays import Array, Arrays
from varimp_tui.core.results.report import Findings
from varimp_tui.core.results.symbolic import Model, SymbolicReport
from varimp_tui.core.scoring import accuracy_of, importance_of
from varimp_tui.core.settings.symbolic import SymbolicSettings
from varimp_tui.core.work import SerialWork, StageOutput, Stopped, Task, Work
from varimp_tui.data.dataset import Dataset
from varimp_tui.expression.evaluation import evaluate
from varimp_tui.expression.importance import formula_importance
from varimp_tui.expression.parser import parse
from varimp_tui.symbolic.breeder import Breeder
from varimp_tui.symbolic.budget import Budget, closing_work, evolution_count
from varimp_tui.symbolic.checks import check
from varimp_tui.symbolic.conclusion import conclude_all, conclude_fold
from varimp_tui.symbolic.ensemble import ensemble_of
from varimp_tui.symbolic.evolution import Evolution, evolve, folds_of
from varimp_tui.symbolic.genomes import packed, unpacked
from varimp_tui.symbolic.kernels.layout import EXACT

_MEASURES = ("symbolic.presence", "symbolic.fitness", "symbolic.fitness-front")
# Below this held-out R², importances from the formulas come with a warning.
_POOR_FIT = 0.5
# How many of each fold's most accurate formulas may join the ensemble.
_RIVALS = 6


def run(data: Dataset, settings: SymbolicSettings, work: Work) -> StageOutput:
    check(data, settings)
    budget = Budget(data, settings, work.elapsed)
    states: list[Arrays] = [{} for _ in range(evolution_count(settings))]
    try:
        _search(data, settings, work, budget, states)
        closing = 0.0 if budget.ended_by == "exact" else closing_work(budget.cascades)
        return _conclude(data, settings, work, budget, states, closing)
    except Stopped:
        if not any(states):
            raise
        budget.ended_by = "stopped"
        return _conclude(data, settings, SerialWork(data), budget, states, 0.0)


def _search(data: Dataset, settings: SymbolicSettings, work: Work, budget: Budget, states: list[Arrays]) -> None:
    """Advance all evolutions round by round, keeping `states` up to date."""

    def live() -> Findings:
        return _conclude(data, settings, SerialWork(data), budget, list(states), 0.0).findings

    def advance(cascades: tuple[int, int], law: Arrays) -> None:
        tasks = [
            Task(
                evolve,
                (settings, index, cascades, _carried(state) | law),
                f"evolution {index + 1}, cascade {cascades[0] + 1}",
            )
            for index, state in enumerate(states)
        ]
        for index, state in enumerate(work.map(tasks)):
            states[index] = state
            work.report(budget.finish_task(cascades, (index + 1) / len(states)), live)

    while cascades := budget.next_round():
        advance(cascades, {})
        errors = [float(state["archive_error"].min(initial=1.0)) for state in states]
        budget.finish_round(cascades, errors)
        if law := _shortest_law(states):
            # A formula that is exact on rows it never saw has not been fitted to them, so all evolutions may have it.
            advance((cascades[1], cascades[1] + 1), law)
            budget.ended_by = "exact"


def _carried(state: Arrays) -> Arrays:
    return {key: value for key, value in state.items() if not key.startswith("population")}


def _shortest_law(states: list[Arrays]) -> Arrays:
    """The shortest formula that an evolution has found to be exact, also on the rows it left out; or nothing."""
    laws = [state for state in states if state["held_out_error"] <= 100 * EXACT]
    if not laws:
        return {}
    return packed(unpacked(min(laws, key=lambda state: state["archive_size"][-1]), "archive")[-1:], "law")


def _conclude(
    data: Dataset, settings: SymbolicSettings, work: Work, budget: Budget, states: list[Arrays], closing: float
) -> StageOutput:
    started = [state for state in states if state]
    by_fold = {fold: [state for state in states[fold :: settings.folds] if state] for fold in range(settings.folds)}
    by_fold = {fold: own for fold, own in by_fold.items() if own}
    tasks = [Task(conclude_all, (settings, [_carried(state) for state in started], closing), "merging the fronts")]
    tasks += [Task(conclude_fold, (settings, fold, own), f"scoring fold {fold + 1}") for fold, own in by_fold.items()]
    merged, *folds = work.map(tasks)

    held_out = np.full(data.rows, np.nan)
    for fold, result in zip(by_fold, folds, strict=True):
        held_out[folds_of(data, settings) == fold] = result["held_out"]
    chosen, *front = map(Model.model_validate_json, merged["models"].tolist())
    # The folds' formulas were fitted to other rows, so their spread also shows how uncertain the constants are.
    rivals = [text for result in folds for text in result["front"][-_RIVALS:].tolist()]
    report = SymbolicReport(
        **accuracy_of(data.y, held_out).model_dump(),
        chosen=chosen,
        front=front,
        ensemble=ensemble_of(chosen, [*(model.formula for model in front), *rivals], data),
        entries=_entries(front),
        evolutions=len(started),
        cascades=budget.cascades,
        ended_by=budget.ended_by,
        evaluations=int(sum(state["evaluated"] for state in started)),
    )
    scores = np.concatenate([result["presence"] for result in folds])
    importance = {name: importance_of(data.names, scores[:, place]) for place, name in enumerate(_MEASURES)}
    importance |= formula_importance(parse(report.chosen.formula, data.names), data, settings.seed)
    warnings = _warnings(report, settings, bool(scores.any()))
    if undefined := sum(int(np.isnan(result["held_out"]).sum()) for result in folds):
        warnings.append(
            f"The formulas are undefined on {undefined} of the held-out rows, which their error leaves out."
        )
    return StageOutput(Findings(symbolic=report, importance=importance, warnings=warnings), {"held_out": held_out})


def _entries(front: list[Model]) -> dict[str, int]:
    entries: dict[str, int] = {}
    for model in front:
        for name in model.variables:
            entries.setdefault(name, model.complexity)
    return entries


def _warnings(report: SymbolicReport, settings: SymbolicSettings, any_presence: bool) -> list[str]:
    warnings = []
    if not report.r2 >= _POOR_FIT:
        share = f"only {report.r2:.0%}" if report.r2 >= 0.005 else "none"
        warnings.append(
            f"The formulas explain {share} of the held-out variance, so the symbolic importances may mean little."
        )
    if not any_presence and (settings.max_error is not None or settings.max_complexity is not None):
        warnings.append("No formula with an input is within --max-error and --max-complexity, so presence is zero.")
    return warnings


def predict(output: StageOutput, data: Dataset) -> Array:
    assert output.findings.symbolic is not None
    return evaluate(parse(output.findings.symbolic.chosen.formula, data.names), data.x, data.inputs)


def warm_up(settings: SymbolicSettings) -> None:
    """Compile or load the kernels, by a cascade that has next to no work."""
    x = np.linspace(1.0, 2.0, 12)
    breeder = Breeder(Dataset.of(x[:, None], x * x), SymbolicSettings())
    evolution = Evolution(breeder, breeder.features.sample(np.arange(len(x))))
    evolution.cascade(2, 3e4, np.random.default_rng(0), evolution.start([]))
