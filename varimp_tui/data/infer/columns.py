"""Turning a column's cells into numbers or labels, with a note of every liberty taken."""

import math
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace

import numpy as np
import polars as pl

from varimp_tui.core.errors import DataError
from varimp_tui.core.messages import advice, private, remedy, say, see, setting
from varimp_tui.core.settings.data import DateForm, ReadingSettings, is_time_of_day
from varimp_tui.core.text import count
from varimp_tui.data.infer.dates import find_format, looks_like_dates
from varimp_tui.data.infer.marks import without_marks
from varimp_tui.data.infer.meanings import (
    BOOLEANS,
    are_booleans,
    are_durations,
    as_booleans,
    as_durations,
    numbers_or_text,
    on_their_clock,
)
from varimp_tui.data.infer.numbers import read_numbers
from varimp_tui.data.meaning import DURATIONS, HOUR, PLAIN, SECONDS_IN, Meaning
from varimp_tui.data.names import folded, quoted, quoted_list
from varimp_tui.data.read.cells import Cells
from varimp_tui.data.read.notation import MISSING_LABELS, MISSING_NUMBERS, ZERO_PADDED, is_number
from varimp_tui.data.remarks import Remark
from varimp_tui.data.table import as_labels

_MOST_LEVELS_COMPARED = 1000
_WORDS_MIXED = "Numbers and words are mixed in {}: read as labels." + advice(
    "If the words stand for missing values, give them to {}.", setting("na")
)
_STYLES_MIXED = "Numbers differ in decimal mark or unit in {}: read as labels." + advice("Write them all in one way.")
_MORE_MARKS = "Marks beside numbers were also left out in {}."
_MORE_STRAYS = "Stray words were also read as missing in {}."
# In place of cells, in a report that is sent on.
_HIDDEN = '"…"'


class ColumnReader:
    """Reads the columns of one source. `remarks` then tells of them all."""

    def __init__(self, cells: Cells, settings: ReadingSettings) -> None:
        self.cells, self.settings = cells, settings
        self._na = [word.strip() for word in settings.na]
        given = pl.Series(self._na, dtype=pl.String).str.replace(",", ".").cast(pl.Float64, strict=False)
        self._na_numbers = given.drop_nulls().to_list()
        self._spellings = dict(cells.spellings)
        # For each column of numbers that has leading zeros, its digits.
        self.padded: dict[str, int] = {}
        # As those of `Table`.
        self.meanings: dict[str, Meaning] = {}
        self.booleans: dict[str, tuple[str, str]] = {}
        # The words on each row that holds one of a column's first strays.
        self._early_strays: dict[int, set[str]] = defaultdict(set)
        self._remarks: list[Remark] = []

    def typed(self, name: str) -> pl.Series:
        """Numbers if the column holds numbers and at most some stray words; otherwise dates or labels."""
        column = self._plain(name, PLAIN)
        if column.dtype.is_numeric():
            return self._finite(name, column)
        if (numbers := self._parsed(name, None)) is not None:
            return numbers
        return self.dates(name) if self.holds_dates(name) else self.labels(name)

    def numbers(self, name: str, meaning: Meaning | None = None) -> pl.Series:
        """Numbers, however many cells that leaves missing. New rows are given the `meaning` that a run's had."""
        if name in self.cells.codes:
            self.cells.columns[name] = self.cells.codes[name]
        column = self._plain(name, meaning or PLAIN)
        numbers = self._finite(name, column) if column.dtype.is_numeric() else self._parsed(name, meaning, insist=True)
        if numbers is None:
            row = int((~column.str.to_lowercase().is_in(MISSING_NUMBERS)).arg_true()[0])
            raise DataError(
                f"{quoted(name)} should hold numbers, but {self.cells.place([row])} has {quoted(column[row])}."
                + advice("Correct it. Or, if it stands for a missing value, {}.", remedy("na", column[row]))
            )
        found = self.meanings.get(name, PLAIN)
        if meaning and meaning.unit == "%" and found.holds == "shares":
            return (numbers * 100).round_sig_figs(15)
        return (
            (numbers / 100).round_sig_figs(15)
            if meaning and meaning.holds == "shares" and found.unit == "%"
            else numbers
        )

    def holds_dates(self, name: str) -> bool:
        column = self._plain(name, PLAIN)
        if column.dtype != pl.String:
            return False
        gaps = {*MISSING_LABELS, *self._na}
        known = pl.Series(
            [cell for cell in column.drop_nulls().head(400).to_list() if cell not in gaps], dtype=pl.String
        )
        return looks_like_dates(known, self.settings.date_format) and not are_durations(known)

    def dates(self, name: str, meaning: Meaning = PLAIN, learned: str | None = None) -> pl.Series:
        """As text without zones. Where a run `learned` of times of day, durations will do too, as hours."""
        if learned and is_time_of_day(learned):
            meaning, column = replace(meaning, seconds=HOUR), self.cells.columns[name]
            if column.dtype == pl.Duration or (column.dtype == pl.String and are_durations(column.drop_nulls())):
                hours = self.numbers(name, replace(meaning, holds="durations"))
                return hours % 24 if meaning.wraps else hours
        column = self._plain(name, meaning)
        if column.dtype.is_numeric():
            return self._finite(name, column)
        spelt = column.is_in([*MISSING_LABELS, *self._na])
        self._spellings |= dict.fromkeys(column.filter(spelt).unique(maintain_order=True))
        text = on_their_clock(name, _without(column, spelt), meaning, self.settings.date_format or learned)
        if not (learned and DateForm.parse(learned).first_year):
            self._tell_century(name, text, learned)
        return text

    def labels(self, name: str, keep: tuple[str, ...] = (), meaning: Meaning = PLAIN) -> pl.Series:
        """Labels. With some to `keep` that are never taken for missing, all stay exactly as they are spelt."""
        column = self._plain(name, meaning)
        if spelling := self.booleans.pop(name, None):
            column = self.cells.columns[name] = pl.Series(spelling).gather(column.cast(pl.UInt32))
        if column.dtype.is_numeric():
            return self._finite(name, column)
        levels = column.drop_nulls().unique(maintain_order=True)
        # Beside EU and SA, NA is North America.
        are_codes = len(levels) > 2 and levels.str.contains("^[A-Z]{2}$").all()
        spelt = [word for word in levels.filter(levels.is_in(MISSING_LABELS)) if word not in keep and not are_codes]
        self._spellings |= dict.fromkeys(spelt)
        labels = _without(column, column.is_in([*spelt, *self._na])) if spelt or self._na else column
        if (levels != levels.str.normalize("NFC")).any():
            labels = labels.str.normalize("NFC")
        if keep or len(levels) > _MOST_LEVELS_COMPARED or len(set(map(folded, levels))) == len(levels):
            return labels
        return self._one_spelling(name, labels)

    def check_one_table(self) -> None:
        """Refuse a new header, or the old one in another order: its rows would pass for more of the same table."""
        lines = self.cells.lines
        for row, words in self._early_strays.items():
            if lines is None or not row or len(words) < 2:
                continue
            if self.cells.follows_gap(row, row - 1) or words <= self.cells.columns.keys():
                raise DataError(
                    f"line {lines[row]} seems to start a second table."
                    + advice("To read the first, {}.", remedy("skip_footer", self.cells.rows - row))
                    + advice("To read the second, {}.", remedy("skip_lines", int(lines[row]) - 1))
                )

    def _one_spelling(self, name: str, labels: pl.Series) -> pl.Series:
        """Male and MALE become the commoner of the two. Aa and AA, or AaBb and aabb, may well differ."""
        known = labels.drop_nulls()
        commonest_first = known.unique(maintain_order=True)[
            np.argsort(-known.unique_counts().cast(pl.Int64).to_numpy(), kind="stable")
        ]
        alike = defaultdict(list)
        for level in commonest_first:
            alike[folded(level)].append(level)
        merged = {
            other: usual
            for gist, (usual, *others) in alike.items()
            for other in others
            if len(gist) > 2 and not re.search("[a-z][A-Z]", " ".join([usual, *others]))
        }
        if merged:
            self._remarks.append(Remark("Merged labels that differ only in case or spacing, in {}" + see("kind"), name))
        return labels.replace(merged) if merged else labels

    def remarks(self) -> list[Remark]:
        """With those of the source itself."""
        spellings = [word for word in self._spellings if word not in self._na]
        notes = [*self.cells.notes, *[f"Read {quoted_list(spellings, 6)} as missing."] * bool(spellings)]
        return [*map(Remark, notes), *self.cells.remarks, *sorted(self._remarks, key=lambda remark: remark.briefly)]

    def _plain(self, name: str, meaning: Meaning) -> pl.Series:
        """The column as numbers or text, which it stays from then on."""
        column = self.cells.columns[name]
        if column.dtype == pl.Duration:
            self._took_durations(name, meaning)
        elif column.dtype == pl.Boolean:
            self.meanings[name], self.booleans[name] = Meaning("booleans"), BOOLEANS
        elif name in self.cells.percentages and column.dtype.is_numeric():
            self.meanings[name] = Meaning("shares")
        self.cells.columns[name] = numbers_or_text(column, meaning, self.cells.counted_in.get(name, 1.0))
        return self.cells.columns[name]

    def _took_durations(self, name: str, meaning: Meaning) -> None:
        self.meanings[name] = Meaning("durations")
        if meaning.seconds == HOUR and meaning.holds != "durations":
            self._remarks.append(Remark("Read durations as hours in {}.", name))

    def _tell_century(self, name: str, text: pl.Series, learned: str | None) -> None:
        """Dates that cannot be read are refused only if they are used."""
        if not text.drop_nulls().head(1).str.contains(r"^\D*(\d\d?(\D+|$))+$").any():
            return
        with suppress(DataError):
            form = find_format(name, text, self.settings.date_format, learned)
            if first := DateForm.parse(form).first_year:
                said = f"{quoted(name)} has years of two digits: took them to be from {first} to {first + 99}."
                said += advice("For other years, change the number in {}.", setting("date_format", form))
                self._remarks.append(Remark(said, name, "The century was also guessed in {}."))

    def _parsed(self, name: str, meaning: Meaning | None, insist: bool = False) -> pl.Series | None:
        column = self.cells.columns[name]
        spelt = column.str.to_lowercase().is_in(MISSING_NUMBERS)
        text = _without(column, spelt | column.is_in(self._na))
        known = text.drop_nulls()
        if not len(known):
            is_label = column.drop_nulls().str.contains("^(?i:none|nil)$|^Na$").any()
            return None if is_label and not insist else self._accept(name, text.cast(pl.Float64), spelt)
        # Beside true and false, a word such as "none" is a third answer.
        if are_booleans(known) and (insist or column.filter(spelt).is_in(MISSING_LABELS).all()):
            return self._accept(name, self._booleans(name, text), spelt)
        if are_durations(known) or (insist and _may_be_durations(known, meaning or PLAIN)):
            return self._accept(name, self._durations(name, text, meaning or PLAIN), spelt)
        if meaning:
            text = as_labels(as_booleans(text)).fill_null(text)
        if not insist and (
            known.str.contains(r"\d").sum() < 0.2 * len(known) or looks_like_dates(known, self.settings.date_format)
        ):
            return None
        if known.str.contains(r"^\d{16,}$").any() and known.cast(pl.Int128, strict=False).count() == len(known):
            # Long codes, which floats would run together.
            return text.cast(pl.Int128)
        style = name, self.cells.decimal, self.settings.decimal, meaning.is_scaled if meaning else None
        read, marked = read_numbers(text, *style), pl.Series(dtype=pl.UInt32)
        if read.values.count() < len(known):
            bare, marked = without_marks(text, insist)
            read = read_numbers(bare, *style) if len(marked) else read
        strays = (read.values.is_null() & text.is_not_null()).arg_true()
        words = text.gather(strays).unique(maintain_order=True)
        if not read.values.count() or not (insist or _mostly_numbers(read.values, len(strays), len(words))):
            if read.values.count() >= len(strays):
                self._remarks.append(
                    Remark(_STYLES_MIXED if all(map(is_number, words.head(20))) else _WORDS_MIXED, name)
                )
            return None
        if len(padded := known.filter(known.str.contains(ZERO_PADDED))):
            self.padded[name] = len(padded[0])
        for remark in read.styles:
            self._remarks.append(Remark(remark, name))
        self.meanings[name] = Meaning(
            holds="shares" if name in self.cells.percentages and not read.unit else "numbers",
            unit=read.unit,
            has_decimal_commas=read.has_decimal_commas,
            is_scaled=read.is_scaled,
            seconds=SECONDS_IN.get(read.unit, HOUR),
        )
        if len(marked := marked.filter(read.values.gather(marked).is_not_null())):
            said = say(
                "{} has marks beside {}, as in {} on {}: read the number alone.",
                quoted(name),
                count(len(marked), "number"),
                private(quoted(text[marked[0]]), _HIDDEN),
                self.cells.place([marked[0]]),
            ) + advice("To read such a cell as missing, give it to {}.", setting("na"))
            self._remarks.append(Remark(said, name, _MORE_MARKS))
        self._tell_strays(name, text, strays)
        return self._accept(name, read.values, spelt)

    def _booleans(self, name: str, text: pl.Series) -> pl.Series:
        words = {word.lower(): word for word in reversed(text.drop_nulls().unique(maintain_order=True).to_list())}
        self.booleans[name] = words.get("false", "false"), words.get("true", "true")
        self.meanings[name] = Meaning("booleans")
        return as_booleans(text).fill_null(text.cast(pl.Float64, strict=False))

    def _durations(self, name: str, text: pl.Series, meaning: Meaning) -> pl.Series:
        """Among them, a bare number is in their unit already."""
        self._took_durations(name, meaning)
        if text.str.contains(r"^\d+:\d\d$").all():
            self._remarks.append(Remark("Took the two parts of a duration for hours and minutes in {}.", name))
        values = as_durations(text, meaning).fill_null(text.str.replace(",", ".").cast(pl.Float64, strict=False))
        self._tell_strays(name, text, (values.is_null() & text.is_not_null()).arg_true())
        return values

    def _tell_strays(self, name: str, text: pl.Series, strays: pl.Series) -> None:
        words = text.gather(strays).unique(maintain_order=True)
        for row in strays.head(20):
            self._early_strays[row].add(text[row])
        if len(strays):
            said = say(
                "{} holds {} on {}, among numbers: read {} as missing.",
                quoted(name),
                private(quoted_list(words.head(3).to_list()), _HIDDEN),
                self.cells.place(strays.to_numpy()),
                count(len(strays), "cell"),
            ) + advice("If the column holds labels, say so in {}.", setting("kind"))
            self._remarks.append(Remark(said, name, _MORE_STRAYS))

    def _accept(self, name: str, numbers: pl.Series, spelt: pl.Series) -> pl.Series:
        self._spellings |= dict.fromkeys(self.cells.columns[name].filter(spelt).unique(maintain_order=True))
        return self._finite(name, numbers)

    def _finite(self, name: str, numbers: pl.Series) -> pl.Series:
        """Null in place of NaN, infinities and the numbers given to `--na`."""
        if not numbers.dtype.is_float():
            return _without(numbers, numbers.cast(pl.Float64).is_in(self._na_numbers))
        if not math.isfinite(numbers.sum()):
            if numbers.is_infinite().any():
                self._remarks.append(Remark("Read infinities as missing, in {}.", name))
            numbers = _without(numbers, ~numbers.is_finite())
        if self._na_numbers:
            numbers = _without(numbers, numbers.is_in(self._na_numbers))
        return numbers


def _may_be_durations(known: pl.Series, meaning: Meaning) -> bool:
    """Where numbers are wanted: times of day too and, if a run had durations, cells such as `5 days`."""
    if meaning.holds == "durations":
        return as_durations(known, meaning).count() > 0
    return known.str.contains(DURATIONS[0]).all()


def _without(column: pl.Series, mask: pl.Series) -> pl.Series:
    return column.set(mask.fill_null(False), None) if mask.any() else column


def _mostly_numbers(values: pl.Series, strays: int, distinct_strays: int) -> bool:
    """Words are strays if they are few, or if the numbers are far too many to be labels."""
    numbers = values.count()
    if strays <= max(numbers / 9, min(2, numbers / 2)):
        return True
    # Whole numbers among many different words are codes, as tickets and part numbers are.
    are_codes = distinct_strays > 12 and not (values % 1).cast(pl.Boolean).any()
    return values.n_unique() > 12 and not are_codes and (distinct_strays <= 3 or strays <= numbers / 2)
