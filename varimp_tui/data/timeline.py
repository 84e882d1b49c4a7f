"""What a run keeps of a log's time, so that new rows can join on. Needs no Polars."""

import re

from varimp_tui.core.results.base import Number, Record
from varimp_tui.core.settings.data import is_time_of_day

_DAYS_IN = {
    "year": 365.25,
    "month": 30.44,
    "week": 7,
    "day": 1,
    "hour": 1 / 24,
    "minute": 1 / 1440,
    "second": 1 / 86_400,
}


class Timeline(Record):
    # The column of time, and perhaps one with the time of day, each with its date format. Empty for the file's order.
    formats: dict[str, str | None] = {}  # noqa: RUF012
    # The columns that name a unit. Each unit has a time of its own.
    units: tuple[str, ...] = ()
    # In days for a date, in hours for a time of day, and otherwise in the column's own numbers.
    step: float = 1.0
    # In steps. A longer one is a stop.
    longest_gap: float = 1.5

    @property
    def column(self) -> str | None:
        return next(iter(self.formats), None)

    @property
    def counts_days(self) -> bool:
        form = next(iter(self.formats.values()), None)
        return form is not None and not is_time_of_day(form)

    @property
    def pace(self) -> tuple[float, str]:
        """A step, as so many of the unit that suits it."""
        if not any(self.formats.values()):
            named = re.search(rf"(?i)(?:^|[\W_])({'|'.join(_DAYS_IN)})s?(?:$|[\W_])", self.column or "")
            return (self.step, named[1].lower()) if named else (1.0, "step")
        days = self.step if self.counts_days else self.step / 24
        unit = next((unit for unit, length in _DAYS_IN.items() if _is_whole(days / length, unit)), "second")
        return round(days / _DAYS_IN[unit]) if _is_whole(days / _DAYS_IN[unit], unit) else days * 86_400, unit


def _is_whole(count: float, unit: str) -> bool:
    """Years and months differ in length."""
    return round(count) > 0 and abs(count - round(count)) < (0.09 if unit == "month" else 0.004)


class History(Record):
    """The last rows of each unit, at least as far back as any delay reaches."""

    timeline: Timeline
    times: list[float] = []  # noqa: RUF012
    units: list[str] = []  # noqa: RUF012
    # Of each thing that is delayed.
    values: dict[str, list[Number]] = {}  # noqa: RUF012
