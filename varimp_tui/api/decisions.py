"""`optimize` and `suggest`: from a run to the best settings, and to the experiments to run next."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from varimp_tui.api.arguments import described, whole_number
from varimp_tui.api.prediction import intervals_of, predictor_of
from varimp_tui.core.arrays import Array
from varimp_tui.core.errors import UsageError
from varimp_tui.core.results.decisions import Optimum
from varimp_tui.core.results.report import headline_measures
from varimp_tui.core.text import listing, visible
from varimp_tui.data.prepare.inverse import cells_of
from varimp_tui.decisions.experiments import DRAWS, Draws, improving, settling
from varimp_tui.decisions.goal import Goal
from varimp_tui.decisions.optimum import optimum, region_for
from varimp_tui.decisions.outlook import Outlook
from varimp_tui.decisions.region import Region, circumstances
from varimp_tui.decisions.surfaces import Surfaces
from varimp_tui.model.fitted import Model
from varimp_tui.pipeline.store import Analysis
from varimp_tui.views.result.accuracy import drivers_accuracy
from varimp_tui.views.result.importance import joint_ranking

_MOST_RUNS = 200
# Beside the drivers, so many inputs are set.
_MOST_OPEN = 12
# From so many rows on, the drivers' model leads the way to a goal. Before, which inputs act is itself in doubt.
_ROWS_TO_TRUST = 60


def goal_of(result: Analysis, maximize: Any, minimize: Any, conditions: Sequence[str]) -> Goal:
    for name, text in ("--maximize", maximize), ("--minimize", minimize):
        if not isinstance(text, str | None):
            raise UsageError(f"{name}: {described(text)} will not do. It must be a formula, as text.")
    return Goal(result.stored.data, maximize, minimize, conditions)


def goal_if_any(result: Analysis, maximize: Any, minimize: Any, conditions: Sequence[str]) -> Goal | None:
    is_asked = maximize is not None or minimize is not None or conditions
    return goal_of(result, maximize, minimize, conditions) if is_asked else None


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


def optimize(result: Analysis, goal: Goal) -> Optimum:
    refuse_without_drivers(result)
    outlook, report = outlook_of(result), result.report
    found = optimum(outlook, goal, region_for(goal, outlook.settings, result.stored.recipe, result.stored.data))[0]
    for name in report.drivers:
        if twins := (report.verdict or {})[name].interchangeable:
            found.warnings.append(f"The rows cannot tell {name} from {listing(twins)}, so move them together.")
    return found


def suggest(result: Analysis, count: Any, goal: Goal | None) -> tuple[pl.DataFrame, list[str]]:
    """With the columns of the run's table, of which those that are no inputs are empty. And notes."""
    if (count := whole_number("--count", count, 1)) > _MOST_RUNS:
        raise UsageError(f"--count: {count:,} is out of range. It must be at most {_MOST_RUNS}.")
    report, data, recipe = result.report, result.stored.data, result.stored.recipe
    if not report.verdict:
        raise UsageError("Experiments are chosen by what the verdict leaves open, and this run has no verdict.")
    drivers, doubted = [*map(data.names.index, [*report.drivers, *report.adjusted])], _doubted(result)
    columns = list(dict.fromkeys([*drivers, *doubted])) or list(range(len(data.inputs)))[:_MOST_OPEN]
    if goal:
        region = region_for(goal, columns, recipe, data)
        x = improving(_draws(result, columns), goal, region, count)
        note = f"These runs are the likeliest to improve on the best so far, to {visible(goal.text)}."
    else:
        now = [
            (column, value, value)
            for column, value in circumstances(data, columns).items()
            if data.inputs[column].is_time
        ]
        region, has_twins = (
            Region(data, recipe, columns, now),
            any(each.interchangeable for each in report.verdict.values()),
        )
        # Many rows show which combinations can be run, and a few do not. Only unlike ones can part twins.
        is_shown = data.rows >= _ROWS_TO_TRUST
        x = settling(region, doubted or columns, doubted if is_shown else columns, count, is_shown and not has_twins)
        names = listing([visible(data.names[column]) for column in doubted])
        note = f"These runs tell most about {names}. They vary each on its own, so check that they can be run."
        note = note if doubted else "No input is in doubt. These runs tell most about how the drivers act."
    x, steps = region.completed(x), {step.name: (at, step) for at, step in enumerate(recipe.inputs)}
    names_in_file = recipe.columns or [name for name in (*steps, recipe.target) if name not in recipe.derived]
    table = pl.DataFrame(
        cells_of(steps[name][1], x[:, steps[name][0]]).alias(name)
        if name in steps and not data.inputs[steps[name][0]].is_time
        else pl.Series(name, [None] * count, pl.Float64)
        for name in names_in_file
    )
    return table, [note, f"Fill in {visible(recipe.target)}, add the rows to the table, and run again."]


def _doubted(result: Analysis) -> list[int]:
    """The undecided inputs that may add most, and the twins."""
    verdict, names = result.report.verdict or {}, result.stored.data.names
    twins = [name for name, each in verdict.items() if each.interchangeable]
    undecided = [name for name, each in verdict.items() if each.role == "undecided"]
    undecided.sort(key=lambda name: (verdict[name].p, -(verdict[name].bound or 0)))
    doubted = [*map(names.index, dict.fromkeys([*twins, *undecided]))]
    return [column for column in doubted if not result.stored.data.inputs[column].is_time][:_MOST_OPEN]


def _draws(result: Analysis, columns: list[int]) -> Draws:
    """Of the predictions, from what the rows leave possible."""
    data, held_out = result.stored.data, result.stored.arrays("verdict").get("held_out")
    observed = 1.0 * (data.y == np.c_[: len(data.classes)]) if data.classes else data.y[None]
    outlook, rows = None, np.arange(data.rows)
    if held_out is not None and data.rows >= _ROWS_TO_TRUST:
        # The surfaces then have only the doubted inputs, and what the model leaves.
        outlook, observed = outlook_of(result), observed - held_out.T
        rows = np.flatnonzero(np.isfinite(observed[0]))
        columns = [column for column in columns if column not in outlook.settings]
    rows = rows[:: -(-len(rows) // 2000)]
    surfaces = [Surfaces(data.take(rows), columns, line[rows], DRAWS) for line in observed] if columns else []

    def draws(x: Array) -> Array:
        found = outlook.draws(x, DRAWS) if outlook else np.zeros(1)
        if surfaces:
            own = np.stack([each.draws(x) for each in surfaces], axis=-1)
            found = found + (own if data.classes else own[..., 0])
        return found

    return draws
