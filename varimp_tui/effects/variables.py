"""What is told of each driver: its values, whether it is missing, and a date's cycles."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from varimp_tui.core import calendar
from varimp_tui.core.arrays import Array
from varimp_tui.core.results.effects import Place
from varimp_tui.data.dataset import Dataset

MISSING = "missing"
MOST_LEVELS = 60
_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


@dataclass(frozen=True, eq=False)
class Variable:
    name: str
    # The position of its input.
    column: int
    # For each row; NaN where it has none.
    values: Array
    # With labels, the values are positions in them.
    labels: tuple[str, ...] = ()
    is_category: bool = False
    is_date: bool = False
    # None for the input itself.
    aspect: str | None = None

    @property
    def seen(self) -> Array:
        return ~np.isnan(self.values)

    @property
    def axis(self) -> str:
        return "level" if self.labels else "date" if self.is_date else "number"

    @property
    def typical(self) -> float:
        return float(common_levels(self, 1)[0] if self.is_category else np.nanmedian(self.values))

    def place(self, value: float) -> Place:
        if self.is_date:
            return str(np.datetime64(round(value * 86_400), "s")).removesuffix("T00:00:00")
        return self.labels[round(value)] if self.labels else float(value)


def common_levels(variable: Variable, most: int = MOST_LEVELS) -> Array:
    levels, counts = np.unique(variable.values[variable.seen], return_counts=True)
    return np.sort(levels[np.argsort(-counts, kind="stable")[:most]])


def variables_of(data: Dataset, column: int) -> Iterator[Variable]:
    """The input comes first. Its filled cells are left out, so that only real ones place its curve."""
    source, cells = data.inputs[column], np.array(data.x[:, column])
    gaps = np.zeros(data.rows, bool) if data.gaps is None or data.gaps[:, column].all() else data.gaps[:, column]
    name, values = source.name, np.where(gaps, np.nan, cells)
    yield Variable(name, column, values, source.levels, source.kind == "category", bool(source.cycles))
    if gaps.any():
        yield Variable(name, column, 1.0 * gaps, ("present", MISSING), is_category=True, aspect=MISSING)
    if "season" in source.cycles:
        months = np.minimum(calendar.season(values) // (np.pi / 6), 11)
        yield Variable(name, column, months, _MONTHS, aspect="season")
    if "weekday" in source.cycles:
        yield Variable(name, column, calendar.weekday(values) - 1, _WEEKDAYS, is_category=True, aspect="weekday")
    if "hour" in source.cycles:
        yield Variable(name, column, calendar.hour(values), aspect="hour")
