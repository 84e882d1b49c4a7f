"""The stages of a run, and their order. An engine is imported only when its stage is called for."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from importlib import import_module
from typing import Any

import numpy as np

from varimp_tui.core.arrays import Array, Arrays
from varimp_tui.core.results.report import DataReport, Findings, Report
from varimp_tui.core.scoring import accuracy_of
from varimp_tui.core.settings.all import Settings
from varimp_tui.core.settings.running import BASELINES
from varimp_tui.core.settings.sources import command_line
from varimp_tui.core.text import count
from varimp_tui.core.work import StageOutput, Work
from varimp_tui.data.dataset import Dataset

IMPUTATION = "imputation"
SEARCH = "symbolic"
# The settings that say how long the search goes on, and those that say only where the work is done.
BUDGET = ("cascades", "time")
PLACEMENT = ("workers", "cluster")


def stages_of(settings: Settings, missing: Array | None) -> list[str]:
    wanted = {
        IMPUTATION: missing is not None and missing.any(),
        **{name: name in settings.methods for name in ("forest", SEARCH, "verdict")},
        "baselines": any(name in BASELINES for name in settings.methods),
    }
    return [name for name in wanted if wanted[name]]


def budget_of(stage: str, settings: Settings) -> dict[str, Any]:
    """The settings that `resume` may raise and that this stage's result depends on."""
    return {name: getattr(settings, name) for name in BUDGET} if stage in (SEARCH, "verdict") else {}


def check(data: Dataset, settings: Settings) -> None:
    """Refuse settings that do not fit the data, before anything starts."""
    if "forest" in settings.methods:
        from varimp_tui.forest.checking import check as check_forest

        check_forest(data, settings)
    if SEARCH in settings.methods:
        from varimp_tui.symbolic.checking import check as check_search

        check_search(data, settings)


def warm_up(stage: str, settings: Settings) -> None:
    """Import what the stage needs, and load or compile its kernels."""
    if stage in (IMPUTATION, "forest"):
        from varimp_tui.forest.stage import warm_up as warm_forest

        warm_forest()
    elif stage == SEARCH:
        from varimp_tui.symbolic.stage import warm_up as warm_search

        warm_search()
    elif stage == "verdict":
        from varimp_tui.verdict.stage import warm_up as warm_verdict

        warm_verdict(settings)
    else:
        from varimp_tui.baselines.stage import MODULES

        for method in MODULES.keys() & settings.methods:
            import_module(f"varimp_tui.baselines.{MODULES[method]}")


def run_stage(
    stage: str, data: Dataset, missing: Array | None, settings: Settings, work: Work, earlier: Mapping[str, StageOutput]
) -> StageOutput:
    if stage == IMPUTATION:
        from varimp_tui.forest.imputing import impute_by_proximity

        assert missing is not None
        return StageOutput(Findings(), {"values": impute_by_proximity(data, missing, settings, work)[missing]})
    if stage == "forest":
        from varimp_tui.forest.stage import run_forest

        return run_forest(data, settings, work)
    if stage == SEARCH:
        from varimp_tui.symbolic.stage import run_symbolic

        return run_symbolic(data, settings, work)
    if stage == "verdict":
        from varimp_tui.verdict.stage import run_verdict

        return run_verdict(data, settings, work, earlier.get("forest"), earlier.get(SEARCH))
    from varimp_tui.baselines.stage import run_baselines

    return run_baselines(data, settings, work)


def imputed(data: Dataset, missing: Array | None, imputation: Arrays) -> Dataset:
    """The data with the values that the imputation stage found for its missing cells."""
    x = np.array(data.x, order="F")
    x[missing] = imputation["values"]
    return replace(data, x=x)


def score_holdout(holdout: Dataset | None, outputs: Mapping[str, StageOutput]) -> Findings:
    """Each model's error on the rows that influenced nothing."""
    if holdout is None:
        return Findings()
    scores, warnings = {}, []
    if "forest" in outputs:
        from varimp_tui.forest.model import Forest

        scores["forest"] = accuracy_of(holdout.y, Forest.from_arrays(outputs["forest"].arrays).predict(holdout.x))
    if SEARCH in outputs and (search := outputs[SEARCH].findings.symbolic):
        from varimp_tui.expression.evaluation import evaluate
        from varimp_tui.expression.parser import parse

        predicted = evaluate(parse(search.chosen.formula, holdout.names), holdout.x, holdout.inputs)
        scores[SEARCH] = accuracy_of(holdout.y, predicted)
        if undefined := int(np.count_nonzero(~np.isfinite(predicted))):
            warnings.append(f"The formula is undefined on {count(undefined, 'holdout row')}, left out of its error.")
    return Findings(holdout=scores or None, warnings=warnings)


def blank_report(source: str, data: Dataset, notes: list[str], settings: Settings) -> Report:
    """The report of a run that has found nothing yet."""
    return Report(
        status="running",
        data=DataReport(source=source, target=data.target, rows=data.rows, inputs=data.names, notes=notes),
        settings=settings.model_dump(mode="json"),
        command=command_line(source, settings),
    )
