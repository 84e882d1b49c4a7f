"""Predictions for new rows from a run's forest or formula."""

from __future__ import annotations

from collections.abc import Collection
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from varimp_tui.api.arguments import described
from varimp_tui.core.arrays import Array, Arrays
from varimp_tui.core.errors import DataError, UsageError, did_you_mean
from varimp_tui.core.resources import free_memory
from varimp_tui.core.responses import Classes
from varimp_tui.core.results.symbolic import SymbolicReport
from varimp_tui.core.settings.all import stored_settings
from varimp_tui.core.settings.data import ReadingSettings
from varimp_tui.core.text import count, listing
from varimp_tui.data.prepare.new_rows import NewRows, apply_recipe
from varimp_tui.pipeline.store import Analysis

if TYPE_CHECKING:
    from varimp_tui.effects.intervals import Intervals
    from varimp_tui.forest.model import Forest

# Each model, and the method that makes it.
MODELS = {"forest": "forest", "formula": "symbolic"}
_BYTES_FOR_PAIR = 17


def predict_table(
    result: Analysis,
    source: Any,
    model: str | None = None,
    reading: ReadingSettings | None = None,
    interval: float | None = None,
) -> tuple[pl.DataFrame, list[str]]:
    """One row for each row of `source`, and notes on what to distrust."""
    if model is not None and model not in MODELS:
        raise UsageError(f'There is no model "{model}": choose forest or formula.{did_you_mean(model, MODELS)}')
    if interval is not None:
        _check_level(result, interval)
    if (asked := model) is None and result.report.status == "finished" and result.report.forest:
        model = "forest"
    if model != "formula" and result.stored.arrays("forest"):
        model, (columns, new) = "forest", _from_forest(result, source, reading)
    elif model != "forest" and (search := result.report.symbolic):
        model, (columns, new) = "formula", _from_formula(result, search, source, reading, interval)
        if asked is None and "forest" in result.report.settings.get("methods", ()):
            new.notes.append("Predicted by the formula, since this run has no forest stored yet.")
    else:
        raise _no_such_model(result, model)
    notes = [*new.notes, *outside_notes(columns["outside"])]
    if interval is not None:
        intervals = intervals_of(result, model, new.names)
        columns["lower"], columns["upper"] = intervals.around(columns["prediction"], new.x, new.gaps, interval)
    columns["outside"] |= new.filtered
    if not isinstance(response := result.stored.data.response, Classes):
        return pl.DataFrame(columns, nan_to_null=True), notes
    chances = columns["prediction"]
    labels = pl.Series(response.likeliest(chances).tolist(), dtype=pl.String)
    by_class = {f"p_{label}": chances[:, place] for place, label in enumerate(response.labels)}
    return pl.DataFrame({"prediction": labels, **by_class, "outside": columns["outside"]}, nan_to_null=True), notes


def outside_notes(outside: Array) -> list[str]:
    if not (total := int(outside.sum())):
        return []
    rows = f"{count(total, 'row')} {'lies' if total == 1 else 'lie'}"
    return [f"{rows} outside the range of the training data, where a prediction is less to be trusted."]


def intervals_of(result: Analysis, model: str, usable: Collection[str] | None = None) -> Intervals:
    """Of the "forest" or the "formula", with a width that may follow the `usable` inputs."""
    from varimp_tui.effects import held_out
    from varimp_tui.effects.intervals import Intervals

    data, report, arrays = result.stored.data, result.report, result.stored.arrays(MODELS[model])
    settings = stored_settings(report.settings)
    if "held_out" not in arrays:
        way = "Wait for it with: varimp watch" if report.status == "running" else "Get them with: varimp resume"
        raise UsageError(f"An interval needs the {model}'s held-out errors, which are not stored. {way} {report.id}")
    if model == "formula" and report.symbolic:
        predicted = held_out.by_formula(data, settings, report.symbolic, arrays)
    elif np.isnan(predicted := held_out.by_forest(data, settings, arrays)).all():
        raise UsageError(
            "An interval needs rows that are out of bag, and there are none. Run again with --in-bag 0.67."
        )
    return Intervals(data, predicted, settings.seed, model == "forest", usable)


def _check_level(result: Analysis, level: float) -> None:
    if isinstance(level, bool) or not isinstance(level, Real) or not 0 < float(level) < 1:
        raise UsageError(f"--interval: {described(level)} will not do. Give the share of rows to cover, such as 0.9.")
    if result.report.data.classes:
        raise UsageError("Classes have no interval. The p_ columns say how sure each prediction is.")


def proximities(result: Analysis, source: Any = None) -> Array:
    """Among the rows of `source`, or the training rows: the share of trees in which two rows share a leaf."""
    forest, data = forest_of(result), result.stored.data
    x, gaps = (data.x, data.gaps) if source is None else apply_recipe(result.stored.recipe, source)[:2]
    if _BYTES_FOR_PAIR * len(x) ** 2 > free_memory():
        raise UsageError(f"The proximities of {count(len(x), 'row')} would not fit in memory. Pass a sample of them.")
    return forest.proximity(x, gaps)


def forest_of(result: Analysis) -> Forest:
    from varimp_tui.forest.model import Forest

    if not (arrays := result.stored.arrays("forest")):
        raise _no_such_model(result, "forest")
    return Forest.from_arrays(arrays)


def _from_forest(result: Analysis, source: Any, reading: ReadingSettings | None) -> tuple[Arrays, NewRows]:
    forest = forest_of(result)
    new = apply_recipe(result.stored.recipe, source, reading=reading)
    return {"prediction": forest.predict(new.x, new.gaps), "outside": forest.outside(new.x)}, new


def _from_formula(
    result: Analysis, search: SymbolicReport, source: Any, reading: ReadingSettings | None, interval: float | None
) -> tuple[Arrays, NewRows]:
    from varimp_tui.symbolic.ensemble import predictions

    data, needed = result.stored.data, search.variables
    columns: Arrays = {}
    if data.classes:
        new = apply_recipe(result.stored.recipe, source, needed, reading)
    else:
        new, columns = _with_band(result, search, source, reading, () if interval is None else data.names)
    predicted = predictions(search, new.x, data)
    own = [column for column, name in enumerate(data.names) if name in needed]
    seen, x = data.x[:, own], new.x[:, own]
    outside = ((x < seen.min(axis=0)) | (x > seen.max(axis=0))).any(axis=1)
    if undefined := int(np.count_nonzero(np.isnan(predicted[:, 0] if data.classes else predicted))):
        new.notes.append(f"The formula is undefined on {count(undefined, 'row')}, whose prediction is left empty.")
    return {"prediction": predicted, **columns, "outside": outside}, new


def _with_band(
    result: Analysis, search: SymbolicReport, source: Any, reading: ReadingSettings | None, welcome: Collection[str]
) -> tuple[NewRows, Arrays]:
    """The inputs that are `welcome` are read if they are there."""
    from varimp_tui.symbolic.ensemble import band

    used = {name for model in (search.chosen, *search.ensemble) for name in model.variables}
    try:
        new = apply_recipe(result.stored.recipe, source, used, reading, welcome)
        low, high = band(search, new.x, result.stored.data.inputs)
    except DataError:
        if isinstance(source, str) and source == "-":  # It cannot be read again.
            raise
        new = apply_recipe(result.stored.recipe, source, search.variables, reading, welcome)
        low = high = np.full(len(new.x), np.nan)
        others = listing(sorted(used.difference(search.variables)))
        new.notes.append(f"There is no band, since the formulas that it comes from also need {others}.")
    return new, {"low": low, "high": high}


def _no_such_model(result: Analysis, model: str | None) -> UsageError:
    report = result.report
    methods = [MODELS[model]] if model else list(MODELS.values())
    lacking = f"{f'Run {report.id}' if report.id else 'This result'} has no {model or 'forest or formula'}"
    if not set(methods) & set(report.settings.get("methods", ())):
        return UsageError(f"{lacking}. Run again with {' or '.join(methods)} among the methods.")
    if report.status == "running":
        return UsageError(f"{lacking} yet. Wait for it with: varimp watch {report.id}")
    other = " To use its formula, pass --model formula." * bool(model == "forest" and report.symbolic)
    return UsageError(f"{lacking} stored.{other} Complete the run with: varimp resume {report.id}")
