"""What runs of formats 1 and 2 mean today. No other module knows them.

Their files are never rewritten for that: each part is brought up to date as it is read. What they merely lack, such as
a driver's `share`, stays absent.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from varimp_tui.core.results.base import Accuracy
from varimp_tui.core.results.verdict import DriverFigures
from varimp_tui.core.settings.all import Settings

if TYPE_CHECKING:
    from varimp_tui.core.arrays import Arrays
    from varimp_tui.core.results.report import Findings, Report
    from varimp_tui.pipeline.store import StageResult

# What format 1 meant before a setting existed, where that is not the default.
_WHEN_NOT_STORED = {"loss": "squared", "impute": "mean", "auto_groups": False, "splits": "exact"}
# It let these be of any size. Past their limit, all values mean the same.
_LIMITED_LATER = ("cascades", "time", "leaf_size", "skip_lines", "skip_footer")


def stored_settings(stored: Mapping[str, Any]) -> Settings:
    """Those of a run of this or any other release."""
    values = {**_WHEN_NOT_STORED, **stored}
    for name in _LIMITED_LATER:
        if isinstance(values.get(name), int | float):
            values[name] = min(values[name], 10**9)
    return Settings.model_validate({name: values[name] for name in Settings.model_fields if name in values})


def stored_table(source: str, file: str | None) -> str | None:
    """Where a run's table is. Of a folder of Parquet files, earlier runs have only the name that it was given by."""
    return file or (source if Path(source).is_dir() else None)


def stored_input(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Format 1 has no dates."""
    return {"cycles": (), **stored}


def stored_arrays(stage: str, arrays: Arrays) -> Arrays:
    import numpy as np

    if stage == "verdict" and "selection" in arrays:
        # Format 2 kept a recipe for refitting, and no model. Such a run predicts with its forest.
        return {}
    if stage == "symbolic" and not any(name.startswith("fold_formulas") for name in arrays):
        # Format 1 did not keep what each fold found.
        return arrays | {"fold_formulas": np.array([], str), "formula_folds": np.array([], int)}
    return arrays


def figures_before_shares(report: Report) -> DriverFigures | None:
    """A verdict from before format 3 has no shares, so its page shows what each driver adds."""
    judged = {name: (report.verdict or {})[name] for name in report.drivers}
    if all(each.share is not None for each in judged.values()):
        return None
    is_logarithmic = report.conclusion and report.conclusion.logarithmic
    lost = "variation lost without it (log scale)" if is_logarithmic else "explained variation lost without it"
    return DriverFigures("Adds", {name: each.effect for name, each in judged.items()}, f"Adds: {lost}.")


def accuracy_of_a_refit(findings: Findings) -> Accuracy | None:
    """Such a verdict has the drivers' R² in its conclusion, and their error among its subsets."""
    if not findings.conclusion or (r2 := findings.conclusion.drivers_r2) is None:
        return None
    size = len(findings.drivers)
    return Accuracy(rmse=next((one.rmse for one in findings.subsets or () if len(one.inputs) == size), math.nan), r2=r2)


def headline_accuracy(findings: Findings) -> Accuracy | None:
    """The drivers' score, if the answer leads with it. Before format 3 it did so only where they suffice."""
    own = findings.conclusion.by_drivers if findings.conclusion else None
    return own or (accuracy_of_a_refit(findings) if findings.outcome == "drivers" else None)


def marks_unusual_rows(report: Report) -> bool:
    """Before format 3, `outside` meant beyond some input's range, and nothing else."""
    return report.format >= 3


def resumed_results(results: dict[str, StageResult], holdout: Mapping[str, Accuracy], wants_effects: bool) -> None:
    """Before format 3 a verdict has no model, which effects are read off and the `holdout` is scored with.

    So it is found again if the effects are still to come. Otherwise it stands, with the score that it had.
    """
    if not (verdict := results.get("verdict")) or "model" in verdict.arrays or not verdict.record.findings.drivers:
        return
    if wants_effects and not ("effects" in results and results["effects"].record.whole):
        del results["verdict"]
    elif "verdict" in holdout:
        verdict.record.findings.holdout = {"verdict": holdout["verdict"]}
