"""The parts of an exported Python file that read cells. A file gets those that it uses."""

import re

from varimp_tui.data.meaning import DURATION_PARTS, DURATIONS, ZONED

_IMPORTS = {
    "re": "import re",
    "unicodedata": "import unicodedata",
    "suppress": "from contextlib import suppress",
    "timedelta": "from datetime import date, datetime, time, timedelta, timezone",
    "Number": "from numbers import Number",
}
_STYLE = r"(?:(?:\d+|[1-9]\d{{0,2}}(?:[{1} ']\d{{3}})+)(?:[{0}]\d*)?|[{0}]\d+)(?:[eE][-+]?\d+)?"
_CONSTANTS = {
    "SINGLE": ("float16", "float32", "halffloat", "float", "float[pyarrow]"),
    "NUMBER": r"[-+(]? ?(?P<before>[^\d\s.,(<>=~+-]{0,3}) ?-?(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?(?:[eE][-+]?\d+)?) ?"
    r"(?P<after>(?:[^\d\s)][^\s)]{0,8})?)\)?",
    "STYLES": (_STYLE.format(".", ","), _STYLE.format(",", ".")),
    "SCALES": {"k": 1e3, "K": 1e3, "m": 1e6, "M": 1e6, "MM": 1e6, "mn": 1e6, "B": 1e9, "bn": 1e9, "T": 1e12},
    "DURATIONS": DURATIONS,
    "DURATION_PARTS": DURATION_PARTS,
    "ZONED": ZONED,
}
_HELPERS = {
    "by_group": '''
def by_group(columns, name, fills, otherwise):
    """What fills a gap in each row: the value of its group, if the column of groups is given."""
    if name not in columns:
        return otherwise
    return np.array([fills.get(group, otherwise) for group in labels(columns[name], list(fills))], dtype=object)
''',
    "imputed": '''
def imputed(values, predictors, means, deviations, correlations, limits, fill):
    """A gap gets its mean under a normal law of the column and its predictors, given those that are known."""
    means, deviations, correlations = np.array(means), np.array(deviations), np.array(correlations)
    scores = (np.array(np.broadcast_arrays(values, *predictors), dtype=float).T - means) / deviations
    for row in np.flatnonzero(np.isnan(values)):
        known = np.isfinite(scores[row])
        slopes = np.linalg.solve(correlations[known][:, known], correlations[0, known])
        values[row] = np.clip(means[0] + deviations[0] * slopes @ scores[row, known], *limits) if known.any() else fill
    return values
''',
    "lag": '''
def lag(values, steps, weights, times=None, step=1, units=()):
    """The values so many steps earlier, and a weighted mean with those before them.

    It is NaN unless the row's unit has one row at every step since. Without times, the rows are a step apart.
    """
    rows = np.arange(len(values))
    unit = np.unique(["\\t".join(map(str, cells)) for cells in zip(*units)] or rows * 0, return_inverse=True)[1]
    order = np.lexsort((rows if times is None else times, unit))
    gaps = np.ones(len(rows)) if times is None else np.diff(np.asarray(times)[order], prepend=np.nan) / step
    is_first = np.diff(unit[order], prepend=-1) != 0
    is_shared = np.append((gaps[1:] == 0) & ~is_first[1:], False)
    depths = rows - np.maximum.accumulate(rows * (is_first | ~(np.abs(gaps - 1) < 0.15)))
    alone = np.where(is_shared | np.roll(is_shared, 1), np.nan, values[order])
    found = np.roll(np.convolve(alone, weights)[: len(rows)], steps)
    return np.where(depths >= steps + len(weights) - 1, found, np.nan)[np.argsort(order)]
''',
    "numbers": '''
def numbers(values, fill=np.nan, codes=()):
    """The values, with the fill for those that are missing."""
    values = np.asarray(values, dtype=float)
    return np.where(np.isfinite(values) & ~np.isin(values, codes), values, fill).astype(float)
''',
    "cells": '''
def cells(column, shortest=True):
    """A column as a list. A single-precision float is the shortest decimal that stands for it."""
    if str(getattr(column, "dtype", getattr(column, "type", ""))).lower() in SINGLE:
        values = np.asarray(column)
        return (values.astype(str) if shortest else values).astype(float).tolist()
    return column.to_pylist() if hasattr(column, "to_pylist") else list(column)
''',
    "read": '''
def read(column, unread, parse, shortest=True):
    """The cells as floats, with NaN for a gap. The rows of those that cannot be read are added to `unread`."""
    found = [np.nan if gist(cell) in MISSING else parse(cell) for cell in cells(column, shortest)]
    unread.append([value is None for value in found])
    return np.array(found, dtype=float)
''',
    "quantities": '''
def quantities(column, unread, unit="", comma=False, scaled=False, percent=1, seconds=3600, timed=False, shortest=True):
    """Numbers as they are written, beside their unit. Booleans are 0 and 1, and a duration of so many seconds is 1."""
    if str(getattr(column, "dtype", "")) in ("float64", "Float64", "int64"):
        return np.asarray(column, dtype=float)
    texts = (cell.strip() for cell in cells(column) if isinstance(cell, str) and gist(cell) not in MISSING)
    parts = {text: re.fullmatch(NUMBER, " ".join(text.replace("\\u2212", "-").split())) for text in texts}
    digits = [found["digits"] for found in parts.values() if found]
    by_point, by_comma = (sum(bool(re.fullmatch(style, each)) for each in digits) for style in STYLES)
    comma = comma if by_point == by_comma else by_comma > by_point
    timed = timed or all(":" in text for text in parts)

    def parse(cell):
        if isinstance(cell, (timedelta, np.timedelta64, time)):
            return duration(cell, seconds)
        if isinstance(cell, (Number, np.bool_)):
            return float(cell)
        text = str(cell).strip()
        if text.lower() in ("false", "true"):
            return float(text.lower() == "true")
        if text.isascii() and not re.search("[0-9$]", text):
            return np.nan
        found = parts.get(text)
        if timed and duration(text, seconds) is not None:
            return duration(text, seconds)
        if not found or not re.fullmatch(STYLES[comma], found["digits"]):
            return None
        value = float(re.sub("[. ']" if comma else "[, ']", "", found["digits"]).replace(",", "."))
        value *= -1 if re.search(r"^[^\\d]*[-(]", text.replace("\\u2212", "-")) else 1
        beside = found["before"] + found["after"]
        if scaled and found["after"] in SCALES and found["before"] in ("", unit):
            return value * SCALES[found["after"]]
        if beside == "%" and percent != 1:
            return value * percent
        is_doubtful = not beside and value and unit == "%" and any("%" in each for each in parts)
        return value if beside in ("", unit) and not is_doubtful else None

    return read(column, unread, parse, shortest)
''',
    "duration": '''
def duration(cell, seconds):
    """In units of so many seconds; None if it is no duration."""
    if seconds is None:
        return None
    if isinstance(cell, (timedelta, np.timedelta64)):
        second = timedelta(seconds=1) if isinstance(cell, timedelta) else np.timedelta64(1, "s")
        return round(cell / second, 6) / seconds
    # A spreadsheet may save those of less than a day as 5:17:00 AM.
    if clock := re.fullmatch(r"(0?[1-9]|1[012])(:\\d\\d:\\d\\d) ([AP])M", str(cell).strip()):
        cell = f"{int(clock[1]) % 12 + 12 * (clock[3] == 'P')}{clock[2]}"
    for pattern in DURATIONS:
        found = re.match(pattern, str(cell).strip())
        parts = {name: part for name, part in found.groupdict().items() if part} if found else {}
        sign = -1 if parts.pop("sign", "") else 1
        if parts:
            total = sum(float(part.replace(",", ".")) * DURATION_PARTS[name] for name, part in parts.items())
            return round(sign * total, 6) / seconds
    return None
''',
    "moments": '''
def moments(column, unread, forms, first_year=None, local=True):
    """Days since 1970. Text is of these forms or, if some is not, only that of ISO 8601 is read."""

    def by(cell, forms):
        if isinstance(cell, (date, np.datetime64)):
            return cell
        text = re.sub(r"(\\.\\d{6})\\d+", r"\\1", str(cell).strip()).removesuffix(".0")
        zoned, ahead = re.match(ZONED, text), timedelta(0)
        if zoned and zoned["sign"] and not local:
            ahead = int(zoned["sign"] + "1") * timedelta(hours=int(zoned["h"]), minutes=int(zoned["m"] or 0))
        for form in forms:
            with suppress(ValueError, re.error):
                moment = datetime.strptime(zoned["clock"] if zoned else text, form)
                if first_year and "%y" in form:
                    moment = moment.replace(year=first_year + (moment.year - first_year) % 100)
                return moment - ahead
        return None

    def parse(cell):
        moment = by(cell, forms)
        if getattr(moment, "tzinfo", None):
            moment = (moment if local else moment.astimezone(timezone.utc)).replace(tzinfo=None)
        return None if moment is None else np.datetime64(moment, "us").astype(float) / 86400e6

    if any(gist(cell) not in MISSING and by(cell, forms) is None for cell in cells(column)):
        times = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f")
        forms = ["%Y-%m-%d" + clock.replace(" ", mark) for clock in times for mark in " T"]
    return read(column, unread, parse)
''',
    "hours": '''
def hours(column, unread, forms, wraps=False):
    """Times of day as hours since midnight. A duration will do too."""

    def parse(cell):
        for form in forms:
            with suppress(ValueError, re.error):
                return duration(datetime.strptime(str(cell).strip(), form).time(), 3600)
        found = duration(cell, 3600)
        return found % 24 if found and wraps else found

    return read(column, unread, parse)
''',
    "labels": '''
def labels(column, known, fill=None, blank=None, shortest=True):
    """The cells as they are spelt among the known labels. The fill stands for another label, or a missing cell."""
    spelling = {}
    for each in known:
        spelling[gist(each)] = None if gist(each) in spelling else each

    def label(cell):
        text = str(cell).strip()
        if cell is None or (text in ("", "nan", "<NA>") and text not in known):
            return blank
        if blank and gist(cell) in MISSING and gist(cell) not in spelling:
            return blank
        return text if text in known else spelling.get(gist(cell), text if fill is None else None)

    found = np.array([label(cell) for cell in cells(column, shortest)], dtype=object)
    return np.where(np.equal(found, None), fill, found)
''',
    "level": '''
def level(column, label):
    """1 where the column holds the label, 0 where it holds another, and NaN where it is empty."""
    return np.where(np.equal(column, None), np.nan, column == label)
''',
    "rank": '''
def rank(column, order):
    """The position of each cell in the order, or NaN."""
    return np.array([order.index(cell) if cell in order else np.nan for cell in column], dtype=float)
''',
    "gist": '''
def gist(cell):
    """A cell without the differences that people overlook: case, spacing, and 1 against 1.0 or true."""
    text = " ".join(unicodedata.normalize("NFKC", str(cell)).casefold().replace("_", " ").split())
    text = {"false": "0", "true": "1"}.get(text, text.removesuffix(".") if text.strip(".") else text)
    try:
        return float(text.replace(",", ".")) if len(text) < 16 and text.lstrip("-") != "nan" else text
    except ValueError:
        return text
''',
}


def parts_for(called: set[str]) -> tuple[str, str, str]:
    """The imports, constants and functions that these helpers need, themselves included."""
    words = set(called)
    for _ in _HELPERS:
        functions = "".join(f"\n{code}" for name, code in _HELPERS.items() if name in words)
        words |= set(re.findall(r"\w+(?=\()", functions))
    words |= set(re.findall(r"\w+", functions))
    imports = "".join(f"{line}\n" for name, line in _IMPORTS.items() if name in words)
    constants = "".join(f"{name} = {value!a}\n" for name, value in _CONSTANTS.items() if name in words)
    return imports, constants, functions
