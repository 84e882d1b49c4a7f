"""`check`: a run's predictions for new rows that hold the target, beside what it promised."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from varimp_tui.api.decisions import outlook_of
from varimp_tui.api.models import intervals_of
from varimp_tui.api.prediction import outside
from varimp_tui.core.arrays import Array
from varimp_tui.core.errors import DataError, UsageError
from varimp_tui.core.messages import joined, kind_of
from varimp_tui.core.results.decisions import Check, Course, Promise, Shift
from varimp_tui.core.results.effects import LEVEL
from varimp_tui.core.settings.data import ReadingSettings
from varimp_tui.core.text import count
from varimp_tui.data.dataset import Dataset
from varimp_tui.data.names import quoted
from varimp_tui.data.prepare.new_rows import NewRows, with_target
from varimp_tui.decisions.checks import ENOUGH_ROWS, faults_in, shifted_inputs
from varimp_tui.decisions.region import Region, typical
from varimp_tui.pipeline.store import Analysis
from varimp_tui.prediction.models import MODELS, Predictor
from varimp_tui.views.decisions.check import check_sentence
from varimp_tui.views.result.accuracy import drivers_accuracy

# A file that has this share of the run's rows is the same table, with rows added.
_SAME_TABLE = 0.9
_OWN_ROWS = "These are the rows that the run was fitted on, so it looks better than it is. Check it on new ones."


def check(result: Analysis, source: Any, reading: ReadingSettings | None = None) -> tuple[Check, Course | None]:
    """With the errors over time, if the rows have an order."""
    report, data, predictor = result.report, result.stored.data, outlook_of(result).predictor
    held_out = result.stored.arrays(MODELS[predictor.name]).get("held_out")
    promised = {"drivers": drivers_accuracy(report), "forest": report.forest}.get(predictor.name, report.symbolic)
    if held_out is None or promised is None or np.isnan(held_out).all():
        raise UsageError("This run has no held-out errors yet, so there is nothing to check new rows against.")
    new, y = with_target(result.stored.recipe, source, predictor.needed, reading)
    # Rows that `predict` would mark are left out here.
    predicted, notes = predictor.predict(new.x, new.gaps), [note for note in new.notes if kind_of(note) != "outside"]
    rows = _scored_rows(data, predictor, new, y, predicted, bool(result.stored.recipe.where), notes)
    time = next((at for at, each in enumerate(data.inputs) if each.is_time and each.name in new.names), None)
    rows = rows if time is None else rows[np.argsort(new.x[rows, time], kind="stable")]
    is_outside, gaps = outside(result, predictor, new)[rows], None if new.gaps is None else new.gaps[rows]
    fresh, predicted = Dataset(new.x[rows], y[rows], data.inputs, classes=data.classes, gaps=gaps), predicted[rows]
    fresh = replace(fresh, positive=data.positive)
    errors, scores = _errors(fresh, predicted), fresh.response.accuracy(predicted)
    faults = faults_in(data, _errors(data, held_out), errors, data.positive)
    errors, band = errors[:, data.positive] if data.classes else errors, None
    with suppress(UsageError):
        if not data.classes:
            intervals, sway = intervals_of(result, predictor.name, new.names), predictor.sway(fresh.x, gaps, LEVEL)
            band = np.array(intervals.around(predicted, fresh.x, gaps, LEVEL, sway)) - predicted
    shifted = [*shifted_inputs(data, fresh.x, gaps, [at for at, name in enumerate(data.names) if name in new.names])]
    place = Region(data, result.stored.recipe, []).place
    if len(rows) < ENOUGH_ROWS:
        notes.append(f"With only {count(len(rows), 'new row')}, a fault could well be missed.")
    found = Check(
        summary="",
        holds=not any(faults),
        rows=len(rows),
        rmse=scores.rmse,
        r2=scores.r2,
        bias=errors.mean(),
        coverage=math.nan if band is None else np.mean((band[0] <= errors) & (errors <= band[1])),
        accuracy=scores.accuracy,
        promised=Promise(
            rmse=promised.rmse, r2=promised.r2, coverage=math.nan if band is None else LEVEL, accuracy=promised.accuracy
        ),
        shifted=[data.names[at] for at in shifted],
        shifts={
            data.names[at]: Shift(
                before=place(at, typical(data, at)),
                now=place(at, typical(fresh, at)) if gaps is None or gaps[:, at].mean() <= 0.5 else "unknown",
            )
            for at in shifted
        },
        outside=int(is_outside.sum()),
        warnings=notes,
    )
    found.summary = check_sentence(report, found, *faults)
    if _OWN_ROWS in notes:
        found.summary = _OWN_ROWS
    if not data.ordered:
        return found, None
    if time is None:
        return found, Course("row", 1.0 + rows, False, errors, band)
    return found, Course(
        data.names[time], fresh.x[:, time], bool(result.stored.recipe.inputs[time].date_format), errors, band
    )


def _errors(data: Dataset, predicted: Array) -> Array:
    return np.asarray((data.y[:, None] == np.arange(len(data.classes)) if data.classes else data.y) - predicted)


def _scored_rows(
    data: Dataset, predictor: Predictor, new: NewRows, y: Array, predicted: Array, has_filter: bool, notes: list[str]
) -> Array:
    """Those that the run speaks for and has not seen."""
    usable = np.isfinite(y) & np.isfinite(predicted.reshape(len(y), -1)[:, 0]) & ~new.filtered
    both = np.vstack([np.column_stack([x[:, predictor.columns], own]) for x, own in [(data.x, data.y), (new.x, y)]])
    old, codes = np.split(np.unique(np.nan_to_num(both), axis=0, return_inverse=True)[1].ravel(), [data.rows])
    # Each of the run's rows accounts for one that is like it, the first in the file.
    order = np.argsort(codes, kind="stable")
    repeats = np.empty(len(codes), int)
    repeats[order] = np.arange(len(codes)) - np.searchsorted(codes[order], codes[order])
    is_own = repeats < np.bincount(old, minlength=len(both))[codes]
    is_same_order = (
        len(np.unique(old)) > data.rows / 2 or np.mean(codes[: data.rows] == old[: len(codes)]) > _SAME_TABLE
    )
    is_old = np.zeros(len(y), bool)
    if is_own.sum() >= _SAME_TABLE * data.rows and is_same_order:
        if (usable & ~is_own).any():
            # Among the run's own rows lie those that it could not use.
            is_old = is_own | (~usable & (np.arange(len(y)) < np.flatnonzero(is_own)[-1]))
            usable &= ~is_own
            notes.append(f"Left out the {count(int(is_old.sum()), 'row')} that the run has already seen.")
        else:
            notes.append(_OWN_ROWS)
    if unknown := int((np.isnan(y) & ~is_old).sum()):
        notes.append(f"Left out {count(unknown, 'row')} whose {quoted(data.target)} is missing or new to the run.")
    if filtered := int((new.filtered & ~np.isnan(y) & ~is_old).sum()):
        causes = ["outside the run's filter"] * has_filter
        causes += ["without enough earlier rows for a delay"] * (data.ordered or not has_filter)
        notes.append(f"Left out {count(filtered, 'row')} {' or '.join(causes)}.")
    if not usable.any():
        raise DataError(joined(["No row can be checked.", *notes]))
    return np.flatnonzero(usable)
