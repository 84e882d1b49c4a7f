"""A run's rows with other delays than it found, for a formula that the user has written."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.delay import Delay
from varimp_tui.core.errors import FormulaError
from varimp_tui.core.messages import advice, remedy
from varimp_tui.data.dataset import Dataset
from varimp_tui.data.lags import Lags
from varimp_tui.data.prepare.inverse import whole_column
from varimp_tui.data.prepare.recipe import Prepared


def redelayed(prepared: Prepared, data: Dataset, delays: Mapping[str, Delay]) -> Prepared:
    """`data` is its rows as the models saw them. All stay: one without enough history gets the earliest value."""
    recipe, omitted = prepared.recipe.model_copy(deep=True), prepared.omitted
    if recipe.history is None:
        way_out = advice("If they do, {} and run again.", remedy("ordered", True))
        raise FormulaError("lag needs rows that follow in time, and this run did not take them to." + way_out)
    timeline, changed = recipe.history.timeline, dict[int, Array]()
    lags = Lags(timeline, omitted["times"] if timeline.formats else None, omitted["units"])
    for at, step in enumerate(recipe.inputs):
        if any(delay := delays.get(step.name, step.delay)) or delay != step.delay:
            values = whole_column(data, omitted, at, data.x[:, at])
            values = lags.delayed(step.name, values, delay) if any(delay) else values
            changed |= {at: values} if delay != step.delay else {}
            step.delay = delay
    recipe.history = lags.history(private=bool(timeline.column and timeline.column not in data.names))
    inputs = tuple(replace(each, delay=step.delay) for each, step in zip(data.inputs, recipe.inputs, strict=True))

    def revised(part: Dataset, rows: Array) -> Dataset:
        x = np.array(part.x, order="F")
        for at, values in changed.items():
            x[:, at] = np.nan_to_num(values[rows], nan=recipe.inputs[at].fill)
        return replace(part, x=x, inputs=inputs)

    holdout = prepared.holdout and revised(prepared.holdout, omitted["held"])
    return replace(prepared, data=revised(data, omitted["order"]), recipe=recipe, holdout=holdout)
