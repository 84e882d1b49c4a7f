"""A first look at a table: what `varimp describe` shows. Importing it needs no Polars."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.results.base import Record, Said
from varimp_tui.data.names import find_column
from varimp_tui.data.repeats import repeated_rows

if TYPE_CHECKING:
    from varimp_tui.data.table import Table

BINS = 16
STRONG = 0.9
NEARLY_THE_TARGET = 0.98
# Correlations come from at most this many cells, in evenly spaced rows, and groups from this many columns.
MOST_CELLS = 4_000_000
MOST_COLUMNS = 5_000


class ColumnProfile(Record):
    """`mean`, `low` and `high` are None unless the column holds numbers."""

    name: str
    kind: str
    missing: int
    missing_share: float
    distinct: int
    mean: float | None = None
    low: float | None = None
    high: float | None = None
    # Rows in equal bins from `low` to `high`; for labels, the rows of each of `levels`.
    histogram: list[int]
    # The commonest labels, commonest first; an ordinal's in their order.
    levels: list[str]


class CorrelatedGroup(Record):
    """Every other column correlates with the first by at least `correlation`, in absolute value."""

    columns: list[str]
    correlation: float


class NearTarget(Record):
    name: str
    correlation: float


class Profile(Record):
    source: str
    rows: int
    target: str | None
    columns: list[ColumnProfile]
    notes: list[Said]
    # The largest group first.
    correlated: list[CorrelatedGroup]
    # Rows that repeat an earlier one, identifiers aside.
    duplicate_rows: int
    near_target: list[NearTarget]


def profile(table: Table, target: str | None = None) -> Profile:
    from varimp_tui.data.infer.kinds import aside_notes

    target = find_column(target, table.kinds, "target") if target else table.target
    others = {name: kind for name, kind in table.kinds.items() if name != target}
    numeric = [name for name, kind in others.items() if kind in ("number", "ordinal") and table.is_numeric(name)]
    notes = [*table.notes, *aside_notes({name: others[name] for name in others if not table.is_usable(name)})]
    if len(numeric) > MOST_COLUMNS:
        notes.append(f"Correlated groups were sought among the first {MOST_COLUMNS:,} number columns only.")
    compared = (name for name, kind in table.kinds.items() if kind != "identifier")
    hashes = (table.column(name).hash().to_numpy() for name in compared)
    return Profile(
        source=table.source,
        rows=table.rows,
        target=target,
        columns=[_column_profile(table, name) for name in table.kinds],
        notes=notes,
        correlated=_correlated_groups(table, numeric[:MOST_COLUMNS]),
        duplicate_rows=len(repeated_rows(hashes, table.rows)) if set(table.kinds.values()) != {"identifier"} else 0,
        near_target=_near_target(table, numeric, target) if target and table.is_numeric(target) else [],
    )


def correlations(table: Table, names: Sequence[str]) -> Array:
    """Pearson's r for each pair of columns over the rows where both are known; 0 where it is undefined."""
    values = _standardised(table, names)
    matrix = _pairwise(values, values)
    np.fill_diagonal(matrix, 1.0)
    return matrix


def _column_profile(table: Table, name: str) -> ColumnProfile:
    column = table.column(name)
    missing = column.null_count()
    described = ColumnProfile(
        name=name,
        kind=table.kinds[name],
        missing=missing,
        missing_share=missing / table.rows,
        distinct=column.n_unique() - (missing > 0),
        histogram=[],
        levels=[],
    )
    if missing == table.rows:
        return described
    if table.is_numeric(name) and name not in table.orders:
        values = table.numbers(name)
        values = values[~np.isnan(values)] if missing else values
        low, high = float(values.min()), float(values.max())
        described.mean, described.low, described.high = float((values / len(values)).sum()), low, high
        # Halved, so that the span of the largest numbers does not overflow.
        places = (values / 2 - low / 2) / ((high / 2 - low / 2) or 1.0) * BINS
        described.histogram = np.bincount(np.minimum(places.astype(np.int64), BINS - 1), minlength=BINS).tolist()
    else:
        labels = table.labels(name).drop_nulls()
        levels, counts = labels.unique(maintain_order=True), labels.unique_counts().to_numpy().astype(np.int64)
        chosen = range(len(levels)) if name in table.orders else np.argsort(-counts, kind="stable")[:BINS].tolist()
        rows_of = {levels[at]: int(counts[at]) for at in chosen}
        described.levels = list(table.orders.get(name, rows_of))
        described.histogram = [rows_of.get(level, 0) for level in described.levels]
    return described


def _standardised(table: Table, names: Sequence[str]) -> Array:
    """Columns × rows, centred and at most 1 in size, so that sums of squares neither cancel nor overflow."""
    stride = -(-table.rows // max(1000, MOST_CELLS // max(1, len(names))))
    values = np.full((len(names), -(-table.rows // stride)), np.nan)
    for row, name in zip(values, names, strict=True):
        if table.is_numeric(name):
            row[:] = table.numbers(name)[::stride]
    sizes = np.fmax.reduce(np.abs(values), axis=1, keepdims=True)
    values /= np.where(sizes > 0, sizes, 1.0)
    return values - np.nansum(values, axis=1, keepdims=True) / np.maximum(1, np.isfinite(values).sum(1, keepdims=True))


def _pairwise(left: Array, right: Array, fewest: int = 3) -> Array:
    """Correlations of the rows of `left` with those of `right`; 0 for a pair known together in too few places."""
    known_left, known_right = np.isfinite(left).astype(np.float64), np.isfinite(right).astype(np.float64).T
    a, b = np.nan_to_num(left), np.nan_to_num(right).T
    if known_left.all() and known_right.all():
        shared, products = a.shape[1], a @ b
        spreads = np.outer((a * a).sum(axis=1), (b * b).sum(axis=0))
    else:
        shared, sums_a, sums_b = np.maximum(known_left @ known_right, 1), a @ known_right, known_left @ b
        products = a @ b - sums_a * sums_b / shared
        spreads = ((a * a) @ known_right - sums_a**2 / shared) * (known_left @ (b * b) - sums_b**2 / shared)
    defined = (spreads > 0) & (shared >= fewest)
    return np.where(defined, products / np.sqrt(np.where(defined, spreads, 1.0)), 0.0).clip(-1, 1)


def _correlated_groups(table: Table, names: list[str]) -> list[CorrelatedGroup]:
    """Columns with the most strong partners each gather those still free, so a group never drifts along a chain."""
    if len(names) < 2:
        return []
    values = _standardised(table, names)
    blocks = np.split(values, range(256, len(names), 256))
    strength = np.vstack([np.abs(_pairwise(block, values, fewest=8)).astype(np.float32) for block in blocks])
    np.fill_diagonal(strength, 0)
    strong = strength >= STRONG
    free, groups = np.ones(len(names), dtype=bool), []
    for centre in np.argsort(-strong.sum(axis=1), kind="stable"):
        partners = np.flatnonzero(strong[centre] & free)
        if free[centre] and len(partners):
            free[centre] = free[partners] = False
            weakest = round(float(strength[centre, partners].min()), 6)
            groups.append(CorrelatedGroup(columns=[names[at] for at in (centre, *partners)], correlation=weakest))
    return sorted(groups, key=lambda group: -len(group.columns))


def _near_target(table: Table, names: list[str], target: str) -> list[NearTarget]:
    values = _standardised(table, [target, *names])
    scores = _pairwise(values[:1], values[1:], fewest=8)[0]
    near = [at for at in np.argsort(-np.abs(scores)) if abs(scores[at]) >= NEARLY_THE_TARGET]
    return [NearTarget(name=names[at], correlation=float(scores[at])) for at in near]
