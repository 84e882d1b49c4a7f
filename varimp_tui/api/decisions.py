"""`optimize`: from a run to the best settings."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

from varimp_tui.api.arguments import described
from varimp_tui.api.models import intervals_of, predictor_of
from varimp_tui.core.errors import UsageError
from varimp_tui.core.messages import about, say, setting
from varimp_tui.core.results.decisions import Optimum
from varimp_tui.core.results.report import Report, headline_measures
from varimp_tui.core.text import listing, visible
from varimp_tui.decisions.goal import Goal
from varimp_tui.decisions.optimum import optimum, region_for
from varimp_tui.decisions.outlook import Outlook
from varimp_tui.decisions.region import Region
from varimp_tui.model.fitted import Model
from varimp_tui.pipeline.store import Analysis
from varimp_tui.syntax.printing import name_text
from varimp_tui.views.result.accuracy import drivers_accuracy
from varimp_tui.views.result.effects import timing
from varimp_tui.views.result.importance import joint_ranking

# Of a run without drivers, so many of the leading inputs are set.
_MOST_OPEN = 12


def goal_of(result: Analysis, maximize: Any, minimize: Any, conditions: Sequence[str], needs_aim: bool = True) -> Goal:
    for name, text in ("maximize", maximize), ("minimize", minimize):
        if not isinstance(text, str | None):
            raise UsageError(about(name, f"{described(text)} will not do. It must be a formula, as text."))
    if (maximize is None) == (minimize is None) and (needs_aim or maximize is not None):
        example = setting("maximize", name_text(result.report.data.target))
        raise UsageError(say("Give either {} or {}, as in {}.", setting("maximize"), setting("minimize"), example))
    return Goal(result.stored.data, maximize, minimize, conditions)


def outlook_of(result: Analysis) -> Outlook:
    """By the model that `predict` uses."""
    report, data, predictor = result.report, result.stored.data, predictor_of(result)[0]
    model = Model.from_arrays(result.stored.arrays("verdict"), data.inputs) if predictor.name == "drivers" else None
    ranked = [name for name in joint_ranking(report, headline_measures(report)) if name in predictor.needed]
    names = [*report.drivers, *report.adjusted] or ranked[:_MOST_OPEN]
    accuracy = drivers_accuracy(report) if model else report.forest or report.symbolic
    intervals = partial(intervals_of, result, predictor.name)
    return Outlook(
        predictor, model, [*map(data.names.index, names)], accuracy.rmse if accuracy else math.nan, intervals
    )


def refuse_without_drivers(result: Analysis) -> None:
    report = result.report
    if report.conclusion and not report.drivers:
        raise UsageError(
            f"No input is known to drive {visible(report.data.target)}, so no settings are known to be better than "
            "others. For the experiments that would tell, use suggest."
        )


def refuse_if_all_held(region: Region, goal: Goal) -> None:
    if not (region.free or goal.conditions):
        names = listing([visible(region.data.names[column]) for column in region.columns])
        raise UsageError(
            f"Only {names} predicts the target, and it is not a setting. To move it anyway, name it in a condition."
        )


def optimize(result: Analysis, goal: Goal) -> Optimum:
    refuse_without_drivers(result)
    outlook = outlook_of(result)
    refuse_if_all_held(region := region_for(goal, outlook.settings, result.stored.recipe, result.stored.data), goal)
    return with_cautions(result.report, optimum(outlook, goal, region)[0])


def with_cautions(report: Report, found: Optimum) -> Optimum:
    """Of the drivers that have twins, or that act late."""
    for name in report.drivers:
        if twins := (report.verdict or {})[name].interchangeable:
            found.warnings.append(f"The rows cannot tell {name} from {listing(twins)}, so move them together.")
    late = [
        f"{name} ({said[2:]})" for name, effect in (report.effects or {}).items() if (said := timing(report, effect))
    ]
    if late:
        found.warnings.append(f"Keep the settings steady until they have taken effect: {listing(late)}.")
    return found
