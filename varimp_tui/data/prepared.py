"""The end of the trip from a file: what a run starts from. Needs no Polars."""

from __future__ import annotations

from dataclasses import dataclass, field

from varimp_tui.core.arrays import Array, Arrays
from varimp_tui.data.dataset import Dataset
from varimp_tui.data.recipe import Recipe


@dataclass(frozen=True, eq=False)
class Prepared:
    source: str
    data: Dataset
    recipe: Recipe
    notes: list[str]
    # Rows that influenced nothing, filled and coded by the recipe.
    holdout: Dataset | None = None
    # Under proximity imputation, a rows × inputs mask of the cells of `data.x` that hold a first guess.
    missing: Array | None = None
    # What the table had and `data` does not show. `rows`: the positions of the rows that were dropped or held out.
    # `values`: their inputs and target, with NaN for a gap. `cells`: where `data.x`, column by column, was filled.
    # `levels_N`: the labels of input N that only those rows hold, whose codes follow the input's own.
    omitted: Arrays = field(default_factory=dict)
