"""The one step that gives each type of cell its meaning, whether it comes typed or spelt out as text.

A zoned time is what its own clock showed, a duration is hours, a Boolean is 0 or 1, and a single-precision float is the
shortest decimal that stands for it.
"""

import re

import numpy as np
import polars as pl

from varimp_tui.core.arrays import Array
from varimp_tui.data.infer.dates import find_format, parsed
from varimp_tui.data.meaning import DURATION_PARTS, DURATIONS, ZONE_NAME, ZONED, Meaning
from varimp_tui.data.read.cells import trimmed

BOOLEANS = ("false", "true")
_TRUTHS = (*BOOLEANS, "0", "1", "0.0", "1.0")
# Past this, a float no longer tells whole numbers apart.
_EXACT = 2**53
_HEAD, _CACHED = 200, 1 << 14
_A_CLOCK = re.compile(r"\d(:\d| ?[a-zA-Z])")
_ANY_DURATION = re.sub(r"\?P<\w+>", "?:", "|".join(DURATIONS))
# What no time of day and no plain number has: a sign, a 24th hour, days, seconds' fractions alone, or two units.
_ONLY_OF_DURATIONS = r"^-.*:|^0*(2[4-9]|[3-9]\d|[1-9]\d\d+):|[dys,] \+?\d+:|^\d+:\d\d[.,]|^-?P.*T\d|[dhmn] ?\d+ ?[hms]"
# For each sign and exponent of a float32, the decimals that it takes to tell it from the next. Between these sizes the
# power of ten for that is exact.
_SMALL, _LARGE = 1e-14, 2.0**23
_DIGITS = -np.floor((np.arange(512) % 256 - 150) * np.log10(2))
_TENTHS = 10.0 ** np.clip(_DIGITS - 1, 0, 22)


def numbers_or_text(column: pl.Series, meaning: Meaning, counted_in: float) -> pl.Series:
    """A column of any type. Dates become ISO 8601. Its source counts durations in so many seconds."""
    kind = column.dtype
    if kind == pl.String or kind == pl.Float64:
        return column
    if isinstance(kind, pl.Duration):
        return _in_unit(column.dt.total_seconds(fractional=True), meaning.seconds or counted_in)
    if isinstance(kind, pl.Datetime):
        if kind.time_zone:
            column = (column if meaning.is_local else column.dt.convert_time_zone("UTC")).dt.replace_time_zone(None)
        return _moments_text(column)
    if kind in (pl.Float32, pl.Float16) and meaning.is_shortest:
        return _shortest(column)
    if kind.is_integer() and column.count() and max(-int(column.min()), int(column.max())) >= _EXACT:  # type: ignore[arg-type]
        return column
    if kind.is_numeric() or kind == pl.Boolean:
        return column.cast(pl.Float64)
    if kind == pl.Time:
        return column.dt.to_string("%H:%M:%S%.f")
    return column.cast(pl.String) if kind == pl.Date else trimmed(column.cast(pl.String))


def as_booleans(text: pl.Series) -> pl.Series:
    """0 or 1, and null for any other cell."""
    return text.str.to_lowercase().replace_strict(BOOLEANS, (0.0, 1.0), default=None, return_dtype=pl.Float64)


def are_booleans(known: pl.Series) -> bool:
    """Some may be written as 0 and 1, as where the rows of two sources were joined."""
    if known[0].lower() not in _TRUTHS:
        return False
    words = known.unique().str.to_lowercase()
    return words.is_in(BOOLEANS).any() and words.is_in(_TRUTHS).all()


def as_durations(text: pl.Series, meaning: Meaning) -> pl.Series:
    """In the meaning's unit, and null for any other cell."""
    text, seconds = _on_24_hours(text), pl.repeat(None, len(text), dtype=pl.Float64, eager=True)
    for pattern in DURATIONS:
        if seconds.count() == text.count():
            break
        parts = text.str.extract_groups(pattern).struct.unnest()
        terms = [
            pl.col(part).str.replace(",", ".", literal=True).cast(pl.Float64, strict=False) * length
            for part, length in DURATION_PARTS.items()
            if part in parts.columns
        ]
        total = pl.sum_horizontal(terms) * pl.when(pl.col("sign").is_null()).then(1).otherwise(-1)
        seconds = seconds.fill_null(parts.select(pl.when(pl.coalesce(terms).is_not_null()).then(total)).to_series())
    return _in_unit(seconds, meaning.seconds or 1.0).alias("")


def are_durations(known: pl.Series) -> bool:
    """As against times of day, and ratios such as 70:30. A few stray words may be among them."""
    if not any(map(_A_CLOCK.search, known.head(_HEAD // 10 + 1).to_list())):
        return False
    head = _on_24_hours(known.head(_HEAD))
    if head.str.contains(_ANY_DURATION).sum() < 0.9 * len(head) or not known.str.contains(_ONLY_OF_DURATIONS).any():
        return False
    parts = head.str.extract_groups(r"^([0-9]{1,3}):([0-9]{2})$").struct.unnest().cast(pl.Int64)
    are_ratios = (parts.sum_horizontal() == 100).all()
    return (
        not are_ratios
        and _on_24_hours(known.filter(known.str.contains(":", literal=True))).str.contains(_ANY_DURATION).all()
    )


def on_their_clock(name: str, text: pl.Series, meaning: Meaning, form: str | None) -> pl.Series:
    """Dates without their zones. `form` is how they are likely to be written."""
    if not text.str.contains(rf"(?i)(:\d\d|T\d{{4}}).*([-+]\d\d|{ZONE_NAME})").any():
        return text
    parts = text.str.extract_groups(ZONED).struct.unnest()
    clocks = parts["clock"].fill_null(text).alias("")
    if meaning.is_local:
        return clocks
    minutes = (parts["h"].cast(pl.Int64) * 60 + parts["m"].cast(pl.Int64).fill_null(0)).fill_null(0)
    ahead = minutes * (1 - 2 * (parts["sign"] == "-").fill_null(False).cast(pl.Int64)) * 60_000_000
    return _moments_text(parsed(clocks, find_format(name, clocks, form)) - ahead.cast(pl.Duration("us")))


def _on_24_hours(text: pl.Series) -> pl.Series:
    """A spreadsheet may save the durations of less than a day as 5:17:00 AM."""
    if not text.str.ends_with("M").any():
        return text
    return text.str.to_time("%I:%M:%S %p", strict=False).dt.to_string("%H:%M:%S").fill_null(text)


def _in_unit(seconds: pl.Series, unit: float) -> pl.Series:
    """To the microsecond, which every source keeps, so that all give the very same float."""
    return pl.Series(np.round(seconds.to_numpy(), 6) / unit, nan_to_null=True)


def _moments_text(moments: pl.Series) -> pl.Series:
    if (moments.dt.time().to_physical() == 0).all():
        return moments.dt.date().cast(pl.String)
    return moments.cast(pl.Datetime("us")).cast(pl.String).str.strip_suffix(".000000")


def _shortest(column: pl.Series) -> pl.Series:
    narrow = column.to_numpy()
    if column.dtype == pl.Float16:
        distinct, places = np.unique(narrow.astype(np.float16), return_inverse=True)
        return pl.Series(distinct.astype(str).astype(float)[places], nan_to_null=True)
    wide, is_left = np.empty(len(narrow)), np.empty(len(narrow), bool)
    with np.errstate(all="ignore"):
        for start in range(0, len(narrow), _CACHED):
            part = slice(start, start + _CACHED)
            _round(narrow[part], wide[part])
            sizes = np.abs(narrow[part])
            is_left[part] = (sizes >= _LARGE) | ((sizes < _SMALL) & (sizes > 0))
    if len(rest := np.flatnonzero(is_left)):
        wide[rest] = column.gather(rest).cast(pl.String).cast(pl.Float64).to_numpy()
    return pl.Series(wide, nan_to_null=column.has_nulls())


def _round(narrow: Array, wide: Array) -> None:
    """Several times as fast as printing them, which is left for the few that this does not suit.

    Between a float's neighbours lies at most one decimal of the coarser step, and at least one of the finer.
    """
    exponents, wide[:] = (narrow.view(np.uint32) >> 23).astype(np.intp), narrow
    tenths = _TENTHS.take(exponents)
    coarse = wide * tenths
    np.divide(np.rint(coarse, out=coarse), tenths, out=coarse)
    tenths *= 1 + 9 * (coarse.astype(np.float32) != narrow).view(np.int8)
    wide *= tenths
    np.divide(np.rint(wide, out=wide), tenths, out=wide)
