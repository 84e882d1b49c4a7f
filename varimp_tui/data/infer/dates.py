"""Dates and times of day: recognising them, and turning them into numbers when they are wanted as inputs."""

import numpy as np
import polars as pl

from varimp_tui.core.arrays import Array
from varimp_tui.core.errors import DataError
from varimp_tui.core.settings.data import is_time_of_day
from varimp_tui.data.names import quoted

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = (
    rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d|\d{{4}})|(19|20)\d\d-(0\d|1[012])"
    rf"|(\d\d?[- ])?{_MONTH}[- ]\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}}"
)
_TIME = r"\d\d?:\d\d(:\d\d([.,]\d+)?)? ?([ap]m)? ?(z|utc|[-+]\d\d(:?\d\d)?)?"
_DATE = rf"(?i)^(({_DAY})(,?[ t]{_TIME})?|{_TIME})$"

_NUMERIC_DAYS = [order.replace("/", mark) for mark in "/.-" for order in ("%d/%m/%y", "%m/%d/%y")]
# Two-digit years come first: %Y would take 24 for the year 24.
_DAY_FORMATS = [
    *_NUMERIC_DAYS,
    *(day.replace("%y", "%Y") for day in _NUMERIC_DAYS),
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y-%m", "%d-%b-%y", "%d-%b-%Y", "%d %B %Y", "%B %d, %Y", "%B %Y"),
]
_TIME_FORMATS = ["%H:%M:%S%.f", "%H:%M", "%I:%M %p", "%I:%M:%S %p", "%H:%M:%S%.f%#z"]
_FORMATS = [
    *_TIME_FORMATS[:-1],
    *_DAY_FORMATS,
    *(f"%Y-%m-%dT{time}" for time in _TIME_FORMATS),
    *(f"{day} {time}" for day in _DAY_FORMATS for time in _TIME_FORMATS),
    "%H.%M.%S",
    "%Y%m%d",
]
_MONTHS, _CLEARLY = 12, 5


def looks_like_dates(text: pl.Series, form: str | None = None) -> bool:
    """Whether nearly all the first cells of `text`, which has no nulls, are dates or times."""
    head = text.head(200)
    dates = max(head.str.contains(_DATE).sum(), _parse(head, form).count() if form else 0)
    return dates >= 0.9 * len(head) > 0


def find_format(name: str, text: pl.Series, preferred: str | None = None) -> str:
    """The format that reads every cell. Raises if there is none, or if day and month could be either way round."""
    cells = text.drop_nulls().unique(maintain_order=True)
    if preferred and _reads(cells, preferred):
        return preferred
    if not len(cells):
        return _FORMATS[0]
    found = next((form for form in _FORMATS if _reads(cells.head(1), form) and _reads(cells, form)), None)
    if found is None:
        closest = preferred or max(_FORMATS, key=lambda form: _parse(cells.head(200), form).count())
        odd = cells.filter(_parse(cells, closest).is_null())[0]
        raise DataError(
            f"{quoted(name)} holds {quoted(odd)}, which cannot be read as a date like the rest. "
            "Give the format, as in --date-format %d/%m/%Y, or pass the cell to --na."
        )
    swapped = "%m" + found[2:].replace("%m", "%d")
    if found.startswith("%d") and "%m" in found and _reads(cells, swapped):
        differing = cells.filter(_parse(cells, found) != _parse(cells, swapped))
        if len(differing) and len(cells) > _MONTHS:
            # Read the wrong way round, a log leaps by a month every night, or by a year after twelve days.
            one, other = (_unevenness(_parse(cells, form)) for form in (found, swapped))
            if max(one, other) > _CLEARLY * min(one, other):
                return found if one < other else swapped
        if len(differing):
            raise DataError(
                f"{quoted(name)} holds dates such as {quoted(differing[0])}, where the day or the month could "
                f'come first. Pass --date-format "{found}" or --date-format "{swapped}".'
            )
    return found


def date_numbers(text: pl.Series, form: str) -> Array:
    """Days since 1970, or hours since midnight for a time of day; NaN where missing."""
    ticks = _parse(text, form).to_physical().cast(pl.Float64).to_numpy()
    return ticks / (3600e9 if is_time_of_day(form) else 86400e6)


def days_of(typed: str) -> float:
    """A date or time that the user wrote in a condition."""
    text = pl.Series([typed.strip()])
    return float(date_numbers(text, find_format("The condition", text))[0])


def date_text(numbers: pl.Series, form: str) -> pl.Series:
    """What `date_numbers` made, as ISO 8601 dates or times, to the millisecond."""
    if is_time_of_day(form):
        return ((numbers * 3600e3).round().cast(pl.Int64) * 10**6).cast(pl.Time).dt.to_string("%H:%M:%S%.f")
    moments = (numbers * 86400e3).round().cast(pl.Int64).cast(pl.Datetime("ms"))
    return moments.dt.to_string("%Y-%m-%d" if (numbers % 1 == 0).all() else "%Y-%m-%d %H:%M:%S%.f")


def _unevenness(moments: pl.Series) -> float:
    """The longest gap between them over the median one."""
    gaps = np.diff(np.unique(moments.to_physical().to_numpy()))
    return float(gaps.max() / np.median(gaps)) if len(gaps) else 1.0


def _reads(cells: pl.Series, form: str) -> bool:
    return not _parse(cells, form).has_nulls()


def _parse(text: pl.Series, form: str) -> pl.Series:
    try:
        if is_time_of_day(form):
            return text.str.to_time(form, strict=False)
        return text.str.to_datetime(form, time_unit="us", strict=False)
    except pl.exceptions.PolarsError:
        raise DataError(f"--date-format: {quoted(form)} is not a date format. One is %d/%m/%Y.") from None
