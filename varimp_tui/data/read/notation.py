"""How people write numbers and missing values in text."""

import re

import polars as pl

from varimp_tui.core.messages import see

# Among labels only these mean missing: "None", "Na" and "-" may well be levels.
MISSING_LABELS = ("NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT", "NULL", "null", "?", ".", "..", "\\N")
# Among numbers, in any letter case.
MISSING_NUMBERS = (
    *dict.fromkeys(word.lower() for word in MISSING_LABELS),
    *("n.a.", "none", "nil", "missing", "...", "…", "-", "--", "---", "–", "—", ":", "-nan", "∞", "-∞"),
    *("inf", "+inf", "-inf", "infinity", "+infinity", "-infinity"),
    *("#na", "#nv", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!", "#spill!", "#calc!"),
)
DECIMAL_COMMAS = "Read commas in numbers as decimal marks" + see("decimal")
# A postcode, but not the 01 of a month.
ZERO_PADDED = "^0[0-9]{2,}$"


def _number_pattern(decimal: str, thousands: str) -> str:
    grouped = (
        rf"[1-9]\d{{0,2}}(?:(?:{thousands}\d{{3}})+|(?:[ ']\d{{3}})+)|[1-9]\d?(?:{thousands}\d\d)+{thousands}\d{{3}}"
    )
    return rf"(?:(?:\d+|{grouped})(?:{decimal}\d*)?|{decimal}\d+)(?:[eE][-+]?\d+|[dD][-+]\d+)?"


_DIGITS = {"point": _number_pattern(r"\.", ","), "comma": _number_pattern(",", r"\.")}
_CURRENCY = r"(?:[A-Z]{0,2}\p{Sc}|EUR|USD|GBP|CHF)"
_PARTS = (
    rf"^(?<sign>[-+])? ?(?<before>{_CURRENCY})? ?(?<inner_sign>-)?"
    r"(?<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?(?:[eE][-+]?\d+|[dD][-+]\d+)?)"
    r" ?(?<after>[%‰°\p{Sc}\p{L}][^\d\s]{0,7}[\d]?)?$"
)
_A_NUMBER = re.compile(
    rf"(?:[<>≤≥] ?)?[-+−(]?[$€£¥]? ?[-−]?(?:{_DIGITS['point']}|{_DIGITS['comma']})(?: ?[%$€£¥])?[-)]?"
    r"(?:[*#†‡]| [bepru])?"
)
# How a ledger writes zero.
_LEDGER_ZERO = rf"^({_CURRENCY}) *-+$|^-+ *({_CURRENCY})$"


def is_number(cell: str) -> bool:
    """Whether one trimmed cell is a number in any usual style."""
    return _A_NUMBER.fullmatch(cell.replace("\xa0", " ").replace("\u202f", " ")) is not None


def is_word(cell: str) -> bool:
    return bool(cell) and not is_number(cell) and cell.lower() not in MISSING_NUMBERS


def guess_decimal(cells: pl.Series, separator: str | None, usual: str | None) -> str | None:
    """The decimal mark that a sample of a source's cells shows, else the `usual` one; None if that leaves it open."""
    digits = number_parts(cells.filter(cells.str.contains(r"\d")))["digits"].drop_nulls()
    if mark := evident_decimal(digits) or usual:
        return mark
    # Nobody writes 1.200 beside 950 and means a fraction.
    like_thousands = digits.str.contains(r"\.\d\d0$").any() and digits.str.contains(r"^\d{3}$").any()
    has_commas = separator is not None and digits.str.contains(",", literal=True).any()
    return "point" if separator == "," or not (separator == ";" or has_commas or like_thousands) else None


def number_parts(text: pl.Series) -> pl.DataFrame:
    # Powers go first, or normalising would turn 10² into 102.
    tidy = text.str.replace(r"(\d)[⁰¹²³⁴-⁹]", "$1^").str.normalize("NFKC").str.strip_chars()
    tidy = tidy.str.replace_many(["−", "–", "’"], ["-", "-", "'"]).str.replace(_LEDGER_ZERO, "${1}0${2}")
    tidy = tidy.str.replace(r"^([^\d(]*)\((.+)\)$", "-$1$2").str.replace(r"^([^-+]*\d)-$", "-$1")
    return tidy.str.extract_groups(_PARTS).struct.unnest()


def fits_decimal(digits: pl.Series, mark: str) -> pl.Series:
    return digits.str.contains(f"^{_DIGITS[mark]}$")


def evident_decimal(digits: pl.Series) -> str | None:
    """The mark under which more cells are numbers. 1,234 and 1.234 are numbers under both."""
    point, comma = fits_decimal(digits, "point").sum(), fits_decimal(digits, "comma").sum()
    return None if point == comma else "point" if point > comma else "comma"
