"""Predictions for new rows from a run's model of the drivers, its forest or its formula."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from varimp_tui.api.arguments import described
from varimp_tui.api.models import forest_of, intervals_of, predictor_of
from varimp_tui.core.arrays import Array, Arrays
from varimp_tui.core.errors import NoIntervalError, UsageError
from varimp_tui.core.messages import about
from varimp_tui.core.resources import free_memory
from varimp_tui.core.responses import Classes
from varimp_tui.core.results.symbolic import SymbolicReport
from varimp_tui.core.settings.data import ReadingSettings
from varimp_tui.core.text import count, listing
from varimp_tui.data.dataset import Dataset
from varimp_tui.data.prepare.new_rows import NewRows, apply_recipe
from varimp_tui.pipeline.delays import for_formulas
from varimp_tui.pipeline.store import Analysis
from varimp_tui.prediction.models import Predictor
from varimp_tui.runs.upgrade import marks_unusual_rows

if TYPE_CHECKING:
    pass

_BYTES_FOR_PAIR = 17


def predict_table(
    result: Analysis,
    source: Any,
    model: str | None = None,
    reading: ReadingSettings | None = None,
    interval: float | None = None,
    doubts: bool = True,
    keep: Sequence[str] = (),
) -> tuple[pl.DataFrame, list[str]]:
    """One row for each row of `source`, with the columns to `keep` first.

    The notes say how it was read and, with `doubts`, what to distrust.
    """
    if interval is not None:
        _check_level(result, interval)
    (predictor, said), found = predictor_of(result, model), result
    if predictor.name == "formula" and (result := for_formulas(found)) is not found:
        predictor = predictor_of(result, "formula")[0]
    data = result.stored.data
    intervals = None if interval is None else intervals_of(result, predictor.name)
    # What a formula's band or an interval's width follows is read if it is there.
    search = result.report.symbolic if predictor.name == "formula" and not data.classes else None
    for_band = {name for each in (search.chosen, *search.ensemble) for name in each.variables} if search else set()
    for_width = {data.inputs[column].name for column in intervals.inputs} if intervals else set()
    new = apply_recipe(
        result.stored.recipe, source, predictor.needed, reading, for_band | for_width | predictor.parts, keep
    )
    columns = {"prediction": predictor.predict(new.x, new.gaps)}
    if search and result is not found:
        columns |= dict.fromkeys(("low", "high"), np.full(len(new.x), np.nan))
        said.append("There is no band, since the formulas that it comes from have other delays.")
    elif search:
        columns |= _band(search, new, for_band, data)
    columns["outside"] = outside(result, predictor, new)
    if undefined := int(np.isnan(columns["prediction"].reshape(len(new.x), -1)[:, :1]).sum()) if len(new.x) else 0:
        said.append(f"The formula is undefined on {count(undefined, 'row')}, whose prediction is left empty.")
    notes = [*new.notes, *said, *outside_notes(columns["outside"])] if doubts else new.notes
    if intervals and interval is not None:
        intervals = intervals if for_width <= new.names else intervals_of(result, predictor.name, new.names)
        sway = predictor.sway(new.x, new.gaps, interval)
        columns["lower"], columns["upper"] = intervals.around(columns["prediction"], new.x, new.gaps, interval, sway)
    columns["outside"] |= new.filtered
    response = data.response
    table = pl.DataFrame(_of_classes(columns, response) if isinstance(response, Classes) else columns, nan_to_null=True)
    for place, (name, column) in enumerate(new.kept.items()):
        while name in table.columns:
            name += "_"
        # A text file's whole numbers arrive as floats.
        is_whole = column.dtype.is_float() and ((column == column.round()) & (column.abs() <= 2**53)).all()
        table.insert_column(place, (column.cast(pl.Int64) if is_whole else column).alias(name))
    return table, notes


def _of_classes(columns: Arrays, response: Classes) -> dict[str, Any]:
    chances = columns["prediction"]
    by_class = {f"p_{label}": chances[:, place] for place, label in enumerate(response.labels)}
    labels = pl.Series(response.likeliest(chances).tolist(), dtype=pl.String)
    return {"prediction": labels, **by_class, "outside": columns["outside"]}


def outside(result: Analysis, predictor: Predictor, new: NewRows) -> Array:
    """A mask of the rows beyond an input's range, with a level that was never seen, or unlike every training row."""
    found = np.asarray(predictor.beyond(new.x).any(axis=1))
    if marks_unusual_rows(result.report):
        found |= new.unseen
        for mixture in predictor.mixtures:
            if all(predictor.data.inputs[part].name in new.names for part in mixture.parts):
                found |= mixture.is_broken_by(new.x) & (new.gaps is None or ~new.gaps[:, mixture.parts].any(axis=1))
        found[~found] = predictor.neighbours.are_unusual(new.x[~found])
    return found


def outside_notes(rows_outside: Array) -> list[str]:
    if not (total := int(rows_outside.sum())):
        return []
    rows = f"{count(total, 'row')} {'lies' if total == 1 else 'lie'}"
    return [f"{rows} outside the training data, where a prediction is less to be trusted."]


def _check_level(result: Analysis, level: float) -> None:
    if isinstance(level, bool) or not isinstance(level, Real) or not 0 < float(level) < 1:
        raise UsageError(
            about("interval", f"{described(level)} will not do. Give the share of rows to cover, such as 0.9.")
        )
    if result.report.data.classes:
        raise NoIntervalError("Classes have no interval. The p_ columns say how sure each prediction is.")


def proximities(result: Analysis, source: Any = None) -> Array:
    """Among the rows of `source`, or the training rows: the share of trees in which two rows share a leaf."""
    forest, data = forest_of(result), result.stored.data
    x, gaps = (data.x, data.gaps) if source is None else apply_recipe(result.stored.recipe, source)[:2]
    if _BYTES_FOR_PAIR * len(x) ** 2 > free_memory():
        raise UsageError(f"The proximities of {count(len(x), 'row')} would not fit in memory. Pass a sample of them.")
    return forest.proximity(x, gaps)


def _band(search: SymbolicReport, new: NewRows, used: set[str], data: Dataset) -> Arrays:
    """Between which the good formulas disagree, if the rows have all that they use."""
    from varimp_tui.symbolic.ensemble import band

    if absent := sorted(used - new.names):
        new.notes.append(f"There is no band, since the formulas that it comes from also need {listing(absent)}.")
    low, high = np.full((2, len(new.x)), np.nan) if absent else band(search, new.x, data.inputs)
    return {"low": low, "high": high}
