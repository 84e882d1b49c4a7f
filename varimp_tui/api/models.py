"""A run's models, by the names that users give. Needs no Polars."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING

from varimp_tui.core.errors import NoIntervalError, UsageError, did_you_mean
from varimp_tui.core.messages import advice, command, remedy
from varimp_tui.pipeline.store import Analysis
from varimp_tui.prediction.models import MODELS, Predictor, of_drivers, of_forest, of_formula
from varimp_tui.runs.upgrade import stored_settings

if TYPE_CHECKING:
    from varimp_tui.forest.model import Forest
    from varimp_tui.prediction.intervals import Intervals

_EARLY = "Predicted by the {}, since this run has no {} yet."


def predictor_of(result: Analysis, model: str | None = None) -> tuple[Predictor, list[str]]:
    """By default the one that the answer describes: that of the drivers, or else the forest. And notes."""
    if model is not None and model not in MODELS:
        raise UsageError(
            f'There is no model "{model}": choose drivers, forest or formula.{did_you_mean(model, MODELS)}'
        )
    report, stored = result.report, result.stored
    is_finished = report.status == "finished"
    if model in (None, "drivers") and "model" in (arrays := stored.arrays("verdict")):
        return of_drivers(stored.data, arrays), []
    # A finished run that has lost a file must not fall back on another model in silence.
    if model is None and is_finished and report.conclusion and report.conclusion.by_drivers:
        model = "drivers"
    elif model is None and is_finished and report.forest:
        model = "forest"
    wanted = [name for name, stage in MODELS.items() if stage in report.settings.get("methods", ())]
    if model in (None, "forest") and (arrays := stored.arrays("forest")):
        is_early = model is None and "drivers" in wanted and not report.conclusion
        return of_forest(stored.data, arrays), [_EARLY.format("forest", "verdict")] * is_early
    if model in (None, "formula") and report.symbolic:
        is_early = model is None and "forest" in wanted
        return of_formula(stored.data, report.symbolic), [_EARLY.format("formula", "forest stored")] * is_early
    raise _no_such_model(result, model)


def explainable(result: Analysis, model: str | None = None) -> tuple[Predictor, list[str]]:
    """As `predictor_of`, of the models that have contributions."""
    if model == "formula":
        raise UsageError("A formula explains itself: choose drivers or forest, or see it with varimp expr.")
    has_model = model is None and "model" in result.stored.arrays("verdict")
    is_lost = model is None and result.report.conclusion and result.report.conclusion.by_drivers
    return predictor_of(result, model or ("drivers" if has_model or is_lost else "forest"))


def intervals_of(result: Analysis, model: str, usable: Collection[str] | None = None) -> Intervals:
    """With a width that may follow the `usable` inputs."""
    from varimp_tui.prediction import intervals

    report, arrays = result.report, result.stored.arrays(MODELS[model])
    if "held_out" not in arrays:
        way_out = (
            _wait(report.id) if report.status == "running" else advice("Get them {}", command("resume", report.id))
        )
        raise NoIntervalError(f"An interval needs the {model}'s errors on unseen rows, which are not stored." + way_out)
    return intervals.intervals_of(
        result.stored.data, stored_settings(report.settings), model, arrays, report.symbolic, usable
    )


def forest_of(result: Analysis) -> Forest:
    from varimp_tui.forest.model import Forest

    if not (arrays := result.stored.arrays("forest")):
        raise _no_such_model(result, "forest")
    return Forest.from_arrays(arrays)


def _no_such_model(result: Analysis, model: str | None) -> UsageError:
    report = result.report
    methods = [MODELS[model]] if model else ["forest", "symbolic"]
    what = "model of the drivers" if model == "drivers" else model or "forest or formula"
    lacking = f"{f'Run {report.id}' if report.id else 'This result'} has no {what}"
    if model == "drivers" and report.conclusion and not report.conclusion.by_drivers:
        why = "Start a new run to get one." if report.drivers else "The verdict names none."
        other = advice("To use its forest, {}.", remedy("model", "forest")) * bool(report.forest)
        return UsageError(f"{lacking}. {why}" + other)
    if not set(methods) & set(report.settings.get("methods", ())):
        return UsageError(f"{lacking}. Run again with {' or '.join(methods)} among the methods.")
    if report.status == "running":
        return UsageError(f"{lacking} yet." + _wait(report.id))
    other = advice("To use its formula, {}.", remedy("model", "formula")) * bool(model == "forest" and report.symbolic)
    return UsageError(f"{lacking} stored." + other + advice("Complete the run {}", command("resume", report.id)))


def _wait(run: str) -> str:
    return advice("Wait for it {}", command("watch", run))
