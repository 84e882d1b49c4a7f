"""How people write numbers and missing values in text."""

import re
from dataclasses import dataclass, field

import polars as pl

from varimp_tui.core.errors import DataError
from varimp_tui.data.names import quoted

# Among labels only these mean missing: "None", "Na" and "-" may well be levels.
MISSING_LABELS = ("NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT", "NULL", "null", "?", ".", "..", "\\N")
# Among numbers, in any letter case.
MISSING_NUMBERS = (
    *dict.fromkeys(word.lower() for word in MISSING_LABELS),
    *("n.a.", "none", "nil", "missing", "...", "…", "-", "--", "---", "–", "—", "-nan", "∞", "-∞"),
    *("inf", "+inf", "-inf", "infinity", "+infinity", "-infinity"),
    *("#na", "#nv", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
)
DECIMAL_COMMAS = "Read commas in numbers as decimal marks (--decimal)."
# A postcode, but not the 01 of a month.
ZERO_PADDED = "^0[0-9]{2,}$"


def _number_pattern(decimal: str, thousands: str) -> str:
    grouped = (
        rf"[1-9]\d{{0,2}}(?:(?:{thousands}\d{{3}})+|(?:[ ']\d{{3}})+)|[1-9]\d?(?:{thousands}\d\d)+{thousands}\d{{3}}"
    )
    return rf"(?:(?:\d+|{grouped})(?:{decimal}\d*)?|{decimal}\d+)(?:[eE][-+]?\d+|[dD][-+]\d+)?"


_DIGITS = {"point": _number_pattern(r"\.", ","), "comma": _number_pattern(",", r"\.")}
_SCALES = ("%", "‰", "k", "K", "M", "bn")
_CURRENCY = r"(?:[A-Z]{0,2}\p{Sc}|EUR|USD|GBP|CHF)"
_PARTS = (
    rf"^(?<sign>[-+])? ?(?<before>{_CURRENCY})? ?(?<inner_sign>-)?"
    r"(?<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?(?:[eE][-+]?\d+|[dD][-+]\d+)?)"
    r" ?(?<after>[%‰°\p{Sc}\p{L}][^\d\s]{0,7}[\d]?)?$"
)
_A_NUMBER = re.compile(rf"[-+−(]?[$€£¥]? ?[-−]?(?:{_DIGITS['point']}|{_DIGITS['comma']})(?: ?[%$€£¥])?[-)]?")


def is_number(cell: str) -> bool:
    """Whether one trimmed cell is a number in any usual style."""
    return _A_NUMBER.fullmatch(cell.replace("\xa0", " ").replace("\u202f", " ")) is not None


def is_word(cell: str) -> bool:
    return bool(cell) and not is_number(cell) and cell.lower() not in MISSING_NUMBERS


@dataclass
class Numbers:
    """Cells as numbers, null where one is not; and notes on their style, with "{}" for the column's name."""

    values: pl.Series
    styles: list[str] = field(default_factory=list)


def guess_decimal(cells: pl.Series, separator: str) -> str | None:
    """The decimal mark of a sample of a file's cells; None if they leave it open."""
    digits = _parts(cells.drop_nulls())["digits"].drop_nulls()
    if mark := _evident_decimal(digits):
        return mark
    # Nobody writes 1.200 beside 950 and means a fraction.
    like_thousands = digits.str.contains(r"\.\d\d0$").any() and digits.str.contains(r"^\d{3}$").any()
    has_commas = digits.str.contains(",", literal=True).any()
    return "point" if separator == "," or not (separator == ";" or has_commas or like_thousands) else None


def read_numbers(text: pl.Series, name: str, usual: str | None, forced: str | None) -> Numbers:
    """Read trimmed cells by the `forced` decimal mark, else the one that they show, else the file's `usual` one."""
    if text.str.contains("^[0-9]+$").all():
        return Numbers(text.cast(pl.Float64))
    parts = _parts(text)
    digits = parts["digits"]
    mark = forced or _evident_decimal(digits) or usual
    if mark is None and len(unclear := text.filter(digits.str.contains(r"^[1-9]\d{0,2}[.,]\d{3}$"))):
        raise DataError(
            f"{quoted(name)} holds numbers such as {quoted(unclear[0])}, where the mark could be a decimal one or "
            "stand between thousands. Pass --decimal point or --decimal comma."
        )
    mark = mark or "point"
    unit, has_other_unit = _unit(parts)
    digits = digits.set((~_fits(digits, mark) | has_other_unit).fill_null(True), None)
    thousands = "[. ']" if mark == "comma" else "[, ']"
    plain = digits.str.replace_all(thousands, "").str.replace(",", ".", literal=True).str.replace("[dD]", "e")
    negative = ((parts["sign"] == "-") | parts["inner_sign"].is_not_null()).fill_null(False)
    values = plain.cast(pl.Float64, strict=False) * (1 - 2 * negative.cast(pl.Float64))
    seen = {
        DECIMAL_COMMAS: mark == "comma" and digits.str.contains(",", literal=True).any(),
        "Read marks between thousands in {} (--decimal).": digits.str.contains(thousands).any(),
        "Read (5) or 5- as negative in {}.": text.filter(values.is_not_null()).str.contains(r"[-)]$").any(),
        f"In {{}}, read the number as written beside {quoted(unit)}.": bool(unit),
    }
    return Numbers(values, [style for style, found in seen.items() if found])


def _parts(text: pl.Series) -> pl.DataFrame:
    # Powers go first, or normalising would turn 10² into 102.
    tidy = text.str.replace(r"(\d)[⁰¹²³⁴-⁹]", "$1^").str.normalize("NFKC").str.strip_chars()
    tidy = tidy.str.replace_many(["−", "–", "’"], ["-", "-", "'"])
    tidy = tidy.str.replace(r"^([^\d(]*)\((.+)\)$", "-$1$2").str.replace(r"^([^-+]*\d)-$", "-$1")
    return tidy.str.extract_groups(_PARTS).struct.unnest()


def _fits(digits: pl.Series, mark: str) -> pl.Series:
    return digits.str.contains(f"^{_DIGITS[mark]}$")


def _evident_decimal(digits: pl.Series) -> str | None:
    """The mark under which more cells are numbers. 1,234 and 1.234 are numbers under both."""
    point, comma = _fits(digits, "point").sum(), _fits(digits, "comma").sum()
    return None if point == comma else "point" if point > comma else "comma"


def _unit(parts: pl.DataFrame) -> tuple[str, pl.Series]:
    """The unit or currency of a column, if it has one, and which cells have another: 3 kg is not 3 g."""
    units = parts["before"].fill_null("") + parts["after"].fill_null("")
    written = units.filter(units != "")
    unit = written.mode().sort()[0] if len(written) else ""
    marked = (written == unit).sum()
    # Grades such as 1A, 2A and 1B are labels.
    if marked < 0.9 * len(written) or not (2 * marked >= parts["digits"].count() or re.search("[$€£¥]", unit)):
        unit = ""
    # Beside 12% or 5k, a bare number could be on either scale.
    bare_will_do = (units == "") & (parts["digits"].str.contains("^[0.,]+$") | (unit not in _SCALES))
    return unit, (units != unit) & ~bare_will_do
