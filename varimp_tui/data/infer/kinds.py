"""What kind of thing each typed column holds."""

import re
from collections.abc import Mapping

import numpy as np
import polars as pl

from varimp_tui.core.errors import UsageError
from varimp_tui.core.messages import about, advice, remedy, say, setting
from varimp_tui.core.settings.data import KindRule
from varimp_tui.data.infer.dates import looks_like_dates
from varimp_tui.data.names import quoted, quoted_list, unused
from varimp_tui.data.table import as_labels, levels_of

# A split on a category is stored as a bit for each of its levels.
MOST_LEVELS = 10_000
# With more labels than this, a column that is named like an identifier is one, even if they recur.
_MOST_NAMED_LEVELS = 100
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uid|uuid)$|^id[\W_])|[a-z](ID|Id)$")
_COUNTER_NAME = re.compile(
    r"(?i)(^|[\W_])(no|nr|num|number|index|idx|key|code)[\W_]*$|^#$"
    r"|^(row|obs|observation|record|sample|case|serial|subject|patient|run)(s|names?|id|num)?$"
)
_UNIT_NAME = re.compile(
    r"(?i)(subject|subj|patient|participant|respondent|animal|specimen|batch|plant|machine|site|firm)[\W_]*(id|no|nr|num|number|code)?"
)
# What R, pandas and this reader call a first column that has no name.
_NO_NAME = re.compile(r"column1|Unnamed: 0|\.\.\.1|__index_level_0__")
_DATE_NAME = re.compile(r"(?i)(^|[\W_])(date|datetime|timestamp)($|[\W_])")
# Quantities that are often measured at 1, 2, 3 ...
_STEP_NAME = re.compile(r"(?i)^[txn]$|(^|[\W_])(time|year|month|week|day|hour|minute|second|age|dose|size)s?($|[\W_])")
_ASIDE = {
    "identifier": "identifiers or row numbers",
    "text": "free text",
    "date": "dates or times",
    "flag": "one value and blanks",
    "constant": "constant",
    "empty": "empty",
}


def guess_kind(name: str, column: pl.Series, width: int) -> str:
    """The kind of one of a table's `width` columns."""
    if column.dtype.is_float() and column.has_nulls() and _has_fractions(column.head(50)):
        # The usual measurement, known without copying the column.
        return "date" if _numbers_are_dates(name, column) else "number"
    filled = column.drop_nulls() if column.has_nulls() else column
    if not len(filled):
        return "empty"
    if len(column) > 1 and filled[0] == filled[-1] and filled.min() == filled.max():
        return "flag" if column.has_nulls() else "constant"
    if filled.dtype.is_numeric():
        if _numbers_are_dates(name, filled):
            return "date"
        return "identifier" if _numbers_identify(name, filled, width) else "number"
    if looks_like_dates(filled):
        return "date"
    distinct, most = filled.n_unique(), _MOST_NAMED_LEVELS if _ID_NAME.search(name) else MOST_LEVELS
    if distinct <= min(most, max(len(filled) // 2, min(len(filled) - 1, 5))):
        return "category"
    wordy = filled.head(200).str.contains(" ", literal=True).mean()
    return "identifier" if _ID_NAME.search(name) or (distinct == len(filled) and not wordy) else "text"


def is_named_like_a_unit(name: str) -> bool:
    return bool(_ID_NAME.search(name) or _UNIT_NAME.fullmatch(name))


def is_named_like_a_step(name: str) -> bool:
    return bool(_STEP_NAME.search(name))


def _has_fractions(numbers: pl.Series) -> bool:
    return bool((numbers.to_numpy() % 1 > 0).any()) and numbers.min() != numbers.max()


def _numbers_are_dates(name: str, numbers: pl.Series) -> bool:
    """A spreadsheet's day counts, digits such as 20240131, or Unix seconds, under a name that says so."""
    if not _DATE_NAME.search(name):
        return False
    return any(numbers.is_between(*span).all() for span in ((20_000, 60_000), (19e6, 21e6), (1e9, 3e9)))


def _numbers_identify(name: str, numbers: pl.Series, width: int) -> bool:
    """Whole numbers identify rows if their name says so, or if they count the rows from 0 or 1.

    A run of years starts elsewhere, and the only column beside the target is taken to be meant as an input.
    """
    if numbers[0] % 1 or len(numbers) < 3:
        return False
    named_id, named_counter = _ID_NAME.search(name), _COUNTER_NAME.search(name)
    if not (named_id or named_counter or _NO_NAME.fullmatch(name) or numbers[1] - numbers[0] == 1):
        return False
    values = numbers.cast(pl.Float64).to_numpy()
    if (values % 1).any():
        return False
    if named_id:
        return numbers.n_unique() > min(10, len(values) - 1)
    if _NO_NAME.fullmatch(name):
        return numbers.n_unique() == len(values) and values.min() < min(1000, len(values))
    steps = np.diff(values)
    if named_counter:
        dense = np.ptp(values) < 2 * len(values) and numbers.n_unique() == len(values)
        return bool(dense or ((steps > 0).all() and len(values) >= 20 and np.median(steps) <= 2))
    counts_rows = values[0] in (0, 1) and len(values) >= 10 and bool((steps == 1).all())
    return counts_rows and width > 2 and not is_named_like_a_step(name)


def ordinal_order(name: str, column: pl.Series, rule: KindRule) -> tuple[str, ...]:
    """An ordinal's levels from low to high; none for plain numbers, which order themselves."""
    if column.dtype.is_numeric() and not rule.order:
        return ()
    levels = levels_of(as_labels(column))
    if not rule.order:
        example = setting("kind", f"{name}=ordinal:{','.join(levels)}")
        raise UsageError(about("kind", say("give the order of {}, lowest first, as in {}.", quoted(name), example)))
    if left_out := [level for level in levels if level not in rule.order]:
        raise UsageError(about("kind", f"the order of {quoted(name)} leaves out {quoted_list(left_out)}."))
    return rule.order


def aside_notes(kinds: Mapping[str, str]) -> list[str]:
    """One note for each kind of column that is no input unless asked for."""
    notes: list[str] = [
        say("Set aside as {}: {}.", words, unused(names), kind="set aside")
        + advice("To use such a column, {}.", remedy("impute", "auto")) * (kind == "flag")
        for kind, words in _ASIDE.items()
        if (names := [name for name in kinds if kinds[name] == kind])
    ]
    if {"identifier", "text", "date"} & set(kinds.values()):
        notes[0] += advice("To use one as a number, category or date, {}.", remedy("kind", example="COLUMN=KIND"))
    return notes
