"""Reading new rows as a run's own were read."""

from collections.abc import Collection
from typing import Any

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.settings.data import ReadingSettings
from varimp_tui.data.filling import fill_gaps
from varimp_tui.data.names import find_column
from varimp_tui.data.reading import read_table
from varimp_tui.data.recipe import Recipe
from varimp_tui.data.table import level_codes


def apply_recipe(recipe: Recipe, source: Any, needed: Collection[str] | None = None) -> tuple[Array, list[str]]:
    """One row of x for each row of `source`, with a column for each of the recipe's inputs, and notes."""
    table = read_table(source, ReadingSettings(na=recipe.reading.get("na", ())))
    x = np.full((table.rows, len(recipe.inputs)), np.nan, order="F")
    for at, step in enumerate(recipe.inputs):
        if needed is None or step.name in needed:
            name = find_column(step.name, table.kinds, table.source)
            x[:, at] = level_codes(table.labels(name), step.levels) if step.levels else table.numbers(name)
        fill_gaps(step, x[:, at], None)
    return x, table.notes
