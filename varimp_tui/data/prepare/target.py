"""The target and the weights: which columns they are, and whether the target is a quantity or a class."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from varimp_tui.core.arrays import Array
from varimp_tui.core.errors import DataError, UsageError
from varimp_tui.core.messages import about, advice, in_source, remedy, say, see, setting
from varimp_tui.core.responses import Classes
from varimp_tui.core.settings.all import Settings
from varimp_tui.core.text import count, listing, visible
from varimp_tui.data.names import find_class, find_column, find_columns, folded, kind_rules, quoted, quoted_list
from varimp_tui.data.prepare.recipe import BLANK
from varimp_tui.data.table import Table, level_codes, levels_of

MOST_CLASSES = 100
# With fewer rows a class cannot be learned in one fold and tested in another; with few, its figures are rough.
FEWEST_IN_CLASS, FEW_IN_CLASS = 3, 10
_MOST_CODES = 10
IDLE_LOSS = say("Classes are always fitted by log loss, so {} does nothing here.", setting("loss"))
_YES = {"yes", "y", "true", "t", "positive", "pos", "present", "+", "ja", "oui", "si", "sí"}
_NO = re.compile(r"(no|n|false|f|negative|neg|absent|-|nein|non|none|\(blank\))$|(not?|non)[- ]")


class Target(NamedTuple):
    name: str
    # A number for each row of the table, or its position in `classes`; NaN where there is none.
    values: Array
    classes: tuple[str, ...] = ()

    def among(self, rows: Array) -> Target:
        """Without the classes that none of these rows has."""
        if not self.classes:
            return self
        seen = np.unique(self.values[rows])
        codes = np.where(np.isin(self.values, seen), np.searchsorted(seen, self.values), np.nan)
        return Target(self.name, codes, tuple(self.classes[int(code)] for code in seen))


def find_target(table: Table, settings: Settings, rows: Array | slice = slice(None)) -> Target:
    """`rows` are those that may be used."""
    wanted = settings.target or table.target
    if not wanted:
        numeric = [name for name, kind in table.kinds.items() if kind == "number"] or table.kinds
        columns = quoted_list(numeric, 8)
        raise UsageError(say("Name the column to explain with {}. The table has {}.", setting("target"), columns))
    name, *others = find_columns(wanted, table.kinds, "target")
    if others:
        raise UsageError(about("target", "name only one column here. Only varimp run takes several."))
    place, kind = in_source(table.source, f"the target {quoted(name)}"), table.kinds[name]
    if kind == "empty":
        raise DataError(place + " has no values.")
    if table.is_numeric(name) and settings.task != "classification" and not _is_yes_or_no(table, name, rows, settings):
        if settings.positive is not None:
            find_class(settings.positive, (), name, "positive")
        return Target(name, table.numbers(name))
    labels = table.labels(name).fill_null(BLANK) if kind == "flag" else table.labels(name)
    classes = levels_of(labels)
    examples = quoted_list(classes[:3])
    if settings.task == "regression":
        raise DataError(
            say("{} holds labels such as {}, but {} needs numbers.", place, examples, setting("task", "regression"))
            + advice("If the labels have an order, {}.", remedy("kind", example=f"{name}=ordinal:LOW,HIGH"))
        )
    if kind in ("text", "identifier", "date") or len(classes) > min(MOST_CLASSES, max(labels.count() // 2, 5)):
        what = "dates" if kind == "date" else "quantities" if table.is_numeric(name) else "free text or names"
        raise DataError(
            place + f" has {len(classes):,} different values in {count(labels.count(), 'row')}, such as {examples}: "
            f"{what}, not classes. Classes must recur, and there may be {MOST_CLASSES} at most."
        )
    classes = table.orders.get(name) or tuple(sorted(classes, key=_natural))
    return Target(name, level_codes(labels, classes), classes)


def _is_yes_or_no(table: Table, name: str, rows: Array | slice, settings: Settings) -> bool:
    """Booleans; or only 0 and 1, or 1 and 2, and enough of each to learn from. Any other two numbers may be amounts."""
    column = table.column(name)
    if name in table.booleans and settings.task == "auto":
        return name not in kind_rules(settings, table.kinds)
    if settings.task != "auto" or table.kinds[name] != "number" or not column.dtype.is_numeric():
        return False
    if (column.min(), column.max()) not in ((0, 1), (1, 2)) or column.drop_nulls().n_unique() > 2:
        return False
    values = table.numbers(name)[rows]
    fewest = min(np.count_nonzero(values == end) for end in (column.min(), column.max()))
    return bool(fewest * (1 - settings.holdout) >= FEWEST_IN_CLASS) and name not in kind_rules(settings, table.kinds)


def _natural(label: str) -> tuple[float, list[str], str]:
    """2 before 10, and type2 before type10."""
    number = pl.Series([label]).cast(pl.Float64, strict=False).fill_nan(None)[0]
    parts = [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", label.casefold())]
    return np.inf if number is None else number, parts, label


def positive_class(target: Target, rows: Array, wanted: str | None) -> int:
    """As asked. Of two, the one that says yes, the higher number, or else the rarer; of more, the commonest."""
    classes = target.classes
    if wanted is not None:
        return classes.index(find_class(wanted, classes, target.name, "positive"))
    order = Classes(target.values[rows], labels=classes).order.tolist()
    if len(classes) != 2:
        return order[0]
    if all(_natural(label)[0] < np.inf for label in classes):
        return 1
    return max(order[::-1], key=lambda at: (folded(classes[at]) in _YES) - bool(_NO.match(folded(classes[at]))))


def check_classes(table: Table, target: Target, rows: Array, methods: tuple[str, ...]) -> list[str]:
    """Refuse a class that is too small to test, and return a warning of any that is small.

    A forest alone needs no folds, and a label that was declared is no slip of the pen.
    """
    fewest = 1 if methods == ("forest",) and target.name in table.orders else FEWEST_IN_CLASS
    sizes = np.bincount(target.values[rows].astype(np.intp)).tolist() if target.classes else []
    if tiny := [at for at, size in enumerate(sizes) if size < fewest]:
        label, others = target.classes[tiny[0]], f" So have {count(len(tiny) - 1, 'other')}." * (len(tiny) > 1)
        reason = (
            f"the class {quoted(label)} of {quoted(target.name)} has only {count(sizes[tiny[0]], 'row')} "
            f"({table.place(rows & (target.values == tiny[0]))}), and at least {FEWEST_IN_CLASS} are needed.{others}"
        )
        way_out = advice("Correct the label. Or, to leave its rows out, {}.", remedy("na", label))
        raise DataError(in_source(table.source, reason) + way_out)
    small = [f"{quoted(target.classes[at])} ({size})" for at, size in enumerate(sizes) if size < FEW_IN_CLASS]
    return [f"There are few rows of {listing(small)}, so what is said of such a class is rough."] if small else []


def target_notes(table: Table, target: Target, rows: Array, positive: int, settings: Settings) -> Iterator[str]:
    name, values = quoted(target.name), target.values[rows]
    if len(target.classes) == 2:
        more = " Its blanks are taken as a class." * (table.kinds[target.name] == "flag")
        if settings.task == "auto" and table.is_numeric(target.name) and target.name not in table.booleans:
            more = advice("To fit it as a quantity, {}.", remedy("task", "regression"))
        said = f"{name} has two classes, and formulas speak of {quoted(target.classes[positive])}"
        yield said + see("positive") + more
    if target.classes and settings.loss != "auto" and settings.preset != "thesis":
        yield IDLE_LOSS
    if (
        not target.classes
        and settings.task == "auto"
        and table.kinds[target.name] == "number"
        and are_class_codes(values)
    ):
        yield (
            f"{name} holds only {listing([f'{code:g}' for code in np.unique(values)], _MOST_CODES)}, and is taken as a "
            "quantity." + advice("If these are codes of classes, {}.", remedy("task", "classification"))
        )


def are_class_codes(values: Array) -> bool:
    """Whether they look it: a few whole numbers, close together, that recur."""
    if (values % 1).any():
        return False
    codes = np.unique(values)
    return bool(len(codes) <= min(_MOST_CODES, len(values) / 4) and np.ptp(codes) <= 2 * len(codes))


def row_weights(table: Table, wanted: str, target: str, rows: Array) -> tuple[str, Array]:
    """The column's name and its values, which must be sound on these rows."""
    name = find_column(wanted, table.kinds, "weights")
    if name == target:
        raise UsageError(about("weights", f"{quoted(name)} is the target. Name another column."))
    cells = table.column(name)
    weights = cells.cast(pl.Float64, strict=False).to_numpy()
    if (wrong := rows & ~((weights >= 0) & np.isfinite(weights))).any():
        first = cells[int(wrong.argmax())]
        what = "is missing" if first is None else f"is {quoted(table.labels(name)[int(wrong.argmax())])}"
        more = f" See also {table.place(wrong & (np.cumsum(wrong) > 1))}." if wrong.sum() > 1 else ""
        raise DataError(
            f"{visible(table.source)}, {table.place(np.cumsum(wrong) * wrong == 1)}: the weight {quoted(name)} {what}, "
            f"and must be a number, 0 or more.{more} A weight of 0 leaves a row out."
        )
    return name, weights
