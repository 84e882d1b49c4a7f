"""The effects as a stage of a run."""

from __future__ import annotations

from contextlib import suppress

import numpy as np

from varimp_tui.core.arrays import Arrays
from varimp_tui.core.errors import UsageError
from varimp_tui.core.results.effects import Effect, Interaction, IntervalWidths
from varimp_tui.core.results.report import Findings
from varimp_tui.core.results.symbolic import SymbolicReport
from varimp_tui.core.settings.all import Settings
from varimp_tui.core.work import StageOutput, Task, Work
from varimp_tui.data.dataset import Dataset
from varimp_tui.effects import held_out
from varimp_tui.effects.drivers import Description, describe
from varimp_tui.effects.intervals import Intervals
from varimp_tui.verdict.plan import Plan
from varimp_tui.verdict.sample import sample_of
from varimp_tui.verdict.selection import Selection

MOST_CLASSES = 12
# A model that predicts less than this share of what the verdict's does has missed how the drivers act.
_FAITHFUL = 0.75


def run(
    data: Dataset,
    settings: Settings,
    work: Work,
    verdict: StageOutput,
    forest: StageOutput | None,
    symbolic: StageOutput | None,
) -> StageOutput:
    sample = sample_of(data, settings.seed)
    drivers = [sample.positions[name] for name in verdict.findings.drivers]
    known = Selection.from_arrays(verdict.arrays).plan if "selection" in verdict.arrays else Plan(settings.seed)
    labels = [data.positive] if len(data.classes) == 2 else sample.labels[:MOST_CLASSES]
    plans = [
        Plan(settings.seed, label, intraclass=known.intraclass, autoregression=known.autoregression)
        for label in (labels if drivers else ())
    ]
    models = {} if data.classes else _models(forest, symbolic)
    tasks = [Task(describe, (plan, drivers), "modelling the drivers") for plan in plans]
    tasks += [Task(interval_widths, (settings, *given), f"intervals of the {name}") for name, given in models.items()]
    results = []
    for result in work.map(tasks):
        results.append(result)
        work.report(len(results) / len(tasks))

    found = [Description.model_validate_json(result["description"].item()) for result in results[: len(plans)]]
    widths = zip(models, results[len(plans) :], strict=True)
    findings = Findings(
        effects={name: _of_all_classes([each.effects[name] for each in found]) for name in verdict.findings.drivers},
        interactions=_strongest([pair for each in found for pair in each.interactions]),
        intervals={name: IntervalWidths.model_validate_json(one["widths"].item()) for name, one in widths if one},
        warnings=_unfaithful(verdict.findings, found),
    )
    return StageOutput(findings)


def interval_widths(data: Dataset, settings: Settings, arrays: Arrays, search: str | None) -> Arrays:
    """A task, for the forest or for the formula of a `search`. It gives nothing if there are too few errors."""
    if search is None:
        predicted = held_out.by_forest(data, settings, arrays)
    else:
        predicted = held_out.by_formula(data, settings, SymbolicReport.model_validate_json(search), arrays)
    with suppress(UsageError):
        return {
            "widths": np.array(
                Intervals(data, predicted, settings.seed, is_signed=search is None).widths().model_dump_json()
            )
        }
    return {}


def _models(forest: StageOutput | None, symbolic: StageOutput | None) -> dict[str, tuple[Arrays, str | None]]:
    """What `interval_widths` needs of each."""
    models: dict[str, tuple[Arrays, str | None]] = {}
    if forest:
        models["forest"] = {name: forest.arrays[name] for name in ("held_out", "sizes")}, None
    if symbolic and (search := symbolic.findings.symbolic):
        names = symbolic.arrays.keys() & {"held_out", "fold_formulas", "formula_folds"}
        models["formula"] = {name: symbolic.arrays[name] for name in sorted(names)}, search.model_dump_json()
    return models


def _of_all_classes(effects: list[Effect]) -> Effect:
    if len(effects) == 1:
        return effects[0]
    by_class = {effect.label or "": effect for effect in effects}
    return max(effects, key=lambda effect: effect.reach).model_copy(update={"by_class": by_class})


def _strongest(pairs: list[Interaction]) -> list[Interaction]:
    """Each pair once, for the class that it does most for."""
    kept: dict[frozenset[str], Interaction] = {}
    for pair in sorted(pairs, key=lambda pair: -pair.strength):
        kept.setdefault(frozenset(pair.inputs), pair)
    return list(kept.values())


def _unfaithful(verdict: Findings, found: list[Description]) -> list[str]:
    expected = verdict.conclusion.drivers_r2 if verdict.conclusion else None
    if not found or expected is None or max(each.r2 for each in found) >= min(_FAITHFUL * expected, expected - 0.1):
        return []
    further = " Three or more may act together." * (len(verdict.drivers) > 2)
    return [f"Curves and pairs miss much of how the drivers act.{further}"]
