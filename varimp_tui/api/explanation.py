"""Why a model predicts what it does for a row."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import polars as pl

from varimp_tui.api.models import explainable
from varimp_tui.api.prediction import outside, outside_notes
from varimp_tui.core.messages import advice, remedy
from varimp_tui.core.resources import granted_cpus
from varimp_tui.core.settings.data import ReadingSettings
from varimp_tui.data.names import find_class, quoted
from varimp_tui.data.prepare.new_rows import apply_recipe
from varimp_tui.pipeline.store import Analysis

# About a second's work. All inputs of a whole forest take far longer than a few drivers.
_ROWS_IN_PART = {"drivers": 2500, "forest": 64}


def explain_table(
    result: Analysis,
    source: Any,
    label: str | None = None,
    reading: ReadingSettings | None = None,
    model: str | None = None,
    on_progress: Callable[[int, int], None] = lambda done, rows: None,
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
    found, size = np.empty((len(new.x), len(predictor.needed))), _ROWS_IN_PART[predictor.name]

    def explain(start: int) -> int:
        rows = slice(start, start + size)
        with np.errstate(all="ignore"):
            found[rows] = explainer.contributions(new.x[rows], None if new.gaps is None else new.gaps[rows])
        return min(start + size, len(found))

    # The kernels let go of the GIL.
    with ThreadPoolExecutor(granted_cpus()) as threads:
        try:
            for done in threads.map(explain, range(0, len(found), size)):
                on_progress(done, len(found))
        finally:
            threads.shutdown(cancel_futures=True)
    table = pl.DataFrame(found, schema=predictor.needed, orient="row")
    if predictor.name == "drivers":
        table = table[[*result.report.drivers, *result.report.adjusted]]
    return table.insert_column(0, pl.Series(first, [explainer.baseline] * len(table), pl.Float64)), notes
