"""Cells as numbers, in whichever notation a column is written."""

import re
from dataclasses import dataclass, field, replace

import polars as pl

from varimp_tui.core.errors import DataError
from varimp_tui.core.messages import advice, remedy, see
from varimp_tui.data.infer.marks import has_scales, scales_of, without_scales
from varimp_tui.data.names import quoted
from varimp_tui.data.read.notation import DECIMAL_COMMAS, evident_decimal, fits_decimal, number_parts

_SCALES = ("%", "‰", "k", "K", "M", "bn")
_SCALED = "Read K, M and B as thousands, millions and billions in {}."


@dataclass
class Numbers:
    """Cells as numbers, null where one is not; and notes on their style, with "{}" for the column's name."""

    values: pl.Series
    styles: list[str] = field(default_factory=list)
    # Whether K, M and the like were multiplied out.
    is_scaled: bool = False
    unit: str = ""
    # Whether commas are, or would be, decimal marks.
    has_decimal_commas: bool = False


def read_numbers(text: pl.Series, name: str, usual: str | None, forced: str | None, scaled: bool | None) -> Numbers:
    """Read trimmed cells by the `forced` decimal mark, else the one that they show, else the file's `usual` one.

    Letters such as K and M are multiplied out if the column is `scaled` or, where that is not known, if it seems so.
    """
    if text.str.contains("^[0-9]+$").all():
        return Numbers(text.cast(pl.Float64), has_decimal_commas=(forced or usual) == "comma")
    if scaled is not False and ((factors := scales_of(text, bool(scaled))) > 1).any():
        read = _read_plain(without_scales(text), name, usual, forced)
        if scaled or has_scales(text, read.values, factors):
            return replace(read, values=read.values * factors, styles=[*read.styles, _SCALED], is_scaled=True)
    return _read_plain(text, name, usual, forced)


def _read_plain(text: pl.Series, name: str, usual: str | None, forced: str | None) -> Numbers:
    parts = number_parts(text)
    digits = parts["digits"]
    mark = forced or evident_decimal(digits) or usual
    if mark is None and len(unclear := text.filter(digits.str.contains(r"^[1-9]\d{0,2}[.,]\d{3}$"))):
        raise DataError(
            f"{quoted(name)} holds numbers such as {quoted(unclear[0])}, where the mark could be a decimal one or "
            "stand between thousands."
            + advice("If a half is written 0.5, {}.", remedy("decimal", "point"))
            + advice("If it is written 0,5, {}.", remedy("decimal", "comma"))
        )
    mark = mark or "point"
    unit, has_other_unit = _unit(parts)
    digits = digits.set((~fits_decimal(digits, mark) | has_other_unit).fill_null(True), None)
    thousands = "[. ']" if mark == "comma" else "[, ']"
    plain = digits.str.replace_all(thousands, "").str.replace(",", ".", literal=True).str.replace("[dD]", "e")
    negative = ((parts["sign"] == "-") | parts["inner_sign"].is_not_null()).fill_null(False)
    values = plain.cast(pl.Float64, strict=False) * (1 - 2 * negative.cast(pl.Float64))
    seen = {
        DECIMAL_COMMAS: mark == "comma" and digits.str.contains(",", literal=True).any(),
        "Read marks between thousands in {}" + see("decimal"): digits.str.contains(thousands).any(),
        "Read (5) or 5- as negative in {}.": text.filter(values < 0).str.contains(r"[-)]$").any(),
        "Read a dash beside a currency as 0 in {}.": text.filter(values == 0).str.contains(r"^\D*$").any(),
        f"In {{}}, read the number as written beside {quoted(unit)}.": bool(unit),
    }
    return Numbers(
        values, [style for style, found in seen.items() if found], unit=unit, has_decimal_commas=mark == "comma"
    )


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
