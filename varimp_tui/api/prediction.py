"""Predictions for new rows from a run's forest or formula."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from varimp_tui.core.arrays import Array, Arrays
from varimp_tui.core.errors import DataError, UsageError, did_you_mean
from varimp_tui.core.resources import free_memory
from varimp_tui.core.responses import Classes
from varimp_tui.core.results.symbolic import SymbolicReport
from varimp_tui.core.settings.data import ReadingSettings
from varimp_tui.core.text import count, listing
from varimp_tui.data.prepare.new_rows import NewRows, apply_recipe
from varimp_tui.pipeline.store import Analysis

if TYPE_CHECKING:
    from varimp_tui.forest.model import Forest

# Each model, and the method that makes it.
MODELS = {"forest": "forest", "formula": "symbolic"}
_BYTES_FOR_PAIR = 17


def predict_table(
    result: Analysis, source: Any, model: str | None = None, reading: ReadingSettings | None = None
) -> tuple[pl.DataFrame, list[str]]:
    """One row for each row of `source`, and notes on what to distrust."""
    if model is not None and model not in MODELS:
        raise UsageError(f'There is no model "{model}": choose forest or formula.{did_you_mean(model, MODELS)}')
    if model != "formula" and result.stored.arrays("forest"):
        columns, new = _from_forest(result, source, reading)
    elif model != "forest" and (search := result.report.symbolic):
        columns, new = _from_formula(result, search, source, reading)
    else:
        raise _no_such_model(result, model)
    notes = new.notes
    if outside := int(columns["outside"].sum()):
        rows = f"{count(outside, 'row')} {'lies' if outside == 1 else 'lie'}"
        notes.append(f"{rows} outside the range of the training data, where a prediction is less to be trusted.")
    columns["outside"] |= new.filtered
    if not isinstance(response := result.stored.data.response, Classes):
        return pl.DataFrame(columns, nan_to_null=True), notes
    chances = columns["prediction"]
    labels = pl.Series(response.likeliest(chances).tolist(), dtype=pl.String)
    by_class = {f"p_{label}": chances[:, place] for place, label in enumerate(response.labels)}
    return pl.DataFrame({"prediction": labels, **by_class, "outside": columns["outside"]}, nan_to_null=True), notes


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
    result: Analysis, search: SymbolicReport, source: Any, reading: ReadingSettings | None
) -> tuple[Arrays, NewRows]:
    from varimp_tui.symbolic.ensemble import predictions

    data, needed = result.stored.data, search.variables
    columns: Arrays = {}
    if data.classes:
        new = apply_recipe(result.stored.recipe, source, needed, reading)
    else:
        new, columns = _with_band(result, search, source, reading)
    predicted = predictions(search, new.x, data)
    own = [column for column, name in enumerate(data.names) if name in needed]
    seen, x = data.x[:, own], new.x[:, own]
    outside = ((x < seen.min(axis=0)) | (x > seen.max(axis=0))).any(axis=1)
    if undefined := int(np.count_nonzero(np.isnan(predicted[:, 0] if data.classes else predicted))):
        new.notes.append(f"The formula is undefined on {count(undefined, 'row')}, whose prediction is left empty.")
    return {"prediction": predicted, **columns, "outside": outside}, new


def _with_band(
    result: Analysis, search: SymbolicReport, source: Any, reading: ReadingSettings | None
) -> tuple[NewRows, Arrays]:
    from varimp_tui.symbolic.ensemble import band

    used = {name for model in (search.chosen, *search.ensemble) for name in model.variables}
    try:
        new = apply_recipe(result.stored.recipe, source, used, reading)
        low, high = band(search, new.x, result.stored.data.inputs)
    except DataError:
        if isinstance(source, str) and source == "-":  # It cannot be read again.
            raise
        new = apply_recipe(result.stored.recipe, source, search.variables, reading)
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
    return UsageError(f"{lacking} stored. Complete the run with: varimp resume {report.id}")
