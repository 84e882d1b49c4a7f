"""Why the forest predicts what it does for a row."""

from __future__ import annotations

from typing import Any

import polars as pl

from varimp_tui.api.prediction import forest_of, outside_notes
from varimp_tui.core.settings.data import ReadingSettings
from varimp_tui.data.names import find_class, quoted
from varimp_tui.data.prepare.new_rows import apply_recipe
from varimp_tui.effects.contributions import Explainer
from varimp_tui.pipeline.store import Analysis


def explain_table(
    result: Analysis, source: Any, label: str | None = None, reading: ReadingSettings | None = None
) -> tuple[pl.DataFrame, list[str]]:
    """For each row of `source`, the baseline and each input's contribution; and notes."""
    forest, data = forest_of(result), result.stored.data
    place = (
        data.positive if label is None else data.classes.index(find_class(label, data.classes, data.target, "--class"))
    )
    new = apply_recipe(result.stored.recipe, source, reading=reading)
    explainer, notes = Explainer(forest, data, place), [*new.notes, *outside_notes(forest.outside(new.x))]
    if len(data.classes) > 2 and label is None:
        notes.append(f"Each row sums to the probability of {quoted(data.classes[place])}. --class chooses another.")
    first = "baseline"
    while first in data.names:
        first += "_"
    if first != "baseline":
        notes.append(f'An input is named "baseline", so the baseline is in the column "{first}".')
    table = pl.DataFrame(explainer.contributions(new.x, new.gaps), schema=data.names, orient="row")
    return table.insert_column(0, pl.Series(first, [explainer.baseline] * len(table), pl.Float64)), notes
