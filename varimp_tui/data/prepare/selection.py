"""Which rows and columns of a table a run uses: the first half of preparing (§6.1)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.errors import DataError, UsageError
from varimp_tui.core.settings.all import Settings
from varimp_tui.core.text import count, visible
from varimp_tui.data.infer.kinds import aside_notes
from varimp_tui.data.names import find_column, match_columns, quoted, quoted_list
from varimp_tui.data.table import USABLE, Table, level_codes, levels_of


@dataclass
class Selection:
    """`training` and `held` are masks over the table's rows, and `groups` has a number for each of them."""

    target: str
    inputs: list[str]
    training: Array
    held: Array
    groups: Array | None
    impute_by: str | None
    notes: list[str]

    def drop_inputs(self, names: list[str], reason: str) -> None:
        if names:
            self.notes.append(f"Dropped {count(len(names), 'column')} {reason}: {quoted_list(names)}.")
            gone = set(names)
            self.inputs = [name for name in self.inputs if name not in gone]

    def drop_rows(self, rows: Array, reason: str) -> None:
        if dropped := int((rows & (self.training | self.held)).sum()):
            self.notes.append(f"Dropped {count(dropped, 'row')} {reason}.")
            self.training, self.held = self.training & ~rows, self.held & ~rows


def select(table: Table, settings: Settings) -> Selection:
    target = find_target(table, settings.target)
    group_by = find_column(settings.group_by, table.kinds, "--group-by") if settings.group_by else None
    groups = _group_numbers(table, group_by) if group_by else None
    unlabelled = table.missing(target)
    held = _held_out(~unlabelled, groups, settings)
    inputs, notes = candidates(table, settings, taken={target, group_by})
    chosen = Selection(target, inputs, ~held, held, groups, _impute_by(table, settings, target), notes)
    # As in the thesis, a column is judged on rows without a target too, so that every target keeps the same ones.
    _drop_sparse_columns(table, chosen, settings.max_column_missing)
    chosen.drop_rows(unlabelled, f"with no {quoted(target)}")
    _drop_sparse_rows(table, chosen, settings)
    if chosen.impute_by:
        _drop_columns_absent_from_a_group(table, chosen, chosen.impute_by)
    return chosen


def find_target(table: Table, wanted: str | None) -> str:
    wanted = wanted or table.target
    if not wanted:
        numeric = [name for name, kind in table.kinds.items() if kind == "number"] or table.kinds
        raise UsageError(f"Name the column to explain with --target. The table has {quoted_list(numeric, 8)}.")
    target = find_column(wanted, table.kinds, "--target")
    place = f"{visible(table.source)}: the target {quoted(target)}"
    if table.kinds[target] == "empty":
        raise DataError(f"{place} has no values.")
    if not table.is_numeric(target):
        examples = quoted_list(levels_of(table.labels(target).drop_nulls().head(100))[:3])
        raise DataError(
            f"{place} holds labels such as {examples}, but varimp does regression and needs numbers. "
            f"If the labels have an order, give it: --kind {quoted(target + '=ordinal:LOW,HIGH')}."
        )
    return target


def candidates(table: Table, settings: Settings, taken: set[str | None]) -> tuple[list[str], list[str]]:
    """The inputs asked for, in the table's order. One that was set aside returns when named, not by a glob."""
    wanted = match_columns(settings.inputs, table.kinds, "--inputs") or dict.fromkeys(table.kinds, False)
    unwanted = taken | set(match_columns(settings.exclude, table.kinds, "--exclude"))
    kinds = {name: kind for name, kind in table.kinds.items() if name in wanted and name not in unwanted}
    aside = {name: kind for name, kind in kinds.items() if kind not in USABLE and not wanted[name]}
    return [name for name in kinds if name not in aside], aside_notes(aside)


def _impute_by(table: Table, settings: Settings, target: str) -> str | None:
    if settings.impute != "group-mean":
        return None
    if not settings.impute_by:
        raise UsageError("--impute group-mean needs --impute-by COLUMN, the column that holds the groups.")
    name = find_column(settings.impute_by, table.kinds, "--impute-by")
    if name == target:
        raise UsageError("--impute-by: filling cells by the target would leak it into the inputs. Name another column.")
    return name


def _group_numbers(table: Table, name: str) -> Array:
    """Numbers from 0 up in order of first appearance. A row with no group stands alone."""
    labels = table.labels(name)
    codes = level_codes(labels, levels_of(labels))
    codes = np.where(np.isnan(codes), -1.0 - np.arange(table.rows), codes)
    _, first_rows, groups = np.unique(codes, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first_rows))[groups]


def _held_out(labelled: Array, groups: Array | None, settings: Settings) -> Array:
    """Whole groups, as near the share asked for as they come: the last ones if rows are ordered, else at random."""
    held = np.zeros(len(labelled), dtype=bool)
    if not settings.holdout or labelled.sum() < 2:
        return held
    units = np.arange(labelled.sum()) if groups is None else np.unique(groups[labelled], return_inverse=True)[1]
    sizes = np.bincount(units)
    if len(sizes) < 2:
        return held
    order = np.arange(len(sizes))[::-1]
    if not settings.ordered:
        order = np.random.default_rng([settings.seed, 0]).permutation(len(sizes))
    taken = 1 + np.abs(np.cumsum(sizes[order])[:-1] - settings.holdout * len(units)).argmin()
    held[labelled] = np.isin(units, order[:taken])
    return held


def _allowed(limit: str, total: int) -> float:
    return float(limit[:-1]) * total / 100 if limit.endswith("%") else int(limit)


def _with_gaps(table: Table, names: list[str]) -> list[str]:
    return [name for name in names if table.column(name).has_nulls()]


def _drop_sparse_columns(table: Table, chosen: Selection, limit: str | None) -> None:
    rows = int(chosen.training.sum())
    allowed = _allowed(limit or "50%", rows)
    suspects = (name for name in chosen.inputs if table.column(name).null_count() > allowed)
    sparse = [name for name in suspects if np.count_nonzero(table.missing(name) & chosen.training) > allowed]
    if limit:
        chosen.drop_inputs(sparse, f"with more than {limit} missing")
    elif sparse:
        chosen.notes.append(f"More than half missing: {quoted_list(sparse)}. Consider --max-column-missing 50%.")


def _drop_sparse_rows(table: Table, chosen: Selection, settings: Settings) -> None:
    if not settings.max_row_missing and settings.impute != "drop":
        return
    gaps = np.zeros(table.rows, dtype=np.int64)
    for name in _with_gaps(table, chosen.inputs):
        gaps += table.missing(name)
    if limit := settings.max_row_missing:
        chosen.drop_rows(gaps > _allowed(limit, len(chosen.inputs)), f"with more than {limit} missing")
    if settings.impute == "drop":
        chosen.drop_rows(gaps > 0, "with a missing value")


def _drop_columns_absent_from_a_group(table: Table, chosen: Selection, impute_by: str) -> None:
    grouped = chosen.training & ~table.missing(impute_by)
    groups = _group_numbers(table, impute_by)[grouped]
    present = len(np.unique(groups))
    gappy = _with_gaps(table, chosen.inputs)
    absent = [name for name in gappy if len(np.unique(groups[~table.missing(name)[grouped]])) < present]
    chosen.drop_inputs(absent, f"with no value in some group of {quoted(impute_by)}")
