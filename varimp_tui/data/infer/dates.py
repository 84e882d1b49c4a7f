"""Dates and times of day: recognising them, and turning them into numbers when they are wanted as inputs."""

import re
from collections import defaultdict
from functools import cache

import numpy as np
import polars as pl

from varimp_tui.core.arrays import Array
from varimp_tui.core.errors import DataError
from varimp_tui.core.messages import about, advice, remedy, setting
from varimp_tui.core.settings.data import DateForm, is_time_of_day
from varimp_tui.data.meaning import ZONE_NAME, ZONED
from varimp_tui.data.names import quoted
from varimp_tui.data.table import Table

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = (
    rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d|\d{{4}})|(19|20)\d\d-(0\d|1[012])"
    rf"|(\d\d?[- ])?{_MONTH}[- ]\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}}"
)
_TIME = rf"\d\d?:\d\d(:\d\d([.,]\d+)?)? ?([ap]m)? ?({ZONE_NAME}|(utc|gmt)?[-+]\d\d(:?\d\d)?)?"
_DATE = rf"(?i)^(({_DAY})(,?[ t]{_TIME})?|{_TIME})$"

_NUMERIC_DAYS = [order.replace("/", mark) for mark in "/.-" for order in ("%d/%m/%y", "%m/%d/%y")]
_DAY_FORMATS = [
    *_NUMERIC_DAYS,
    *(day.replace("%y", "%Y") for day in _NUMERIC_DAYS),
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y-%m", "%d-%b-%y", "%d-%b-%Y", "%d %B %Y", "%B %d, %Y", "%B %Y"),
    *("%d %B %y", "%B %d %Y", "%b-%y", "%b-%Y"),
]
_TIME_FORMATS = ["%H:%M", "%H:%M:%S%.f", "%I:%M %p", "%I:%M:%S %p"]
_FORMATS = [
    *_TIME_FORMATS,
    *_DAY_FORMATS,
    *(f"%Y-%m-%dT{time}" for time in _TIME_FORMATS),
    *(f"{day}{mark}{time}" for mark in (" ", ", ") for day in _DAY_FORMATS for time in _TIME_FORMATS),
    "%H.%M.%S",
    "%Y%m%d",
]
_MONTHS, _CLEARLY = 12, 5
# The middle of a column's two-digit years is taken to lie in the hundred years up to this one.
_LATEST_MIDDLE = 2035


def looks_like_dates(text: pl.Series, form: str | None = None) -> bool:
    """Whether nearly all the first cells of `text`, which has no nulls, are dates or times."""
    head = text.head(200)
    if not form and not any(re.search(r"\d[-/.: ]|[- ]\d\d", cell) for cell in head.head(21).to_list()):
        return False
    dates = max(head.str.contains(_DATE).sum(), parsed(_unzoned(head), form).count() if form else 0)
    return dates >= 0.9 * len(head) > 0


def find_format(name: str, text: pl.Series, given: str | None = None, learned: str | None = None) -> str:
    """The format that reads every cell: the user's, a run's or any other. Two-digit years get their century.

    Raises if there is none, or if day and month could be either way round.
    """
    cells, known = text.drop_nulls().unique(maintain_order=True), [DateForm.parse(f) for f in (given, learned) if f]
    patterns = [form.pattern for form in known]
    pattern = next((each for each in patterns if _reads(cells, each)), None) or _guess(name, cells, patterns)
    if not re.search("%[yD]", pattern) or not len(cells):
        return pattern
    first_year = next((form.first_year for form in known if form.first_year), None)
    return str(DateForm(pattern, first_year or _first_year(parsed(cells, pattern).dt.year().to_numpy())))


def format_in(table: Table, name: str, learned: str | None = None) -> str:
    return find_format(name, table.labels(name), table.settings.date_format, learned or table.date_formats.get(name))


def dates_in(table: Table, name: str, learned: str | None = None) -> Array:
    """A column as `date_numbers`. Where a run had times of day, new rows may have durations, which are hours too."""
    if table.meaning(name).holds == "durations" and is_time_of_day(learned or table.date_formats.get(name, "")):
        return table.numbers(name)
    return date_numbers(table.labels(name), format_in(table, name, learned))


def date_numbers(text: pl.Series, form: str) -> Array:
    """Days since 1970, or hours since midnight for a time of day; NaN where missing."""
    ticks = parsed(text, form).to_physical().cast(pl.Float64).to_numpy()
    return ticks / (3600e9 if is_time_of_day(form) else 86400e6)


def days_of(typed: str, learned: str | None = None) -> float:
    """A date or time that the user wrote in a condition, on a column of the `learned` format."""
    text = _unzoned(pl.Series([typed.strip()]))
    return float(date_numbers(text, find_format("The condition", text, learned=learned))[0])


def date_text(numbers: pl.Series, form: str) -> pl.Series:
    """What `date_numbers` made, as ISO 8601 dates or times, to the millisecond."""
    if is_time_of_day(form):
        return ((numbers * 3600e3).round().cast(pl.Int64) * 10**6).cast(pl.Time).dt.to_string("%H:%M:%S%.f")
    moments = (numbers * 86400e3).round().cast(pl.Int64).cast(pl.Datetime("ms"))
    return moments.dt.to_string("%Y-%m-%d" if (numbers % 1 == 0).all() else "%Y-%m-%d %H:%M:%S%.f")


def parsed(text: pl.Series, form: str) -> pl.Series:
    """Null where a cell is not of this format."""
    pattern, first_year = whole = DateForm.parse(form)
    moments = _strictly(text, pattern)
    for shorter in whole.shorter:
        if moments.count() < text.count():
            moments = moments.fill_null(_strictly(text, shorter))
    if first_year is None or is_time_of_day(pattern) or "%Y" in pattern:
        return moments
    years = moments.dt.year()
    return moments.dt.offset_by((first_year + (years - first_year) % 100 - years).cast(pl.String) + "y")


def _guess(name: str, cells: pl.Series, known: list[str]) -> str:
    """Where day and month could be either way round, they are as in the `known` patterns, if those tell."""
    if not len(cells):
        return _FORMATS[0]
    found = next((form for form in _formats_like(cells[0]) if _reads(cells, form)), None)
    if found is None:
        closest = (
            known[0]
            if known
            else max(
                _formats_like(cells[len(cells) // 2]) or _FORMATS,
                key=lambda form: parsed(cells.head(200), form).count(),
            )
        )
        odd = cells.filter(parsed(cells, closest).is_null())[0]
        raise DataError(
            f"{quoted(name)} holds {quoted(odd)}, which cannot be read as a date like the rest."
            + advice("If it stands for a missing date, {}.", remedy("na", odd))
            + advice("Otherwise give the format, as in {}.", setting("date_format", "%d/%m/%Y"))
        )
    swapped = "%m" + found[2:].replace("%m", "%d")
    if not (found.startswith("%d") and "%m" in found and _reads(cells, swapped)):
        return found
    if not len(differing := cells.filter(parsed(cells, found) != parsed(cells, swapped))):
        return found
    if order := next((pattern[:2] for pattern in known if re.match("%d.%m|%m.%d", pattern)), None):
        return found if order == "%d" else swapped
    if len(cells) > _MONTHS:
        # Read the wrong way round, a log leaps by a month every night, or by a year after twelve days.
        one, other = (_unevenness(parsed(cells, form)) for form in (found, swapped))
        if max(one, other) > _CLEARLY * min(one, other):
            return found if one < other else swapped
    raise DataError(
        f"{quoted(name)} holds dates such as {quoted(differing[0])}, where the day or the month could come first."
        + advice("If it is the day, {}.", remedy("date_format", found))
        + advice("If it is the month, {}.", remedy("date_format", swapped))
    )


def _formats_like(cell: str) -> list[str]:
    """Those with the same marks, and with the year first if this has it there. Trying all would take long."""
    return _formats_by_marks().get((_marks(cell), bool(re.match(r"[0-9]{4}", cell))), [])


@cache
def _formats_by_marks() -> dict[tuple[str, bool], list[str]]:
    found = defaultdict(list)
    for form in _FORMATS:
        for marks in {*map(_marks, (form, *DateForm(form).shorter))}:
            found[marks, form.startswith("%Y")].append(form)
    return dict(found)


def _marks(text: str) -> str:
    return re.sub("[^-/:]", "", text)


def _first_year(years: Array) -> int:
    """Of the hundred around these, which are kept together: the century turns in the longest gap between them."""
    years = np.unique(years % 100)
    gaps = np.diff(years, prepend=years[-1] - 100)
    middle = int(years[gaps.argmax()] + (100 - gaps.max()) // 2)
    return _LATEST_MIDDLE - (_LATEST_MIDDLE - middle) % 100 - 49


def _unevenness(moments: pl.Series) -> float:
    """The longest gap between them over the median one."""
    gaps = np.diff(np.unique(moments.to_physical().to_numpy()))
    return float(gaps.max() / np.median(gaps)) if len(gaps) else 1.0


def _unzoned(text: pl.Series) -> pl.Series:
    return text.str.replace(ZONED, "${clock}")


def _reads(cells: pl.Series, form: str) -> bool:
    """The first cells nearly always settle it."""
    return not any(parsed(cells.head(size), form).has_nulls() for size in sorted({min(200, len(cells)), len(cells)}))


def _strictly(text: pl.Series, pattern: str) -> pl.Series:
    try:
        if is_time_of_day(pattern):
            return text.str.to_time(pattern, strict=False)
        moments = text.str.to_datetime(pattern, time_unit="us", strict=False)
    except pl.exceptions.PolarsError:
        raise DataError(about("date_format", f"{quoted(pattern)} is not a date format. One is %d/%m/%Y.")) from None
    # Polars takes the 24 of 1/2/24 for the year 24.
    if "%Y" in pattern and (is_early := moments.dt.year() < 100).any():
        return moments.set((is_early & ~text.str.contains(r"\d{4}")).fill_null(False), None)
    return moments
