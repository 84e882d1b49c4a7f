"""Predictions for new rows from a run's model of the drivers, its forest or its formula."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from varimp_tui.api.arguments import described
from varimp_tui.core.arrays import Array, Arrays
from varimp_tui.core.errors import UsageError, did_you_mean
from varimp_tui.core.resources import free_memory
from varimp_tui.core.responses import Classes
from varimp_tui.core.results.symbolic import SymbolicReport
from varimp_tui.core.settings.data import ReadingSettings
from varimp_tui.core.text import count, listing
from varimp_tui.data.dataset import Dataset
from varimp_tui.data.prepare.new_rows import NewRows, apply_recipe
from varimp_tui.pipeline.delays import for_formulas
from varimp_tui.pipeline.store import Analysis
from varimp_tui.prediction.models import MODELS, Predictor, of_drivers, of_forest, of_formula
from varimp_tui.runs.upgrade import marks_unusual_rows, stored_settings

if TYPE_CHECKING:
    from varimp_tui.forest.model import Forest
    from varimp_tui.prediction.intervals import Intervals

_BYTES_FOR_PAIR = 17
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


def explainable(result: Analysis, model: str | None = None) -> tuple[Predictor, list[str]]:
    """As `predictor_of`, of the models that have contributions."""
    if model == "formula":
        raise UsageError("A formula explains itself: choose drivers or forest, or see it with varimp expr.")
    has_model = model is None and "model" in result.stored.arrays("verdict")
    is_lost = model is None and result.report.conclusion and result.report.conclusion.by_drivers
    return predictor_of(result, model or ("drivers" if has_model or is_lost else "forest"))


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


def intervals_of(result: Analysis, model: str, usable: Collection[str] | None = None) -> Intervals:
    """With a width that may follow the `usable` inputs."""
    from varimp_tui.prediction import intervals

    report, arrays = result.report, result.stored.arrays(MODELS[model])
    if "held_out" not in arrays:
        way = "Wait for it with: varimp watch" if report.status == "running" else "Get them with: varimp resume"
        raise UsageError(f"An interval needs the {model}'s held-out errors, which are not stored. {way} {report.id}")
    return intervals.intervals_of(
        result.stored.data, stored_settings(report.settings), model, arrays, report.symbolic, usable
    )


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


def _band(search: SymbolicReport, new: NewRows, used: set[str], data: Dataset) -> Arrays:
    """Between which the good formulas disagree, if the rows have all that they use."""
    from varimp_tui.symbolic.ensemble import band

    if absent := sorted(used - new.names):
        new.notes.append(f"There is no band, since the formulas that it comes from also need {listing(absent)}.")
    low, high = np.full((2, len(new.x)), np.nan) if absent else band(search, new.x, data.inputs)
    return {"low": low, "high": high}


def _no_such_model(result: Analysis, model: str | None) -> UsageError:
    report = result.report
    methods = [MODELS[model]] if model else ["forest", "symbolic"]
    what = "model of the drivers" if model == "drivers" else model or "forest or formula"
    lacking = f"{f'Run {report.id}' if report.id else 'This result'} has no {what}"
    if model == "drivers" and report.conclusion and not report.conclusion.by_drivers:
        why = "Start a new run to get one." if report.drivers else "The verdict names none."
        return UsageError(f"{lacking}. {why}" + " To use its forest, pass --model forest." * bool(report.forest))
    if not set(methods) & set(report.settings.get("methods", ())):
        return UsageError(f"{lacking}. Run again with {' or '.join(methods)} among the methods.")
    if report.status == "running":
        return UsageError(f"{lacking} yet. Wait for it with: varimp watch {report.id}")
    other = " To use its formula, pass --model formula." * bool(model == "forest" and report.symbolic)
    return UsageError(f"{lacking} stored.{other} Complete the run with: varimp resume {report.id}")
