"""`suggest`: from a run to the experiments to run next."""

from __future__ import annotations

from typing import Any

import numpy as np
import polars as pl

from varimp_tui.api.arguments import whole_number
from varimp_tui.api.decisions import outlook_of, refuse_if_all_held
from varimp_tui.core.arrays import Array
from varimp_tui.core.errors import UsageError
from varimp_tui.core.messages import about
from varimp_tui.core.text import listing, visible
from varimp_tui.data.prepare.inverse import cells_of
from varimp_tui.decisions.experiments import DRAWS, Draws, candidates, improving, settling
from varimp_tui.decisions.goal import Goal
from varimp_tui.decisions.optimum import region_for
from varimp_tui.decisions.surfaces import Surfaces
from varimp_tui.pipeline.store import Analysis

_MOST_RUNS = 200
# Beside the drivers, so many inputs are set.
_MOST_OPEN = 12
# From so many rows on, the drivers' model leads the way to a goal. Before, which inputs act is itself in doubt.
_ROWS_TO_TRUST = 60


def suggest(result: Analysis, count: Any, goal: Goal) -> tuple[pl.DataFrame, list[str]]:
    """With the columns of the run's table, and notes. The goal may have only conditions."""
    if (count := whole_number("count", count, 1)) > _MOST_RUNS:
        raise UsageError(about("count", f"{count:,} is out of range. It must be at most {_MOST_RUNS}."))
    report, data, recipe = result.report, result.stored.data, result.stored.recipe
    if not report.verdict:
        raise UsageError("Experiments are chosen by what the verdict leaves open, and this run has no verdict.")
    doubted, named = _doubted(result), [*map(data.names.index, [*report.drivers, *report.adjusted])]
    columns = list(dict.fromkeys([*named, *doubted])) or list(range(len(data.inputs)))[:_MOST_OPEN]
    refuse_if_all_held(region := region_for(goal, columns, recipe, data), goal)
    draws = _draws(result, columns) if goal.text or goal.conditions else None

    def shortfalls(x: Array) -> list[Array]:
        return goal.shortfalls(x, draws(x).mean(axis=0)) if draws else []

    if draws and goal.text:
        x = improving(draws, goal, region, count)
        notes = [f"These runs are the likeliest to improve on the best so far, to {visible(goal.in_full)}."]
    else:
        # Many rows show which combinations can be run, and a few do not. Only unlike ones can part twins.
        is_shown, has_twins = data.rows >= _ROWS_TO_TRUST, any(each.interchangeable for each in report.verdict.values())
        offered = candidates(region, doubted if is_shown else columns, is_shown and not has_twins)
        missed = sum(shortfalls(offered), np.zeros(len(offered)))
        x = settling(region, offered[missed == missed.min()], doubted or columns, count)
        names = listing([visible(data.names[column]) for column in doubted])
        notes = [f"These runs tell most about {names}. Each is varied on its own, so check that the runs are feasible."]
        notes = notes if doubted else ["No input is in doubt. These runs tell most about how the drivers act."]
    if unmet := [visible(text) for text, each in zip(goal.conditions, shortfalls(x), strict=True) if each.all()]:
        notes.append(f"None of them is expected to meet {listing(unmet)}. They come nearest within what was tried.")
    table = _sheet(result, region.completed(x))
    empty = [visible(column.name) for column in table if column.has_nulls()]
    return table, [*notes, f"Fill in {listing(empty)}, add the rows to the table, and run again."]


def _sheet(result: Analysis, x: Array) -> pl.DataFrame:
    data, recipe = result.stored.data, result.stored.recipe
    known = {name: pl.Series([value] * len(x)) for name, value in recipe.constants.items()}
    known |= {
        step.name: cells_of(step, x[:, at]) for at, step in enumerate(recipe.inputs) if not data.inputs[at].is_time
    }
    names = recipe.columns or [name for name in (*data.names, recipe.target) if name not in recipe.derived]
    return pl.DataFrame({name: known.get(name, pl.Series([None] * len(x), dtype=pl.Float64)) for name in names})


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
