"""The symbolic stage: independent evolutions that each leave out a fold, merged into one report."""

import numpy as np

from varimp_tui.core.arrays import Array, Arrays
from varimp_tui.core.losses import Loss
from varimp_tui.core.results.report import Findings
from varimp_tui.core.results.symbolic import Model, SymbolicReport
from varimp_tui.core.scoring import importance_of
from varimp_tui.core.settings.symbolic import SymbolicSettings
from varimp_tui.core.work import SerialWork, StageOutput, Stopped, Task, Work
from varimp_tui.data.dataset import Dataset
from varimp_tui.expression.assessment import Yardstick
from varimp_tui.expression.evaluation import evaluate
from varimp_tui.expression.parser import parse
from varimp_tui.symbolic.breeder import Breeder
from varimp_tui.symbolic.budget import Budget, closing_work, evolution_count
from varimp_tui.symbolic.checks import check
from varimp_tui.symbolic.conclusion import SCORED_ROWS, conclude_all, conclude_fold
from varimp_tui.symbolic.ensemble import ensemble_of
from varimp_tui.symbolic.evolution import Evolution, evolve, folds_of
from varimp_tui.symbolic.genomes import packed, unpacked
from varimp_tui.symbolic.kernels.poles import has_pole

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
        budget.finish_round(cascades, states)
        if law := _shortest_law(states):
            # A formula that is exact on rows it never saw has not been fitted to them, so all evolutions may have it.
            advance((cascades[1], cascades[1] + 1), law)
            budget.ended_by = "exact"


def _carried(state: Arrays) -> Arrays:
    return {key: value for key, value in state.items() if not key.startswith("population")}


def _shortest_law(states: list[Arrays]) -> Arrays:
    """The shortest formula that an evolution has found to be exact, also on the rows it left out; or nothing."""
    laws = [state for state in states if state["has_law"]]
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
    tasks += [
        Task(conclude_fold, (settings, fold, own, closing), f"scoring fold {fold + 1}") for fold, own in by_fold.items()
    ]
    merged, *folds = work.map(tasks)

    far = np.zeros(data.rows, dtype=bool)
    far[merged["far"]] = True
    yardstick = Yardstick(data, Loss(float(merged["loss"][0]), bool(merged["loss"][1])), far, settings.loss)
    left_out = [np.flatnonzero(folds_of(data, settings) == fold) for fold in by_fold]
    held_out = np.full(data.rows, np.nan)
    held_out[np.concatenate(left_out)] = np.concatenate([result["held_out"] for result in folds])
    chosen, *front = map(Model.model_validate_json, merged["models"].tolist())
    place = front.index(chosen)
    for model in front:
        _score_by_size(model, folds, left_out, yardstick)
    chosen = front[place]
    yardstick.score(chosen, held_out)
    assert chosen.held_out is not None and chosen.noise is not None
    # The folds' formulas were fitted to other rows, so their spread also shows how uncertain the constants are.
    rivals = [text for result in folds for text in (result["front"][0], *result["front"][-_RIVALS:])]
    report = SymbolicReport(
        **chosen.held_out.model_dump(),
        loss=yardstick.name,
        chosen=chosen,
        front=front,
        ensemble=ensemble_of(chosen, [*(model.formula for model in front), *rivals], yardstick),
        entries=_entries(front),
        evolutions=len(started),
        cascades=budget.cascades,
        ended_by=budget.ended_by,
        evaluations=int(sum(state["evaluated"] for state in started)),
    )
    scores, tree = np.concatenate([result["presence"] for result in folds]), parse(chosen.formula, data.names)
    importance = {name: importance_of(data.names, scores[:, place]) for place, name in enumerate(_MEASURES)}
    importance |= yardstick.importance(tree, settings.seed)
    warnings = [*filter(None, [chosen.noise.warning]), *merged["warnings"].tolist()]
    warnings += _warnings(report, settings, bool(scores.any()))
    if undefined := sum(int(np.isnan(result["held_out"]).sum()) for result in folds):
        warnings.append(
            f"The formulas are undefined on {undefined} of the held-out rows, which their error leaves out."
        )
    return StageOutput(Findings(symbolic=report, importance=importance, warnings=warnings), {"held_out": held_out})


def _score_by_size(model: Model, folds: list[Arrays], left_out: list[Array], yardstick: Yardstick) -> None:
    """The model itself has seen every row. In its place stands each fold's own longest formula of no more nodes."""
    predicted = []
    for result in folds:
        excess = result["sizes"] - model.size
        predicted.append(result["front_held_out"][np.argmin(np.where(excess > 0, 1000 + excess, -excess))])
    yardstick.score(model, np.concatenate(predicted), np.concatenate([own[:SCORED_ROWS] for own in left_out]))


def _entries(front: list[Model]) -> dict[str, int]:
    entries: dict[str, int] = {}
    for model in front:
        for name in model.variables:
            entries.setdefault(name, model.complexity)
    return entries


def _warnings(report: SymbolicReport, settings: SymbolicSettings, any_presence: bool) -> list[str]:
    warnings, error = [], report.chosen.held_out_error
    if not (r2 := np.nan if error is None else 1 - error) >= _POOR_FIT:
        share = f"only {r2:.0%}" if r2 >= 0.005 else "none"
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
    has_pole(evolution.archive[-1], evolution.sample, breeder.bench)
