"""Predictions for new rows from a run's forest or formula."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from varimp_tui.core.arrays import Array, Arrays
from varimp_tui.core.errors import DataError, UsageError, did_you_mean
from varimp_tui.core.resources import free_memory
from varimp_tui.core.results.symbolic import SymbolicReport
from varimp_tui.core.settings.data import ReadingSettings
from varimp_tui.core.text import count, listing
from varimp_tui.data.prepare.new_rows import apply_recipe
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
        columns, notes = _from_forest(result, source, reading)
    elif model != "forest" and (search := result.report.symbolic):
        columns, notes = _from_formula(result, search, source, reading)
    else:
        raise _no_such_model(result, model)
    if outside := int(columns["outside"].sum()):
        rows = f"{count(outside, 'row')} {'lies' if outside == 1 else 'lie'}"
        notes.append(f"{rows} outside the range of the training data, where a prediction is less to be trusted.")
    return pl.DataFrame(columns, nan_to_null=True), notes


def proximities(result: Analysis, source: Any = None) -> Array:
    """Among the rows of `source`, or the training rows: the share of trees in which two rows share a leaf."""
    forest = forest_of(result)
    x = result.stored.data.x if source is None else apply_recipe(result.stored.recipe, source)[0]
    if _BYTES_FOR_PAIR * len(x) ** 2 > free_memory():
        raise UsageError(f"The proximities of {count(len(x), 'row')} would not fit in memory. Pass a sample of them.")
    return forest.proximity(x)


def forest_of(result: Analysis) -> Forest:
    from varimp_tui.forest.model import Forest

    if not (arrays := result.stored.arrays("forest")):
        raise _no_such_model(result, "forest")
    return Forest.from_arrays(arrays)


def _from_forest(result: Analysis, source: Any, reading: ReadingSettings | None) -> tuple[Arrays, list[str]]:
    forest = forest_of(result)
    x, notes = apply_recipe(result.stored.recipe, source, reading=reading)
    return {"prediction": forest.predict(x), "outside": forest.outside(x)}, notes


def _from_formula(
    result: Analysis, search: SymbolicReport, source: Any, reading: ReadingSettings | None
) -> tuple[Arrays, list[str]]:
    from varimp_tui.expression.evaluation import evaluate
    from varimp_tui.expression.parser import parse
    from varimp_tui.symbolic.ensemble import band

    data = result.stored.data
    used = {name for model in (search.chosen, *search.ensemble) for name in model.variables}
    try:
        x, notes = apply_recipe(result.stored.recipe, source, used, reading)
        low, high = band(search, x, data.inputs)
    except DataError:
        if isinstance(source, str) and source == "-":  # It cannot be read again.
            raise
        x, notes = apply_recipe(result.stored.recipe, source, search.chosen.variables, reading)
        low = high = np.full(len(x), np.nan)
        others = listing(sorted(used.difference(search.chosen.variables)))
        notes.append(f"There is no band, since the formulas that it comes from also need {others}.")
    prediction = evaluate(parse(search.chosen.formula, data.names), x, data.inputs)
    defined = np.isfinite(prediction)
    values = {"prediction": prediction, "low": low, "high": high}
    columns = {name: np.where(defined & np.isfinite(value), value, np.nan) for name, value in values.items()}
    own = [column for column, name in enumerate(data.names) if name in search.chosen.variables]
    seen = data.x[:, own]
    columns["outside"] = ((x[:, own] < seen.min(axis=0)) | (x[:, own] > seen.max(axis=0))).any(axis=1)
    if undefined := int(np.count_nonzero(~defined)):
        notes.append(f"The formula is undefined on {count(undefined, 'row')}, whose prediction is left empty.")
    return columns, notes


def _no_such_model(result: Analysis, model: str | None) -> UsageError:
    report = result.report
    methods = [MODELS[model]] if model else list(MODELS.values())
    lacking = f"{f'Run {report.id}' if report.id else 'This result'} has no {model or 'forest or formula'}"
    if not set(methods) & set(report.settings.get("methods", ())):
        return UsageError(f"{lacking}. Run again with {' or '.join(methods)} among the methods.")
    if report.status == "running":
        return UsageError(f"{lacking} yet. Wait for it with: varimp watch {report.id}")
    return UsageError(f"{lacking} stored. Complete the run with: varimp resume {report.id}")
