"""What preparation learned, so that new rows can be read as the run's were. Needs no Polars."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

from varimp_tui.core.arrays import Arrays
from varimp_tui.core.results.base import Record
from varimp_tui.data.dataset import Dataset


class InputRecipe(Record):
    """How one column becomes one input."""

    name: str
    kind: Literal["number", "category", "ordinal"] = "number"
    levels: tuple[str, ...] = ()
    # Set for a date, which enters as days since 1970, or a time of day, which enters as hours.
    date_format: str | None = None
    # What a missing cell becomes; with `levels`, a position in them.
    fill: float = 0.0
    # Under group means, the fill for each of the recipe's `groups`.
    group_fills: tuple[float, ...] = ()


class Recipe(Record):
    target: str
    # If the target is an ordinal of words, its levels from low to high.
    target_levels: tuple[str, ...] = ()
    inputs: tuple[InputRecipe, ...]
    # The reading settings that the user gave.
    reading: dict[str, Any] = {}  # noqa: RUF012
    impute_by: str | None = None
    groups: tuple[str, ...] = ()
    # Every column's name, if the file had no header: new rows are then matched by position.
    positions: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Prepared:
    """What a run starts from."""

    source: str
    data: Dataset
    recipe: Recipe
    notes: list[str]
    # Rows that influenced nothing, filled and coded by the recipe.
    holdout: Dataset | None = None
    # What the table had and `data` does not show. `rows`: the positions of the rows that were dropped or held out.
    # `values`: their inputs and target, with NaN for a gap. `cells`: where `data.x`, column by column, was filled.
    # `levels_N`: the labels of input N that only those rows hold, whose codes follow the input's own.
    omitted: Arrays = field(default_factory=dict)
