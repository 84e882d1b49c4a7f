"""Why a model predicts what it does for a row."""

from __future__ import annotations

from typing import Any

import polars as pl

from varimp_tui.api.models import explainable
from varimp_tui.api.prediction import outside, outside_notes
from varimp_tui.core.messages import advice, remedy
from varimp_tui.core.settings.data import ReadingSettings
from varimp_tui.data.names import find_class, quoted
from varimp_tui.data.prepare.new_rows import apply_recipe
from varimp_tui.pipeline.store import Analysis


def explain_table(
    result: Analysis,
    source: Any,
    label: str | None = None,
    reading: ReadingSettings | None = None,
    model: str | None = None,
) -> tuple[pl.DataFrame, list[str]]:
    """For each row of `source`, the baseline and the contribution of each input of the model; and notes."""
    predictor, data = explainable(result, model)[0], result.stored.data
    assert predictor.explainer is not None
    place = (
        data.positive if label is None else data.classes.index(find_class(label, data.classes, data.target, "label"))
    )
    new = apply_recipe(result.stored.recipe, source, predictor.needed, reading, predictor.parts)
    explainer, notes = predictor.explainer(place), [*new.notes, *outside_notes(outside(result, predictor, new))]
    if len(data.classes) > 2 and label is None:
        other = advice("For another class, {}.", remedy("label", example="LABEL"))
        notes.append(f"Each row sums to the probability of {quoted(data.classes[place])}." + other)
    first = "baseline"
    while first in predictor.needed:
        first += "_"
    if first != "baseline":
        notes.append(f'An input is named "baseline", so the baseline is in the column "{first}".')
    table = pl.DataFrame(explainer.contributions(new.x, new.gaps), schema=predictor.needed, orient="row")
    if predictor.name == "drivers":
        table = table[[*result.report.drivers, *result.report.adjusted]]
    return table.insert_column(0, pl.Series(first, [explainer.baseline] * len(table), pl.Float64)), notes
