"""Numbers that stand for a missing value: −9999 in a log, or 99 beyond a scale of 1 to 5."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from itertools import product
from typing import Any

import numpy as np
import polars as pl

from varimp_tui.core.arrays import Array
from varimp_tui.core.messages import advice, private, remedy, see
from varimp_tui.data.remarks import Remark

# Nines and their neighbours in surveys, round negatives, and the ends of number types.
_CODE = re.compile(
    r"-?(9+[6-9]|\d999+|77+|88+)(\.(9+|25))?|-[789]|-[2-9]00+|-1000+"
    r"|-?(3276[78]|214748364[78])|65535|-?(1e\+[23]\d|9\.969\d*e\+36|3\.40\d*e\+38)"
)
# In ranges of the other values: from how far beyond them a code is one, and from how far any value is suspect.
_BEYOND, _FAR = 3, 10
# A value that so many rows share is no chance draw from a tail. With more different values, a column is measured.
_RECURS, _MOST_STEPS = 3, 10
# The logarithm of the odds against a tail's reaching so far, from which it did not.
_OUT_OF_REACH = 9.0
_MOST_CODES, _MOST_WITNESSES = 6, 200


def missing_codes(columns: dict[str, pl.Series], names: Collection[str]) -> dict[str, tuple[float, ...]]:
    """Those of the columns of these `names`. A far value is none if the rest of its row agrees with it."""
    suspects = {name: far for name in names if (far := _far_codes(columns[name]))}
    others = [name for name, column in columns.items() if column.dtype.is_numeric()][:_MOST_WITNESSES]
    witnesses = {name: blanked(columns[name], suspects.get(name, ())) for name in others} if suspects else {}
    found: dict[str, tuple[float, ...]] = {}
    for name, far in suspects.items():
        values, own = _floats(columns[name]), _floats(blanked(columns[name], far))
        rest = [column for other, column in witnesses.items() if other != name]
        found[name] = tuple(code for code in far if not _fits(own, values == code, code, rest))
    # What is a code in some columns is one in the same rows of any other, even within its range.
    coded = {code: pl.Series([False]) for codes in found.values() for code in codes}
    for name, codes in found.items():
        coded |= {code: coded[code] | _holds(columns[name], code) for code in codes}
    for name, code in product(names, coded):
        if (
            code not in found.get(name, ())
            and 2 * ((held := _holds(columns[name], code)) & coded[code]).sum() > held.sum()
        ):
            found[name] = (*found.get(name, ()), code)
    return {name: codes for name, codes in found.items() if codes}


def codes_beyond(column: pl.Series, codes: Collection[float]) -> list[float]:
    """Those of other columns that would be codes in this one too."""
    return [code for code in codes if column.count() and _is_beyond(code, np.array(_ends(column)), False)]


def blanked(column: pl.Series, codes: Collection[float]) -> pl.Series:
    if not codes or not (is_code := column.cast(pl.Float64).is_in(list(codes)).fill_null(False)).any():
        return column
    return column.set(is_code, None)


def code_remarks(name: str, column: pl.Series, codes: Collection[float]) -> Iterator[Remark]:
    """On the `codes` that a column holds, and on a round value that stays though it lies far from all others."""
    for code in codes:
        if _holds(column, code).any():
            undo = see("kind", example="COLUMN=number")
            yield Remark(f"Read {code:.15g} as a code for missing, in {{}}" + undo, name)
    if (column := blanked(column, codes)).count() <= _MOST_STEPS:
        return
    for end in _ends(column):
        if (4 * end) % 1 == 0 and _is_far(end, _floats(column)):
            value = f"{end:.15g}"
            way_out = private(advice("If it stands for a missing value, {}.", remedy("na", value)))
            yield Remark(private(value, "A value") + " lies far from all else in {}." + way_out, name)


def _holds(column: pl.Series, code: float) -> pl.Series:
    return (column.cast(pl.Float64) == code).fill_null(False)


def _floats(column: pl.Series) -> Array:
    return column.cast(pl.Float64).to_numpy()


def _ends(column: pl.Series) -> list[float]:
    ends: list[Any] = [column.min(), column.max()]
    return [float(end) for end in ends]


def _is_spelt_as_code(value: float) -> bool:
    return bool(_CODE.fullmatch(f"{value:.15g}"))


def _far_codes(column: pl.Series) -> list[float]:
    """Codes lie at the ends, and several may hide each other: 97, 98 and 99, or −9999 and 9999."""
    if column.count() < 4 or not any(map(_is_spelt_as_code, _ends(column))):
        return []
    values = _floats(column.drop_nulls())
    levels, counts = np.unique(values, return_counts=True)
    low, high = (
        next(at for at, value in enumerate([*ends[: min(_MOST_CODES, len(levels))], 0]) if not _is_spelt_as_code(value))
        for ends in (levels, levels[::-1])
    )
    found = []
    for sign, run, other in (-1, low, high), (1, high, low):
        rising, sizes = (sign * levels)[::sign], counts[::sign]
        for cut in range(min(run, len(levels) - 2), 0, -1):
            kept = slice(other if len(levels) - cut - other > 1 else 0, -cut)
            if _are_codes(sign * rising[-cut], int(sizes[-cut:].sum()), sign * np.repeat(rising[kept], sizes[kept])):
                found += (sign * rising[-cut:]).tolist()
                break
    return [float(code) for code in found]


def _are_codes(nearest: float, rows: int, rest: Array) -> bool:
    """Of the values at one end that are spelt as codes. `rest` is in order, and ends beside the `nearest` of them."""
    recurs = rows >= _RECURS and int(np.count_nonzero(np.diff(rest))) >= _MOST_STEPS
    # A round number may be a setting, or stand for infinity.
    if nearest % 100 == 0 and abs(nearest) < 1e20 and not recurs:
        return False
    if not _is_beyond(nearest, rest, recurs):
        return False
    return recurs or bool(nearest < 0 <= rest.min()) or not _is_within_reach(nearest, rest)


def _is_beyond(code: float, rest: Array, recurs: bool) -> bool:
    """Only the ends of `rest` count. A short code may well be a measurement, and must lie further out."""
    low, high = rest.min() / 2, rest.max() / 2
    gap, span = max(low - code / 2, code / 2 - high), high - low
    if low > 0 and low / 2 < code / 2 < 2 * high:
        return False
    if code < 0 and "99" in f"{code:.15g}":
        return bool(span and (low >= 0 or gap > span / (1 + recurs)))
    if -10 < code < 0 <= low:
        return bool(span and gap > span)
    return bool(span and gap > span * (1 / 2 if recurs and abs(code) > 100 else _BEYOND))


def _is_within_reach(value: float, rest: Array) -> bool:
    """Of a tail that falls as a power, as fitted to the furthest of `rest` (Hill). Those of a short scale do not."""
    excess = np.abs(rest[rest * value > 0][-max(len(rest) // 20, 10) :])
    if len(np.unique(excess)) < 3 or abs(value) < excess.max():
        return False
    logs = np.log(excess / excess.min())
    return bool(np.log(abs(value) / excess.max()) < _OUT_OF_REACH * logs.sum() / (len(logs) - 1) and _is_skewed(rest))


def _is_skewed(rest: Array) -> bool:
    """Whether most of its range lies between the median and the end that `rest` closes with."""
    return bool(abs(rest[-1] / 2 - np.median(rest) / 2) > 2 * abs(rest[0] / 2 - np.median(rest) / 2))


def _is_far(end: float, values: Array) -> bool:
    """Far beyond a majority of other values. The few levels of a design lie as far apart as they like."""
    head = values[:50][np.isfinite(values[:50]) & (values[:50] != end)] / 2
    if len(head) > 2 and np.abs(head - end / 2).min() < np.ptp(head):
        return False
    known = values[np.isfinite(values)]
    inner = known[(known > known.min()) & (known < known.max())]
    # Where both ends are far, each would hide the other.
    rest = (inner if len(inner) >= _MOST_STEPS and inner.min() < inner.max() else known[known != end]) / 2
    if (
        len(rest) < _MOST_STEPS
        or 2 * len(rest) <= len(known)
        or not 0 < _FAR * np.ptp(rest) < np.abs(rest - end / 2).min()
    ):
        return False
    return bool(abs(end / 2) / _FAR > np.abs(rest).max() or len(np.unique(rest)) > _MOST_STEPS)


def _fits(own: Array, rows: Array, code: float, others: list[pl.Series]) -> bool:
    """Whether some column that follows this one is far out in these `rows` too, and on the side that it should be."""
    usual = np.flatnonzero(np.isfinite(own))[:2000]
    coded, side = np.flatnonzero(rows)[:200], np.sign(code - np.median(own[usual]))
    for column in others:
        there, z = _floats(column.gather(coded).drop_nulls()), _floats(column.gather(usual))
        there = there[[not _is_spelt_as_code(value) for value in there]]
        x, z = own[usual][np.isfinite(z)], z[np.isfinite(z)]
        if not len(there) or len(z) < 3 or x.min() == x.max() or z.min() == z.max():
            continue
        x, z, there = x / np.abs(x).max(), z / np.abs(z).max(), there / np.abs(z).max()
        tie = side * np.corrcoef(x, z)[0, 1]
        z, middle = np.sign(tie) * z, np.sign(tie) * np.median(there)
        is_far = middle > z.max() and middle - z.mean() > max(2.5, 4 / len(there) ** 0.5) * z.std()
        # A column that is many of its ranges out needs no sure tie to bear witness.
        if is_far and (abs(tie) * len(z) ** 0.5 > 3 or abs(tie) > 0.95 or middle - z.max() > np.ptp(z)):
            return True
    return False
