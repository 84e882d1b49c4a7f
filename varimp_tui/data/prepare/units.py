"""Rows that are of one unit, such as a patient's visits or a setting's replicates, and so are no test of each other."""

from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.data.dataset import MOST_LEVELS
from varimp_tui.data.infer.kinds import is_named_like_a_unit
from varimp_tui.data.names import quoted_list
from varimp_tui.data.repeats import repeated_rows
from varimp_tui.data.table import Table, group_numbers, label_groups, level_codes, levels_of

# Fewer units, or one with more of the rows, leave nothing to fold by. Fewer recurring rows flatter no model.
_FEWEST_UNITS, _LARGEST_SHARE, _LEAST_RECURRING = 6, 1 / 3, 0.05
_CROWD = 0.1
# The logarithm of a chance that is small enough to rule out.
_UNLIKELY = np.log(1e-4)


class Units(NamedTuple):
    # For each row of the table.
    groups: Array
    # Why they are taken for units.
    reason: str
    # The column that names them, if one does.
    label: str | None = None


def can_have_levels(table: Table, units: Units, inputs: list[str], target: Array, used: Array) -> bool:
    """Not if they are too many, or if only the units differ: their names would then explain all, and tell nothing."""
    _, firsts, own = np.unique(units.groups[used], return_index=True, return_inverse=True)

    def varies(values: Array) -> bool:
        return bool(np.mean(values[firsts][own] != values) > _LEAST_RECURRING)

    others = (_values(table, name)[used] for name in inputs if name != units.label)
    return len(firsts) <= MOST_LEVELS and varies(target[used]) and (inputs == [units.label] or any(map(varies, others)))


def units_by_label(table: Table, labels: list[str], inputs: list[str], used: Array) -> Units | None:
    """By one of the columns `labels`, as the rows of the mask `used` show."""
    found = []
    for name in labels:
        column, is_named = table.column(name), is_named_like_a_unit(name)
        if table.is_numeric(name) and not (is_named and not np.any(table.numbers(name) % 1 > 0)):
            continue
        if table.kinds[name] == "date" or not _FEWEST_UNITS <= column.n_unique() < table.rows:
            continue
        groups = label_groups(table, [name])
        if column.null_count() > table.rows / 2 or not _can_fold(groups[used]):
            continue
        _, firsts, own = np.unique(groups[used], return_index=True, return_inverse=True)
        fixed = [other for other in inputs if other != name and _is_fixed(_values(table, other)[used], firsts, own)]
        if is_named or len(fixed) > 1:
            why = f"{quoted_list(fixed)} never vary within it" if len(fixed) > 1 else "it is named like an identifier"
            found.append(((len(fixed), len(firsts)), Units(groups, why, name)))
    return max(found, key=lambda pair: pair[0])[1] if found else None


def units_by_inputs(table: Table, inputs: list[str], used: Array) -> Units | None:
    rows = int(used.sum())
    if (
        not (inputs and rows)
        or len(repeated_rows((_values(table, name)[used] for name in inputs), rows)) < _LEAST_RECURRING * rows
    ):
        return None
    groups = group_numbers(_values(table, name) for name in inputs)
    sizes = np.unique(groups[used], return_counts=True)[1]
    # Independent columns of few values make so many equal pairs of rows, but never deal them out evenly.
    by_chance = rows * (rows - 1) / 2 * np.exp(sum(_log_agreement(_values(table, name)[used]) for name in inputs))
    pairs = sizes @ (sizes - 1) / 2
    is_excess = pairs > 2 * by_chance and pairs * (1 + np.log(max(by_chance, 1e-300) / pairs)) - by_chance < _UNLIKELY
    is_designed = len(inputs) > 1 and len(sizes) >= 4 * _FEWEST_UNITS and sizes.var() < (sizes.mean() - 1) / 4
    # One crowd of equal rows among many single ones is a common value, such as all zeros, and no replicate.
    is_crowd = sizes.max() > max(_CROWD * rows, 3 * sizes.mean())
    if is_crowd or not _can_fold(groups[used]) or not (is_excess or is_designed):
        return None
    return Units(groups, "they have the same inputs")


def _can_fold(groups: Array) -> bool:
    sizes = np.unique(groups, return_counts=True)[1]
    return bool(
        _FEWEST_UNITS <= len(sizes) <= (1 - _LEAST_RECURRING) * len(groups)
        and sizes.max() <= _LARGEST_SHARE * len(groups)
    )


def _is_fixed(values: Array, firsts: Array, groups: Array) -> bool:
    """Whether a column has one value in each group, and not by chance. A gap is a value."""
    return np.array_equal(values[firsts][groups], values) and (
        (len(values) - len(firsts)) * _log_agreement(values) < _UNLIKELY
    )


def _log_agreement(values: Array) -> float:
    """Of the chance that two rows have the same value."""
    return float(np.log(np.sum((np.unique(values, return_counts=True)[1] / len(values)) ** 2)))


def _values(table: Table, name: str) -> Array:
    values = (
        table.numbers(name) if table.is_numeric(name) else level_codes(labels := table.labels(name), levels_of(labels))
    )
    return np.where(np.isnan(values), -np.finfo(float).max, values + 0.0)
