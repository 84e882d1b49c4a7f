"""The files of Stata, SPSS, SAS and R, with their value labels and codes for missing."""

import io
import re
import warnings
from datetime import date
from importlib.util import find_spec
from typing import Any

import polars as pl

from varimp_tui.core.errors import DataError, UsageError
from varimp_tui.core.messages import advice, setting
from varimp_tui.core.settings.data import ReadingSettings
from varimp_tui.core.text import first_line
from varimp_tui.data.read.cells import Cells
from varimp_tui.data.read.described import Described, cells_of, clock_or_duration, duration
from varimp_tui.data.read.file import OpenFile
from varimp_tui.data.read.precedent import Precedent

# How each kind of file starts: its program, and the function that reads it.
_STARTS = {
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\0": ("Stata", "read_dta"),
    rb"\$FL[23]@\(#\)": ("SPSS", "read_sav"),
    rb"\0{12}\xc2\xea\x81\x60": ("SAS", "read_sas7bdat"),
    rb"HEADER RECORD\*{7}LIB": ("SAS", "read_xport"),
    rb"RD[XA][23]\n[XA]\n": ("R", "read_rda"),
    rb"X\n\0\0\0[\x02\x03]": ("R", "read_rds"),
}
# The months in each of Stata's periods, which count from the start of 1960. Its year has 52 weeks.
_STATA_MONTHS = {"m": 1, "q": 3, "h": 6}
# The formats of months, quarters and weeks that the library leaves as numbers, with day 0 and what is counted in a day.
_PERIODS = {
    "MOYR|QYR|WKYR": (date(1582, 10, 14), 86400),
    "MONYY|MMYY|YYMM|YYMON|YYQ": (date(1960, 1, 1), 1),
}


def statistical_format(file: OpenFile) -> tuple[str, str] | None:
    return next((form for start, form in _STARTS.items() if re.match(start, file.start)), None)


def read_statistical(file: OpenFile, form: tuple[str, str], settings: ReadingSettings, precedent: Precedent) -> Cells:
    program, function = form
    if not find_spec("rdata" if program == "R" else "pyreadstat"):
        raise DataError(
            f'it is a file of {program}, which needs an extra. Install it with: pip install "varimp-tui[stats]"'
        )
    content, encoding = file.whole(), settings.encoding or precedent.flags.encoding
    try:
        with warnings.catch_warnings(action="ignore"):
            if program != "R":
                return _read_labelled(content, function, encoding, file)
            from varimp_tui.data.read.r_data import read_r

            return read_r(content, function == "read_rds", encoding, settings.sheet, precedent)
    except (DataError, UsageError, MemoryError):
        raise
    except Exception as error:  # Each of these parsers has its own ways to fail.
        cause = first_line(error)
        is_of_text = isinstance(error, UnicodeError) or re.search("(?i)encod|character set|byte sequence", cause)
        encoding = advice("Name its encoding in {}.", setting("encoding"))
        way_out = encoding if is_of_text else advice("If it is whole, save it as CSV or Parquet.")
        raise DataError(f"it starts as a file of {program} does, but cannot be read: {cause}." + way_out) from None


def _read_labelled(content: bytes, function: str, encoding: str | None, file: OpenFile) -> Cells:
    """The library leaves out the values that the file declares missing."""
    import pyreadstat

    def read(**options: Any) -> Any:
        return getattr(pyreadstat, function)(io.BytesIO(content), output_format="polars", encoding=encoding, **options)

    _, about = read(metadataonly=True)
    file.allowance.check(about.number_rows or 0, about.number_columns)
    frame, about = read()
    # Of these it keeps only the time of day. Stata's are moments, and have no more.
    clocks = [column.name for column in frame if column.dtype == pl.Time and function != "read_dta"]
    seconds = {each.name: each for each in read(usecols=clocks, disable_datetime_conversion=True)[0]} if clocks else {}

    def described(column: pl.Series) -> Described:
        name, form = column.name, about.original_variable_types.get(column.name) or ""
        if name in seconds:
            return Described((duration if form.startswith("DTIME") else clock_or_duration)(seconds[name]))
        if form.startswith(("DTIME", "MTIME")) and column.dtype.is_numeric():
            return Described(duration(column))
        if (period := re.match(r"%-?t([mqhw])", form)) and column.dtype.is_numeric():
            return Described(_stata_dates(column, period[1]), codes=column)
        for formats, (origin, day) in _PERIODS.items():
            if re.match(formats, form) and column.dtype.is_numeric():
                days = (column // day + (origin - date(1970, 1, 1)).days).cast(pl.Int32, strict=False)
                return Described(days.cast(pl.Date), codes=column)
        if about.readstat_variable_types.get(name) == "float" and column.dtype == pl.Float64:
            column = column.cast(pl.Float32)
        return Described(
            column, about.variable_value_labels.get(name, {}), about.variable_measure.get(name) == "ordinal"
        )

    return cells_of([(column.name, described(column)) for column in frame])


def _stata_dates(periods: pl.Series, kind: str) -> pl.Series:
    """Each as its first day."""
    counts = pl.lit(periods.floor().cast(pl.Int64))
    if kind == "w":
        return pl.select(pl.date(1960 + counts // 52, 1, 1) + pl.duration(weeks=counts % 52)).to_series()
    months = counts * _STATA_MONTHS[kind]
    return pl.select(pl.date(1960 + months // 12, months % 12 + 1, 1)).to_series()
