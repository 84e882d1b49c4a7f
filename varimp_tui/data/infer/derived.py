"""Formulas and conditions on a table's own columns: `--column` and `--where`. What rests on a gap is a gap."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TypeAlias

import numpy as np
import polars as pl

from varimp_tui.core.arrays import Array
from varimp_tui.core.delay import Delay
from varimp_tui.core.errors import FormulaError, did_you_mean
from varimp_tui.core.messages import advice, setting
from varimp_tui.core.settings.data import ColumnRule, PreparingSettings
from varimp_tui.core.text import count, visible
from varimp_tui.data.infer.dates import dates_in, days_of, format_in
from varimp_tui.data.infer.meanings import BOOLEANS, as_booleans, as_durations
from varimp_tui.data.infer.timeline import find_timeline, lags_of
from varimp_tui.data.names import find_columns, nearly, quoted, quoted_list
from varimp_tui.data.remarks import Remark
from varimp_tui.data.table import Table, levels_of
from varimp_tui.data.timeline import Timeline
from varimp_tui.syntax.conditions import COMPARISONS, CONNECTIVES, blaming, parse_condition
from varimp_tui.syntax.operators import OPERATORS
from varimp_tui.syntax.parser import LAG
from varimp_tui.syntax.printing import name_text, number_text
from varimp_tui.syntax.tree import Apply, Constant, Expression, Level, Variable, fold, subtrees, variables

_COMPARE = dict(
    zip(COMPARISONS, (operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne), strict=True)
)
# A leaf waits until it is known whether it is wanted as numbers or as labels.
_Value: TypeAlias = "Array | Constant | Variable | Level"


def with_derived(table: Table, rules: Iterable[str], kinds: Mapping[str, str], strict: bool = True) -> Table:
    """Each new column may use those before it. A condition gives the labels true and false."""
    for text in rules:
        name, formula = ColumnRule.parse(text)
        with blaming("column", text):
            if name in table.kinds:
                raise FormulaError(f"The table has a column {quoted(name)} already. Give the new one another name.")
            tree = parse_condition(formula, table.kinds)
            table = _ready_for(tree, table)
            column = pl.Series(name, _Evaluation(table, strict, name).values(tree), nan_to_null=True)
        used, remarks = columns_in(tree), list(table.remarks)
        blank = np.any([np.zeros(table.rows, dtype=bool), *map(table.missing, used)], axis=0)
        blank |= table.lags.lacking if table.lags and has_lag(tree) else False
        if undefined := int(np.count_nonzero(column.is_null().to_numpy() & ~blank)):
            remarks.append(Remark(f"{quoted(name)} is undefined on {count(undefined, 'row')}, and so missing there."))
        if is_condition(tree):
            column = (column == 1).cast(pl.String)
        kind = kinds.get(name) or ("category" if is_condition(tree) else "number")
        sources = dict.fromkeys(source for each in used for source in (each, *table.sources.get(each, ())))
        table = replace(
            table,
            frame=table.frame.hstack([column]),
            kinds={**table.kinds, name: "empty" if column.is_null().all() else kind},
            sources={**table.sources, name: tuple(sources)},
            remarks=remarks,
        )
    return table


def truth_of(table: Table, condition: str, strict: bool = True) -> Array:
    """For each row, 1 if it meets the condition, 0 if not, and NaN if a gap leaves that open."""
    with blaming("where", condition):
        tree = parse_condition(condition, table.kinds)
        return _Evaluation(_ready_for(tree, table), strict, condition).truth(tree)


def columns_in(tree: Expression) -> list[str]:
    return list(filter(None, variables(tree)))


def is_condition(tree: Expression) -> bool:
    return isinstance(tree, Apply) and tree.operator in (*COMPARISONS, *CONNECTIVES)


def has_lag(tree: Expression) -> bool:
    return any(isinstance(node, Apply) and node.operator == LAG for node in subtrees(tree))


def _ready_for(tree: Expression, table: Table) -> Table:
    """A lag follows the column of time if there is one, and else the rows. It stays within a unit."""
    if table.lags or not has_lag(tree):
        return table
    group_by = table.settings.group_by if isinstance(table.settings, PreparingSettings) else None
    units: list[str] = find_columns(group_by, table.kinds, "group_by") if group_by else []
    return replace(table, lags=lags_of(table, find_timeline(table, units=units) or Timeline(units=tuple(units))))


class _Evaluation:
    """Of the column `name`. `strict` refuses a label that no row has, which in the run's own table is a slip."""

    def __init__(self, table: Table, strict: bool, name: str) -> None:
        self._table, self._strict, self._lags = table, strict, (f"{name} {at}" for at in itertools.count())

    def values(self, tree: Expression) -> Array:
        with np.errstate(all="ignore"):
            values = np.broadcast_to(self._numbers(fold(tree, lambda leaf: leaf, self._applied)), self._table.rows)
        return np.where(np.isfinite(values), values, np.nan)

    def truth(self, tree: Expression) -> Array:
        return self._truth(self.values(tree))

    def _applied(self, node: Apply, operands: list[_Value]) -> _Value:
        if node.operator in COMPARISONS:
            return self._compared(node.operator, *operands)
        numbers = [self._numbers(operand) for operand in operands]
        if node.operator == LAG:
            assert self._table.lags
            values, delay = (
                np.broadcast_to(numbers[0], self._table.rows),
                Delay(int(numbers[1]), *map(float, numbers[2:])),
            )
            return self._table.lags.delayed(next(self._lags), values, delay, without_history=np.nan)
        if node.operator not in CONNECTIVES:
            return OPERATORS[node.operator].function(*numbers)
        if node.operator == "not":
            return 1 - self._truth(numbers[0])
        # One side can settle it while the other is unknown.
        (a, b), decisive = map(self._truth, numbers), float(node.operator == "or")
        return np.where((a == decisive) | (b == decisive), decisive, a * b)

    def _truth(self, values: Array) -> Array:
        if not np.all(np.isin(values, (0, 1)) | np.isnan(values)):
            raise FormulaError("It must be true or false. Compare, as in age > 28.")
        return values

    def _numbers(self, value: _Value) -> Array:
        table = self._table
        if isinstance(value, Constant):
            return np.array(value.value)
        if isinstance(value, Level):
            raise FormulaError(f"The label {quoted(value.level)} can only be compared with a column.")
        if not isinstance(value, Variable):
            return value
        if not self._holds_labels(value):
            return table.numbers(value.name)
        labels = table.labels(value.name)
        if table.kinds[value.name] == "date":
            return dates_in(table, value.name)
        if (truths := as_booleans(labels)).count() == labels.count():
            return truths.to_numpy()
        example = f"{name_text(value.name)} == {quoted(labels.drop_nulls()[0])}"
        raise FormulaError(f"{quoted(value.name)} holds labels. Compare it with one, as in {example}.")

    def _holds_labels(self, value: _Value) -> bool:
        table = self._table
        return isinstance(value, Variable) and not (
            value.name in table.orders or table.column(value.name).dtype.is_numeric()
        )

    def _compared(self, symbol: str, left: _Value, right: _Value) -> Array:
        if isinstance(right, Variable) and isinstance(left, Constant | Level):
            return self._compared(symbol.translate(str.maketrans("<>", "><")), right, left)
        if isinstance(left, Variable):
            is_text = self._holds_labels(left) and self._table.kinds[left.name] != "date"
            if isinstance(right, Level):
                return self._with_label(symbol, left.name, right.level)
            if is_text and symbol in ("==", "!=") and isinstance(right, Constant):
                return self._with_label(symbol, left.name, number_text(right.value))
            if is_text and symbol in ("==", "!=") and isinstance(right, Variable):
                same = _COMPARE[symbol](self._table.labels(left.name), self._table.labels(right.name))
                return same.cast(pl.Float64).to_numpy()
        a, b = self._numbers(left), self._numbers(right)
        return np.where(np.isnan(a) | np.isnan(b), np.nan, _COMPARE[symbol](a, b))

    def _number_of(self, name: str, label: str) -> float | None:
        """What a Boolean or a duration in quotes is, beside a column of numbers."""
        table, cell = self._table, pl.Series([label.strip()])
        if not table.column(name).dtype.is_numeric():
            return None
        if label.lower() in BOOLEANS and table.labels(name).str.to_lowercase().is_in(["0", "1", *BOOLEANS]).all():
            return as_booleans(cell).item()
        is_duration = ":" in label or table.meaning(name).holds == "durations"
        return as_durations(cell, table.meaning(name)).item() if is_duration else None

    def _with_label(self, symbol: str, name: str, label: str) -> Array:
        table = self._table
        if not label and symbol in ("==", "!="):
            return _COMPARE[symbol](table.missing(name), True).astype(np.float64)
        if table.kinds[name] == "date":
            form = format_in(table, name) if self._holds_labels(Variable(name)) else None
            return self._compared(symbol, Variable(name), Constant(days_of(label, form)))
        if (number := self._number_of(name, label)) is not None:
            same = self._compared(symbol, Variable(name), Constant(number))
            return np.nan_to_num(same, nan=symbol == "!=") if label.lower() in BOOLEANS else same
        if name not in table.orders and symbol not in ("==", "!="):
            raise FormulaError(
                f"The labels of {quoted(name)} have no order."
                + advice("Compare with == or !=, or give their order in {}.", setting("kind"))
            )
        labels = table.labels(name)
        levels = table.orders.get(name) or levels_of(labels)
        found = nearly(label, levels)
        if len(found) != 1 and (self._strict or name in table.orders):
            hint = visible(did_you_mean(label, levels)) or f" It holds {quoted_list(levels, 6)}."
            raise FormulaError(f"No row has {quoted(label)} in {quoted(name)}.{hint}")
        if name in table.orders:
            return self._compared(symbol, Variable(name), Constant(levels.index(found[0])))
        # A blank is not this label, whatever else it may be.
        return _COMPARE[symbol](labels.is_in(found).fill_null(False).to_numpy(), True).astype(np.float64)
