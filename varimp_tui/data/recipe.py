"""What preparation learned, so that new rows can be read as the run's were. Stored with the run as JSON."""

from __future__ import annotations

from typing import Any, Literal

from varimp_tui.core.results.base import Record


def is_time_of_day(date_format: str) -> bool:
    return date_format.startswith(("%H", "%I", "%T", "%R")) and "%y" not in date_format.lower()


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
