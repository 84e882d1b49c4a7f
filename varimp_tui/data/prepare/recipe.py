"""What preparation learned, so that new rows can be read as the run's were. Needs no Polars."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

from varimp_tui.core.arrays import Arrays
from varimp_tui.core.delay import AT_ONCE, Delay
from varimp_tui.core.results.base import Record
from varimp_tui.core.settings.data import ColumnRule, is_time_of_day
from varimp_tui.data.dataset import Dataset, Input
from varimp_tui.data.timeline import History

# The level of a category's empty cells, where gaps are kept.
BLANK = "(blank)"


class Predictor(Record):
    """An input that helps to impute another; of a category, whether it has the level at this position."""

    name: str
    level: int | None = None


class Imputer(Record):
    """A normal law of an input and its predictors, in this order. A gap gets its mean given those that are known."""

    predictors: tuple[Predictor, ...]
    means: tuple[float, ...]
    deviations: tuple[float, ...]
    correlations: tuple[tuple[float, ...], ...]
    # The range of the input.
    low: float
    high: float


class InputRecipe(Record):
    """How one column becomes one input."""

    name: str
    kind: Literal["number", "category", "ordinal"] = "number"
    levels: tuple[str, ...] = ()
    # Set for a date, which enters as days since 1970, or a time of day, which enters as hours.
    date_format: str | None = None
    cycles: tuple[str, ...] = ()
    # What a missing cell becomes; with `levels`, a position in them.
    fill: float = 0.0
    # Under group means, the fill for each of the recipe's `groups`.
    group_fills: tuple[float, ...] = ()
    # Whether that fill is the level BLANK, which stands for nothing else.
    has_blank: bool = False
    imputer: Imputer | None = None
    # The numbers that stand for a missing cell.
    missing_codes: tuple[float, ...] = ()
    delay: Delay = AT_ONCE

    def as_input(self) -> Input:
        is_date = self.date_format is not None and not is_time_of_day(self.date_format)
        return Input(self.name, self.kind, self.levels, self.cycles, self.delay, is_date=is_date)


class Recipe(Record):
    target: str
    # The target's classes or, if it is an ordinal of words, its levels from low to high.
    target_levels: tuple[str, ...] = ()
    inputs: tuple[InputRecipe, ...]
    # The reading settings that the user gave.
    reading: dict[str, Any] = {}  # noqa: RUF012
    impute_by: str | None = None
    groups: tuple[str, ...] = ()
    # Every column's name, if the file had no header: new rows are then matched by position.
    positions: tuple[str, ...] = ()
    # Whether models that can take a gap are told of it.
    keeps_gaps: bool = False
    # The column of row weights.
    weights: str | None = None
    # The conditions that the run's rows met.
    where: tuple[str, ...] = ()
    # How to read each column that a condition, a derived column or a timeline uses. Derived columns are in `reading`.
    sources: tuple[InputRecipe, ...] = ()
    # The columns in which K and M were multiplied out.
    scaled: tuple[str, ...] = ()
    # As the run's file was found to be written, whether or not the user said so.
    has_decimal_commas: bool = False
    separator: str | None = None
    # Of a log: its time, and what the inputs' delays need of its last rows. The same for `lag` in derived columns.
    history: History | None = None
    lag_history: History | None = None

    @property
    def derived(self) -> dict[str, str]:
        """Each derived column's formula."""
        return dict(map(ColumnRule.parse, self.reading.get("column", ())))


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
    # Of a log, `order` and `held`: the position of each row of `data` and `holdout`. And for every row of the table,
    # `times`, `units` and `undelayed_N`, which is a delayed input N as it was read.
    omitted: Arrays = field(default_factory=dict)
    # What casts doubt on any result from this data.
    warnings: list[str] = field(default_factory=list)
