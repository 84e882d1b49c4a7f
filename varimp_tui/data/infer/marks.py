"""What stands beside a number and is no unit: a detection limit, a footnote's flag, or a scale such as K and M."""

from typing import NamedTuple

import polars as pl

_BOUND = r"^(?:[<>]=?|[≤≥≈~]|ca?\.) ?([-+−]?\D{0,3}[.,]?\d)"
_SIGN = r"([\d%]) ?(?:[*#†‡]+|\([a-zA-Z]{1,2}\)|\[\w{1,2}\])$"
# By which statistical offices flag a break or an estimate, and papers the groups that a test tells apart.
_LETTERS = r"([\d%]) ?([a-fp]{1,3}|[nrsuzEPR])$"
_SCALE = r"(\d) ?([kKmMBT]|MM|mn|bn)(\)?| ?\p{Sc})$"
_FACTORS = {"k": 1e3, "K": 1e3, "m": 1e6, "M": 1e6, "MM": 1e6, "mn": 1e6, "B": 1e9, "bn": 1e9, "T": 1e12}
_FRACTION = r"\d[.,]\d"
# Fewer distinct numbers than this beside many marked ones, as in 1, 2, 3 and >3, are bands.
_FEWEST_MEASURED = 13


class Unmarked(NamedTuple):
    text: pl.Series
    # Positions of the cells that lost a mark.
    marked: pl.Series


def without_marks(text: pl.Series, insist: bool) -> Unmarked:
    """Unless numbers are `insisted` on, the marks stay where they seem to make labels of the cells."""
    bare = text.str.replace(_BOUND, "$1").str.replace(_SIGN, "$1")
    # Beside other letters they are units: 1 d and 2 h.
    if not (unlettered := bare.str.replace(_LETTERS, "$1")).str.contains(r"\d ?\p{L}+$").any():
        bare = unlettered
    is_marked = (bare != text).fill_null(False)
    plain, marked = text.filter(~is_marked & text.str.contains(r"\d")), is_marked.arg_true()
    is_few = 9 * len(marked) <= len(plain)
    if len(marked) and (insist or is_few or _are_measured(plain if len(plain) > 1 else bare, len(plain) > 1)):
        return Unmarked(bare, marked)
    return Unmarked(text, marked.clear())


def _are_measured(cells: pl.Series, is_unmarked: bool = True) -> bool:
    """As against codes or bands, which are few and whole. If all have marks, both signs are needed."""
    distinct = cells.drop_nulls().n_unique()
    are_many, has_fractions = (
        distinct >= min(_FEWEST_MEASURED, 0.6 * cells.count()),
        cells.str.contains(_FRACTION).any(),
    )
    return distinct > 2 and (are_many or has_fractions if is_unmarked else are_many and has_fractions)


def scales_of(text: pl.Series, is_known: bool) -> pl.Series:
    """What each cell is to be multiplied by if its letters are a scale; null where that is in doubt.

    Unless the column `is_known` to have scales, a whole number with B may be bytes or a flat, and m alone is metres.
    """
    letters = text.str.extract(_SCALE, 2)
    factors = letters.replace_strict(_FACTORS, default=1.0, return_dtype=pl.Float64)
    if is_known or text.str.contains(r"\p{Sc}").any():
        return factors
    large = letters.is_in(["B", "T"]).fill_null(False)
    doubtful = large & (not text.filter(large).str.contains(_FRACTION).any())
    doubtful |= (letters == "m").fill_null(False) & (not letters.is_in(["k", "K"]).any())
    return factors.set(doubtful, None)


def without_scales(text: pl.Series) -> pl.Series:
    return text.str.replace(_SCALE, "$1$3")


def has_scales(text: pl.Series, digits: pl.Series, factors: pl.Series) -> bool:
    """Whether the letters are scales: if each takes over where a smaller one, or none, ends.

    One letter on every cell may as well be kelvin or molar, and then it changes nothing to leave it.
    """
    sizes = digits.abs()
    used = factors.filter(sizes > 0).drop_nulls().unique().sort().to_list()
    if len(used) < 2 or not _are_measured(text):
        return False
    if used[0] > 1:
        return True
    bare, scaled = sizes.filter(factors == 1), sizes.filter(factors == used[1])
    return len(used) > 2 or 3 * float(scaled.quantile(0.25) or 0) < float(bare.quantile(0.75) or 0)
